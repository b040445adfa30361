#include "meteorology.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/atmosphere/quantities.hpp"
#include "geokos/io/hybrid.hpp"

namespace geokos::driver {
namespace {

/// What packing can use, and the values that it accepts, in SI.
struct Accepted {
  std::string_view name;
  double lowest, highest;
};

constexpr std::array<Accepted, 15> quantities{{
    {"eastward_wind", -500, 500},
    {"northward_wind", -500, 500},
    {"surface_pressure", 20'000, 120'000},
    {"log_surface_pressure", 9.9, 11.7},
    {"pressure_thickness", 1e-6, 120'000},
    {"specific_humidity", -1e-3, 0.1},
    {"temperature", 80, 400},
    {"diffusivity", 0, 1e6},
    {"updraft_mass_flux", -1e-4, 100},
    {"downdraft_mass_flux", -100, 1e-4},
    {"updraft_detrainment", -1e-4, 100},
    {"boundary_layer_height", 0, 20'000},
    {"land_fraction", -1e-3, 1.001},
    {"friction_velocity", 0, 20},
    {"sensible_heat_flux", -5000, 5000},
}};

using atmosphere::quantity;
using transport::standard_pressure;

bool falls(const std::vector<double>& values) { return values.size() > 1 && values.front() > values.back(); }

/// ERA5 gives its detrainment for each volume, and others for each area.
bool is_per_volume(const io::Variable& variable) {
  return io::conversion(variable.text("units"), "kg m-3 s-1").has_value();
}

/// GEOS-Chem's input says only in its title that its levels start at the ground, and that its A files hold means.
bool is_for_geos_chem(const io::Stored& stored) {
  const io::Attributes& attributes = stored.source->header().attributes;
  return io::mentions(attributes.text("Title").value_or(attributes.text("title").value_or("")), "for GEOS-Chem input");
}

/// ECMWF counts all fluxes downward.
bool counts_downward(const io::Variable& variable) {
  return io::mentions(io::standard_name_of(variable), "downward") || variable.name.ends_with("ishf") ||
         io::to_lower(variable.text("positive")) == "down";
}

/// By its coordinate's value; without a coordinate, by its index. Returns whether it has that dimension.
bool select(io::Stored& stored, const std::string& name, double value) {
  const std::vector<io::Dimension>& dimensions = stored.variable->dimensions;
  const auto dimension = std::ranges::find(dimensions, name, &io::Dimension::name);
  if (dimension == dimensions.end()) return false;
  std::vector<double> values(dimension->size);
  std::iota(values.begin(), values.end(), 0);
  if (const io::Variable* coordinate = io::coordinate_of(*stored.source, *dimension))
    values = stored.source->read_all(*coordinate);
  const auto found =
      std::ranges::find_if(values, [&](double own) { return own == value || own == static_cast<float>(value); });
  if (values.empty()) stored.refuse(" has no ", name, " at all");
  if (found == values.end())
    stored.refuse(" has no ", name, " ", value, "; expected input.select.", name, " to be one of its ", values.size(),
                  ", from ", values.front(), " to ", values.back());
  stored = io::picked(stored, dimension - dimensions.begin(), found - values.begin());
  return true;
}

}  // namespace

MeteorologyKeys::MeteorologyKeys(Config& config)
    : hybrid_a(
          config.numbers({"input.hybrid_a", "the interfaces' coefficients, if the files lack them", "Pa"}, 0, 2e5)),
      hybrid_b(config.numbers({"input.hybrid_b", "see input.hybrid_a", "1"}, 0, 1)),
      fluxes_are_at_bottoms(config.choice({"input.fluxes_at", "where fluxes with as many levels as the layers lie"},
                                          {"layers", "bottoms"}, "layers") == "bottoms") {
  for (const Accepted& each : quantities) {
    if (const auto theirs = config.text(variable_key(each.name))) variables.emplace(each.name, *theirs);
  }
  const auto read_selection = [&](const std::string& dimension) {
    const Key key{"input.select." + dimension, "the one value to take along a dimension, or its index"};
    if (const auto value = config.number(key, -1e30, 1e30)) selected[dimension] = *value;
  };
  for (const auto& [key, values] : config.given()) {
    constexpr std::string_view table = "input.select.";
    if (key.starts_with(table)) read_selection(key.substr(table.size()));
  }
  if (config.has_table("input.select")) read_selection("DIMENSION");
  if (hybrid_a.value_or(std::vector<double>{}).size() != hybrid_b.value_or(std::vector<double>{}).size())
    config.reject("input.hybrid_a",
                  "and input.hybrid_b differ in length; expected a value of each for every interface");
}

Meteorology::Meteorology(const std::vector<std::filesystem::path>& files, const MeteorologyKeys& keys,
                         const std::optional<transport::Globe>& target, const std::optional<transport::Levels>& earlier)
    : sources_(io::open_sources(files)), fluxes_are_at_bottoms_(keys.fluxes_are_at_bottoms) {
  for (const Accepted& each : quantities) find(std::string(each.name), keys);
  for (const auto& [dimension, value] : keys.selected) {
    bool is_used = false;
    for (auto& [name, variables] : found_) {
      for (io::Stored& stored : variables) is_used = select(stored, dimension, value) || is_used;
    }
    if (!is_used) fail("input.select.", dimension, " is given, but no field has that dimension");
  }
  for (const auto& [ours, theirs] : keys.variables) open(ours);
  open("eastward_wind");
  naming(wind().origin, [&] { regrid_.emplace(wind().longitudes, wind().latitudes, target); });
  find_levels(keys, earlier);
  if (is_for_geos_chem(wind().stored()) && !is_from_ground_) is_from_ground_ = true;
}

bool Meteorology::holds_means(const io::Gridded& field) {
  return is_for_geos_chem(field.stored()) && !field.is_steady() && field.interval(0)[0] < field.times[0];
}

std::vector<double> Meteorology::values_at(io::Gridded& field, double time) const {
  if (!holds_means(field)) return field.at(time);
  const auto later = std::ranges::upper_bound(field.times, time_of_means_ - field.shortest_step() / 2);
  return field.read(std::min<std::size_t>(later - field.times.begin(), field.times.size() - 1));
}

void Meteorology::find(const std::string& name, const MeteorologyKeys& keys) {
  if (const auto given = keys.variables.find(name); given != keys.variables.end()) {
    found_[name] = io::require_named(sources_, given->second);
    return;
  }
  const atmosphere::Quantity& wanted = quantity(name);
  std::vector<io::Stored> all = io::candidates(sources_, {wanted.name, wanted.standard_names, wanted.others});
  // Values near the ground have the standard names of those aloft.
  const bool is_deep = std::ranges::any_of(has("eastward_wind") ? found_["eastward_wind"] : all, io::has_levels);
  if (is_deep && wanted.extent != Extent::column) std::erase_if(all, std::not_fn(io::has_levels));
  for (const io::Stored& stored : all) {
    if (std::ranges::count(found_[name], stored.source, &io::Stored::source) == 0) found_[name].push_back(stored);
  }
}

io::Gridded& Meteorology::open(const std::string& name) {
  if (open_.contains(name)) return open_.at(name);
  const atmosphere::Quantity& wanted = quantity(name);
  if (!has(name))
    fail("no input has ", name, "; expected a variable of that name, or one of ", wanted.others,
         ", or input.variables.", name);
  const std::vector<io::Stored>& files = found_.at(name);
  const bool needs_height = name == "updraft_detrainment" && is_per_volume(*files[0].variable);
  const auto to_si = [&](io::Variable variable) {
    // Some of GEOS-Chem's files misspell the units of their mass fluxes so.
    if (is_for_geos_chem(files[0]) && variable.text("units") == "kg m-2 s-2")
      variable.attributes["units"] = "kg m-2 s-1";
    return io::to_units(needs_height ? "kg m-3 s-1" : wanted.units)(variable);
  };
  io::Gridded& field = open_.try_emplace(name, files, to_si).first->second;
  if (const io::Gridded& other = open_.begin()->second; !field.has_grid_of(other))
    fail(field.origin, " is on another grid than ", other.origin);
  return field;
}

const io::Gridded& Meteorology::require(const std::string& name, double start, double end) {
  const io::Gridded& field = open(name);
  if (field.is_steady()) return field;
  const double shortest = field.shortest_step();
  const auto when = [&](double time) { return io::format_time(time, field.calendar); };
  if (field.calendar != wind().calendar || start < field.times.front() - shortest / 2 ||
      end > field.times.back() + shortest / 2)
    fail(field.origin, " lasts from ", when(field.times.front()), " to ", when(field.times.back()),
         "; expected it to cover ", when(start), " to ", when(end), ", in the winds' calendar");
  for (std::size_t n = 1; n < field.times.size(); ++n) {
    if (field.times[n] > start && field.times[n - 1] < end && field.times[n] - field.times[n - 1] > 1.5 * shortest)
      fail(field.origin, " has a gap from ", when(field.times[n - 1]), " to ", when(field.times[n]),
           "; expected even steps, so is a file missing?");
  }
  return field;
}

void Meteorology::find_levels(const MeteorologyKeys& keys, const std::optional<transport::Levels>& earlier) {
  const bool has_pressure = has("surface_pressure") || has("log_surface_pressure");
  const io::Dimension* layers = wind().level_dimension();
  if (keys.hybrid_a) {
    levels_ = {*keys.hybrid_a, *keys.hybrid_b};
    levels_note_ = "hybrid levels from the configuration";
    // Tables are published from the top whatever a file's order, so only coefficients from the ground tell of it.
    if (falls(levels_.b)) is_from_ground_ = true;
  } else if (const auto hybrid = layers == nullptr ? io::find_hybrid_levels(sources_, io::LevelsOf::interfaces, 2)
                                                   : io::find_hybrid_levels(sources_, io::LevelsOf::interfaces,
                                                                            *wind().stored().source, *layers)) {
    levels_ = {hybrid->a, hybrid->b};
    is_from_ground_ = falls(levels_.b);
    levels_note_ = "the file's hybrid levels";
  } else if (wind().levels == 1) {
    levels_note_ = "one layer for the whole atmosphere";
  } else if (has("pressure_thickness") && has_pressure) {
    levels_ = earlier.value_or(levels_);
    if (levels_.count() != wind().levels) fit_hybrid_levels();
    levels_note_ = "hybrid levels fitted to the layers' thicknesses";
  } else if (!wind().levels_in("Pa").empty()) {
    levels_ = transport::levels_around(wind().levels_in("Pa"));
    is_on_pressure_levels_ = true;
    levels_note_ = "hybrid levels around the file's pressure levels";
  } else if (const auto published = atmosphere::published_levels(wind().levels)) {
    levels_ = {published->a, published->b};
    levels_note_ = concat("the published hybrid levels L", wind().levels);
  } else {
    fail(wind().origin, " has ", wind().levels,
         " levels that are no pressures; expected hyai and hybi in a file, or input.hybrid_a and input.hybrid_b");
  }
  if (falls(levels_.b)) {
    std::ranges::reverse(levels_.a);
    std::ranges::reverse(levels_.b);
  }
  if (levels_.count() != wind().levels)
    fail(wind().origin, " has ", wind().levels, " levels; expected the ", levels_.count(), " of ", levels_note_);
  if (levels_.b.front() != 0 ||
      std::abs(levels_.pressure(levels_.count(), standard_pressure) / standard_pressure - 1) > 1e-4 ||
      !(levels_.thickness(0, standard_pressure) > 0))
    fail(levels_note_,
         " do not run from a fixed top to the ground; expected a in Pa, with b = 0 at the top and a = 0, b = 1 at the "
         "ground");
  if (has_pressure) return;
  if (wind().levels > 1 && !is_on_pressure_levels_) open("surface_pressure");
  levels_note_ += ", under a constant 1000 hPa";
}

/// MERRA-2 gives no coefficients, but each layer's thickness is linear in the surface pressure.
void Meteorology::fit_hybrid_levels() {
  const double time = wind().times.empty() ? 0 : wind().times.front();
  levels_ = {std::vector<double>(wind().levels + 1), std::vector<double>(wind().levels + 1)};
  const std::vector<double> surface = surface_pressure(time);
  levels_ = transport::fit_hybrid_levels(surface, aloft("pressure_thickness", time, Where::layers, surface),
                                         open("pressure_thickness").origin);
}

void Meteorology::check_range(const std::string& name, const std::vector<double>& values, double time) {
  const Accepted& range = *std::ranges::find(quantities, name, &Accepted::name);
  const auto bad =
      std::ranges::find_if_not(values, [&](double value) { return value >= range.lowest && value <= range.highest; });
  if (bad == values.end()) return;
  const io::Gridded& field = open(name);
  fail(field.origin, " is ", std::isnan(*bad) ? "missing" : concat(*bad), " at ", io::format_time(time, field.calendar),
       ", ", field.describe_place(bad - values.begin()), "; expected ", range.lowest, " to ", range.highest, " ",
       quantity(name).units);
}

std::vector<double> Meteorology::at_surface(const std::string& name, double time) {
  io::Gridded& field = open(name);
  // ERA5 keeps its logarithm of the surface pressure in the first model level.
  if (field.levels > 1 && name != "log_surface_pressure")
    fail(field.origin, " has ", field.levels, " levels; expected none");
  std::vector<double> values = values_at(field, time);
  values.resize(field.points());
  check_range(name, values, time);
  if (name == "sensible_heat_flux" && counts_downward(*field.stored().variable))
    std::ranges::transform(values, values.begin(), std::negate<>());
  return values;
}

std::vector<double> Meteorology::surface_pressure(double time) {
  if (has("surface_pressure")) return at_surface("surface_pressure", time);
  std::vector<double> values(wind().points(), standard_pressure);
  if (has("log_surface_pressure"))
    std::ranges::transform(at_surface("log_surface_pressure", time), values.begin(),
                           [](double value) { return std::exp(value); });
  return values;
}

std::vector<double> Meteorology::on_levels(const std::string& name, double time, Where where,
                                           const std::vector<double>& surface_pressure) {
  io::Gridded& field = open(name);
  std::vector<double> values = is_on_pressure_levels_ ? from_pressure_levels(field, time, where, surface_pressure)
                                                      : from_model_levels(field, time, where);
  check_range(name, values, time);
  return values;
}

std::vector<double> Meteorology::aloft(const std::string& name, double time, Where where,
                                       const std::vector<double>& surface_pressure) {
  std::vector<double> values = on_levels(name, time, where, surface_pressure);
  if (name == "specific_humidity") check_level_order(values);
  if (name == "updraft_detrainment" && is_per_volume(*open(name).stored().variable))
    transport::integrate_over_height(levels_, surface_pressure,
                                     on_levels("temperature", time, Where::layers, surface_pressure), values);
  return values;
}

/// The balance closes winds that are upside down too, so only the humidity can show it.
void Meteorology::check_level_order(const std::vector<double>& humidity) {
  const auto points = static_cast<std::ptrdiff_t>(wind().points());
  const double top = std::accumulate(humidity.begin(), humidity.begin() + points, 0.0) / static_cast<double>(points),
               bottom = std::accumulate(humidity.end() - points, humidity.end(), 0.0) / static_cast<double>(points);
  if (top > 2 * bottom && top > 1e-4)
    fail(open("specific_humidity").origin, " is ", top, " kg kg-1 in the top layer and ", bottom,
         " in the lowest; expected less at the top. Give the levels' coordinate the attribute positive, or ",
         "input.hybrid_a and input.hybrid_b in the file's order");
}

std::vector<double> Meteorology::from_model_levels(io::Gridded& field, double time, Where where) const {
  const std::size_t count = levels_.count(), points = field.points();
  const bool is_on_interfaces = field.levels == count + 1 && where == Where::bottoms;
  if (field.levels != count && !is_on_interfaces)
    fail(field.origin, " has ", field.levels, " levels; expected the winds' ", count);
  const std::vector<double> given = values_at(field, time);
  const bool is_flipped = field.starts_at_ground(is_from_ground_);
  const auto row = [&](std::size_t k) { return &given[(is_flipped ? field.levels - 1 - k : k) * points]; };
  const bool is_between = where == Where::bottoms && !is_on_interfaces && !fluxes_are_at_bottoms_;
  std::vector<double> values(count * points);
  for (std::size_t k = 0; k < count; ++k) {
    const double* const upper = row(is_on_interfaces ? k + 1 : k);
    const double* const lower = is_between ? row(std::min(k + 1, count - 1)) : upper;
    std::transform(upper, upper + points, lower, &values[k * points], [](double a, double b) { return (a + b) / 2; });
  }
  return values;
}

std::vector<double> Meteorology::from_pressure_levels(io::Gridded& field, double time, Where where,
                                                      const std::vector<double>& surface_pressure) const {
  const std::vector<double> given = values_at(field, time), pressures = field.levels_in("Pa");
  if (pressures.empty())
    fail(field.origin, " has ", field.levels, " levels; expected pressure levels, as the winds have");
  return transport::from_pressure_levels(levels_, where == Where::bottoms, pressures, given, surface_pressure);
}

}  // namespace geokos::driver
