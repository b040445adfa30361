// How each quantity that the files lack follows from those that they have.

#include <algorithm>

#include "geokos/atmosphere/humidity.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/io/atmosphere.hpp"
#include "geokos/io/text.hpp"

// NOLINTBEGIN(misc-no-recursion): a quantity asks for those that it needs
namespace geokos::io {
namespace {

using namespace atmosphere;  // NOLINT(google-build-using-namespace): each rule here is one of its functions
using Given = std::vector<Rows>;
constexpr double gravity = Constants().gravity;

/// The rule that applies a function of numbers to each column's.
template <class Function>
auto each_column(Function function) {
  return [function](const Given& given, NewRows found) {
    for (std::size_t i = 0; i < found.columns; ++i) found[0][i] = function(given, i);
  };
}

/// The rule that applies a function of numbers to the values at each place.
template <std::size_t... n>
auto each_value(auto function) {
  return [function](const Given& given, NewRows found) {
    for (std::size_t at = 0; at < found.rows * found.columns; ++at) found.values[at] = function(given[n].values[at]...);
  };
}

/// CF leaves it open what a relative humidity is relative to, so it goes by who made the file.
std::pair<Saturation, std::string_view> saturation_of(const Stored& humidity) {
  const Attributes& file = humidity.source->header().attributes;
  const std::string maker = concat(file.text("history").value_or(""), file.text("institution").value_or(""));
  if (humidity.variable->text("GRIB_centre") == "ecmf" || file.text("GRIB_centre") == "ecmf" ||
      mentions(maker, "grib_to_netcdf"))
    return {Saturation::ecmwf, "over ice and water, as ECMWF blends them"};
  if (humidity.variable->name == "hur" && mentions(humidity.variable->text("comment"), "ice"))
    return {Saturation::ice_below_0, "over ice below 0 C, as in CMIP"};
  if (humidity.variable->name == "RELHUM") return {Saturation::linear, "over ice and water, as CAM blends them"};
  return {Saturation::water, "over water"};
}

double humidity_at_dew_point(double dew, double pressure) { return specific_humidity(vapour_pressure(dew), pressure); }

auto from_hybrid(HybridLevels levels) {
  return [levels = std::move(levels)](const Given& given, NewRows found) {
    found.is_flipped = false;
    for (std::size_t k = 0; k < found.rows; ++k) {
      std::ranges::transform(given[0][0], found[k].begin(),
                             [&](double surface) { return levels.a[k] + levels.b[k] * surface; });
    }
  };
}

void find_midpoints(Rows edges, NewRows found, std::size_t first_row) {
  for (std::size_t k = 0; k + 1 < edges.rows; ++k)
    std::ranges::transform(edges[k], edges[k + 1], found[first_row + k].begin(),
                           [](double a, double b) { return 0.5 * (a + b); });
}

/// A column's value in its lowest level above the ground.
double at_lowest(Rows values, Rows levels_above_ground, std::size_t i) {
  return values[std::max(static_cast<std::size_t>(levels_above_ground[0][i]), std::size_t{1}) - 1][i];
}

}  // namespace

bool Atmosphere::derive(const Quantity& wanted) {
  const std::string_view name = wanted.name;
  if (name == "pressure") return derive_pressure(wanted);
  if (name == "interface_pressure") return derive_interfaces(wanted);
  if (name == "pressure_thickness") {
    return derive_by(wanted, "the interfaces", {"interface_pressure"}, [](const Given& given, NewRows found) {
      for (std::size_t k = 0; k < found.rows; ++k)
        std::ranges::transform(given[0][k + 1], given[0][k], found[k].begin(), std::minus<>());
    });
  }
  if (name == "height" || name == "interface_height" || name == "boundary_layer_height") return derive_heights(wanted);
  if (name == "surface_pressure") return derive_surface_pressure(wanted);
  if (name == "specific_humidity") return derive_humidity(wanted);
  if (name == "surface_specific_humidity" && find_stored(quantity("surface_mixing_ratio")))
    return derive_by(wanted, "the mixing ratio", {"surface_mixing_ratio"}, each_value<0>(specific_humidity_of_ratio));
  if (name == "previous_specific_humidity" && find_stored(quantity("previous_mixing_ratio")))
    return derive_by(wanted, "the mixing ratio", {"previous_mixing_ratio"}, each_value<0>(specific_humidity_of_ratio));
  if (name == "geopotential") {
    return find_stored(quantity("geopotential_height")) &&
           derive_by(wanted, "its height", {"geopotential_height"},
                     each_value<0>([](double height) { return gravity * height; }));
  }
  return is_model_output &&
         (derive_ground(wanted) || derive_surface_air(wanted) || derive_surface_wind(wanted) || assume(wanted));
}

bool Atmosphere::derive_by(const Quantity& wanted, const std::string& how, const std::vector<std::string_view>& needs,
                           Rule rule) {
  for (const std::string_view need : needs) need == "levels_above_ground" ? watch_the_ground() : require(need);
  define(wanted.name, wanted.extent, needs, std::move(rule));
  derived.push_back(concat(wanted.name, " from ", how));
  return true;
}

bool Atmosphere::derive_pressure(const Quantity& wanted) {
  if (const auto hybrid = files.hybrid_layers())
    return derive_by(wanted, hybrid->names, {"surface_pressure"}, from_hybrid(*hybrid));
  if (find_stored(quantity("interface_pressure")) || files.hybrid_interfaces() ||
      (!files.has_pressure_axis() && find_stored(quantity("pressure_thickness")))) {
    return derive_by(wanted, "the interfaces", {"interface_pressure"},
                     [](const Given& given, NewRows found) { find_midpoints(given[0], found, 0); });
  }
  const auto axis = files.pressure_axis();
  if (!axis) return false;
  std::vector<double> pressures = axis->read_all();
  std::ranges::transform(pressures, pressures.begin(), axis->source->conversion_to("Pa", *axis->variable, ""));
  return derive_by(wanted, "the coordinate " + axis->variable->name, {}, [pressures](const Given&, NewRows found) {
    found.is_flipped = false;
    for (std::size_t k = 0; k < found.rows; ++k) std::ranges::fill(found[k], pressures[k]);
  });
}

bool Atmosphere::derive_surface_pressure(const Quantity& wanted) {
  if (find_stored(quantity("interface_pressure"))) {
    return derive_by(wanted, "the lowest interface", {"interface_pressure"},
                     each_column([](const Given& given, std::size_t i) {
                       return std::max(given[0][0][i], given[0][given[0].rows - 1][i]);
                     }));
  }
  if (find_stored(quantity("log_surface_pressure"))) {
    return derive_by(wanted, "its logarithm", {"log_surface_pressure"},
                     each_value<0>([](double logarithm) { return std::exp(logarithm); }));
  }
  if (!is_model_output || !files.has_pressure_axis() || unfit_.contains(wanted.name)) return false;
  files.warnings.push_back(files.origin + ": it has no surface_pressure, so the ground is put at the lowest level, " +
                           "which is wrong over terrain; list a file with sp, or set input.constants.surface_pressure");
  return derive_by(wanted, "the lowest level", {"pressure", "temperature"},
                   [](const Given& given, NewRows found) { find_lowest_pressure(given[0], given[1], found[0]); });
}

bool Atmosphere::derive_humidity(const Quantity& wanted) {
  if (find_stored(quantity("humidity_mixing_ratio")))
    return derive_by(wanted, "the mixing ratio", {"humidity_mixing_ratio"}, each_value<0>(specific_humidity_of_ratio));
  if (find_stored(quantity("vapour_mole_fraction"))) {
    return derive_by(wanted, "the mole fraction", {"vapour_mole_fraction"},
                     each_value<0>([](double share) { return specific_humidity(share, 1); }));
  }
  if (find_stored(quantity("dew_point")))
    return derive_by(wanted, "the dew point", {"dew_point", "pressure"}, each_value<0, 1>(humidity_at_dew_point));
  if (!find_stored(quantity("relative_humidity"))) return false;
  const auto& stored = fields_.at("relative_humidity").stored;
  const auto [over, how] = stored ? saturation_of(*stored) : std::pair(Saturation::water, "over water");
  const auto humidity = [over = over](double relative, double temperature, double pressure) {
    return specific_humidity(std::max(relative, 0.0) * vapour_pressure(temperature, over), pressure);
  };
  const std::vector<std::string_view> needs{"relative_humidity", "temperature", "pressure"};
  define(
      "humidity_per_kelvin", Extent::layers, needs,
      each_value<0, 1, 2>([humidity](double relative, double temperature, double pressure) {
        constexpr double step = 1e-3;
        return (humidity(relative, temperature + step, pressure) - humidity(relative, temperature - step, pressure)) /
               (2 * step);
      }));
  return derive_by(wanted, concat("the relative humidity, ", how), needs, each_value<0, 1, 2>(humidity));
}

bool Atmosphere::derive_interfaces(const Quantity& wanted) {
  auto hybrid = files.hybrid_interfaces();
  if (!hybrid && !files.has_pressure_axis() && find_stored(quantity("pressure_thickness"))) {
    if (!has("pressure")) {
      // The top layer is thinner than the lowest in every model.
      const auto growth = survey("pressure_thickness", [](const auto& values) { return values.back() - values[0]; });
      if (!growth.empty() && growth[growth.size() / 2] < 0) order = LevelOrder::ground_first;
    }
    return derive_by(wanted, "the layers' thicknesses", {"pressure_thickness", "surface_pressure"},
                     [](const Given& given, NewRows found) { sum_thicknesses(given[0], given[1][0], found); });
  }
  if (!hybrid) {
    return derive_by(wanted, "the levels and the surface pressure",
                     {"pressure", "surface_pressure", "levels_above_ground"},
                     [](const Given& given, NewRows found) { find_interfaces(given[0], given[1][0], found); });
  }
  // Turning a file's levels over leaves its interfaces as they were.
  if (has("pressure") && hybrid->starts_at_ground() != (order == LevelOrder::ground_first)) {
    hybrid->turn_over();
  } else if (!hybrid->dimension.name.empty()) {
    files.axes.interface_name = hybrid->dimension.name;
  }
  return derive_by(wanted, hybrid->names, {"surface_pressure"}, from_hybrid(*hybrid));
}

bool Atmosphere::derive_heights(const Quantity& wanted) {
  const auto air = [](const Given& given) { return AirRows{given[0], given[1], given[2], given[3]}; };
  std::vector<std::string_view> needs{"pressure", "interface_pressure", "temperature", "specific_humidity"};
  if (wanted.name == "boundary_layer_height") {
    needs.emplace_back("height");
    return derive_by(wanted, "the potential temperature", needs,
                     [air](const Given& given, NewRows found) { find_boundary_layer(air(given), given[4], found[0]); });
  }
  if (wanted.name == "height") {
    return derive_by(wanted, "the interfaces", {"pressure", "interface_pressure", "interface_height"},
                     [](const Given& given, NewRows found) { find_heights(given[0], given[1], given[2], found); });
  }
  require("interface_pressure");
  if (!find_stored(quantity("height"))) {
    return derive_by(wanted, "hydrostatic balance", needs,
                     [air](const Given& given, NewRows found) { find_interface_heights(air(given), found); });
  }
  return derive_by(wanted, "the levels' heights", {"height", "interface_pressure"},
                   [](const Given& given, NewRows found) {
                     const Rows height = given[0], interface_pressure = given[1];
                     find_midpoints(height, found, 1);
                     for (std::size_t i = 0; i < found.columns; ++i) {
                       for (std::size_t k = height.rows;
                            k > 0 && interface_pressure[k][i] == interface_pressure[height.rows][i]; --k)
                         found[k][i] = 0;
                       found[0][i] = 2 * height[0][i] - found[1][i];
                     }
                   });
}

bool Atmosphere::derive_ground(const Quantity& wanted) {
  if (wanted.name == "surface_altitude") {
    return derive_by(wanted, "its geopotential", {"surface_geopotential"},
                     each_value<0>([](double geopotential) { return geopotential / gravity; }));
  }
  if (wanted.name != "surface_geopotential") return false;
  if (find_stored(quantity("surface_altitude"))) {
    return derive_by(wanted, "its altitude", {"surface_altitude"},
                     each_value<0>([](double altitude) { return altitude * gravity; }));
  }
  if (provide("geopotential")) {
    return derive_by(wanted, "the lowest level's", {"geopotential", "height", "levels_above_ground"},
                     each_column([](const Given& given, std::size_t i) {
                       return at_lowest(given[0], given[2], i) - gravity * at_lowest(given[1], given[2], i);
                     }));
  }
  return derive_by(wanted, "the surface pressure, in the standard atmosphere", {"surface_pressure"},
                   each_column([](const Given& given, std::size_t i) {
                     const double height = 44'330.8 * (1 - std::pow(given[0][0][i] / 101'325, 0.190263));
                     return gravity * (std::isfinite(height) ? height : 0);  // a bad pressure is to be blamed itself
                   }));
}

bool Atmosphere::derive_surface_air(const Quantity& wanted) {
  const auto lowest = [&](std::string_view profile) {
    return derive_by(wanted, "the lowest level", {profile, "levels_above_ground"},
                     each_column([](const Given& given, std::size_t i) { return at_lowest(given[0], given[1], i); }));
  };
  if (wanted.name == "surface_air_temperature") return lowest("temperature");
  if (wanted.name == "skin_temperature")
    return derive_by(wanted, "the air above it", {"surface_air_temperature"}, each_value<0>(std::identity()));
  if (wanted.name != "surface_specific_humidity") return false;
  if (!find_stored(quantity("surface_dew_point"))) return lowest("specific_humidity");
  return derive_by(wanted, "the dew point", {"surface_dew_point", "surface_pressure"},
                   each_value<0, 1>(humidity_at_dew_point));
}

bool Atmosphere::derive_surface_wind(const Quantity& wanted) {
  if (!wanted.name.starts_with("surface_") || !wanted.name.ends_with("_wind")) return false;
  const Quantity& aloft = quantity(wanted.name.substr(wanted.name.find('_') + 1));
  return find_stored(aloft) &&
         derive_by(wanted, "the lowest level", {aloft.name, "levels_above_ground"},
                   each_column([](const Given& given, std::size_t i) { return at_lowest(given[0], given[1], i); }));
}

void Atmosphere::watch_the_sea() {
  if (!is_model_output) return;
  const Quantity &land = quantity("land_fraction"), &skin = quantity("skin_temperature");
  const auto has_sea_temperature = [&] { return find_stored(quantity("sea_surface_temperature")); };
  if (!find_stored(land) && has_sea_temperature()) {
    derive_by(land, "the gaps in the sea's temperature", {"sea_surface_temperature"},
              each_value<0>([](double temperature) { return std::isnan(temperature) ? 1 : 0; }));
    // Some files fill those gaps. This many columns hold the whole globe, on any usual grid.
    const ItemRange globe{0, std::min<std::size_t>(files.axes.of(Extent::column).items(), 4'000'000)};
    if (std::ranges::count(read_rows(land.name, globe)[0], 1) == 0) {
      files.warnings.push_back(files.origin + ": it has no land_fraction, and the sea's temperature has no gaps, " +
                               "so no land is seen; list a file with lsm, or set input.constants.land_fraction");
    }
  }
  if (provide(land.name) && !files.keys.constants.contains(land.name) && find_stored(quantity("sea_ice_fraction"))) {
    auto without_ice = fields_.extract(land.name);
    without_ice.key() = "land_without_ice";
    fields_.insert(std::move(without_ice));
    define(land.name, land.extent, {"land_without_ice", "sea_ice_fraction"},
           each_value<0, 1>([](double dry, double ice) { return std::isnan(ice) ? dry : dry + (1 - dry) * ice; }));
    derived.emplace_back("land_fraction with the sea ice");
  }
  if (find_stored(skin) || !has_sea_temperature()) return;
  define("skin_share_of_air", Extent::column, {"sea_surface_temperature", land.name},
         each_value<0, 1>([](double sea, double share) { return std::isnan(sea) ? 1 : share; }));
  require("surface_air_temperature");
  define(skin.name, skin.extent, {"sea_surface_temperature", "surface_air_temperature", "skin_share_of_air"},
         each_value<0, 1, 2>(
             [](double sea, double air, double share) { return share == 1 ? air : sea + share * (air - sea); }));
  derived.emplace_back("skin_temperature from the sea's, and over land and ice from the air above it");
}

bool Atmosphere::assume(const Quantity& wanted) {
  const std::map<std::string_view, double> usual{
      {"temperature_perturbation", 0.5}, {"land_fraction", 0}, {"emissivity", 1}, {"zenith_angle", 0}, {"latitude", 0}};
  const auto value = usual.find(wanted.name);
  if (value == usual.end()) return false;
  define_constant(wanted, value->second);
  assumed.push_back(concat(wanted.name, " = ", value->second));
  return true;
}

}  // namespace geokos::io
// NOLINTEND(misc-no-recursion)
