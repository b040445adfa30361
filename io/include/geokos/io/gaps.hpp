#pragma once
// Codes for no value, which mean the same in every file of a gravity run.

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace geokos::io {

/// Which numbers stand for no value.
enum class Codes : std::uint8_t {
  none,      ///< any number may be meant, as for a prism's sides
  declared,  ///< input.missing_value is a gap
  values,    ///< and a usual code that is not declared is an error
  heights,   ///< and so are the voids of elevation models
};

/// A file in single precision holds the code rounded.
bool is_gap(double value, std::optional<double> missing_value);
/// A small code, such as -100, may as well be where a station is.
std::optional<double> code_of_positions(std::optional<double> missing_value);
/// Whether a value is a usual code, and not the declared one.
bool is_undeclared_code(double value, std::optional<double> missing_value, Codes codes);
/// Throws, and asks for the code.
[[noreturn]] void refuse_code(const std::string& where, double value);

/// Makes the gaps NaN. The values must still have the file's own units.
void mark_gaps(std::span<double> values, std::optional<double> missing_value, Codes codes, const std::string& where);

}  // namespace geokos::io
