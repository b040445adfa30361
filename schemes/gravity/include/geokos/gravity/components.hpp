#pragma once
// The fields, with Harmonica's names, signs and units. Axes are east, north and up; `z` in a name points down.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "geokos/core/field_info.hpp"

namespace geokos::gravity {

inline constexpr double gravitational_constant = 6.6743e-11;     ///< [m3 kg-1 s-2]
inline constexpr double vacuum_permeability = 1.25663706212e-6;  ///< [N A-2]

// clang-format off
enum class Component : std::uint8_t {
  potential, g_e, g_n, g_z, g_ee, g_nn, g_zz, g_en, g_ez, g_nz, g_uv, b_e, b_n, b_u, total_field_anomaly,
  b_ee, b_nn, b_uu, b_en, b_eu, b_nu
};
// clang-format on
using Components = std::vector<Component>;

/// Tolerances are relative to the largest value in a group.
enum class Group : std::uint8_t { potential, acceleration, tensor, magnetic, magnetic_gradient };
inline constexpr std::array<std::string_view, 5> group_units{"J/kg", "mGal", "Eotvos", "nT", "nT/m"};

/// The name and the units of one component of the field.
struct ComponentInfo {
  Component component;
  std::string_view name;
  Group group;
  std::string_view long_name;

  [[nodiscard]] std::string_view units() const { return group_units.at(static_cast<std::size_t>(group)); }
};

inline constexpr std::array<ComponentInfo, 21> all_components{{
    {Component::potential, "potential", Group::potential, "gravitational potential"},
    {Component::g_e, "g_e", Group::acceleration, "eastward acceleration"},
    {Component::g_n, "g_n", Group::acceleration, "northward acceleration"},
    {Component::g_z, "g_z", Group::acceleration, "downward acceleration"},
    {Component::g_ee, "g_ee", Group::tensor, "gravity gradient, east-east"},
    {Component::g_nn, "g_nn", Group::tensor, "gravity gradient, north-north"},
    {Component::g_zz, "g_zz", Group::tensor, "gravity gradient, down-down"},
    {Component::g_en, "g_en", Group::tensor, "gravity gradient, east-north"},
    {Component::g_ez, "g_ez", Group::tensor, "gravity gradient, east-down"},
    {Component::g_nz, "g_nz", Group::tensor, "gravity gradient, north-down"},
    {Component::g_uv, "g_uv", Group::tensor, "gravity gradient, (g_nn - g_ee)/2"},
    {Component::b_e, "b_e", Group::magnetic, "eastward magnetic field"},
    {Component::b_n, "b_n", Group::magnetic, "northward magnetic field"},
    {Component::b_u, "b_u", Group::magnetic, "upward magnetic field"},
    {Component::total_field_anomaly, "total_field_anomaly", Group::magnetic, "magnetic field along the main field"},
    {Component::b_ee, "b_ee", Group::magnetic_gradient, "magnetic gradient, east-east"},
    {Component::b_nn, "b_nn", Group::magnetic_gradient, "magnetic gradient, north-north"},
    {Component::b_uu, "b_uu", Group::magnetic_gradient, "magnetic gradient, up-up"},
    {Component::b_en, "b_en", Group::magnetic_gradient, "magnetic gradient, east-north"},
    {Component::b_eu, "b_eu", Group::magnetic_gradient, "magnetic gradient, east-up"},
    {Component::b_nu, "b_nu", Group::magnetic_gradient, "magnetic gradient, north-up"},
}};

inline const ComponentInfo& info(Component component) { return all_components.at(static_cast<std::size_t>(component)); }
inline bool is_magnetic(Component component) { return info(component).group >= Group::magnetic; }
inline bool is_magnetic_gradient(Component component) { return info(component).group == Group::magnetic_gradient; }
std::optional<Component> find_component(std::string_view name);

/// From `first` to `last` in the order above: `between(Component::potential, Component::g_nz)` is the ten of gravity.
Components between(Component first, Component last);

/// The components as rows of the tables that all schemes share.
std::vector<FieldInfo> field_table();

/// [A m-1] The magnetization that a main field [nT] induces along itself: susceptibility x field / permeability.
inline double induced_magnetization(double susceptibility, double field) {
  return susceptibility * field * 1e-9 / vacuum_permeability;
}

/// The unit vector (east, north, up) of an inclination (down from level) and a declination (east of north), in degrees.
std::array<double, 3> direction(double inclination, double declination);

}  // namespace geokos::gravity
