#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace geokos {

/// What a field has for each column.
enum class Extent : std::uint8_t {
  column,         ///< one value
  layers,         ///< (column, level)
  interfaces,     ///< (column, level + 1)
  tracer_layers,  ///< (column, level, tracer)
};

struct Grid {
  std::size_t columns = 0;
  std::size_t levels = 0;
  std::size_t tracers = 0;

  [[nodiscard]] std::size_t rows(Extent extent) const {
    return extent == Extent::column ? 1 : extent == Extent::interfaces ? levels + 1 : levels;
  }
  [[nodiscard]] std::size_t planes(Extent extent) const { return extent == Extent::tracer_layers ? tracers : 1; }
};

/// A fast leading dimension for this many doubles. Rows an odd number of cache lines apart, and of pages if they are
/// long, spread over all sets of the caches and of the TLB; with a power of two they compete for a few.
constexpr std::size_t padded_leading(std::size_t columns) {
  const std::size_t lines = (columns + 7) / 8;
  return 8 * (lines | (lines < 512 ? 1U : 65U));
}

enum class Presence : std::uint8_t {
  required,
  optional,  ///< may be left empty
};

/// One row of a scheme's table of fields, which feeds the shape checks and the attributes in files.
struct FieldInfo {
  std::string_view name;
  std::string_view units;
  std::string_view long_name;
  Extent extent;
  Presence presence = Presence::required;
};

constexpr FieldInfo optional(FieldInfo info) {
  info.presence = Presence::optional;
  return info;
}

}  // namespace geokos
