// Brings the stations to the model's coordinates, or says what to type.

#include <algorithm>

#include "geokos/io/projection.hpp"
#include "run.hpp"

namespace geokos::driver {

void project(Survey& survey, const std::string& projection) {
  naming(survey.origin, [&] {
    survey.system = io::projection_named(projection, survey.stations);
    io::project(survey.stations, survey.system);
  });
  survey.is_geographic = false;
  survey.eastings.clear(), survey.northings.clear();
}

void match_coordinates(const GravitySettings& settings, const BodyInput& body, Survey& survey) {
  if (body.relief && body.relief->is_geographic) {
    if (settings.projection)
      fail(body.origin, " is in degrees, so it is summed on the sphere; expected no input.projection");
    if (!survey.is_geographic)
      fail(body.origin, " is in degrees, and ", survey.origin,
           R"( is not; expected longitude and latitude. If it has those, set input.coordinates = "geographic")");
    const auto is_radius = [](const gravity::Point& at) { return std::abs(at[2] - gravity::mean_earth_radius) < 5e4; };
    if (std::ranges::any_of(survey.stations, is_radius))
      fail(survey.origin, ": it seems to hold radii; expected heights. Set input.station_offset = -6371008.8");
  } else if (survey.is_geographic) {
    if (body.system.empty())
      fail(survey.origin, " is in degrees, and ", body.origin,
           R"( is not; set input.projection to the model's, such as "utm", "utm:35S" or "EPSG:32735")");
    naming(concat(body.origin, " has its own projection, unless you set input.projection"),
           [&] { project(survey, body.system); });
  } else {
    compare_maps(settings, survey, body.system, body.origin);
  }
}

void compare_maps(const GravitySettings& settings, const Survey& survey, const std::string& system,
                  const std::string& origin) {
  if (survey.system.empty() || system.empty() || survey.system == system || survey.stations.empty()) return;
  constexpr double negligible = 5, beyond_any_datum = 2000;  // [m]
  const double shift = naming(origin, [&] { return io::shift_between(survey.stations[0], survey.system, system); });
  const std::string found = concat(settings.projection ? "input.projection" : survey.origin, " puts a station ",
                                   std::round(shift), " m from where ", origin, " has it");
  if (shift > beyond_any_datum) fail(found, "; expected the grid's own projection");
  if (shift > negligible) settings.warn(found + ", because their datums differ");
}

}  // namespace geokos::driver
