#pragma once
// The attraction of a column, as an integral over its base: g_z = G rho ∬ [K(bottom) - K(top)] dA. For a station at the
// radius r and a face at the radius q, with t the cosine of the angle between them and l their distance (Martinec,
// 1998),
//   K = ((q² + 3r²) t + (1 - 6t²) r q) / l + r (3t² - 1) ln(q - rt + l),   dA = cos(latitude) dlatitude dlongitude.
// On a plane, K = -1/l. Both hold inside the column too.

#include "geokos/core/ratio_math.hpp"
#include "geokos/core/trig.hpp"
#include "geokos/gravity/relief.hpp"
#include "terms.hpp"

namespace geokos::gravity {

GEOKOS_INLINE double larger(double a, double b) { return a > b ? a : b; }
GEOKOS_INLINE double smaller(double a, double b) { return a < b ? a : b; }

/// A sum has this many parts, which are added at the end. A thread of the `gpu` shape has one part.
inline constexpr int column_parts = Lanes::size;

/// The map as one station sees it. Offsets are from the station, in radians or on a plane in metres.
class StationView {
 public:
  GEOKOS_INLINE StationView(const Vector<double>& station, bool is_geographic)
      : station_(station),
        is_geographic_(is_geographic),
        unit_(is_geographic ? std::numbers::pi / 180 : 1),
        cosine_(is_geographic ? cosine(station[1] * unit_) : 1),
        sine_(is_geographic ? sine(station[1] * unit_) : 0) {}

  struct Patch {
    double east, north;            ///< the offset of its centre
    double half_east, half_north;  ///< its half widths
  };
  [[nodiscard]] GEOKOS_INLINE Patch patch(const Box<double>& box) const {
    double east = ((box[0] - station_[0]) + (box[1] - station_[0])) / 2;
    if (is_geographic_) east -= 360 * std::floor(east / 360 + 0.5);
    return {east * unit_, ((box[2] - station_[1]) + (box[3] - station_[1])) / 2 * unit_, (box[1] - box[0]) / 2 * unit_,
            (box[3] - box[2]) / 2 * unit_};
  }

  /// Of a point on the map: 1 - t, or on a plane the squared distance; and the factor in dA.
  template <class T>
  struct Place {
    T separation, area;
  };
  template <class T>
  [[nodiscard]] GEOKOS_INLINE Place<T> place(const T& east, const T& north) const {
    if (!is_geographic_) return {fma(east, east, north * north), 1};
    const T area = sine_series(std::numbers::pi / 2 - abs(north + station_[1] * unit_));
    return {2 * fma(cosine_ * area, square(sine_series(0.5 * east)), square(sine_series(0.5 * north))), area};
  }

  /// [m] The chord to a patch's centre, and bounds on its widths.
  struct Sizes {
    double distance, east, north;
  };
  [[nodiscard]] GEOKOS_INLINE Sizes sizes(const Patch& patch) const {
    if (!is_geographic_)
      return {std::sqrt(patch.east * patch.east + patch.north * patch.north), 2 * patch.half_east,
              2 * patch.half_north};
    // These sizes only choose how to sum, so near the station a few terms of each sine suffice.
    const bool is_near = std::abs(patch.east) + std::abs(patch.north) < 0.1;
    const auto brief_sine = [](double x) { return x + x * x * x * (x * x * (1.0 / 120) - 1.0 / 6); };
    const double east = brief_sine(patch.east / 2), north = brief_sine(patch.north / 2);
    const double area = cosine_ * (1 - 2 * north * north) - sine_ * brief_sine(patch.north);
    using T = ScalarPack<double>;
    const Place<T> centre = is_near ? Place<T>{2 * (cosine_ * area * east * east + north * north), area}
                                    : place<T>(patch.east, patch.north);
    const double widest = smaller(larger(centre.area[0] + patch.half_north, cosine_), 1);
    return {mean_earth_radius * std::sqrt(2 * larger(centre.separation[0], 0)),
            2 * mean_earth_radius * patch.half_east * widest, 2 * mean_earth_radius * patch.half_north};
  }

  /// K, for a face at this height.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE T primitive(const T& separation, double height) const {
    const double rise = height - station_[2];
    if (!is_geographic_) return -1 / sqrt(max(separation + rise * rise, tiny));
    const double r = mean_earth_radius + station_[2], q = mean_earth_radius + height;
    const T t = 1 - separation, l = sqrt(max(fma(separation, 2 * r * q, rise * rise), tiny));
    const T ahead = fma(separation, r, rise);  // q - rt; if it is negative, its sum with l would cancel
    const T logarithm = log_ratio(max(select(ahead < 0, r * r * separation * (1 + t), ahead + l), tiny),
                                  select(ahead < 0, l - ahead, 1));
    return fma(r * fma(3 * t, t, -1), logarithm, fma(t, q * q + 3 * r * r, fma(-6 * t, t, 1) * (r * q)) / l);
  }

  [[nodiscard]] GEOKOS_INLINE double height() const { return station_[2]; }

 private:
  Vector<double> station_;
  bool is_geographic_;
  double unit_, cosine_, sine_;
};

/// Burnside's rule of the fifth degree on the square from -1 to 1: eight values each of x, y and the weight.
inline std::vector<double> square_rule() {
  const double side = std::sqrt(7.0 / 15), corner = std::sqrt(7.0 / 9), heavy = 40.0 / 49, light = 9.0 / 49;
  // clang-format off
  return {side,  -side, 0,     0,     corner, corner,  -corner, -corner,
          0,     0,     side,  -side, corner, -corner, corner,  -corner,
          heavy, heavy, heavy, heavy, light,  light,   light,   light};
  // clang-format on
}

/// The parts of ∬ [K(bottom) - K(top)] dA, whose `rule` starts at the first of them. The base is halved along its wider
/// side until each piece is small beside its distance.
template <class T>
GEOKOS_INLINE T integrate_column(const StationView& view, const StationView::Patch& base, StationView::Sizes sizes,
                                 double bottom, double top, const double* rule) {
  constexpr double widths_away = 3, narrowest = 1e-4;
  // K has a logarithm right under the station, whose weight is negligible in a piece narrower than this allows.
  constexpr double greatest_gap = 50;
  const double gap = smaller(smaller(std::abs(top - view.height()), std::abs(bottom - view.height())), greatest_gap);
  T total = 0;
  // The walk needs no stack: a piece has its place among its like, and a bit for the axis of each cut that led to it.
  StationView::Patch piece = base;
  std::uint64_t column = 0, row = 0, cuts = 0;
  for (int depth = 0;; sizes = view.sizes(piece)) {
    const double width = larger(sizes.east, sizes.north), reach = widths_away * width;
    if (reach * reach > sizes.distance * sizes.distance + gap * gap && width > narrowest && depth < 64) {
      const bool is_east = sizes.east > sizes.north;
      cuts = cuts << 1U | (is_east ? 1U : 0U), ++depth;
      if (is_east) {
        column *= 2, piece.half_east /= 2;
      } else {
        row *= 2, piece.half_north /= 2;
      }
    } else {
      const auto at = view.place<T>(fma(T::load(rule), piece.half_east, piece.east),
                                    fma(T::load(rule + column_parts), piece.half_north, piece.north));
      const T area = T::load(rule + 2 * column_parts) * at.area * (piece.half_east * piece.half_north);
      total = fma(area, view.primitive(at.separation, bottom) - view.primitive(at.separation, top), total);
      for (; depth > 0 && (cuts % 2 == 1 ? column : row) % 2 == 1; cuts >>= 1U, --depth) {
        if (cuts % 2 == 1) {
          column /= 2, piece.half_east *= 2;
        } else {
          row /= 2, piece.half_north *= 2;
        }
      }
      if (depth == 0) return total;
      column += cuts % 2, row += 1 - cuts % 2;
    }
    piece.east = base.east - base.half_east + static_cast<double>(2 * column + 1) * piece.half_east;
    piece.north = base.north - base.half_north + static_cast<double>(2 * row + 1) * piece.half_north;
  }
}

}  // namespace geokos::gravity
