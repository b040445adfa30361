#include "geokos/core/buffer.hpp"
#include "geokos/rtm.hpp"
#include "schedule.hpp"

namespace geokos::rtm {
namespace {

template <class Arrays>
auto layouts_of(const Arrays& arrays) {
  std::array<Layout, Arrays::members().size()> layouts;
  std::ranges::transform(Arrays::members(), layouts.begin(), [&](auto member) { return (arrays.*member).layout(); });
  return layouts;
}

}  // namespace

template <class Exec>
struct Plan<Exec>::State {
  Exec exec;
  Options options;  ///< with its channels chosen
  Tiling tiling{};
  Uploads<Exec> uploads{};
  Model model{};
  std::vector<Segment> segments{};

  [[nodiscard]] Schedule<Exec> schedule(const Exec& on, std::size_t profiles, std::size_t levels,
                                        bool derivatives) const {
    return {Tasks(on, options.launch), model, segments, options.method, tiling, profiles, levels, derivatives};
  }

  void run(const Exec& on, const Batch& batch, Arguments arguments, Workspace<Exec>& workspace) const {
    arguments.inputs = layouts_of(batch.profiles);
    arguments.results = layouts_of(batch.results);
    arguments.status = batch.status.layout();
    const Call call = make_call(model, options.level_order, arguments);
    if (call.profiles == 0) return;
    const DefaultFloatingPoint environment;
    const Schedule<Exec> plan = schedule(on, call.profiles, call.levels, call.product != Product::forward);
    typename Workspace<Exec>::Frame frame(workspace);
    enqueue(plan, call, reinterpret_cast<std::byte*>(frame.template take<char*>("geokos::rtm", plan.bytes()).data()));
  }
};

template <class Exec>
Plan<Exec>::Plan(const Exec& exec, const Coefficients& coefficients, const Options& options)
    : state_(new State{exec, options}) {
  const DefaultFloatingPoint environment;
  State& s = *state_;
  s.options.channels = choose_channels(coefficients, options.channels);
  const auto count = static_cast<int>(channels().size());
  s.tiling = Tiling::choose(Tasks(exec, options.launch), count, options);
  const int width = s.tiling.tile_width;
  const int tiles_in_a_panel = options.method == Method::gemv ? (count + width - 1) / width : 1;
  const Tables tables(coefficients, channels(), options, tiles_in_a_panel * width);
  s.model = tables.model;
  s.segments = tables.program.segments;
  s.model.operations = s.uploads.add(exec, tables.program.operations);
  s.model.predictors = s.uploads.add(exec, tables.program.columns);
  s.model.slopes = s.uploads.add(exec, tables.program.slopes);
  s.model.segments = s.uploads.add(exec, tables.program.segments);
  s.model.climates = {s.uploads.add(exec, tables.climates), tables.climates.size() / climate::rows};
  s.model.spectra = s.uploads.add(exec, tables.spectra);
  s.model.coefficients = s.uploads.add(exec, tables.coefficients);
}

template <class Exec>
Plan<Exec>::Plan(Plan&&) noexcept = default;
template <class Exec>
Plan<Exec>& Plan<Exec>::operator=(Plan&&) noexcept = default;
template <class Exec>
Plan<Exec>::~Plan() = default;

template <class Exec>
const std::vector<std::size_t>& Plan<Exec>::channels() const {
  return state_->options.channels;
}

template <class Exec>
std::size_t Plan<Exec>::predictor_count() const {
  return state_->model.columns;
}

template <class Exec>
std::size_t Plan<Exec>::workspace_bytes(std::size_t profiles, std::size_t levels, bool derivatives) const {
  check_levels(levels);
  const auto bytes = [&](bool with) { return state_->schedule(state_->exec, profiles, levels, with).bytes(); };
  return footprint<char>(std::max(bytes(false), bytes(derivatives)));
}

template <class Exec>
void Plan<Exec>::forward(const Exec& exec, const Batch& batch, Workspace<Exec>& workspace) const {
  state_->run(exec, batch, {Product::forward}, workspace);
}

template <class Exec>
void Plan<Exec>::jacobian(const Exec& exec, const Batch& batch, const Variables<Out>& jacobians,
                          Workspace<Exec>& workspace) const {
  state_->run(exec, batch, {.product = Product::jacobian, .variables = layouts_of(jacobians)}, workspace);
}

template <class Exec>
void Plan<Exec>::tangent_linear(const Exec& exec, const Batch& batch, const Variables<In>& increments,
                                const Out& change, Workspace<Exec>& workspace) const {
  state_->run(exec, batch,
              {.product = Product::tangent_linear, .variables = layouts_of(increments), .of_channels = change.layout()},
              workspace);
}

template <class Exec>
void Plan<Exec>::adjoint(const Exec& exec, const Batch& batch, const In& weights, const Variables<Out>& gradients,
                         Workspace<Exec>& workspace) const {
  state_->run(exec, batch,
              {.product = Product::adjoint, .variables = layouts_of(gradients), .of_channels = weights.layout()},
              workspace);
}

#define GEOKOS_INSTANTIATE_RTM(Exec) template class Plan<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RTM)

}  // namespace geokos::rtm
