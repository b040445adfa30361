#include "geokos/gravity/components.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace geokos::gravity {

std::optional<Component> find_component(std::string_view name) {
  const auto* const found = std::ranges::find(all_components, name, &ComponentInfo::name);
  return found == all_components.end() ? std::nullopt : std::optional(found->component);
}

Components between(Component first, Component last) {
  Components components;
  for (const ComponentInfo& entry : all_components) {
    if (entry.component >= first && entry.component <= last) components.push_back(entry.component);
  }
  return components;
}

std::array<double, 3> direction(double inclination, double declination) {
  const double down = inclination * std::numbers::pi / 180;
  const double east = declination * std::numbers::pi / 180;
  return {std::cos(down) * std::sin(east), std::cos(down) * std::cos(east), -std::sin(down)};
}

std::vector<FieldInfo> field_table() {
  std::vector<FieldInfo> rows(all_components.size());
  std::ranges::transform(all_components, rows.begin(), [](const ComponentInfo& entry) {
    return field_on("station", Role::output, entry.name, entry.units(), entry.long_name, Presence::optional);
  });
  return rows;
}

}  // namespace geokos::gravity
