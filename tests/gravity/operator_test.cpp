#include <numeric>

#include "geokos/core/buffer.hpp"
#include "scenes.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"

namespace geokos::test {
namespace {

/// An operator with a random density and random residuals.
template <class Exec>
struct Products {
  Exec exec;
  gravity::Operator<Exec> map;
  Workspace<Exec> workspace{exec, map.workspace_bytes()};
  std::size_t cells, stations, components;
  Buffer<double, Exec> density{exec, random_numbers(cells, -1, 1, 3)}, gradient{cells};
  Buffer<double, Exec> residuals{exec, random_numbers(stations* components, -1, 1, 4)}, fields{residuals.size()};

  Products(const Scene& scene, const gravity::Request& request, const gravity::OperatorOptions& options = {})
      : map(exec, scene.model, scene.stations, request, options),
        cells(cell_count(scene.model)),
        stations(scene.stations.size()),
        components(request.components.size()) {}

  void run() {
    map.forward(exec, {Field<const double*, Exec>(density.data(), cells)},
                Field<double**, Exec>(fields.data(), stations, components), workspace);
    map.adjoint(exec, Field<const double**, Exec>(residuals.data(), stations, components),
                Field<double*, Exec>(gradient.data(), cells), workspace);
  }

  /// |<A u, v> - <u, A'v>| over |A u| |v|.
  double mismatch() {
    run();
    const auto dot = [&](const auto& a, const auto& b) {
      const std::vector<double> left = a.download(exec);
      return std::inner_product(left.begin(), left.end(), b.download(exec).begin(), 0.0);
    };
    return std::abs(dot(fields, residuals) - dot(density, gradient)) /
           std::sqrt(dot(fields, fields) * dot(residuals, residuals));
  }
};

const gravity::Components of_density = between(Component::potential, Component::g_uv);

GEOKOS_KERNEL_SUITE(GravityOperator, EveryShape);

TYPED_TEST(GravityOperator, EveryAdjointPassesTheDotTest) {
  using Exec = typename TypeParam::Exec;
  const Scene scene = Scene::mesh_under_a_grid();
  std::vector<std::uint8_t> active(cell_count(scene.model), 1);
  for (std::size_t i = 0; i < active.size(); i += 3) active[i] = 0;
  // The tolerance is loose, so that only the transpose of the approximation itself can pass.
  for (const Method method : methods_on<Exec>()) {
    Products<Exec> all(scene, request_for<TypeParam>(of_density, method, 1e-3));
    EXPECT_LT(all.mismatch(), 1e-12) << name(method);
    Products<Exec> some(scene, request_for<TypeParam>({Component::g_z}, method, 1e-3), {active, false});
    EXPECT_LT(some.mismatch(), 1e-12) << name(method);
    EXPECT_EQ(some.gradient.download(some.exec)[3], 0);
  }
}

TYPED_TEST(GravityOperator, TheFftsAdjointHoldsForStationsThatMirrorEachOther) {
  using Exec = typename TypeParam::Exec;
  if (!Fft<Exec>::why_unavailable().empty()) GTEST_SKIP();
  for (const bool keeps_spectra : {false, true}) {
    Products<Exec> products(Scene::mesh_under_a_mirrored_grid(), request_for<TypeParam>(of_density, Method::fft),
                            {{}, keeps_spectra});
    EXPECT_LT(products.mismatch(), 1e-12);
  }
}

TYPED_TEST(GravityOperator, AdjointsAgreeAtStationsOnAndInsideTheMesh) {
  using Exec = typename TypeParam::Exec;
  Scene scene = Scene::mesh_under_a_grid();
  scene.stations = {
      {5e5 + 13, 7e6 + 21, 0}, {5e5 + 13, 7e6 + 21, -60}, {5e5 + 80, 7e6 + 9, -70}, {5e5 + 1, 7e6 + 1, -1}};
  std::vector<double> exact;
  for (const Method method : {Method::direct, Method::nodes, Method::tree}) {
    Products<Exec> products(scene, request_for<TypeParam>(of_density, method));
    EXPECT_LT(products.mismatch(), 1e-12) << name(method);
    if (exact.empty()) exact = products.gradient.download(products.exec);
    EXPECT_LT(relative_error(products.gradient.download(products.exec), exact), 1e-10) << name(method);
  }
}

using GravityUncheckedTree = KernelTest<void>;

TEST_F(GravityUncheckedTree, MeetsItsToleranceWhereOneClusterMakesTheWholeField) {
  constexpr double tolerance = 1e-5;
  Scene scene{gravity::Mesh{evenly(0, 12, 34), evenly(0, 12, 10), {-60, -30, 0}}, {}, {}};
  for (const double height : evenly(300, 25, 14)) {
    scene.stations.clear();
    for (const double y : evenly(-12, 24, 9)) {
      for (const double x : evenly(0, 24, 9)) scene.stations.push_back({x, y, height});
    }
    for (const Component component : {Component::g_z, Component::g_zz, Component::g_en}) {
      SCOPED_TRACE(static_cast<int>(component));
      const auto products_by = [&](Method method) {
        Products<Kokkos::Serial> products(scene, request_for<SerialCpu>({component}, method, tolerance));
        products.density = {products.exec, std::vector<double>(products.cells, 1)};
        products.residuals = {products.exec, std::vector<double>(products.stations, 1)};
        products.run();
        return std::pair(products.fields.download(products.exec), products.gradient.download(products.exec));
      };
      const auto tree = products_by(Method::tree), direct = products_by(Method::direct);
      EXPECT_LT(relative_error(tree.first, direct.first), tolerance) << height;
      EXPECT_LT(relative_error(tree.second, direct.second), tolerance) << height;
    }
  }
}

TYPED_TEST(GravityOperator, AdjointsHaveTheSameBitsEverywhere) {
  const Scene scene = Scene::mesh_under_a_grid();
  for (const Method method : {Method::direct, Method::nodes, Method::tree}) {
    Products<typename TypeParam::Exec> found(scene, request_for<TypeParam>({Component::g_ez}, method, 1e-4));
    Products<Kokkos::Serial> serial(scene, request_for<SerialCpu>({Component::g_ez}, method, 1e-4));
    found.run();
    serial.run();
    EXPECT_TRUE(same_bits(found.gradient.download(found.exec), serial.gradient.download(serial.exec))) << name(method);
  }
}

TYPED_TEST(GravityOperator, ProductsNeitherAllocateNorFence) {
  using Exec = typename TypeParam::Exec;
  for (const Method method : methods_on<Exec>()) {
    Products<Exec> products(Scene::mesh_under_a_grid(), request_for<TypeParam>({Component::g_z}, method, 1e-3));
    expect_no_allocation_or_global_fence([&] { products.run(); });
  }
}

TYPED_TEST(GravityOperator, WrongExtentsAreExplained) {
  Products<typename TypeParam::Exec> products(Scene::mesh_under_a_grid(),
                                              request_for<TypeParam>({Component::g_z}, Method::direct));
  --products.stations;
  EXPECT_ERROR(products.run(), "fields has extents (230, 1); expected (231, 1)");
}

}  // namespace
}  // namespace geokos::test
