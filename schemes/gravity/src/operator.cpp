#include "choice.hpp"
#include "geokos/core/fft.hpp"
#include "nodes.hpp"

namespace geokos::gravity {
namespace {

/// Combines the sums into one field. `combination` names columns of the table of sums, not the sums' own numbers.
struct MakeComponent {
  Combination combination;
  Table<const double> sums;
  double* field;

  GEOKOS_INLINE void operator()(std::size_t station, std::size_t /*row*/) const {
    double total = 0;
    for (int n = 0; n < combination.count; ++n)
      total = std::fma(combination.factors[n], sums(station, combination.sums[n]), total);
    field[station] = std::isnan(total) ? NAN : total;  // back ends differ in the NaN that arithmetic gives
  }
};

struct SpreadResidual {
  Combination combination;
  const double* residual;
  Table<double> sums;

  GEOKOS_INLINE void operator()(std::size_t station, std::size_t /*row*/) const {
    for (int n = 0; n < combination.count; ++n)
      sums(station, combination.sums[n]) += combination.factors[n] * residual[station];
  }
};

struct KeepActive {
  const std::uint8_t* active;
  const double* from;
  double* to;
  GEOKOS_INLINE void operator()(std::size_t cell, std::size_t /*row*/) const {
    to[cell] = active[cell] != 0 ? from[cell] : 0;
  }
};

template <class View>
void require_extents(const char* caller, const char* name, const View& view, std::size_t items, std::size_t columns) {
  if (view.extent(0) != items || view.extent(1) != columns) {
    fail(caller, ": ", name, " has extents (", view.extent(0), ", ", view.extent(1), "); expected (", items, ", ",
         columns, ")");
  }
  if (view.data() == nullptr && view.size() > 0) fail(caller, ": ", name, " is a null pointer");
}

template <class View>
auto column_of(const View& view, std::size_t column) {
  return view.data() + column * view.stride(1);
}

template <class Exec>
SummationPointer<Exec> make_summation(Method method, const Tasks<Exec>& tasks, const Problem& problem) {
  if (problem.stations.empty() || cell_count(problem.model) == 0) return nullptr;
  if (method == Method::direct) return make_direct_sum(tasks, problem);
  if (method == Method::tree) return make_tree(tasks, problem);
  return through_nodes(tasks, problem,
                       method == Method::fft ? make_convolution(tasks, problem) : make_node_sum(tasks, problem));
}

}  // namespace

template <class Exec>
struct Operator<Exec>::State {
  Request request;
  std::size_t cells, stations;
  Sums sums;
  std::vector<Combination> combinations{};  ///< with the sums' own numbers
  Buffer<std::uint8_t, Exec> active{};
  SummationPointer<Exec> summation{};  ///< none if there is nothing to sum

  Call<Exec> call(const Exec& exec, Workspace<Exec>& workspace, const std::function<void()>& checkpoint) const {
    return {{exec, request.launch}, workspace, checkpoint ? checkpoint : request.checkpoint, request.progress};
  }
  /// `weights` has a factor for each channel.
  void transpose(const char* caller, const Call<Exec>& call, const Field<const double**, Exec>& residuals,
                 const Weights::Values& weights, const Field<double*, Exec>& gradient) const;
};

template <class Exec>
Operator<Exec>::Operator(const Exec& exec, const Model& model, std::span<const Point> stations, const Request& request,
                         const OperatorOptions& options) {
  const DefaultFloatingPoint environment;
  if (!request.directions.empty() || std::ranges::any_of(request.components, is_magnetic_gradient))
    fail(
        "geokos::gravity: an operator has no magnetic gradients and no directions of boreholes; expected compute or "
        "invert for them");
  const Problem problem = make_problem(model, stations, request, options);
  state_.reset(new State{request, cell_count(model), stations.size(), problem.sums});
  const auto* mesh = std::get_if<Mesh>(&model);
  const SourceCounts counts{state_->cells - std::ranges::count(options.active, 0),
                            mesh != nullptr ? MeshSize(*mesh).nodes() : 0};
  state_->request.method = rank_methods(request.method, problem, counts, Fft<Exec>::why_unavailable())[0].method;
  for (const Component component : request.components)
    state_->combinations.push_back(combination_for(component, request.main_field));
  state_->active = {exec, options.active};
  state_->summation = make_summation(method(), Tasks(exec, request.launch), problem);
}

template <class Exec>
Operator<Exec>::Operator(Operator&&) noexcept = default;
template <class Exec>
Operator<Exec>& Operator<Exec>::operator=(Operator&&) noexcept = default;
template <class Exec>
Operator<Exec>::~Operator() = default;

template <class Exec>
Method Operator<Exec>::method() const {
  return state_->request.method;
}

template <class Exec>
std::size_t Operator<Exec>::workspace_bytes() const {
  const State& s = *state_;
  return footprint<double>(padded(s.stations) * s.sums.size()) +
         footprint<double>(s.active.size()) * s.sums.channel_count() +
         (s.summation ? s.summation->workspace_bytes() : 0);
}

template <class Exec>
void Operator<Exec>::forward(const Exec& exec, const Sources<Exec>& sources, const Field<double**, Exec>& fields,
                             Workspace<Exec>& workspace, const std::function<void()>& checkpoint) const {
  constexpr const char* caller = "geokos::gravity::Operator::forward";
  const State& s = *state_;
  Weights weights;
  if (s.sums.uses(0)) {
    require_extents(caller, "density", sources.density, s.cells, 1);
    weights.channel[0] = sources.density.data();
  }
  if (s.sums.is_magnetic()) {
    require_extents(caller, "magnetization", sources.magnetization, s.cells, 3);
    for (int axis = 0; axis < 3; ++axis) weights.channel[1 + axis] = column_of(sources.magnetization, axis);
  }
  require_extents(caller, "fields", fields, s.stations, s.combinations.size());
  workspace.require(caller, workspace_bytes());

  const DefaultFloatingPoint environment;
  const Call<Exec> call = s.call(exec, workspace, checkpoint);
  Scratch scratch(call);
  for (const double*& channel : weights.channel) {
    if (channel == nullptr || s.active.size() == 0) continue;
    double* const kept = scratch.take(s.cells).data;
    call.tasks.each("geokos::gravity::keep_active", s.cells, 1, KeepActive{s.active.data(), channel, kept});
    channel = kept;
  }
  const Table<double> sums = scratch.take(padded(s.stations), s.sums.size());
  s.summation ? s.summation->forward(call, weights, sums) : clear(call, sums, s.sums.size());
  for (std::size_t c = 0; c < s.combinations.size(); ++c) {
    Combination columns = s.combinations[c];
    for (int n = 0; n < columns.count; ++n) columns.sums[n] = s.sums.column(columns.sums[n]);
    call.tasks.each("geokos::gravity::make_component", s.stations, 1,
                    MakeComponent{columns, sums, column_of(fields, c)});
  }
}

template <class Exec>
void Operator<Exec>::State::transpose(const char* caller, const Call<Exec>& call,
                                      const Field<const double**, Exec>& residuals, const Weights::Values& weights,
                                      const Field<double*, Exec>& gradient) const {
  require_extents(caller, "residuals", residuals, stations, combinations.size());
  require_extents(caller, "gradient", gradient, cells, 1);
  const DefaultFloatingPoint environment;
  Scratch scratch(call);
  const Table<double> terms = scratch.take(padded(stations), sums.terms.size());
  clear(call, terms, sums.terms.size());
  for (std::size_t c = 0; c < combinations.size(); ++c) {
    Combination columns = combinations[c];
    for (int n = 0; n < columns.count; ++n) {
      columns.factors[n] *= weights[sum::channel(columns.sums[n])];
      columns.sums[n] = sums.terms.column(sum::term_of(columns.sums[n]));
    }
    call.tasks.each("geokos::gravity::spread_residual", stations, 1,
                    SpreadResidual{columns, column_of(residuals, c), terms});
  }
  summation ? summation->adjoint(call, terms, gradient.data()) : clear(call, {gradient.data(), cells}, 1);
  call.tasks.each("geokos::gravity::keep_active", active.size(), 1,
                  KeepActive{active.data(), gradient.data(), gradient.data()});
}

template <class Exec>
void Operator<Exec>::adjoint(const Exec& exec, const Field<const double**, Exec>& residuals,
                             const Field<double*, Exec>& gradient, Workspace<Exec>& workspace,
                             const std::function<void()>& checkpoint) const {
  constexpr const char* caller = "geokos::gravity::Operator::adjoint";
  if (state_->sums.is_magnetic()) fail(caller, ": the request has magnetic components; expected only those of density");
  workspace.require(caller, workspace_bytes());
  state_->transpose(caller, state_->call(exec, workspace, checkpoint), residuals, {1, 0, 0, 0}, gradient);
}

template <class Exec>
void Operator<Exec>::magnetic_adjoint(const Exec& exec, const Field<const double**, Exec>& residuals,
                                      const Point& along, const Field<double*, Exec>& gradient,
                                      Workspace<Exec>& workspace, const std::function<void()>& checkpoint) const {
  constexpr const char* caller = "geokos::gravity::Operator::magnetic_adjoint";
  if (state_->sums.uses(0)) fail(caller, ": the request has components of gravity; expected only magnetic ones");
  workspace.require(caller, workspace_bytes());
  state_->transpose(caller, state_->call(exec, workspace, checkpoint), residuals, {0, along[0], along[1], along[2]},
                    gradient);
}

#define GEOKOS_INSTANTIATE_OPERATOR(Exec) template class Operator<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_OPERATOR)

}  // namespace geokos::gravity
