#include "geokos/transport/window_layout.hpp"

#include <algorithm>

#include "geokos/core/constants.hpp"

namespace geokos::transport {

Globe globe_of(const io::WindowHeader& header) {
  using Kind = Globe::Kind;
  return {header.panels == 1 ? Kind::latlon : Kind::cubed_sphere, header.nx, header.ny, header.west, header.radius};
}

io::WindowHeader window_header(const Globe& globe, const Levels& levels, bool is_single) {
  io::WindowHeader header{std::string(Globe::kind_names.at(static_cast<std::size_t>(globe.kind))),
                          globe.panels(),
                          globe.nx,
                          globe.ny,
                          globe.west,
                          globe.radius,
                          Constants().gravity,
                          levels.a,
                          levels.b};
  for (const FieldInfo& info : std::span(window_sections).first(required_sections))
    add_section(header, info.name, is_single);
  return header;
}

void add_section(io::WindowHeader& header, std::string_view name, bool is_single) {
  const FieldInfo& info = *std::ranges::find(window_sections, name, &FieldInfo::name);
  header.sections.push_back({std::string(name), std::string(info.units), rows_of(info, header), is_single});
}

}  // namespace geokos::transport
