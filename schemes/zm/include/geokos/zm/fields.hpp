// The structs of info.hpp with Kokkos's Views, and the parts of the plume.
#pragma once

#include "geokos/core/field.hpp"
#include "geokos/zm/info.hpp"

namespace geokos::zm {

/// Evaporation reads the plume's rain, and the two transports its drafts. The other part may be left empty.
enum class PlumePart : std::uint8_t { rain, drafts };

constexpr bool is_in(PlumePart part, const FieldInfo& field) {
  const bool is_rain =
      field.name == info::precipitation_production.name || field.name == info::convective_precipitation.name;
  return field.name == info::status.name || is_rain == (part == PlumePart::rain);
}

/// Lists only the fields of one part.
template <class Whole>
struct PartOf {
  Whole& plume;
  PlumePart part;

  template <class Self, class Visit>
  static void for_each(Self& self, const Visit& visit) {
    Whole::for_each(self.plume, [&](const FieldInfo& info, auto& field) {
      if (is_in(self.part, info)) visit(info, field);
    });
  }
};
template <class Whole>
PartOf(Whole&, PlumePart) -> PartOf<Whole>;

}  // namespace geokos::zm
