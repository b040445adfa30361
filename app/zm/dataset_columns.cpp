// ZM's inputs from files of the atmosphere.

#include <algorithm>
#include <cmath>

#include "columns.hpp"
#include "geokos/io/atmosphere.hpp"
#include "geokos/io/text.hpp"
#include "geokos/zm/info.hpp"

namespace geokos::app {
namespace {

using atmosphere::quantity;
using io::Atmosphere;
using BoundTracers = std::map<std::string, io::BoundVariable, std::less<>>;

std::vector<int> read_dry_flags(const io::ColumnFiles& files) {
  std::vector<int> is_dry(files.axes.tracers.size);
  const auto flags = files.find_by_name({"tracer_is_dry", "1", Extent::column});
  if (!flags) return is_dry;
  if (flags->variable->shape() != io::Shape{is_dry.size()}) {
    flags->refuse(" has the shape ", io::format_dimensions(flags->variable->dimensions),
                  "; expected one value per tracer, (", is_dry.size(), ")");
  }
  std::ranges::transform(flags->source->read_all(*flags->variable), is_dry.begin(), [&](double flag) {
    if (flag != 0 && flag != 1) flags->refuse(" holds ", flag, "; expected 0 or 1");
    return static_cast<int>(flag);
  });
  return is_dry;
}

/// Their axis is the one that the temperature lacks, else the first.
BoundTracers bind_tracers(io::ColumnFiles& files) {
  const auto ratios = files.find_by_name(quantity(zm::info::tracer_mixing_ratio.name));
  if (!ratios) return {};
  const std::vector<io::Dimension>&found = ratios->variable->dimensions, &layers = files.axes.layers.dimensions;
  const auto own = std::ranges::find(found, 0, [&](const io::Dimension& dimension) {
    return std::ranges::count(layers, dimension.name, &io::Dimension::name);
  });
  if (found.size() != layers.size() + 1 || own == found.end())
    ratios->refuse(" has the shape ", io::format_dimensions(found), "; expected a tracer axis, then ",
                   io::format_dimensions(layers));
  if (own->size > 10'000) ratios->refuse(" has ", own->size, " tracers; expected at most 10000");
  files.axes.tracers = {own->name.empty() ? "tracer" : own->name, own->size};
  BoundTracers bound;
  for (const FieldInfo& info : {zm::info::tracer_mixing_ratio, zm::info::tracer_insoluble_fraction}) {
    if (const auto stored = own->size > 0 ? files.find_by_name(quantity(info.name)) : std::nullopt)
      bound.emplace(info.name, files.bind(*stored, quantity(info.name), files.axes.of(info.extent)));
  }
  return bound;
}

/// NaN unless it is a number. That is refused where it is used, unless the configuration replaces it.
std::optional<double> number_attribute(const io::Attributes& attributes, const char* name) {
  if (!attributes.contains(name)) return std::nullopt;
  const auto numbers = attributes.numbers(name);
  return numbers.size() == 1 ? numbers[0] : io::parse_number(attributes.text(name).value_or("")).value_or(NAN);
}

void read_attributes(const Atmosphere& air, Columns& columns) {
  const io::Source& source = *air.files.temperature.source;
  const io::Attributes& attributes = source.header().attributes;
  columns.time_step = number_attribute(attributes, "time_step");
  const io::Variable* cams_step = source.header().find("mdt");
  if (!columns.time_step && cams_step != nullptr && io::element_count(cams_step->shape()) == 1)
    columns.time_step = source.read_all(*cams_step)[0];
  columns.may_assume_time_step = air.is_model_output;
  columns.top_active_level = number_attribute(attributes, "top_active_level");
  const std::string names = attributes.text("column_names").value_or("");
  const auto pieces = io::split(names, ",");
  if (pieces.size() == columns.grid.columns) columns.names.assign(pieces.begin(), pieces.end());
}

void warn_of_heights_above_the_sea(const Atmosphere& air, Columns& columns) {
  const bool has_interfaces = air.is_stored("interface_height");
  if (!has_interfaces && !air.is_stored("height")) return;
  const std::string_view name = has_interfaces ? "interface_height" : "height";
  const auto grounds = air.survey(name, [](const auto& values) { return std::ranges::min(values); });
  if (grounds.empty() || grounds.back() < (has_interfaces ? 10 : 500)) return;
  columns.warnings.push_back(
      concat(columns.origin, ": ", name, " starts at up to ", grounds.back(),
             " m; expected about 0, because heights are taken as above the ground, not the sea"));
}

/// A request for some of a model's levels can leave out those that convection needs.
void warn_of_missing_levels(const Atmosphere& air, Columns& columns) {
  const auto tops = air.survey("pressure", [](const auto& values) { return std::ranges::min(values); });
  const auto bottoms = air.survey("pressure", [](const auto& values) { return std::ranges::max(values); });
  if (!air.is_model_output || tops.empty()) return;
  const auto warn = [&](const auto&... parts) { columns.warnings.push_back(concat(columns.origin, ": ", parts...)); };
  if (tops.front() > 10'000)
    warn("its levels end at ", tops.front() / 100,
         " hPa; expected 100 or less, because a parcel that is buoyant at the top gets no CAPE");
  const auto grounds = air.has("surface_pressure")
                           ? air.survey("surface_pressure", [](const auto& values) { return values[0]; })
                           : bottoms;
  if (!grounds.empty() && grounds.back() > bottoms.back() + 6000)
    warn("its levels start at ", bottoms.back() / 100, " hPa, far above a ground at ", grounds.back() / 100,
         " hPa; expected levels in the boundary layer");
}

}  // namespace

Columns dataset_columns(io::Sources sources, const io::InputKeys& keys, const std::set<Process>& processes) {
  const auto air = std::make_shared<Atmosphere>(std::move(sources), keys, "column");
  Columns columns;
  for (const FieldUse& use : zm_fields()) {
    if (!use.is_input || use.info.extent == Extent::tracer_layers) continue;
    if (use.process == Process::convection) air->require(use.info.name);
    if ((use.process == Process::convection || processes.contains(use.process)) && air->provide(use.info.name))
      columns.fields.emplace(use.info.name);
  }
  const BoundTracers tracers = processes.contains(Process::tracers) ? bind_tracers(air->files) : BoundTracers{};
  for (const auto& [name, variable] : tracers) columns.fields.insert(name);
  if (!tracers.empty()) columns.tracer_is_dry = read_dry_flags(air->files);

  columns.origin = air->files.origin;
  columns.axes = air->files.axes;
  columns.grid = {columns.axes.layers.items(), columns.axes.level().size, columns.axes.tracers.size};
  columns.order = air->order;
  columns.coordinates = air->coordinates();
  columns.derived = air->derived;
  columns.warnings = air->warnings();
  columns.warnings_of_values = [air] { return air->warnings_of_values(); };
  read_attributes(*air, columns);
  warn_of_heights_above_the_sea(*air, columns);
  warn_of_missing_levels(*air, columns);
  columns.read = [air, tracers, levels = columns.grid.levels](ItemRange range, const Destinations& to) {
    const io::Strides strides = batch_strides(to.leading, levels);
    for (const auto& [name, array] : to.arrays)
      tracers.contains(name) ? tracers.at(name).read(range, array, strides) : air->read(name, range, array, strides);
  };
  if (air->has("levels_above_ground") && !air->is_stored("interface_pressure"))
    columns.levels_above_ground = [air](ItemRange range) { return air->read_levels_above_ground(range); };
  return columns;
}

}  // namespace geokos::app
