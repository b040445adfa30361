#pragma once
// What a file says of its variables, by the CF conventions: which one holds a quantity, and along which axes.

#include <memory>

#include "geokos/core/error.hpp"
#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// A variable, and the file that has it.
struct Stored {
  std::shared_ptr<const Source> source;
  const Variable* variable;

  [[noreturn]] void refuse(const auto&... parts) const { fail(source->origin(), ": ", variable->name, parts...); }
  [[nodiscard]] std::vector<double> read_all() const { return source->read_all(*variable); }
};

/// What a quantity may be called. Each list is separated by blanks.
struct Names {
  std::string_view own;         ///< ours
  std::string_view standard{};  ///< from CF's table
  std::string_view others{};    ///< as models and archives have it, the likeliest first
};

/// The variables that may hold a quantity, in any group, the likeliest first: that with our own name, those with a
/// standard name and a known name, those with a standard name, those with a known name, and those with it in another
/// case.
std::vector<Stored> candidates(const Sources& sources, const Names& names);

/// The variables of this name or path. If there is none, those of this name within a group.
std::vector<Stored> named(const Sources& sources, std::string_view name);

/// A name without the groups before it.
std::string_view leaf_name(std::string_view path);

/// The `standard_name`, without the remarks that some archives add; empty if there is none. One with a modifier such
/// as `standard_error` is another quantity, and keeps it.
std::string standard_name_of(const Variable& variable);

/// The variable that the coordinate names as its `bounds` or `climatology`, if the file has it, with two for each
/// value.
const Variable* bounds_of(const Source& source, const Variable& coordinate);

/// The variable that `formula_terms` gives for a term, if the file has it.
const Variable* formula_term(const Source& source, const Variable& coordinate, std::string_view term);

/// The way in which a vertical coordinate's values grow.
enum class Sense : std::uint8_t { up, down, unknown };
/// By `positive`; else pressures and depths grow downward, and other lengths upward.
Sense vertical_sense(const Variable& coordinate);

/// Whether a gas is given in moles for each mole of dry air, by its units and its standard name.
bool is_mole_fraction(const Variable& gas);
/// To kg for each kg of air, for a gas of this molar mass [g mol-1]; nothing if its units are no such ratio.
std::optional<Conversion> to_mass_fraction(const Variable& gas, double molar_mass);

/// The variable at one index of an axis, without that axis.
Stored picked(const Stored& stored, std::size_t axis, std::size_t index);
/// Without axes of size one, from the first on, until it has this rank or none is left.
Stored squeezed(const Stored& stored, std::size_t rank);

/// The variable on the axes of another: each axis that matches one of `like` takes its name, and its values in its
/// order. Axes match by their coordinates' values, and it throws if one of `like`'s is lacking. Axes of different names
/// that have only their size in common match too, with a note in `warnings`.
Stored aligned(const Stored& stored, const Stored& like, std::vector<std::string>* warnings = nullptr);

}  // namespace geokos::io
