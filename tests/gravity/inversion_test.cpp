#include "geokos/gravity/inversion.hpp"

#include "scenes.hpp"
#include "support/errors.hpp"

namespace geokos::test {
namespace {

/// One dense cell in a small mesh, and its exact g_z, with an uncertainty of 2% of the peak.
template <class Where>
struct SmallSurvey {
  Scene scene{gravity::Mesh{evenly(0, 50, 6), evenly(0, 50, 6), evenly(-150, 50, 4)}, {std::vector<double>(75)}, {}};
  gravity::Request request = request_for<Where>({Component::g_z}, Method::nodes);
  gravity::Observations observed;
  static constexpr std::size_t dense_cell = 25 + 5 * 2 + 1;

  SmallSurvey() {
    for (const double y : evenly(5, 40, 7)) {
      for (const double x : evenly(5, 40, 7)) scene.stations.push_back({x, y, 10 + 0.05 * x});
    }
    scene.properties.density[dense_cell] = 500;
    observed = {compute_on<Where>(scene, request).fields, {std::vector<double>(49, 1e-3)}};
  }

  [[nodiscard]] gravity::Inversion invert(const gravity::InversionSettings& settings) const {
    return gravity::invert(typename Where::Exec(), scene.model, scene.stations, observed, settings, request);
  }
};

GEOKOS_KERNEL_SUITE(GravityInversion, EveryShape);

TYPED_TEST(GravityInversion, FindsADenseCellsColumnWithTheSameBitsEverywhere) {
  const gravity::Inversion found = SmallSurvey<TypeParam>().invert({.lower{0}});
  EXPECT_NEAR(found.misfit, 0.95, 0.05);
  EXPECT_EQ((std::ranges::max_element(found.density) - found.density.begin()) % 25,
            SmallSurvey<TypeParam>::dense_cell % 25);
  EXPECT_EQ(std::ranges::min(found.density), 0);
  EXPECT_TRUE(same_bits(found.density, SmallSurvey<SerialCpu>().invert({.lower{0}}).density));
}

TYPED_TEST(GravityInversion, KeepsAReferenceThatFits) {
  const SmallSurvey<TypeParam> survey;
  const gravity::Inversion found = survey.invert({.reference = survey.scene.properties.density});
  EXPECT_EQ(found.iterations, 0);
  EXPECT_EQ(found.density, survey.scene.properties.density);
}

TYPED_TEST(GravityInversion, StopsWhereItsBoundsAllowNoFit) {
  std::vector<std::uint8_t> active(75, 1);
  active[SmallSurvey<TypeParam>::dense_cell] = 0;
  const gravity::Inversion found = SmallSurvey<TypeParam>().invert({.lower{0}, .upper{1}, .active = active});
  EXPECT_GT(found.misfit, 10);
  EXPECT_LT(found.iterations, 1000);
  EXPECT_EQ(std::ranges::max(found.density), 1);
  EXPECT_EQ(found.density[SmallSurvey<TypeParam>::dense_cell], 0);
}

/// The misfit that the direct sum finds for an inversion's model.
template <class Where>
double true_misfit(SmallSurvey<Where> survey, const gravity::Inversion& found) {
  survey.scene.properties = gravity::Properties{found.density, found.magnetization};
  survey.request.method = Method::direct;
  const Fields fields = compute_on<Where>(survey.scene, survey.request).fields;
  double squares = 0, count = 0;
  for (std::size_t c = 0; c < fields.size(); ++c) {
    for (std::size_t s = 0; s < fields[c].size(); ++s) {
      const double trend = found.trends.empty() ? 0 : found.trends[c].at(survey.scene.stations[s]);
      if (!std::isnan(fields[c][s] + survey.observed.values[c][s]))
        ++count, squares += std::pow(
                     (survey.observed.values[c][s] - fields[c][s] - trend) / survey.observed.uncertainties[c][s], 2);
    }
  }
  return squares / count;
}

/// The same cell with a susceptibility. One station is on the mesh's low face, and one is inside that cell.
template <class Where>
SmallSurvey<Where> magnetic_survey(const gravity::Components& components, Method method) {
  SmallSurvey<Where> survey;
  survey.scene.stations[0] = Point{0, 120, -70}, survey.scene.stations[1] = Point{70, 120, -70};
  survey.scene.properties.magnetization.resize(75);
  survey.scene.properties.magnetization[survey.dense_cell] = gravity::direction(60, 10);
  survey.request = request_for<Where>(components, Method::direct);
  survey.observed = gravity::Observations{compute_on<Where>(survey.scene, survey.request).fields, {}};
  for (const Component component : components)
    survey.observed.uncertainties.emplace_back(49, is_magnetic_gradient(component) ? 0.01 : 0.5);
  survey.observed.values[0][1] = 0;  // in place of NaN
  survey.request.method = method;
  return survey;
}

TYPED_TEST(GravityInversion, AStoredMatrixFitsWithTheSameBitsEverywhere) {
  const gravity::InversionSettings settings{
      .lower{0}, .regional = gravity::Regional::plane, .weighting = gravity::Weighting::sensitivity};
  SmallSurvey<TypeParam> survey;
  SmallSurvey<SerialCpu> serial;
  survey.request.method = serial.request.method = Method::matrix;
  const gravity::Inversion found = survey.invert(settings);
  EXPECT_NEAR(found.misfit, 0.99, 0.01);
  EXPECT_NEAR(true_misfit(survey, found), found.misfit, 1e-4);
  EXPECT_TRUE(same_bits(found.density, serial.invert(settings).density));
}

TYPED_TEST(GravityInversion, MagneticDataAreFittedAsTheDirectSumHasThem) {
  using enum Component;
  using gravity::Property;
  const Point along = gravity::direction(60, 10);
  for (const auto& [components, method, property] :
       {std::tuple{gravity::Components{total_field_anomaly}, Method::nodes, Property::susceptibility},
        {{b_e}, Method::matrix, Property::magnetization},
        {{b_u, b_eu}, Method::matrix, Property::susceptibility}}) {
    const gravity::InversionSettings settings{
        .max_iterations = 3, .property = property, .inducing_field = {5e4 * along[0], 5e4 * along[1], 5e4 * along[2]}};
    const auto survey = magnetic_survey<TypeParam>(components, method);
    const gravity::Inversion found = survey.invert(settings);
    EXPECT_EQ(found.undefined, 1);
    EXPECT_NEAR(true_misfit(survey, found) / found.misfit, 1, 1e-4);
    gravity::Inversion nothing{};
    nothing.magnetization.resize(75);
    EXPECT_LT(found.misfit, 0.75 * true_misfit(survey, nothing));
    EXPECT_TRUE(same_bits(found.values(), magnetic_survey<SerialCpu>(components, method).invert(settings).values()));
  }
}

TYPED_TEST(GravityInversion, BadInputIsExplained) {
  SmallSurvey<TypeParam> survey;
  EXPECT_ERROR((void)survey.invert({.lower{2}, .upper{1}}), "bounds on cell 0 are 2 and 1");
  EXPECT_ERROR((void)survey.invert({.reference{1, 2}}), "reference has 2 values; expected 1 or 75");
  survey.observed.uncertainties[0][7] = 0;
  EXPECT_ERROR((void)survey.invert({}), "station 7: g_z");
}

}  // namespace
}  // namespace geokos::test
