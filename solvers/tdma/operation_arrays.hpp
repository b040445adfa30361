#pragma once
// The arguments that all of the solver's operations read.

#include "geokos/c/call.hpp"
#include "geokos/tdma.hpp"

namespace geokos::c {

inline constexpr std::array<std::string_view, 6> coefficient_names{"lower",        "diagonal",     "upper",
                                                                   "second_lower", "second_upper", "shift"};

template <class Real>
constexpr int number_code(bool is_complex) {
  return !is_complex ? type_code<Real> : sizeof(Real) == 8 ? GEOKOS_COMPLEX128 : GEOKOS_COMPLEX64;
}

inline std::optional<int> read_axis(Arguments& arguments, std::string_view name, int rank, int base) {
  const std::optional<int> axis = arguments.integer(name, -rank, rank - 1 + base);
  if (!axis) return axis;
  if (*axis >= 0 && *axis < base) fail(name, " is ", *axis, "; expected one counted from ", base, ", or back from -1");
  return *axis < 0 ? *axis + rank : *axis - base;
}

inline tdma::Problem read_problem(Arguments& arguments, const Shape& shape, int base) {
  if (shape.rank == 0) fail("the right-hand sides have no axis; expected 1 to 4");
  return {shape.extents,
          read_axis(arguments, "axis", shape.rank, base).value_or(shape.rank - 1),
          arguments.flag("periodic").value_or(false),
          static_cast<tdma::Method>(arguments.choice("method", tdma::method_names).value_or(0)),
          static_cast<tdma::Singular>(arguments.choice("singular", tdma::singular_names).value_or(0)),
          shape.fourth_extent};
}

/// The shape of the right-hand sides to come.
inline Shape read_extents(Arguments& arguments) {
  const std::vector<int> sizes = gather<int>(Region::of(arguments.require("extents"), {1}));
  if (sizes.empty() || sizes.size() > 4 || std::ranges::min(sizes) < 0)
    fail("extents has ", sizes.size(), " values; expected 1 to 4, none of them negative");
  Shape shape = Shape::of_rank(static_cast<int>(sizes.size()));
  for (int axis = 0; axis < shape.rank; ++axis) shape.extent(axis) = sizes[axis];
  return shape;
}

/// Whether any of the coefficients, the right-hand sides and the solution is an array of this precision.
inline bool has_array(Arguments& arguments, bool single) {
  const auto is_one = [&](std::string_view name) {
    const Argument* found = arguments.find(name);
    return found != nullptr && is_array(*found) &&
           (found->type == GEOKOS_FLOAT32 || found->type == GEOKOS_COMPLEX64) == single;
  };
  return std::ranges::any_of(coefficient_names, is_one) || is_one("rhs") || is_one("solution");
}

inline bool are_single(Arguments& arguments) { return has_array(arguments, true) && !has_array(arguments, false); }

/// `rhs`, or `solution` if that holds the right-hand sides on entry.
inline Region right_hand_sides(Arguments& arguments) {
  const Argument* rhs = arguments.find("rhs");
  const Argument* solution = arguments.find("solution");
  if (rhs == nullptr && (solution == nullptr || !is_array(*solution))) fail("rhs is missing");
  return Region::of(rhs != nullptr ? *rhs : *solution, {}, Takes::any);
}

template <class Number, class Exec>
Array<const Number, Exec> take_coefficient(Call<Exec>& call, std::string_view name, int type,
                                           Presence presence = Presence::required) {
  return as_array<const Number, Exec>(call.operands.input({name, type, Fit::strided, presence, Takes::any}, {1}));
}

template <class Real, class Exec>
tdma::Matrix<Exec, Real> take_matrix(Call<Exec>& call) {
  const auto take = [&](std::string_view name, Presence presence = Presence::required) {
    return take_coefficient<Real>(call, name, type_code<Real>, presence);
  };
  return {take("lower"), take("diagonal"), take("upper"), take("shift", Presence::optional)};
}

struct ExportSystems {
  const tdma::Status* statuses;
  Strided<int> codes;
  std::size_t first_extent, second_extent;

  GEOKOS_INLINE void operator()(std::size_t system, std::size_t /*row*/) const {
    const std::size_t line = system / first_extent;
    codes(system % first_extent, line % second_extent, line / second_extent) = static_cast<int>(statuses[system]);
  }
};

/// The arrays of a solve but the matrix, and its scratch.
template <class Exec, class Real>
class Unknowns {
 public:
  /// The systems lie along all axes of the right-hand sides but `axes_within` of them.
  Unknowns(Call<Exec>& call, const Extents& systems, std::size_t workspace_bytes, bool are_complex, int axes_within = 1)
      : workspace(
            call.session.workspace(workspace_bytes + footprint<tdma::Status>(Shape::of_rank(3, systems).count()))),
        call_(call),
        frame_(workspace),
        given_(right_hand_sides(call.arguments)),
        systems_(Shape::of_rank(std::max(given_.shape.rank - axes_within, 0), systems)),
        statuses_(frame_.template take<tdma::Status*>("the status", systems_.count())),
        type_(number_code<Real>(are_complex)) {
    rhs = call.operands.input({"rhs", type_, Fit::strided, Presence::optional, Takes::any}, {});
    call.operands.allow_overwriting("rhs");
    const Need need{"solution", type_, Fit::strided, Presence::required, Takes::any};
    solution = rhs ? call.operands.output(need, given_.shape, given_.nearest_order())
                   : call.operands.update(need, given_.shape);
    if (!rhs) rhs = solution;
    status = statuses_;
    codes_ = as_strided<int>(for_each_system("status", GEOKOS_INT32));
  }

  /// An optional output. It has three axes, which suits any number of them.
  std::optional<Region> for_each_system(std::string_view name, int type) {
    std::optional<Region> array = call_.operands.output({name, type, Fit::strided, Presence::optional, Takes::any},
                                                        systems_, given_.nearest_order());
    if (array) array->shape.rank = 3;
    return array;
  }

  /// For a tridiagonal solve. It takes the last argument that a plan knows.
  tdma::Sides sides(const tdma::Problem& problem) {
    if (problem.axis >= given_.shape.rank) given_.require_rank(problem.axis + 1);
    if (call_.request.plan != nullptr && call_.arguments.find("condition") != nullptr)
      fail("condition is wanted of a plan; expected a solve without one");
    const std::optional<Region> residual = for_each_system("residual", type_);
    call_.arguments.refuse_unknown();
    return {rhs->layout(), solution->layout(), status.layout(), residual ? residual->layout() : Layout(),
            is_complex(type_)};
  }

  void report() {
    const Extents& extents = systems_.extents;
    if (codes_)
      call_.each("geokos::c::export_systems", statuses_.size(),
                 ExportSystems{statuses_.data(), codes_, extents[0], extents[1]});
    const auto describe = [&](tdma::Status fault, std::size_t system) {
      const std::size_t base = call_.index_base, line = (system - base) / extents[0];
      const Shape place = Shape::of_rank(extents[2] == 1 ? 2 : 3, {(system - base) % extents[0] + base,
                                                                   line % extents[1] + base, line / extents[1] + base});
      return concat("system ", extents[1] * extents[2] == 1 ? concat(system) : format(place), " ",
                    fault == tdma::Status::not_finite ? "is not finite" : describe_failure(fault));
    };
    call_.report(std::span<const tdma::Status>(statuses_.data(), statuses_.size()), "systems", tdma::is_failure,
                 describe);
  }

  Workspace<Exec>& workspace;
  std::optional<Region> rhs, solution;
  Array<tdma::Status, Exec> status;

 private:
  Call<Exec>& call_;
  typename Workspace<Exec>::Frame frame_;
  Region given_;
  Shape systems_;
  Field<tdma::Status*, Exec> statuses_;
  int type_;
  Strided<int> codes_;
};

}  // namespace geokos::c
