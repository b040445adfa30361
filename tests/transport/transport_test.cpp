#include <numbers>

#include "geokos/transport/cases.hpp"
#include "geokos/transport/remap.hpp"
#include "scene.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"

namespace geokos::test {
namespace {

using std::numbers::pi;

GEOKOS_KERNEL_SUITE(Transport, EveryShape);

TYPED_TEST(Transport, KeepsMassBoundsAndAUniformTracerInAnyFlow) {
  for (const Scene& before : rough_scenes()) {
    for (const Advection advection : {Advection::upwind, Advection::slopes, Advection::ppm}) {
      const Scene after = Placed<TypeParam>(before, advection).result();
      const std::size_t size = before.air.size();
      EXPECT_NEAR(after.mass(0), before.mass(0), 1e-14 * before.mass(0));
      EXPECT_NEAR(after.mass(2), before.mass(2), 1e-14 * before.mass(0));
      EXPECT_NE(after.ratios, before.ratios);
      for (std::size_t tracer = 0; tracer < 3; ++tracer) {
        const auto range = [&](const Scene& scene) {
          return std::ranges::minmax(std::span(scene.ratios).subspan(tracer * size, size));
        };
        EXPECT_GE(range(after).min, range(before).min - (tracer == 1 ? 0 : 1e-15));
        EXPECT_LE(range(after).max, range(before).max + (tracer == 1 ? 0 : 1e-15));
      }
    }
  }
}

TYPED_TEST(Transport, GivesTheSameBitsInEveryShapeAndBesideAnyTracers) {
  for (const Scene& rough : rough_scenes()) {
    Scene scene = with_physics(rough);
    const Scene expected = Placed<SerialGpu>(scene).result(), found = Placed<TypeParam>(scene).result();
    EXPECT_EQ(found.ratios, expected.ratios);
    EXPECT_EQ(found.air, expected.air);
    EXPECT_EQ(found.decayed, expected.decayed);
    EXPECT_EQ((Placed<TypeParam, float>(scene).result().ratios), (Placed<SerialGpu, float>(scene).result().ratios));
    scene.ratios.resize(scene.air.size());
    scene.emissions.resize(scene.globe.cells());
    scene.decay_rate.resize(1);
    EXPECT_TRUE(std::ranges::equal(Placed<TypeParam>(scene).result().ratios,
                                   std::span(expected.ratios).first(scene.air.size())));
  }
}

TYPED_TEST(Transport, ManyTracersOnLongLinesEachMoveAsTheyDoAlone) {
  for (Scene scene : {rough_scene({latlon, 70, 35}, 1), rough_scene({latlon, 4, 2}, 67)}) {
    const std::vector<double> three = scene.ratios, expected = Placed<SerialCpu>(scene).result().ratios;
    for (int copy = 1; copy < 6; ++copy) scene.ratios.insert(scene.ratios.end(), three.begin(), three.end());
    const std::vector<double> found = Placed<TypeParam>(scene).result().ratios;
    for (std::size_t first = 0; first < found.size(); first += three.size())
      EXPECT_TRUE(std::ranges::equal(std::span(found).subspan(first, three.size()), expected)) << first;
  }
}

TYPED_TEST(Transport, WholeCellsShiftExactlyAndEachRowTakesItsOwnCycles) {
  Scene scene = still_scene({latlon, 16, 8}, 1);
  for (int i = 0; i < 128; ++i) {
    scene.ratios[i] = i * i % 7;
    const int row = i / 16;
    scene.transfers.x[i] = 2 * (row - 4);
  }
  const Scene after = Placed<TypeParam>(scene).result();
  EXPECT_EQ(after.steps, 1);
  for (int i = 0; i < 128; ++i)
    EXPECT_NEAR(after.ratios[i / 16 * 16 + (i + 16 + 2 * (i / 16 - 4)) % 16], scene.ratios[i], 1e-14);
}

// Where no limiter acts, slopes carry a straight line without error, and PPM a parabola.
TYPED_TEST(Transport, CarriesPolynomialsOfItsOrderExactly) {
  for (const auto& [advection, curvature] : {std::pair{Advection::slopes, 0.0}, {Advection::ppm, 0.01}}) {
    const auto mean = [c = curvature](double x) { return x + c * (x * x + 1.0 / 12); };
    Scene scene = still_scene({latlon, 40, 2}, 1);
    for (int i = 0; i < 80; ++i) {
      scene.ratios[i] = mean(i % 40);
      scene.transfers.x[i] = i < 40 ? 0.6 : -0.6;
    }
    const Scene after = Placed<TypeParam>(scene, advection).result();
    for (int i = 10; i < 30; ++i) {
      EXPECT_NEAR(after.ratios[i], mean(i - 0.6), 1e-13);
      EXPECT_NEAR(after.ratios[40 + i], mean(i + 0.6), 1e-13);
    }
  }
}

TYPED_TEST(Transport, DiffusionDampsACosineAsBackwardEulerDoes) {
  constexpr int levels = 20;
  Scene scene = still_scene({latlon, 4, 2}, levels);
  for (int i = 0; i < 8 * levels; ++i) {
    const int k = i / 8;
    scene.ratios[i] = std::cos(pi * (k + 0.5) / levels);
  }
  scene.exchange.assign(scene.air.size(), 0.01);
  const double kept = std::pow(1 + 1800 * 0.01 * 2 * (1 - std::cos(pi / levels)), -2);
  const Scene after = Placed<TypeParam>(scene).result();
  for (std::size_t i = 0; i < scene.ratios.size(); ++i) EXPECT_NEAR(after.ratios[i], kept * scene.ratios[i], 1e-13);
}

TYPED_TEST(Transport, StiffColumnsKeepTheirMassInSinglePrecision) {
  Scene scene = rough_scene({latlon, 4, 2}, 40);
  scene.exchange.assign(scene.air.size(), 1e5);
  const Scene after = Placed<TypeParam, float>(scene).result();
  EXPECT_NEAR(after.mass(0), scene.mass(0), 1e-6 * scene.mass(0));
  EXPECT_NEAR(after.ratios[0], after.ratios[8 * 39], 0.05);
  EXPECT_EQ(after.ratios[scene.air.size()], 0.3F);
}

TYPED_TEST(Transport, EmissionsAndDecayFollowTheirEquationAndTheBudgetCloses) {
  Scene scene = still_scene({latlon, 4, 2}, 2);
  scene.emissions.assign(8, 1e-3);
  scene.decay_rate = {1e-5};
  const Scene after = Placed<TypeParam>(scene).result(24);
  EXPECT_EQ(after.ratios[0], 0);
  EXPECT_NEAR(after.ratios[8] / (100 * (1 - std::exp(-0.864))), 1, 0.036 * 0.036 / 10);  // second order in the step
  EXPECT_NEAR(after.ratios[8] + after.decayed[0], 86.4, 1e-12);
}

TYPED_TEST(Transport, PlumesKeepMassBoundsAndAUniformTracer) {
  const Scene start = with_plumes(rough_scene(Globe::of(cube, 7), 6)), end = Placed<TypeParam>(start).result();
  const auto tracer = [&](std::size_t n) { return std::span(end.ratios).subspan(n * end.air.size(), end.air.size()); };
  EXPECT_NEAR(end.mass(0) / start.mass(0), 1, 1e-14);
  EXPECT_GE(std::ranges::min(tracer(0)), 0);
  EXPECT_LE(std::ranges::max(tracer(0)), 1);
  EXPECT_EQ(std::ranges::count(tracer(1), 0.3), std::ssize(end.air));
  EXPECT_EQ(end.ratios, Placed<SerialCpu>(start).result().ratios);
  EXPECT_EQ((Placed<TypeParam, float>(start).result().ratios), (Placed<SerialCpu, float>(start).result().ratios));
}

TYPED_TEST(Transport, APlumeCarriesTheMeanOfWhatItEntrained) {
  // The updraft takes 0.1 kg from each of the two lowest layers to the top; the downdraft 0.05 kg from the top layer
  // to the third.
  Scene scene = still_scene({latlon, 4, 2}, 4);
  const auto by_level = [](std::initializer_list<double> values, double unit) {
    std::vector<double> all;
    for (const double value : values) all.insert(all.end(), 8, value * unit);
    return all;
  };
  scene.ratios = by_level({1, 2, 4, 8}, 1);
  scene.drafts.emplace(8, 4).set_fluxes(by_level({0.2, 0.2, 0.1, 0}, 1 / scene.duration),
                                        by_level({-0.05, -0.05, 0, 0}, 1 / scene.duration), {});
  scene.drafts->complete(std::vector<double>(8, 1), scene.air);
  const std::vector<double> expected = by_level({1 + 0.2 * (6 - 1) + 0.05 * (2 - 1), 2 + 0.2 * (1 - 2) + 0.05 * (4 - 2),
                                                 4 + 0.2 * (2 - 4) + 0.05 * (1 - 4), 8 + 0.1 * (4 - 8)},
                                                1);
  EXPECT_THAT(Placed<TypeParam>(scene).result().ratios, ::testing::Pointwise(::testing::DoubleNear(1e-14), expected));
}

TYPED_TEST(Transport, ARemainderKeepsSourcesThatSinglePrecisionWouldLose) {
  Scene scene = with_plumes(with_physics(rough_scene(Globe::of(cube, 3), 3)));
  std::fill_n(scene.ratios.begin(), 2 * scene.air.size(), 0.5);
  std::fill_n(scene.emissions.begin(), scene.globe.cells(), 1e-12);
  scene.decay_rate = {0, 1e-12, 1e-3};
  const Scene exact = Placed<TypeParam>(scene).result();
  scene.keeps_remainder = true;
  const Scene found = Placed<TypeParam, float>(scene).result();
  for (std::size_t i = 0; i < 2 * scene.air.size(); ++i)
    EXPECT_NEAR(found.ratios[i] - 0.5, exact.ratios[i] - 0.5, 1e-3 * std::abs(exact.ratios[i] - 0.5));
  EXPECT_NEAR(found.ratios.back(), exact.ratios.back(), 1e-7);
  EXPECT_EQ(found.ratios, (Placed<SerialCpu, float>(scene).result().ratios));
  EXPECT_ERROR(Placed<TypeParam>(scene).advance(), "remainder is given in double precision");
}

TYPED_TEST(Transport, AWindowNeitherAllocatesNorFencesGlobally) {
  Scene scene = with_physics(rough_scene(Globe::of(cube, 7), 4));
  for (auto* transfers : {&scene.transfers.x, &scene.transfers.y, &scene.transfers.z})
    std::ranges::fill(*transfers, 0.01);
  Placed<TypeParam> placed(scene);
  expect_no_allocation_or_global_fence([&] { placed.advance(); });
}

TYPED_TEST(Transport, RefusesAFlowThatEmptiesACellOrIsNotFinite) {
  Scene scene = still_scene(Globe::of(cube, 3), 2);
  scene.transfers.y[54 + 7] = 1;
  EXPECT_ERROR(Placed<TypeParam>(scene).advance(), "cell 7, level 1 (from 0) has no air");
  scene.transfers.y[54 + 7] = NAN;
  EXPECT_ERROR(Placed<TypeParam>(scene).advance(), "cell 7, level 1");
  scene.transfers.y.resize(54);
  EXPECT_ERROR(Placed<TypeParam>(scene).advance(), "y_transfer has extents (54, 1); expected (54, 2)");
}

TEST(Globe, CellsTileTheSphereAndShareTheirFaces) {
  for (const Globe& globe : {Globe::of(cube, 5), Globe{latlon, 10, 7, -3}}) {
    const std::vector<double> areas = globe.areas();
    EXPECT_NEAR(std::accumulate(areas.begin(), areas.end(), 0.0) / (4 * pi * globe.radius * globe.radius), 1, 1e-14);
    const auto faces = globe.inflow_faces();
    for (std::size_t cell = 0; cell < globe.cells(); ++cell) {
      EXPECT_EQ(globe.cell_at(globe.point_in(cell, 0.9, 0.1)), cell);
      for (int axis = 0; axis < 2; ++axis) {
        const auto [owner, its_axis] = faces[cell].at(axis);
        const Vector own = globe.point_in(cell, 0.5 * axis, 0.5 - 0.5 * axis);
        EXPECT_NEAR(
            dot(own, owner < 0 ? Vector{0, 0, -1} : globe.point_in(owner, 1 - 0.5 * its_axis, 0.5 + 0.5 * its_axis)), 1,
            1e-14);
      }
    }
  }
}

TEST(Cases, DcmipsVerticalTransferIsItsOmega) {
  const Globe globe = Globe::of(cube, 24);
  const Case flow(CaseKind::dcmip11, globe, 6);
  Transfers transfers;
  flow.find_transfers(0, 1, transfers);
  const double top = flow.levels().a[0], pressure = flow.levels().pressure(3, 1e5), scale = 0.2 * top,
               fastest = 23'000 * pi / case_period;
  const double profile =
      1 + std::exp((top - 1e5) / scale) - std::exp((pressure - 1e5) / scale) - std::exp((top - pressure) / scale);
  const std::vector<double> areas = globe.areas();
  for (std::size_t cell = 0; cell < areas.size(); ++cell)
    EXPECT_NEAR(transfers.z[2 * areas.size() + cell] * 9.80616 / areas[cell],
                fastest * globe.point_in(cell, 0.5, 0.5)[1] * profile, 3e-3 * fastest);
}

TEST(Remap, KeepsTheTotalAndCoversEachCell) {
  const std::vector<double> longitudes{-200, -90, 0, 33, 160}, latitudes{90, 20, -90}, ones(8, 1);
  for (const Globe& globe : {Globe::of(cube, 5), Globe{latlon, 10, 7, -3}}) {
    const std::vector<double> found = Remap(longitudes, latitudes, globe).integrals(ones), areas = globe.areas();
    EXPECT_NEAR(std::accumulate(found.begin(), found.end(), 0.0) / std::accumulate(areas.begin(), areas.end(), 0.0), 1,
                1e-12);
    for (std::size_t cell = 0; cell < areas.size(); ++cell)
      EXPECT_NEAR(found[cell] / areas[cell], 1, globe.kind == cube ? 0.04 : 1e-12);
  }
}

}  // namespace
}  // namespace geokos::test
