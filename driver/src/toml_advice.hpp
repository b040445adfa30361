#pragma once
// What to type in place of a line that is not TOML.

#include <string>
#include <string_view>

namespace geokos::driver {

inline constexpr const char* backslash_hint = "; write a path with /, or in single quotes";

/// The end of a message about a line that the parser refused with `complaint`: the line, and how to mend it if that
/// can be guessed.
std::string toml_advice(std::string_view line, std::string_view complaint);

}  // namespace geokos::driver
