// Against closed forms.

#include "harness.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(Rtm, EveryShape);
constexpr rtm::Switches flat{.plane_parallel = true};

/// One isothermal profile on the coefficients' own levels, seen at 60 degrees.
Scenes isothermal(const rtm::Coefficients& coefficients, double air, double skin, double emissivity) {
  Scenes scenes(1);
  scenes.levels = coefficients.pressure.size();
  scenes.arrays = {{},
                   Values(scenes.levels, air),
                   Values(scenes.levels, 1e-5),
                   {},
                   {},
                   {1100e2},
                   {air},
                   {1e-5},
                   {skin},
                   {emissivity},
                   {0},
                   {std::numbers::pi / 3},
                   {0}};
  for (const double pressure : coefficients.pressure) scenes.arrays.pressure.push_back(100 * pressure);
  return scenes;
}

TYPED_TEST(Rtm, AnIsothermalGreyAtmosphereHasItsClosedForm) {
  for (const double wavenumber : {0.8, 9.9, 900.0}) {
    rtm::Coefficients coefficients = grey_coefficients(0.02);
    coefficients.channels = {{1, wavenumber, 0, 1, 1.5}};
    coefficients.sensor = wavenumber < 100 ? rtm::Sensor::microwave : rtm::Sensor::infrared;
    const Outcome found =
        Trial<TypeParam>(coefficients, isothermal(coefficients, 250, 300, 0.6), {.switches = flat}).outcome();
    const double quantum = coefficients.planck_c2 * wavenumber;
    const auto planck = [&](double temperature) { return 1 / std::expm1(quantum / temperature); };
    const double passed = std::exp(-25 * 0.02 * 2 * 1.5);
    const double sky = (1 - passed) * planck(250) + (wavenumber < 100 ? passed * planck(2.728) : 0);
    const double radiance = (1 - passed) * planck(250) + passed * (0.6 * planck(300) + 0.4 * sky);
    EXPECT_NEAR(found.surface_transmittances[0], passed, 1e-14);
    EXPECT_NEAR(found.temperatures[0], quantum / std::log1p(1 / radiance), 1e-10);
  }
}

TYPED_TEST(Rtm, DepthToSpaceIsCappedAt50) {
  rtm::Coefficients coefficients = grey_coefficients(0);
  coefficients.gases[0].values[10 * 24] = -500;
  Scenes scenes = isothermal(coefficients, 250, 300, 1);
  scenes.arrays.surface_pressure = {std::lerp(scenes.arrays.pressure[24], scenes.arrays.pressure[25], 0.02)};
  const Outcome found = Trial<TypeParam>(coefficients, scenes, {.switches = flat}).outcome();
  EXPECT_NEAR(std::log(found.transmittances[25]), -50, 1e-12);
  EXPECT_NEAR(found.surface_transmittances[0], std::exp(-0.02 * 50), 1e-12);
}

TYPED_TEST(Rtm, AGasWithoutCoefficientsHasNoCorrection) {
  rtm::Coefficients coefficients = made_up_coefficients(13, 1);
  std::ranges::fill(coefficients.gases[2].values, 0);
  const Scenes scenes = varied_scenes(1);
  const Values without = Trial<TypeParam>(coefficients, scenes).temperatures();
  std::ranges::fill(coefficients.gases[2].corrections, 0.01);
  EXPECT_EQ(Trial<TypeParam>(coefficients, scenes).temperatures(), without);
  coefficients.gases[2].values[0] = 1e-30;
  EXPECT_GT(std::abs(Trial<TypeParam>(coefficients, scenes).temperatures()[0] - without[0]), 0.1);
}

/// Whatever the optical depths, a closed box at one temperature is black.
TYPED_TEST(Rtm, AnIsothermalSkyOverABlackSurfaceHasItsTemperature) {
  for (Setting setting : coastal_settings(3)) {
    if (!setting.coefficients.crtm) continue;  // RTTOV's air above the top level absorbs, but does not emit
    auto& arrays = setting.scenes.arrays;
    for (Values* values : {&arrays.temperature, &arrays.skin_temperature}) std::ranges::fill(*values, 260);
    arrays.emissivity = arrays.land_fraction = Values(3, 1);
    EXPECT_THAT(Trial<TypeParam>(setting).temperatures(), ::testing::Each(::testing::DoubleNear(260, 1e-9)));
  }
}

}  // namespace
}  // namespace geokos::test
