#include "geokos/transport/species.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "geokos/core/error.hpp"

namespace geokos::transport {
namespace {

/// A formula or name comes before any that begins it.
constexpr std::array<Species, 8> known_species{{{"co2", "carbon_dioxide", 44.01, 1},
                                                {"ch4", "methane", 16.043, 1},
                                                {"co", "carbon_monoxide", 28.01, 1},
                                                {"n2o", "nitrous_oxide", 44.013, 0, 2},
                                                {"sf6", "sulfur_hexafluoride", 146.06},
                                                {"rn", "radon", 222},
                                                {"pb", "lead", 210},
                                                {"carbon", "carbon", carbon_molar_mass, 1}}};

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }
bool is_letter_or_digit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// "co" does not begin "control", but "co2" begins "co2ff".
bool begins_with_word(std::string_view text, std::string_view word) {
  const auto is_alike = [](char a, char b) {
    return (a == ' ' ? '_' : std::tolower(static_cast<unsigned char>(a))) == b;
  };
  return std::ranges::equal(text.substr(0, word.size()), word, is_alike) &&
         (text.size() == word.size() || !is_letter(word.back()) || !is_letter(text[word.size()]));
}

bool ends_with_amount(std::string_view text) {
  constexpr std::array<std::string_view, 13> amounts{"g",    "gram",  "grams", "t",     "tonne",     "tonnes",  "mol",
                                                     "mole", "moles", "atoms", "molec", "molecules", "molecule"};
  return std::ranges::any_of(amounts, [&](std::string_view amount) { return text.ends_with(amount); });
}

}  // namespace

const Species* species_beginning(std::string_view text) {
  const auto* const found = std::ranges::find_if(known_species, [&](const Species& species) {
    return begins_with_word(text, species.formula) || begins_with_word(text, species.name);
  });
  return found == known_species.end() ? nullptr : found;
}

const Species* species_within(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const Species* found = i == 0 || !is_letter_or_digit(text[i - 1]) ? species_beginning(text.substr(i)) : nullptr;
    if (found != nullptr) return found;
  }
  return nullptr;
}

double mass_per_element(const Species& gas, std::string_view element, bool counts_moles) {
  constexpr double sulfur_molar_mass = 32.06;
  if (element == "S") return gas.molar_mass / (counts_moles ? 1 : sulfur_molar_mass);  // its gases have one atom of it
  const auto [atoms, atomic_mass] = element == "C" ? std::pair(gas.carbon_atoms, carbon_molar_mass)
                                                   : std::pair(gas.nitrogen_atoms, nitrogen_molar_mass);
  if (atoms == 0) fail("it counts ", element, "; expected an element of ", gas.formula);
  return gas.molar_mass / atoms / (counts_moles ? 1 : atomic_mass);
}

SubstanceUnits split_substance(std::string_view units) {
  for (std::size_t start = 1; start < units.size(); ++start) {
    if (std::isupper(static_cast<unsigned char>(units[start])) == 0 &&
        species_beginning(units.substr(start)) == nullptr)
      continue;
    const auto trimmed = [](std::string_view text) { return text.substr(0, text.find_last_not_of(" _-([{") + 1); };
    std::string_view amount = trimmed(units.substr(0, start));
    if (amount.ends_with(" of")) amount = trimmed(amount.substr(0, amount.size() - 3));
    if (!ends_with_amount(amount)) continue;
    std::string_view rest = units.substr(start), substance;
    const auto take_word = [&] {
      substance = rest.substr(0, std::ranges::find_if_not(rest, is_letter_or_digit) - rest.begin());
      rest.remove_prefix(substance.size());
    };
    take_word();
    if (rest.size() > 1 && rest[0] == '-' && is_letter(rest[1])) {  // the element that is counted
      rest.remove_prefix(1);
      take_word();
    }
    if (rest.find_first_of(")]}") == 0) rest.remove_prefix(1);
    return {std::string(amount).append(rest), std::string(substance)};
  }
  return {std::string(units), ""};
}

}  // namespace geokos::transport
