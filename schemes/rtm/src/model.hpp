#pragma once
// An instrument as the kernels see it.

#include "constants.hpp"
#include "geokos/core/tasks.hpp"
#include "geokos/rtm/fields.hpp"
#include "program.hpp"

namespace geokos::rtm {

/// ppmv of dry air, for each kg per kg of dry air.
GEOKOS_INLINE constexpr double ppmv_per_mass(int gas) {
  return 1e6 * dry_air_molar_mass /
         (gas == quantity::water   ? water_molar_mass
          : gas == quantity::ozone ? ozone_molar_mass
                                   : carbon_dioxide_molar_mass);
}

namespace variable {
/// The quantity that a sum adds up; `wt` multiplies it by the temperature.
GEOKOS_INLINE constexpr int source(int sum) {
  return sum <= cw ? quantity::water + sum - ww : sum == wt ? quantity::water : quantity::temperature;
}
GEOKOS_INLINE constexpr bool includes_own_layer(int sum) { return sum < tw; }
}  // namespace variable

/// Rows of levels are whole packs, with room for a sentinel before and a load beyond. They are an odd number of cache
/// lines.
inline constexpr int row_margin = 8;
inline int row_length(std::size_t levels) { return static_cast<int>((levels + 15) / 16 * 16) + 3 * row_margin; }

/// Rows of the coefficients' levels or layers. Those that come in sets are numbered by their first.
namespace climate {
inline constexpr int pressure = 0, log_pressure = 1, number = 2;
inline constexpr int reference = 3, least = reference + quantity::count, greatest = least + quantity::count;
inline constexpr int mean_temperature = greatest + quantity::count, mean_ozone_temperature = mean_temperature + 1;
inline constexpr int scale = mean_ozone_temperature + 1;  ///< 1 over the reference, for each slot up to `to`
inline constexpr int weight = scale + slot::one;          ///< of each layer, in each sum
inline constexpr int rows = weight + variable::count - variable::first_sum;
}  // namespace climate

/// Rows of channels. Radiances are in units of `radiance_scale`.
namespace spectrum {
inline constexpr int radiance_scale = 0, planck_temperature = 1, band_offset = 2, band_slope = 3, gamma = 4;
inline constexpr int background = 5, rows = 6;
}  // namespace spectrum

struct Model {
  int levels, channels, columns;
  int operation_count, slope_count, segment_count;
  unsigned variables;
  Switches switches;
  bool single_precision;  ///< of `spectra`, `coefficients` and the predictors
  // Of all the file's channels, so that no bit depends on the choice among them.
  bool band_corrected, is_microwave;
  double satellite_height, greatest_zenith_angle;

  const Operation* operations;
  const Predictor* predictors;
  const Slope* slopes;
  const Segment* segments;
  Table<const double> climates;

  int width;            ///< coefficients are (panel, layer, column, channel), with this many channels in a panel
  int padded_channels;  ///< whole panels; the padding repeats the last channel
  const void *spectra, *coefficients;

  [[nodiscard]] GEOKOS_INLINE int layers() const { return levels - 1; }
  [[nodiscard]] GEOKOS_INLINE bool uses(int variable) const { return ((variables >> variable) & 1U) != 0; }
  [[nodiscard]] GEOKOS_INLINE const double* row(int which) const { return &climates(row_margin, which); }

  template <class Real>
  [[nodiscard]] GEOKOS_INLINE const Real* coefficients_of(int channel, int layer) const {
    const std::size_t row = static_cast<std::size_t>(channel / width) * layers() + layer;
    return static_cast<const Real*>(coefficients) + row * columns * width + channel % width;
  }
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T spectral(int which, int channel) const {
    return T::load(static_cast<const typename T::Real*>(spectra) + which * padded_channels + channel);
  }
};

/// The host's side of a Model, for its owner to upload.
struct Tables {
  Program program;
  std::vector<double> climates;
  std::vector<std::byte> spectra, coefficients;
  Model model{};  ///< without its pointers

  Tables(const Coefficients& all, const std::vector<std::size_t>& channels, const Options& options, int width);
};

}  // namespace geokos::rtm
