#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace geokos::io {

struct Conversion {
  double scale = 1;
  double offset = 0;

  [[nodiscard]] bool is_identity() const { return scale == 1 && offset == 0; }
  [[nodiscard]] double operator()(double value) const { return value * scale + offset; }
};

/// From a `units` attribute to the SI units wanted; nothing if they are unknown or of another kind.
/// Spellings such as "m/s", "m s**-1" and "m s^-1" are alike.
std::optional<Conversion> conversion(std::string_view from, std::string_view to);

/// The units that convert to these, for a message.
std::string convertible_units(std::string_view to);

bool same_units(std::string_view a, std::string_view b);

}  // namespace geokos::io
