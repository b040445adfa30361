#pragma once
// The windows of a run: from files that follow each other, or generated for a test case.

#include <deque>

#include "keys.hpp"
#include "window_layout.hpp"

namespace geokos::driver {

class Windows {
 public:
  /// Gives the time at which the run starts, from the first file's header. The key that said so is for messages.
  struct Start {
    std::string key;
    std::function<double(const io::WindowHeader&)> time;
  };
  /// Windows are counted from the start, which is by default the first file's.
  Windows(const FlowSettings& settings, const Config& config, const std::optional<Start>& start = std::nullopt);

  /// The first file's, but with the start and the windows of the run.
  [[nodiscard]] const io::WindowHeader& header() const { return header_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }
  /// "winds.gkw, window 3", for messages.
  [[nodiscard]] std::string place_of(std::size_t window) const;
  [[nodiscard]] bool is_case() const { return case_.has_value(); }
  /// A case's is that at its time 0.
  [[nodiscard]] std::vector<double> first_air_mass() const;

  /// Gets a window ready. Another thread may do so while the one before is in use.
  void fetch(std::size_t window);
  void release(std::size_t window) const;
  /// Of a window that has been fetched; empty if there is no such section.
  [[nodiscard]] io::Reals section(std::size_t window, std::string_view name) const;
  /// Empty for a case, whose transfers alone say what it is.
  [[nodiscard]] io::Reals air_mass_after(std::size_t window) const;

 private:
  void open(const std::filesystem::path& path);
  void skip_to(const Start& start, std::size_t available, const Config& config);
  [[nodiscard]] std::pair<const io::WindowFile&, std::size_t> locate(std::size_t window) const;

  std::string origin_;
  io::WindowHeader header_;
  std::size_t skipped_ = 0;  ///< the windows before the run's start
  std::deque<io::WindowFile> files_;
  std::optional<transport::Case> case_;
  std::array<transport::Transfers, 2> generated_;
};

/// The largest of |a - b| / b.
double largest_mismatch(io::Reals a, io::Reals b);

}  // namespace geokos::driver
