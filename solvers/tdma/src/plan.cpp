#include "arrangement.hpp"
#include "band_copies.hpp"
#include "condition.hpp"
#include "factored.hpp"
#include "geokos/tdma.hpp"
#include "local.hpp"

namespace geokos::tdma {
namespace {

constexpr const char* solving = "geokos::tdma::Plan::solve";

/// Of the distinct matrices alone.
Arrangement arrange_factors(const Problem& problem, const PlacedMatrix& matrix) {
  Steps longest{};
  for (const Placed& array : {matrix.lower, matrix.diagonal, matrix.upper, matrix.shift}) {
    for (int axis = 0; axis < most_axes; ++axis)
      longest.at(axis) = std::max(longest.at(axis), std::abs(array.steps.at(axis)));
  }
  Arrangement order(problem, longest);
  order.keep_distinct(matrix);
  return order;
}

template <class Real>
StoredSteps<Real> stored_steps(Real* data, const Batch& matrices, Index slice, bool periodic, LaunchShape shape) {
  using T = ScalarPack<Real>;
  const int width = matrices.size() == 1 ? 1 : shape == LaunchShape::cpu ? LinePack<Real>::size : 32;
  StoredSteps<Real> stored{data, matrices, width, periodic ? Bordered<T>::Step::size : Thomas<T>::Step::size};
  stored.data += slice * stored.size();
  return stored;
}

template <class Real>
Index stored_size(const Arrangement& order, bool periodic, LaunchShape shape) {
  return order.slices() * stored_steps<Real>(nullptr, order.batch(), 0, periodic, shape).size();
}

template <class Real, class Exec>
Launcher<Exec, Real> launcher_for(const Exec& exec, const Launch& launch, const Arrangement& order, bool periodic) {
  return Launcher<Exec, Real>(exec, launch, order.batch().size(), order.batch().rows, periodic);
}

}  // namespace

template <class Exec, class Real>
Plan<Exec, Real>::Plan(const Exec& exec, const Problem& problem, const Launch& launch)
    : problem_(problem), launch_{shape_on(exec, launch), launch.max_threads} {
  check("geokos::tdma::Plan", problem);
  workspace_bytes_ =
      launcher_for<Real>(exec, launch_, Arrangement(problem), problem.periodic).workspace_bytes(problem.method);
}

template <class Exec, class Real>
std::size_t Plan<Exec, Real>::workspace_bytes(const Matrix<Exec, Real>& matrix) const {
  return workspace_bytes_ +
         BandCopies<Exec, Real>(problem_, Placement(solving, problem_).matrix(matrix), false).bytes();
}

template <class Exec, class Real>
void Plan<Exec, Real>::solve(const Exec& exec, const Matrix<Exec, Real>& matrix, const Sides& sides,
                             Workspace<Exec>& workspace) const {
  const Placement place(solving, problem_);
  const PlacedSides unknowns = place.sides(sides);
  const PlacedMatrix given = place.matrix(matrix);
  place.check_apart(unknowns.solution, {given.lower, given.diagonal, given.upper, given.shift});
  const BandCopies<Exec, Real> copies(problem_, given, false);
  workspace.require(solving, workspace_bytes_ + copies.bytes());
  Frame frame(workspace);
  const PlacedMatrix bands = copies.make(exec, frame);
  const Arrangement order = arrange(problem_, bands, unknowns);
  for (Index slice = 0; slice < order.slices(); ++slice)
    Local<Exec, Real>::solve(exec, launch_, problem_.method, order.systems<Real>(bands, unknowns, slice), workspace);
}

template <class Exec, class Real>
std::size_t Plan<Exec, Real>::factor_bytes(const Matrix<Exec, Real>& matrix) const {
  const PlacedMatrix given = Placement("geokos::tdma::Plan::factor_bytes", problem_).matrix(matrix);
  return footprint<Real>(stored_size<Real>(arrange_factors(problem_, given), problem_.periodic, launch_.shape));
}

template <class Exec, class Real>
Factors<Exec, Real> Plan<Exec, Real>::factor(const Exec& exec, const Matrix<Exec, Real>& matrix, Frame& storage) const {
  constexpr const char* caller = "geokos::tdma::Plan::factor";
  if (problem_.method != Method::thomas) fail(caller, ": the plan's method is team; expected thomas");
  const bool periodic = problem_.periodic;
  const PlacedMatrix given = Placement(caller, problem_).matrix(matrix);
  Workspace<Exec>& workspace = storage.workspace();
  workspace.require(caller, factor_bytes(matrix) + workspace_bytes(matrix));
  const Arrangement order = arrange_factors(problem_, given);
  Factors<Exec, Real> factors;
  factors.problem_ = problem_;
  factors.matrices_ = {order.batch().systems, order.batch().planes, order.slices()};
  factors.lane_axis_ = order.lane_axis();
  factors.shape_ = launch_.shape;
  factors.values_ = storage.template take<Real*>(caller, stored_size<Real>(order, periodic, launch_.shape)).data();
  if (problem_.systems() == 0 || problem_.rows() == 0) return factors;

  const DefaultFloatingPoint environment;
  Frame frame(workspace);
  const PlacedMatrix bands = BandCopies<Exec, Real>(problem_, given, false).make(exec, frame);
  const auto launcher = launcher_for<Real>(exec, launch_, order, periodic);
  for (Index slice = 0; slice < order.slices(); ++slice) {
    const Coefficients<Real> lines = order.coefficients<Real>(bands, slice);
    const auto stored = stored_steps(factors.values_, order.batch(), slice, periodic, launch_.shape);
    const auto sweep = [&](auto method) {
      using Sweep = typename decltype(method)::type;
      launcher.sweep(caller, Sweep{order.batch(), {lines.lower, lines.diagonal, lines.upper}, lines.shift, stored},
                     workspace);
    };
    periodic ? sweep(std::type_identity<Factor<Real, Bordered>>()) : sweep(std::type_identity<Factor<Real, Thomas>>());
    const typename KeepFlagged<Real>::Source source{lines, stored, periodic, problem_.singular == Singular::pin};
    launcher.template with_pivoting<KeepFlagged<Real>>("geokos::tdma::keep_flagged", source, workspace);
  }
  return factors;
}

template <class Exec, class Real>
void Plan<Exec, Real>::solve(const Exec& exec, const Factors<Exec, Real>& factors, const Sides& sides,
                             Workspace<Exec>& workspace) const {
  if (factors.problem_ != problem_ || factors.shape_ != launch_.shape)
    fail(solving, ": the factors are empty or of another problem; expected those from this plan's factor()");
  if (workspace.is_free(factors.values_))
    fail(solving, ": the frame that held the factors has ended; expected it to outlive them");
  const PlacedSides unknowns = Placement(solving, problem_).sides(sides);
  workspace.require(solving, workspace_bytes_);
  const Batch matrices{factors.matrices_[0], factors.matrices_[1], static_cast<int>(problem_.rows())};
  const bool single = matrices.size() == 1, planes_share = !single && matrices.planes == 1;
  Arrangement order =
      single ? Arrangement(problem_, unknowns.solution.steps) : Arrangement(problem_, factors.lane_axis_);
  if (single) order.merge_planes({unknowns.rhs, unknowns.solution, unknowns.status, unknowns.residual});

  const DefaultFloatingPoint environment;
  const auto launcher = launcher_for<Real>(exec, launch_, order, problem_.periodic);
  for (Index slice = 0; slice < order.slices(); ++slice) {
    const FactoredSystems<Real> systems{order.unknowns<Real>(unknowns, slice),
                                        stored_steps(factors.values_, matrices, factors.matrices_[2] == 1 ? 0 : slice,
                                                     problem_.periodic, factors.shape_)};
    if (problem_.systems() == 0 || problem_.rows() == 0) {
      Local<Exec, Real>::mark_solved(exec, systems);
      continue;
    }
    with_parts(systems, [&](auto parts) {
      if (problem_.periodic) {
        launcher.sweep("geokos::tdma::apply_periodic", Apply<Real, Bordered, decltype(parts)::value>(systems),
                       workspace, planes_share);
      } else {
        launcher.sweep("geokos::tdma::apply", Apply<Real, Thomas, decltype(parts)::value>(systems), workspace,
                       planes_share);
      }
    });
    launcher.resolve(systems, workspace);
  }
}

template <class Exec, class Real>
void Plan<Exec, Real>::estimate_condition(const Exec& exec, const Matrix<Exec, Real>& matrix,
                                          const Array<Real, Exec>& condition, Workspace<Exec>& workspace) const {
  constexpr const char* caller = "geokos::tdma::Plan::estimate_condition";
  const Placement place(caller, problem_);
  const BandCopies<Exec, Real> copies(problem_, place.matrix(matrix), false);
  const PlacedSides results{{}, place.each("condition", condition.layout()), {}, {}, false};
  workspace.require(caller, workspace_bytes_ + copies.bytes());
  Frame frame(workspace);
  const PlacedMatrix bands = copies.make(exec, frame);
  const Arrangement order(problem_, bands.diagonal.steps);
  const DefaultFloatingPoint environment;
  for (Index slice = 0; slice < order.slices(); ++slice) {
    launcher_for<Real>(exec, launch_, order, problem_.periodic)
        .template with_pivoting<EstimateConditions<Real>>("geokos::tdma::condition",
                                                          order.systems<Real>(bands, results, slice), workspace);
  }
}

#define GEOKOS_INSTANTIATE(Exec)     \
  template class Plan<Exec, double>; \
  template class Plan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
