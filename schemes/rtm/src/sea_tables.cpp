#include "sea_tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "crtm/regression.hpp"
#include "geokos/core/error.hpp"

namespace geokos::rtm {
namespace {

// FASTEM-6's coefficients, as CRTM has them (CC0). The first index of the last two is the polarisation.
constexpr double small_scale[8]{-5.020848e-06,  2.3297951e-08, 4.6625726e-08, -1.9765665e-09,
                                -0.00070469823, 0.00075061193, 0.00098103876, 0.00015489504};
constexpr double large_scale[2][6][3]{{{-0.05994667, 0.0009341346, -9.56611e-07},
                                       {0.08360313, -0.001085991, 6.735338e-07},
                                       {-0.02617296, 0.0002864495, -1.429979e-07},
                                       {-0.0005265879, 6.880275e-05, -2.916657e-07},
                                       {-1.671574e-05, 1.086405e-06, -3.632227e-09},
                                       {0.000116194, -6.349418e-05, 2.466556e-07}},
                                      {{-0.02431811, -0.00103181, 4.519513e-06},
                                       {0.02868236, 0.001186478, -5.257096e-06},
                                       {-0.00793339, -0.0002422303, 1.089605e-06},
                                       {-0.001083452, -1.788509e-05, 5.464239e-09},
                                       {-3.855673e-05, 9.360072e-07, -2.639362e-09},
                                       {0.001101309, 3.599147e-05, -1.043146e-07}}};
/// Kazumori and English (2015), at each of `direction_frequencies`.
constexpr double direction_terms[2][6][6]{{{0.04401, -16.36, 1.478, -0.048, 3.202e-06, -6.002e-05},
                                           {0.04379, -16.33, 1.453, -0.04176, 5.561e-06, -4.644e-05},
                                           {0.05009, -16.38, 1.52, -0.03994, 1.33e-05, 1.113e-05},
                                           {0.05165, -16.38, 1.543, -0.04066, 1.494e-05, 1.01e-05},
                                           {0.05553, -16.38, 1.602, -0.04246, 1.903e-05, 7.524e-06},
                                           {-9.131e-05, 1.251, 0.6769, -0.02913, 1.092, -0.0001806}},
                                          {{-1.234e-07, -0.008179, -10.4, 0.4477, 0.0, 3.39e-05},
                                           {-1.938e-05, -0.008007, -10.39, 0.461, 0.0, 4.419e-05},
                                           {0.0001362, -0.001013, -9.235, 0.3844, 0.0, 0.0002891},
                                           {0.0001519, -0.0007865, -9.234, 0.3884, 0.0, 0.0006856},
                                           {0.000191, -0.0002224, -9.232, 0.3982, 0.0, 0.001673},
                                           {0.0003554, 0.0005226, 0.9816, -0.007783, 0.0, 24.37}}};
constexpr std::array direction_frequencies{6.925, 10.65, 18.7, 23.8, 36.5, 89.0};

constexpr double lowest_frequency = 1.4, highest_frequency = 200;

void require_fastem(const Coefficients& all, const Channel& channel, double frequency) {
  if (frequency > highest_frequency) {
    fail(all.name, ": channel ", channel.number, " is at ", frequency, " GHz; expected at most ", highest_frequency,
         " for sea_surface, so leave that channel out");
  }
  if (channel.polarisation == Polarisation::unknown) {
    fail(all.name, ": channel ", channel.number, " has no polarisation that sea_surface knows; expected vertical, ",
         "horizontal or a mixture. For coefficients of your own, set train.polarisation");
  }
}

std::vector<double> fastem_rows(const Channel& channel, double f) {
  std::vector<double> rows(fastem::rows);
  rows[fastem::frequency] = f;
  const auto kind = static_cast<std::size_t>(channel.polarisation);
  rows[fastem::vertical_share] = std::array{0.5, 1.0, 0.0, 1.0, 0.0, 0.0}.at(kind);
  rows[fastem::share_by_scan] = std::array{0.0, -1.0, 1.0, 0.0, 0.0, 0.0}.at(kind);
  const double g = std::clamp(f, lowest_frequency, highest_frequency);
  const auto& s = small_scale;
  rows[fastem::ripples] = (s[0] + s[1] * g) * g + s[6];
  rows[fastem::ripples + 1] = (s[2] + s[3] * g) * g + (s[4] + s[5] / g) / g + s[7];
  for (int n = 0; n < 12; ++n) {
    const auto& term = large_scale[n / 6][n % 6];
    rows[fastem::swell + n] = term[0] + (term[1] + term[2] * f) * f;
  }
  rows[fastem::foam] = 0.4 * std::exp(-0.05 * f);
  rows[fastem::slopes] = std::min(1.0, 0.3 + 0.02 * f);

  const auto& fitted = direction_frequencies;
  const std::size_t upper = std::lower_bound(fitted.begin() + 1, fitted.end() - 1, f) - fitted.begin();
  const double share = std::clamp((f - fitted.at(upper - 1)) / (fitted.at(upper) - fitted.at(upper - 1)), 0.0, 1.0);
  rows[fastem::nadir_harmonic] = 2 / (290 * 55.5556) * (1 - std::log10(30 / std::min(f, 37.0)));
  for (int side = 0; side < 2; ++side) {
    double* const own = &rows[fastem::direction + side * fastem::direction_rows];
    own[0] = side == 1 ? share : 1 - share;
    for (int n = 0; n < 12; ++n) own[1 + n] = direction_terms[n / 6][upper - 1 + side][n % 6];
  }
  return rows;
}

/// The table of Nalli, Minnett and van Delst (2008). data/crtm/README.md has its layout.
class InfraredSea {
 public:
  InfraredSea() {
    static_assert(std::endian::native == std::endian::little);
    const std::string_view bytes = built_in_file("sea_infrared.bin");
    std::memcpy(wavenumbers_.data(), bytes.data(), sizeof wavenumbers_);
    std::memcpy(values_.data(), bytes.data() + sizeof wavenumbers_, values_.size() * sizeof(float));
  }

  [[nodiscard]] std::vector<double> rows_at(double wavenumber) const {
    const double x = std::clamp(wavenumber, wavenumbers_.front(), wavenumbers_.back());
    const auto* const nodes = std::upper_bound(wavenumbers_.begin() + 2, wavenumbers_.end() - 2, x) - 2;
    const BlendedParabolas blend({nodes[0], nodes[1], nodes[2], nodes[3]}, x);
    std::vector<double> rows(nalli::rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t first = row / nalli::angles * count + (nodes - wavenumbers_.data());
      for (std::size_t n = 0; n < 4; ++n)
        rows[row] += blend.weights[n] * values_[(first + n) * nalli::angles + row % nalli::angles];
    }
    return rows;
  }

 private:
  static constexpr std::size_t count = 203;
  std::array<double, count> wavenumbers_{};  ///< [cm-1]
  std::vector<float> values_ = std::vector<float>(count * nalli::rows);
};

}  // namespace

std::vector<double> sea_table(const Coefficients& coefficients, const Options& options, std::size_t padded) {
  const bool is_microwave = coefficients.sensor == Sensor::microwave;
  if (!is_microwave && !options.switches.sea_surface) return {};
  static const InfraredSea infrared;
  std::vector<double> table(padded * (is_microwave ? fastem::rows : nalli::rows));
  for (std::size_t c = 0; c < padded; ++c) {
    const std::size_t position = options.channels[std::min(c, options.channels.size() - 1)];
    const Channel& channel = coefficients.channels[position];
    const double frequency =
        coefficients.crtm ? coefficients.crtm->channels[position].frequency : 29.9792458 * channel.wavenumber;
    if (is_microwave && options.switches.sea_surface) require_fastem(coefficients, channel, frequency);
    const std::vector<double> rows =
        is_microwave ? fastem_rows(channel, frequency) : infrared.rows_at(channel.wavenumber);
    for (std::size_t row = 0; row < rows.size(); ++row) table[row * padded + c] = rows[row];
  }
  return table;
}

}  // namespace geokos::rtm
