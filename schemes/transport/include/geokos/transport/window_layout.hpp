// What a window file holds, and its header as the science's grid and levels.
#pragma once

#include <algorithm>

#include "geokos/core/field_info.hpp"
#include "geokos/io/window_file.hpp"
#include "geokos/transport/share.hpp"

namespace geokos::transport {

constexpr FieldInfo section_row(std::string_view name, std::string_view units, std::string_view meaning,
                                Presence presence = Presence::optional, std::string_view axes = "window level cell") {
  return field_on(axes, Role::input, name, units, meaning, presence);
}

inline constexpr std::array window_sections{
    section_row("air_mass", "kg", "the air at the window's start", Presence::required),
    section_row("x_transfer", "kg", "the air that crosses the face towards higher x", Presence::required),
    section_row("y_transfer", "kg", "the air that crosses the face towards higher y", Presence::required),
    section_row("z_transfer", "kg", "the air that crosses the layer's bottom, downward", Presence::required),
    section_row("exchange", "kg s-1", "diffusive exchange through the layer's bottom"),
    section_row("updraft_mass_flux", "kg m-2 s-1", "convective updraft through the layer's bottom"),
    section_row("downdraft_mass_flux", "kg m-2 s-1", "convective downdraft through the layer's bottom (negative)"),
    section_row("updraft_detrainment", "kg m-2 s-1", "detrainment from the updraft"),
    section_row("temperature", "K", "air temperature, for ZM"),
    section_row("specific_humidity", "kg kg-1", "specific humidity, for ZM"),
    section_row("boundary_layer_height", "m", "depth of the boundary layer, for ZM", Presence::optional, "window cell"),
    section_row("land_fraction", "1", "land area fraction, for ZM", Presence::optional, "window cell")};
inline constexpr auto required_sections =
    static_cast<std::size_t>(std::ranges::count_if(window_sections, &FieldInfo::is_required));

Globe globe_of(const io::WindowHeader& header);
inline Levels levels_of(const io::WindowHeader& header) { return {header.hybrid_a, header.hybrid_b}; }
inline Air air_of(const io::WindowHeader& header) {
  return {globe_of(header).areas(), levels_of(header), header.gravity};
}
inline Air air_of(const io::WindowHeader& header, const Share& share) {
  return {share.own(globe_of(header).areas()), levels_of(header), header.gravity};
}
inline std::size_t rows_of(const FieldInfo& section, const io::WindowHeader& header) {
  return section.axes() == "window cell" ? 1 : header.levels();
}

/// A header with the sections that every file has.
io::WindowHeader window_header(const Globe& globe, const Levels& levels, bool is_single);
void add_section(io::WindowHeader& header, std::string_view name, bool is_single);

}  // namespace geokos::transport
