#include "meanings.hpp"

#include <set>

#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

using Words = std::vector<std::string_view>;

bool is_among(std::string_view name, const Words& names) { return std::ranges::count(names, name) > 0; }

/// Without one of these, the numbers mean something else.
bool is_essential(std::string_view name) {
  return name.ends_with("_names") || is_among(name, {"units", "calendar", "positive", "flag_meanings", "cell_methods",
                                                     "compress", "month_lengths", "leap_year", "leap_month"});
}

/// These must not contradict each other, but a later version may add one.
bool is_label(std::string_view name) {
  return is_among(name, {"standard_name", "axis", "coordinates", "bounds", "climatology", "formula_terms",
                         "cell_measures", "grid_mapping", "flag_values", "flag_masks", "units_metadata", "periodic",
                         "geokos_scheme", "geokos_format_version"});
}

/// These differ between any two runs.
bool is_provenance(std::string_view name) {
  return is_among(name, {"geokos_configuration", "geokos_version", "source", "history"});
}

std::string text_of(const io::Attributes& attributes, const std::string& name) {
  std::vector<std::string> numbers;
  for (const double number : attributes.numbers(name)) numbers.push_back(io::format_number(number));
  return attributes.text(name).value_or(io::join(numbers, " "));
}

std::string plain_calendar(const std::string& given) {
  const std::string name = io::to_lower(given);
  return name.empty() || name == "gregorian" ? "standard"
         : name == "365_day"                 ? "noleap"
         : name == "366_day"                 ? "all_leap"
                                             : name;
}

/// A later version may have more statuses, so it is enough that one list begins the other.
bool one_begins_other(const std::string& a, const std::string& b) {
  return (a + ' ').starts_with(b + ' ') || (b + ' ').starts_with(a + ' ');
}

/// To a converter, degrees north and degrees east are both just degrees.
bool are_of_other_directions(const std::string& a, const std::string& b) {
  const auto is_north = [](const std::string& units) { return units.ends_with("north") || units.ends_with('N'); };
  const auto is_east = [](const std::string& units) { return units.ends_with("east") || units.ends_with('E'); };
  return (is_north(a) && is_east(b)) || (is_east(a) && is_north(b));
}

bool mean_the_same(std::string_view name, const std::string& a, const std::string& b) {
  if (name == "calendar") return plain_calendar(a) == plain_calendar(b);
  if (a.empty() || b.empty()) return a == b;
  if (name == "units") return io::same_units(a, b) && !are_of_other_directions(a, b);
  if (name == "positive") return io::to_lower(a) == io::to_lower(b);
  if (name == "coordinates") return std::ranges::is_permutation(io::split(a, " "), io::split(b, " "));
  return a == b;
}

bool is_time(const io::Variable& variable) {
  return io::to_lower(variable.text("units")).find(" since ") != std::string::npos || variable.text("axis") == "T" ||
         is_among(variable.text("standard_name"), {"time", "forecast_period", "forecast_reference_time"}) ||
         variable.name == "time";
}

/// The variable that an attribute or an axis of `owner` names. CF looks in the owner's group, and then in those above.
const io::Variable* named_by(const io::Variable& owner, std::string_view name, const io::Header& header) {
  if (name.empty()) return nullptr;
  for (std::filesystem::path group = "/" + owner.name; group.has_relative_path();) {
    group = group.parent_path();
    if (const auto* found = header.find((group / name).lexically_normal().relative_path().string())) return found;
  }
  return nullptr;
}

}  // namespace

AttributeDifferences compare_attributes(const Described& a, const Described& b) {
  std::set<std::string> names;
  for (const io::Attributes* side : {&a.attributes, &b.attributes}) {
    for (const auto& [name, value] : *side) names.insert(name);
  }
  const auto lists = [&](const char* name) {
    return std::pair(text_of(a.attributes, name), text_of(b.attributes, name));
  };
  const auto [values, meanings] = std::pair(lists("flag_values"), lists("flag_meanings"));
  const bool has_more_flags = values.first != values.second && meanings.first != meanings.second &&
                              one_begins_other(values.first, values.second) &&
                              one_begins_other(meanings.first, meanings.second);
  AttributeDifferences differences;
  for (const std::string& path : names) {
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    const auto [first, second] = lists(path.c_str());
    if (is_provenance(name) || mean_the_same(name, first, second)) continue;
    const bool is_on_both = !first.empty() && !second.empty();
    const bool counts = is_on_both
                            ? (is_essential(name) || is_label(name) || a.attributes.contains("grid_mapping_name")) &&
                                  !(has_more_flags && name.starts_with("flag_"))
                            : is_essential(name) && !(first.empty() ? a : b).may_lack;
    if (!counts && !is_on_both) continue;
    const auto shown = [](const std::string& text) { return text.empty() ? "none" : io::quote(text); };
    (counts ? differences.of_meaning : differences.others)
        .push_back(
            concat(path, name.ends_with("s") ? " differ: " : " differs: ", shown(first), " and ", shown(second)));
  }
  return differences;
}

std::vector<std::string> coordinates_of(const io::Variable& variable, const io::Header& header) {
  std::vector<std::string> found{variable.name};
  for (std::size_t next = 0; next < found.size();) {
    const io::Variable& described = *header.find(found[next++]);
    const auto add = [&](std::string_view name) {
      const io::Variable* named = named_by(described, name, header);
      if (named != nullptr && std::ranges::count(found, named->name) == 0) found.push_back(named->name);
    };
    for (const io::Dimension& axis : described.dimensions) add(axis.name);
    for (const char* list :
         {"coordinates", "bounds", "climatology", "formula_terms", "cell_measures", "grid_mapping"}) {
      const std::string names = described.text(list);
      std::ranges::for_each(io::split(names, " "), add);
    }
  }
  return {found.begin() + 1, found.end()};
}

bool is_exact(const io::Variable& variable, const io::Header& header) {
  const auto is_time_that_it_bounds = [&](const io::Variable& other) {
    const auto is_named_in = [&](const char* attribute) {
      const io::Variable* named = named_by(other, other.text(attribute), header);
      return named != nullptr && named->name == variable.name;
    };
    return (is_named_in("bounds") || is_named_in("climatology")) && is_time(other);
  };
  return variable.storage == io::Storage::int32 || variable.integer_bytes > 0 ||
         variable.attributes.contains("flag_meanings") || variable.text("standard_name") == "model_level_number" ||
         is_time(variable) || std::ranges::any_of(header.variables, is_time_that_it_bounds);
}

}  // namespace geokos::driver
