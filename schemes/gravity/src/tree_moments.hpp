#pragma once
// From the cells' weights up to each cluster's moments, and the transpose, for the clusters of one level. In the `cpu`
// shape a pack holds several clusters. In the `gpu` shape a team shares one.

#include "tree.hpp"

namespace geokos::gravity {

/// One register, so that a polynomial stays in the nearest cache.
using MomentLanes = Pack<double, simd::native_bytes / sizeof(double)>;

template <bool Transposed>
struct PassMoments {
  /// Room for a polynomial, and for the prisms that are added to it at once.
  template <class T, int Prisms>
  struct Room {
    T polynomial[polynomial_size(highest_order)];
    PrismSeries<T> prisms[Prisms];
  };
  using Shared = Room<ScalarPack<double>, Transposed ? 1 : 32>;
  static constexpr int team_threads = 64;

  Tree tree;
  Table<double> moments;                                          ///< (coefficient, cluster)
  std::conditional_t<Transposed, double, const double>* weights;  ///< added to, if transposed
  const int* level;
  std::size_t count;

  GEOKOS_HOST_OUTLINE void run_pack(std::size_t first) const {
    Room<MomentLanes, 1> room;
    pass(TeamOfOne(), room, level + first, static_cast<int>(std::min<std::size_t>(count - first, MomentLanes::size)));
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    pass(team, shared, level + team.index(), 1);
  }

 private:
  template <class Team, class T, int Prisms>
  GEOKOS_INLINE void pass(const Team& team, Room<T, Prisms>& room, const int* own, int lanes) const {
    const auto centres = [&](const int* clusters) {
      return gather<T, 3>(lanes, [&](int lane) { return tree.spheres[clusters[lane]].centre; });
    };
    const Vector<T> centre = centres(own);
    if (is_leaf(tree.clusters, own[0])) return pass_leaves(team, room, own, lanes, centre);
    GEOKOS_NO_UNROLL for (int side = 0; side < 2; ++side) {
      int children[T::size]{};
      for (int lane = 0; lane < lanes; ++lane)
        children[lane] = side == 0 ? own[lane] + 1 : tree.clusters[own[lane] + 1].next;
      const Vector<T> below = centres(children);
      Polynomial<T, Transposed, Team> polynomial(team, tree.order, room.polynomial);
      load(polynomial, Transposed ? own : children, lanes);
      polynomial.move({centre[0] - below[0], centre[1] - below[1], centre[2] - below[2]});
      store(polynomial, Transposed ? children : own, lanes, Transposed || side == 1);
    }
  }

  /// The leaves are in falling order of size. One that has run out of cells repeats its first, without weight.
  template <class Team, class T, int Prisms>
  GEOKOS_INLINE void pass_leaves(const Team& team, Room<T, Prisms>& room, const int* own, int lanes,
                                 const Vector<T>& centre) const {
    const int cells = tree.clusters[own[0]].count;
    const auto has = [&](int lane, int n) { return n < tree.clusters[own[lane]].count; };
    const auto cell = [&](int lane, int n) {
      return tree.cell_at[tree.clusters[own[lane]].first + (has(lane, n) ? n : 0)];
    };
    const auto weight = [&](int n) {
      T values = 0;
      for (int lane = 0; lane < lanes; ++lane) values.set(lane, has(lane, n) ? weights[cell(lane, n)] : 0);
      return values;
    };
    const auto describe = [&](int n, PrismSeries<T>& prism) {
      prism.set(gather<T, 6>(lanes, [&](int lane) { return tree.cells[cell(lane, n)]; }), centre, tree.order);
    };
    Polynomial<T, Transposed, Team> polynomial(team, tree.order, room.polynomial);
    if constexpr (Transposed) {
      load(polynomial, own, lanes);
      polynomial.fold();
      team.each(cells, [&](int n) {
        PrismSeries<T> prism;
        describe(n, prism);
        const T totals = polynomial.add_product(prism, weight(n));
        for (int lane = 0; lane < lanes && has(lane, n); ++lane) weights[cell(lane, n)] = totals[lane];
      });
    } else {
      for (int first = 0; first < cells; first += Prisms) {
        const int at_once = Prisms == 1 || cells - first > Prisms ? Prisms : cells - first;
        team.each(at_once, [&](int n) {
          describe(first + n, room.prisms[n]);
          const T factor = weight(first + n);
          for (int c = 0; c <= tree.order; ++c) room.prisms[n].z.coefficient[c] *= factor;
        });
        team.barrier();
        polynomial.add_prisms(room.prisms, at_once);
      }
      polynomial.fold();
      store(polynomial, own, lanes, false);
    }
  }

  template <class T, class Team>
  GEOKOS_INLINE void load(Polynomial<T, Transposed, Team>& polynomial, const int* clusters, int lanes) const {
    polynomial.for_each_stored([&](T& value, int place) {
      for (int lane = 0; lane < lanes; ++lane) value.set(lane, moments(place, clusters[lane]));
    });
  }

  template <class T, class Team>
  GEOKOS_INLINE void store(Polynomial<T, Transposed, Team>& polynomial, const int* clusters, int lanes,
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
