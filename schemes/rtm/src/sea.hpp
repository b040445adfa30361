#pragma once
// The emissivity and the reflection of the sea. In the microwave it is FASTEM-6: Liu, Weng and English (2011), with the
// wind's direction by Kazumori and English (2015). In the infrared it is the table of Nalli, Minnett and van Delst
// (2008). A pack's lanes may be profiles or channels. U is the wind speed, and mu the cosine of the zenith angle.

#include "geokos/core/tasks.hpp"
#include "sea_tables.hpp"
#include "water.hpp"

namespace geokos::rtm {

/// What the surface's models take from a profile.
namespace ground {
inline constexpr int skin_temperature = 0, land = 1, eastward_wind = 2, northward_wind = 3;
inline constexpr int salinity = 4;                                                 ///< [g kg-1]
inline constexpr int cosine = 5, degrees = 6;                                      ///< of the zenith angle
inline constexpr int scan_sine_squared = 7, azimuth_sine = 8, azimuth_cosine = 9;  ///< both 0 without an azimuth
inline constexpr int count = 10;
}  // namespace ground

/// A pack's rows of the sea's table. Its lanes have one channel, or with a `Step` of 1 consecutive ones.
template <class T, int Step>
struct SeaRows {
  Table<const double> table;
  int channel;

  [[nodiscard]] GEOKOS_INLINE double at(int row, int lane) const { return table(channel + Step * lane, row); }
  GEOKOS_INLINE T operator[](int row) const {
    T values = at(row, 0);
    for (int lane = 1; Step > 0 && lane < T::size; ++lane)
      values.set(lane, static_cast<typename T::Real>(at(row, lane)));
    return values;
  }
};

/// The directions in which the sea's results are differentiated. `depth` is the optical depth of the whole path.
namespace by {
inline constexpr int skin_temperature = 0, eastward_wind = 1, northward_wind = 2, depth = 3, count = 4;
}

/// `excess` is what the reflectivity has beyond 1 - emissivity.
template <class T, bool Derivatives>
struct Optics {
  using Value = Dual<T, Derivatives ? by::count : 0>;
  Value emissivity, excess;
};

template <class T, bool Derivatives, int Step>
class Sea {
 public:
  GEOKOS_INLINE Sea(const T (&scene)[ground::count], const SeaRows<T, Step>& rows)
      : scene_(scene),
        rows_(rows),
        speed_(sqrt(square(scene[ground::eastward_wind]) + square(scene[ground::northward_wind]))),
        inverse_speed_(select(speed_ > 0, 1 / speed_, 0)) {}

  /// `depth` is the optical depth of the path. The reflection is fitted to that depth times `depth_factor`.
  [[nodiscard]] GEOKOS_INLINE Optics<T, Derivatives> in_microwave(const T& depth, const T& depth_factor) const {
    One flat[2], first_harmonic[2], second_harmonic[2];
    reflect_as_flat(flat);
    find_harmonics(first_harmonic, second_harmonic);
    const All cosine = cosine_of_direction(), double_cosine = -1 + 2 * square(cosine);
    const T mu = scene_[ground::cosine];
    const One rippling = within(wind(), 0.3, 35);
    const All smooth =
        of_wind(exp(-square(mu) * rippling * polynomial(rippling, rows_[fastem::ripples], rows_[fastem::ripples + 1])));
    const All foam = of_wind(1.95e-5 * exp(2.55 * log(within(wind(), 1e-9, HUGE_VAL))));
    const T vertical_share =
        fma(rows_[fastem::share_by_scan], scene_[ground::scan_sine_squared], rows_[fastem::vertical_share]);
    Optics<T, Derivatives> mixed{0, 0};
    GEOKOS_UNROLL for (int p = 0; p < 2; ++p) {
      const All rough = All::along(by::skin_temperature, flat[p].value, flat[p].by[0]) * smooth - of_wind(swell(p));
      const All directed = of_wind(first_harmonic[p]) * cosine + of_wind(second_harmonic[p]) * double_cosine;
      const All emissivity = within(1 + directed - rough + foam * (-foam_reflectivity(p) + rough), 0, 1);
      const T share = p == 0 ? vertical_share : 1 - vertical_share;
      mixed.emissivity = mixed.emissivity + share * emissivity;
      mixed.excess = mixed.excess + share * (1 - emissivity) * excess_share(p, depth * depth_factor, depth_factor);
    }
    // Beyond 60 degrees the fit can make a polarisation's reflectivity negative. CRTM keeps that, and so does this
    // unless the channel's own is negative.
    mixed.excess = select(mixed.excess.value < mixed.emissivity.value - 1, -1 + mixed.emissivity, mixed.excess);
    return mixed;
  }

  [[nodiscard]] GEOKOS_INLINE Optics<T, Derivatives> in_infrared() const {
    One emissivity = 0;
    for (int lane = 0; lane < T::size; ++lane) {
      const Nodes winds(speed_[lane] / nalli::wind_step, nalli::winds),
          angles(scene_[ground::degrees][lane] / nalli::angle_step, nalli::angles);
      double value = 0, slope = 0;
      GEOKOS_UNROLL for (int i = 0; i < 4; ++i) {
        double at_wind = 0;
        GEOKOS_UNROLL for (int j = 0; j < 4; ++j) at_wind +=
            angles.blend.weights[j] * rows_.at((winds.first + i) * nalli::angles + angles.first + j, lane);
        value += winds.blend.weights[i] * at_wind;
        slope += winds.blend.slopes[i] * at_wind;
      }
      emissivity.value.set(lane, static_cast<typename T::Real>(value));
      emissivity.by[0].set(lane, static_cast<typename T::Real>(winds.is_beyond ? 0 : slope / nalli::wind_step));
    }
    return {of_wind(emissivity), 0};
  }

 private:
  // Most terms depend on one variable, and so need only one derivative.
  using One = Dual<T, Derivatives ? 1 : 0>;
  using All = typename Optics<T, Derivatives>::Value;

  /// Around a place among `count` nodes at 0, 1, 2 and so on.
  struct Nodes {
    bool is_beyond;
    int first;
    BlendedParabolas blend;

    GEOKOS_INLINE Nodes(double place, int count)
        : is_beyond(place > count - 1),
          first(place < 1           ? 0
                : place < count - 3 ? static_cast<int>(place) - 1
                                    : count - 4),
          blend({0, 1, 2, 3}, (is_beyond ? count - 1 : place) - first) {}
  };

  [[nodiscard]] GEOKOS_INLINE One wind() const { return One::along(0, speed_); }
  [[nodiscard]] GEOKOS_INLINE All of_wind(const One& function) const {
    All result(function.value);
    if constexpr (Derivatives) {
      result.by[by::eastward_wind] = function.by[0] * scene_[ground::eastward_wind] * inverse_speed_;
      result.by[by::northward_wind] = function.by[0] * scene_[ground::northward_wind] * inverse_speed_;
    }
    return result;
  }

  /// Fresnel's reflectivities, as functions of the skin temperature.
  GEOKOS_INLINE void reflect_as_flat(One (&flat)[2]) const {
    const T mu = scene_[ground::cosine];
    const auto [real, loss] = sea_water(One::along(0, scene_[ground::skin_temperature] - 273.15),
                                        scene_[ground::salinity], rows_[fastem::frequency]);
    const One shifted = (square(mu) - 1) + real;
    const One root_real = sqrt(0.5 * (shifted + sqrt(square(shifted) + square(loss)))),
              root_loss = 0.5 * loss / root_real;
    const auto ratio = [&](const One& a, const One& b) {
      return (square(a - root_real) + square(b - root_loss)) / (square(a + root_real) + square(b + root_loss));
    };
    flat[0] = ratio(mu * real, mu * loss);
    flat[1] = ratio(mu, 0);
  }

  /// What the long waves take from the reflectivity.
  [[nodiscard]] GEOKOS_INLINE One swell(int polarisation) const {
    const auto term = [&](int n) { return rows_[fastem::swell + 6 * polarisation + n]; };
    const T secant = min(1 / scene_[ground::cosine], 2);
    return polynomial(wind(), polynomial(secant, term(0), term(1), term(2)), term(3) + term(5) * secant, term(4));
  }

  [[nodiscard]] GEOKOS_INLINE T foam_reflectivity(int polarisation) const {
    const T by_angle =
        polarisation == 0 ? T(1) : polynomial(scene_[ground::degrees], 1, -1.748e-3, -7.336e-5, 1.044e-7);
    return rows_[fastem::foam] * (1 - 0.93 * by_angle);
  }

  /// Of the angle between the wind and the satellite.
  [[nodiscard]] GEOKOS_INLINE All cosine_of_direction() const {
    const All along_azimuth =
        scene_[ground::azimuth_sine] * All::along(by::eastward_wind, scene_[ground::eastward_wind]) +
        scene_[ground::azimuth_cosine] * All::along(by::northward_wind, scene_[ground::northward_wind]);
    const T cosine = along_azimuth.value * inverse_speed_;
    All result = inverse_speed_ * (along_azimuth - cosine * of_wind(wind()));
    result.value = cosine;
    return result;
  }

  /// The factors of the cosines of that angle and of twice that angle, in the emissivity.
  GEOKOS_INLINE void find_harmonics(One (&first)[2], One (&second)[2]) const {
    first[0] = first[1] = second[0] = second[1] = 0;
    if (all(scene_[ground::azimuth_sine] == 0 && scene_[ground::azimuth_cosine] == 0)) return;
    const One w = within(wind(), 0, 18), gentle = within(wind(), 0, 15);
    One v1 = 0, v2 = 0, h1 = 0, h2 = 0;
    GEOKOS_NO_UNROLL for (int side = 0; side < 2; ++side) {
      const int own = fastem::direction + side * fastem::direction_rows;
      const auto v = [&](int n) { return rows_[own + 1 + n]; };
      const auto h = [&](int n) { return rows_[own + 7 + n]; };
      const One weighted = rows_[own] * w;
      v1 = v1 + v(0) * weighted * expm1(-v(4) * square(w)) * polynomial(w, v(1), v(2), v(3));
      h2 = h2 + h(1) * weighted * expm1(-h(5) * square(w)) * polynomial(w, h(2), h(3), h(4));
      v2 = v2 + v(5) * weighted;
      h1 = h1 + h(0) * weighted;
    }
    const One nadir = rows_[fastem::nadir_harmonic] * square(gentle) * polynomial(gentle, 1, -1 / 22.5);
    const T x = scene_[ground::degrees] / 55.2, x2 = square(x);
    const One first_mean = x2 * (v1 + h1), first_split = x * (v1 - h1);
    const One second_mean = x2 * (v2 + h2), second_split = nadir + square(x2) * (v2 - h2 - nadir);
    const T half = select(scene_[ground::azimuth_sine] == 0 && scene_[ground::azimuth_cosine] == 0, 0, 0.5);
    first[0] = half * (first_mean + first_split), first[1] = half * (first_mean - first_split);
    second[0] = half * (second_mean + second_split), second[1] = half * (second_mean - second_split);
  }

  /// A rough sea reflects the sky of lower angles, as if the path's optical depth were this many times as large.
  [[nodiscard]] GEOKOS_INLINE One path_ratio(int polarisation, const One& speed, const One& depth) const {
    const T secant = 1 / scene_[ground::cosine];
    const One l = log(scene_[ground::cosine] * depth);
    const One variance = rows_[fastem::slopes] * polynomial(speed, 0.003, 0.00512);
    const auto combine = [&](const One& a, const One& b, const One& c, const One& d, const One& e, const One& f,
                             const One& g) {
      return polynomial(variance, 1 + a + secant * (d + secant * f), b + secant * c, square(secant) * e + g);
    };
    return polarisation == 0
               ? combine(polynomial(l, 0.0388242, 0.194901, -0.0425093), polynomial(l, 6.07698, -3.13861, -1.03383),
                         polynomial(l, -3.77867, 1.80284, 0.699556), polynomial(l, -0.0506455, -0.262822, 0.0703056),
                         polynomial(l, 3.62055, -1.20318, -1.24971), polynomial(l, 0.0154014, 0.0759848, -0.0268604),
                         polynomial(l, -8.02073, 3.24658, 3.04165))
               : combine(polynomial(l, 0.199277, 0.166155, 0.0153272), polynomial(l, 3.99234, -1.30968, -0.874716),
                         polynomial(l, -1.69403, -0.0260998, 0.540443), polynomial(l, -0.282483, -0.219994, -0.0203438),
                         polynomial(l, 0.351731, 2.08641, -0.693299), polynomial(l, 0.0867861, 0.061902, 0.00595251),
                         polynomial(l, -4.75191, -0.0430134, 2.48524));
  }

  /// The reflectivity over 1 - emissivity, less 1.
  [[nodiscard]] GEOKOS_INLINE All excess_share(int polarisation, const T& depth, const T& depth_factor) const {
    // Beyond these, the transmittance is 1 or 0 in double precision.
    const auto is_rough = depth > 1e-16 && depth < 745;
    const T safe_depth = select(is_rough, depth, 1);
    const auto excess = [&](const One& speed, const One& path) {
      return -1 + expm1(-1 * path * path_ratio(polarisation, speed, path)) / expm1(-1 * path);
    };
    All result = of_wind(excess(wind(), safe_depth));
    if constexpr (Derivatives) result.by[by::depth] = excess(speed_, One::along(0, safe_depth, depth_factor)).by[0];
    return select(is_rough, result, 0);
  }

  const T (&scene_)[ground::count];
  SeaRows<T, Step> rows_;
  T speed_, inverse_speed_;
};

}  // namespace geokos::rtm
