#include "tracer_files.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/transport/species.hpp"

namespace geokos::driver {
namespace {

io::Stored only_field(const std::shared_ptr<const io::Source>& source, const std::string& key) {
  std::vector<std::string> names;
  for (const io::Variable& variable : source->header().variables) {
    const bool is_area = io::conversion(variable.text("units"), "m2").has_value();
    if (io::is_gridded({source, &variable}) && !is_area) names.push_back(variable.name);
  }
  if (names.empty()) fail(source->origin(), ": it has no field; expected one on latitudes and longitudes");
  if (names.size() > 1)
    fail(source->origin(), ": it has ", names.size(), " fields; expected ", key,
         " to name one: ", io::list_alternatives(names));
  return {source, source->header().find(names[0])};
}

/// 2 for the carbon of "c2h6", and 1 if the name is no such formula.
int atoms_leading(const std::string& name, char element) {
  const bool has_count = name.size() > 2 && std::tolower(name[0]) == element && name[1] > '1' && name[1] <= '9';
  return has_count ? name[1] - '0' : 1;
}

/// By the tracer's name, else by the file's own words.
transport::Species gas_of(const TracerSettings& tracer, const io::Variable& variable, const std::string& substance) {
  const std::array known{transport::species_beginning(tracer.name), transport::species_beginning(substance),
                         transport::species_within(io::standard_name_of(variable)),
                         transport::species_within(variable.name)};
  // The word also begins the names of many gases, and ends those of fluxes that count it.
  const bool may_be_carbon = io::to_lower(tracer.name) == "carbon" || io::to_lower(tracer.name) == "c";
  const auto* const found = std::ranges::find_if(
      known, [&](const auto* each) { return each != nullptr && (may_be_carbon || each->name != "carbon"); });
  if (found == known.end() && !tracer.molar_mass)
    fail("its units ", io::quote(variable.text("units")),
         " count moles or one element, and the gas is unknown; expected tracers.", tracer.name,
         ".molar_mass, in g mol-1");
  transport::Species gas = found != known.end() ? **found
                                                : transport::Species{"", "", 0, atoms_leading(tracer.name, 'c'),
                                                                     atoms_leading(tracer.name, 'n')};
  gas.molar_mass = tracer.molar_mass.value_or(gas.molar_mass);
  return gas;
}

using io::mentions;

/// "C", "N" or "S" if the flux counts that element alone.
std::string element_of(const std::string& substance, const std::string& standard_name) {
  if (!substance.empty()) return substance == "C" || substance == "N" || substance == "S" ? substance : "";
  if (standard_name.ends_with("_as_carbon") || mentions(standard_name, "_as_carbon_due") ||
      mentions(standard_name, "_of_carbon_due") || mentions(standard_name, "_of_carbon_into"))
    return "C";
  if (mentions(standard_name, "expressed_as_sulfur") && !mentions(standard_name, "expressed_as_sulfur_dioxide"))
    return "S";
  return mentions(standard_name, "expressed_as_nitrogen") ? "N" : "";
}

/// [kg] Of the gas, for each kg or kmol of what the flux counts.
double gas_per_counted(const TracerSettings& tracer, const io::Variable& variable, const std::string& substance,
                       bool counts_moles) {
  const std::string element = element_of(substance, io::standard_name_of(variable));
  if (element.empty()) return counts_moles ? gas_of(tracer, variable, substance).molar_mass : 1;
  return transport::mass_per_element(gas_of(tracer, variable, substance), element, counts_moles);
}

}  // namespace

std::vector<io::Stored> find_fields(const FieldSetting& field, const std::string& tracer,
                                    std::vector<std::string>& warnings) {
  const io::Sources sources = io::open_sources(field.files);
  const std::string name = field.variable.empty() ? tracer : field.variable;
  std::vector<io::Stored> found = field.variable.empty() ? io::named(sources, name) : io::require_named(sources, name);
  const bool is_named = !found.empty();
  for (const auto& source : sources) {
    if (!is_named) {
      found.push_back(only_field(source, field.key + "_variable"));
    } else if (std::ranges::count(found, source, &io::Stored::source) == 0) {
      warnings.push_back(concat(source->origin(), " is not used for ", field.key, ": it has no ", io::quote(name)));
    }
  }
  return found;
}

io::ToSi to_flux_of(const TracerSettings& tracer) {
  return [tracer](const io::Variable& variable) {
    const std::string given = variable.text("units"), name = io::standard_name_of(variable);
    const auto [units, substance] = transport::split_substance(given.empty() ? "kg m-2 s-1" : given);
    const auto to_mass = io::conversion(units, "kg m-2 s-1");
    const auto to_moles = to_mass ? std::nullopt : io::conversion(units, "kmol m-2 s-1");
    if (!to_mass && !to_moles)
      fail("it has the units ", io::quote(given),
           "; expected a mass or moles for each area and time, such as 'kg m-2 s-1', 'gC m-2 day-1' or 'mol/m2/s'");
    const double scale = (to_mass ? to_mass : to_moles)->scale * gas_per_counted(tracer, variable, substance, !to_mass);
    const std::string positive = io::to_lower(variable.text("positive"));
    const bool is_downward = positive.empty() ? mentions(name, "downward") : positive == "down";
    return io::Conversion{is_downward ? -scale : scale};
  };
}

io::ToSi to_ratio_of(const TracerSettings& tracer) {
  return [tracer](const io::Variable& variable) {
    const auto to_si = io::is_mole_fraction(variable)
                           ? io::to_mass_fraction(variable, gas_of(tracer, variable, "").molar_mass)
                           : std::nullopt;
    return to_si ? *to_si : io::to_units("kg kg-1")(variable);
  };
}

double unit_of(const TracerSettings& tracer) {
  if (tracer.units == "kg kg-1") return 1;
  return naming("tracers." + tracer.name,
                [&] { return to_ratio_of(tracer)({"", {}, {{"units", tracer.units}}}).scale; });
}

double yield_of(const TracerSettings& parent, const TracerSettings& daughter) {
  const auto molar_mass = [](const TracerSettings& tracer) {
    const transport::Species* gas = transport::species_beginning(tracer.name);
    return tracer.molar_mass.value_or(gas == nullptr ? 0 : gas->molar_mass);
  };
  const double before = molar_mass(parent), after = molar_mass(daughter);
  if ((before > 0) != (after > 0))
    fail("tracers.", (before > 0 ? daughter : parent).name, ".molar_mass is missing; expected it, since ", parent.name,
         " decays to ", daughter.name, " atom for atom");
  return before > 0 ? after / before : 1;
}

transport::Remap remap_from(const io::Gridded& field, const transport::Globe& globe) {
  const std::vector<double>& longitudes = field.longitudes.edges;
  if (longitudes.back() - longitudes.front() > 360.01)
    fail(field.origin, ": its cells span ", longitudes.back() - longitudes.front(),
         " degrees of longitude; expected at most 360");
  return {longitudes, field.latitudes.edges, globe};
}

double in_calendar(double time, const std::string& from, const std::string& to, int years_later) {
  if (std::isinf(time) || (from == to && years_later == 0)) return time;
  io::Date date = io::date_of(time, from);
  date.year += years_later;
  return std::min(io::seconds_of(date, to), io::seconds_of({.year = date.year, .month = date.month + 1}, to));
}

}  // namespace geokos::driver
