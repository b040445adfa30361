#include "grib_layout.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

bool is_on_model_or_pressure_levels(const GribParameter& parameter) {
  return parameter.level_type == "hybrid" || parameter.level_type == "isobaricInhPa";
}

/// ECMWF files the surface's geopotential and the logarithm of its pressure under model level 1.
bool is_at_surface(const GribParameter& parameter) {
  return parameter.level_type == "surface" ||
         (parameter.level_type == "hybrid" && (parameter.name == "z" || parameter.name == "lnsp") &&
          parameter.along(&GribPosition::level) == std::vector{1.0});
}

/// Zero if it has no axis of levels.
std::size_t count_levels(const GribParameter& parameter) {
  const std::size_t count = parameter.along(&GribPosition::level).size();
  return count > 1 || (is_on_model_or_pressure_levels(parameter) && !is_at_surface(parameter)) ? count : 0;
}

/// The first parameters get the plain names, for themselves and for their axes. Those are the ones on the type of
/// level that has most levels.
void put_deepest_first(std::vector<GribParameter>& parameters) {
  std::map<std::string, std::size_t> levels_of_type;
  for (const GribParameter& parameter : parameters)
    levels_of_type[parameter.level_type] = std::max(levels_of_type[parameter.level_type], count_levels(parameter));
  std::ranges::stable_sort(parameters, std::greater{}, [&](const GribParameter& parameter) {
    const std::size_t levels = count_levels(parameter);
    return std::tuple(levels > 0 ? levels_of_type[parameter.level_type] : 0, levels, parameter.level_type == "surface",
                      parameter.step_type == "instant");
  });
}

Attributes level_attributes(const GribParameter& parameter) {
  const std::string& type = parameter.level_type;
  const auto vertical_axis = [](const char* standard_name, const std::string& long_name, const char* units,
                                bool is_up) {
    return Attributes{{"standard_name", standard_name},
                      {"long_name", long_name},
                      {"units", units},
                      {"positive", is_up ? "up" : "down"},
                      {"axis", "Z"}};
  };
  if (type == "isobaricInhPa") return vertical_axis("air_pressure", "pressure", "hPa", false);
  if (type == "hybrid") {
    const std::vector<double>& coefficients = parameter.hybrid_coefficients;
    const bool starts_at_ground = !coefficients.empty() && coefficients[coefficients.size() / 2] > coefficients.back();
    return vertical_axis("model_level_number", "hybrid level", "1", starts_at_ground);
  }
  if (type == "heightAboveGround") return vertical_axis("height", type, "m", true);
  if (type == "heightAboveSea") return vertical_axis("altitude", type, "m", true);
  return {{"long_name", type}, {"axis", "Z"}};
}

class GribArranger {
 public:
  GribLayout arrange(std::vector<GribParameter> parameters) && {
    put_deepest_first(parameters);
    for (GribParameter& parameter : parameters) add(std::move(parameter));
    std::ranges::copy(layout_.coordinates.header().variables, std::back_inserter(layout_.header.variables));
    return std::move(layout_);
  }

 private:
  void add(GribParameter parameter) {
    Variable variable{name_for(parameter), {}, parameter.attributes};
    variable.is_chunked = true;
    correct_standard_name(variable, parameter);

    std::vector<GribArray::Axis> axes;
    const auto add_axis = [&](double GribPosition::* coordinate, const std::string& name, Attributes attributes) {
      axes.push_back({coordinate, parameter.along(coordinate)});
      variable.dimensions.push_back(shared_axis(name, std::move(attributes), axes.back().values));
    };
    if (parameter.along(&GribPosition::member).size() > 1)
      add_axis(&GribPosition::member, "number", {{"standard_name", "realization"}, {"units", "1"}});
    add_axis(&GribPosition::time, "time",
             {{"standard_name", "time"},
              {"units", "seconds since 1970-01-01"},
              {"calendar", "proleptic_gregorian"},
              {"axis", "T"}});
    if (count_levels(parameter) > 0) {
      add_axis(&GribPosition::level, "level", level_attributes(parameter));
      add_hybrid_coefficients(parameter.hybrid_coefficients, variable.dimensions.back(), axes.back().values);
    }
    add_grid(variable, *parameter.grid);

    layout_.arrays.emplace(variable.name, GribArray{std::move(parameter), std::move(axes)});
    layout_.header.variables.push_back(std::move(variable));
  }

  /// "t"; if that is taken, "t_surface"; and then "t_surface_avg".
  [[nodiscard]] std::string name_for(const GribParameter& parameter) const {
    std::string name = parameter.name;
    if (is_taken(name)) name += "_" + (is_at_surface(parameter) ? "surface" : parameter.level_type);
    if (is_taken(name)) name += "_" + parameter.step_type;
    return unused_name(name);
  }

  /// ecCodes' standard names ignore the type of level, so the tropopause's temperature would pass for the air's.
  static void correct_standard_name(Variable& variable, const GribParameter& parameter) {
    if (is_at_surface(parameter) && parameter.name == "z")
      variable.attributes["standard_name"] = "surface_geopotential";
    else if (is_at_surface(parameter) && parameter.name == "t")
      variable.attributes["standard_name"] = "surface_temperature";
    else if (variable.name != parameter.name || (count_levels(parameter) == 0 && !is_at_surface(parameter)))
      variable.attributes.erase("standard_name");
  }

  [[nodiscard]] bool is_taken(const std::string& name) const {
    return layout_.arrays.contains(name) || layout_.coordinates.header().find(name) != nullptr;
  }

  /// "time"; if that is taken, "time_2", and so on.
  [[nodiscard]] std::string unused_name(const std::string& plain) const {
    std::string name = plain;
    for (int n = 2; is_taken(name); ++n) name = concat(plain, "_", n);
    return name;
  }

  /// The name of the coordinate that has these values, which is added unless an earlier variable has it too.
  /// Without a dimension it is an axis.
  std::string shared_coordinate(const std::string& plain_name, Attributes attributes, const std::vector<double>& values,
                                const std::optional<Dimension>& dimension = std::nullopt) {
    const bool is_angle = attributes.text("units").value_or("").starts_with("degrees");
    for (const Variable& known : layout_.coordinates.header().variables) {
      if (known.attributes != attributes || known.is_axis() == dimension.has_value()) continue;
      const std::vector<double> theirs = layout_.coordinates.read_all(known);
      if (is_angle ? are_same_degrees(values, theirs) : theirs == values) return known.name;
    }
    std::string name = unused_name(plain_name);
    layout_.coordinates.add({name, {dimension.value_or(Dimension{name, values.size()})}, std::move(attributes)},
                            values);
    return name;
  }

  Dimension shared_axis(const std::string& plain_name, Attributes attributes, const std::vector<double>& values) {
    return {shared_coordinate(plain_name, std::move(attributes), values), values.size()};
  }

  void add_grid(Variable& variable, const GribGrid& grid) {
    const Attributes north{{"standard_name", "latitude"}, {"units", "degrees_north"}},
        east{{"standard_name", "longitude"}, {"units", "degrees_east"}};
    if (grid.kind == GribGrid::Kind::regular) {
      variable.dimensions.push_back(shared_axis("latitude", north, grid.latitudes));
      variable.dimensions.push_back(shared_axis("longitude", east, grid.longitudes));
    } else if (grid.latitudes.empty()) {
      variable.dimensions.push_back(
          {grid.kind == GribGrid::Kind::spectral ? "spectral_coefficient" : "unplaced_point", grid.size});
    } else {
      const Dimension points = dimension_of_points(grid);
      variable.dimensions.push_back(points);
      const std::string latitude = shared_coordinate("latitude", north, grid.latitudes, points);
      variable.attributes["coordinates"] =
          latitude + " " + shared_coordinate("longitude", east, grid.longitudes, points);
    }
  }

  Dimension dimension_of_points(const GribGrid& grid) {
    const auto known = std::ranges::find_if(point_grids_, [&](const GribGrid* other) {
      return are_same_degrees(other->latitudes, grid.latitudes) && are_same_degrees(other->longitudes, grid.longitudes);
    });
    const auto number = known - point_grids_.begin() + 1;
    if (known == point_grids_.end()) point_grids_.push_back(&grid);
    return {number == 1 ? "point" : concat("point_", number), grid.size};
  }

  /// For the file's first axis of hybrid levels. Level k lies between the model's interfaces k - 1 and k.
  void add_hybrid_coefficients(const std::vector<double>& coefficients, const Dimension& axis,
                               const std::vector<double>& levels) {
    const std::size_t model_interfaces = coefficients.size() / 2;
    const auto is_model_level = [&](double k) {
      return k >= 1 && k < static_cast<double>(model_interfaces) && k == std::floor(k);
    };
    if (is_taken("hyam") || !std::ranges::all_of(levels, is_model_level)) return;
    const auto first = static_cast<std::size_t>(levels.front());
    const bool are_adjacent = static_cast<std::size_t>(levels.back()) - first + 1 == levels.size();
    for (const std::string letter : {"a", "b"}) {
      const double* all = coefficients.data() + (letter == "a" ? 0 : model_interfaces);
      const std::string units = letter == "a" ? "Pa" : "1", long_name = "hybrid coefficient " + letter;
      std::vector<double> middles;
      for (const double level : levels) {
        const auto k = static_cast<std::size_t>(level);
        middles.push_back((all[k - 1] + all[k]) / 2);
      }
      layout_.coordinates.add(described(concat("hy", letter, "m"), {axis}, units, long_name + " of the layers"),
                              middles);
      if (!are_adjacent) continue;
      layout_.coordinates.add(described(concat("hy", letter, "i"), {{"interface", levels.size() + 1}}, units,
                                        long_name + " of the interfaces"),
                              {all + first - 1, all + first + levels.size()});
    }
  }

  GribLayout layout_;
  std::vector<const GribGrid*> point_grids_;
};

}  // namespace

GribLayout lay_out_grib(std::vector<GribParameter> parameters) { return GribArranger().arrange(std::move(parameters)); }

}  // namespace geokos::io
