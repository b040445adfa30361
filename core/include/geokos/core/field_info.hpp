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
