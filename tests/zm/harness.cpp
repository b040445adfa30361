#include "harness.hpp"

#include <cstring>

#include "geokos/zm.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

constexpr char rubbish = '\xff';  // NaN as a double, -1 as an int

}  // namespace

template <class Exec>
struct Step<Exec>::State {
  using Bytes = Kokkos::View<char*, typename Exec::memory_space>;

  Exec exec;
  zm::Params params;
  StepOptions options;
  Grid grid;
  std::map<const void*, Bytes> storage{};
  Bytes scratch = to_device<Exec>(
      std::vector<char>(zm::workspace_bytes(exec, grid.columns, grid.levels, options.launch) + 1, rubbish));
  Workspace<Exec> workspace{scratch.data() + 1, scratch.size() - 1};
  Kokkos::View<int*, typename Exec::memory_space> is_dry{};

  zm::Plume<Exec> plume{};
  zm::ConvectionInputs<Exec> convection_in{};
  zm::ConvectionOutputs<Exec> convection{};
  zm::EvaporationInputs<Exec> evaporation_in{};
  zm::EvaporationOutputs<Exec> evaporation{};
  zm::MomentumInputs<Exec> momentum_in{};
  zm::MomentumOutputs<Exec> momentum{};
  zm::TracerInputs<Exec> tracers_in{};
  zm::TracerOutputs<Exec> tracers{};

  [[nodiscard]] std::size_t leading() const { return grid.columns + options.padding; }
  [[nodiscard]] std::size_t rows(const FieldInfo& info) const {
    return grid.rows(info.extent) * grid.planes(info.extent);
  }

  /// The field starts one element into its memory, so that it is not aligned.
  template <class View>
  void allocate(const FieldInfo& info, View& field, const Arrays& inputs) {
    using Value = typename View::non_const_value_type;
    const auto given = inputs.values.find(info.name);
    const bool is_input = std::is_const_v<typename View::value_type>;
    const bool is_wanted = info.presence == Presence::required || options.diagnostics ||
                           (params.has_mesoscale() && info.name.starts_with("mesoscale"));
    if (is_input ? given == inputs.values.end() : !is_wanted) return;
    std::vector<char> host((1 + leading() * rows(info)) * sizeof(Value), rubbish);
    for (std::size_t row = 0; is_input && grid.columns > 0 && row < rows(info); ++row) {
      std::memcpy(&host[(1 + row * leading()) * sizeof(Value)], &given->second[row * grid.columns],
                  grid.columns * sizeof(double));
    }
    const Bytes memory = storage[&field] = to_device<Exec>(host);
    wrap_field(field, reinterpret_cast<Value*>(memory.data()) + 1, info, grid, leading());
  }

  template <class View>
  void fetch(const FieldInfo& info, const View& field, Arrays& results, std::vector<zm::ColumnStatus>& status) const {
    using Value = typename View::value_type;
    if (storage.count(&field) == 0) return;
    const std::vector<char> host = to_host(storage.at(&field));
    const std::vector<char> untouched(sizeof(Value), rubbish);
    if constexpr (!std::is_same_v<Value, zm::ColumnStatus>) results.values[std::string(info.name)] = {};
    for (std::size_t i = 0; i < host.size() / sizeof(Value); ++i) {
      Value value;
      std::memcpy(&value, &host[i * sizeof(Value)], sizeof(Value));
      if (i == 0 || (i - 1) % leading() >= grid.columns) {
        ASSERT_EQ(std::memcmp(&host[i * sizeof(Value)], untouched.data(), sizeof(Value)), 0)
            << "the padding of " << info.name;
      } else if constexpr (std::is_same_v<Value, zm::ColumnStatus>) {
        status.push_back(value);
      } else {
        results.values.find(info.name)->second.push_back(value);
      }
    }
  }

  template <class... Structs>
  void allocate_all(const Arrays& inputs, Structs&... structs) {
    const auto visit = [&](const FieldInfo& info, auto& field) { this->allocate(info, field, inputs); };
    (Structs::for_each(structs, visit), ...);
  }

  template <class Struct>
  void fetch_all(const Struct& fields, Arrays& results, std::vector<zm::ColumnStatus>& status) const {
    Struct::for_each(fields,
                     [&](const FieldInfo& info, const auto& field) { this->fetch(info, field, results, status); });
  }
};

template <class Exec>
Step<Exec>::Step(const Exec& exec, const zm::Params& params, const Arrays& inputs, const StepOptions& options)
    : state_(new State{exec, params, options, {inputs.columns, inputs.levels, inputs.tracers}}) {
  State& s = *state_;
  s.allocate_all(inputs, s.plume, s.convection_in, s.convection, s.evaporation_in, s.evaporation, s.momentum_in,
                 s.momentum, s.tracers_in, s.tracers);
  s.evaporation_in.convective_heating = s.convection.convective_heating;
  s.evaporation_in.convective_moistening = s.convection.convective_moistening;
  s.evaporation_in.mesoscale_heating = s.convection.mesoscale_heating;
  s.evaporation_in.mesoscale_moistening = s.convection.mesoscale_moistening;
  std::vector<int> is_dry(inputs.tracers);
  for (std::size_t tracer = 0; tracer < is_dry.size(); ++tracer) is_dry[tracer] = tracer % 3 == 2 ? 0 : 1;
  s.is_dry = to_device<Exec>(is_dry);
  s.tracers_in.tracer_is_dry = Field<const int*, Exec>(s.is_dry.data(), is_dry.size());
}

template <class Exec>
Step<Exec>::~Step() = default;

template <class Exec>
void Step<Exec>::run() {
  State& s = *state_;
  zm::convect(s.exec, s.params, s.convection_in, s.plume, s.convection, s.workspace, s.options.launch);
  zm::evaporate(s.exec, s.params, s.evaporation_in, s.plume, s.evaporation, s.workspace, s.options.launch);
  zm::transport_momentum(s.exec, s.params, s.momentum_in, s.plume, s.momentum, s.workspace, s.options.launch);
  zm::transport_tracers(s.exec, s.params, s.tracers_in, s.plume, s.tracers, s.workspace, s.options.launch);
}

template <class Exec>
Arrays Step<Exec>::results() const {
  const State& s = *state_;
  Arrays results{s.grid.columns, s.grid.levels, s.grid.tracers, {}, {}, {}, {}, {}};
  s.fetch_all(s.plume, results, results.convection);
  s.fetch_all(s.convection, results, results.convection);
  s.fetch_all(s.evaporation, results, results.evaporation);
  s.fetch_all(s.momentum, results, results.momentum);
  s.fetch_all(s.tracers, results, results.transport);
  return results;
}

#define GEOKOS_INSTANTIATE(Exec) template class Step<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)

}  // namespace geokos::test
