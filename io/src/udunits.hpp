#pragma once

#include "geokos/io/units.hpp"

namespace geokos::io {

/// What UDUNITS-2 makes of two texts; nothing unless both are units of one dimension, and both or neither are angles.
/// Throws if the library or its database is missing.
std::optional<Conversion> udunits_conversion(const std::string& from, const std::string& to);

}  // namespace geokos::io
