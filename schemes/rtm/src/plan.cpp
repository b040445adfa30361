#include "geokos/core/buffer.hpp"
#include "geokos/rtm.hpp"
#include "retrieval.hpp"
#include "sea_tables.hpp"

namespace geokos::rtm {
namespace {

template <class Arrays>
auto layouts_of(const Arrays& arrays) {
  std::array<Layout, Arrays::members().size()> layouts;
  std::ranges::transform(Arrays::members(), layouts.begin(), [&](auto member) { return (arrays.*member).layout(); });
  return layouts;
}

struct FillIdle {
  IdleDerivative derivative;
  Strided<Status> status;

  GEOKOS_INLINE void operator()(std::size_t place, std::size_t profile) const {
    derivative.array(profile, place / derivative.inner, place % derivative.inner) =
        status(profile).fault == Fault::none ? 0 : NAN;
  }
};

/// The sine of the scan angle over that of the zenith angle. CRTM's files have no height, and CRTM takes 800 km.
double scan_per_zenith(const Coefficients& coefficients) {
  return coefficients.crtm ? 6370.0 / 7170 : 6371 / (6371 + coefficients.satellite_height);
}

}  // namespace

template <class Exec>
struct Plan<Exec>::State {
  Exec exec;
  Options options;  ///< with its channels chosen
  Expectations expected{};
  std::unique_ptr<Engine<Exec>> engine{};
  Uploads<Exec> uploads{};

  [[nodiscard]] CheckedArrays take(std::string_view caller, const Batch& batch, Arguments arguments) const {
    arguments.inputs = layouts_of(batch.profiles);
    arguments.results = layouts_of(batch.results);
    arguments.status = batch.status.layout();
    return take_arrays(caller, expected, arguments);
  }

  void run(std::string_view caller, const Exec& on, const Batch& batch, const Arguments& arguments,
           Workspace<Exec>& workspace) const {
    const auto [arrays, idle] = take(caller, batch, arguments);
    if (arrays.profiles == 0) return;
    const DefaultFloatingPoint environment;
    typename Workspace<Exec>::Frame frame(workspace);
    const std::size_t bytes = engine->bytes(on, arrays.profiles, arrays.levels, arrays.product);
    engine->enqueue(on, arrays, reinterpret_cast<std::byte*>(frame.template take<char*>("geokos::rtm", bytes).data()));
    for (const IdleDerivative& derivative : idle) {
      if (!derivative.array) continue;
      Tasks(on, options.launch)
          .each("geokos::rtm::fill_idle", static_cast<std::size_t>(derivative.middle) * derivative.inner,
                arrays.profiles, FillIdle{derivative, arrays.status});
    }
  }
};

template <class Exec>
Plan<Exec>::Plan(const Exec& exec, const Coefficients& coefficients, const Options& options)
    : state_(new State{exec, options}) {
  const DefaultFloatingPoint environment;
  State& s = *state_;
  s.options.channels = choose_channels(coefficients, options.channels);
  const Uses uses = rtm::input_uses(coefficients, s.options);
  const bool is_crtms = coefficients.crtm != nullptr;
  s.engine = (is_crtms ? make_crtm_engine<Exec> : make_rttov_engine<Exec>)(exec, coefficients, s.options);
  const std::size_t padded = s.engine->padded_channels();
  const Surface surface{coefficients.sensor == Sensor::microwave,
                        options.switches.sea_surface,
                        options.sea_slant_transmittance.value_or(!is_crtms),
                        scan_per_zenith(coefficients),
                        {s.uploads.add(exec, sea_table(coefficients, s.options, padded)), padded}};
  s.expected = {uses,
                {},
                is_crtms,
                options.level_order,
                static_cast<int>(channels().size()),
                static_cast<int>(coefficients.layers()),
                static_cast<int>(predictor_count()),
                surface};
  s.expected.matters.fill(true);
  for (const Input gas : trace_gases) s.expected.matters.at(static_cast<std::size_t>(gas)) = absorbs(coefficients, gas);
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
  return state_->engine->predictor_count();
}

template <class Exec>
const Uses& Plan<Exec>::input_uses() const {
  return state_->expected.uses;
}

template <class Exec>
std::size_t Plan<Exec>::workspace_bytes(std::size_t profiles, std::size_t levels, bool derivatives) const {
  check_levels(levels);
  std::size_t most = 0;
  for (const Product product : {Product::forward, Product::jacobian, Product::tangent_linear, Product::adjoint}) {
    if (derivatives || product == Product::forward)
      most = std::max(most, state_->engine->bytes(state_->exec, profiles, levels, product));
  }
  return footprint<char>(most);
}

template <class Exec>
std::size_t Plan<Exec>::retrieval_workspace_bytes(std::size_t profiles, std::size_t levels) const {
  const std::size_t forward = workspace_bytes(profiles, levels);
  const Tasks tasks(state_->exec, state_->options.launch);
  return std::max(forward, retrieval_bytes(tasks, *state_->engine, profiles, levels, channels().size()));
}

template <class Exec>
void Plan<Exec>::retrieve(const Exec& exec, const Batch& batch, const BackgroundErrors& errors,
                          const Analysis<Out>& analysis, Workspace<Exec>& workspace) const {
  const DefaultFloatingPoint environment;
  Retrieval retrieval{state_->take("retrieve", batch, {Product::forward}).arrays, errors};
  for (std::size_t n = 0; n < analysis_count; ++n)
    retrieval.analysis.at(n) = take_result("retrieve", state_->expected, retrieval.background, analysis_infos.at(n),
                                           nth(analysis, n).layout());
  retrieval.check();
  if (retrieval.background.profiles == 0) return;
  workspace.require("geokos::rtm::Plan::retrieve",
                    retrieval_workspace_bytes(retrieval.background.profiles, retrieval.background.levels));
  forward(exec, batch, workspace);
  run_retrieval(Tasks(exec, state_->options.launch), *state_->engine, retrieval, workspace);
}

template <class Exec>
void Plan<Exec>::forward(const Exec& exec, const Batch& batch, Workspace<Exec>& workspace) const {
  state_->run("forward", exec, batch, {Product::forward}, workspace);
}

template <class Exec>
void Plan<Exec>::jacobian(const Exec& exec, const Batch& batch, const Variables<Out>& jacobians,
                          Workspace<Exec>& workspace) const {
  state_->run("jacobian", exec, batch, {.product = Product::jacobian, .variables = layouts_of(jacobians)}, workspace);
}

template <class Exec>
void Plan<Exec>::tangent_linear(const Exec& exec, const Batch& batch, const Variables<In>& increments,
                                const Out& change, Workspace<Exec>& workspace) const {
  state_->run("tangent_linear", exec, batch,
              {.product = Product::tangent_linear, .variables = layouts_of(increments), .of_channels = change.layout()},
              workspace);
}

template <class Exec>
void Plan<Exec>::adjoint(const Exec& exec, const Batch& batch, const In& weights, const Variables<Out>& gradients,
                         Workspace<Exec>& workspace) const {
  state_->run("adjoint", exec, batch,
              {.product = Product::adjoint, .variables = layouts_of(gradients), .of_channels = weights.layout()},
              workspace);
}

#define GEOKOS_INSTANTIATE_RTM(Exec) template class Plan<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RTM)

}  // namespace geokos::rtm
