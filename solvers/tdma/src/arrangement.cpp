#include "arrangement.hpp"

#include <algorithm>
#include <cstdlib>

#include "geokos/core/error.hpp"

namespace geokos::tdma {
namespace {

std::string format(const auto& sizes, int rank) {
  std::string text;
  for (int axis = 0; axis < rank; ++axis) text += concat(axis == 0 ? "" : ", ", sizes[axis]);
  return "(" + text + ")";
}

/// The extents as text, without the trailing axes of size 1 that hold no rows.
std::string format_extents(const Problem& problem) {
  int rank = 3;
  while (rank > problem.axis + 1 && problem.extents[rank - 1] == 1) --rank;
  return format(problem.extents, rank);
}

bool is_empty(const Extents& extents) { return std::ranges::count(extents, 0U) > 0; }

void check_present(std::string_view caller, std::string_view name, const Layout& array) {
  if (array.rank < 1 || array.rank > 3)
    fail(caller, ": ", name, " has ", array.rank, " axes; expected an array of 1, 2 or 3");
  if (std::any_of(array.extents.begin() + array.rank, array.extents.end(), [](std::size_t size) { return size != 1; }))
    fail(caller, ": ", name, " has extents ", format(array.extents, 3), "; expected 1 beyond its ", array.rank,
         " axes");
  if (array.data == nullptr && !is_empty(array.extents)) fail(caller, ": ", name, " is a null pointer");
}

/// The strides, with 0 for an axis of size 1, whose stride means nothing.
Strides effective_strides(const Extents& extents, Strides strides) {
  for (int axis = 0; axis < 3; ++axis) strides[axis] = extents[axis] == 1 ? 0 : strides[axis];
  return strides;
}

Strides whole_strides(std::string_view caller, std::string_view name, const Problem& problem, const Layout& array) {
  check_present(caller, name, array);
  if (array.extents != problem.extents) {
    fail(caller, ": ", name, " has extents ", format(array.extents, array.rank), "; expected the plan's, ",
         format_extents(problem));
  }
  return effective_strides(array.extents, array.strides);
}

void check_elements_are_apart(std::string_view caller, std::string_view name, const Layout& array) {
  std::array axes{0, 1, 2};
  std::ranges::sort(axes, {}, [&](int axis) { return std::abs(array.strides[axis]); });
  Index span = 1;
  for (const int axis : axes) {
    if (array.extents[axis] == 1 || is_empty(array.extents)) continue;
    if (std::abs(array.strides[axis]) < span) {
      fail(caller, ": ", name, " has extents ", format(array.extents, array.rank), " and strides ",
           format(array.strides, array.rank), "; expected axes that do not overlap");
    }
    span += std::abs(array.strides[axis]) * static_cast<Index>(array.extents[axis] - 1);
  }
}

std::array<int, 2> system_axes(const Problem& problem) {
  return {problem.axis == 0 ? 1 : 0, problem.axis == 2 ? 1 : 2};
}

Strides along_system_axes(const Problem& problem, Index first, Index second) {
  Strides strides{};
  strides[system_axes(problem)[0]] = first;
  strides[system_axes(problem)[1]] = second;
  return effective_strides(problem.extents, strides);
}

}  // namespace

void check(std::string_view caller, const Problem& problem) {
  constexpr std::size_t most_rows = 2'000'000'000;
  constexpr double most_unknowns = 1e15;
  if (problem.axis < 0 || problem.axis > 2) fail(caller, ": axis is ", problem.axis, "; expected 0, 1 or 2");
  if (problem.rows() > most_rows)
    fail(caller, ": the systems have ", problem.rows(), " rows; expected at most ", most_rows);
  double unknowns = 1;
  for (const std::size_t size : problem.extents) unknowns *= static_cast<double>(std::max<std::size_t>(size, 1));
  if (unknowns > most_unknowns)
    fail(caller, ": the extents are ", format_extents(problem), "; expected at most ", most_unknowns, " unknowns");
}

Strides coefficient_strides(std::string_view caller, std::string_view name, const Problem& problem,
                            const Layout& array) {
  check_present(caller, name, array);
  Layout aligned = array;
  if (array.rank == 1) {
    std::swap(aligned.extents[0], aligned.extents[problem.axis]);
    std::swap(aligned.strides[0], aligned.strides[problem.axis]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (aligned.extents[axis] == problem.extents[axis] || aligned.extents[axis] == 1) continue;
    fail(caller, ": ", name, " has extents ", format(array.extents, array.rank), "; expected the plan's, ",
         format_extents(problem), ", with 1 along any axis that shares it, or the rows alone, (", problem.rows(), ")");
  }
  return effective_strides(aligned.extents, aligned.strides);
}

Strides rhs_strides(std::string_view caller, const Problem& problem, const Layout& rhs) {
  return whole_strides(caller, "rhs", problem, rhs);
}

Strides solution_strides(std::string_view caller, const Problem& problem, const Layout& solution, const Layout& rhs) {
  const Strides strides = whole_strides(caller, "the solution", problem, solution);
  check_elements_are_apart(caller, "the solution", solution);
  if (solution.data == rhs.data && !is_empty(solution.extents) && strides != rhs_strides(caller, problem, rhs)) {
    fail(caller, ": rhs starts where the solution does, but has strides ", format(rhs.strides, rhs.rank), "; expected ",
         format(solution.strides, solution.rank), ", or other memory");
  }
  return strides;
}

Strides status_strides(std::string_view caller, const Problem& problem, const Layout& status, std::string_view name) {
  check_present(caller, name, status);
  check_elements_are_apart(caller, name, status);
  const Extents expected = problem.system_extents();
  if (status.rank == 1 && status.extents[0] == problem.systems())
    return along_system_axes(problem, status.strides[0], status.strides[0] * static_cast<Index>(expected[0]));
  if (status.extents != expected) {
    fail(caller, ": ", name, " has extents ", format(status.extents, status.rank), "; expected one per system: (",
         problem.systems(), ") or ", format(expected, 2));
  }
  return along_system_axes(problem, status.strides[0], status.strides[1]);
}

void check_distinct(std::string_view caller, const Layout& solution, std::span<const Layout> coefficients) {
  if (!is_empty(solution.extents) && std::ranges::count(coefficients, solution.data, &Layout::data) > 0)
    fail(caller, ": the solution starts where a coefficient does; expected other memory");
}

Strides numbering(const Problem& problem) {
  return along_system_axes(problem, 1, static_cast<Index>(problem.system_extents()[0]));
}

int nearer_axis(const Problem& problem, const Strides& strides) {
  const auto [first, second] = system_axes(problem);
  const bool second_is_nearer =
      strides[second] != 0 && (strides[first] == 0 || std::abs(strides[second]) < std::abs(strides[first]));
  return second_is_nearer ? second : first;
}

Arrangement::Arrangement(const Problem& problem, int lane_axis)
    : row_axis_(problem.axis),
      lane_axis_(lane_axis),
      batch_{static_cast<Index>(problem.extents[lane_axis]), static_cast<Index>(problem.extents[plane_axis()]),
             static_cast<int>(problem.rows())} {}

void Arrangement::merge_planes(std::initializer_list<Strides> arrays) {
  const auto runs_on = [&](const Strides& strides) {
    return strides[plane_axis()] == strides[lane_axis_] * batch_.systems;
  };
  if (std::ranges::all_of(arrays, runs_on)) batch_ = {batch_.size(), 1, batch_.rows};
}

}  // namespace geokos::tdma
