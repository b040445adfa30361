#include "harness.hpp"

#include "crtm/regression.hpp"
#include "geokos/rtm/atmospheres.hpp"
#include "predictor_tables.hpp"

namespace geokos::test {

rtm::Coefficients made_up_coefficients(int version, std::size_t channels) {
  const rtm::Coefficients mhs = rtm::built_in_coefficients("mhs");
  const auto thinned = [](const Values& values) {
    Values kept;
    for (std::size_t level = 0; level < values.size(); level += 4) kept.push_back(values[level]);
    return kept;
  };
  rtm::Coefficients all{"made up", rtm::Sensor::infrared, version};
  all.pressure = thinned(mhs.pressure);
  all.least_temperature = thinned(mhs.least_temperature);
  all.greatest_temperature = thinned(mhs.greatest_temperature);
  for (std::size_t c = 0; c < channels; ++c)
    all.channels.push_back({static_cast<int>(c) + 20,
                            700 + 1900 * static_cast<double>(c) / static_cast<double>(channels), 0.1, 0.999, 1.05});
  rtm::Random random(version);
  for (const rtm::Gas gas :
       {rtm::Gas::mixed, rtm::Gas::water_vapour, rtm::Gas::ozone, rtm::Gas::continuum, rtm::Gas::carbon_dioxide}) {
    const rtm::GasRule rule = rule_for(version, gas);
    if (rule.predictors.empty()) continue;
    const std::size_t levels = all.pressure.size();
    rtm::GasCoefficients own{gas,
                             thinned(mhs.gases[0].reference_temperature),
                             {Values(levels, gas == rtm::Gas::ozone ? 3 : 400), Values(levels), Values(levels, 1e5)}};
    if (gas == rtm::Gas::water_vapour) own.amount.reference = thinned(mhs.gases[1].amount.reference);
    for (std::size_t n = 0; n < channels * all.layers() * rule.coefficients; ++n) {
      const std::size_t m = n % rule.coefficients;
      const bool has_tw = gas == rtm::Gas::mixed && version < 9 && (m == 6 || m == 7);
      const double size = gas == rtm::Gas::mixed && m == 0 ? 0.05 : has_tw ? 1e-8 : 1e-4;
      own.values.push_back((version == 13 ? size : -size) * random.uniform(-0.3, 1));
    }
    for (std::size_t n = 0; n < channels * all.layers() * rule.corrected.size(); ++n)
      own.corrections.push_back(random.uniform(-1e-4, 1e-4));
    all.gases.push_back(own);
  }
  return all;
}

rtm::Coefficients grey_coefficients(double layer_depth) {
  rtm::Coefficients all = made_up_coefficients(7, 1);
  all.channels = {{1, 900}};
  for (rtm::GasCoefficients& gas : all.gases) std::ranges::fill(gas.values, 0);
  for (std::size_t layer = 0; layer < all.layers(); ++layer) all.gases[0].values[10 * layer] = -layer_depth;
  return all;
}

Scenes varied_scenes(std::size_t count) {
  Scenes scenes(count);
  scenes.arrays.carbon_dioxide.assign(count * scenes.levels, 6e-4);
  for (std::size_t i = 0; i < count; ++i) scenes.arrays.surface_pressure[i] *= std::array{1.0, 0.87, 1.01}.at(i % 3);
  return scenes;
}

Scenes cloudy_coasts(std::size_t count) {
  Scenes scenes = varied_scenes(count);
  auto& arrays = scenes.arrays;
  for (std::size_t n = 0; n < rtm::input_count; ++n) {
    if (rtm::input_infos.at(n).axes[0] != rtm::Axis::level) continue;
    std::size_t place = 0;
    std::erase_if(nth(arrays, n), [&](double /*value*/) { return place++ % scenes.levels % 5 != 0; });
  }
  scenes.levels = arrays.pressure.size() / count;
  rtm::Random random(3);
  for (const double pressure : arrays.pressure) {
    arrays.nitrous_oxide.push_back(random.uniform(3e-7, 5e-7));
    arrays.carbon_monoxide.push_back(random.uniform(5e-8, 1e-7));
    arrays.methane.push_back(random.uniform(8e-7, 1e-6));
    arrays.cloud_liquid_water.push_back(pressure > 5e4 ? random.uniform(1e-5, 1e-4) : 0);
  }
  for (std::size_t i = 0; i < count; ++i) {
    arrays.land_fraction.push_back(std::array{0.0, 0.4, 1.0, 0.0}.at(i % 4));
    arrays.azimuth_angle.push_back(random.uniform(0, 6));
    arrays.cloud_top_pressure.push_back(random.uniform(0.3, 0.99) * arrays.surface_pressure[i]);
    arrays.effective_cloud_fraction.push_back(random.uniform(0.1, 0.9));
    // Derivatives are one-sided where the surface lies on a level.
    arrays.surface_pressure[i] *= 1.001;
  }
  return scenes;
}

rtm::Coefficients made_up_hyperspectral_odps(std::size_t channels) {
  rtm::CrtmFile file = rtm::parse_crtm_transmittances(rtm::built_in_file("hirs4_n19.TauCoeff.bin"), "made up");
  rtm::CrtmFile spectrum = rtm::parse_crtm_spectrum(rtm::built_in_file("airs281_aqua.SpcCoeff.bin"), "made up");
  for (auto& [name, array] : spectrum.arrays) {
    if (array.values.size() > 1) array.values.resize(channels), array.shape = {channels};
  }
  file.sensor = spectrum.sensor = "made up";
  file.arrays["Sensor_Channel"] = spectrum.arrays["Sensor_Channel"];
  file.arrays["Group_Index"].values = {1};
  file.arrays["Absorber_ID"] = {{6}, {1, 3, 2, 4, 5, 6}};
  file.arrays.erase("OC");
  const std::size_t layers = file.arrays["Ref_Pressure"].values.size();
  for (const auto& [name, share] : {std::pair{"Ref_Absorber", 1.0}, {"Min_Absorber", 0.1}, {"Max_Absorber", 10.0}}) {
    for (const double ppmv : {0.3, 0.1, 1.7})
      file.arrays[name].values.resize(file.arrays[name].values.size() + layers, share * ppmv);
    file.arrays[name].shape = {6, layers};
  }
  rtm::StoredArray &counts = file.arrays["n_Predictors"] = {{channels, 8}, {}},
                   &starts = file.arrays["Pos_Index"] = counts;
  file.odps_coefficients.clear();
  rtm::Random random(1);
  for (std::size_t n = 0; n < 8 * channels; ++n) {
    const std::size_t count = n % 5 == 4 ? 0 : rtm::crtm::components_of(1).at(n % 8).size();
    counts.values.push_back(static_cast<double>(count));
    starts.values.push_back(static_cast<double>(file.odps_coefficients.size() + 1));
    for (std::size_t m = 0; m < count * layers; ++m)
      file.odps_coefficients.push_back(static_cast<float>(random.uniform(0, n % 8 == 0 && m < layers ? 0.02 : 1e-6)));
  }
  return rtm::crtm_coefficients(file, spectrum);
}

std::vector<Setting> coastal_settings(std::size_t profiles) {
  const auto at_sea = [&](const rtm::Coefficients& coefficients, const std::vector<std::size_t>& channels) {
    return Setting{coefficients, cloudy_coasts(profiles), {.channels = channels, .switches = {.sea_surface = true}}};
  };
  const auto built_in = rtm::built_in_coefficients;
  std::vector settings{at_sea(built_in("atms"), {0, 4, 17}),         at_sea(made_up_coefficients(9, 3), {}),
                       at_sea(built_in("atms_npp"), {0, 4, 10, 17}), at_sea(built_in("hirs4_n19"), {3, 8, 10}),
                       at_sea(built_in("amsua_n18"), {0, 3}),        at_sea(built_in("airs281_aqua"), {100, 140, 170}),
                       at_sea(made_up_hyperspectral_odps(3), {})};
  // ODAS splits a top layer that is thick. Here the second profile has one, and the others do not.
  for (Setting& setting : settings) {
    Values& pressures = setting.scenes.arrays.pressure;
    for (std::size_t i = 0; i < profiles; ++i) {
      if (i != 1 && setting.coefficients.crtm) pressures[i * setting.scenes.levels + 1] = 2;
    }
  }
  return settings;
}

bool Outcome::has_bits_of(const Outcome& other) const {
  return equal_bits(temperatures, other.temperatures) && equal_bits(transmittances, other.transmittances) &&
         equal_bits(surface_transmittances, other.surface_transmittances) &&
         std::ranges::equal(jacobians, other.jacobians, equal_bits);
}

}  // namespace geokos::test
