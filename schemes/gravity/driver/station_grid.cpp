// Stations at the points of a GeoTIFF, Surfer, Esri, Geosoft or ICGEM grid.

#include <algorithm>

#include "grids.hpp"
#include "survey.hpp"

namespace geokos::driver {
namespace {

/// The grid's own units, or else the first of input.units that suits.
io::Conversion grid_conversion(const io::Raster& raster, std::string_view to, const GravitySettings& settings) {
  for (const std::string& units :
       raster.units.empty() ? settings.units.value_or(Config::Names{}) : Config::Names{raster.units}) {
    if (const auto found = io::conversion(units, to)) return *found;
  }
  if (!raster.units.empty())
    fail(settings.stations.string(), ": its values are in ", io::quote(raster.units), "; expected ",
         io::convertible_units(to));
  if (to == "m") return {};
  fail(settings.stations.string(), ": it does not state the units of ", *settings.observed,
       "; expected input.units, such as \"", to, "\"");
}

}  // namespace

std::vector<double> as_absolute_gravity(std::vector<double> values, const std::string& units,
                                        const GravitySettings& settings, const std::string& where) {
  // Only one of the usual units gives a number in this range, so mGal needs no key.
  const Config::Names candidates =
      units.empty() ? settings.units.value_or(Config::Names{"mGal"}) : Config::Names{units};
  const auto found = std::ranges::find_if(
      candidates, [](const std::string& name) { return io::conversion(name, "mGal").has_value(); });
  if (found == candidates.end())
    fail(where, ": gravity is in ", io::quote(candidates[0]), "; expected ", io::convertible_units("mGal"));
  const io::Conversion convert = *io::conversion(*found, "mGal");
  for (double& value : values) {
    if (const double given = std::exchange(value, convert(value)); value < 9e5 || value > 1e6)
      fail(where, ": gravity is ", given, " ", *found,
           "; expected absolute gravity, near 980000 mGal. State its units, or for an anomaly name the column in "
           "input.variables.g_z");
  }
  return values;
}

Survey read_station_grid(const GravitySettings& settings) {
  Survey survey{settings.stations.string()};
  if (!settings.observed)
    fail(survey.origin, ": it is ", *io::raster_format(settings.stations),
         R"(, which does not say what it holds; expected input.observed, such as "g_z", or "upward" for heights)");
  io::Raster raster = io::read_raster(settings.stations);
  const bool holds_heights = settings.observed == "upward";
  const auto component = gravity::find_component(*settings.observed);
  survey.is_geographic = is_geographic(raster, settings.stations, settings);
  if (!survey.is_geographic) survey.system = raster.system;
  mark_gaps(raster.values, settings.missing_value, holds_heights ? Codes::heights : Codes::values, survey.origin);
  if (holds_heights || component)
    std::ranges::transform(raster.values, raster.values.begin(),
                           grid_conversion(raster, component ? info(*component).units() : "m", settings));
  if (settings.height) raster.heights = {*settings.height};
  const std::vector<double>& heights = holds_heights ? raster.values : raster.heights;
  if (heights.empty()) fail(survey.origin, ": it does not say at what height it was observed; expected input.height");
  for (std::size_t n = 0; n < raster.values.size(); ++n) {
    const auto [east, north] = raster.position(n % raster.columns, n / raster.columns);
    survey.stations.push_back({east, north, heights[n % heights.size()]});
    if (!raster.is_rotated() && n < raster.columns) survey.eastings.push_back(east);
    if (!raster.is_rotated() && n % raster.columns == 0) survey.northings.push_back(north);
  }
  if (settings.observed == "gravity")
    survey.absolute = as_absolute_gravity(raster.values, raster.units, settings, survey.origin);
  if (!component) return survey;
  if (has_other_sign(*component, settings))
    std::ranges::transform(raster.values, raster.values.begin(), std::negate<>());
  survey.observed[*component] = Observed{std::move(raster.values)};
  return survey;
}

}  // namespace geokos::driver
