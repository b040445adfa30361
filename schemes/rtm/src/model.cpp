#include "model.hpp"

#include <numeric>

#include "geokos/core/math.hpp"

namespace geokos::rtm {
namespace {

constexpr std::array gas_of{Gas::mixed, Gas::water_vapour, Gas::ozone, Gas::carbon_dioxide};

class Climates {
 public:
  explicit Climates(const Coefficients& all)
      : levels_(all.pressure.size()), length_(row_length(levels_)), values_(length_ * climate::rows, 1.0) {
    std::iota(row(climate::number), row(climate::number) + length_ - row_margin, 0);
    for (std::size_t j = 0; j < levels_; ++j) {
      row(climate::pressure)[j] = all.pressure[j];
      row(climate::log_pressure)[j] = log_unchecked(ScalarPack<double>(all.pressure[j]))[0];
    }
    row(climate::log_pressure)[-1] = -HUGE_VAL;
    row(climate::log_pressure)[levels_] = HUGE_VAL;
    for (int q = 0; q < quantity::count; ++q) {
      if (const GasCoefficients* gas = all.find(gas_of.at(q)))
        add(q, q == quantity::temperature
                   ? Climate{gas->reference_temperature, all.least_temperature, all.greatest_temperature}
                   : gas->amount);
    }
    const GasCoefficients* ozone = all.find(Gas::ozone);
    for (std::size_t l = 0; l + 1 < levels_; ++l) {
      row(climate::mean_temperature)[l] = mean(quantity::temperature, l);
      if (ozone == nullptr) continue;
      row(climate::mean_ozone_temperature)[l] =
          (ozone->reference_temperature[l] + ozone->reference_temperature[l + 1]) / 2;
      row(climate::scale + slot::to)[l] = 1 / row(climate::mean_ozone_temperature)[l];
    }
    for (int sum = variable::first_sum; sum < variable::count; ++sum) add_sum(sum);
  }

  std::vector<double> take() { return std::move(values_); }

 private:
  double* row(int which) { return &values_[which * length_ + row_margin]; }
  double mean(int q, std::size_t layer) {
    return (row(climate::reference + q)[layer] + row(climate::reference + q)[layer + 1]) / 2;
  }

  void add(int q, const Climate& given) {
    std::ranges::copy(given.reference, row(climate::reference + q));
    std::ranges::copy(given.least, row(climate::least + q));
    std::ranges::copy(given.greatest, row(climate::greatest + q));
    for (std::size_t l = 0; l + 1 < levels_; ++l) row(climate::scale + q)[l] = 1 / mean(q, l);
  }

  void add_sum(int sum) {
    const double* const p = row(climate::pressure);
    // The thickness is that of the layer above, as the coefficients were fitted.
    const auto mass = [&](std::size_t l) { return p[l] * (l == 0 ? p[1] - p[0] : p[l] - p[l - 1]); };
    const std::size_t lag = variable::includes_own_layer(sum) ? 0 : 1;
    double total = 0;
    for (std::size_t l = 0; l + 1 < levels_; ++l) {
      const double temperature = mean(quantity::temperature, l);
      const double weight = sum == variable::tu ? 1 : mass(l + lag) / (sum == variable::tw ? temperature : 1);
      row(climate::weight + sum - variable::first_sum)[l] = weight;
      total += weight * mean(variable::source(sum), l) * (sum == variable::wt ? temperature : 1);
      if (sum != variable::tw) row(climate::scale + sum)[l + lag] = 1 / total;
    }
  }

  std::size_t levels_, length_;
  std::vector<double> values_;
};

template <class Real>
void pack_channels(const Coefficients& all, const std::vector<std::size_t>& channels, Tables& tables) {
  const std::size_t width = tables.model.width;
  const std::size_t padded = tables.model.padded_channels;
  const std::size_t each = all.layers() * tables.program.columns.size();
  tables.spectra.resize(sizeof(Real) * padded * spectrum::rows);
  tables.coefficients.resize(sizeof(Real) * padded * each);
  auto* const spectra = reinterpret_cast<Real*>(tables.spectra.data());
  auto* const packed = reinterpret_cast<Real*>(tables.coefficients.data());
  for (std::size_t c = 0; c < padded; ++c) {
    const std::size_t position = channels[std::min(c, channels.size() - 1)];
    const auto& [number, nu, offset, slope, gamma, light, polarisation] = all.channels[position];
    const double planck = all.planck_c2 * nu;
    const double cold = std::max(offset + slope * cosmic_background, 0.0);
    const std::array<double, spectrum::rows> values{
        radiance_to_si * all.planck_c1 * nu * nu * nu,
        planck,
        offset,
        slope,
        gamma,
        all.sensor == Sensor::microwave ? 1 / std::expm1(planck / cold) : 0};
    for (std::size_t row = 0; row < values.size(); ++row) spectra[row * padded + c] = static_cast<Real>(values.at(row));
    const std::vector<double> own = tables.program.coefficients_of(all, position);
    for (std::size_t n = 0; n < each; ++n)
      packed[(c / width * each + n) * width + c % width] = static_cast<Real>(own[n]);
  }
}

}  // namespace

Tables::Tables(const Coefficients& all, const std::vector<std::size_t>& channels, const Options& options, int width)
    : program(all, channels), climates(Climates(all).take()) {
  model.levels = static_cast<int>(all.pressure.size());
  model.channels = static_cast<int>(channels.size());
  model.columns = static_cast<int>(program.columns.size());
  model.operation_count = static_cast<int>(program.operations.size());
  model.slope_count = static_cast<int>(program.slopes.size());
  model.segment_count = static_cast<int>(program.segments.size());
  model.variables = program.variables;
  model.switches = options.switches;
  model.single_precision = options.single_precision;
  model.band_corrected =
      std::ranges::any_of(all.channels, [](const Channel& c) { return c.band_offset != 0 || c.band_slope != 1; });
  model.is_microwave = std::ranges::all_of(all.channels, [&](const Channel& c) {
    return is_in_microwave(all.planck_c2 * c.wavenumber, c.band_offset, c.band_slope);
  });
  model.satellite_height = all.satellite_height;
  model.greatest_zenith_angle = (all.predictors < 9 ? 75 : 85.3) * (std::numbers::pi / 180);
  model.width = width;
  model.padded_channels = (model.channels + width - 1) / width * width;
  (options.single_precision ? pack_channels<float> : pack_channels<double>)(all, channels, *this);
}

}  // namespace geokos::rtm
