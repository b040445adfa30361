#include "geokos/io/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/cf.hpp"
#include "geokos/io/items.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// Two coordinates' values in the same units.
struct ComparedCoordinates {
  ComparedCoordinates(const Source& source, const Variable& coordinate, const Source& other_source,
                      const Variable& other)
      : ours(source.read_all(coordinate)), theirs(other_source.read_all(other)) {
    const std::string units = coordinate.text("units"), other_units = other.text("units");
    is_time = decode_times(ours, units, coordinate.text("calendar"));
    decode_times(theirs, other_units, other.text("calendar"));
    is_longitude = direction_of(source, {coordinate.name}) == Direction::longitude;
    if (const auto convert = is_time ? std::nullopt : conversion(other_units, units))
      std::ranges::transform(theirs, theirs.begin(), *convert);
    for (std::size_t i = 1; i < ours.size(); ++i) {
      if (const double step = std::abs(ours[i] - ours[i - 1]); step > 0) least_step = std::min(least_step, step);
    }
  }

  /// One of them may be in single precision.
  [[nodiscard]] bool are_same(double a, double b) const {
    const double apart = std::abs(is_longitude ? std::remainder(a - b, 360) : a - b);
    return apart <= std::min(is_time ? 1 : 1e-4 + 1e-6 * std::abs(a), least_step / 4);
  }

  [[nodiscard]] bool are_all_same() const {
    return std::ranges::equal(ours, theirs, [&](double a, double b) { return are_same(a, b); });
  }

  std::vector<double> ours, theirs;
  bool is_time = false, is_longitude = false;
  double least_step = HUGE_VAL;
};

/// What would no longer hold of a coordinate in the results, or was never CF.
void tidy_attributes(Attributes& attributes) {
  if (attributes.contains("formula_terms") || attributes.text("standard_name").value_or("").starts_with("atmosphere_"))
    attributes.erase("standard_name");
  const std::string units = attributes.text("units").value_or("");
  if (lists("level layer sigma_level", units)) attributes.erase("units");  // CF has withdrawn these
  if (units == "degrees_east") attributes.emplace("standard_name", "longitude");
  if (units == "degrees_north") attributes.emplace("standard_name", "latitude");
  if (mentions(units, " since ")) attributes.emplace("standard_name", "time");
  std::erase_if(attributes, [](const auto& entry) {
    return entry.first.starts_with('_') ||
           lists(
               "bounds climatology formula_terms formula coordinates ancillary_variables grid_mapping "
               "cell_measures actual_range computed_standard_name",
               entry.first);
  });
}

}  // namespace

const Variable* coordinate_of(const Source& source, const Dimension& dimension) {
  const Variable* found = source.header().find(dimension.name);
  return found != nullptr && found->is_axis() ? found : nullptr;
}

void supply_units_of_levels(const Source& source, Header& header) {
  for (Variable& variable : header.variables) {
    if (!variable.is_axis() || !variable.text("units").empty() || variable.dimensions[0].size < 3 ||
        direction_of(source, variable.dimensions[0]) != Direction::vertical || variable.text("positive") == "up" ||
        variable.name == "depth")
      continue;
    const std::vector<double> values = source.read_all(variable);
    if (std::ranges::max(values) == 1000 && values[1] - values[0] != values.back() - values[values.size() - 2])
      variable.attributes["units"] = "hPa";
  }
}

Direction direction_of(const Source& source, const Dimension& dimension) {
  const Variable* found = coordinate_of(source, dimension);
  const Variable coordinate = found != nullptr ? *found : Variable{};
  const std::string name = to_lower(leaf_name(dimension.name)), units = to_lower(coordinate.text("units"));
  const std::string standard = standard_name_of(coordinate), axis = to_lower(coordinate.text("axis"));
  if (lists("lon longitude", name) || standard == "longitude" ||
      lists("degrees_east degree_east degrees_e degree_e degreese degreee", units))
    return Direction::longitude;
  if (lists("lat latitude", name) || standard == "latitude" ||
      lists("degrees_north degree_north degrees_n degree_n degreesn degreen", units))
    return Direction::latitude;
  if (name.ends_with("time") || standard == "time" || axis == "t" || mentions(units, " since ")) return Direction::time;
  const bool is_vertical =
      lists("lev ilev level levels layer plev pressure_level model_level isobaricinhpa bottom_top depth", name) ||
      lists("air_pressure altitude height depth model_level_number", standard) || standard.starts_with("atmosphere_") ||
      axis == "z" || coordinate.attributes.contains("positive") || conversion(coordinate.text("units"), "Pa");
  return is_vertical ? Direction::vertical : Direction::unknown;
}

bool are_same_coordinates(const Source& source, const Variable& coordinate, const Source& other_source,
                          const Variable& other) {
  return ComparedCoordinates(source, coordinate, other_source, other).are_all_same();
}

std::optional<Shape> places_among(const Source& source, const Variable& coordinate, const Source& other_source,
                                  const Variable& other) {
  const ComparedCoordinates both(source, coordinate, other_source, other);
  Shape places(both.ours.size());
  std::iota(places.begin(), places.end(), 0);
  if (both.are_all_same()) return places;

  // Longitudes are sorted from just west of 0, so that -1e-9 stays beside 0.
  const auto key = [&](double value) {
    return both.is_longitude ? value - 360 * std::floor((value + 1e-3) / 360) : value;
  };
  std::multimap<double, std::size_t> sorted;
  for (std::size_t i = 0; i < both.theirs.size(); ++i) {
    if (!std::isnan(both.theirs[i])) sorted.emplace(key(both.theirs[i]), i);
  }
  for (std::size_t& place : places) {
    const double value = both.ours[place];
    auto found = sorted.lower_bound(key(value));
    if (found != sorted.begin() && both.are_same(value, std::prev(found)->first)) --found;
    if (found == sorted.end() || !both.are_same(value, found->first)) return std::nullopt;
    if (sorted.count(found->first) > 1 && !both.is_longitude) return std::nullopt;  // which of them is meant is open
    place = found->second;
  }
  return places;
}

const Variable* coordinate_along(const Source& source, const Variable& variable, Direction direction) {
  for (const Dimension& dimension : variable.dimensions) {
    if (direction_of(source, dimension) == direction) return coordinate_of(source, dimension);
  }
  for (const char* name : {"valid_time", "time", "latitude", "lat", "longitude", "lon"}) {
    const Variable* lone = source.header().find(name);
    if (lone != nullptr && lone->dimensions.empty() && direction_of(source, {name}) == direction) return lone;
  }
  return nullptr;
}

void Coordinates::add(std::shared_ptr<const Source> source, const Variable& stored, std::vector<Dimension> dimensions) {
  if (header_.find(stored.name) != nullptr) return;
  Variable& carried = header_.variables.emplace_back(Variable{stored.name, std::move(dimensions), stored.attributes});
  tidy_attributes(carried.attributes);
  carried.is_record = stored.is_record && carried.is_axis();
  carried.storage = stored.storage;
  stored_.emplace_back(std::move(source), stored);
}

void Coordinates::add(Variable variable, std::vector<double> values) {
  const auto source = std::make_shared<MemoryDataset>("");
  source->add(std::move(variable), std::move(values));
  const Variable& stored = source->header().variables.front();
  add(source, stored, stored.dimensions);
}

void Coordinates::add_axes(const std::shared_ptr<const Source>& source, const std::vector<Dimension>& dimensions) {
  for (const Dimension& dimension : dimensions) {
    const Variable* coordinate = coordinate_of(*source, dimension);
    if (coordinate != nullptr && coordinate->dimensions[0].size == dimension.size)
      add(source, *coordinate, {dimension});
  }
}

void Coordinates::drop_along(const std::string& dimension) {
  for (auto n = std::ssize(stored_); n-- > 0;) {
    if (std::ranges::count(header_.variables[n].dimensions, dimension, &Dimension::name) == 0) continue;
    header_.variables.erase(header_.variables.begin() + n);
    stored_.erase(stored_.begin() + n);
  }
}

void Coordinates::label(Variable& result) const {
  const auto spans = [&](const Dimension& dimension) {
    return std::ranges::count(result.dimensions, dimension.name, &Dimension::name) > 0;
  };
  std::vector<std::string> names;
  for (const Variable& coordinate : header_.variables) {
    if (!coordinate.is_axis() && std::ranges::all_of(coordinate.dimensions, spans)) names.push_back(coordinate.name);
  }
  if (!names.empty()) result.attributes["coordinates"] = join(names, " ");
}

void Coordinates::write(Sink& sink) const {
  constexpr std::size_t most = 1U << 20U;
  std::vector<double> values;
  for (std::size_t n = 0; n < stored_.size(); ++n) {
    const auto& [source, stored] = stored_[n];
    const ItemView view({stored.dimensions});
    for (std::size_t first = 0, all = element_count(stored.shape()); first < all; first += most) {
      values.resize(std::min(most, all - first));
      view.read(*source, stored, {first, values.size()}, values.data(), {});
      view.write(sink, header_.variables[n], {first, values.size()}, values.data(), {});
    }
  }
}

}  // namespace geokos::io
