// ZM's settings that follow from its input, and its warnings about that input.
#include "zm_scheme.hpp"

namespace geokos::driver {
namespace {

std::vector<int> read_dry_flags(const Columns& input) {
  std::vector<int> is_dry(input.grid.tracers);
  for (std::size_t n = 0; !input.air && n < is_dry.size(); ++n) is_dry[n] = atmosphere::GlobalCase::is_dry(n) ? 1 : 0;
  if (!input.air || is_dry.empty()) return is_dry;
  const auto flags = input.air->files.find_by_name({zm::info::tracer_is_dry.name, "1", Extent::column});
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

/// An attribute of the temperature's file. It is NaN unless it is a number, and is then refused where it is used.
std::optional<double> number_attribute(const Columns& input, const char* name) {
  if (!input.air) return std::nullopt;
  const io::Attributes& attributes = input.air->files.temperature.source->header().attributes;
  if (!attributes.contains(name)) return std::nullopt;
  const auto numbers = attributes.numbers(name);
  return numbers.size() == 1 ? numbers[0] : io::parse_number(attributes.text(name).value_or("")).value_or(NAN);
}

double time_step_of(Columns& input, const Config& config) {
  const double usual = zm::Params().time_step;
  if (!input.air || input.are_soundings) return usual;
  if (const auto step = number_attribute(input, "time_step")) return *step;
  const io::Source& source = *input.air->files.temperature.source;
  const io::Variable* cams_step = source.header().find("mdt");
  if (cams_step != nullptr && io::element_count(cams_step->shape()) == 1) return source.read_all(*cams_step)[0];
  if (!input.air->is_model_output)
    config.reject("zm.time_step", concat("is missing, and ", input.origin,
                                         " has no attribute time_step; expected the step in seconds"));
  input.warnings.push_back(concat(input.origin, ": assumed a time step of ", usual, " s; zm.time_step sets another"));
  return usual;
}

/// Whether a column's pressures, from the top, may speak for all columns.
bool are_sound(const std::vector<double>& interfaces, const std::vector<double>& layers) {
  bool sound = interfaces.front() >= 0 && interfaces.back() >= 20'000 && interfaces.back() <= 200'000;
  for (std::size_t k = 0; k < layers.size(); ++k)
    sound = sound && interfaces[k] < layers[k] && layers[k] <= interfaces[k + 1];
  return sound;
}

/// The input's own, else by CAM's rule in the first column that has sound pressures.
int top_active_level_of(const Columns& input) {
  if (const auto level = input.are_interpolated ? std::nullopt : number_attribute(input, "top_active_level")) {
    if (*level >= 0 && *level < 1e6 && *level == std::floor(*level)) return static_cast<int>(*level);
    fail(input.origin, ": the attribute top_active_level is ", *level, "; expected a whole number from 0");
  }
  for (ItemRange some{0, std::min<std::size_t>(input.grid.columns, 1)}; some.count > 0;
       some = {some.end(), std::min({2 * some.count, std::size_t{4096}, input.grid.columns - some.end()})}) {
    const std::vector<double> all_interfaces = input.sample(zm::info::interface_pressure, some);
    const std::vector<double> all_layers = input.sample(zm::info::pressure, some);
    for (std::size_t i = 0; i < some.count; ++i) {
      const auto from_top = [&](const std::vector<double>& all) {
        std::vector<double> column;
        for (std::size_t at = i; at < all.size(); at += some.count) column.push_back(all[at]);
        if (input.order == LevelOrder::ground_first) std::ranges::reverse(column);
        return column;
      };
      std::vector<double> interfaces = from_top(all_interfaces), layers = from_top(all_layers);
      if (input.has_levels_below_ground())
        layers.resize(static_cast<std::size_t>(input.air->read_levels_above_ground(some)[i]));
      interfaces.resize(layers.size() + 1);
      if (are_sound(interfaces, layers)) return zm::top_active_level_for(interfaces);
    }
  }
  return 0;
}

/// A request for some of a model's levels can leave out those that convection needs.
void warn_of_missing_levels(const io::Atmosphere& air, Columns& columns) {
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

/// The closure spends CAPE in proportion to the depth of the layer from which the plume starts, as CAM's does.
void warn_of_a_thin_lowest_layer(Columns& columns) {
  constexpr double thinnest = 1000;  // [Pa]
  std::vector<double> depths;
  const ItemRange all{0, columns.grid.columns};
  for (std::size_t n = 0, samples = std::min<std::size_t>(all.count, 15); n < samples; ++n) {
    std::vector<double> edges = columns.sample(zm::info::interface_pressure, {all.piece(n, samples).first, 1});
    if (columns.order == LevelOrder::top_first) std::ranges::reverse(edges);
    if (edges[0] - edges[1] > 0) depths.push_back(edges[0] - edges[1]);
  }
  if (depths.empty() || std::ranges::max(depths) >= thinnest) return;
  columns.warnings.push_back(
      concat(columns.origin, ": the lowest layer is only ", std::round(std::ranges::max(depths) / 10) / 10,
             " hPa deep, which makes the rain ",
             "several times too light, as it does in CAM; input.levels = 51 gives deeper layers"));
}

}  // namespace

void ZmScheme::choose_fields() {
  for (const zm::ConditionalField& conditional : zm::conditional_fields(params)) {
    for (Process& process : processes) {
      const auto row = std::ranges::find(process.fields, conditional.name, &FieldInfo::name);
      if (row == process.fields.end() || row->is_required()) continue;
      if (!conditional.is_used) {
        process.fields.erase(row);
      } else if (!conditional.optional) {
        row->presence = Presence::required;
        needed_by[conditional.name] = conditional.setting;
      }
    }
  }
}

void ZmScheme::adapt_to(Columns& input, Config& config) {
  if (input.air) warn_of_missing_levels(*input.air, input);
  if (input.has_levels_below_ground()) {
    input.warnings.push_back(input.origin +
                             ": where levels do not follow the ground, rain varies with the lowest layer's depth; "
                             "input.levels = 51 interpolates to levels that do");
  } else if (input.air) {
    warn_of_a_thin_lowest_layer(input);
  }
  tracer_is_dry_ = read_dry_flags(input);

  params.level_order = input.order;
  if (!config.has("zm.time_step")) params.time_step = time_step_of(input, config);
  if (!config.has("zm.top_active_level")) {
    params.top_active_level = top_active_level_of(input);
  } else if (fewest_levels() > input.grid.levels) {
    config.reject("zm.top_active_level", concat("is ", params.top_active_level, "; expected less than the input's ",
                                                input.grid.levels, " levels"));
  }
  zm::check(input.origin, params, input.grid.levels);
  config.resolve("zm.time_step", params.time_step);
  config.resolve("zm.top_active_level", params.top_active_level);
  // Mesoscale heating reads one component, and the other is then not asked for.
  if (!(params.has_mesoscale() && config.has("zm.processes")) &&
      input.fields.contains("eastward_wind") != input.fields.contains("northward_wind"))
    input.warnings.push_back(input.origin + ": it has only one wind component, so no momentum is transported");
}

}  // namespace geokos::driver
