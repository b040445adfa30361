#pragma once
// Where a tracer starts, and what is emitted of it, on the run's grid.

#include <algorithm>

#include "earlier_result.hpp"
#include "emissions.hpp"

namespace geokos::driver {

class Tracer {
 public:
  /// Opens its files, and checks that they cover the run.
  Tracer(TracerSettings given, const io::WindowHeader& run);

  TracerSettings settings;

  /// Both are (level, cell).
  [[nodiscard]] std::vector<double> initial_ratios(std::span<const double> air) const;
  [[nodiscard]] bool is_emitted() const { return settings.emissions.number || !sectors_.empty(); }
  [[nodiscard]] bool is_emitted_aloft() const { return std::ranges::any_of(sectors_, &Sector::is_aloft); }
  /// Whether single precision would lose its sources without a remainder. One that decays within days forgets rounding
  /// as fast, and keeps the bits that it has always had.
  [[nodiscard]] bool has_slow_sources() const {
    return (is_emitted() || settings.decay_rate > 0) && settings.decay_rate < 1 / (10 * day);
  }
  /// [kg s-1] Each cell's mean between two times, at the ground.
  void find_emissions(double start, double end, const std::vector<double>& areas, std::span<double> rates);
  /// The same for each (level, cell), of the files that have levels.
  std::vector<double> emissions_aloft(double start, double end, std::span<const double> air);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Lines for the summary.
  [[nodiscard]] std::string notes() const;

 private:
  void add_rates(bool aloft, double start, double end, std::span<const double> air, std::span<double> rates);

  const io::WindowHeader* run_;
  std::vector<std::string> warnings_;
  std::vector<Sector> sectors_;
  std::vector<io::Stored> initial_;
  std::optional<EarlierResult> earlier_;
};

/// Separated by commas.
std::string names_of(const std::vector<Tracer>& tracers);

/// The configuration's, or else the case's own; for other winds, two bells and a uniform one.
std::vector<Tracer> open_tracers(std::vector<TracerSettings> settings, const io::WindowHeader& run);

}  // namespace geokos::driver
