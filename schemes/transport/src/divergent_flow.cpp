// The air's density in the divergent test flow, of period T. In the frame that turns with it, the flow is steady but
// for a factor cos(pi t / T). So the density is a function of the place and of the progress, sin(pi t / T). One
// trajectory back from each point of a table gives the density for all times.

#include "divergent_flow.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "geokos/transport/cases.hpp"

namespace geokos::transport {
namespace {

using std::numbers::pi;

constexpr int table_longitudes = 256, table_latitudes = 128, table_stages = 32;  // intervals

// A stage has a rim of one point before and two after, for the cubics.
constexpr int row_length = table_longitudes + 3, stage_size = row_length * (table_latitudes + 3);

/// Lagrange's weights for the points at -1, 0, 1 and 2.
std::array<double, 4> cubic_weights(double x) {
  return {-x * (x - 1) * (x - 2) / 6, (x + 1) * (x - 1) * (x - 2) / 2, -(x + 1) * x * (x - 2) / 2,
          (x + 1) * x * (x - 1) / 6};
}

/// Interpolates by cubics. Straight lines would leave kinks, which a grid would see as noise in the divergence.
double interpolate(const std::vector<double>& stage, double longitude, double latitude) {
  const double turns = longitude / (2 * pi);
  const double x = (turns - std::floor(turns)) * table_longitudes, y = (latitude / pi + 0.5) * table_latitudes;
  const int i = std::min(static_cast<int>(x), table_longitudes - 1),
            j = std::min(static_cast<int>(y), table_latitudes - 1);
  const std::array<double, 4> along = cubic_weights(x - i), across = cubic_weights(y - j);
  double sum = 0;
  for (int row = 0; row < 4; ++row)
    sum += across.at(row) * std::inner_product(along.begin(), along.end(), &stage[i + row_length * (j + row)], 0.0);
  return sum;
}

/// The wind towards east and north, in radians per period.
std::array<double, 2> wind(double sin_longitude, double cos_longitude, double sin_latitude, double cos_latitude) {
  const double cubed = cos_latitude * cos_latitude * cos_latitude;
  return {-5 * (1 - cos_longitude) * sin_latitude * cubed, 2.5 * sin_longitude * cubed};
}

/// The rates of change of a parcel's longitude, latitude and logarithm of density.
Vector rates(const Vector& parcel) {
  const double sin_longitude = std::sin(parcel[0]), sin_latitude = std::sin(parcel[1]),
               cos_latitude = std::cos(parcel[1]);
  const auto [east, north] = wind(sin_longitude, std::cos(parcel[0]), sin_latitude, cos_latitude);
  return {east / cos_latitude, north, 15 * sin_longitude * sin_latitude * cos_latitude * cos_latitude};
}

Vector moved(const Vector& parcel, const Vector& rate, double periods) {
  return {parcel[0] + periods * rate[0], parcel[1] + periods * rate[1], parcel[2] + periods * rate[2]};
}

}  // namespace

DivergentFlow::DivergentFlow(const Globe& globe, ItemRange cells)
    : pieces_per_face_((48 - 1) / globe.ny + 1), densities_(std::size_t{stage_size} * (table_stages + 1)) {
  for (int axis = 0; axis < 2; ++axis) {
    for (std::size_t cell = cells.first; cell < cells.end(); ++cell) {
      const auto at = [&](double piece) {
        const double share = piece / pieces_per_face_;
        return axis == 0 ? globe.point_in(cell, 1, share) : globe.point_in(cell, 1 - share, 1);
      };
      for (int piece = 0; piece < pieces_per_face_; ++piece) {
        const Vector from = at(piece), middle = at(piece + 0.5), to = at(piece + 1);
        const double longitude = longitude_of(middle), latitude = latitude_of(middle);
        const Vector along{to[0] - from[0], to[1] - from[1], to[2] - from[2]};
        const Vector east{-std::sin(longitude), std::cos(longitude), 0};
        pieces_.push_back({longitude, latitude, std::sin(longitude), std::cos(longitude), middle[2], std::cos(latitude),
                           dot(along, cross(middle, east)), -dot(along, east)});
      }
    }
  }
  constexpr double step = -1 / pi / table_stages;
  for (int point = 0; point < stage_size; ++point) {
    const int i = point % row_length - 1, j = point / row_length - 1;
    Vector parcel{2 * pi * i / table_longitudes, pi * j / table_latitudes - pi / 2, 0};
    for (int stage = 0; stage <= table_stages; ++stage) {
      densities_[point + stage * stage_size] = std::exp(-parcel[2]);
      parcel = moved(parcel, rates(moved(parcel, rates(parcel), step / 2)), step);
    }
  }
}

std::vector<double> DivergentFlow::densities_at(double progress) const {
  const int earlier = std::min(static_cast<int>(progress * table_stages), table_stages - 1);
  const double share = progress * table_stages - earlier;
  const double* const before = &densities_[earlier * stage_size];
  std::vector<double> stage(stage_size);
  std::transform(before, before + stage_size, before + stage_size, stage.begin(),
                 [&](double a, double b) { return a + share * (b - a); });
  return stage;
}

void DivergentFlow::add_swept(double time, double periods, std::vector<double>& swept) const {
  const double turn = 2 * pi * time / case_period, cos_turn = std::cos(turn), sin_turn = std::sin(turn);
  const double strength = std::cos(turn / 2), progress = std::sin(turn / 2);
  const std::vector<double> densities = densities_at(std::abs(progress));
  const double hemisphere = progress < 0 ? -1 : 1;  // going backward mirrors the flow about the equator
  for (std::size_t n = 0; n < pieces_.size(); ++n) {
    const Piece& at = pieces_[n];
    const auto [east, north] =
        wind(at.sin_longitude * cos_turn - at.cos_longitude * sin_turn,
             at.cos_longitude * cos_turn + at.sin_longitude * sin_turn, at.sin_latitude, at.cos_latitude);
    const double speed = (strength * east + 2 * pi * at.cos_latitude) * at.east + strength * north * at.north;
    swept[n / pieces_per_face_] +=
        periods * speed * interpolate(densities, at.longitude - turn, hemisphere * at.latitude);
  }
}

}  // namespace geokos::transport
