// The windows of a run: from files that follow each other, or generated for a test case.
// The target is geokos::transport_runs.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "geokos/transport/window_layout.hpp"

namespace geokos::transport {

/// A test case on a grid.
struct CaseSetup {
  CaseKind kind;
  Globe globe;
  std::size_t levels = 1;
  double tilt = 45;        ///< [degrees]
  double duration = 3600;  ///< [s] of a window
};

/// Windows are counted from the run's start. Arrays hold the cells of the share alone.
class Windows {
 public:
  /// Throws unless the files continue each other.
  explicit Windows(const std::vector<std::filesystem::path>& files);
  /// It has no end, until one is selected.
  explicit Windows(const CaseSetup& setup);

  /// The window that starts at a time [s since 1970]. If none does, the error's message begins "is at".
  [[nodiscard]] std::size_t starting_at(double time) const;
  /// Keeps some of the windows that it has.
  void select(ItemRange windows);
  /// Until this is called, the share is the whole globe.
  void take_share(const Share& share);

  /// The first file's, but with the start and the windows of the run.
  [[nodiscard]] const io::WindowHeader& header() const { return header_; }
  [[nodiscard]] const Share& share() const { return *share_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }
  /// "winds.gkw, window 3", for messages.
  [[nodiscard]] std::string place_of(std::size_t window) const;
  [[nodiscard]] bool is_case() const { return setup_.has_value(); }
  /// Whether any file stores its air in single precision.
  [[nodiscard]] bool has_single_air() const {
    return std::ranges::any_of(files_, [](const io::WindowFile& file) { return file.header().sections[0].is_single; });
  }
  /// [s since 1970]
  [[nodiscard]] double start_of(double window) const { return header_.start + window * header_.duration; }

  /// Gets a window ready. Another thread may do so while the one before or after it is in use.
  void fetch(std::size_t window);
  void release(std::size_t window) const;
  /// Of a window that has been fetched; empty if there is no such section.
  [[nodiscard]] io::Reals section(std::size_t window, std::string_view name) const;
  /// At a window's start, or at the end of the last. A case's is that at its time 0.
  [[nodiscard]] std::vector<double> air_mass(std::size_t window);
  /// The largest of |mass - the stored air| / the stored air at that time; 0 for a case, which stores none.
  [[nodiscard]] double mismatch_at(std::size_t window, Values mass);

 private:
  /// A window's arrays, unless they are used where the file is mapped.
  struct Fetched {
    Transfers generated;
    std::map<std::string, std::vector<std::byte>, std::less<>> buffers;
    std::map<std::string, io::Reals, std::less<>> sections;
  };

  void open(const std::filesystem::path& path);
  const Case& flow();
  void verify_in_turn(std::size_t window);
  [[nodiscard]] io::Reals stored_air(std::size_t window);
  [[nodiscard]] std::pair<const io::WindowFile&, std::size_t> locate(std::size_t window) const;

  std::string origin_;
  io::WindowHeader header_;
  std::optional<Share> share_;
  std::size_t skipped_ = 0;  ///< the windows before the run's start
  std::deque<io::WindowFile> files_;
  std::optional<CaseSetup> setup_;
  std::optional<Case> case_;
  std::array<Fetched, 2> fetched_;
  std::vector<std::byte> air_buffer_;
  std::vector<bool> verified_;  ///< of each run of as many windows as there are ranks
};

/// Throws unless the `seconds` are a whole number of windows of this `duration`. The message begins "is".
std::size_t whole_windows(double seconds, double duration);

/// The largest of |a - b| / b.
double largest_mismatch(io::Reals a, io::Reals b);

}  // namespace geokos::transport
