#include "placement.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "geokos/core/error.hpp"

namespace geokos::tdma {
namespace {

using Sizes = std::array<std::size_t, most_axes>;

Sizes sizes_of(const auto& shaped) { return {shaped.extent(0), shaped.extent(1), shaped.extent(2), shaped.extent(3)}; }
Steps strides_of(const Layout& array) { return {array.stride(0), array.stride(1), array.stride(2), array.stride(3)}; }
bool is_empty(const Sizes& sizes) { return std::ranges::count(sizes, 0U) > 0; }

std::string format(const auto& sizes, int rank) {
  std::string text;
  for (int axis = 0; axis < rank; ++axis) text += concat(axis == 0 ? "" : ", ", sizes[axis]);
  return "(" + text + ")";
}

/// Without the trailing axes of size 1.
int rank_of(const auto& sizes, int least) {
  auto rank = static_cast<int>(sizes.size());
  while (rank > least && sizes[rank - 1] == 1) --rank;
  return rank;
}

int rank_of(const Problem& problem) { return rank_of(sizes_of(problem), problem.axis + 1); }
std::string format_extents(const Problem& problem) { return format(sizes_of(problem), rank_of(problem)); }
std::string format_extents(const Layout& array) { return format(sizes_of(array), array.rank); }

/// The stride of an axis of size 1 means nothing.
Index step_along(const Layout& array, int axis) { return array.extent(axis) == 1 ? 0 : array.stride(axis); }

/// The band with its first axis along the problem's axis `first`, if it fits so.
std::optional<Placed> aligned(const Problem& problem, const Layout& array, int first, std::size_t corner) {
  Placed placed{array.data};
  for (int own = 0, axis = first; own < array.rank; ++own, ++axis) {
    placed.steps.at(axis) = step_along(array, own);
    if (array.extent(own) == problem.extent(axis) || array.extent(own) == 1) continue;
    if (axis != problem.axis || array.extent(own) != problem.rows() - std::min(corner, problem.rows())) return {};
    placed.lacks_corner = true;
  }
  return placed;
}

}  // namespace

void check(std::string_view caller, const Problem& problem) {
  constexpr std::size_t most_rows = 2'000'000'000;
  constexpr double most_unknowns = 1e15;
  if (problem.axis < 0 || problem.axis > 3) fail(caller, ": axis is ", problem.axis, "; expected 0, 1, 2 or 3");
  if (problem.rows() > most_rows)
    fail(caller, ": the systems have ", problem.rows(), " rows; expected at most ", most_rows);
  double unknowns = 1;
  for (const std::size_t size : sizes_of(problem)) unknowns *= static_cast<double>(std::max<std::size_t>(size, 1));
  if (unknowns > most_unknowns)
    fail(caller, ": the extents are ", format_extents(problem), "; expected at most ", most_unknowns, " unknowns");
}

std::array<int, 3> system_axes(const Problem& problem) {
  return {problem.axis == 0 ? 1 : 0, problem.axis <= 1 ? 2 : 1, problem.axis <= 2 ? 3 : 2};
}

void Placement::check_present(std::string_view name, const Layout& array) const {
  if (array.rank < 1 || array.rank > most_axes)
    fail(caller_, ": ", name, " has ", array.rank, " axes; expected an array of 1 to ", most_axes);
  if (const int used = rank_of(sizes_of(array), 3); rank_of(sizes_of(array), array.rank) > array.rank)
    fail(caller_, ": ", name, " has extents ", format(sizes_of(array), used), "; expected 1 beyond its ", array.rank,
         " axes");
  if (array.data == nullptr && !is_empty(sizes_of(array))) fail(caller_, ": ", name, " is a null pointer");
}

void Placement::check_elements_are_apart(std::string_view name, const Layout& array) const {
  std::array axes{0, 1, 2, 3};
  std::ranges::sort(axes, {}, [&](int axis) { return std::abs(array.stride(axis)); });
  Index span = 1;
  for (const int axis : axes) {
    if (array.extent(axis) == 1 || is_empty(sizes_of(array))) continue;
    if (std::abs(array.stride(axis)) < span) {
      fail(caller_, ": ", name, " has extents ", format_extents(array), " and strides ",
           format(strides_of(array), array.rank), "; expected axes that do not overlap");
    }
    span += std::abs(array.stride(axis)) * static_cast<Index>(array.extent(axis) - 1);
  }
}

Placed Placement::band(std::string_view name, const Layout& array, std::size_t corner) const {
  check_present(name, array);
  std::optional<Placed> along_last;
  // The problem does not say how many axes of size 1 the solution ends in.
  for (int first = std::max(rank_of(problem_) - array.rank, 0); !along_last && first + array.rank <= most_axes; ++first)
    along_last = aligned(problem_, array, first, corner);
  if (auto placed = aligned(problem_, array, array.rank == 1 ? problem_.axis : 0, corner)) {
    placed->is_ambiguous = along_last && along_last->steps != placed->steps;
    return *placed;
  }
  if (along_last) return {array.data, along_last->steps, along_last->lacks_corner, true};
  fail(caller_, ": ", name, " has extents ", format_extents(array), "; expected the plan's, ", format_extents(problem_),
       ", with 1 along any axis that shares it, or the rows alone, (", problem_.rows(), ")");
}

void Placement::check_clear(std::initializer_list<Placed> bands) const {
  const bool follows_numpy = std::ranges::any_of(bands, &Placed::follows_numpy);
  for (const Placed& band : bands) {
    if (!band.is_ambiguous || !(follows_numpy || band.lacks_corner)) continue;
    fail(caller_, ": a coefficient with fewer axes than ", format_extents(problem_),
         " fits in two ways; expected all axes, with 1 along those that share it");
  }
}

Placed Placement::whole(std::string_view name, const Layout& array) const {
  check_present(name, array);
  if (sizes_of(array) != sizes_of(problem_))
    fail(caller_, ": ", name, " has extents ", format_extents(array), "; expected the plan's, ",
         format_extents(problem_));
  return {array.data, {step_along(array, 0), step_along(array, 1), step_along(array, 2), step_along(array, 3)}};
}

Placed Placement::solution(const Layout& solution, const Layout& rhs) const {
  const Placed placed = whole("the solution", solution);
  check_elements_are_apart("the solution", solution);
  if (solution.data == rhs.data && !is_empty(sizes_of(solution)) && placed.steps != whole("rhs", rhs).steps) {
    fail(caller_, ": rhs starts where the solution does, but has strides ", format(strides_of(rhs), rhs.rank),
         "; expected ", format(strides_of(solution), solution.rank), ", or other memory");
  }
  return placed;
}

Placed Placement::per_system(std::string_view name, const Layout& array, bool may_share) const {
  const Extents expected = problem_.system_extents();
  const bool is_flat = !may_share && array.rank == 1 && array.extents[0] == problem_.systems();
  // With too few axes, it would be unclear which are meant.
  const bool is_clear = array.rank >= rank_of(expected, 0) || sizes_of(array) == Sizes{1, 1, 1, 1};
  Placed placed{array.data};
  Index flat_step = array.strides[0];
  for (int own = 0; own < 3; ++own) {
    const bool is_shared = may_share && is_clear && array.extent(own) == 1;
    if (!is_flat && ((array.extent(own) != expected.at(own) && !is_shared) || array.fourth_extent != 1)) {
      fail(caller_, ": ", name, " has extents ", format_extents(array),
           "; expected one per system: ", may_share ? "" : concat("(", problem_.systems(), ") or "),
           format(expected, rank_of(expected, may_share ? 1 : 2)),
           may_share ? ", with 1 along any axis that shares it" : "");
    }
    placed.steps.at(system_axes(problem_).at(own)) = !is_flat                ? step_along(array, own)
                                                     : expected.at(own) == 1 ? 0
                                                                             : flat_step;
    flat_step *= static_cast<Index>(expected.at(own));
  }
  return placed;
}

Placed Placement::each(std::string_view name, const Layout& array) const {
  check_present(name, array);
  check_elements_are_apart(name, array);
  return per_system(name, array, false);
}

Placed Placement::shift(const Layout& array) const {
  if (array.rank == 0 && array.data == nullptr) return {};
  check_present("shift", array);
  return per_system("shift", array, true);
}

PlacedSides Placement::sides(const Sides& sides) const {
  const int parts = sides.are_complex ? 2 : 1;
  if (sides.are_complex && problem_.method != Method::thomas)
    fail(caller_, ": the plan's method is team; expected thomas for complex right-hand sides");
  const bool has_residual = sides.residual.rank != 0 || sides.residual.data != nullptr;
  const Placed x = solution(sides.solution, sides.rhs);
  return {whole("rhs", sides.rhs).in_parts(parts), x.in_parts(parts), each("status", sides.status),
          has_residual ? each("residual", sides.residual).in_parts(parts) : Placed{}, sides.are_complex};
}

void Placement::check_apart(const Placed& solution, std::initializer_list<Placed> coefficients) const {
  if (!is_empty(sizes_of(problem_)) && std::ranges::count(coefficients, solution.data, &Placed::data) > 0)
    fail(caller_, ": the solution starts where a coefficient does; expected other memory");
}

}  // namespace geokos::tdma
