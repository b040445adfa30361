#pragma once
// From the cells' weights up to each cluster's moments, and the transpose. A pack holds clusters of one level.

#include "thread_scratch.hpp"
#include "tree.hpp"

namespace geokos::gravity {

/// One register, so that a polynomial stays in the nearest cache.
using MomentLanes = Pack<double, simd::native_bytes / sizeof(double)>;

template <bool Transposed>
struct PassMoments {
  Tree tree;
  Table<double> moments;                                          ///< (coefficient, cluster)
  std::conditional_t<Transposed, double, const double>* weights;  ///< added to, if transposed
  Table<double> polynomials;                                      ///< (cluster, coefficient), for the `gpu` shape
  const int* level = nullptr;
  std::size_t count = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t /*row*/) const {
    with_scratch<T, polynomial_size(highest_order)>(polynomials, first, [&](auto memory) { pass<T>(first, memory); });
  }

 private:
  template <class T, class Values>
  GEOKOS_INLINE void pass(std::size_t first, Values memory) const {
    const int lanes = count - first < T::size ? static_cast<int>(count - first) : T::size;
    const int* const own = level + first;
    const auto centres = [&](const int* clusters) {
      return gather<T, 3>(lanes, [&](int lane) { return tree.spheres[clusters[lane]].centre; });
    };
    const Vector<T> centre = centres(own);
    if (is_leaf(tree.clusters, own[0])) return pass_leaves(own, lanes, centre, memory);
    for (int side = 0; side < 2; ++side) {
      int children[T::size]{};
      for (int lane = 0; lane < lanes; ++lane)
        children[lane] = side == 0 ? own[lane] + 1 : tree.clusters[own[lane] + 1].next;
      const Vector<T> below = centres(children);
      Polynomial<T, Transposed, Values> polynomial(tree.order, memory);
      load(polynomial, Transposed ? own : children, lanes);
      polynomial.move({centre[0] - below[0], centre[1] - below[1], centre[2] - below[2]});
      store(polynomial, Transposed ? children : own, lanes, Transposed || side == 1);
    }
  }

  template <class T, class Values>
  GEOKOS_INLINE void pass_leaves(const int* own, int lanes, const Vector<T>& centre, Values memory) const {
    Polynomial<T, Transposed, Values> polynomial(tree.order, memory);
    if (Transposed) {
      load(polynomial, own, lanes);
      polynomial.fold();
    }
    for (int n = 0; n < leaf_size; ++n) {
      // A leaf that has run out of cells repeats its first, without weight.
      const auto has = [&](int lane) { return n < tree.clusters[own[lane]].count; };
      const auto cell = [&](int lane) { return tree.cell_at[tree.clusters[own[lane]].first + (has(lane) ? n : 0)]; };
      T weight = 0;
      bool any_left = false;
      for (int lane = 0; lane < lanes; ++lane) {
        any_left = any_left || has(lane);
        if (has(lane)) weight.set(lane, weights[cell(lane)]);
      }
      if (!any_left) break;
      polynomial.couple_prism(weight, gather<T, 6>(lanes, [&](int lane) { return tree.cells[cell(lane)]; }), centre);
      if constexpr (Transposed) {
        for (int lane = 0; lane < lanes; ++lane) {
          if (has(lane)) weights[cell(lane)] = weight[lane];
        }
      }
    }
    if (!Transposed) {
      polynomial.fold();
      store(polynomial, own, lanes, false);
    }
  }

  template <class T, class Values>
  GEOKOS_INLINE void load(Polynomial<T, Transposed, Values>& polynomial, const int* clusters, int lanes) const {
    polynomial.for_each_stored([&](T& value, int place) {
      for (int lane = 0; lane < lanes; ++lane) value.set(lane, moments(place, clusters[lane]));
    });
  }

  template <class T, class Values>
  GEOKOS_INLINE void store(Polynomial<T, Transposed, Values>& polynomial, const int* clusters, int lanes,
                           bool add) const {
    polynomial.for_each_stored([&](const T& value, int place) {
      for (int lane = 0; lane < lanes; ++lane) {
        double& stored = moments(place, clusters[lane]);
        stored = add ? stored + value[lane] : value[lane];
      }
    });
  }
};

}  // namespace geokos::gravity
