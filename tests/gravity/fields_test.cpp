// Fields against closed forms, and the methods against each other.

#include <numbers>

#include "scenes.hpp"
#include "support/errors.hpp"

namespace geokos::test {
namespace {

using gravity::gravitational_constant;
using std::numbers::pi;
const gravity::Components every_component = between(Component::potential, Component::total_field_anomaly);

GEOKOS_KERNEL_SUITE(Gravity, EveryShape);

TYPED_TEST(Gravity, AWideMeshApproachesTheBouguerSlab) {
  const Scene scene{gravity::Mesh{evenly(-1e6, 1e5, 21), evenly(-1e6, 1e5, 21), {-100, 0}},
                    {std::vector<double>(400, 2670)},
                    {{0, 0, 0}, {5e4, 0, 0}}};
  const double slab = 2 * pi * gravitational_constant * 2670 * 100 * 1e5;
  for (const Method method : methods_on<typename TypeParam::Exec>()) {
    const auto result = compute_on<TypeParam>(scene, request_for<TypeParam>({Component::g_z}, method, 1e-8));
    // The finite width takes away about thickness / width.
    EXPECT_LT(relative_error(result.fields[0], {slab, slab}), 1e-4) << name(method);
  }
}

TYPED_TEST(Gravity, ADistantCubeIsAPointMassAndADipole) {
  const Scene scene{gravity::Prisms{{-1, 1, -1, 1, -1, 1}}, {{1000}, {{0, 0, 5}}}, {{2000, 3000, 6000}}};
  const auto fields = compute_on<TypeParam>(scene, request_for<TypeParam>(every_component, Method::direct)).fields;
  const double r = 7000;
  const double gm = gravitational_constant * 8000;
  const double dipole = gravity::vacuum_permeability / (4 * pi) * 40 / (r * r * r) * 1e9;
  const auto expect = [&](Component component, double value) {
    EXPECT_LT(relative_error(fields[static_cast<int>(component)], {value}), 1e-12) << info(component).name;
  };
  expect(Component::potential, gm / r);
  expect(Component::g_e, -1e5 * gm / (r * r) * 2 / 7);
  expect(Component::g_z, 1e5 * gm / (r * r) * 6 / 7);
  expect(Component::g_zz, 1e9 * gm / (r * r * r) * (3.0 * 36 / 49 - 1));
  expect(Component::g_nz, -1e9 * gm / (r * r * r) * 3 * 18 / 49);
  expect(Component::g_uv, 1e9 * gm / (r * r * r) * 3 * (9 - 4) / 49 / 2);
  const Point b{dipole * 3 * 12 / 49, dipole * 3 * 18 / 49, dipole * (3.0 * 36 / 49 - 1)};
  expect(Component::b_e, b[0]);
  expect(Component::b_u, b[2]);
  const double dip = pi / 3;
  const double east = pi / 18;
  expect(Component::total_field_anomaly,
         std::cos(dip) * (b[0] * std::sin(east) + b[1] * std::cos(east)) - b[2] * std::sin(dip));
}

TYPED_TEST(Gravity, TheTensorsTraceObeysPoissonsEquation) {
  Scene scene = Scene::mesh_under_a_grid();
  scene.stations = {{5e5 + 13, 7e6 + 21, -250}, {5e5 + 13, 7e6 + 21, 3}};
  const double inside = -4 * pi * gravitational_constant * scene.properties.density[0] * 1e9;
  for (const Method method : {Method::direct, Method::nodes, Method::tree}) {
    const auto request = request_for<TypeParam>(between(Component::g_ee, Component::g_zz), method);
    const Fields t = compute_on<TypeParam>(scene, request).fields;
    EXPECT_LT(relative_error({t[0][0] + t[1][0] + t[2][0], t[0][1] + t[1][1] + t[2][1]}, {inside, 0}), 1e-11);
  }
}

TYPED_TEST(Gravity, EveryMethodMeetsItsToleranceAndSaysHowWell) {
  const Scene scene = Scene::mesh_under_a_grid();
  const Fields exact = compute_on<SerialCpu>(scene, request_for<SerialCpu>(every_component, Method::direct)).fields;
  for (const Method method : methods_on<typename TypeParam::Exec>()) {
    const auto result = compute_on<TypeParam>(scene, request_for<TypeParam>(every_component, method, 1e-6));
    EXPECT_EQ(result.method, method);
    EXPECT_EQ(result.checked_stations > 0, method != Method::direct);
    EXPECT_TRUE(method == Method::direct || (result.error > 0 && result.error < 1e-6)) << result.error;
    for (std::size_t c = 0; c < exact.size(); ++c)
      EXPECT_LT(relative_error(result.fields[c], exact[c]), 1e-6) << name(method) << ", component " << c;
  }
}

TYPED_TEST(Gravity, AllButTheFftGiveTheSameBitsEverywhere) {
  const Scene scene = Scene::mesh_under_a_grid();
  for (const Method method : {Method::direct, Method::nodes, Method::tree}) {
    for (const gravity::Components& components : {every_component, {Component::g_z}}) {
      const Fields found = compute_on<TypeParam>(scene, request_for<TypeParam>(components, method, 1e-5)).fields;
      const Fields serial = compute_on<SerialCpu>(scene, request_for<SerialCpu>(components, method, 1e-5)).fields;
      EXPECT_TRUE(std::ranges::equal(found, serial, same_bits)) << name(method);
    }
  }
}

TYPED_TEST(Gravity, AStationHasTheSameBitsAmongFewAsAmongMany) {
  Scene scene = Scene::mesh_under_a_grid();
  const gravity::Request request = request_for<TypeParam>(every_component, Method::direct);
  Fields expected = compute_on<TypeParam>(scene, request).fields;
  scene.stations.resize(3);
  for (std::vector<double>& field : expected) field.resize(3);
  EXPECT_TRUE(std::ranges::equal(compute_on<TypeParam>(scene, request).fields, expected, same_bits));
}

TYPED_TEST(Gravity, TheFftIsRightForStationsThatMirrorEachOtherInACell) {
  if (!Fft<typename TypeParam::Exec>::why_unavailable().empty()) GTEST_SKIP();
  const Scene scene = Scene::mesh_under_a_mirrored_grid();
  const Fields exact = compute_on<SerialCpu>(scene, request_for<SerialCpu>(every_component, Method::direct)).fields;
  const Fields found = compute_on<TypeParam>(scene, request_for<TypeParam>(every_component, Method::fft)).fields;
  for (std::size_t c = 0; c < exact.size(); ++c) EXPECT_LT(relative_error(found[c], exact[c]), 1e-10) << c;
}

TYPED_TEST(Gravity, TerrainIsItsColumns) {
  const std::vector<Point> stations{{3, 4, 50}, {15, 5, 30}};
  const Scene layer{gravity::Terrain{{0, 10, 20, 30}, {0, 10}, {30, -20, NAN}, {5}}, {{2670, -1640, 1}}, stations};
  const Scene list{gravity::Prisms{{0, 10, 0, 10, 5, 30}, {10, 20, 0, 10, -20, 5}}, {{2670, -1640}}, stations};
  const auto request = request_for<TypeParam>({Component::g_z}, Method::automatic);
  EXPECT_TRUE(
      same_bits(compute_on<TypeParam>(layer, request).fields[0], compute_on<TypeParam>(list, request).fields[0]));
}

TYPED_TEST(Gravity, NothingIsAValidJob) {
  Scene scene = Scene::mesh_under_a_grid();
  const Scene empty{gravity::Prisms{}, {}, {{0, 0, 0}}};
  for (const Method method : {Method::direct, Method::tree})
    EXPECT_EQ(compute_on<TypeParam>(empty, request_for<TypeParam>({Component::g_z}, method)).fields, Fields{{0}});
  scene.stations.clear();
  for (const Method method : methods_on<typename TypeParam::Exec>())
    EXPECT_EQ(compute_on<TypeParam>(scene, request_for<TypeParam>({Component::g_z}, method)).fields, Fields(1));
}

TYPED_TEST(Gravity, BadInputIsExplained) {
  const Scene good{gravity::Prisms{{0, 1, 0, 1, 0, 1}, {0, 1, 0, 1, 1, 2}}, {{1, 2}}, {{0, 0, 5}}};
  const auto run = [](const Scene& scene, Component component, Method method, double tolerance) {
    compute_on<TypeParam>(scene, request_for<TypeParam>({component}, method, tolerance));
  };
  EXPECT_ERROR(run(good, Component::g_z, Method::nodes, 1e-6), "it needs a tensor mesh");
  EXPECT_ERROR(run(good, Component::b_u, Method::direct, 1e-6), "the model has no magnetization");
  EXPECT_ERROR(run(good, Component::g_z, Method::tree, 0), "the tolerance is 0");
  Scene bad = good;
  std::get<gravity::Prisms>(bad.model)[1][4] = 3;
  EXPECT_ERROR(run(bad, Component::g_z, Method::direct, 1e-6), "prism 1");
  bad = good;
  bad.stations[0][1] = NAN;
  EXPECT_ERROR(run(bad, Component::g_z, Method::direct, 1e-6), "station 0");
  bad = good;
  bad.properties.density.pop_back();
  EXPECT_ERROR(run(bad, Component::g_z, Method::direct, 1e-6), "density");
}

}  // namespace
}  // namespace geokos::test
