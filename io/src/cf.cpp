#include "geokos/io/cf.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/atmosphere/humidity.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// The place of a name in a list; beyond any list if it is not there.
constexpr std::size_t unlisted = 1000;
std::size_t place_in(std::string_view list, std::string_view name) {
  const std::vector<std::string_view> names = split(list, " ");
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? unlisted : found - names.begin();
}

/// Lower is likelier.
std::optional<std::pair<int, std::size_t>> rank_of(const Variable& variable, const Names& names) {
  const std::string_view name = leaf_name(variable.name);
  const std::string known = concat(names.own, " ", names.others);
  const std::size_t exactly = place_in(known, name), loosely = place_in(to_lower(known), to_lower(name));
  const std::size_t standard = place_in(names.standard, standard_name_of(variable));
  if (lists(names.own, name)) return std::pair(0, exactly);
  if (standard < unlisted && loosely < unlisted) return std::pair(1, std::min(exactly, unlisted / 2 + loosely));
  if (standard < unlisted) return std::pair(2, standard);
  if (exactly < unlisted) return std::pair(3, exactly);
  if (loosely < unlisted) return std::pair(4, loosely);
  return std::nullopt;
}

/// A name in an attribute is a path, or a variable of the same group, or one of the root.
const Variable* referred_to(const Source& source, const Variable& from, std::string_view name) {
  const std::string_view group = std::string_view(from.name).substr(0, from.name.size() - leaf_name(from.name).size());
  if (const Variable* beside = source.header().find(concat(group, name))) return beside;
  if (const Variable* at_root = source.header().find(name.substr(name.starts_with('/') ? 1 : 0))) return at_root;
  const auto& all = source.header().variables;
  const auto found = std::ranges::find(all, name, [](const Variable& one) { return leaf_name(one.name); });
  return found != all.end() ? &*found : nullptr;
}

}  // namespace

std::string_view leaf_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string standard_name_of(const Variable& variable) {
  const std::string text = to_lower(variable.text("standard_name"));
  const std::vector<std::string_view> words = split(text, " ");
  if (words.empty() || words[0] == "unknown") return "";
  constexpr std::string_view modifiers = "detection_minimum number_of_observations standard_error status_flag";
  return words.size() > 1 && lists(modifiers, words[1]) ? text : std::string(words[0]);
}

std::vector<Stored> candidates(const Sources& sources, const Names& names) {
  std::multimap<std::pair<int, std::size_t>, Stored> ranked;
  for (const auto& source : sources) {
    for (const Variable& variable : source->header().variables) {
      if (const auto rank = rank_of(variable, names)) ranked.emplace(*rank, Stored{source, &variable});
    }
  }
  std::vector<Stored> found;
  for (const auto& [rank, stored] : ranked) found.push_back(stored);
  return found;
}

std::vector<Stored> named(const Sources& sources, std::string_view name) {
  if (name.starts_with('/')) name.remove_prefix(1);
  std::vector<Stored> whole, within;
  for (const auto& source : sources) {
    for (const Variable& variable : source->header().variables) {
      if (variable.name == name) whole.push_back({source, &variable});
      if (variable.name.ends_with(concat("/", name))) within.push_back({source, &variable});
    }
  }
  return whole.empty() ? within : whole;
}

const Variable* bounds_of(const Source& source, const Variable& coordinate) {
  Shape pairs = coordinate.shape();
  pairs.push_back(2);
  for (const char* attribute : {"bounds", "climatology"}) {
    const Variable* bounds = referred_to(source, coordinate, coordinate.text(attribute));
    if (bounds != nullptr && bounds->shape() == pairs) return bounds;
  }
  return nullptr;
}

const Variable* formula_term(const Source& source, const Variable& coordinate, std::string_view term) {
  const std::string terms = coordinate.text("formula_terms");
  const std::vector<std::string_view> words = split(terms, " :");
  for (std::size_t n = 0; n + 1 < words.size(); n += 2) {
    if (to_lower(words[n]) == term) return referred_to(source, coordinate, words[n + 1]);
  }
  return nullptr;
}

Sense vertical_sense(const Variable& coordinate) {
  const std::string positive = to_lower(coordinate.text("positive")), units = coordinate.text("units");
  if (positive == "up" || positive == "down") return positive == "up" ? Sense::up : Sense::down;
  const std::string standard = standard_name_of(coordinate);
  const bool is_depth = (standard.empty() ? to_lower(leaf_name(coordinate.name)) : standard).starts_with("depth");
  if (is_depth || mentions(standard, "sigma") || conversion(units, "Pa")) return Sense::down;
  return conversion(units, "m") ? Sense::up : Sense::unknown;
}

bool is_mole_fraction(const Variable& gas) {
  const std::string units = to_lower(gas.text("units")), standard = standard_name_of(gas);
  const Ratio ratio = ratio_of(gas.text("units"));
  if (ratio == Ratio::masses) return false;
  if (ratio == Ratio::moles && (mentions(units, "mol") || mentions(units, "v"))) return true;
  // The units are a bare number, or ppm.
  if (mentions(standard, "mole_fraction") || mentions(standard, "volume_mixing_ratio")) return true;
  return ratio == Ratio::moles && !mentions(standard, "mass_") && !mentions(standard, "humidity");
}

std::optional<Conversion> to_mass_fraction(const Variable& gas, double molar_mass) {
  const std::string units = gas.text("units");
  const std::optional<double> size = units.empty() ? 1 : size_of_ratio(units);
  if (!size || (*size != 1 && same_units(units, "%"))) return std::nullopt;
  if (!is_mole_fraction(gas)) return Conversion{*size};
  return molar_mass > 0 ? std::optional(Conversion{*size * molar_mass / atmosphere::dry_air_molar_mass}) : std::nullopt;
}

Times read_times(const Source& source, const Variable& time, const Variable* values) {
  const std::string calendar = time.text("calendar"), units = time.text("units");
  const std::optional<std::string> known = known_calendar(calendar);
  if (!known) {
    fail(source.origin(), ": ", time.name, " has the calendar ", quote(calendar),
         "; expected standard, julian, noleap, all_leap or 360_day");
  }
  const Variable& read = values != nullptr ? *values : time;
  Times times{source.read_all(read), *known};
  if (!decode_times(times.seconds, units, calendar)) {
    fail(source.origin(), ": ", time.name, " has ", units.empty() ? "no units" : "the units " + quote(units),
         "; expected such as 'hours since 2020-01-01 00:00'");
  }
  if (!std::ranges::all_of(times.seconds, [](double value) { return std::isfinite(value); }))
    fail(source.origin(), ": ", read.name, " has a missing value; expected a time for each record");
  return times;
}

}  // namespace geokos::io
