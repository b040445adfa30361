// Generated profiles, for training and for the built-in case. Each mixes two of the AFGL atmospheres (Anderson and
// others 1986), and perturbs the temperature and the water vapour by random curves that are piecewise linear in ln p.

#include "geokos/rtm/atmospheres.hpp"

#include <algorithm>
#include <cmath>

#include "afgl.hpp"
#include "constants.hpp"

namespace geokos::rtm {
namespace {

/// A profile that is linear in ln p between its points, and constant beyond them. Pressures are in hPa.
class Curve {
 public:
  Curve(std::span<const double> pressures, std::vector<double> values)
      : pressures_(pressures.begin(), pressures.end()), values_(std::move(values)) {}

  /// A curve with a random value, uniform from -1 to 1, at each of the pressures.
  static Curve random(const std::vector<double>& pressures, Random& random) {
    std::vector<double> values(pressures.size());
    for (double& value : values) value = random.uniform(-1, 1);
    return {pressures, values};
  }

  double operator()(double pressure) const {
    const std::size_t k = std::lower_bound(pressures_.begin() + 1, pressures_.end() - 1, pressure) - pressures_.begin();
    const double share = std::log(pressure / pressures_[k - 1]) / std::log(pressures_[k] / pressures_[k - 1]);
    return values_[k - 1] + std::clamp(share, 0.0, 1.0) * (values_[k] - values_[k - 1]);
  }

 private:
  std::vector<double> pressures_, values_;
};

/// [hPa] The saturation vapour pressure over water, in Magnus's form.
double saturation(double temperature) {
  return 6.112 * std::exp(17.67 * (temperature - 273.15) / (temperature - 29.65));
}

void add_atmosphere(const std::vector<double>& pressures, Random& random, Atmospheres& all) {
  const StandardAtmosphere& first = afgl_atmospheres.at(static_cast<std::size_t>(random.uniform(0, 6)));
  const StandardAtmosphere& second = afgl_atmospheres.at(static_cast<std::size_t>(random.uniform(0, 6)));
  const double weight = random.uniform(0, 1);
  const auto mixture = [&](auto member, bool is_gas) {
    const auto curve = [&](const StandardAtmosphere& atmosphere) {
      std::vector<double> values;
      for (const double value : atmosphere.*member) values.push_back(is_gas ? std::log(value) : value);
      return Curve(atmosphere.pressure, values);
    };
    return [=, a = curve(first), b = curve(second)](double p) {
      return is_gas ? std::lerp(std::exp(a(p)), std::exp(b(p)), weight) : std::lerp(a(p), b(p), weight);
    };
  };
  const auto base_temperature = mixture(&StandardAtmosphere::temperature, false);
  const auto base_water = mixture(&StandardAtmosphere::water, true);
  const auto base_ozone = mixture(&StandardAtmosphere::ozone, true);
  const Curve amplitude(std::array{0.005, 1.0, 30.0, 200.0, 1100.0}, {22, 22, 16, 10, 14});
  const Curve broad = Curve::random({0.005, 0.05, 0.5, 3, 20, 100, 300, 1100}, random);
  const Curve fine =
      Curve::random({0.005, 0.02, 0.1, 0.3, 1, 3, 10, 30, 70, 150, 250, 400, 550, 700, 850, 950, 1100}, random);
  const Curve moisture = Curve::random({0.005, 1, 30, 100, 200, 300, 450, 600, 750, 900, 1100}, random);
  const double wetness = random.uniform(-1, 0.8);
  for (const double pascals : pressures) {
    const double p = pascals / 100;
    const double temperature = base_temperature(p) + amplitude(p) * broad(p) + 5 * fine(p);
    const double troposphere = std::clamp(std::log(p / 70) / std::log(200.0 / 70), 0.0, 1.0);
    const double water = std::max(base_water(p), 3.0) *
                         std::pow(saturation(temperature) / saturation(base_temperature(p)), troposphere) *
                         std::exp((0.6 + 1.4 * troposphere) * moisture(p) + troposphere * wetness);
    const double ratio =
        std::max(std::min({water, 1e6 * saturation(temperature) / p, 45000.0}), 0.5) / to_ppmv(1, water_molar_mass, 0);
    all.pressure.push_back(pascals);
    all.temperature.push_back(temperature);
    all.specific_humidity.push_back(ratio / (1 + ratio));
    all.ozone.push_back(base_ozone(p) / to_ppmv(1, ozone_molar_mass, all.specific_humidity.back()));
  }
}

}  // namespace

std::vector<double> training_levels() {
  // p^(2/7) is a parabola through three levels, counted from the bottom.
  constexpr std::array<std::array<double, 2>, 3> anchors{{{1, 1100e2}, {38, 300e2}, {101, 0.5}}};
  std::vector<double> levels;
  for (int i = 101; i >= 1; --i) {
    double root = 0;
    for (const auto& [own, pressure] : anchors) {
      double term = std::pow(pressure, 2.0 / 7);
      for (const auto& other : anchors) term *= other[0] == own ? 1 : (i - other[0]) / (own - other[0]);
      root += term;
    }
    levels.push_back(std::round(100 * std::pow(root, 3.5)) / 100);
  }
  return levels;
}

Atmospheres training_atmospheres(std::size_t count, std::uint64_t seed) {
  const std::vector<double> levels = training_levels();
  Atmospheres all{levels.size()};
  for (Random random(seed); all.count() < count;) add_atmosphere(levels, random, all);
  return all;
}

Atmospheres terrain_following_atmospheres(std::size_t count, std::uint64_t seed) {
  const std::vector<double> fixed = training_levels();
  Atmospheres all{fixed.size()};
  for (Random random(seed); all.count() < count;) {
    const double surface = 1050e2 - 350e2 * std::pow(random.uniform(0, 1), 3);
    std::vector<double> levels = fixed;
    for (double& level : levels)
      level = fixed[0] + (level - fixed[0]) * (surface - fixed[0]) / (fixed.back() - fixed[0]);
    add_atmosphere(levels, random, all);
  }
  return all;
}

}  // namespace geokos::rtm
