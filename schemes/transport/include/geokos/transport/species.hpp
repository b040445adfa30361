#pragma once
// The gases that are known by name, and the substances that units of flux name.

#include <string>
#include <string_view>

namespace geokos::transport {

inline constexpr double carbon_molar_mass = 12.011, nitrogen_molar_mass = 14.007;  ///< [g mol-1]

/// A gas that is known by name.
struct Species {
  std::string_view formula;  ///< in lower case
  std::string_view name;     ///< as CF's standard names spell it
  double molar_mass;         ///< [g mol-1]
  int carbon_atoms = 0, nitrogen_atoms = 0;
};

/// The gas whose formula or name begins the text, in any case, as in "CO2_fossil"; null if there is none.
const Species* species_beginning(std::string_view text);
/// The first gas whose formula or name is a word of the text, as in "SpeciesConc_CH4"; null if there is none.
const Species* species_within(std::string_view text);

/// [kg] Of the gas, for each kg or kmol of its element "C", "N" or "S". Throws if it has none of it.
double mass_per_element(const Species& gas, std::string_view element, bool counts_moles);

/// Plain units, and the substance that they count.
struct SubstanceUnits {
  std::string units, substance;
};

/// "kg m-2 s-1" and "C" from "kgC m-2 s-1", "kg C m-2 s-1", "kg(C) m-2 s-1" or "kg CO2-C m-2 s-1". Units that name
/// no substance stay as they are.
SubstanceUnits split_substance(std::string_view units);

}  // namespace geokos::transport
