#pragma once
// Windows of transport for the tests, and their run on a back end.

#include <numeric>
#include <random>

#include "geokos/transport.hpp"
#include "geokos/transport/convection.hpp"
#include "geokos/transport/distributed.hpp"
#include "support/backends.hpp"

namespace geokos::test {

using namespace transport;
inline constexpr auto latlon = Globe::Kind::latlon, cube = Globe::Kind::cubed_sphere;

/// A window on the host. Arrays are (level, cell), with the tracers one after another.
struct Scene {
  Globe globe;
  std::size_t levels;
  std::vector<double> air, ratios;
  Transfers transfers{};
  std::vector<double> exchange{}, emissions{}, decay_rate{}, decayed{};
  double duration = 3600;
  int steps = 0;
  bool keeps_remainder = false;
  std::optional<Drafts> drafts{};  ///< over cells of 1 m2

  [[nodiscard]] std::size_t tracers() const { return ratios.size() / air.size(); }
  [[nodiscard]] double mass(std::size_t tracer) const {
    return static_cast<double>(std::inner_product(air.begin(), air.end(), ratios.begin() + tracer * air.size(), 0.0L));
  }
};

/// Uneven air, whose transfers are unrelated to each other; a rough tracer, a uniform one and one of both signs.
inline Scene rough_scene(const Globe& globe, std::size_t levels) {
  std::mt19937 random(globe.nx);
  const auto draw = [&](double low, double high) {
    std::vector<double> values(globe.cells() * levels);
    for (double& value : values) value = low + (high - low) * static_cast<double>(random()) / 0x1p32;
    return values;
  };
  Scene scene{globe, levels, draw(1, 3), draw(0, 1), {draw(-0.15, 0.15), draw(-0.15, 0.15), draw(-0.15, 0.15)}};
  for (const auto& more : {draw(0.3, 0.3), draw(-1, 1)})
    scene.ratios.insert(scene.ratios.end(), more.begin(), more.end());
  // A different fast wind in each row needs cycles, but changes no mass.
  for (std::size_t i = 0; globe.kind == latlon && i < scene.air.size(); ++i)
    scene.transfers.x[i] += 3 * static_cast<double>(i / globe.nx % 5) - 4;
  return scene;
}

inline Scene with_physics(Scene scene) {
  scene.exchange.assign(scene.ratios.begin(), scene.ratios.begin() + scene.air.size());
  scene.emissions.assign(scene.globe.cells() * scene.tracers(), 0);
  std::fill_n(scene.emissions.begin(), scene.globe.cells(), 1e-5);
  scene.decay_rate = {1e-4, 0, 0};
  return scene;
}

/// The scene on a back end, with NaN in the padding. With several ranks, its arrays are to hold this rank's cells.
template <class Where, class Real = double>
class Placed {
 public:
  using Exec = typename Where::Exec;

  explicit Placed(Scene scene, Advection advection = Advection::ppm, const Ranks& ranks = {})
      : scene_(std::move(scene)),
        plan_({}, ranks, scene_.globe, scene_.levels, {.advection = advection, .launch = {Where::shape}}),
        mixing_({}, {Where::shape}, std::vector<double>(cells(), 1), scene_.levels, scene_.tracers(), 10),
        workspace_(Exec(), std::max(plan_.workspace_bytes({}, scene_.tracers()),
                                    scene_.drafts ? mixing_.workspace_bytes() : 0)) {
    scene_.decayed.resize(scene_.decay_rate.size() * cells());
    state_ = {place(scene_.air), padded_field<Real***, Exec>(place(scene_.ratios).data(), cells(), cells() + 3,
                                                             scene_.levels, scene_.tracers())};
    physics_ = {scene_.duration, {}, {}, {}, place(scene_.decayed)};
    physics_.exchange = place(scene_.exchange);
    physics_.emissions = place(scene_.emissions);
    flow_ = {place(scene_.transfers.x), place(scene_.transfers.y), place(scene_.transfers.z)};
    arrays_.push_back(to_device<Exec>(std::vector<Real>(scene_.decay_rate.begin(), scene_.decay_rate.end())));
    if (!scene_.decay_rate.empty())
      physics_.decay_rate = Field<const Real*, Exec>(arrays_.back().data(), scene_.decay_rate.size());
    if (const std::size_t planes = moment_count(advection) * scene_.tracers(); planes > 0) {
      state_.moments = padded_field<Real***, Exec>(place(std::vector<double>(planes * scene_.air.size())).data(),
                                                   cells(), cells() + 3, scene_.levels, planes);
    }
    if (scene_.keeps_remainder) {
      state_.remainder = padded_field<Real***, Exec>(place(std::vector<double>(scene_.ratios.size())).data(), cells(),
                                                     cells() + 3, scene_.levels, scene_.tracers());
    }
    if (!scene_.drafts) return;
    mixing_.load(*scene_.drafts);
    physics_.then = [this](double seconds) { mixing_.run(state_, seconds, workspace_); };
  }

  void advance() { scene_.steps = plan_.advance({}, state_, flow_, physics_, workspace_); }

  [[nodiscard]] Traffic traffic() const { return plan_.traffic(); }

  /// The adjoint of the window that led to this scene. Its `decayed` becomes the sensitivity to the emissions.
  Scene result_backward() {
    std::swap(physics_.emission_sensitivity, physics_.decayed);
    if (scene_.drafts) mixing_.load_adjoint(*scene_.drafts);
    for (int n = 0; n < scene_.steps; ++n) plan_.step_back({}, state_, flow_, scene_.steps, physics_, workspace_);
    return result(0);
  }

  Scene result(int windows = 1) {
    for (int n = 0; n < windows; ++n) advance();
    const std::array fields{&scene_.air, &scene_.ratios, &scene_.decayed};
    for (std::size_t n = 0; n < fields.size() && !fields.at(n)->empty(); ++n) {
      const std::vector<Real> padded = to_host(arrays_[n]);
      for (std::size_t i = 0; i < fields.at(n)->size(); ++i) (*fields.at(n))[i] = padded[i + i / cells() * 3];
      EXPECT_EQ(std::ranges::count_if(padded, [](Real value) { return std::isnan(value); }),
                padded.size() - fields.at(n)->size());
    }
    const std::vector<Real> remainder = scene_.keeps_remainder ? to_host(arrays_.back()) : std::vector<Real>();
    for (std::size_t i = 0; i < scene_.ratios.size() && scene_.keeps_remainder; ++i)
      scene_.ratios[i] += remainder[i + i / cells() * 3];
    return scene_;
  }

 private:
  [[nodiscard]] std::size_t cells() const { return scene_.air.size() / scene_.levels; }

  Field<Real**, Exec> place(const std::vector<double>& values) {
    if (values.empty()) return {};
    std::vector<Real> padded(values.size() / cells() * (cells() + 3), NAN);
    for (std::size_t i = 0; i < values.size(); ++i) padded[i + i / cells() * 3] = static_cast<Real>(values[i]);
    return padded_field<Real**, Exec>(arrays_.emplace_back(to_device<Exec>(padded)).data(), cells(), cells() + 3,
                                      values.size() / cells());
  }

  Scene scene_;
  DistributedPlan<Exec, Real> plan_;
  ConvectiveMixing<Exec, Real> mixing_;
  Workspace<Exec> workspace_;
  std::vector<Kokkos::View<Real*, typename Exec::memory_space>> arrays_;
  State<Exec, Real> state_;
  Flow<Exec, Real> flow_;
  Physics<Exec, Real> physics_;
};

inline std::vector<Scene> rough_scenes() {
  return {rough_scene(Globe::of(cube, 2), 2), rough_scene(Globe::of(cube, 17), 3), rough_scene({latlon, 4, 2}, 1),
          rough_scene({latlon, 38, 19}, 5)};
}

/// Still air of 1 kg a cell.
inline Scene still_scene(const Globe& globe, std::size_t levels, std::size_t tracers = 1) {
  const std::vector<double> zeros(globe.cells() * levels);
  return {globe,
          levels,
          std::vector<double>(zeros.size(), 1),
          std::vector<double>(zeros.size() * tracers),
          {zeros, zeros, zeros}};
}

/// Unrelated fluxes, so that both plumes entrain and detrain anywhere, and a window takes several parts.
inline Scene with_plumes(Scene scene) {
  const std::vector<double> some = rough_scene(scene.globe, scene.levels).ratios;
  std::vector<double> up(scene.air.size()), down(up), detrainment(up);
  for (std::size_t i = 0; i < up.size(); ++i) {
    up[i] = 1e-3 * std::max(some[i] - 0.2, 0.0);
    down[i] = 5e-4 * std::min(some[i + 2 * up.size()], 0.0);
    detrainment[i] = 2e-4 * some[up.size() - 1 - i];
  }
  scene.drafts.emplace(scene.globe.cells(), scene.levels).set_fluxes(up, down, detrainment);
  scene.drafts->complete(std::vector<double>(scene.globe.cells(), 1), scene.air);
  return scene;
}

}  // namespace geokos::test
