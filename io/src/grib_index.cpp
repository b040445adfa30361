#include "grib_index.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "grib_file.hpp"

namespace geokos::io {
namespace {

/// Keeps one latitude for each row and one longitude for each column.
void reduce_to_axes(GribGrid& grid, std::size_t columns) {
  grid.kind = GribGrid::Kind::regular;
  for (std::size_t row = 0; row < grid.size / columns; ++row) grid.latitudes[row] = grid.latitudes[row * columns];
  grid.latitudes.resize(grid.size / columns);
  grid.longitudes.resize(columns);
  grid.latitudes.shrink_to_fit();
  grid.longitudes.shrink_to_fit();
  for (std::size_t i = 1; i < columns; ++i)  // across Greenwich, they go on rising or falling
    grid.longitudes[i] -= 360 * std::round((grid.longitudes[i] - grid.longitudes[i - 1]) / 360);
  // Edition 2 has no negative longitudes, so the two editions would label one area differently.
  if (std::ranges::min(grid.longitudes) < 180) return;
  for (double& longitude : grid.longitudes) longitude -= 360;
}

GribGrid grid_of(const GribField& field) {
  const std::string type = field.text("gridType");
  GribGrid grid{.size = static_cast<std::size_t>(field.integer("numberOfDataPoints"))};
  if (type == "sh" || type.ends_with("_sh")) {
    grid.kind = GribGrid::Kind::spectral;
    grid.fault =
        "is spectral; expected values on a grid: download it with the key 'grid', or convert the file with "
        "cdo sp2gpl";
    return grid;
  }
  try {
    if (field.integer("alternativeRowScanning") != 0) fail("its rows run in alternate directions");
    grid.latitudes = field.numbers("latitudes");
    grid.longitudes = field.numbers("longitudes");
    if (grid.latitudes.size() != grid.size || grid.longitudes.size() != grid.size || grid.size == 0)
      fail("it does not say where its points are");
  } catch (const Error& error) {
    return {.size = grid.size,
            .fault = concat("is on a grid of type '", type, "' that cannot be used: ", error.what(),
                            "; expected a grid of latitudes and longitudes, as from cdo remapbil")};
  }
  const auto columns = static_cast<std::size_t>(field.integer("Ni"));
  if ((type == "regular_ll" || type == "regular_gg") && field.integer("jPointsAreConsecutive") == 0 && columns > 0 &&
      grid.size % columns == 0)
    reduce_to_axes(grid, columns);
  return grid;
}

/// The name that ERA5's netCDF has, or else the parameter's numbers in GRIB's tables.
std::string parameter_name(const GribField& field) {
  if (std::string name = field.text("cfVarName"); !name.empty()) return name;
  if (field.integer("edition") == 1)
    return concat("parameter_", field.integer("table2Version"), "_", field.integer("indicatorOfParameter"));
  return concat("parameter_", field.integer("discipline"), "_", field.integer("parameterCategory"), "_",
                field.integer("parameterNumber"));
}

Attributes parameter_attributes(const GribField& field) {
  Attributes attributes;
  for (const auto& [ours, key] : {std::pair{"long_name", "name"},
                                  {"units", "units"},
                                  {"standard_name", "cfName"},
                                  {"GRIB_shortName", "shortName"},
                                  {"GRIB_typeOfLevel", "typeOfLevel"},
                                  {"GRIB_stepType", "stepType"},
                                  {"GRIB_gridType", "gridType"}}) {
    if (const std::string text = field.text(key); !text.empty()) attributes[ours] = text;
  }
  attributes["GRIB_paramId"] = std::vector{field.number("paramId")};
  const std::string grid = field.text("gridType");
  if (field.integer("uvRelativeToGrid") != 0 && !grid.starts_with("regular_") && !grid.starts_with("reduced_")) {
    if (attributes.text("standard_name") == "eastward_wind") attributes["standard_name"] = "x_wind";
    if (attributes.text("standard_name") == "northward_wind") attributes["standard_name"] = "y_wind";
  }
  return attributes;
}

std::optional<double> valid_time_of(const GribField& field) {
  const long date = field.integer("validityDate"), clock = field.integer("validityTime");
  return parse_time(concat(date / 10'000, "-", date / 100 % 100, "-", date % 100, " ", clock / 100, ":", clock % 100),
                    "standard");
}

/// By the checksum of their description.
using GribGrids = std::map<std::string, std::shared_ptr<const GribGrid>>;

GribParameter& parameter_of(const GribField& field, const std::string& level_type, GribGrids& grids,
                            std::vector<GribParameter>& parameters) {
  const std::string name = parameter_name(field), step_type = field.text("stepType");
  std::shared_ptr<const GribGrid>& grid = grids[field.text("md5GridSection")];
  if (!grid) grid = std::make_shared<GribGrid>(grid_of(field));
  const std::vector<double> coefficients = level_type == "hybrid" ? field.numbers("pv") : std::vector<double>{};

  const auto known = std::ranges::find_if(parameters, [&](const GribParameter& parameter) {
    return parameter.name == name && parameter.level_type == level_type && parameter.step_type == step_type;
  });
  if (known == parameters.end()) {
    return parameters.emplace_back(
        GribParameter{name, level_type, step_type, parameter_attributes(field), grid, coefficients, grid->fault});
  }
  if (known->grid != grid && !(are_same_degrees(known->grid->latitudes, grid->latitudes) &&
                               are_same_degrees(known->grid->longitudes, grid->longitudes)))
    known->fault = "is on several grids; expected one: split the file with grib_copy FILE '[md5GridSection].grib'";
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-5 * std::abs(a); };
  if (!std::ranges::equal(known->hybrid_coefficients, coefficients, is_near))
    known->fault = "is on several sets of hybrid levels; expected one: split the file with grib_copy FILE '[NV].grib'";
  return *known;
}

}  // namespace

std::vector<double> GribParameter::along(double GribPosition::* axis) const {
  std::set<double> values;
  for (const auto& [position, address] : fields) values.insert(position.*axis);
  return {values.begin(), values.end()};
}

GribIndex index_grib(const std::filesystem::path& path) {
  GribIndex index;
  GribGrids grids;
  GribFile file(path);
  while (const std::optional<GribField> field = file.next()) {
    const std::optional<double> time = valid_time_of(*field);
    GribPosition position{field->number("number"), time.value_or(0), field->number("level")};
    std::string level_type = field->text("typeOfLevel");
    if (level_type == "isobaricInPa") {  // ecCodes gives levels above 1 hPa a type of their own
      level_type = "isobaricInhPa";
      position.level /= 100;
    }
    GribParameter& parameter = parameter_of(*field, level_type, grids, index.parameters);
    if (!time || !std::isfinite(position.level)) {
      parameter.fault = "has a message whose time or level is not valid";
      position = {};
    }
    const long offset = field->integer("offset");
    parameter.fields.emplace(position, GribAddress{offset, index.fields_in_message[offset]++});
  }
  if (index.parameters.empty()) fail("it holds no whole GRIB message");
  return index;
}

bool are_same_degrees(const std::vector<double>& some, const std::vector<double>& others) {
  return std::ranges::equal(some, others, [](double a, double b) { return std::abs(a - b) < 1.1e-3; });
}

}  // namespace geokos::io
