// Which of the files' variables holds a quantity: by the keys, by its standard name, and by its name.

#include <algorithm>

#include "geokos/io/column_files.hpp"
#include "geokos/io/gridded.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

using atmosphere::Quantity;
using atmosphere::quantity;

bool mentions_any(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return mentions(text, word); });
}

bool has_known_name(const Variable& variable, const Quantity& wanted) {
  return lists(to_lower(concat(wanted.name, " ", wanted.others)), to_lower(leaf_name(variable.name)));
}

/// What a variable that was found as `base` says it is: `base`, or another measure of it.
const Quantity* measure_of(const Variable& variable, const Quantity& base) {
  const std::string standard = standard_name_of(variable), about = to_lower(variable.text("long_name"));
  const bool says_ratio = standard.empty() && variable.name != base.name && mentions_any(about, {"mixing ratio"}) &&
                          !mentions_any(about, {"specific", "moist"});
  const auto measures = atmosphere::other_measures(base.name);
  for (const Quantity* other : measures) {
    if (lists(other->standard_names, standard)) return other;
  }
  for (const Quantity* other : measures) {
    if (other->molar_mass > 0 && (says_ratio || is_mole_fraction(variable))) return other;
  }
  return &base;
}

/// A known name proves nothing where the standard name tells of something else.
bool is_something_else(const Variable& variable, const Quantity& wanted) {
  const std::string standard = standard_name_of(variable);
  if (standard.empty() || lists(wanted.standard_names, standard)) return false;
  return mentions_any(standard, {"potential_temperature", "virtual", "tendency", "anomaly", "standard_error"}) ||
         std::ranges::any_of(atmosphere::quantities(), [&](const Quantity& other) {
           return other.extent == wanted.extent && lists(other.standard_names, standard);
         });
}

/// An `air_temperature` without levels may be at any height, so something else must place it at the ground.
bool may_be_aloft(const Variable& variable, const Quantity& wanted) {
  const std::string standard = standard_name_of(variable);
  const bool is_shared = std::ranges::any_of(atmosphere::quantities(), [&](const Quantity& other) {
    return other.extent == Extent::layers && lists(other.standard_names, standard);
  });
  const std::string about = to_lower(concat(variable.name, " ", variable.text("long_name"), " ",
                                            variable.text("standard_name"), " ", variable.text("coordinates")));
  return wanted.extent == Extent::column && is_shared && !has_known_name(variable, wanted) &&
         !mentions_any(about, {"2m", "2 m", "2-m", "surface", "screen"});
}

/// ECMWF's files of model levels keep what belongs to the ground on level 1, and leave the other levels empty.
std::optional<std::size_t> only_level(const Stored& stored, std::size_t axis) {
  const Shape shape = stored.variable->shape();
  if (element_count(shape) == 0) return std::nullopt;
  Box column{Shape(shape.size(), 0), Shape(shape.size(), 1)};
  column.count[axis] = shape[axis];
  std::vector<double> values(shape[axis]);
  stored.source->read(*stored.variable, column, values.data());
  const auto first = std::ranges::find_if(values, [](double value) { return std::isfinite(value); });
  const auto differs = [&](double value) { return std::isfinite(value) && value != *first; };
  if (first == values.end() || std::ranges::any_of(values, differs)) return std::nullopt;
  return first - values.begin();
}

}  // namespace

bool ColumnFiles::is_certain(const Stored& stored, const Quantity& as) const {
  return keys.variables.contains(as.name) || keys.variables.contains(as.stands_for) || stored.variable->name == as.name;
}

std::vector<Stored> ColumnFiles::offered_as(const Quantity& wanted) const {
  if (const auto key = keys.variables.find(wanted.name); key != keys.variables.end()) {
    std::vector<Stored> found = named(sources, key->second);
    if (found.empty() && !key->second.empty()) require_input(*sources.front(), wanted.name, key->second);
    return found;
  }
  for (const auto& source : sources) {
    if (std::ranges::count(source->header().left_out, wanted.name) > 0)
      require_input(*source, wanted.name, std::string(wanted.name));
  }
  // A key for one measure of a quantity rules out the others.
  const std::string_view base = wanted.stands_for.empty() ? wanted.name : wanted.stands_for;
  const auto is_chosen = [&](std::string_view name) {
    const auto key = keys.variables.find(name);
    return key != keys.variables.end() && !key->second.empty();
  };
  if (is_chosen(base) || std::ranges::any_of(atmosphere::other_measures(base), is_chosen, &Quantity::name)) return {};
  // A standard name does not say that a state is an earlier one.
  const std::string_view standard_names = wanted.name.starts_with("previous_") ? "" : wanted.standard_names;
  return candidates(sources, {wanted.name, standard_names, wanted.others});
}

std::optional<std::size_t> ColumnFiles::level_axis_of(const Stored& stored) const {
  const std::vector<Dimension>& dimensions = stored.variable->dimensions;
  for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
    const auto& [name, size] = dimensions[axis];
    if (name.empty()) {
      if (dimensions.size() == axes.layers.dimensions.size()) return axes.layers.own[0];
      continue;
    }
    const Direction direction = direction_of(*stored.source, dimensions[axis]);
    const bool is_of_columns = std::ranges::count(axes.layers.of_items(), name, &Dimension::name) > 0;
    const bool has_their_size = size == axes.level().size || size == axes.level().size + 1;
    if (name == axes.level().name ? size > 1 || axes.level().size == 1
                                  : size > 1 && (direction == Direction::vertical ||
                                                 (direction == Direction::unknown && has_their_size && !is_of_columns)))
      return axis;
  }
  return std::nullopt;
}

std::optional<Stored> ColumnFiles::with_extent(const Stored& stored, const Quantity& wanted) const {
  const std::optional<std::size_t> axis = level_axis_of(stored);
  if (axis && (wanted.name.ends_with("geopotential") || wanted.name == "log_surface_pressure")) {
    if (const auto level = only_level(stored, *axis))
      return wanted.extent == Extent::column ? std::optional(picked(stored, *axis, *level)) : std::nullopt;
  }
  if (wanted.extent == Extent::column) return axis ? std::nullopt : std::optional(stored);
  if (!axis) return std::nullopt;
  const bool has_interfaces = stored.variable->dimensions[*axis].size == axes.level().size + 1;
  return has_interfaces == (wanted.extent == Extent::interfaces) ? std::optional(stored) : std::nullopt;
}

std::vector<Stored> ColumnFiles::find_all(const Quantity& wanted) const {
  std::vector<Stored> offered;
  if (!wanted.stands_for.empty() && !keys.variables.contains(wanted.name)) {
    const Quantity& base = quantity(wanted.stands_for);
    std::ranges::copy_if(offered_as(base), std::back_inserter(offered),
                         [&](const Stored& stored) { return measure_of(*stored.variable, base) == &wanted; });
  }
  for (const Stored& stored : offered_as(wanted)) {
    if (measure_of(*stored.variable, wanted) == &wanted &&
        std::ranges::count(offered, stored.variable, &Stored::variable) == 0)
      offered.push_back(stored);
  }

  std::vector<Stored> found, misshapen;
  for (const Stored& stored : offered) {
    const Variable& variable = *stored.variable;
    const bool is_sure = is_certain(stored, wanted);
    const bool is_label = variable.is_axis() && wanted.name != "latitude";
    if (!is_sure && (is_label || is_something_else(variable, wanted) || may_be_aloft(variable, wanted))) continue;
    // CMIP has a lone `height` of 2 m.
    const bool is_lone = wanted.extent != Extent::column && variable.dimensions.empty();
    if (const auto fitting = with_extent(stored, wanted)) {
      found.push_back(*fitting);
    } else if (is_sure && (!is_lone || keys.variables.contains(wanted.name))) {
      misshapen.push_back(stored);  // binding it says what is wrong
    }
  }
  return found.empty() ? misshapen : found;
}

std::optional<Stored> ColumnFiles::find_by_name(const Quantity& wanted) const {
  for (const Stored& stored : offered_as(wanted)) {
    if (is_certain(stored, wanted) || (has_known_name(*stored.variable, wanted) && !stored.variable->is_axis()))
      return stored;
  }
  return std::nullopt;
}

Stored ColumnFiles::find_temperature() const {
  const Quantity& wanted = quantity("temperature");
  std::vector<Stored> found = offered_as(wanted);
  std::erase_if(found, [&](const Stored& stored) {
    const Variable& variable = *stored.variable;
    return variable.dimensions.empty() ||
           (!is_certain(stored, wanted) && (variable.is_axis() || is_something_else(variable, wanted)));
  });
  if (found.empty()) refuse_missing(wanted);
  const auto aloft = std::ranges::find_if(found, has_levels);
  Stored chosen = aloft == found.end() || is_certain(found[0], wanted) ? found[0] : *aloft;
  if (std::ranges::count_if(found, [&](const Stored& one) { return one.variable->name == chosen.variable->name; }) > 1)
    fail(origin, ": ", chosen.variable->name, " is in several of them; expected one file with all of its times");
  return chosen;
}

void ColumnFiles::refuse_missing(const Quantity& wanted) const {
  const auto is_absent = [&](const Quantity& one) {
    const auto is_offered = [&](const Quantity* measure) {
      return !candidates(sources, {measure->name, measure->standard_names, measure->others}).empty();
    };
    return !keys.variables.contains(one.name) && !is_offered(&one) &&
           std::ranges::none_of(atmosphere::other_measures(one.name), is_offered);
  };
  std::vector<const Quantity*> missing{&wanted};
  if (const Quantity& humidity = quantity("specific_humidity"); &wanted != &humidity && is_absent(humidity))
    missing.push_back(&humidity);

  std::vector<std::string> lacks, remedies, present;
  for (const Quantity* one : missing) {
    const std::vector<std::string_view> others = split(one->others, " "), standard = split(one->standard_names, " ");
    std::vector<std::string> names{std::string(one->name)};
    names.insert(names.end(), others.begin(), others.end());
    lacks.emplace_back(one->name);
    remedies.push_back(concat("a variable ", list_alternatives(names),
                              standard.empty() ? "" : concat(", or one with the standard_name ", standard[0]),
                              ", or input.variables.", one->name,
                              one->extent == Extent::column ? concat(" or input.constants.", one->name) : ""));
  }
  for (const auto& source : sources) {
    for (const Variable& variable : source->header().variables) present.push_back(variable.name);
  }
  constexpr std::size_t most_shown = 40;
  if (present.size() > most_shown) {
    present[most_shown] = concat("and ", present.size() - most_shown, " more");
    present.resize(most_shown + 1);
  }
  fail(origin, ": it has no ", join(lacks, " and no "), "; expected ", join(remedies, "; and "), ". It has ",
       present.empty() ? "no variables" : join(present, ", "));
}

}  // namespace geokos::io
