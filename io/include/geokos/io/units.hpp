#pragma once
// Units, as UDUNITS-2 reads them. That library is loaded when two texts first differ, so a host that embeds only the
// kernels never needs it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace geokos::io {

/// A linear change of units.
struct Conversion {
  double scale = 1;
  double offset = 0;

  [[nodiscard]] bool is_identity() const { return scale == 1 && offset == 0; }
  [[nodiscard]] double operator()(double value) const { return value * scale + offset; }
};

/// From a `units` attribute to the units wanted; nothing if they are unknown or of another kind. Angles, ratios of
/// masses and ratios of moles are three kinds, though none of them has a dimension.
std::optional<Conversion> conversion(std::string_view from, std::string_view to);

/// Examples of the units that convert to these, for a message.
std::string convertible_units(std::string_view to);

/// Whether two texts name the same unit.
bool same_units(std::string_view a, std::string_view b);

/// What a unit without a dimension is a ratio of.
enum class Ratio : std::uint8_t {
  none,    ///< it has a dimension, is an angle, or is unknown
  plain,   ///< "1", "%", "1e-3"
  masses,  ///< "kg kg-1", "g/kg"
  moles,   ///< "mol mol-1", "ppmv"; by custom "ppm" and "1e-6" too
};
Ratio ratio_of(std::string_view units);

/// The number that a ratio's unit stands for: 1e-6 for "ppm".
std::optional<double> size_of_ratio(std::string_view units);

}  // namespace geokos::io
