#pragma once
// The tree's far and near fields. The adjoint meets the same pairs from the cluster's side, so it needs no atomics.
// Each kernel's items start at `origin`, and its tables of stations are in the tree's order.

#include "multipole.hpp"
#include "pair_sum.hpp"
#include "thread_scratch.hpp"
#include "tree.hpp"

namespace geokos::gravity {

struct NearAtStations {
  Tree tree;
  Sums wanted;
  Weights weights;
  Table<double> sums;
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t /*row*/) const {
    StationSums<T, 1> receivers(tree.stations, origin + first, wanted);
    const auto add_leaf = [&](const Cluster& leaf) {
      for (int n = 0; n < leaf.count; ++n) receivers.add(tree.cells, tree.cell_at[leaf.first + n], weights);
    };
    tree.walk_clusters<T>(origin + first, [](int /*cluster*/) {}, add_leaf);
    receivers.store(sums, 0, 0);
  }
};

/// Adds one channel's far field.
struct FarAtStations {
  Tree tree;
  Sums wanted;
  int channel;
  Table<const double> moments;
  Table<double> sums;
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t /*row*/) const {
    const auto is_mine = [&](int s) { return wanted.has(s) && sum::channel(s) == channel; };
    Set own;
    for (int s = 0; s < sum::count; ++s) {
      if (is_mine(s)) own.add(sum::term_of(s));
    }
    Terms<T> terms;
    for (int t = 0; t < term::count; ++t) terms[t] = 0;
    const auto add_cluster = [&](int cluster) {
      add_multipole(&moments(0, cluster), tree.order, tree.offset<T>(cluster, origin + first), own, terms);
    };
    tree.walk_clusters<T>(origin + first, add_cluster, [](const Cluster& /*leaf*/) {});
    for (int s = 0; s < sum::count; ++s) {
      if (!is_mine(s)) continue;
      double* const total = &sums(origin + first, wanted.column(s));
      (T::load(total) + terms[sum::term_of(s)]).store(total);
    }
  }
};

/// An item is a cluster, and a pack holds stations.
struct FarAtClusters {
  Tree tree;
  Set wanted;
  Table<const double> residuals;
  Table<double> moments;
  Table<double> partial_moments;  ///< (item, coefficient), for the `gpu` shape
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t item, std::size_t /*row*/) const {
    with_scratch<T, degree_start(highest_order + 1)>(
        partial_moments, item, [&](auto totals) { add_up<T>(static_cast<int>(origin + item), totals); });
  }

 private:
  template <class T, class Values>
  GEOKOS_INLINE void add_up(int cluster, Values totals) const {
    for (int n = 0; n < tree.coefficients(); ++n) moments(n, cluster) = 0;
    // Each place in a group has its own sum, so that the order does not depend on the pack.
    for (int place = 0; place < group_size; place += T::size) {
      bool met_any = false;
      tree.walk_groups<T>(tree.clusters[cluster].parent, [&](const Cluster& group) {
        if (!tree.serves<T>(cluster, group.first)) return;
        for (int n = 0; !met_any && n < tree.coefficients(); ++n) totals[n] = 0;
        met_any = true;
        Terms<T> terms;
        for (int t = 0, column = 0; t < term::count; ++t)
          terms[t] = wanted.has(t) ? T::load(&residuals(group.first + place, column++)) : T(0);
        add_to_moments(totals, tree.order, tree.offset<T>(cluster, group.first + place), wanted, terms);
      });
      for (int n = 0; met_any && n < tree.coefficients(); ++n) {
        for (int lane = 0; lane < T::size; ++lane) moments(n, cluster) += totals[n][lane];
      }
    }
  }
};

/// Items are the cells of a leaf, and rows are leaves.
struct NearAtCells {
  Tree tree;
  Set wanted;
  Table<const double> residuals;
  const int* leaves;
  double* gradient;
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const int leaf = leaves[origin + row];
    const int left = tree.clusters[leaf].count - static_cast<int>(first);
    if (left <= 0) return;
    const int* const cells = tree.cell_at + tree.clusters[leaf].first + first;
    PrismField<T> field(gather<T, 6>(left, [&](int lane) { return tree.cells[cells[lane]]; }));
    T total = 0;
    tree.walk_groups<T>(leaf, [&](const Cluster& group) {
      total = add_residuals(total, field, tree.stations, group.first, group.first + group.count, wanted, residuals);
    });
    for (int lane = 0; lane < T::size && lane < left; ++lane) gradient[cells[lane]] = total[lane];
  }
};

}  // namespace geokos::gravity
