// What must change no bit, and what a host model relies on.

#include <deque>

#include "geokos/rtm/training.hpp"
#include "harness.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"
#include "support/threads.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(RtmInvariance, EveryShape);

TYPED_TEST(RtmInvariance, BackEndsAndShapesGiveTheSameBits) {
  const Scenes scenes = varied_scenes(11);
  for (const rtm::Coefficients& coefficients :
       {rtm::built_in_coefficients("mhs"), made_up_coefficients(9, 3), made_up_coefficients(13, 67)}) {
    for (const bool single : {false, true}) {
      const rtm::Options options{.switches = {.transmittance_test = single, .clip_to_limits = single},
                                 .single_precision = single};
      const Outcome found = Trial<TypeParam>(coefficients, scenes, options).outcome();
      EXPECT_TRUE(std::ranges::all_of(found.temperatures, [](double value) { return std::isfinite(value); }));
      EXPECT_TRUE(found.has_bits_of(Trial<SerialCpu>(coefficients, scenes, options).outcome()));
      EXPECT_TRUE(equal_bits(found.temperatures, Trial<TypeParam>(coefficients, scenes, options).temperatures()));
    }
  }
}

TYPED_TEST(RtmInvariance, CloudyCoastsGiveTheSameBits) {
  for (const Setting& setting : coastal_settings(9)) {
    const Outcome found = Trial<TypeParam>(setting).outcome();
    EXPECT_THAT(found.temperatures, ::testing::Each(::testing::Gt(100))) << setting.coefficients.name;
    EXPECT_TRUE(found.has_bits_of(Trial<SerialCpu>(setting).outcome())) << setting.coefficients.name;
    EXPECT_TRUE(equal_bits(found.temperatures, Trial<TypeParam>(setting).temperatures()));
  }
}

TYPED_TEST(RtmInvariance, ManyChannelsInLargeGroupsOfProfilesGiveTheSameBits) {
  const rtm::Coefficients coefficients = made_up_coefficients(7, 131);
  const Scenes scenes = varied_scenes(19);
  for (const rtm::Options& options : {rtm::Options(), rtm::Options{.single_precision = true}}) {
    EXPECT_TRUE(equal_bits(Trial<TypeParam>(coefficients, scenes, options).temperatures(),
                           Trial<SerialCpu>(coefficients, scenes, options).temperatures()));
  }
}

TYPED_TEST(RtmInvariance, GemvAgreesToRounding) {
  for (const int version : {7, 13}) {
    const rtm::Coefficients coefficients = made_up_coefficients(version, 35);
    const Values fast = Trial<TypeParam>(coefficients, varied_scenes(5)).temperatures();
    EXPECT_THAT(Trial<TypeParam>(coefficients, varied_scenes(5), {.method = rtm::Method::gemv}).temperatures(),
                ::testing::Pointwise(::testing::DoubleNear(1e-11), fast));
  }
}

TYPED_TEST(RtmInvariance, AChannelDoesNotDependOnTheOthers) {
  const rtm::Coefficients coefficients = made_up_coefficients(9, 30);
  const Values all = Trial<TypeParam>(coefficients, varied_scenes(1)).temperatures();
  for (const std::size_t channel : {0, 29})
    EXPECT_EQ(Trial<TypeParam>(coefficients, varied_scenes(1), {.channels = {channel}}).temperatures(),
              Values{all[channel]});
}

TYPED_TEST(RtmInvariance, SharedLevelsGiveWhatEachProfileGivesAlone) {
  const rtm::Coefficients coefficients = made_up_coefficients(7, 1);
  Scenes scenes = varied_scenes(27);
  const Values pressures = scenes.arrays.pressure;
  for (std::size_t n = 0; n < pressures.size(); ++n)
    scenes.arrays.pressure[n] = pressures[n / scenes.levels / 5 % 2 * scenes.levels + n % scenes.levels];
  // The `gpu` shape shares nothing between profiles.
  EXPECT_TRUE(
      Trial<TypeParam>(coefficients, scenes).outcome().has_bits_of(Trial<SerialGpu>(coefficients, scenes).outcome()));
}

TYPED_TEST(RtmInvariance, LevelsMayRunFromTheGround) {
  const rtm::Coefficients coefficients = made_up_coefficients(8, 2);
  Scenes scenes = varied_scenes(3);
  const Outcome expected = Trial<TypeParam>(coefficients, scenes).outcome();
  const auto flip = [&](Values& values) {
    for (auto row = values.begin(); row != values.end(); row += scenes.levels) std::reverse(row, row + scenes.levels);
  };
  for (const Input input : {Input::pressure, Input::temperature, Input::specific_humidity, Input::ozone})
    flip(values_of(scenes, input));
  Outcome found = Trial<TypeParam>(coefficients, scenes, {.level_order = LevelOrder::ground_first}).outcome();
  flip(found.transmittances);
  std::for_each(found.jacobians.begin(), found.jacobians.begin() + 4, flip);
  EXPECT_TRUE(found.has_bits_of(expected));
  EXPECT_EQ(Trial<TypeParam>(coefficients, scenes).outcome().statuses[0].fault, rtm::Fault::out_of_order);
}

TYPED_TEST(RtmInvariance, ABadProfileIsNamedAndSpoilsNoOther) {
  const rtm::Coefficients coefficients = made_up_coefficients(13, 2);
  const Outcome good = Trial<TypeParam>(coefficients, varied_scenes(3)).outcome();
  const auto expect = [&](Input input, std::size_t place, double value, const std::string& message) {
    Scenes scenes = varied_scenes(3);
    Values& values = values_of(scenes, input);
    values[values.size() / 3 + place] = value;
    if (input == Input::surface_altitude) scenes.arrays.zenith_angle[1] = 1.48;
    const Outcome found = Trial<TypeParam>(coefficients, scenes).outcome();
    EXPECT_THAT(describe(found.statuses[1], 1), ::testing::HasSubstr(message));
    EXPECT_TRUE(std::isnan(found.temperatures[3]) && std::isnan(found.transmittances[3 * 101]) &&
                std::isnan(found.jacobians[1][3 * 101]));
    EXPECT_TRUE(found.temperatures[0] == good.temperatures[0] && found.jacobians[0].back() == good.jacobians[0].back());
  };
  expect(Input::temperature, 7, NAN, "profile 1, level 7: temperature is nan; expected a finite number");
  expect(Input::temperature, 100, 20, "level 100: temperature is 20 K; expected 90 to 400");
  expect(Input::pressure, 0, 0, "level 0: pressure is 0 Pa; expected 1e-20");
  expect(Input::pressure, 50, 1, "level 50: pressure is 1 Pa; expected more than");
  expect(Input::specific_humidity, 3, 0, "level 3: specific_humidity is 0 ppmv; expected 1e-11 to 600000");
  expect(Input::ozone, 3, 0.5, "level 3: ozone is");
  expect(Input::surface_pressure, 0, 1013, "surface_pressure is 1013 Pa; expected 40000 to 110000");
  expect(Input::emissivity, 0, -999, "emissivity is -999; expected 0 to 1");
  expect(Input::zenith_angle, 0, 30, "zenith_angle is 1718.87339 degrees");
  expect(Input::surface_altitude, 0, -9e4, "no path reaches the satellite");
}

TYPED_TEST(RtmInvariance, ABadCoastIsNamedAndSpoilsNoOther) {
  const auto expect = [](const std::string& instrument, Input input, double value, const std::string& message) {
    Setting setting{rtm::built_in_coefficients(instrument), cloudy_coasts(3), {{0}, {.sea_surface = true}}};
    const Outcome good = Trial<SerialCpu>(setting).outcome();
    Values& values = values_of(setting.scenes, input);
    values[values.size() / 3] = value;
    const Outcome found = Trial<TypeParam>(setting).outcome();
    EXPECT_THAT(describe(found.statuses[1], 1), ::testing::HasSubstr(message));
    EXPECT_TRUE(std::isnan(found.temperatures[1]) && std::isnan(found.jacobians[0][setting.scenes.levels]));
    EXPECT_TRUE(found.temperatures[0] == good.temperatures[0] && found.jacobians[0].back() == good.jacobians[0].back());
  };
  for (const std::string instrument : {"mhs", "mhs_n19"}) {
    expect(instrument, Input::surface_eastward_wind, 75, "surface_eastward_wind is 75 m s-1; expected -50 to 50");
    expect(instrument, Input::cloud_liquid_water, -1e-6, "level 0: cloud_liquid_water is -1e-06");
    expect(instrument, Input::land_fraction, 40, "land_fraction is 40; expected 0 to 1");
  }
  expect("amsua_n18", Input::temperature, NAN, "level 0: temperature is nan");
  expect("amsua_n18", Input::zenith_angle, 1.45, "zenith_angle is 83.07");
  expect("abi_gr", Input::cloud_top_pressure, 2e5, "cloud_top_pressure is 200000 Pa");
}

TYPED_TEST(RtmInvariance, AClearSpotNeedsNoCloudTop) {
  for (const rtm::Coefficients& coefficients : {made_up_coefficients(9, 2), rtm::built_in_coefficients("abi_gr")}) {
    Scenes scenes = cloudy_coasts(2);
    scenes.arrays.effective_cloud_fraction = {0, 0};
    const Values clear = Trial<TypeParam>(coefficients, scenes).temperatures();
    scenes.arrays.cloud_top_pressure = {NAN, 0};
    EXPECT_EQ(Trial<TypeParam>(coefficients, scenes).temperatures(), clear);
  }
}

TYPED_TEST(RtmInvariance, LayersUnderTheGroundPlayNoPart) {
  for (const char* instrument : {"mhs_n19", "amsua_n18"}) {
    Setting setting{rtm::built_in_coefficients(instrument), cloudy_coasts(1), {{0, 1}}};
    Scenes& scenes = setting.scenes;
    scenes.arrays.surface_pressure = {scenes.arrays.pressure[--scenes.levels] - 10};
    scenes.arrays.temperature.back() = NAN;
    Setting whole = setting;
    ++whole.scenes.levels;
    for (std::size_t n = 0; n < rtm::input_count; ++n) {
      if (scenes[n].size() > 1) nth(scenes.arrays, n).pop_back();
    }
    EXPECT_EQ(Trial<TypeParam>(whole).temperatures(), Trial<TypeParam>(setting).temperatures());
  }
}

TYPED_TEST(RtmInvariance, DoubtfulProfilesAreFlaggedAndComputed) {
  Scenes scenes = varied_scenes(4);
  scenes.arrays.zenith_angle[0] = 1.2;
  scenes.arrays.temperature[scenes.levels + 60] = 395;
  for (std::size_t i = 3 * scenes.levels; i < 4 * scenes.levels; ++i) scenes.arrays.pressure[i] += 300;
  const Outcome found = Trial<TypeParam>(rtm::built_in_coefficients("amsua"), scenes).outcome();
  for (std::size_t i = 0; const rtm::Status& status : found.statuses) {
    EXPECT_EQ(status.fault, rtm::Fault::none);
    EXPECT_EQ(
        (std::array{status.beyond_trained_angle, status.outside_limits, status.surface_below_levels, status.low_top}),
        (std::array{i == 0, i == 1, i == 2, i == 3}));
    ++i;
  }
}

TYPED_TEST(RtmInvariance, WrongShapesAreExplained) {
  Trial<TypeParam> trial(made_up_coefficients(7, 3), varied_scenes(2));
  trial.batch.results.radiance = trial.allocate(2);
  EXPECT_ERROR(trial.temperatures(), "forward: radiance has extents (2, 2); expected (2, 3)");
  trial.batch.profiles.latitude = {};
  EXPECT_ERROR(trial.temperatures(), "latitude is missing");
  EXPECT_ERROR(Trial<TypeParam>(made_up_coefficients(7, 3), varied_scenes(2), {.channels = {3}}),
               "no channel at position 3");
}

TYPED_TEST(RtmInvariance, CallsNeitherAllocateNorFence) {
  for (const rtm::Coefficients& coefficients : {made_up_coefficients(7, 3), rtm::built_in_coefficients("mhs_n19")}) {
    Trial<TypeParam> trial(coefficients, cloudy_coasts(9));
    const auto jacobians = trial.all_derivatives(true), gradients = trial.all_derivatives(false);
    const auto weights = trial.upload(static_cast<std::size_t>(Input::emissivity), Values(9 * trial.channels, 1));
    const auto change = trial.allocate(trial.channels);
    expect_no_allocation_or_global_fence([&] {
      trial.plan.forward(trial.exec, trial.batch, trial.workspace);
      trial.plan.jacobian(trial.exec, trial.batch, jacobians, trial.workspace);
      trial.plan.tangent_linear(trial.exec, trial.batch, {}, change, trial.workspace);
      trial.plan.adjoint(trial.exec, trial.batch, weights, gradients, trial.workspace);
    });
  }
}

using OnlySerialCpu = ::testing::Types<SerialCpu>;
GEOKOS_KERNEL_SUITE(RtmThreads, OnlySerialCpu);

TYPED_TEST(RtmThreads, HostThreadsMayShareAPlan) {
  const rtm::Coefficients coefficients = made_up_coefficients(7, 5);
  const Scenes scenes = varied_scenes(60);
  Trial<TypeParam> owner(coefficients, scenes);
  std::deque<Trial<TypeParam>> trials;
  for (int i = 0; i < 4; ++i) trials.emplace_back(coefficients, scenes);
  run_at_once(
      4, [&](unsigned i) { owner.plan.forward(compat::new_serial_instance(), trials[i].batch, trials[i].workspace); });
  for (const auto& trial : trials)
    EXPECT_TRUE(equal_bits(trial.download(trial.batch.results.brightness_temperature), owner.temperatures()));
}

template <class Where>
rtm::Trained small_training() {
  const std::array<rtm::Passband, 1> water_line{{{22.2e9, 0, 0, 1e8}}};
  return rtm::train(typename Where::Exec(), water_line, {.profiles = 20, .launch = {Where::shape}});
}

TYPED_TEST(RtmInvariance, TrainingGivesTheSameBits) {
  static const rtm::Trained serial = small_training<SerialCpu>();
  const rtm::Trained found = small_training<TypeParam>();
  EXPECT_TRUE(equal_bits(found.coefficients.gases[1].values, serial.coefficients.gases[1].values));
  EXPECT_EQ(found.held_out.profiles, 4);
  EXPECT_TRUE(equal_bits(found.held_out.rms, serial.held_out.rms));
}

}  // namespace
}  // namespace geokos::test
