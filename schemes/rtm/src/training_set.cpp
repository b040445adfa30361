#include "training_set.hpp"

#include <algorithm>
#include <set>

#include "coefficient_checks.hpp"
#include "constants.hpp"
#include "geokos/core/error.hpp"
#include "transfer.hpp"

namespace geokos::rtm {
namespace {

constexpr std::array trained_gases{Gas::mixed, Gas::water_vapour, Gas::ozone};

Climate climate_of(const Atmospheres& all, const auto& value_at) {
  Climate climate{std::vector(all.levels, 0.0), std::vector(all.levels, HUGE_VAL), std::vector(all.levels, -HUGE_VAL)};
  for (std::size_t n = 0; n < all.temperature.size(); ++n) {
    const std::size_t level = n % all.levels;
    climate.reference[level] += value_at(n) / static_cast<double>(all.count());
    climate.least[level] = std::min(climate.least[level], value_at(n));
    climate.greatest[level] = std::max(climate.greatest[level], value_at(n));
  }
  return climate;
}

void check_transmittances(const TrainingSet& set, std::size_t gas) {
  const std::vector<double>& values = set.transmittances[gas];
  const std::size_t levels = set.atmospheres.levels;
  const std::size_t channels = set.instrument.channels.size();
  const std::size_t expected = set.atmospheres.temperature.size() * set.secants.size() * channels;
  if (values.size() != expected)
    fail("there are ", values.size(), " transmittances down to ", name(trained_gases.at(gas)), "; expected ", expected);
  for (std::size_t n = 0; n < values.size(); ++n) {
    constexpr double rounding = 1e-4;
    const double above = std::min(n % levels == 0 ? 1 : values[n - 1], gas == 0 ? 1 : set.transmittances[gas - 1][n]);
    // Apodised channels ring, so their transmittances may rise or dip below 0 a little; one that is upside down rises
    // more.
    if (values[n] >= -0.05 && values[n] <= above + 0.05 &&
        (n % levels + 1 < levels || values[n] <= values[n + 1 - levels] + rounding))
      continue;
    const std::size_t path = n / levels / channels;
    fail("profile ", path / set.secants.size(), ", secant ", path % set.secants.size(), ", channel ",
         n / levels % channels, ", level ", n % levels, ": the transmittance with ", name(trained_gases.at(gas)),
         " is ", values[n], "; expected one from the level to space, which falls from 1 with depth and with each gas");
  }
}

}  // namespace

void check(const TrainingSet& set) {
  const Atmospheres& all = set.atmospheres;
  const std::size_t gases = set.transmittances.size();
  if (gases != 2 && gases != 3) fail("there are transmittances for ", gases, " gases; expected 2 or 3");
  const std::size_t values = all.count() * all.levels;
  if (all.levels < 2 || values == 0 || all.pressure.size() != values || all.temperature.size() != values ||
      all.specific_humidity.size() != values || (gases == 3 && all.ozone.size() != values))
    fail("the training profiles do not all have ", all.levels, " levels of each input; expected at least 2");
  for (std::size_t n = 0; n < values; ++n) {
    if (all.pressure[n] != all.pressure[n % all.levels])
      fail("profile ", n / all.levels, ", level ", n % all.levels, ": the pressure is ", all.pressure[n],
           "; expected the levels of the first profile");
    if (!(all.temperature[n] > 0 && all.specific_humidity[n] > 0 && all.specific_humidity[n] < 1 &&
          (gases == 2 || all.ozone[n] > 0)))
      fail("profile ", n / all.levels, ", level ", n % all.levels, ": expected a temperature and gases above 0");
  }
  for (const double secant : set.secants) {
    if (!(secant >= 1 && secant <= 3.86))
      fail("found a secant of ", secant, "; expected 1 to 3.86, which is 75 degrees");
  }
  if (std::set(set.secants.begin(), set.secants.end()).size() < 3)
    fail("there are under 3 different secants; expected enough to fit the dependence on angle");
  if (all.pressure.back() < 400e2 || all.pressure.back() <= all.pressure.front())
    fail("the last level is at ", all.pressure.back(),
         " Pa; expected levels from the top down to 40000 Pa or more. If they are in hPa, say so in their units");
  for (std::size_t gas = 0; gas < gases; ++gas) check_transmittances(set, gas);
}

std::pair<TrainingSet, TrainingSet> hold_out(const TrainingSet& set, double share) {
  const TrainingSet empty{set.instrument,
                          {set.atmospheres.levels},
                          set.secants,
                          std::vector<std::vector<double>>(set.transmittances.size())};
  std::pair parts{empty, empty};
  const std::size_t count = set.atmospheres.count();
  for (std::size_t profile = 0; profile < count; ++profile) {
    const auto held_before = [&](std::size_t n) { return std::floor(share * static_cast<double>(n) + 1e-9); };
    TrainingSet& part = held_before(profile + 1) > held_before(profile) ? parts.second : parts.first;
    const auto append = [&](const std::vector<double>& from, std::vector<double>& to) {
      const std::size_t each = from.size() / count;
      to.insert(to.end(), from.begin() + profile * each, from.begin() + (profile + 1) * each);
    };
    for (const auto member :
         {&Atmospheres::pressure, &Atmospheres::temperature, &Atmospheres::specific_humidity, &Atmospheres::ozone})
      append(set.atmospheres.*member, part.atmospheres.*member);
    for (std::size_t gas = 0; gas < set.transmittances.size(); ++gas)
      append(set.transmittances[gas], part.transmittances[gas]);
  }
  return parts;
}

Coefficients blank_coefficients(const TrainingSet& set) {
  const Atmospheres& all = set.atmospheres;
  const Coefficients& given = set.instrument;
  Coefficients blank{given.name, given.sensor, 7, given.planck_c1, given.planck_c2, given.satellite_height};
  blank.channels = given.channels;
  for (std::size_t level = 0; level < all.levels; ++level) blank.pressure.push_back(all.pressure[level] / 100);
  const Climate temperature = climate_of(all, [&](std::size_t n) { return all.temperature[n]; });
  blank.least_temperature = temperature.least;
  blank.greatest_temperature = temperature.greatest;
  for (const Gas gas : std::span(trained_gases).first(set.transmittances.size())) {
    GasCoefficients& own = blank.gases.emplace_back(GasCoefficients{gas, temperature.reference});
    own.values.resize(blank.channels.size() * blank.layers() * rule_for(7, gas).coefficients);
    if (!has_amount(gas)) continue;
    own.amount = climate_of(all, [&](std::size_t n) {
      const double humidity = all.specific_humidity[n];
      return gas == Gas::ozone ? to_ppmv(all.ozone[n], ozone_molar_mass, humidity)
                               : to_ppmv(humidity, water_molar_mass, humidity);
    });
  }
  blank.widen_envelope();
  return blank;
}

std::vector<double> black_surface_temperatures(const TrainingSet& set, const std::vector<double>& transmittances) {
  using T = ScalarPack<double>;
  const std::size_t levels = set.atmospheres.levels;
  const std::vector<Channel>& channels = set.instrument.channels;
  std::vector<double> temperatures;
  for (std::size_t path = 0; path < transmittances.size() / levels; ++path) {
    const Channel& channel = channels[path % channels.size()];
    const double photon_temperature = set.instrument.planck_c2 * channel.wavenumber;
    const double* const air = &set.atmospheres.temperature[path / channels.size() / set.secants.size() * levels];
    const auto source = [&](std::size_t level) {
      return planck(T(photon_temperature / (channel.band_offset + channel.band_slope * air[level])));
    };
    RadianceSums<T> beam(0);
    for (std::size_t level = 1; level < levels; ++level) {
      const T depth = log(beam.transmittance / std::max(transmittances[path * levels + level], least_transmittance));
      beam.cross(Slab<T>::of(depth), source(level - 1), source(level), depth != 0, depth != 0);
    }
    const T exponent = planck_exponent(beam.upward + beam.from_surface(1, source(levels - 1)));
    temperatures.push_back((photon_temperature / exponent[0] - channel.band_offset) / channel.band_slope);
  }
  return temperatures;
}

Misfit compare(const std::vector<double>& fitted, const std::vector<double>& truth, std::size_t channels,
               std::size_t profiles) {
  const std::vector<double> zeros(channels);
  Misfit misfit{profiles, zeros, zeros, zeros};
  const double share = static_cast<double>(channels) / static_cast<double>(truth.size());
  for (std::size_t n = 0; n < truth.size(); ++n) {
    const double error = fitted[n] - truth[n];
    misfit.bias[n % channels] += share * error;
    misfit.rms[n % channels] += share * error * error;
    misfit.largest[n % channels] = std::max(misfit.largest[n % channels], std::abs(error));
  }
  for (double& square : misfit.rms) square = std::sqrt(square);
  return misfit;
}

}  // namespace geokos::rtm
