#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "geokos/core/backend.hpp"

namespace geokos::transport {

enum class Advection : std::uint8_t {
  upwind,
  slopes,  ///< van Leer (1977)
  ppm,     ///< Colella and Woodward (1984)
};
inline constexpr std::array<std::string_view, 3> advection_names{"upwind", "slopes", "ppm"};

/// The choices that a Plan is made with.
struct Options {
  Advection advection = Advection::ppm;
  LevelOrder level_order = LevelOrder::top_first;  ///< says which level takes the emissions
  Launch launch{};
};

}  // namespace geokos::transport
