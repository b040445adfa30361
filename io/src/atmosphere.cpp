#include "geokos/io/atmosphere.hpp"

#include <algorithm>

#include "geokos/io/strided.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

using atmosphere::quantity;

/// How far packing leaves fractions and gases beyond 0 and 1.
constexpr double rounding = 1e-4;

double overshoot_of(const atmosphere::Quantity& one) {
  if (one.name == "cloud_fraction" || one.name == "land_fraction" || one.name == "sea_ice_fraction")
    return 0.5;  // by interpolation to another grid
  return one.units == "1" || one.units == "kg kg-1" ? rounding : 0;
}

double median(const std::vector<double>& sorted) { return sorted.empty() ? NAN : sorted[sorted.size() / 2]; }

}  // namespace

Atmosphere::Atmosphere(Sources sources, InputKeys keys, const std::string& item_name)
    : files(std::move(sources), std::move(keys), item_name) {
  constexpr std::size_t most_levels = 100'000;
  if (const std::size_t levels = files.axes.level().size; levels == 0 || levels > most_levels)
    files.temperature.refuse(" has ", levels, " levels; expected 1 to ", most_levels);
  require("temperature");
  require("pressure");
  is_model_output = !is_stored("pressure") || (files.temperature.variable->name != "temperature" &&
                                               !files.keys.variables.contains("temperature"));
  const double rise = median(survey("pressure", [](const auto& values) { return values.back() - values.front(); }));
  order = rise < 0 ? LevelOrder::ground_first : LevelOrder::top_first;
}

bool Atmosphere::provide(std::string_view name) {  // NOLINT(misc-no-recursion)
  const Quantity& wanted = quantity(name);
  return find_stored(wanted) || derive(wanted);
}

void Atmosphere::require(std::string_view name) {  // NOLINT(misc-no-recursion)
  if (provide(name)) return;
  for (const auto& [one, why] : unfit_) {
    if (one == name || quantity(one).stands_for == name) fail(why);
  }
  files.refuse_missing(quantity(name));
}

Conversion conversion_to(const FieldInfo& row) {
  const atmosphere::Quantity* known = atmosphere::find_quantity(row.name);
  if (known == nullptr) return {};
  const FieldInfo expected{"", "", "", known->extent};
  if (row.extent != known->extent)
    fail("the input ", row.name, " is declared on (", row.axes(), "); expected (", expected.axes(),
         "), or another name");
  if (const auto found = conversion(known->units, row.units)) return *found;
  fail("the input ", row.name, " is declared in ", quote(row.units), "; expected ", convertible_units(known->units));
}

bool Atmosphere::provide(const FieldInfo& row) {
  std::ignore = conversion_to(row);
  const Quantity* known = atmosphere::find_quantity(row.name);
  const Quantity& wanted =
      known != nullptr ? *known
                       : own_quantities_.emplace(row.name, Quantity{row.name, row.units, row.extent}).first->second;
  if (row.extent != Extent::tracer_layers) return known != nullptr ? provide(row.name) : find_stored(wanted);
  requires_tracers_ = requires_tracers_ || row.is_required();
  return provide_tracers(wanted, row.is_required() || !requires_tracers_);
}

void Atmosphere::require(const FieldInfo& row) {
  if (provide(row)) return;
  own_quantities_.contains(row.name) ? files.refuse_missing(own_quantities_.at(row.name)) : require(row.name);
}

/// Their axis is the one that the temperature lacks, else the first.
bool Atmosphere::provide_tracers(const Quantity& wanted, bool may_define_axis) {
  const auto stored = may_define_axis || files.axes.tracers.size > 0 ? files.find_by_name(wanted) : std::nullopt;
  if (stored && files.axes.tracers.size == 0) {
    const std::vector<Dimension>&found = stored->variable->dimensions, &layers = files.axes.layers.dimensions;
    const auto own = std::ranges::find(found, 0, [&](const Dimension& dimension) {
      return std::ranges::count(layers, dimension.name, &Dimension::name);
    });
    if (found.size() != layers.size() + 1 || own == found.end())
      stored->refuse(" has the shape ", format_dimensions(found), "; expected a tracer axis, then ",
                     format_dimensions(layers));
    if (own->size > 10'000) stored->refuse(" has ", own->size, " tracers; expected at most 10000");
    files.axes.tracers = {own->name.empty() ? "tracer" : own->name, own->size};
  }
  if (!stored || files.axes.tracers.size == 0) return false;
  fields_.emplace(wanted.name, Field{wanted.extent, files.bind(*stored, wanted, files.axes.of(wanted.extent))});
  return true;
}

bool Atmosphere::follows(std::string_view name, std::string_view from) const {
  return has(name) && std::ranges::count(fields_.at(name).needs, from) > 0;
}

bool Atmosphere::find_stored(const Quantity& wanted) {
  if (!sought_.insert(wanted.name).second || has(wanted.name)) return has(wanted.name);
  if (const auto constant = files.keys.constants.find(wanted.name); constant != files.keys.constants.end()) {
    define_constant(wanted, constant->second);
    return true;
  }
  const std::vector<Stored> found =
      wanted.name == "temperature" ? std::vector{files.temperature} : files.find_all(wanted);
  for (auto stored = found.begin(); stored != found.end(); ++stored) {
    // A second file is listed for its variables, so other places or times in it are a mistake.
    if (stored->source->origin() != files.temperature.source->origin()) std::ignore = files.align(*stored, wanted);
    try {
      take_stored(*stored, wanted);
    } catch (const Error& error) {
      if (files.is_certain(*stored, wanted)) throw;
      fields_.erase(wanted.name);
      unfit_.emplace(wanted.name, error.what());
      continue;
    }
    unfit_.erase(wanted.name);
    if (const auto next = stored + 1; next != found.end() && !files.is_certain(*stored, wanted)) {
      files.warnings.push_back(concat(files.origin, ": ", wanted.name, " is read from ", stored->variable->name,
                                      ", not from ", next->variable->name, "; input.variables.", wanted.name,
                                      " chooses"));
    }
    return true;
  }
  if (const auto given = files.keys.defaults.find(wanted.name); given != files.keys.defaults.end())
    define_constant(wanted, given->second);
  return has(wanted.name);
}

void Atmosphere::take_stored(const Stored& stored, const Quantity& as) {
  const BoundVariable bound = files.bind(stored, as, files.axes.of(as.extent));
  if (as.extent == Extent::interfaces) {
    const std::string& name = bound.variable->dimensions[bound.view.stored_axis(files.axes.layers.own[0])].name;
    if (!name.empty()) files.axes.interface_name = name;
  }
  fields_.emplace(as.name, Field{.extent = as.extent,
                                 .stored = bound,
                                 .overshoot = own_quantities_.contains(as.name) ? 0 : overshoot_of(as)});
  if (bound.variable->text("units").empty()) check_implied_units(as);
}

void Atmosphere::check_implied_units(const Quantity& wanted) const {
  const auto& [lowest, highest, suspect] = wanted.plausible;
  if (suspect.empty()) return;
  const double peak = median(survey(wanted.name, [](const auto& values) { return std::ranges::max(values); }));
  if (peak < lowest || peak > highest) {
    fields_.at(wanted.name)
        .stored->refuse(" has no units, so it must be in ", wanted.units, ", but a typical column peaks at ", peak,
                        "; if it is in ", suspect, ", give it that as its units attribute");
  }
}

void Atmosphere::define(std::string_view name, Extent extent, const std::vector<std::string_view>& needs, Rule rule) {
  fields_.emplace(name, Field{extent, std::nullopt, needs, std::move(rule)});
}

void Atmosphere::define_constant(const Quantity& wanted, double value) {
  define(wanted.name, wanted.extent, {},
         [value](const auto&, NewRows found) { std::fill_n(found.values, found.rows * found.columns, value); });
}

void Atmosphere::watch_the_ground() {  // NOLINT(misc-no-recursion)
  require("surface_pressure");
  define("levels_above_ground", Extent::column, {"pressure", "surface_pressure"}, [](const auto& given, NewRows found) {
    atmosphere::count_levels_above_ground(given[0], given[1][0], found[0]);
  });
}

void Atmosphere::watch_the_ground_of_pressure_levels() {
  const bool follows_terrain = has("interface_pressure") || follows("pressure", "surface_pressure");
  if (!follows_terrain && files.has_pressure_axis() && find_stored(quantity("surface_pressure"))) watch_the_ground();
}

atmosphere::Rows Atmosphere::rows(const Field& field, ItemRange columns) const {  // NOLINT(misc-no-recursion)
  const std::size_t count = Grid{0, files.axes.level().size}.rows(field.extent);
  const bool is_kept = field.kept_columns.first == columns.first && field.kept_columns.count == columns.count;
  if (!is_kept) field.kept.resize(count * columns.count);
  const NewRows found{field.kept.data(), columns.count, count, order == LevelOrder::ground_first};
  if (is_kept) return found;
  field.kept_columns = {};
  std::vector<Rows> given;
  for (const std::string_view need : field.needs) {
    fields_.at(need).is_needed = true;
    given.push_back(rows(fields_.at(need), columns));
  }
  field.stored ? field.stored->read(columns, found.values, {1, {columns.count}}) : field.rule(given, found);
  if (is_model_output && field.overshoot > 0) {
    double worst = field.worst;
    for (double& value : field.kept) {
      const double beyond = std::max(-value, value - 1);
      if (!(beyond > 0 && beyond < field.overshoot)) continue;
      worst = std::max(worst, beyond);
      value = value < 0 ? 0 : 1;
    }
    field.worst = worst;
  }
  field.kept_columns = columns;
  return found;
}

void Atmosphere::read(std::string_view name, ItemRange columns, double* values, const Strides& strides) const {
  const Field& field = fields_.at(name);
  if (field.stored && !field.is_needed && !(is_model_output && field.overshoot > 0)) {
    field.stored->read(columns, values, strides);
    return;
  }
  const Rows found = rows(field, columns);
  copy_strided({columns.count, found.rows}, found.values, {1, columns.count}, values,
               {strides.item, strides.own.empty() ? 0 : strides.own[0]});
}

void Atmosphere::read_filled(std::string_view name, ItemRange columns, double* values) const {
  const std::size_t levels = Grid{0, files.axes.level().size}.rows(fields_.at(name).extent);
  read(name, columns, values, Strides::c_order({levels}));
  const auto at = [&](std::size_t column, std::size_t k) -> double& {
    return values[column * levels + (order == LevelOrder::top_first ? k : levels - 1 - k)];
  };
  // Below the ground, a model's values are made up or missing.
  const auto is_unfit = [&](double value) { return is_model_output || std::isnan(value); };
  std::size_t first = levels > 1 && !name.ends_with("pressure") ? 0 : columns.count;
  while (first < columns.count && !is_unfit(at(first, levels - 1))) ++first;

  const std::string_view at_surface = name == "temperature"         ? "surface_air_temperature"
                                      : name == "specific_humidity" ? "surface_specific_humidity"
                                                                    : "";
  const bool has_surface = first < columns.count && has(at_surface);
  std::vector<double> surface(has_surface ? columns.count : 0);
  if (has_surface) read(at_surface, columns, surface.data(), {});
  const auto above_ground = first < columns.count ? read_levels_above_ground(columns) : std::span<const double>();
  for (std::size_t column = first; column < columns.count; ++column) {
    for (auto k = static_cast<std::size_t>(std::max(above_ground[column], 1.0)); k < levels; ++k) {
      if (is_unfit(at(column, k))) at(column, k) = has_surface ? surface[column] : at(column, k - 1);
    }
  }
  if (!is_model_output || (quantity(name).molar_mass == 0 && !name.ends_with("specific_humidity"))) return;
  constexpr double trace = 1e-10;
  std::replace_if(values, values + columns.count * levels, [](double gas) { return gas >= 0 && gas < trace; }, trace);
}

std::span<const double> Atmosphere::read_levels_above_ground(ItemRange columns) const {
  return rows(fields_.at("levels_above_ground"), columns)[0];
}

std::vector<double> Atmosphere::survey(std::string_view name,
                                       const std::function<double(const std::vector<double>&)>& measure) const {
  const ItemRange all{0, files.axes.layers.items()};
  const std::size_t samples = std::min<std::size_t>(all.count, 15);
  std::vector<double> measures;
  for (std::size_t i = 0; i < samples; ++i) {
    const Rows column = rows(fields_.at(name), {all.piece(i, samples).first, 1});
    std::vector<double> values(column.values, column.values + column.rows);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (2 * values.size() > column.rows) measures.push_back(measure(values));
  }
  std::ranges::sort(measures);
  return measures;
}

Coordinates Atmosphere::coordinates() const {
  std::vector<std::string> inputs;
  for (const auto& [name, field] : fields_) {
    if (field.stored && field.stored->variable->name != "lat") inputs.push_back(field.stored->variable->name);
  }
  return files.coordinates(inputs);
}

std::vector<std::string> Atmosphere::warnings() const {
  std::vector<std::string> all;
  for (const std::string& warning : files.warnings) {
    if (std::ranges::count(all, warning) == 0) all.push_back(warning);
  }
  for (const auto& [name, why] : unfit_) all.push_back(concat(why, ". It is not used as ", name));
  if (!assumed.empty())
    all.push_back(concat(files.origin, ": assumed ", join(assumed, ", "), "; [input.constants] sets other values"));
  for (const auto& source : files.sources) {
    if (!files.used.contains(source->origin())) all.push_back(source->origin() + ": none of its variables is used");
  }
  const auto warn_if_unused = [&](std::string_view table, const auto& keys) {
    for (const auto& [name, value] : keys) {
      if (!sought_.contains(name) && !files.bound.contains(name))
        all.push_back(concat(table, ".", name, " is not used, because this run needs no ", name));
    }
  };
  warn_if_unused("input.variables", files.keys.variables);
  warn_if_unused("input.constants", files.keys.constants);
  return all;
}

std::vector<std::string> Atmosphere::warnings_of_values() const {
  std::vector<std::string> all;
  for (const auto& [name, field] : fields_) {
    if (!field.stored || field.worst < rounding) continue;
    all.push_back(concat(field.stored->source->origin(), ": ", field.stored->variable->name, " lies up to ",
                         static_cast<float>(field.worst), " beyond 0 and 1; it is limited to them"));
  }
  return all;
}

}  // namespace geokos::io
