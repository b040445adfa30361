#include "geokos/gravity/relief.hpp"

#include <numbers>

#include "scenes.hpp"
#include "support/errors.hpp"

namespace geokos::test {
namespace {

template <class Where>
std::vector<double> g_z_of(const gravity::Relief& relief, const std::vector<Point>& stations, Method method,
                           const gravity::ReliefOptions& options = {}) {
  return gravity::compute(typename Where::Exec(), relief, stations, options,
                          request_for<Where>({Component::g_z}, method))
      .fields[0];
}

/// 40 x 9 cells of rough ground, partly under the sea.
gravity::Relief rough_strip(bool is_geographic, double west, double step) {
  const gravity::Terrain terrain{evenly(west, step, 41), evenly(50, step, 10), random_numbers(360, -100, 400, 3), {0}};
  gravity::Relief relief{is_geographic};
  relief.overlay(terrain, gravity::terrain_density(terrain, 2670));
  return relief;
}

GEOKOS_KERNEL_SUITE(GravityRelief, EveryShape);

TYPED_TEST(GravityRelief, AShellAttractsAsTheMassBelowTheStation) {
  const gravity::Relief shell{true, {{-180, 180, -90, 90, 0, 1000}}, {2670}};
  const std::vector<Point> stations{{10, 20, 1000}, {190, -90, 400}, {0, 45, -500}};
  const std::vector<double> found = g_z_of<TypeParam>(shell, stations, Method::direct);
  for (std::size_t s = 0; s < stations.size(); ++s) {
    const double r = gravity::mean_earth_radius + stations[s][2];
    const double volume =
        4 * std::numbers::pi / 3 * std::max(std::pow(r, 3) - std::pow(gravity::mean_earth_radius, 3), 0.0);
    EXPECT_NEAR(found[s], 1e5 * gravity::gravitational_constant * 2670 * volume / (r * r),
                224e-6);  // 1e-6 of the field on top
  }
}

TYPED_TEST(GravityRelief, OnAPlaneItIsItsPrisms) {
  const gravity::Relief relief = rough_strip(false, 0, 2000);
  const Scene scene{relief.columns, {relief.density}, {{700, 3000, 450}, {79'000, 9000, 20}}};
  EXPECT_LT(
      relative_error(g_z_of<TypeParam>(relief, scene.stations, Method::tree),
                     compute_on<SerialCpu>(scene, request_for<SerialCpu>({Component::g_z}, Method::direct)).fields[0]),
      1e-6);
}

TYPED_TEST(GravityRelief, HasTheSameBitsEverywhere) {
  const gravity::Relief relief = rough_strip(true, 179, 0.05);
  const std::vector<Point> stations{{179.03, 50.2, 100}, {-179.1, 50.01, 500}};
  for (const gravity::ReliefOptions options : {gravity::ReliefOptions{}, {100e3, true}})
    EXPECT_TRUE(same_bits(g_z_of<TypeParam>(relief, stations, Method::tree, options),
                          g_z_of<SerialCpu>(relief, stations, Method::tree, options)));
}

TYPED_TEST(GravityRelief, BadInputIsExplained) {
  const gravity::Relief relief = rough_strip(true, 0, 1);
  EXPECT_ERROR((void)g_z_of<TypeParam>(relief, {{5e5, 7e6, 0}}, Method::tree), "station 0 is at the longitude 500000");
  EXPECT_ERROR((void)g_z_of<TypeParam>(relief, {{0, 0, 0}}, Method::fft), "does not apply to a relief");
  EXPECT_ERROR((void)rough_strip(true, 0, 5), "the latitude 92.5");
}

}  // namespace
}  // namespace geokos::test
