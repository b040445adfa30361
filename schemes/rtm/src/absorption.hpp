#pragma once
// Absorption by oxygen, water vapour and the dry continuum, after Recommendation ITU-R P.676-13, Annex 1. Pressures are
// in hPa, and the frequency f is in GHz. With each line's strength S and shape F, and the dry continuum N_D,
//   attenuation [dB km-1] = 0.1820 f (sum of S F over the lines + N_D).

#include "geokos/core/math.hpp"
#include "geokos/core/tasks.hpp"
#include "lines.hpp"

namespace geokos::rtm {

inline constexpr int oxygen_count = oxygen_lines.size(), line_count = oxygen_count + water_lines.size();

/// Every line's strength, width and mixing in a pack of states, which then serve many frequencies.
template <class T>
class Spectroscopy {
 public:
  /// `lines` has the oxygen lines and then the water lines. `total` and `vapour` are pressures.
  GEOKOS_INLINE Spectroscopy(const Line* lines, const T& total, const T& vapour, const T& temperature,
                             double zeeman_width)
      : lines_(lines), count_(any(vapour > 0) ? line_count : oxygen_count) {
    const T dry = total - vapour;
    const T theta = 300 / temperature;
    const T log_theta = log_unchecked(theta);
    const auto power = [&](double exponent) { return exp_unchecked(exponent * log_theta); };
    const T collisions = total * power(0.8);
    GEOKOS_NO_UNROLL for (int n = 0; n < count_; ++n) {
      const auto& [centre, a] = lines[n];
      Shape& shape = shapes_[n];
      const bool is_oxygen = n < oxygen_count;
      shape.strength = (is_oxygen ? 1e-7 * dry : 0.1 * vapour) * (a[0] / centre) *
                       exp_unchecked(fma(a[1], 1 - theta, (is_oxygen ? 3 : 3.5) * log_theta));
      if (is_oxygen) {
        const T width = 1e-4 * a[2] * fma(dry, power(0.8 - a[3]), 1.1 * vapour * theta);
        shape.width = sqrt(fma(width, width, zeeman_width * zeeman_width));
        shape.mixing = 1e-4 * fma(a[5], theta, a[4]) * collisions;
      } else {
        const T width = 1e-4 * a[2] * fma(dry, power(a[3]), a[4] * vapour * power(a[5]));
        shape.width = fma(0.535, width, sqrt(fma(0.217 * width, width, 2.1316e-12 * centre * centre / theta)));
        shape.mixing = 0;
      }
    }
    debye_width_ = 5.6e-4 * collisions;
    debye_ = 6.14e-5 * dry * square(theta) * debye_width_;
    nitrogen_ = 1.4e-12 * square(dry) * power(3.5);
  }

  /// [km-1] The absorption by the oxygen lines and the dry continuum, at the frequency f.
  [[nodiscard]] GEOKOS_INLINE T dry_air(double f) const {
    const T continuum = debye_ / fma(debye_width_, debye_width_, f * f) + nitrogen_ / (1 + 1.9e-5 * f * std::sqrt(f));
    return per_kilometre(f) * (sum_lines(0, oxygen_count, f) + continuum);
  }
  [[nodiscard]] GEOKOS_INLINE T water_vapour(double f) const {
    return per_kilometre(f) * sum_lines(oxygen_count, count_, f);
  }

 private:
  struct Shape {
    T strength, width, mixing;
  };

  /// The factor that turns a sum over lines into optical depth per km. It holds the factor f that all terms share.
  GEOKOS_INLINE static double per_kilometre(double f) { return 0.1820 * 0.23025850929940458 * f * f; }

  /// The sum of strength times shape over some lines. A line and its mirror image share one division.
  [[nodiscard]] GEOKOS_INLINE T sum_lines(int first, int end, double f) const {
    T total = 0;
    GEOKOS_NO_UNROLL for (int n = first; n < end; ++n) {
      const auto& [strength, width, mixing] = shapes_[n];
      const double near = lines_[n].centre - f, far = lines_[n].centre + f;
      const T near_wing = fma(width, width, near * near), far_wing = fma(width, width, far * far);
      total =
          fma(strength,
              fma(fma(mixing, -near, width), far_wing, fma(mixing, -far, width) * near_wing) / (near_wing * far_wing),
              total);
    }
    return total;
  }

  const Line* lines_;
  int count_;
  Shape shapes_[line_count];
  T debye_width_, debye_, nitrogen_;
};

/// The kernel of absorption. Its items are states of the air, and its rows are blocks of frequencies.
struct Absorb {
  static constexpr std::size_t block = 256;
  const Line* lines;
  Table<const double> states;  ///< pressure, vapour pressure and temperature
  const double* frequencies;
  std::size_t frequency_count;
  double zeeman_width;
  Table<double> dry, wet;  ///< (state, frequency); without `wet`, `dry` gets both

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const std::size_t left = states.leading - first;
    const auto load = [&](int column) { return load_some<T>(&states(first, column), left); };
    const Spectroscopy<T> air(lines, load(0), load(1), load(2), zeeman_width);
    for (std::size_t n = row * block; n < (row + 1) * block && n < frequency_count; ++n) {
      const T water = air.water_vapour(frequencies[n]);
      if (wet.data != nullptr) store_some(water, &wet(first, n), left);
      store_some(air.dry_air(frequencies[n]) + (wet.data != nullptr ? T(0) : water), &dry(first, n), left);
    }
  }
};

}  // namespace geokos::rtm
