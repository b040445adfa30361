// The linear schemes, and their adjoints.

#include "scene.hpp"
#include "support/errors.hpp"
#include "support/recorder.hpp"

namespace geokos::test {
namespace {

constexpr std::array moment_schemes{Advection::first_moments, Advection::second_moments};

/// Both grids, with polar cycles, and all the physics.
std::vector<Scene> full_scenes() {
  return {with_plumes(with_physics(rough_scene(Globe::of(cube, 3), 3))),
          with_plumes(with_physics(rough_scene({latlon, 18, 5}, 2)))};
}

/// The sum of air x tracer x weights, for one tracer.
double weighted_mass(const Scene& scene, const std::vector<double>& weights, std::size_t tracer) {
  double sum = 0;
  for (std::size_t i = 0, first = tracer * scene.air.size(); i < scene.air.size(); ++i)
    sum += scene.air[i] * scene.ratios[first + i] * weights[first + i];
  return sum;
}

template <class Where, class Real>
void expect_adjoint(const Scene& start, Advection advection, double tolerance) {
  const Scene end = Placed<Where, Real>(start, advection).result();
  Scene observed = end;
  observed.ratios.assign(start.ratios.rbegin(), start.ratios.rend());
  observed.decayed.clear();
  const Scene back = Placed<Where, Real>(observed, advection).result_backward();
  const std::size_t cells = start.globe.cells();
  for (std::size_t tracer = 0; tracer < start.tracers(); ++tracer) {
    const double emitted =
        std::inner_product(start.emissions.begin() + tracer * cells, start.emissions.begin() + (tracer + 1) * cells,
                           back.decayed.begin() + tracer * cells, 0.0);
    const double forward = weighted_mass(end, observed.ratios, tracer);
    EXPECT_NEAR(weighted_mass(start, back.ratios, tracer) + emitted, forward,
                tolerance * std::max(std::abs(forward), 1.0));
  }
  EXPECT_THAT(back.air, ::testing::Pointwise(::testing::DoubleNear(tolerance), start.air));
}

GEOKOS_KERNEL_SUITE(Moments, EveryShape);

TYPED_TEST(Moments, KeepMassAndAUniformTracer) {
  for (Scene before : full_scenes()) {
    before.decay_rate.clear(), before.emissions.clear();
    for (const Advection advection : moment_schemes) {
      const Scene after = Placed<TypeParam>(before, advection).result();
      EXPECT_NEAR(after.mass(0), before.mass(0), 1e-14 * before.mass(0));
      EXPECT_EQ(std::ranges::count(after.ratios, 0.3), std::ssize(after.air));
    }
  }
}

TYPED_TEST(Moments, GiveTheSameBitsInEveryShape) {
  for (const Scene& scene : full_scenes()) {
    for (const Advection advection : moment_schemes) {
      EXPECT_EQ(Placed<TypeParam>(scene, advection).result().ratios,
                Placed<SerialCpu>(scene, advection).result().ratios);
      EXPECT_EQ((Placed<TypeParam, float>(scene, advection).result().ratios),
                (Placed<SerialCpu, float>(scene, advection).result().ratios));
    }
  }
}

TYPED_TEST(Moments, TracersAddUp) {
  Scene scene = full_scenes()[0];
  const std::size_t size = scene.air.size();
  scene.decay_rate.assign(3, 1e-4);
  for (std::size_t i = 0; i < size; ++i) scene.ratios[size + i] = scene.ratios[i] + scene.ratios[2 * size + i];
  std::fill_n(scene.emissions.begin() + scene.globe.cells(), scene.globe.cells(), scene.emissions[0]);
  const std::vector<double> found = Placed<TypeParam>(scene, Advection::second_moments).result().ratios;
  for (std::size_t i = 0; i < size; ++i) EXPECT_NEAR(found[size + i], found[i] + found[2 * size + i], 1e-12);
}

TYPED_TEST(Moments, AStepBackIsTheAdjointOfAStep) {
  for (const Scene& scene : full_scenes()) {
    for (const Advection advection : {Advection::upwind, Advection::first_moments, Advection::second_moments})
      expect_adjoint<TypeParam, double>(scene, advection, 1e-12);
    expect_adjoint<TypeParam, float>(scene, Advection::second_moments, 1e-4);
  }
}

TYPED_TEST(Moments, AWindowNeitherAllocatesNorFencesGlobally) {
  Scene scene = with_physics(still_scene(Globe::of(cube, 3), 2, 3));
  Placed<TypeParam> placed(scene, Advection::second_moments);
  expect_no_allocation_or_global_fence([&] { placed.advance(); });
}

TYPED_TEST(Moments, ALimitedSchemeHasNoAdjoint) {
  Scene scene = still_scene(Globe::of(cube, 2), 1);
  scene.steps = 1;
  EXPECT_ERROR(Placed<TypeParam>(scene).result_backward(), "expected 'upwind', 'first_moments' or 'second_moments'");
}

}  // namespace
}  // namespace geokos::test
