// The windows of a run: from files that follow each other, or generated for a test case.
// The target is geokos::transport_runs.
#pragma once

#include <deque>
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

/// Some cells of each row of an array that may have others too.
struct CellRows {
  io::Reals whole{};
  std::size_t row_length = 1;
  ItemRange cells{};

  /// All of an array that has these cells alone.
  static CellRows of(Values values, std::size_t count) { return {io::Reals::of(values), count, {0, count}}; }

  [[nodiscard]] std::size_t size() const { return whole.size / row_length * cells.count; }
  /// Returns the end of what it has written.
  template <class Real>
  Real* copy_to(Real* to) const {
    const auto convert = [&](const auto* from) {
      for (std::size_t first = cells.first; first < whole.size; first += row_length)
        to = std::transform(from + first, from + first + cells.count, to,
                            [](auto value) { return static_cast<Real>(value); });
    };
    whole.is_single ? convert(static_cast<const float*>(whole.data)) : convert(static_cast<const double*>(whole.data));
    return to;
  }
  [[nodiscard]] std::vector<double> as_doubles() const {
    std::vector<double> values(size());
    copy_to(values.data());
    return values;
  }
  /// At a row and one of the cells, counted from the first of those.
  [[nodiscard]] double operator()(std::size_t row, std::size_t cell) const {
    return whole[row * row_length + cells.first + cell];
  }
};

/// A window's transfers.
struct WindowFlow {
  CellRows x_transfer, y_transfer, z_transfer;
  std::size_t window = 0;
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
  [[nodiscard]] CellRows section(std::size_t window, std::string_view name) const;
  /// At a window's start. A case's is that at its time 0.
  [[nodiscard]] std::vector<double> air_mass(std::size_t window);
  /// The largest of |mass - the stored air| / the stored air after so many windows; 0 for a case, which stores none.
  [[nodiscard]] double mismatch_at(std::size_t window, Values mass) const;

 private:
  void open(const std::filesystem::path& path);
  const Case& flow();
  void verify_in_turn(std::size_t window);
  [[nodiscard]] CellRows stored_air(std::size_t window) const;
  [[nodiscard]] std::pair<const io::WindowFile&, std::size_t> locate(std::size_t window) const;

  std::string origin_;
  io::WindowHeader header_;
  std::optional<Share> share_;
  std::size_t skipped_ = 0;  ///< the windows before the run's start
  std::deque<io::WindowFile> files_;
  std::optional<CaseSetup> setup_;
  std::optional<Case> case_;
  std::array<Transfers, 2> generated_;
  std::vector<bool> verified_;  ///< of each run of as many windows as there are ranks
};

/// Throws unless the `seconds` are a whole number of windows of this `duration`. The message begins "is".
std::size_t whole_windows(double seconds, double duration);

/// The largest of |a - b| / b.
double largest_mismatch(io::Reals a, io::Reals b);

}  // namespace geokos::transport
