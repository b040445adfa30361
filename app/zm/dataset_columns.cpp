// Finds ZM's inputs in a dataset, and checks their shapes and units.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "columns.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/units.hpp"
#include "geokos/zm/info.hpp"

namespace geokos::app {
namespace {

struct BoundInput {
  FieldInfo info;
  const io::Variable* variable;
  io::Axes axes;
  io::Conversion to_si;
};

/// Where the largest value of a typical column must lie if a field without `units` is in SI.
struct Plausible {
  FieldInfo info;
  double lowest, highest;
  std::string_view suspect;
};
constexpr std::array plausible{
    Plausible{zm::info::temperature, 100, HUGE_VAL, "degC"},
    Plausible{zm::info::specific_humidity, -HUGE_VAL, 0.2, "g kg-1"},
    Plausible{zm::info::pressure, 2000, HUGE_VAL, "hPa"},
    Plausible{zm::info::interface_pressure, 2000, HUGE_VAL, "hPa"},
    Plausible{zm::info::height, 150, HUGE_VAL, "km"},
    Plausible{zm::info::interface_height, 150, HUGE_VAL, "km"},
    Plausible{zm::info::cloud_fraction, -HUGE_VAL, 1.5, "%"},
    Plausible{zm::info::land_fraction, -HUGE_VAL, 1.5, "%"},
};

class Binder {
 public:
  Binder(std::shared_ptr<const io::Source> source, const VariableNames& names)
      : source_(std::move(source)), names_(names) {
    columns_.origin = source_->origin();
  }

  Columns bind(const std::set<Process>& processes) {
    find_grid(processes.contains(Process::tracers));
    for (const FieldUse& use : zm_fields()) {
      if (use.is_input && (use.process == Process::convection || processes.contains(use.process))) bind_input(use);
    }
    columns_.read = [source = source_, inputs = inputs_, grid = columns_.grid](ItemRange range,
                                                                               const Destinations& to) {
      for (const auto& [name, array] : to.arrays) read_input(*source, inputs.at(name), grid, range, array, to.leading);
    };
    for (const Plausible& range : plausible) check_implied_units(range);
    check_heights_are_above_ground();
    find_level_order();
    read_attributes();
    carry_coordinates();
    name_dimensions();
    return std::move(columns_);
  }

 private:
  [[noreturn]] void refuse(const auto&... parts) const { fail(columns_.origin, ": ", parts...); }

  [[nodiscard]] const io::Variable* find(std::string_view ours, bool required) const {
    const auto renamed = names_.find(std::string(ours));
    const std::string theirs(renamed == names_.end() ? ours : renamed->second);
    return required || renamed != names_.end() ? &io::require_input(*source_, ours, theirs)
                                               : source_->header().find(theirs);
  }

  /// The level axis is the one along which there is one more interface than there are layers.
  void find_grid(bool with_tracers) {
    const io::Variable& layers = *find(zm::info::temperature.name, true);
    const io::Variable& interfaces = *find(zm::info::interface_pressure.name, true);
    io::Shape shape = layers.shape();
    const io::Shape interface_shape = interfaces.shape();
    const auto level = std::ranges::mismatch(shape, interface_shape).in1;
    const auto axis = level - shape.begin();
    if (shape.size() != interface_shape.size() || level == shape.end() || *level == 0 ||
        interface_shape[axis] != *level + 1) {
      refuse(interfaces.name, " has the shape ", io::format_dimensions(interfaces.dimensions), "; expected that of ",
             layers.name, ", ", io::format_dimensions(layers.dimensions), ", with one more level");
    }
    columns_.layer_dimensions = layers.dimensions;
    columns_.level_axis = static_cast<int>(axis);
    columns_.interface_dimension = interfaces.dimensions[axis].name;
    columns_.grid.levels = std::exchange(*level, 1);
    columns_.grid.columns = io::element_count(shape);
    zm::check(columns_.origin, {}, columns_.grid.levels);
    if (const io::Variable* tracers = with_tracers ? find(zm::info::tracer_mixing_ratio.name, false) : nullptr)
      find_tracers(*tracers);
  }

  void find_tracers(const io::Variable& tracers) {
    if (tracers.dimensions.size() != columns_.layer_dimensions.size() + 1 ||
        !std::ranges::equal(std::span(tracers.dimensions).subspan(1), columns_.layer_dimensions, {},
                            &io::Dimension::size, &io::Dimension::size)) {
      refuse(tracers.name, " has the shape ", io::format_dimensions(tracers.dimensions),
             "; expected a tracer axis, then ", io::format_dimensions(columns_.layer_dimensions));
    }
    columns_.tracer_dimension = tracers.dimensions.front().name;
    columns_.grid.tracers = tracers.dimensions.front().size;
    if (columns_.grid.tracers > 10'000)
      refuse(tracers.name, " has ", columns_.grid.tracers, " tracers; expected at most 10000");
    columns_.tracer_is_dry.assign(columns_.grid.tracers, 0);
    const io::Variable* flags = find("tracer_is_dry", false);
    if (flags == nullptr) return;
    if (flags->shape() != io::Shape{columns_.grid.tracers}) {
      refuse(flags->name, " has the shape ", io::format_dimensions(flags->dimensions),
             "; expected one value per tracer, (", columns_.grid.tracers, ")");
    }
    std::ranges::transform(source_->read_all(*flags), columns_.tracer_is_dry.begin(), [&](double flag) {
      if (flag != 0 && flag != 1) refuse(flags->name, " holds ", flag, "; expected 0 or 1");
      return static_cast<int>(flag);
    });
  }

  void bind_input(const FieldUse& use) {
    const FieldInfo& info = use.info;
    const io::Variable* variable = find(info.name, use.process == Process::convection);
    if (variable == nullptr || (info.extent == Extent::tracer_layers && columns_.grid.tracers == 0)) return;
    const auto expected = columns_.dimensions(info.extent);
    const auto fits = [&](const io::Dimension& a, const io::Dimension& b) { return io::stands_for(a, b, expected); };
    if (!std::ranges::equal(variable->dimensions, expected, fits)) {
      refuse(variable->name, " has the shape ", io::format_dimensions(variable->dimensions), "; expected ",
             io::format_dimensions(expected));
    }
    inputs_[std::string(info.name)] = {info, variable, columns_.axes(info.extent), find_conversion(info, *variable)};
    columns_.fields.emplace(info.name);
  }

  [[nodiscard]] io::Conversion find_conversion(const FieldInfo& info, const io::Variable& variable) const {
    const std::string units = variable.attributes.text("units").value_or("");
    auto to_si = units.empty() ? io::Conversion{} : io::conversion(units, info.units);
    if (!to_si) refuse(variable.name, " has the units '", units, "'; expected ", io::convertible_units(info.units));
    if (info.name == zm::info::temperature_perturbation.name) to_si->offset = 0;  // a difference of temperatures
    return *to_si;
  }

  static void read_input(const io::Source& source, const BoundInput& input, const Grid& grid, ItemRange range,
                         double* array, std::size_t leading) {
    io::read_items(source, *input.variable, input.axes, range, array, leading);
    if (input.to_si.is_identity()) return;
    for (std::size_t row = 0; row < grid.rows(input.info.extent) * grid.planes(input.info.extent); ++row) {
      std::transform(array + row * leading, array + row * leading + range.count, array + row * leading, input.to_si);
    }
  }

  /// measure(column's values) for up to 15 columns spread through the file, in rising order.
  [[nodiscard]] std::vector<double> survey(const FieldInfo& info, const auto& measure) const {
    const std::size_t samples = std::min<std::size_t>(columns_.grid.columns, 15);
    std::vector<double> measures;
    for (std::size_t i = 0; i < samples; ++i) {
      const std::vector<double> values =
          columns_.sample(info, {ItemRange{0, columns_.grid.columns}.piece(i, samples).first, 1});
      if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        measures.push_back(measure(values));
    }
    std::ranges::sort(measures);
    return measures;
  }

  /// The median, so that no bad column decides.
  [[nodiscard]] double typical(const FieldInfo& info, const auto& measure) const {
    const std::vector<double> measures = survey(info, measure);
    return measures.empty() ? NAN : measures[measures.size() / 2];
  }

  void check_implied_units(const Plausible& range) const {
    const auto input = inputs_.find(std::string(range.info.name));
    if (input == inputs_.end() || !input->second.variable->attributes.text("units").value_or("").empty()) return;
    const double peak = typical(range.info, [](const auto& values) { return std::ranges::max(values); });
    if (peak < range.lowest || peak > range.highest) {
      refuse(input->second.variable->name, " has no units, so it must be in ", range.info.units,
             ", but a typical column peaks at ", peak, "; if it is in ", range.suspect,
             ", give it that as its units attribute");
    }
  }

  void check_heights_are_above_ground() {
    const auto grounds =
        survey(zm::info::interface_height, [](const auto& values) { return std::ranges::min(values); });
    if (grounds.empty() || grounds.back() < 10) return;
    columns_.warnings.push_back(concat(columns_.origin, ": interface_height starts at up to ", grounds.back(),
                                       " m; expected 0, because heights are taken as above the ground, not the sea"));
  }

  void find_level_order() {
    const double rise =
        typical(zm::info::interface_pressure, [](const auto& values) { return values.back() - values.front(); });
    columns_.order = rise < 0 ? LevelOrder::ground_first : LevelOrder::top_first;
  }

  [[nodiscard]] std::optional<double> number_attribute(const char* name) const {
    const io::Attributes& attributes = source_->header().attributes;
    if (!attributes.contains(name)) return std::nullopt;
    const auto numbers = attributes.numbers(name);
    const auto number = numbers.size() == 1 ? numbers[0] : io::parse_number(attributes.text(name).value_or(""));
    return number.value_or(NAN);  // refused where it is used, unless the configuration replaces it
  }

  void read_attributes() {
    columns_.time_step = number_attribute("time_step");
    columns_.top_active_level = number_attribute("top_active_level");
    const std::string names = source_->header().attributes.text("column_names").value_or("");
    const auto pieces = io::split(names, ",");
    if (pieces.size() == columns_.grid.columns) columns_.names.assign(pieces.begin(), pieces.end());
  }

  /// Our dimensions for a variable that is a coordinate of the columns or levels; nothing for any other variable.
  [[nodiscard]] std::optional<std::vector<io::Dimension>> coordinate_dimensions(const io::Variable& variable) const {
    const auto* temperature = inputs_.at("temperature").variable;
    const std::string listed =
        temperature->attributes.text("coordinates").value_or("") + " latitude longitude lat lon time";
    const bool is_axis = variable.dimensions.size() == 1 && variable.dimensions[0].name == variable.name;
    const auto is_this = [&](const auto& input) { return input.second.variable == &variable; };
    if (!is_axis &&
        (std::ranges::count(io::split(listed, " "), variable.name) == 0 || std::ranges::any_of(inputs_, is_this)))
      return std::nullopt;

    auto candidates = columns_.dimensions(Extent::column);
    if (variable.dimensions.empty() || !variable.dimensions[0].name.empty()) {
      candidates = columns_.layer_dimensions;
      candidates.push_back({columns_.interface_dimension, columns_.grid.levels + 1});
      if (columns_.grid.tracers > 0) candidates.push_back({columns_.tracer_dimension, columns_.grid.tracers});
      const auto is_ours = [&](const io::Dimension& d) {
        return std::ranges::count(candidates, d.name, &io::Dimension::name) > 0;
      };
      return std::ranges::all_of(variable.dimensions, is_ours) ? std::optional(variable.dimensions) : std::nullopt;
    }
    // Plain HDF5 has no names, so go by the shape.
    candidates = named(candidates);
    if (std::ranges::equal(variable.dimensions, candidates, {}, &io::Dimension::size, &io::Dimension::size))
      return candidates;
    const bool is_latitude = variable.name.starts_with("lat");
    if (candidates.size() != 2 || (!is_latitude && !variable.name.starts_with("lon"))) return std::nullopt;
    const io::Dimension& axis = candidates[is_latitude ? 0 : 1];
    return variable.shape() == io::Shape{axis.size} ? std::optional(std::vector{axis}) : std::nullopt;
  }

  void carry_coordinates() {
    for (const io::Variable& variable : source_->header().variables) {
      const auto dimensions = coordinate_dimensions(variable);
      if (!dimensions) continue;
      columns_.coordinates.add(io::as_coordinate({variable.name, *dimensions, variable.attributes}),
                               source_->read_all(variable));
    }
  }

  /// Gives names to the column dimensions that have none.
  static std::vector<io::Dimension> named(std::vector<io::Dimension> dimensions) {
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      if (!dimensions[i].name.empty()) continue;
      dimensions[i].name = dimensions.size() == 1   ? "column"
                           : dimensions.size() == 2 ? std::string(1, "yx"[i])
                                                    : concat("axis", i);
    }
    return dimensions;
  }

  void name_dimensions() {
    io::Dimension level = columns_.layer_dimensions[columns_.level_axis];
    if (level.name.empty()) level.name = "level";
    columns_.layer_dimensions = named(columns_.dimensions(Extent::column));
    columns_.layer_dimensions.insert(columns_.layer_dimensions.begin() + columns_.level_axis, level);
    if (columns_.interface_dimension.empty()) columns_.interface_dimension = "interface";
    if (columns_.tracer_dimension.empty()) columns_.tracer_dimension = "tracer";
  }

  std::shared_ptr<const io::Source> source_;
  const VariableNames& names_;
  Columns columns_;
  std::map<std::string, BoundInput> inputs_;
};

}  // namespace

Columns dataset_columns(std::shared_ptr<const io::Source> source, const VariableNames& names,
                        const std::set<Process>& processes) {
  return Binder(std::move(source), names).bind(processes);
}

}  // namespace geokos::app
