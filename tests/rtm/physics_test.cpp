// Against closed forms, and finite differences.

#include <numeric>

#include "geokos/rtm/atmospheres.hpp"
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

Values random_like(const Values& sizes, double share, unsigned seed) {
  rtm::Random random(seed);
  Values values = sizes;
  for (double& value : values) value *= random.uniform(-share, share);
  return values;
}

TYPED_TEST(Rtm, EveryJacobianMatchesFiniteDifferences) {
  constexpr std::size_t channels = 4;
  for (const int version : {7, 8, 9, 13}) {
    const rtm::Coefficients coefficients = made_up_coefficients(version, channels);
    const Scenes scenes = varied_scenes(3);
    const Outcome found = Trial<TypeParam>(coefficients, scenes).outcome();
    for (std::size_t input = 0; input < rtm::variable_count; ++input) {
      const Values step = random_like(scenes[input], input == 0 ? 1e-7 : 1e-5, 1);
      const auto moved = [&](double sign) {
        Scenes other = scenes;
        std::ranges::transform(scenes[input], step, values_of(other, static_cast<Input>(input)).begin(),
                               [&](double x, double dx) { return x + sign * dx; });
        return Trial<SerialCpu>(coefficients, other).temperatures();
      };
      const Values up = moved(1);
      const Values down = moved(-1);
      const std::size_t each = step.size() / scenes.count;
      for (std::size_t n = 0; n < up.size(); ++n) {
        const auto row = found.jacobians.at(input).begin() + n * each;
        const double change = std::inner_product(row, row + each, step.begin() + n / channels * each, 0.0);
        // 3e-13 K is the rounding of the temperatures themselves.
        EXPECT_NEAR(change, (up[n] - down[n]) / 2, 1e-5 * std::abs(change) + 3e-13)
            << "predictors " << version << ", " << rtm::input_infos.at(input).name;
      }
    }
  }
}

double dot(const Values& a, const Values& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// K u and K' v, for random u and v.
template <class Where>
struct LinearProducts {
  std::array<Values, rtm::variable_count> increments, gradients;
  Values weights, change;

  LinearProducts(const rtm::Coefficients& coefficients, const Scenes& scenes) {
    Trial<Where> trial(coefficients, scenes);
    constexpr auto by_channel = static_cast<std::size_t>(Input::emissivity);
    const Values ones(trial.count * trial.channels, 1);
    rtm::Variables<Array<const double, typename Where::Exec>> given;
    for (std::size_t n = 0; n < increments.size(); ++n) {
      increments.at(n) = random_like(n == by_channel ? ones : scenes[n], 0.01, n);
      nth(given, n) = trial.upload(n, increments.at(n));
    }
    const auto changed = trial.allocate(trial.channels);
    trial.plan.tangent_linear(trial.exec, trial.batch, given, changed, trial.workspace);
    change = trial.download(changed);
    weights = random_like(ones, 1, 99);
    const auto found = trial.derivatives(false, true);
    trial.plan.adjoint(trial.exec, trial.batch, trial.upload(by_channel, weights), found, trial.workspace);
    gradients = trial.download_all(found);
  }
};

TYPED_TEST(Rtm, TheTangentLinearIsTheJacobianAndTheAdjointItsTranspose) {
  for (const rtm::Coefficients& coefficients : {rtm::built_in_coefficients("mhs"), made_up_coefficients(13, 29)}) {
    const Scenes scenes = varied_scenes(5);
    const LinearProducts<TypeParam> products(coefficients, scenes);
    double transposed = 0;
    for (std::size_t n = 0; n < rtm::variable_count; ++n)
      transposed += dot(products.increments.at(n), products.gradients.at(n));
    EXPECT_NEAR(transposed / dot(products.change, products.weights), 1, 1e-12);

    const Outcome outcome = Trial<SerialCpu>(coefficients, scenes).outcome();
    double first = 0;
    for (std::size_t n = 0; n < rtm::variable_count; ++n) {
      const auto row = outcome.jacobians.at(n).begin();
      first = std::inner_product(row, row + (n < 4 ? scenes.levels : 1), products.increments.at(n).begin(), first);
    }
    EXPECT_NEAR(products.change[0] / first, 1, 1e-12);

    const LinearProducts<SerialCpu> serial(coefficients, scenes);
    EXPECT_TRUE(equal_bits(products.change, serial.change));
    EXPECT_TRUE(std::ranges::equal(products.gradients, serial.gradients, equal_bits));
  }
}

}  // namespace
}  // namespace geokos::test
