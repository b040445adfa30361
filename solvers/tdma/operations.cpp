// Tridiagonal solves: at once, with factors that are kept, or over MPI ranks.

#include <climits>

#include "geokos/c/call.hpp"
#include "geokos/tdma/distributed.hpp"

namespace geokos::c {
namespace {

tdma::Problem read_problem(Arguments& arguments, const Shape& shape, int base) {
  if (shape.rank == 0) fail("the right-hand sides have no axis; expected 1, 2 or 3");
  const int axis = arguments.integer("axis", -shape.rank, shape.rank - 1 + base).value_or(-1);
  if (axis >= 0 && axis < base) fail("axis is ", axis, "; expected one counted from ", base, ", or back from -1");
  return {shape.extents, axis < 0 ? axis + shape.rank : axis - base, arguments.flag("periodic").value_or(false),
          static_cast<tdma::Method>(arguments.choice("method", tdma::method_names).value_or(0))};
}

/// The shape of the right-hand sides to come.
Shape read_extents(Arguments& arguments) {
  const std::vector<int> sizes = gather<int>(Region::of(arguments.require("extents"), {1}));
  if (sizes.empty() || sizes.size() > 3 || std::ranges::min(sizes) < 0)
    fail("extents has ", sizes.size(), " values; expected 1 to 3, none of them negative");
  Shape shape = Shape::of_rank(static_cast<int>(sizes.size()));
  std::ranges::copy(sizes, shape.extents.begin());
  return shape;
}

/// Whether some of these are arrays, and all that are hold float32.
bool are_single(Arguments& arguments, std::initializer_list<std::string_view> names) {
  bool any = false;
  for (const std::string_view name : names) {
    const Argument* found = arguments.find(name);
    if (found == nullptr || !is_array(*found)) continue;
    if (found->type != GEOKOS_FLOAT32) return false;
    any = true;
  }
  return any;
}

template <class Real, class Exec>
tdma::Matrix<Exec, Real> take_matrix(Call<Exec>& call) {
  const auto take = [&](std::string_view name) {
    return as_array<const Real, Exec>(call.operands.input({name, type_code<Real>, Fit::strided}, {1}));
  };
  return {take("lower"), take("diagonal"), take("upper")};
}

/// `rhs`, or `solution` if that holds the right-hand sides on entry.
Region right_hand_sides(Arguments& arguments) {
  const Argument* rhs = arguments.find("rhs");
  const Argument* solution = arguments.find("solution");
  if (rhs == nullptr && (solution == nullptr || !is_array(*solution))) fail("rhs is missing");
  return Region::of(rhs != nullptr ? *rhs : *solution);
}

struct ExportSystems {
  const tdma::Status* statuses;
  Strided<int> codes;
  std::size_t first_extent;

  GEOKOS_INLINE void operator()(std::size_t system, std::size_t /*row*/) const {
    codes(system % first_extent, system / first_extent) = static_cast<int>(statuses[system]);
  }
};

/// The arrays of a solve but the matrix, and its scratch.
template <class Exec, class Real>
class Unknowns {
 public:
  Unknowns(Call<Exec>& call, const tdma::Problem& problem, std::size_t workspace_bytes)
      : workspace(call.session.workspace(workspace_bytes + footprint<tdma::Status>(problem.systems()))),
        call_(call),
        frame_(workspace),
        statuses_(frame_.template take<tdma::Status*>("the status", problem.systems())),
        systems_(problem.system_extents()) {
    const Region given = right_hand_sides(call.arguments);
    if (problem.axis >= given.shape.rank) given.require_rank(problem.axis + 1);
    const auto sides = call.operands.input({"rhs", type_code<Real>, Fit::strided, Presence::optional}, {});
    call.operands.allow_overwriting("rhs");
    const Need need{"solution", type_code<Real>, Fit::strided};
    solution = as_array<Real, Exec>(sides ? call.operands.output(need, given.shape, given.nearest_order())
                                          : call.operands.update(need, given.shape));
    rhs = sides ? as_array<const Real, Exec>(sides) : solution;
    status = statuses_;
    const auto for_each_system = [&](std::string_view name, int type) {
      return call.operands.output({name, type, Fit::strided, Presence::optional},
                                  Shape::of_rank(given.shape.rank - 1, systems_), given.nearest_order());
    };
    codes_ = as_strided<int>(for_each_system("status", GEOKOS_INT32));
    if (const auto wanted = for_each_system("condition", type_code<Real>)) {
      if (call.request.plan != nullptr) fail("condition is wanted of a plan; expected a solve without one");
      condition.emplace(static_cast<Real*>(wanted->data), 2, systems_, wanted->strides);
    }
    call.arguments.refuse_unknown();
  }

  void report() {
    if (codes_)
      call_.each("geokos::c::export_systems", statuses_.size(), ExportSystems{statuses_.data(), codes_, systems_[0]});
    const auto describe = [&](tdma::Status fault, std::size_t system) {
      const std::size_t base = call_.index_base;
      const std::string place =
          systems_[1] == 1 ? concat(system)
                           : format({(system - base) % systems_[0] + base, (system - base) / systems_[0] + base});
      return concat("system ", place, " ",
                    fault == tdma::Status::not_finite ? "is not finite" : describe_failure(fault));
    };
    call_.report(
        std::span<const tdma::Status>(statuses_.data(), statuses_.size()), "systems",
        [](tdma::Status fault) { return fault >= tdma::Status::singular; }, describe);
  }

  Workspace<Exec>& workspace;
  Array<const Real, Exec> rhs;
  Array<Real, Exec> solution;
  Array<tdma::Status, Exec> status;
  std::optional<Array<Real, Exec>> condition;

 private:
  Call<Exec>& call_;
  typename Workspace<Exec>::Frame frame_;
  Field<tdma::Status*, Exec> statuses_;
  Extents systems_;
  Strided<int> codes_;
};

std::unique_lock<std::mutex> lock_for(const tdma::Problem& problem) {
  return problem.method == tdma::Method::team ? guest::lock_shared_scratch() : std::unique_lock<std::mutex>();
}

template <class Real, class Exec>
void solve_at_once(Call<Exec>& call) {
  const tdma::Problem problem = read_problem(call.arguments, right_hand_sides(call.arguments).shape, call.index_base);
  const tdma::Plan<Exec, Real> plan(call.exec, problem, call.session.launch);
  const auto matrix = take_matrix<Real>(call);
  Unknowns<Exec, Real> x(call, problem, plan.workspace_bytes());
  const auto lock = lock_for(problem);
  plan.solve(call.exec, matrix, x.rhs, x.solution, x.status, x.workspace);
  if (x.condition) plan.estimate_condition(call.exec, matrix, *x.condition, x.workspace);
  x.report();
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
        storage_(call.exec, plan_.factor_bytes(matrix) + plan_.workspace_bytes()),
        frame_(storage_) {
    call.arguments.refuse_unknown();
    factors_ = plan_.factor(call.exec, matrix, frame_);
  }

  void solve(Call<Exec>& call) override {
    if (std::is_same_v<Real, float> && right_hand_sides(call.arguments).type != GEOKOS_FLOAT32)
      fail("the factors are of float32; expected right-hand sides of that type");
    Unknowns<Exec, Real> x(call, problem_, plan_.workspace_bytes());
    plan_.solve(call.exec, factors_, x.rhs, x.solution, x.status, x.workspace);
    x.report();
  }

 private:
  tdma::Problem problem_;
  tdma::Plan<Exec, Real> plan_;
  Workspace<Exec> storage_;
  typename Workspace<Exec>::Frame frame_;
  tdma::Factors<Exec, Real> factors_;
};

/// The ranks agree on any fault in their arguments before they communicate, so that none waits for ever.
template <class Exec, class Real>
class CutSystems final : public TdmaPlan<Exec> {
 public:
  CutSystems(Call<Exec>& call, const Ranks& ranks, const tdma::Problem& part)
      : own_(ranks), part_(part), plan_(call.exec, ranks, part, call.session.launch) {}

  void solve(Call<Exec>& call) override {
    tdma::Matrix<Exec, Real> matrix;
    std::optional<Unknowns<Exec, Real>> x;
    own_.ranks().together([&] {
      if (std::is_same_v<Real, float> && !are_single(call.arguments, {"lower", "diagonal", "upper", "rhs", "solution"}))
        fail("the plan's precision is single; expected arrays of float32");
      matrix = take_matrix<Real>(call);
      x.emplace(call, part_, plan_.workspace_bytes());
    });
    const auto lock = lock_for(part_);
    plan_.solve(call.exec, matrix, x->rhs, x->solution, x->status, x->workspace);
    x->report();
  }

 private:
  DuplicatedRanks own_;
  tdma::Problem part_;
  tdma::DistributedPlan<Exec, Real> plan_;
};

template <class Exec>
void solve_systems(Call<Exec>& call) {
  if (call.request.plan != nullptr)
    return call.template plan<TdmaPlan<Exec>>("none, tdma_factors or tdma_distributed").solve(call);
  are_single(call.arguments, {"lower", "diagonal", "upper", "rhs", "solution"}) ? solve_at_once<float>(call)
                                                                                : solve_at_once<double>(call);
}

template <class Exec>
void keep_factors(Call<Exec>& call) {
  if (are_single(call.arguments, {"lower", "diagonal", "upper"})) {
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
  bool is_single = false;
  ranks.together([&] {
    part = read_problem(call.arguments, read_extents(call.arguments), call.index_base);
    is_single = wants_single_precision(call.arguments);
    call.arguments.refuse_unknown();
  });
  const double singles = ranks.sum(is_single ? 1 : 0);
  if (singles != 0 && singles != ranks.size()) fail("precision differs between the ranks; expected the same on all");
  if (is_single) {
    call.request.made = std::make_unique<CutSystems<Exec, float>>(call, ranks, part);
  } else {
    call.request.made = std::make_unique<CutSystems<Exec, double>>(call, ranks, part);
  }
}

}  // namespace

Operations tdma_operations() {
  return {{"tdma_solve", GEOKOS_ON_ANY_BACKEND(solve_systems), Operation::takes_plan},
          {"tdma_factors", GEOKOS_ON_ANY_BACKEND(keep_factors), Operation::makes_plan},
          {"tdma_distributed", GEOKOS_ON_ANY_BACKEND(cut_systems), Operation::makes_plan}};
}

}  // namespace geokos::c
