#pragma once
// What the models of the sea and of liquid cloud know of each channel. All that depends on its frequency alone is
// worked out here, when a plan is made.

#include <vector>

#include "geokos/rtm/coefficients.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm {

/// Rows of a microwave channel. Those that come in sets are numbered by their first, and have vertical first.
namespace fastem {
inline constexpr int frequency = 0;                          ///< [GHz]
inline constexpr int vertical_share = 1, share_by_scan = 2;  ///< the second is times the scan's squared sine
inline constexpr int ripples = 3, swell = 5;                 ///< (power of the wind); (polarisation, term)
inline constexpr int foam = swell + 12, slopes = foam + 1;  ///< factors of foam's reflectivity and the slopes' variance
inline constexpr int nadir_harmonic = slopes + 1;           ///< of the wind's direction
inline constexpr int direction = nadir_harmonic + 1;        ///< for the fitted frequencies on either side:
inline constexpr int direction_rows = 13;                   ///< a weight, and then (polarisation, term)
inline constexpr int rows = direction + 2 * direction_rows;
}  // namespace fastem

/// An infrared channel's rows are its emissivities, as (wind speed, zenith angle).
namespace nalli {
inline constexpr int winds = 11, angles = 16, rows = winds * angles;
inline constexpr double wind_step = 2, angle_step = 5;  ///< [m s-1], [degrees]; both start at 0
}  // namespace nalli

/// Four nodes' weights for a value x among them, and the weights' derivatives. It blends the parabolas through the
/// first three and the last three, so the slope is continuous.
struct BlendedParabolas {
  double weights[4]{}, slopes[4]{};

  constexpr BlendedParabolas(const double (&nodes)[4], double x) {
    const double place = (x - nodes[1]) / (nodes[2] - nodes[1]);
    const double second = place < 0 ? 0 : place > 1 ? 1 : place;
    const double rate = place < 0 || place > 1 ? 0 : 1 / (nodes[2] - nodes[1]);
    for (int parabola = 0; parabola < 2; ++parabola) {
      for (int n = 0; n < 3; ++n) {
        const double own = nodes[parabola + n], a = nodes[parabola + (n + 1) % 3], b = nodes[parabola + (n + 2) % 3];
        const double scale = 1 / ((own - a) * (own - b)), basis = (x - a) * (x - b) * scale;
        const double share = parabola == 1 ? second : 1 - second;
        weights[parabola + n] += share * basis;
        slopes[parabola + n] += share * (2 * x - a - b) * scale + (parabola == 1 ? rate : -rate) * basis;
      }
    }
  }
};

/// (row, channel), with `padded` channels, of which the extra ones repeat the last. Throws if the sea is asked for, and
/// a channel is beyond its model.
std::vector<double> sea_table(const Coefficients& coefficients, const Options& options, std::size_t padded);

}  // namespace geokos::rtm
