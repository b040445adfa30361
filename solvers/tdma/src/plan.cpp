#include "arrangement.hpp"
#include "condition.hpp"
#include "factored.hpp"
#include "geokos/tdma.hpp"
#include "launcher.hpp"
#include "local.hpp"

namespace geokos::tdma {
namespace {

/// The problem of the distinct matrices: without the axes over which all three coefficients are shared.
Problem distinct_matrices(const Problem& problem, const std::array<Strides, 3>& coefficients) {
  Problem matrices = problem;
  for (int axis = 0; axis < 3; ++axis) {
    const bool shared = std::ranges::all_of(coefficients, [&](const Strides& strides) { return strides[axis] == 0; });
    if (axis != problem.axis && shared) matrices.extents[axis] = std::min<std::size_t>(matrices.extents[axis], 1);
  }
  return matrices;
}

int lane_axis_of(const Problem& problem, const std::array<Strides, 3>& coefficients) {
  Strides longest{};
  for (const Strides& strides : coefficients) {
    for (int axis = 0; axis < 3; ++axis) longest[axis] = std::max(longest[axis], std::abs(strides[axis]));
  }
  return nearer_axis(problem, longest);
}

template <class Real>
StoredSteps<Real> stored_steps(Real* data, const Problem& matrices, int lane_axis, LaunchShape shape) {
  using T = ScalarPack<Real>;
  const int width = matrices.systems() == 1 ? 1 : shape == LaunchShape::cpu ? LinePack<Real>::size : 32;
  return {data, Arrangement(matrices, lane_axis).batch(), width,
          matrices.periodic ? Bordered<T>::Step::size : Thomas<T>::Step::size};
}

}  // namespace

template <class Exec, class Real>
Plan<Exec, Real>::Plan(const Exec& exec, const Problem& problem, const Launch& launch)
    : problem_(problem), launch_{shape_on(exec, launch), launch.max_threads} {
  check("geokos::tdma::Plan", problem);
  workspace_bytes_ = Launcher<Exec, Real>(exec, launch_, problem.systems(), problem.rows(), problem.periodic)
                         .workspace_bytes(problem.method);
}

template <class Exec, class Real>
void Plan<Exec, Real>::solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Array<const Real, Exec>& rhs,
                             const Array<Real, Exec>& solution, const Array<Status, Exec>& status,
                             Workspace<Exec>& workspace) const {
  constexpr const char* caller = "geokos::tdma::Plan::solve";
  const Systems<Real> systems = arrange(caller, problem_, matrix, rhs, solution, status);
  workspace.require(caller, workspace_bytes_);
  Local<Exec, Real>::solve(exec, launch_, problem_.method, systems, workspace);
}

template <class Exec, class Real>
std::size_t Plan<Exec, Real>::factor_bytes(const Matrix<Exec, Real>& matrix) const {
  const auto strides = matrix_strides("geokos::tdma::Plan::factor_bytes", problem_, matrix);
  return footprint<Real>(
      stored_steps<Real>(nullptr, distinct_matrices(problem_, strides), lane_axis_of(problem_, strides), launch_.shape)
          .size());
}

template <class Exec, class Real>
Factors<Exec, Real> Plan<Exec, Real>::factor(const Exec& exec, const Matrix<Exec, Real>& matrix, Frame& storage) const {
  constexpr const char* caller = "geokos::tdma::Plan::factor";
  if (problem_.method != Method::thomas) fail(caller, ": the plan's method is team; expected thomas");
  const auto strides = matrix_strides(caller, problem_, matrix);
  storage.workspace().require(caller, factor_bytes(matrix) + workspace_bytes_);
  Factors<Exec, Real> factors;
  factors.problem_ = problem_;
  factors.matrices_ = distinct_matrices(problem_, strides);
  factors.lane_axis_ = lane_axis_of(problem_, strides);
  factors.shape_ = launch_.shape;
  auto stored = stored_steps<Real>(nullptr, factors.matrices_, factors.lane_axis_, launch_.shape);
  stored.data = factors.values_ = storage.template take<Real*>(caller, stored.size()).data();
  if (problem_.systems() == 0 || problem_.rows() == 0) return factors;

  const DefaultFloatingPoint environment;
  const Arrangement order(factors.matrices_, factors.lane_axis_);
  const auto a = order.lines(matrix.lower, strides[0]);
  const auto b = order.lines(matrix.diagonal, strides[1]);
  const auto c = order.lines(matrix.upper, strides[2]);
  const Launcher<Exec, Real> launcher(exec, launch_, factors.matrices_.systems(), problem_.rows(), problem_.periodic);
  if (problem_.periodic) {
    launcher.sweep(caller, Factor<Real, Bordered>{order.batch(), {a, b, c}, stored}, storage.workspace());
  } else {
    launcher.sweep(caller, Factor<Real, Thomas>{order.batch(), {a, b, c}, stored}, storage.workspace());
  }
  return factors;
}

template <class Exec, class Real>
void Plan<Exec, Real>::solve(const Exec& exec, const Factors<Exec, Real>& factors, const Array<const Real, Exec>& rhs,
                             const Array<Real, Exec>& solution, const Array<Status, Exec>& status,
                             Workspace<Exec>& workspace) const {
  constexpr const char* caller = "geokos::tdma::Plan::solve";
  if (factors.problem_ != problem_ || factors.shape_ != launch_.shape)
    fail(caller, ": the factors are empty or of another problem; expected those from this plan's factor()");
  if (workspace.is_free(factors.values_))
    fail(caller, ": the frame that held the factors has ended; expected it to outlive them");
  const Strides x = solution_strides(caller, problem_, solution.layout(), rhs.layout());
  const Strides d = rhs_strides(caller, problem_, rhs.layout());
  const Strides flags = status_strides(caller, problem_, status.layout());
  workspace.require(caller, workspace_bytes_);
  const bool single = factors.matrices_.systems() == 1;
  Arrangement order(problem_, single ? nearer_axis(problem_, x) : factors.lane_axis_);
  if (single) order.merge_planes({d, x, flags});
  const FactoredSystems<Real> systems{
      order.batch(),
      stored_steps(factors.values_, factors.matrices_, factors.lane_axis_, factors.shape_),
      order.lines(rhs, d),
      order.lines(solution, x),
      order.lines(status, flags),
      problem_.periodic};
  if (problem_.systems() == 0 || problem_.rows() == 0)
    return Local<Exec, Real>::mark_solved(exec, systems.batch, systems.status);

  const DefaultFloatingPoint environment;
  const Launcher<Exec, Real> launcher(exec, launch_, problem_.systems(), problem_.rows(), problem_.periodic);
  const bool planes_share = !single && systems.stored.matrices.planes == 1;
  if (problem_.periodic) {
    launcher.sweep("geokos::tdma::apply_periodic", Apply<Real, Bordered>(systems), workspace, planes_share);
  } else {
    launcher.sweep("geokos::tdma::apply", Apply<Real, Thomas>(systems), workspace, planes_share);
  }
  launcher.resolve(systems, workspace);
}

template <class Exec, class Real>
void Plan<Exec, Real>::estimate_condition(const Exec& exec, const Matrix<Exec, Real>& matrix,
                                          const Array<Real, Exec>& condition, Workspace<Exec>& workspace) const {
  constexpr const char* caller = "geokos::tdma::Plan::estimate_condition";
  const auto [a, b, c] = matrix_strides(caller, problem_, matrix);
  const Strides each = status_strides(caller, problem_, condition.layout(), "condition");
  workspace.require(caller, workspace_bytes_);
  const Arrangement order(problem_, nearer_axis(problem_, b));
  const Systems<Real> systems{order.batch(),
                              order.lines(matrix.lower, a),
                              order.lines(matrix.diagonal, b),
                              order.lines(matrix.upper, c),
                              {},
                              order.lines(condition, each),
                              {},
                              {},
                              problem_.periodic};
  const DefaultFloatingPoint environment;
  Launcher<Exec, Real>(exec, launch_, problem_.systems(), problem_.rows(), problem_.periodic)
      .template with_pivoting<EstimateConditions<Real>>("geokos::tdma::condition", systems, workspace);
}

#define GEOKOS_INSTANTIATE(Exec)     \
  template class Plan<Exec, double>; \
  template class Plan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
