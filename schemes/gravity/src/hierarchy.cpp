#include "hierarchy.hpp"

#include <algorithm>
#include <numeric>

namespace geokos::gravity {
namespace {

struct Centred {
  Vector<double> centre;
  int item;
};

constexpr Box<double> no_box{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};

void widen(Box<double>& box, const Box<double>& other) {
  for (int a = 0; a < 6; a += 2) {
    box[a] = std::min(box[a], other[a]);
    box[a + 1] = std::max(box[a + 1], other[a + 1]);
  }
}

/// Moves the first child's items to the front, and returns their number.
int split(std::span<Centred> items, int leaf_size, Hierarchy::Cut cut) {
  Box<double> extent = no_box;
  for (const auto& [c, item] : items) widen(extent, {c[0], c[0], c[1], c[1], c[2], c[2]});
  int axis = 0;
  for (int a = 1; a < 3; ++a) {
    if (extent[2 * a + 1] - extent[2 * a] > extent[2 * axis + 1] - extent[2 * axis]) axis = a;
  }
  const auto count = static_cast<int>(items.size());
  if (cut == Hierarchy::Cut::middle) {
    const double middle = (extent[2 * axis] + extent[2 * axis + 1]) / 2;
    const auto high = std::ranges::partition(items, [&](const Centred& entry) { return entry.centre[axis] < middle; });
    if (high.size() < items.size()) return count - static_cast<int>(high.size());
  }
  const int low = (count + leaf_size - 1) / leaf_size / 2 * leaf_size;
  std::ranges::nth_element(items, items.begin() + low, {},
                           [&](const Centred& entry) { return std::pair(entry.centre[axis], entry.item); });
  return low;
}

}  // namespace

Hierarchy::Hierarchy(const std::vector<int>& items, const std::function<Box<double>(int)>& box_of, int leaf_size,
                     Cut cut, const std::function<bool(const Box<double>&, int)>& splits_anyway) {
  std::vector<Centred> centred(items.size());
  std::ranges::transform(items, centred.begin(), [&](int item) { return Centred{centre_of(box_of(item)), item}; });
  std::vector<Cluster> waiting;
  if (!items.empty()) waiting.push_back({no_box, 0, static_cast<int>(items.size()), -1, 0});
  while (!waiting.empty()) {
    const auto index = static_cast<int>(clusters.size());
    Cluster& cluster = clusters.emplace_back(waiting.back());
    waiting.pop_back();
    cluster.next = index + 1;
    const std::span<Centred> own(&centred[cluster.first], cluster.count);
    for (int n = 0; cluster.count <= leaf_size && n < cluster.count; ++n) widen(cluster.box, box_of(own[n].item));
    if (cluster.count > leaf_size || (splits_anyway && splits_anyway(cluster.box, cluster.count))) {
      const int low = split(own, std::min(leaf_size, cluster.count - 1), cut);
      waiting.push_back({no_box, cluster.first + low, cluster.count - low, index, 0});
      waiting.push_back({no_box, cluster.first, low, index, 0});
      continue;
    }
    std::ranges::sort(own, {}, &Centred::item);  // so that sums do not depend on the standard library
    for (const Centred& entry : own) order.push_back(entry.item);
  }
  for (std::size_t index = clusters.size(); index-- > 1;) {
    Cluster& parent = clusters[clusters[index].parent];
    widen(parent.box, clusters[index].box);
    parent.next = std::max(parent.next, clusters[index].next);
  }
}

Hierarchy Hierarchy::of_points(std::span<const Point> points, int leaf_size) {
  std::vector<int> all(points.size());
  std::iota(all.begin(), all.end(), 0);
  const auto box_of = [&](int index) {
    const auto& [x, y, z] = points[index];
    return Box<double>{x, x, y, y, z, z};
  };
  return {all, box_of, leaf_size, Cut::full_leaves};
}

bool Hierarchy::has_near(const Vector<double>& point, double distance, int count) const {
  for (int index = 0; index < static_cast<int>(clusters.size()) && count > 0;) {
    const bool is_near = squared_distance(clusters[index].box, point) <= distance * distance;
    if (is_near && is_leaf(clusters.data(), index)) count -= clusters[index].count;
    index = is_near ? index + 1 : clusters[index].next;
  }
  return count <= 0;
}

std::vector<std::vector<int>> Hierarchy::levels() const {
  std::vector<std::size_t> heights(clusters.size());
  for (std::size_t index = clusters.size(); index-- > 1;) {
    std::size_t& above = heights[clusters[index].parent];
    above = std::max(above, heights[index] + 1);
  }
  std::vector<std::vector<int>> by_height(clusters.empty() ? 0 : heights[0] + 1);
  for (std::size_t index = 0; index < clusters.size(); ++index)
    by_height[heights[index]].push_back(static_cast<int>(index));
  return by_height;
}

}  // namespace geokos::gravity
