#pragma once
// A cluster's field from its moments M in solid harmonics (harmonics.hpp):
//   U = Re Σ M_nm w^m Q_nm,   where w = x + i y, and w^m Q_nm is Z^(n-m) (X + i Y)^m applied to 1/r.
// Q is real, and r² Q_n = -(2n - 1) z Q_(n-1) - ((n - 1)² - m²) Q_(n-2). Its derivative along z is Q_(n+1,m), and that
// along x is x Q_(n+1,m+1). So five sums over n give the share of each m in all ten terms.
// Here w is divided by r, and Q multiplied by r^m, so that neither leaves the range of numbers.

#include "geokos/core/strided_pack.hpp"
#include "harmonics.hpp"

namespace geokos::gravity {

/// Whether a set of terms has nothing but the vertical gradient, which needs only one of the five sums.
GEOKOS_INLINE bool is_only_vertical(Set terms) { return terms.bits == 1U << term::gradient(2); }

/// The harmonics at a pack of stations, one order m after another.
template <class T, bool OnlyVertical>
class Multipole {
 public:
  /// `offset` is from the cluster's centre to the station.
  GEOKOS_INLINE Multipole(const HarmonicTables& tables, int order, const Vector<T>& offset)
      : tables_(tables),
        order_(order),
        inverse_square_(1 / squared_length(offset)),
        inverse_(sqrt(inverse_square_)),
        x_(offset[0] * inverse_),
        y_(offset[1] * inverse_),
        diagonal_(inverse_),
        along_(offset[2] * inverse_square_),
        along_step_(along_ + along_) {}

  GEOKOS_INLINE void add_field(const double* moments, Terms<T>& terms) {
    Totals totals{};
    for_each_order([&](int m, const Powers& powers, Kept& kept) {
      Sums sums{};
      for_each_degree(m, kept, [&](int place, const T(&q)[sum_count]) {
        const ComplexNumber moment = *reinterpret_cast<const ComplexNumber*>(moments + place);
        const T real = T::broadcast(moment.real), imaginary = T::broadcast(moment.imaginary);
        GEOKOS_UNROLL for (int s = 0; s < sum_count; ++s)
            sums[s] = {fma(real, q[s], sums[s].real), fma(imaginary, q[s], sums[s].imaginary)};
      });
      for_each_total(powers, [&](int total, bool is_complex, int s, const Complex& power) {
        Complex& to = totals[total];
        to.real = fma(power.real, sums[s].real, fma(-power.imaginary, sums[s].imaginary, to.real));
        if (is_complex)
          to.imaginary = fma(power.real, sums[s].imaginary, fma(power.imaginary, sums[s].real, to.imaginary));
      });
    });
    for_each_share(totals, [&](int t, const T& factor, const T& total) { terms[t] = fma(factor, total, terms[t]); });
  }

  /// The transpose: adds the stations' weighted harmonics to the moments. change(place, f) sets a moment to f(moment).
  template <class Change>
  GEOKOS_INLINE void add_to_moments(const Terms<T>& terms, const Change& change) {
    Totals totals{};
    for_each_share(totals, [&](int t, const T& factor, T& total) { total = fma(factor, terms[t], total); });
    for_each_order([&](int m, const Powers& powers, Kept& kept) {
      Sums sums{};
      for_each_total(powers, [&](int total, bool /*is_complex*/, int s, const Complex& power) {
        const Complex& from = totals[total];
        sums[s] = {fma(power.real, from.real, fma(power.imaginary, from.imaginary, sums[s].real)),
                   fma(power.real, from.imaginary, fma(-power.imaginary, from.real, sums[s].imaginary))};
      });
      for_each_degree(m, kept, [&](int place, const T(&q)[sum_count]) {
        change(place, [&](T moment) {
          GEOKOS_UNROLL for (int s = 0; s < sum_count; ++s) moment = fma(sums[s].real, q[s], moment);
          return moment;
        });
        change(place + 1, [&](T moment) {
          GEOKOS_UNROLL for (int s = 0; s < sum_count; ++s) moment = fma(sums[s].imaginary, q[s], moment);
          return moment;
        });
      });
    });
  }

 private:
  struct Complex {
    T real = 0, imaginary = 0;
  };

  /// The sums over n, named by how Q is differentiated: along z, or away from the vertical axis.
  enum Sum : std::uint8_t { by_z, plain, by_out, by_out_z, by_out_out };
  static constexpr int sum_count = OnlyVertical ? 1 : 5;
  using Sums = Complex[sum_count];

  /// w^m, and its first and second derivative.
  struct Powers {
    Complex value{1, 0}, first{}, second{};
  };

  /// Those sums times those powers, added up over m. A total times the power's value needs no imaginary part.
  enum Total : std::uint8_t { z, u, out, out_z, out_out, first_u, first_z, first_out, second_u };
  using Totals = Complex[OnlyVertical ? 1 : 9];

  /// visit(total, whether it is complex, sum, power)
  template <class Visit>
  GEOKOS_INLINE static void for_each_total(const Powers& powers, const Visit& visit) {
    GEOKOS_UNROLL for (int s = 0; s < sum_count; ++s) visit(s, false, s, powers.value);
    if constexpr (!OnlyVertical) {
      visit(first_u, true, plain, powers.first), visit(first_z, true, by_z, powers.first);
      visit(first_out, true, by_out, powers.first), visit(second_u, true, plain, powers.second);
    }
  }

  /// visit(term, factor, total) for each part of each term. The product rule gives them, and Laplace's equation zz.
  template <class Visit>
  GEOKOS_INLINE void for_each_share(Totals& totals, const Visit& visit) const {
    visit(term::gradient(2), T(1), totals[z].real);
    if constexpr (!OnlyVertical) {
      const T x = x_ * inverse_, y = y_ * inverse_;
      const auto diagonal = [&](int axis, const T& factor, T& total) {
        visit(term::diagonal(axis), factor, total), visit(term::diagonal(2), -factor, total);
      };
      visit(term::potential(), T(1), totals[u].real);
      visit(term::gradient(0), inverse_, totals[first_u].real), visit(term::gradient(0), x_, totals[out].real);
      visit(term::gradient(1), -inverse_, totals[first_u].imaginary), visit(term::gradient(1), y_, totals[out].real);
      visit(term::second(0, 2), inverse_, totals[first_z].real), visit(term::second(0, 2), x_, totals[out_z].real);
      visit(term::second(1, 2), -inverse_, totals[first_z].imaginary),
          visit(term::second(1, 2), y_, totals[out_z].real);
      diagonal(0, inverse_square_, totals[second_u].real), diagonal(0, x + x, totals[first_out].real);
      diagonal(0, inverse_, totals[out].real), diagonal(0, x_ * x_, totals[out_out].real);
      diagonal(1, -inverse_square_, totals[second_u].real), diagonal(1, -(y + y), totals[first_out].imaginary);
      diagonal(1, inverse_, totals[out].real), diagonal(1, y_ * y_, totals[out_out].real);
      visit(term::second(0, 1), -inverse_square_, totals[second_u].imaginary);
      visit(term::second(0, 1), y, totals[first_out].real), visit(term::second(0, 1), -x, totals[first_out].imaginary);
      visit(term::second(0, 1), x_ * y_, totals[out_out].real);
    }
  }

  /// The values of Q for one order, one degree after another.
  struct Recurrence {
    const double* factors;
    T along, latest, before = 0;
  };
  /// Three orders of Q, by degree.
  using Kept = T[OnlyVertical ? 1 : 3][OnlyVertical ? 1 : highest_order + 3];

  /// For the next order, at its first degree.
  GEOKOS_INLINE Recurrence start(int m) {
    const Recurrence recurrence{tables_.recurrence_of(m), along_ -= along_step_, diagonal_};
    diagonal_ *= inverse_ * (-1.0 - 2 * m);
    return recurrence;
  }
  GEOKOS_INLINE const T& advance(Recurrence& q, int n) const {
    const T next = fma(q.along, q.latest, T::broadcast(q.factors[n]) * (inverse_square_ * q.before));
    q.along -= along_step_;
    q.before = q.latest;
    return q.latest = next;
  }

  /// visit(m, powers, kept)
  template <class Visit>
  GEOKOS_INLINE void for_each_order(const Visit& visit) {
    Kept kept;
    for (int m = 0; !OnlyVertical && m < 2; ++m) {
      Recurrence q = start(m);
      kept[m][m] = q.latest;
      for (int n = m + 1; n <= order_ + 1 + m; ++n) kept[m][n] = advance(q, n);
    }
    Powers powers;
    GEOKOS_NO_UNROLL for (int m = 0; m <= order_; ++m) {
      visit(m, powers, kept);
      const T next = m + 1.0;
      const Complex w = powers.value;
      powers.second = {next * powers.first.real, next * powers.first.imaginary};
      powers.first = {next * w.real, next * w.imaginary};
      powers.value = {fma(w.real, x_, -(w.imaginary * y_)), fma(w.real, y_, w.imaginary * x_)};
    }
  }

  /// visit(the moment's place, the values of Q that it meets). The order m + 2 is worked out meanwhile.
  template <class Visit>
  GEOKOS_INLINE void for_each_degree(int m, Kept& kept, const Visit& visit) {
    Recurrence q = start(OnlyVertical ? m : m + 2);
    int place = degree_start(m) + 2 * m;
    if constexpr (OnlyVertical) {
      GEOKOS_UNROLL_ON_GPU for (int n = m; n <= order_; place += 2 * ++n) visit(place, {advance(q, n + 1)});
    } else {
      const T *const own = kept[m % 3], *const next = kept[(m + 1) % 3];
      T* const newest = kept[(m + 2) % 3];
      GEOKOS_NO_UNROLL for (int n = m; n <= order_; place += 2 * ++n) {
        newest[n + 2] = q.latest;
        visit(place, {own[n + 1], own[n], next[n + 1], next[n + 2], q.latest});
        advance(q, n + 3);
      }
    }
  }

  const HarmonicTables& tables_;
  int order_;
  T inverse_square_, inverse_, x_, y_;
  T diagonal_;            ///< Q of the next order, at its first degree
  T along_, along_step_;  ///< -(2n - 1) z / r² at that degree, and how it falls with n
};

/// The part of a pack that is worked on at once. All ten terms need all the registers for one.
template <class T, bool OnlyVertical>
using MultipoleLanes = std::conditional_t<OnlyVertical || T::size == 1, T, RegisterPack<double>>;

}  // namespace geokos::gravity
