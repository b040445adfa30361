// Jacobians against finite differences, and the tangent linear and the adjoint against the Jacobians.

#include <numeric>
#include <set>

#include "geokos/rtm/atmospheres.hpp"
#include "harness.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(RtmDerivatives, EveryShape);

Values random_like(const Values& sizes, double share, unsigned seed) {
  rtm::Random random(seed);
  Values values = sizes;
  for (double& value : values) value *= random.uniform(-share, share);
  return values;
}

/// The Jacobian of one input times its increments, for each profile and channel.
Values applied(const Values& jacobian, const Values& increments, std::size_t profiles) {
  const std::size_t each = increments.size() / profiles, channels = jacobian.size() / increments.size();
  Values changes(profiles * channels);
  for (std::size_t n = 0; n < changes.size(); ++n) {
    const auto row = jacobian.begin() + n * each;
    changes[n] = std::inner_product(row, row + each, increments.begin() + n / channels * each, 0.0);
  }
  return changes;
}

/// Inputs move by up to `share` of themselves, and `noise` is the rounding of the brightness temperatures. Returns the
/// inputs that had an effect.
template <class Where>
std::set<std::size_t> expect_finite_differences(const Setting& setting, double share, double tolerance, double noise) {
  std::set<std::size_t> effective;
  const Outcome found = Trial<Where>(setting).outcome();
  for (std::size_t input = 0; input < rtm::variable_count; ++input) {
    const Values& given = setting.scenes[input];
    if (given.empty()) continue;
    const bool is_large =
        rtm::input_infos.at(input).units == "K" || static_cast<Input>(input) == Input::surface_pressure;
    const Values step = random_like(given, is_large ? share / 100 : share, 1);
    const auto moved = [&](double sign) {
      Scenes other = setting.scenes;
      std::ranges::transform(given, step, nth(other.arrays, input).begin(),
                             [&](double x, double dx) { return x + sign * dx; });
      return Trial<SerialCpu>(setting.coefficients, other, setting.options).temperatures();
    };
    const Values up = moved(1), down = moved(-1),
                 changes = applied(found.jacobians.at(input), step, setting.scenes.count);
    for (std::size_t n = 0; n < up.size(); ++n) {
      EXPECT_NEAR(changes[n], (up[n] - down[n]) / 2, tolerance * std::abs(changes[n]) + noise)
          << setting.coefficients.name << ", " << rtm::input_infos.at(input).name << ", " << n;
      if (std::abs(changes[n]) > 100 * noise) effective.insert(input);
    }
  }
  return effective;
}

TYPED_TEST(RtmDerivatives, JacobiansOfEachSetOfPredictorsMatchFiniteDifferences) {
  for (const int version : {7, 8, 9, 13}) {
    Scenes scenes = varied_scenes(3);
    scenes.arrays.surface_pressure[0] *= 0.999;
    expect_finite_differences<TypeParam>({made_up_coefficients(version, 4), scenes}, 1e-5, 1e-5, 3e-13);
  }
}

TYPED_TEST(RtmDerivatives, EveryJacobianOverCloudyCoastsMatchesFiniteDifferences) {
  std::set<std::size_t> effective;
  for (const Setting& setting : coastal_settings(3)) {
    // CRTM's fits cancel to far fewer digits than a double has, and ODAS's to fewer still.
    const std::string regression = rtm::describe_regression(setting.coefficients);
    effective.merge(regression == "ODAS"   ? expect_finite_differences<TypeParam>(setting, 1e-2, 1e-3, 1e-5)
                    : regression == "ODPS" ? expect_finite_differences<TypeParam>(setting, 1e-3, 1e-5, 1e-9)
                                           : expect_finite_differences<TypeParam>(setting, 1e-5, 1e-5, 3e-13));
  }
  EXPECT_EQ(effective.size(), rtm::variable_count);
}

double dot(const Values& a, const Values& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// K u and K' v, for random u and v.
template <class Where>
struct LinearProducts {
  std::array<Values, rtm::variable_count> increments, gradients;
  Values weights, change;

  explicit LinearProducts(const Setting& setting) {
    Trial<Where> trial(setting);
    constexpr auto by_channel = static_cast<std::size_t>(Input::emissivity);
    const Values ones(trial.count * trial.channels, 1);
    rtm::Variables<Array<const double, typename Where::Exec>> given;
    for (std::size_t n = 0; n < increments.size(); ++n) {
      increments.at(n) = random_like(n == by_channel ? ones : setting.scenes[n], 0.01, n);
      if (!increments.at(n).empty()) nth(given, n) = trial.upload(n, increments.at(n));
    }
    const auto changed = trial.allocate(trial.channels);
    trial.plan.tangent_linear(trial.exec, trial.batch, given, changed, trial.workspace);
    change = trial.download(changed);
    weights = random_like(ones, 1, 99);
    const auto found = trial.all_derivatives(false);
    trial.plan.adjoint(trial.exec, trial.batch, trial.upload(by_channel, weights), found, trial.workspace);
    gradients = trial.download_all(found);
  }
};

/// K u, from the Jacobians.
Values change_by_jacobians(const Setting& setting, const std::array<Values, rtm::variable_count>& increments) {
  const Outcome outcome = Trial<SerialCpu>(setting).outcome();
  Values total(outcome.temperatures.size());
  for (std::size_t n = 0; n < increments.size(); ++n) {
    if (increments.at(n).empty()) continue;
    const std::size_t rows = n == static_cast<std::size_t>(Input::emissivity) ? total.size() : setting.scenes.count;
    std::ranges::transform(total, applied(outcome.jacobians.at(n), increments.at(n), rows), total.begin(), std::plus());
  }
  return total;
}

TYPED_TEST(RtmDerivatives, TheTangentLinearIsTheJacobianAndTheAdjointItsTranspose) {
  std::vector<Setting> settings = coastal_settings(5);
  settings.push_back({rtm::built_in_coefficients("mhs"), varied_scenes(5)});
  settings.push_back({made_up_coefficients(13, 29), varied_scenes(5)});
  settings.push_back({made_up_hyperspectral_odps(67), cloudy_coasts(2)});
  for (const Setting& setting : settings) {
    SCOPED_TRACE(setting.coefficients.name);
    const LinearProducts<TypeParam> products(setting);
    double transposed = 0;
    for (std::size_t n = 0; n < rtm::variable_count; ++n)
      transposed += dot(products.increments.at(n), products.gradients.at(n));
    EXPECT_NEAR(transposed / dot(products.change, products.weights), 1, 1e-12);
    EXPECT_THAT(products.change,
                ::testing::Pointwise(::testing::DoubleNear(1e-12), change_by_jacobians(setting, products.increments)));

    const LinearProducts<SerialCpu> serial(setting);
    EXPECT_TRUE(equal_bits(products.change, serial.change));
    EXPECT_TRUE(std::ranges::equal(products.gradients, serial.gradients, equal_bits));
  }
}

}  // namespace
}  // namespace geokos::test
