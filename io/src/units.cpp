#include "geokos/io/units.hpp"

#include <algorithm>
#include <array>

#include "geokos/io/text.hpp"
#include "udunits.hpp"

namespace geokos::io {
namespace {

/// What files write that UDUNITS lacks or reads otherwise: to it, mb is a millibarn and ms-1 is per millisecond.
/// Each name, and the unit itself, is known in any case, with or without blanks and signs of powers.
struct Respelling {
  std::string_view unit;
  std::string_view names{};  ///< separated by commas
};

constexpr auto respellings = std::to_array<Respelling>({
    {"K", "degK,degreeK,degreesK,°K"},
    {"degC", "C,°C,degreeC,degreesC,degreeCelsius,degreesCelsius"},
    {"Pa", "N m-2,N/m2"},
    {"hPa", "mb,mbar,mbars"},
    {"kPa"},
    {"hPa h-1", "mb/hour,mb/hr,mb/h"},
    {"hPa s-1", "mb/s"},
    {"m", "gpm,m asl,m amsl,m agl,m msl,meters above mean sea level"},
    {"km"},
    {"ft"},
    {"US_survey_foot", "ftUS,us-ft"},
    {"kg m-3", "kg/m3,kg/m³"},
    {"g cm-3", "g/cm3,g/cm³,g/cc,t m-3,t/m3"},
    {"m2 s-2", "m2/s2,J kg-1,J/kg"},
    {"mGal"},
    {"uGal", "µGal,μGal"},
    {"um s-2", "um/s2,µm s-2,µm/s2,gu"},
    {"m s-2", "m/s2"},
    {"1e-9 s-2", "Eotvos,Eötvös,E,Eo"},
    {"s-2", "1/s2"},
    {"nT", "gamma"},
    {"T"},
    {"m s-1", "m/s"},
    {"km h-1", "km/h"},
    {"knot", "kt,kts"},
    {"kg kg-1", "kg/kg,g g-1,g/g"},
    {"g kg-1", "g/kg"},
    {"mg kg-1", "ppmm,ppmw"},
    {"mol mol-1", "mol/mol,mol mol-1 dry,mol/mol dry,v/v,v/v dry,vmr,m3 m-3,m3/m3"},
    {"umol mol-1", "ppmv"},
    {"nmol mol-1", "ppbv"},
    {"pmol mol-1", "pptv"},
    {"ppm"},
    {"ppb"},
    {"kg m-2 s-1", "kg/m2/s"},
    {"g m-2 s-1", "g/m2/s"},
    {"m2 s-1", "m2/s,m+2 s-1"},
    {"rad"},
    {"degree", "degrees,deg,°,degrees_north,degree_north,degrees_N,degree_N"},
    {"-1 degree", "degrees_south,degree_south,degrees_S,degree_S"},
    {"m-1", "1/m,/m"},
    {"cm-1", "1/cm,/cm"},
    {"1", "fraction,(0 - 1),0-1,none,dimensionless,unitless,-"},
    {"%", "percent"},
});

/// A dot is a sign of multiplication, except in a number.
std::string squashed(std::string_view units) {
  std::string text = to_lower(units);
  const std::string_view signs = text.starts_with("0.") || text.starts_with('.') ? " _*^{}" : " _*^{}.";
  std::erase_if(text, [&](char c) { return signs.find(c) != std::string_view::npos; });
  return text;
}

std::string respelt(std::string_view units) {
  const std::string key = squashed(units);
  const auto is_key = [&](std::string_view name) { return squashed(name) == key; };
  for (const auto& [unit, names] : respellings) {
    if (is_key(unit) || std::ranges::any_of(split(names, ","), is_key)) return std::string(unit);
  }
  return std::string(trim(units));
}

}  // namespace

std::optional<double> size_of_ratio(std::string_view units) {
  const std::string text = respelt(units);
  if (text == "1" || text == "kg kg-1" || text == "mol mol-1") return 1;
  const auto to_one = text.empty() ? std::nullopt : udunits_conversion(text, "1");
  return to_one ? std::optional(to_one->scale) : std::nullopt;
}

Ratio ratio_of(std::string_view units) {
  const std::optional<double> size = size_of_ratio(units);
  if (!size) return Ratio::none;
  const std::string text = to_lower(respelt(units));
  if (text.find("mol") != std::string::npos) return Ratio::moles;
  if (text.find('g') != std::string::npos) return Ratio::masses;
  return *size <= 1e-6 ? Ratio::moles : Ratio::plain;
}

std::optional<Conversion> conversion(std::string_view from, std::string_view to) {
  if (from == to) return Conversion{};
  const std::string source = respelt(from), target = respelt(to);
  if (source == target) return Conversion{};
  if (source.empty() || target.empty()) return std::nullopt;
  if (const Ratio wanted = ratio_of(to), found = ratio_of(from); found != wanted) {
    // A humidity in % is a relative one.
    if (found != Ratio::plain || source == "%") return std::nullopt;
  }
  return udunits_conversion(source, target);
}

bool same_units(std::string_view a, std::string_view b) {
  const std::optional<Conversion> there = conversion(a, b);
  return there && there->is_identity() && conversion(b, a);
}

std::string convertible_units(std::string_view to) {
  std::vector<std::string> names{std::string(to)};
  for (const Respelling& other : respellings) {
    const std::optional<Conversion> found = other.unit.starts_with('-') ? std::nullopt : conversion(other.unit, to);
    if (found && !found->is_identity() && names.size() < 3)
      names.emplace_back(other.unit == "degree" ? "degrees" : other.unit);
  }
  return list_alternatives(names);
}

}  // namespace geokos::io
