#pragma once
// Absorption by oxygen, water vapour and the dry continuum, after Recommendation ITU-R P.676-13, Annex 1. Pressures are
// in hPa, and the frequency f is in GHz. With each line's strength S and shape F, and the dry continuum N_D,
//   attenuation [dB km-1] = 0.1820 f (sum of S F over the lines + N_D).

#include "geokos/core/math.hpp"
#include "geokos/core/tasks.hpp"
#include "lines.hpp"

namespace geokos::rtm {

inline constexpr int oxygen_count = oxygen_lines.size(), line_count = oxygen_count + water_lines.size();

/// A line's strength, width and mixing in a pack of states, which then serve many frequencies.
template <class T>
struct LineShape {
  double centre;
  T strength, width, mixing;

  /// Adds strength times shape at the frequency f. A line and its mirror image share one division.
  GEOKOS_INLINE void add_to(T& total, double f) const {
    const double near = centre - f, far = centre + f;
    const T near_wing = fma(width, width, near * near), far_wing = fma(width, width, far * far);
    total = fma(strength,
                fma(fma(mixing, -near, width), far_wing, fma(mixing, -far, width) * near_wing) / (near_wing * far_wing),
                total);
  }
};

/// The lines and the dry continuum in a pack of states.
template <class T>
class Spectroscopy {
 public:
  /// `total` and `vapour` are pressures.
  GEOKOS_INLINE Spectroscopy(const T& total, const T& vapour, const T& temperature, double zeeman_width)
      : dry_(total - vapour),
        vapour_(vapour),
        theta_(300 / temperature),
        log_theta_(log_unchecked(theta_)),
        collisions_(total * power(0.8)),
        debye_width_(5.6e-4 * collisions_),
        debye_(6.14e-5 * dry_ * square(theta_) * debye_width_),
        nitrogen_(1.4e-12 * square(dry_) * power(3.5)),
        zeeman_width_(zeeman_width) {}

  [[nodiscard]] GEOKOS_INLINE LineShape<T> shape_of(const Line& line, bool is_oxygen) const {
    const auto& [centre, a] = line;
    const T strength = (is_oxygen ? 1e-7 * dry_ : 0.1 * vapour_) * (a[0] / centre) *
                       exp_unchecked(fma(a[1], 1 - theta_, (is_oxygen ? 3 : 3.5) * log_theta_));
    if (is_oxygen) {
      const T width = 1e-4 * a[2] * fma(dry_, power(0.8 - a[3]), 1.1 * vapour_ * theta_);
      return {centre, strength, sqrt(fma(width, width, zeeman_width_ * zeeman_width_)),
              1e-4 * fma(a[5], theta_, a[4]) * collisions_};
    }
    const T width = 1e-4 * a[2] * fma(dry_, power(a[3]), a[4] * vapour_ * power(a[5]));
    return {centre, strength, fma(0.535, width, sqrt(fma(0.217 * width, width, 2.1316e-12 * centre * centre / theta_))),
            0};
  }

  [[nodiscard]] GEOKOS_INLINE T dry_continuum(double f) const {
    return debye_ / fma(debye_width_, debye_width_, f * f) + nitrogen_ / (1 + 1.9e-5 * f * std::sqrt(f));
  }

 private:
  [[nodiscard]] GEOKOS_INLINE T power(double exponent) const { return exp_unchecked(exponent * log_theta_); }

  T dry_, vapour_, theta_, log_theta_, collisions_, debye_width_, debye_, nitrogen_;
  double zeeman_width_;
};

/// The factor that turns a sum over lines into optical depth per km. It holds the factor f that all terms share.
GEOKOS_INLINE double per_kilometre(double f) { return 0.1820 * 0.23025850929940458 * f * f; }

/// The kernel of absorption. Its items are states of the air, and its rows are blocks of frequencies.
struct Absorb {
  static constexpr std::size_t block = 96;  ///< their sums keep a GPU's thread under 1 kB of local memory
  const Line* lines;                        ///< of oxygen, and then of water
  Table<const double> states;               ///< pressure, vapour pressure and temperature
  const double* frequencies;
  std::size_t frequency_count;
  double zeeman_width;
  Table<double> dry, wet;  ///< (state, frequency); without `wet`, `dry` gets both

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const std::size_t left = states.leading - first;
    const auto load = [&](int column) { return load_some<T>(&states(first, column), left); };
    const Spectroscopy<T> air(load(0), load(1), load(2), zeeman_width);
    const std::size_t start = row * block;
    const int count = static_cast<int>(start + block < frequency_count ? block : frequency_count - start);
    const double* f = frequencies + start;
    T sums[block];
    const auto sum_lines = [&](int first_line, int end) {
      for (int n = 0; n < count; ++n) sums[n] = 0;
      GEOKOS_NO_UNROLL for (int line = first_line; line < end; ++line) {
        const LineShape<T> shape = air.shape_of(lines[line], line < oxygen_count);
        for (int n = 0; n < count; ++n) shape.add_to(sums[n], f[n]);
      }
    };
    const bool is_apart = wet.data != nullptr;
    sum_lines(oxygen_count, any(load(1) > 0) ? line_count : oxygen_count);
    for (int n = 0; n < count; ++n)
      store_some(per_kilometre(f[n]) * sums[n], &(is_apart ? wet : dry)(first, start + n), left);
    sum_lines(0, oxygen_count);
    for (int n = 0; n < count; ++n) {
      double* const result = &dry(first, start + n);
      const T water = is_apart ? T(0) : load_some<T>(result, left);
      store_some(per_kilometre(f[n]) * (sums[n] + air.dry_continuum(f[n])) + water, result, left);
    }
  }
};

}  // namespace geokos::rtm
