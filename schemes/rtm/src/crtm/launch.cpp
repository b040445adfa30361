// The two launch shapes for CRTM's coefficients.

#include "../engine.hpp"
#include "geokos/core/buffer.hpp"
#include "steps.hpp"

namespace geokos::rtm {
namespace crtm {
namespace {

/// One register, so that a channel's lines stay in cache. The polynomials of a fit give a processor enough to overlap.
using ProfileLanes = Pack<double, (simd::native_bytes < 32 ? 32 : simd::native_bytes) / sizeof(double)>;
using OneLane = ScalarPack<double>;

template <class T>
struct OnThisThread {
  const Call& call;
  Lanes<T> lanes;

  template <Step Which>
  void run(int parts, const Round& round) const {
    run_step<Which>(call, lanes, round, 0, parts);
  }
};

/// A pack costs as much as a few profiles alone, so a host model that has one at a time gets no pack.
void run_on_this_thread(Call call, std::size_t first, std::byte* scratch) {
  const auto count = static_cast<int>(std::min<std::size_t>(ProfileLanes::size, call.profiles - first));
  bool splits = false;
  for (int lane = 0; call.added_layers > 0 && lane < count; ++lane)
    splits |= Column(call, first + lane).has_thick_top();
  if (!splits) call.added_layers = 0;
  if (count > 1) {
    const Line<ProfileLanes> memory{reinterpret_cast<ProfileLanes*>(scratch), 1};
    run_steps(call, OnThisThread<ProfileLanes>{call, {first, count, memory, call.plan.length}});
  } else {
    const Line<OneLane> memory{reinterpret_cast<OneLane*>(scratch), 1};
    run_steps(call, OnThisThread<OneLane>{call, {first, 1, memory, call.plan.length}});
  }
}

template <Step Which>
struct ThreadPerPart {
  Call call;
  Lanes<OneLane> first;
  Round round;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t part) const {
    const Lanes<OneLane> own{first.first + i, 1, {first.scratch.first + i, first.scratch.stride}, first.length};
    run_step<Which>(call, own, round, static_cast<int>(part), static_cast<int>(part) + 1);
  }
};

template <class Exec>
struct ByLaunches {
  const Tasks<Exec>& tasks;
  const Call& call;
  Lanes<OneLane> first;
  std::size_t count;

  template <Step Which>
  void run(int parts, const Round& round) const {
    constexpr std::array labels{"geokos::crtm::intake",    "geokos::crtm::quantities",  "geokos::crtm::amounts",
                                "geokos::crtm::variables", "geokos::crtm::linearise",   "geokos::crtm::depths",
                                "geokos::crtm::radiances", "geokos::crtm::derivatives", "geokos::crtm::sum_channels",
                                "geokos::crtm::transpose", "geokos::crtm::gradients"};
    tasks.each(labels.at(static_cast<std::size_t>(Which)), count, parts, ThreadPerPart<Which>{call, first, round});
  }
};

VariableSet live_variables(const Call& call, const std::vector<Derivation>& derivations) {
  VariableSet live;
  for (int q = 0; q < quantity::count; ++q) {
    const bool is_diluted = q != quantity::temperature && call.wants(Input::specific_humidity);
    if (call.varies(q) && (call.wants(Call::input_of(q)) || is_diluted)) live.add(q);
  }
  if (call.wants(Input::surface_pressure)) live.add(variable::surface_pressure);
  for (int v = variable::secant; v < variable::count; ++v) {
    for (int n = 0; n < derivations[v].count; ++n) {
      if (call.model.variables[v] && live[derivations[v].sources[n]]) live.add(v);
    }
  }
  return live;
}

template <class Exec>
class CrtmEngine final : public Engine<Exec> {
 public:
  CrtmEngine(const Exec& exec, const Coefficients& coefficients, const Options& options)
      : launch_(options.launch), memory_bytes_(runs_on_host<Exec> ? 16'000'000 : free_device_bytes() / 16) {
    const Tables tables(coefficients, options);
    derivations_ = tables.derivations;
    model_ = tables.model;
    model_.derivations = uploads_.add(exec, tables.derivations);
    model_.climates = uploads_.add(exec, tables.climates);
    model_.packed_channels = uploads_.add(exec, tables.packed_channels);
    model_.fits = uploads_.add(exec, tables.fits);
    model_.fit_values = uploads_.add(exec, tables.fit_values);
    model_.operations = uploads_.add(exec, tables.operations);
    model_.predictors = uploads_.add(exec, tables.predictors);
    model_.slopes = uploads_.add(exec, tables.slopes);
    model_.blocks = uploads_.add(exec, tables.blocks);
    model_.block_columns = uploads_.add(exec, tables.block_columns);
    model_.block_slopes = uploads_.add(exec, tables.block_slopes);
    model_.values = uploads_.add(exec, tables.values);
  }

  [[nodiscard]] std::size_t padded_channels() const override { return model_.channels; }
  [[nodiscard]] std::size_t predictor_count() const override { return 0; }

  [[nodiscard]] std::size_t bytes(const Exec& exec, std::size_t profiles, std::size_t levels,
                                  Product product) const override {
    const Tasks tasks(exec, launch_);
    const ScratchPlan plan = plan_for(tasks, static_cast<int>(levels), product);
    return plan.entries * sizeof(double) * lanes_in_flight(tasks, plan, profiles);
  }

  void enqueue(const Exec& exec, const Arrays& arrays, std::byte* scratch) const override {
    const Tasks tasks(exec, launch_);
    Call call{arrays, model_, plan_for(tasks, arrays.levels, arrays.product), {}, model_.is_odps() ? 0 : split_layers};
    call.live = live_variables(call, derivations_);
    if (tasks.shape() == LaunchShape::cpu) {
      const std::size_t packs = (call.profiles + ProfileLanes::size - 1) / ProfileLanes::size;
      return tasks.on_workers("geokos::crtm::all_steps", packs, [&](int worker, std::size_t pack) {
        run_on_this_thread(call, pack * ProfileLanes::size,
                           scratch + worker * call.plan.entries * sizeof(ProfileLanes));
      });
    }
    const std::size_t chunk = lanes_in_flight(tasks, call.plan, call.profiles);
    const Line<OneLane> memory{reinterpret_cast<OneLane*>(scratch), static_cast<std::ptrdiff_t>(chunk)};
    for (std::size_t first = 0; first < call.profiles; first += chunk) {
      run_steps(call, ByLaunches<Exec>{
                          tasks, call, {first, 1, memory, call.plan.length}, std::min(chunk, call.profiles - first)});
    }
  }

 private:
  [[nodiscard]] ScratchPlan plan_for(const Tasks<Exec>& tasks, int levels, Product product) const {
    const bool is_gpu_shape = tasks.shape() == LaunchShape::gpu;
    return {model_, product, levels, is_gpu_shape, is_gpu_shape ? 1 : ProfileLanes::size};
  }

  /// A GPU's lines begin at whole sectors.
  [[nodiscard]] std::size_t lanes_in_flight(const Tasks<Exec>& tasks, const ScratchPlan& plan,
                                            std::size_t profiles) const {
    const std::size_t group = tasks.shape() == LaunchShape::cpu ? ProfileLanes::size : 4;
    const std::size_t most =
        tasks.shape() == LaunchShape::cpu ? tasks.workers() : memory_bytes_ / (plan.entries * sizeof(double) * group);
    return group * std::max<std::size_t>(std::min(most, (profiles + group - 1) / group), 1);
  }

  Launch launch_;
  std::size_t memory_bytes_;  ///< that the `gpu` shape's scratch may take
  Uploads<Exec> uploads_;
  std::vector<Derivation> derivations_;
  Model model_{};
};

}  // namespace
}  // namespace crtm

template <class Exec>
std::unique_ptr<Engine<Exec>> make_crtm_engine(const Exec& exec, const Coefficients& coefficients,
                                               const Options& options) {
  return std::make_unique<crtm::CrtmEngine<Exec>>(exec, coefficients, options);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot take them
#define GEOKOS_INSTANTIATE_CRTM(Exec) \
  template std::unique_ptr<Engine<Exec>> make_crtm_engine(const Exec&, const Coefficients&, const Options&);
// NOLINTEND(bugprone-macro-parentheses)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_CRTM)

}  // namespace geokos::rtm
