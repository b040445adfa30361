// The 1D-Var, against the conditions that a minimum meets.

#include "harness.hpp"
#include "support/errors.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(RtmRetrieval, EveryShape);
constexpr double observation_error = 0.3;

/// Observed through air that is 1 K warmer and a tenth moister than the background.
Setting observed(const rtm::Coefficients& coefficients, std::size_t profiles,
                 const std::vector<std::size_t>& channels) {
  Setting setting{coefficients, cloudy_coasts(profiles), {.channels = channels, .switches = {.sea_surface = true}}};
  Setting truth = setting;
  for (double& temperature : truth.scenes.arrays.temperature) temperature += 1;
  for (double& humidity : truth.scenes.arrays.specific_humidity) humidity *= 1.1;
  auto& arrays = setting.scenes.arrays;
  arrays.observed_brightness_temperature = Trial<SerialCpu>(truth).temperatures();
  arrays.observation_error.assign(arrays.observed_brightness_temperature.size(), observation_error);
  return setting;
}

template <class Where>
rtm::Analysis<Values> retrieved(const Setting& setting, const rtm::BackgroundErrors& errors = {}) {
  Trial<Where> trial(setting);
  rtm::Analysis<Array<double, typename Where::Exec>> arrays;
  for (std::size_t n = 0; n < rtm::analysis_count; ++n)
    nth(arrays, n) = trial.allocate(rtm::analysis_infos.at(n).rank() == 2 ? trial.levels : 0);
  Workspace<typename Where::Exec> workspace(trial.exec,
                                            trial.plan.retrieval_workspace_bytes(trial.count, trial.levels));
  trial.plan.retrieve(trial.exec, trial.batch, errors, arrays, workspace);
  rtm::Analysis<Values> analysis;
  for (std::size_t n = 0; n < rtm::analysis_count; ++n) nth(analysis, n) = trial.download(nth(arrays, n));
  return analysis;
}

/// The default errors of one profile as a matrix, with no humidity in the state.
Values dry_covariance(const Values& pressures) {
  const std::size_t levels = pressures.size();
  Values covariance((levels + 1) * (levels + 1));
  for (std::size_t i = 0; i < levels; ++i) {
    for (std::size_t j = 0; j < levels; ++j)
      covariance[i * (levels + 1) + j] = 1.5 * 1.5 * std::exp(-std::abs(std::log(pressures[i] / pressures[j])) / 0.4);
  }
  covariance.back() = 2 * 2;
  return covariance;
}

/// At the minimum, the increment is B H' R^-1 (observed - computed).
TYPED_TEST(RtmRetrieval, TheAnalysisIsTheMinimumWithFewOrManyChannels) {
  for (const Setting& setting :
       {observed(rtm::built_in_coefficients("mhs"), 1, {}), observed(made_up_hyperspectral_odps(50), 1, {})}) {
    const auto& background = setting.scenes.arrays;
    const Values covariance = dry_covariance(background.pressure);
    const auto analysis = retrieved<TypeParam>(setting, {.covariance = covariance});
    EXPECT_EQ(analysis.not_converged[0], 0);
    EXPECT_EQ(analysis.analysis_specific_humidity, background.specific_humidity);
    EXPECT_THAT(retrieved<SerialCpu>(setting, {.humidity_top = 1e6}).analysis_temperature,
                ::testing::Pointwise(::testing::DoubleNear(1e-9), analysis.analysis_temperature));

    Setting at_analysis = setting;
    at_analysis.scenes.arrays.temperature = analysis.analysis_temperature;
    at_analysis.scenes.arrays.skin_temperature = analysis.analysis_skin_temperature;
    const Outcome outcome = Trial<SerialCpu>(at_analysis).outcome();
    const std::size_t levels = setting.scenes.levels;
    for (std::size_t i = 0; i < levels; ++i) {
      double increment = 0;
      for (std::size_t n = 0; n < outcome.jacobians[0].size(); ++n) {
        const double misfit = background.observed_brightness_temperature[n / levels] - outcome.temperatures[n / levels];
        increment += covariance[i * (levels + 1) + n % levels] * outcome.jacobians[0][n] * misfit /
                     (observation_error * observation_error);
      }
      EXPECT_NEAR(analysis.analysis_temperature[i] - background.temperature[i], increment, 2e-3) << i;
    }
    EXPECT_GT(analysis.degrees_of_freedom[0], 1);
  }
}

TYPED_TEST(RtmRetrieval, EachProfileIsRetrievedAloneWithTheSameBits) {
  Setting setting = observed(rtm::built_in_coefficients("atms_npp"), 4, {0, 6, 17});
  auto& arrays = setting.scenes.arrays;
  const std::size_t levels = setting.scenes.levels;
  arrays.observed_brightness_temperature[1] = NAN;
  std::fill_n(&arrays.observed_brightness_temperature[3], 3, NAN);
  arrays.temperature[2 * levels] = 20;
  const auto found = retrieved<TypeParam>(setting), serial = retrieved<SerialCpu>(setting);
  for (std::size_t n = 0; n < rtm::analysis_count; ++n) EXPECT_TRUE(equal_bits(nth(found, n), nth(serial, n))) << n;
  EXPECT_THAT(found.degrees_of_freedom, ::testing::ElementsAre(::testing::AllOf(::testing::Gt(1), ::testing::Lt(2)), 0,
                                                               ::testing::IsNan(), ::testing::Gt(2)));
  EXPECT_EQ(found.analysis_temperature[levels + 9], arrays.temperature[levels + 9]);
  EXPECT_NEAR(found.analysis_temperature_error[levels + 9], 1.5, 1e-12);
}

TYPED_TEST(RtmRetrieval, ASearchThatABoundStopsHasNotConverged) {
  Setting setting = observed(rtm::built_in_coefficients("atms_npp"), 1, {6});
  setting.scenes.arrays.observed_brightness_temperature = {15};
  EXPECT_EQ(retrieved<TypeParam>(setting).not_converged[0], 1);
}

TYPED_TEST(RtmRetrieval, BadErrorsAreRefused) {
  Setting setting = observed(rtm::built_in_coefficients("mhs"), 1, {0});
  Values covariance = dry_covariance(setting.scenes.arrays.pressure);
  EXPECT_ERROR(retrieved<TypeParam>(setting, {.temperature_error = -1}), "temperature_error");
  EXPECT_ERROR(retrieved<TypeParam>(setting, {.covariance = {1, 0, 0, 1}}),
               "expected a square matrix with 22 to 43 rows");
  covariance.back() = -4;
  EXPECT_ERROR(retrieved<TypeParam>(setting, {.covariance = covariance}), "expected a positive definite matrix");
  covariance[1] = 9;
  EXPECT_ERROR(retrieved<TypeParam>(setting, {.covariance = covariance}), "expected a symmetric matrix");
  setting.scenes.arrays.observation_error.clear();
  EXPECT_ERROR(retrieved<TypeParam>(setting), "observation_error is missing");
}

}  // namespace
}  // namespace geokos::test
