#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "geokos/core/backend.hpp"
#include "geokos/core/error.hpp"

namespace geokos::transport {

enum class Advection : std::uint8_t {
  upwind,
  slopes,          ///< van Leer (1977)
  ppm,             ///< Colella and Woodward (1984)
  first_moments,   ///< Russell and Lerner (1981), as in TM5
  second_moments,  ///< Prather (1986)
};
inline constexpr std::array<std::string_view, 5> advection_names{"upwind", "slopes", "ppm", "first_moments",
                                                                 "second_moments"};

/// Of each tracer, beside its mean: x, y and z; or x, y, xx, yy, xy, z, zz, xz and yz.
constexpr std::size_t moment_count(Advection scheme) {
  return scheme == Advection::first_moments ? 3 : scheme == Advection::second_moments ? 9 : 0;
}
/// How many of them, from the first on, have no z.
constexpr std::size_t horizontal_moment_count(std::size_t moments) { return moments == 9 ? 5 : moments == 3 ? 2 : 0; }
/// Whether the sum of two tracers is carried as the two are. Only such a scheme has an adjoint.
constexpr bool is_linear(Advection scheme) { return scheme != Advection::slopes && scheme != Advection::ppm; }
/// Throws unless the scheme has an adjoint.
inline void require_linear(Advection scheme) {
  if (!is_linear(scheme))
    fail("'", advection_names.at(static_cast<std::size_t>(scheme)),
         "' has a limiter, and so no adjoint; expected 'upwind', 'first_moments' or 'second_moments'");
}

/// The choices that a Plan is made with.
struct Options {
  Advection advection = Advection::ppm;
  LevelOrder level_order = LevelOrder::top_first;  ///< says which level takes the emissions
  Launch launch{};
};

/// What a rank has sent to its neighbours, and how often all ranks had to agree on some numbers.
struct Traffic {
  std::size_t messages = 0, bytes = 0, reductions = 0;
};

}  // namespace geokos::transport
