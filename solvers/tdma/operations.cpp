// Tridiagonal solves: at once, with factors that are kept, or over MPI ranks. Wider bands are solved at once.

#include <climits>

#include "geokos/tdma/banded.hpp"
#include "geokos/tdma/distributed.hpp"
#include "operation_arrays.hpp"

namespace geokos::c {
namespace {

bool has_complex_sides(Arguments& arguments) { return is_complex(right_hand_sides(arguments).type); }

bool has_complex_matrix(Arguments& arguments) {
  return std::ranges::any_of(coefficient_names, [&](std::string_view name) {
    const Argument* found = arguments.find(name);
    return found != nullptr && is_complex(found->type);
  });
}

std::unique_lock<std::mutex> lock_for(const tdma::Problem& problem) {
  return problem.method == tdma::Method::team ? guest::lock_shared_scratch() : std::unique_lock<std::mutex>();
}

template <class Real, class Exec>
void solve_at_once(Call<Exec>& call) {
  const tdma::Problem problem = read_problem(call.arguments, right_hand_sides(call.arguments).shape, call.index_base);
  const tdma::Plan<Exec, Real> plan(call.exec, problem, call.session.launch);
  const auto matrix = take_matrix<Real>(call);
  Unknowns<Exec, Real> x(call, problem.system_extents(), plan.workspace_bytes(matrix),
                         has_complex_sides(call.arguments));
  const std::optional<Region> condition = x.for_each_system("condition", type_code<Real>);
  const tdma::Sides sides = x.sides(problem);
  const auto lock = lock_for(problem);
  plan.solve(call.exec, matrix, sides, x.workspace);
  if (condition) plan.estimate_condition(call.exec, matrix, as_array<Real, Exec>(condition), x.workspace);
  x.report();
}

tdma::BandedProblem read_banded_problem(Arguments& arguments, const Shape& shape, int base) {
  const std::optional<int> block_axis = read_axis(arguments, "block_axis", shape.rank, base);
  tdma::Problem plain = read_problem(arguments, shape, base);
  if (plain.axis == block_axis && arguments.find("axis") == nullptr && plain.axis > 0) --plain.axis;
  if (plain.method != tdma::Method::thomas || plain.singular != tdma::Singular::fail ||
      arguments.find("condition") != nullptr || arguments.find("residual") != nullptr)
    fail(
        "the matrix is complex, pentadiagonal or of blocks; expected a real tridiagonal one with method, singular, "
        "condition or residual");
  return {
      plain.extents,           plain.axis,
      plain.periodic,          arguments.find("second_lower") != nullptr || arguments.find("second_upper") != nullptr,
      block_axis.value_or(-1), plain.fourth_extent};
}

template <class Real, class Number, class Exec>
void solve_bands(Call<Exec>& call) {
  constexpr bool is_complex = !std::is_same_v<Real, Number>;
  const Shape shape = right_hand_sides(call.arguments).shape;
  const tdma::BandedProblem problem = read_banded_problem(call.arguments, shape, call.index_base);
  const tdma::BandedPlan<Exec, Number> plan(call.exec, problem, call.session.launch);
  const auto take = [&](std::string_view name, bool is_required) {
    return take_coefficient<Number>(call, name, number_code<Real>(is_complex),
                                    is_required ? Presence::required : Presence::optional);
  };
  const tdma::Bands<Exec, Number> bands{take("lower", true),
                                        take("diagonal", true),
                                        take("upper", true),
                                        take("second_lower", problem.pentadiagonal),
                                        take("second_upper", problem.pentadiagonal),
                                        take("shift", false)};
  Extents systems(1);
  for (int axis = 0, n = 0; axis < shape.rank; ++axis) {
    if (axis != problem.axis && axis != problem.block_axis) systems.at(n++) = shape.extent(axis);
  }
  Unknowns<Exec, Real> x(call, systems, plan.workspace_bytes(), is_complex, problem.block_axis < 0 ? 1 : 2);
  call.arguments.refuse_unknown();
  plan.solve(call.exec, bands, as_array<const Number, Exec>(x.rhs), as_array<Number, Exec>(x.solution), x.status,
             x.workspace);
  x.report();
}

template <class Real, class Exec>
void solve_any(Call<Exec>& call) {
  Arguments& given = call.arguments;
  const bool is_wider = given.find("second_lower") != nullptr || given.find("second_upper") != nullptr ||
                        given.find("block_axis") != nullptr;
  if (has_complex_matrix(given) || (is_wider && has_complex_sides(given)))
    return solve_bands<Real, Kokkos::complex<Real>>(call);
  is_wider ? solve_bands<Real, Real>(call) : solve_at_once<Real>(call);
}

template <class Exec>
class TdmaPlan : public Plan {
 public:
  virtual void solve(Call<Exec>& call) = 0;
};

template <class Exec, class Real>
class KeptFactors final : public TdmaPlan<Exec> {
 public:
  KeptFactors(Call<Exec>& call, const tdma::Matrix<Exec, Real>& matrix)
      : problem_(read_problem(call.arguments, read_extents(call.arguments), call.index_base)),
        plan_(call.exec, problem_, call.session.launch),
        storage_(call.exec, plan_.factor_bytes(matrix) + plan_.workspace_bytes(matrix)),
        frame_(storage_) {
    call.arguments.refuse_unknown();
    factors_ = plan_.factor(call.exec, matrix, frame_);
  }

  void solve(Call<Exec>& call) override {
    if (std::is_same_v<Real, float> && !are_single(call.arguments))
      fail("the factors are of float32; expected right-hand sides of that type");
    Unknowns<Exec, Real> x(call, problem_.system_extents(), plan_.workspace_bytes(), has_complex_sides(call.arguments));
    plan_.solve(call.exec, factors_, x.sides(problem_), x.workspace);
    x.report();
  }

 private:
  tdma::Problem problem_;
  tdma::Plan<Exec, Real> plan_;
  Workspace<Exec> storage_;
  typename Workspace<Exec>::Frame frame_;
  tdma::Factors<Exec, Real> factors_;
};

/// A caller that has failed on its own rank must still make the collective call.
void raise_callers_fault(Arguments& arguments) {
  if (const auto fault = arguments.text("fault")) fail(*fault);
}

/// The ranks agree on any fault in their arguments before they communicate, so that none waits for ever.
template <class Exec, class Real>
class CutSystems final : public TdmaPlan<Exec> {
 public:
  CutSystems(Call<Exec>& call, const Ranks& ranks, const tdma::Problem& part, bool has_matrix)
      : own_(ranks), part_(part), plan_(call.exec, ranks, part, call.session.launch) {
    tdma::Matrix<Exec, Real> matrix;
    ranks.together([&] {
      if (has_matrix) {
        check_precision(call);
        matrix = take_matrix<Real>(call);
        frame_.emplace(storage_.emplace(call.exec, plan_.factor_bytes(matrix) + plan_.workspace_bytes()));
      }
      call.arguments.refuse_unknown();
    });
    if (has_matrix) factors_ = plan_.factor(call.exec, matrix, *frame_);
  }

  void solve(Call<Exec>& call) override {
    tdma::Matrix<Exec, Real> matrix;
    std::optional<Unknowns<Exec, Real>> x;
    tdma::Sides sides;
    own_.ranks().together([&] {
      raise_callers_fault(call.arguments);
      check_precision(call);
      if (!frame_) matrix = take_matrix<Real>(call);
      sides = x.emplace(call, part_.system_extents(), plan_.workspace_bytes(), has_complex_sides(call.arguments))
                  .sides(part_);
    });
    const auto lock = lock_for(part_);
    frame_ ? plan_.solve(call.exec, factors_, sides, x->workspace)
           : plan_.solve(call.exec, matrix, sides, x->workspace);
    x->report();
  }

 private:
  static void check_precision(Call<Exec>& call) {
    if (std::is_same_v<Real, float> && has_array(call.arguments, false))
      fail("the plan's precision is single; expected arrays of float32");
  }

  DuplicatedRanks own_;
  tdma::Problem part_;
  tdma::DistributedPlan<Exec, Real> plan_;
  std::optional<Workspace<Exec>> storage_;  ///< of the factors, if there are any
  std::optional<typename Workspace<Exec>::Frame> frame_;
  tdma::DistributedFactors<Exec, Real> factors_;
};

template <class Exec>
void solve_systems(Call<Exec>& call) {
  if (call.request.plan != nullptr)
    return call.template plan<TdmaPlan<Exec>>("none, tdma_factors or tdma_distributed").solve(call);
  are_single(call.arguments) ? solve_any<float>(call) : solve_any<double>(call);
}

template <class Exec>
void keep_factors(Call<Exec>& call) {
  if (are_single(call.arguments)) {
    call.request.made = std::make_unique<KeptFactors<Exec, float>>(call, take_matrix<float>(call));
  } else {
    call.request.made = std::make_unique<KeptFactors<Exec, double>>(call, take_matrix<double>(call));
  }
}

template <class Exec>
void cut_systems(Call<Exec>& call) {
  const std::optional<int> communicator = call.arguments.integer("communicator", INT_MIN, INT_MAX);
  if (!communicator) fail("communicator is missing; expected a Fortran handle, from MPI_Comm_c2f");
  const Ranks ranks(*communicator);
  tdma::Problem part;
  bool is_single = false, has_matrix = false;
  ranks.together([&] {
    raise_callers_fault(call.arguments);
    part = read_problem(call.arguments, read_extents(call.arguments), call.index_base);
    is_single = wants_single_precision(call.arguments);
    has_matrix = call.arguments.find("diagonal") != nullptr || call.arguments.find("shift") != nullptr;
  });
  if (const double count = ranks.sum(has_matrix ? 1 : 0); count != 0 && count != ranks.size())
    fail("only some ranks give a matrix to factor; expected all or none");
  const double singles = ranks.sum(is_single ? 1 : 0);
  if (singles != 0 && singles != ranks.size()) fail("precision differs between the ranks; expected the same on all");
  if (is_single) {
    call.request.made = std::make_unique<CutSystems<Exec, float>>(call, ranks, part, has_matrix);
  } else {
    call.request.made = std::make_unique<CutSystems<Exec, double>>(call, ranks, part, has_matrix);
  }
}

}  // namespace

Operations tdma_operations() {
  return {{"tdma_solve", GEOKOS_ON_ANY_BACKEND(solve_systems), Operation::takes_plan},
          {"tdma_factors", GEOKOS_ON_ANY_BACKEND(keep_factors), Operation::makes_plan},
          {"tdma_distributed", GEOKOS_ON_ANY_BACKEND(cut_systems), Operation::makes_plan}};
}

}  // namespace geokos::c
