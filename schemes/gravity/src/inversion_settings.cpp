// The parts of an inversion's set-up that need no back end.

#include "geokos/gravity/inversion.hpp"

namespace geokos::gravity {
namespace {

/// The edges beyond `start`, in cells that grow from `width`, whose sign is their direction.
std::vector<double> padding_edges(double start, double width, double reach) {
  constexpr double growth = 1.3;
  std::vector<double> edges;
  for (double covered = 0; std::abs(covered) < reach;) edges.push_back(start + (covered += width *= growth));
  return edges;
}

}  // namespace

void InversionSettings::set_smoothness(std::span<const double> one_or_three) {
  if (one_or_three.size() != 1 && one_or_three.size() != 3)
    fail("smoothness has ", one_or_three.size(), " values; expected 1, or 3 for east, north and up");
  smoothness = one_or_three[0];
  smoothness_by_axis.reset();
  if (one_or_three.size() == 3) smoothness_by_axis = Point{one_or_three[0], one_or_three[1], one_or_three[2]};
}

void InversionSettings::set_norms(std::span<const double> one_or_four) {
  if (one_or_four.size() != 1 && one_or_four.size() != 4)
    fail("norms has ", one_or_four.size(),
         " values; expected 1, or 4 for the size and the gradients east, north and up");
  for (std::size_t n = 0; n < norms.size(); ++n) norms.at(n) = one_or_four[n % one_or_four.size()];
}

std::vector<double> Inversion::values() const {
  if (magnetization.empty() || !susceptibility.empty()) return magnetization.empty() ? density : susceptibility;
  std::vector<double> parts(3 * magnetization.size());
  for (std::size_t n = 0; n < parts.size(); ++n)
    parts[n] = magnetization[n % magnetization.size()].at(n / magnetization.size());
  return parts;
}

Mesh mesh_round(std::span<const Point> stations, const MeshPlan& plan, std::span<const Point> topography) {
  check(stations);
  naming("the topography", [&] { check(topography); });
  if (stations.empty()) fail("there are no stations to make a mesh round");
  for (const double length : {plan.cell[0], plan.cell[1], plan.cell[2], plan.depth}) {
    if (!(length > 0 && length < 1e9))
      fail("the mesh's cell or depth is ", length, "; expected a number of metres above 0");
  }
  if (!(plan.padding >= 0 && plan.padding < 1e9))
    fail("the mesh's padding is ", plan.padding, "; expected a number of metres from 0");
  const auto range_of = [](std::span<const Point> points, int axis) {
    const auto [low, high] = std::ranges::minmax(points, {}, [&](const Point& at) { return at.at(axis); });
    return std::pair(low.at(axis), high.at(axis));
  };
  // The core reaches from half a cell to a cell beyond the stations.
  Point first{}, counts{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto [low, high] = range_of(stations, axis);
    counts.at(axis) = std::ceil((high - low) / plan.cell.at(axis)) + 1;
    first.at(axis) = (low + high - counts.at(axis) * plan.cell.at(axis)) / 2;
  }
  std::vector<Point> ground;
  std::ranges::copy_if(topography, std::back_inserter(ground), [&](const Point& at) {
    return at[0] >= first[0] && at[0] <= first[0] + counts[0] * plan.cell[0] && at[1] >= first[1] &&
           at[1] <= first[1] + counts[1] * plan.cell[1];
  });
  if (ground.empty() && !topography.empty())
    fail("no point of the topography is within the survey; expected the stations' coordinates");
  const auto [lowest, highest] = !ground.empty() ? range_of(ground, 2)
                                 : plan.top      ? std::pair(*plan.top, *plan.top)
                                                 : range_of(stations, 2);
  const double top = plan.top.value_or(highest);
  counts[2] = std::ceil((top - std::min(lowest, top) + plan.depth) / plan.cell[2]);
  first[2] = top - counts[2] * plan.cell[2];
  if (const double cells = counts[0] * counts[1] * counts[2]; !(cells <= 1e9))
    fail("the mesh would have ", cells, " cells; expected at most a billion. Make its cells larger");

  std::array<std::vector<double>, 3> edges;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& own = edges.at(axis) = padding_edges(first.at(axis), -plan.cell.at(axis), plan.padding);
    std::ranges::reverse(own);
    for (int i = 0; i <= static_cast<int>(counts.at(axis)); ++i) own.push_back(first.at(axis) + i * plan.cell.at(axis));
    if (axis < 2)
      std::ranges::copy(padding_edges(own.back(), plan.cell.at(axis), plan.padding), std::back_inserter(own));
  }
  return {edges[0], edges[1], edges[2]};
}

}  // namespace geokos::gravity
