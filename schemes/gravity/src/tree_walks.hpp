#pragma once
// The tree's far and near fields. The adjoint meets the same pairs from the cluster's side, so it needs no atomics.
// Each kernel's items start at `origin`, and its tables of stations are in the tree's order.

#include "multipole.hpp"
#include "pair_sum.hpp"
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
    // One loop over all the cells keeps the threads of a GPU together.
    for (int leaf = -1, place = 0, end = 0;; ++place) {
      if (place == end) {
        leaf = tree.find<T, false>(origin + first, leaf + 1);
        if (leaf == tree.cluster_count) break;
        place = tree.clusters[leaf].first, end = place + tree.clusters[leaf].count;
      }
      receivers.add(tree.cells, tree.cell_at[place], weights);
    }
    receivers.store(sums, 0, 0);
  }
};

/// Adds one channel's far field.
template <bool OnlyVertical>
struct FarAtStations {
  Tree tree;
  Sums wanted;
  int channel;
  Table<const double> moments;
  Table<double> sums;
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t item, std::size_t /*row*/) const {
    using Part = MultipoleLanes<T, OnlyVertical>;
    constexpr int parts = T::size / Part::size;
    const std::size_t first = origin + item;
    Terms<Part> terms[parts];
    for (int n = 0; n < parts * term::count; ++n) terms[n / term::count][n % term::count] = 0;
    for (int cluster = 0; (cluster = tree.find<T, true>(first, cluster)) < tree.cluster_count;
         cluster = tree.clusters[cluster].next) {
      GEOKOS_NO_UNROLL for (int p = 0; p < parts; ++p)
          Multipole<Part, OnlyVertical>(tree.harmonics, tree.order, tree.offset<Part>(cluster, first + p * Part::size))
              .add_field(&moments(0, cluster), terms[p]);
    }
    GEOKOS_UNROLL for (int s = 0; s < sum::count; ++s) {
      for (int p = 0; p < parts && wanted.has(s) && sum::channel(s) == channel; ++p) {
        double* const total = &sums(first + p * Part::size, wanted.column(s));
        (Part::load(total) + terms[p][sum::term_of(s)]).store(total);
      }
    }
  }
};

/// Each place in a group has its own sum of moments, so that the order does not depend on the pack. An item is a place
/// of a cluster.
template <bool OnlyVertical>
struct FarAtClusters {
  Tree tree;
  Set wanted;
  Table<const double> residuals;
  Table<double> partial_moments;  ///< (item, coefficient) in the `gpu` shape; else (place, coefficient, cluster)
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t item, std::size_t /*row*/) const {
    using Part = MultipoleLanes<T, OnlyVertical>;
    const auto cluster = static_cast<int>((origin + item) / group_size);
    const std::size_t stride = T::size == 1 ? partial_moments.leading : group_size;
    double* const totals = partial_moments.data + (T::size == 1 ? item : item * tree.coefficients());
    for (int n = 0; n < tree.coefficients(); ++n) T(0).store(totals + n * stride);
    tree.walk_groups<T>(tree.clusters[cluster].parent, [&](const Cluster& group) {
      if (!tree.serves<T>(cluster, group.first)) return;
      GEOKOS_NO_UNROLL for (int lane = 0; lane < T::size; lane += Part::size) {
        const std::size_t station = group.first + item % group_size + lane;
        Terms<Part> terms;
        GEOKOS_UNROLL for (int t = 0, column = 0; t < term::count; ++t) terms[t] =
            wanted.has(t) ? Part::load(&residuals(station, column++)) : Part(0);
        Multipole<Part, OnlyVertical>(tree.harmonics, tree.order, tree.offset<Part>(cluster, station))
            .add_to_moments(terms, [own = totals + lane, stride](int place, const auto& changed) {
              changed(Part::load(own + place * stride)).store(own + place * stride);
            });
      }
    });
  }
};

/// Adds up those sums. Items are coefficients, and rows are clusters.
struct AddPlaces {
  Table<const double> partial_moments;
  std::size_t coefficient_stride, cluster_stride;
  Table<double> moments;

  GEOKOS_INLINE void operator()(std::size_t n, std::size_t cluster) const {
    double total = 0;
    for (int place = 0; place < group_size; ++place)
      total += partial_moments(n * coefficient_stride + cluster * cluster_stride + place);
    moments(n, cluster) = total;
  }
};

/// As many of a leaf's cells as a pack holds, from its cell number `first` on.
struct CellRun {
  int leaf, first;
};

/// Items are the cells of a run, and rows are runs.
struct NearAtCells {
  Tree tree;
  Set wanted;
  Table<const double> residuals;
  const CellRun* runs;
  double* gradient;
  std::size_t origin = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t item, std::size_t row) const {
    const int leaf = runs[origin + row].leaf, first = runs[origin + row].first + static_cast<int>(item);
    const int left = tree.clusters[leaf].count - first;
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
