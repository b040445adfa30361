#pragma once
// One sector's fluxes of a tracer, or its rates of loss, on the run's cells and in its calendar.

#include "field_levels.hpp"
#include "tracer_files.hpp"

namespace geokos::driver {

/// What a sector's files hold.
struct SectorKind {
  io::ToSi to_si;
  bool repeats;
  bool is_loss = false;  ///< then a cell gets the mean of the values, and not their sum over its area
};

class Sector {
 public:
  /// Throws unless the times cover the run.
  Sector(io::Gridded field, const SectorKind& kind, const io::WindowHeader& run);

  [[nodiscard]] bool is_aloft() const { return levels_.has_value(); }
  /// [kg s-1] The means between two times: for each cell, or if it is aloft, for each (level, cell) of that `air`.
  /// Without any air, the columns are summed. A loss has its own units.
  std::vector<double> rates(double start, double end, std::span<const double> air, const Share& share);
  /// Whether the run takes any time of one of its files.
  [[nodiscard]] bool uses(const io::Gridded& part) const;
  /// Such as "flux.nc: co2 is missing in 12 of its 24 cells, which emit nothing"; empty if none was.
  [[nodiscard]] std::string note() const;

 private:
  struct Period {
    double start, end;
    std::size_t time;  ///< its index in the field
  };

  void add_periods(const io::WindowHeader& run, int years_later, double seconds_later);
  void repeat_periods(const io::WindowHeader& run);
  const std::vector<double>& remapped(std::size_t time, const Share& share);

  io::Gridded field_;
  transport::Remap remap_;
  std::vector<double> covered_;  ///< [m2] of each cell, for a loss
  std::optional<FieldLevels> levels_;
  std::vector<Period> periods_;
  std::size_t remapped_time_ = SIZE_MAX, most_missing_ = 0;
  std::vector<double> remapped_;
};

/// Files that follow one another in time are one sector. Those that hold at the same time add up.
std::vector<Sector> open_sectors(const FieldSetting& setting, const std::string& tracer, const SectorKind& kind,
                                 const io::WindowHeader& run, std::vector<std::string>& warnings);

}  // namespace geokos::driver
