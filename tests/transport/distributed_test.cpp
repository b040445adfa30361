// Ranks that split the cells give the bits of one.

#include "scene.hpp"
#include "support/world.hpp"

namespace geokos::test {
namespace {

Scene own_part(Scene scene) {
  const ItemRange own = scene.globe.share(world().rank(), world().size());
  for (std::vector<double>* array : {&scene.air, &scene.ratios, &scene.transfers.x, &scene.transfers.y,
                                     &scene.transfers.z, &scene.exchange, &scene.emissions, &scene.decayed}) {
    std::vector<double> kept;
    for (std::size_t first = own.first; first < array->size(); first += scene.globe.cells())
      kept.insert(kept.end(), array->begin() + first, array->begin() + first + own.count);
    *array = kept;
  }
  return scene;
}

/// Some light cells lose air along x, and regain it from a fast flow along y. That sweep then takes more than they
/// hold.
Scene with_cycles(Scene scene) {
  for (std::vector<double>* transfers : {&scene.transfers.x, &scene.transfers.y}) std::ranges::fill(*transfers, 0);
  std::ranges::fill(scene.air, 10);
  const std::size_t row = scene.globe.nx, rows = scene.globe.ny;
  for (std::size_t cell = row + 1; cell + row < scene.globe.cells(); cell += 5 * row + 1) {
    if (cell / row % rows == 0 || cell / row % rows + 1 == rows) continue;
    scene.air[cell] = 1;
    scene.transfers.x[cell] = 0.4;
    scene.transfers.y[cell - row] = 2.3;
    scene.transfers.y[cell] = 1.9;
  }
  return scene;
}

template <class Where, class Real>
void expect_bits_of_one_rank(const Scene& scene, Advection advection) {
  Scene whole = Placed<Where, Real>(scene, advection).result();
  const Scene split = Placed<Where, Real>(own_part(scene), advection, world()).result(), expected = own_part(whole);
  EXPECT_EQ(split.steps, whole.steps);
  EXPECT_EQ(split.air, expected.air);
  EXPECT_EQ(split.ratios, expected.ratios);
  if (!is_linear(advection)) return;
  EXPECT_EQ((Placed<Where, Real>(expected, advection, world()).result_backward().ratios),
            own_part(Placed<Where, Real>(whole, advection).result_backward()).ratios);
}

GEOKOS_KERNEL_SUITE(TransportRanks, EveryShape);

TYPED_TEST(TransportRanks, GiveTheBitsOfOne) {
  if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
  for (const Globe& globe : {Globe::of(cube, 7), Globe{latlon, 4, 70}}) {
    const Scene scene = with_physics(rough_scene(globe, 2));
    expect_bits_of_one_rank<TypeParam, double>(scene, Advection::ppm);
    expect_bits_of_one_rank<TypeParam, float>(scene, Advection::first_moments);
  }
  Scene well_mixed = with_physics(rough_scene(Globe::of(cube, 6), 1));
  well_mixed.keeps_remainder = true;
  expect_bits_of_one_rank<TypeParam, float>(well_mixed, Advection::slopes);
}

TYPED_TEST(TransportRanks, AgreeOnTheCyclesOfAWholeLine) {
  if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
  for (const Globe& globe : {Globe::of(cube, 7), Globe{latlon, 6, 22}}) {
    const Scene still = rough_scene(globe, 1), scene = with_cycles(still);
    const auto messages_for_a_step = [](const Scene& each) {
      Placed<TypeParam> placed(own_part(each), Advection::ppm, world());
      const int steps = placed.result().steps;
      return static_cast<double>(placed.traffic().messages) / steps;
    };
    EXPECT_GT(messages_for_a_step(scene), messages_for_a_step(still));
    for (const Advection advection : {Advection::upwind, Advection::ppm, Advection::second_moments})
      expect_bits_of_one_rank<TypeParam, double>(scene, advection);
  }
}

}  // namespace
}  // namespace geokos::test
