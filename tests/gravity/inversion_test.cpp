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

TYPED_TEST(GravityInversion, BadInputIsExplained) {
  SmallSurvey<TypeParam> survey;
  EXPECT_ERROR((void)survey.invert({.lower{2}, .upper{1}}), "bounds on cell 0 are 2 and 1");
  EXPECT_ERROR((void)survey.invert({.reference{1, 2}}), "reference has 2 values; expected 1 or 75");
  survey.observed.uncertainties[0][7] = 0;
  EXPECT_ERROR((void)survey.invert({}), "station 7: g_z");
}

}  // namespace
}  // namespace geokos::test
