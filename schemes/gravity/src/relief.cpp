#include "geokos/gravity/relief.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "geokos/core/error.hpp"

namespace geokos::gravity {
namespace {

bool has_area(const Prism& box) { return box[0] < box[1] && box[2] < box[3]; }

/// A terrain that hides what lies under its cells with values.
class Cover {
 public:
  Cover(const Terrain& terrain, std::span<const double> densities, bool is_geographic)
      : x_(terrain.x_edges), y_(terrain.y_edges), densities_(densities) {
    if (!is_geographic) return;
    // A global grid may have its first column again at the end, and points at the poles.
    const double excess = std::max(x_.back() - x_.front() - 360, 0.0);
    if (x_.size() > 1 && excess > 1.001 * (x_[1] - x_[0]))
      fail("the terrain spans ", 360 + excess, " degrees of longitude; expected at most 360");
    x_.back() = std::max(x_.back() - excess, x_.size() > 1 ? x_[x_.size() - 2] : x_.back());
    for (std::size_t j = 0; j + 1 < y_.size(); ++j) {
      if (std::abs(y_[j] + y_[j + 1]) > 180.001)
        fail("the terrain has the latitude ", (y_[j] + y_[j + 1]) / 2, "; expected -90 to 90 degrees");
    }
    for (double& latitude : y_) latitude = std::clamp(latitude, -90.0, 90.0);
  }

  [[nodiscard]] double west() const { return x_.front(); }
  [[nodiscard]] Prism cell(std::size_t n, double bottom, double top) const {
    const std::size_t i = n % (x_.size() - 1), j = n / (x_.size() - 1);
    return {x_[i], x_[i + 1], y_[j], y_[j + 1], bottom, top};
  }

  /// Appends what is left of a column.
  void cut(const Prism& column, Prisms& pieces) const {
    const auto keep = [&](double west, double east, double south, double north) {
      const Prism piece{std::max(west, column[0]),
                        std::min(east, column[1]),
                        std::max(south, column[2]),
                        std::min(north, column[3]),
                        column[4],
                        column[5]};
      if (has_area(piece)) pieces.push_back(piece);
    };
    if (column[1] <= x_.front() || column[0] >= x_.back() || column[3] <= y_.front() || column[2] >= y_.back()) {
      pieces.push_back(column);
      return;
    }
    keep(-HUGE_VAL, HUGE_VAL, -HUGE_VAL, y_.front());
    keep(-HUGE_VAL, HUGE_VAL, y_.back(), HUGE_VAL);
    keep(-HUGE_VAL, x_.front(), y_.front(), y_.back());
    keep(x_.back(), HUGE_VAL, y_.front(), y_.back());
    const auto cell_at = [](const std::vector<double>& edges, double at) {
      return static_cast<std::size_t>(std::upper_bound(edges.begin() + 1, edges.end(), at) - edges.begin()) - 1;
    };
    const std::size_t nx = x_.size() - 1;
    for (std::size_t j = cell_at(y_, column[2]); j + 1 < y_.size() && y_[j] < column[3]; ++j) {
      for (std::size_t i = cell_at(x_, column[0]); i < nx && x_[i] < column[1]; ++i) {
        const std::size_t first = i;
        while (i < nx && x_[i] < column[1] && std::isnan(densities_[j * nx + i])) ++i;
        if (i > first) keep(x_[first], x_[i], y_[j], y_[j + 1]);
      }
    }
  }

 private:
  std::vector<double> x_, y_;
  std::span<const double> densities_;
};

/// How far to turn a longitude to bring it into the 360 degrees from `west` on.
double turns_to(double west, double longitude) { return -360 * std::floor((longitude - west) / 360); }

}  // namespace

void Relief::overlay(const Terrain& terrain, std::span<const double> densities) {
  const std::size_t cells = terrain.surface.size();
  gravity::check(terrain);
  if (densities.size() != cells)
    fail("density has ", densities.size(), " values; expected ", cells, ", one for each cell");
  const Cover cover(terrain, densities, is_geographic);
  Relief merged{is_geographic};
  for (std::size_t n = 0; n < columns.size(); ++n) {
    Prism column = columns[n];
    if (is_geographic) {
      const double turn = turns_to(cover.west(), column[0]), seam = cover.west() + 360;
      column[0] += turn, column[1] += turn;
      if (column[1] > seam)
        cover.cut({cover.west(), column[1] - 360, column[2], column[3], column[4], column[5]}, merged.columns);
      column[1] = std::min(column[1], seam);
    }
    cover.cut(column, merged.columns);
    merged.density.resize(merged.columns.size(), density[n]);
  }
  for (std::size_t n = 0; n < cells; ++n) {
    const double surface = terrain.surface[n], reference = terrain.reference[n % terrain.reference.size()];
    if (std::isnan(densities[n] + surface + reference)) continue;
    merged.columns.push_back(cover.cell(n, std::min(surface, reference), std::max(surface, reference)));
    merged.density.push_back(densities[n]);
  }
  *this = std::move(merged);
}

std::vector<std::ptrdiff_t> Relief::columns_at(std::span<const Point> stations) const {
  std::vector<std::pair<double, std::size_t>> eastward;
  for (std::size_t s = 0; s < stations.size(); ++s) {
    const double east = stations[s][0] + (is_geographic ? turns_to(0, stations[s][0]) : 0);
    eastward.emplace_back(east, s);
    if (is_geographic) eastward.emplace_back(east + 360, s);
  }
  std::ranges::sort(eastward);
  std::vector<std::ptrdiff_t> found(stations.size(), -1);
  for (std::ptrdiff_t n = 0; n < std::ssize(columns); ++n) {
    const Prism& column = columns[n];
    const double turn = is_geographic ? turns_to(0, column[0]) : 0;
    for (auto at = std::ranges::lower_bound(eastward, std::pair(column[0] + turn, std::size_t{0}));
         at != eastward.end() && at->first < column[1] + turn; ++at) {
      if (const double north = stations[at->second][1]; north >= column[2] && north < column[3]) found[at->second] = n;
    }
  }
  return found;
}

std::vector<double> Relief::burial(std::span<const Point> stations) const {
  std::vector<double> depths(stations.size(), NAN);
  for (std::size_t s = 0; const std::ptrdiff_t n : columns_at(stations)) {
    if (n >= 0) depths[s] = columns[n][density[n] < 0 ? 4 : 5] - stations[s][2];  // a deficit lies above the ground
    ++s;
  }
  return depths;
}

double height_of_radius(double radius, std::string_view what) {
  constexpr double above_any_height = 1e5;
  if (!(radius >= above_any_height))
    fail(what, " is ", radius, "; expected a radius from the Earth's centre. Add 6371008.8 m to a height");
  return radius - mean_earth_radius;
}

Relief relief_of_tesseroids(Prisms tesseroids, std::vector<double> density) {
  for (Prism& tesseroid : tesseroids) {
    if (tesseroid[1] < tesseroid[0]) tesseroid[1] += 360;
    tesseroid[5] = height_of_radius(tesseroid[5], "a tesseroid's top");
    tesseroid[4] = tesseroid[4] == 0 ? -mean_earth_radius : height_of_radius(tesseroid[4], "a tesseroid's bottom");
  }
  return {true, std::move(tesseroids), std::move(density)};
}

void check(const Relief& relief) {
  check(Model(relief.columns));
  if (relief.density.size() != relief.columns.size())
    fail("density has ", relief.density.size(), " values; expected ", relief.columns.size(), ", one for each column");
  check(Properties{relief.density}, relief.columns.size());
  for (std::size_t n = 0; relief.is_geographic && n < relief.columns.size(); ++n) {
    const auto [west, east, south, north, bottom, top] = relief.columns[n];
    if (west < -720 || east > 1080 || east - west > 360 || south < -90 || north > 90 || bottom < -mean_earth_radius)
      fail("tesseroid ", n, " spans ", west, " to ", east, " east and ", south, " to ", north,
           " north; expected degrees of longitude and latitude");
  }
}

void check_geographic(std::span<const Point> stations) {
  check(stations);
  for (std::size_t s = 0; s < stations.size(); ++s) {
    const auto [longitude, latitude, height] = stations[s];
    if (std::abs(longitude) > 360 || std::abs(latitude) > 90 || height <= -mean_earth_radius)
      fail("station ", s, " is at the longitude ", longitude, ", the latitude ", latitude, " and the height ", height,
           "; expected -360 to 360 and -90 to 90 degrees, above the Earth's centre");
  }
}

// In ellipsoidal-harmonic coordinates (Li and Götze, 2001, appendix A).
double normal_gravity(double latitude, double height) {
  constexpr double a = 6'378'137, flattening = 1 / 298.257223563, gm = 3.986004418e14, spin = 7.292115e-5;
  constexpr double b = a * (1 - flattening), focal2 = a * a - b * b;
  const double focal = std::sqrt(focal2), angle = latitude * std::numbers::pi / 180;
  const double reduced = std::atan2(b * std::sin(angle), a * std::cos(angle));
  const double from_axis = a * std::cos(reduced) + height * std::cos(angle);
  const double from_equator = b * std::sin(reduced) + height * std::sin(angle);
  const double excess = from_axis * from_axis + from_equator * from_equator - focal2;
  const double minor2 = (excess + std::sqrt(excess * excess + 4 * focal2 * from_equator * from_equator)) / 2;
  const double minor = std::sqrt(minor2), sine2 = from_equator * from_equator / minor2;
  const double q = ((1 + 3 * b * b / focal2) * std::atan(focal / b) - 3 * b / focal) / 2;
  const double slope = 3 * (1 + minor2 / focal2) * (1 - minor / focal * std::atan(focal / minor)) - 1;
  const double attraction = (gm + spin * spin * a * a * focal * slope / q * (sine2 / 2 - 1.0 / 6)) / (minor2 + focal2);
  return 1e5 * (attraction - spin * spin * minor * (1 - sine2)) /
         std::sqrt((minor2 + focal2 * sine2) / (minor2 + focal2));
}

}  // namespace geokos::gravity
