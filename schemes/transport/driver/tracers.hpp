#pragma once
// Where a tracer starts, what is emitted of it and what is lost, on the run's grid.

#include <algorithm>

#include "earlier_result.hpp"
#include "emissions.hpp"

namespace geokos::driver {

class Tracer {
 public:
  /// Opens its files, and checks that they cover the run.
  Tracer(TracerSettings given, const io::WindowHeader& run);

  TracerSettings settings;

  double unit;  ///< [kg kg-1] one of its units
  std::optional<std::size_t> daughter;
  double yield = 1;
  bool is_daughter = false;

  /// Arrays are (level, cell) or (cell), on the cells of the share.
  [[nodiscard]] std::vector<double> initial_ratios(std::span<const double> air, const Share& share) const;
  [[nodiscard]] bool is_emitted() const { return settings.emissions.is_given(); }
  [[nodiscard]] bool has_losses() const {
    return settings.loss_rate.is_given() || settings.deposition_velocity.is_given();
  }
  [[nodiscard]] bool has_sources() const {
    return is_emitted() || is_daughter || has_losses() || settings.decay_rate > 0;
  }
  [[nodiscard]] bool is_emitted_aloft() const { return std::ranges::any_of(sectors_, &Sector::is_aloft); }
  /// Whether single precision would lose its sources without a remainder. One that decays within days forgets rounding
  /// as fast, and keeps the bits that it has always had.
  [[nodiscard]] bool has_slow_sources() const { return has_sources() && settings.decay_rate < 1 / (10 * day); }
  /// [kg s-1] Each cell's mean between two times, at the ground.
  std::vector<double> emissions_at_ground(double start, double end, const std::vector<double>& areas,
                                          const Share& share);
  /// The same for each (level, cell), of the files that have levels. Without any air, it is for each column.
  std::vector<double> emissions_aloft(double start, double end, std::span<const double> air, const Share& share);
  /// [s-1] With deposition in the lowest layer. The temperature may be empty.
  std::vector<double> loss_rates(double start, double end, const transport::Air& columns, std::span<const double> air,
                                 std::span<const double> temperature, const Share& share);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Lines for the summary.
  [[nodiscard]] std::string notes() const;

 private:
  void add_rates(bool aloft, double start, double end, std::span<const double> air, const Share& share,
                 std::span<double> rates);

  const io::WindowHeader* run_;
  std::vector<std::string> warnings_;
  std::vector<Sector> sectors_, losses_, deposition_;
  std::vector<io::Stored> initial_;
  std::optional<EarlierResult> earlier_;
};

/// Separated by commas.
std::string names_of(const std::vector<Tracer>& tracers);

/// The configuration's, or else the case's own; for other winds, two bells and a uniform one.
std::vector<Tracer> open_tracers(std::vector<TracerSettings> settings, const io::WindowHeader& run);

/// What a Carrier needs of some of the tracers, which must outlive it. A daughter that is not among them is left out.
transport::Cargo cargo_of(std::vector<Tracer>& tracers, ItemRange own, const Windows& windows);

}  // namespace geokos::driver
