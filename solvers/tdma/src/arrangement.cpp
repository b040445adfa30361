#include "arrangement.hpp"

#include <algorithm>
#include <cstdlib>

namespace geokos::tdma {
namespace {

/// The axes of the systems: the two of a slice in their order, and then the slices'.
std::array<int, 3> sliced_axes(const Problem& problem) {
  std::array<int, 3> axes = system_axes(problem);
  int shortest = 2;
  for (int n = 1; n >= 0; --n) shortest = problem.extent(axes.at(n)) < problem.extent(axes.at(shortest)) ? n : shortest;
  std::rotate(axes.begin() + shortest, axes.begin() + shortest + 1, axes.end());
  return axes;
}

int nearer_axis(const Problem& problem, const Steps& steps) {
  const auto [first, second, sliced] = sliced_axes(problem);
  const bool second_is_nearer =
      steps.at(second) != 0 && (steps.at(first) == 0 || std::abs(steps.at(second)) < std::abs(steps.at(first)));
  return second_is_nearer ? second : first;
}

}  // namespace

Arrangement::Arrangement(const Problem& problem, const Steps& nearest)
    : Arrangement(problem, nearer_axis(problem, nearest)) {}

Arrangement::Arrangement(const Problem& problem, int lane_axis)
    : problem_(problem),
      slice_axis_(sliced_axes(problem)[2]),
      lane_axis_(lane_axis),
      slices_(static_cast<Index>(problem.extent(slice_axis_))),
      batch_{static_cast<Index>(problem.extent(lane_axis)), static_cast<Index>(problem.extent(plane_axis())),
             static_cast<int>(problem.rows())} {}

void Arrangement::merge_planes(std::initializer_list<Placed> arrays) {
  const auto runs_on = [&](const Placed& array) {
    return array.steps.at(plane_axis()) == array.steps.at(lane_axis_) * batch_.systems;
  };
  if (std::ranges::all_of(arrays, runs_on)) batch_ = {batch_.size(), 1, batch_.rows};
}

void Arrangement::keep_distinct(const PlacedMatrix& matrix) {
  const auto keep = [&](Index& count, int axis) {
    const auto is_shared = [&](const Placed& array) { return array.steps.at(axis) == 0; };
    if (std::ranges::all_of(std::array{matrix.lower, matrix.diagonal, matrix.upper, matrix.shift}, is_shared))
      count = smaller(count, 1);
  };
  keep(batch_.systems, lane_axis_), keep(batch_.planes, plane_axis()), keep(slices_, slice_axis_);
}

LineStrides Arrangement::reorder(const Steps& steps) const {
  return {steps.at(lane_axis_), steps.at(problem_.axis), steps.at(plane_axis())};
}

Placed Arrangement::numbering() const {
  const auto [first, second, sliced] = sliced_axes(problem_);
  Placed numbers;
  numbers.steps.at(first) = problem_.extent(first) == 1 ? 0 : 1;
  numbers.steps.at(second) = problem_.extent(second) == 1 ? 0 : static_cast<Index>(problem_.extent(first));
  return numbers;
}

Arrangement arrange(const Problem& problem, const PlacedMatrix& matrix, const PlacedSides& sides) {
  Arrangement order(problem, sides.solution.steps);
  order.merge_planes({matrix.lower, matrix.diagonal, matrix.upper, matrix.shift, sides.rhs, sides.solution,
                      sides.status, sides.residual, order.numbering()});
  return order;
}

}  // namespace geokos::tdma
