#include "geokos/transport/drafts.hpp"

#include <algorithm>

#include "geokos/atmosphere/model_column.hpp"
#include "geokos/core/device.hpp"
#include "geokos/core/launch.hpp"
#include "geokos/core/stream.hpp"
#include "geokos/zm.hpp"

namespace geokos::transport {
namespace {

constexpr double smallest_flux = 1e-12, largest_flux = 100;  // [kg m-2 s-1]

/// Pressures follow from the air's masses, and heights from those.
void describe_column(const Air& air, const WindowWeather& weather, std::size_t cell, atmosphere::ModelColumn& column) {
  column.interface_pressure[0] = air.levels.a[0];
  for (std::size_t k = 0, i = cell; k < air.levels.count(); ++k, i += air.areas.size()) {
    column.temperature[k] = weather.temperature[i];
    column.humidity[k] = weather.specific_humidity[i];
    const double share = weather.is_dry ? 1 - column.humidity[k] : 1;
    column.interface_pressure[k + 1] =
        column.interface_pressure[k] + air.gravity * weather.mass[i] / air.areas[cell] / share;
    column.pressure[k] = (column.interface_pressure[k] + column.interface_pressure[k + 1]) / 2;
  }
  column.diagnose();
  if (!weather.boundary_layer_height.empty()) column.boundary_layer_height = weather.boundary_layer_height[cell];
  column.land_fraction = weather.land_fraction.empty() ? 0 : weather.land_fraction[cell];
}

/// ZM's required fields for a run of columns, in memory that both the host and the back end can reach by copies.
template <class Exec>
struct ZmColumns {
  zm::ConvectionInputs<Exec> inputs;
  zm::Plume<Exec> plume;
  zm::ConvectionOutputs<Exec> outputs;

  ZmColumns(typename Workspace<Exec>::Frame& frame, const Grid& grid) {
    const auto take = [&]<class View>(const FieldInfo& row, View& field) {
      if (!row.is_required()) return;
      const std::size_t leading = padded_leading(grid.columns);
      const auto memory =
          frame.template take<typename View::non_const_value_type*>("ZM", leading * grid.rows(row.extent));
      wrap_field(field, memory.data(), row, grid, leading);
    };
    inputs.for_each(inputs, take);
    plume.for_each(plume, take);
    outputs.for_each(outputs, take);
  }

  static std::size_t bytes(const Grid& grid) {
    constexpr int fields = count_fields<decltype(inputs), decltype(plume), decltype(outputs)>(&FieldInfo::is_required);
    return fields * footprint<double>(padded_leading(grid.columns) * (grid.levels + 4));
  }
};

template <class Exec, class View>
auto on_host(const Exec& exec, const View& field) {
  std::vector<typename View::non_const_value_type> values(field.span());
  enqueue_copy(exec, values.data(), field.data(), values.size() * sizeof(values[0]));
  compat::fence(exec, "geokos::transport::on_host");
  return values;
}

}  // namespace

Drafts::Drafts(std::size_t cells, std::size_t levels)
    : up(cells * (levels + 1)),
      down(up),
      up_entrainment(cells * levels),
      up_detrainment(up_entrainment),
      down_entrainment(up_entrainment),
      top(cells),
      base(cells) {}

void Drafts::set_fluxes(Values updraft, Values downdraft, Values detrainment) {
  const std::size_t cells = top.size();
  for (const auto& [name, from, to] : {std::tuple{"updraft_mass_flux", updraft, &up[cells]},
                                       {"downdraft_mass_flux", downdraft, &down[cells]},
                                       {"updraft_detrainment", detrainment, up_detrainment.data()}}) {
    for (std::size_t i = 0; i < up_detrainment.size(); ++i) {
      to[i] = from.empty() ? 0 : from[i];
      if (!(std::abs(to[i]) <= largest_flux))
        fail(name, " is ", to[i], " in cell ", i % cells, ", level ", i / cells, "; expected at most ", largest_flux);
    }
  }
}

void Drafts::complete(Values areas, Values mass) {
  fastest_turnover = 0;
  for (std::size_t cell = 0; cell < areas.size(); ++cell) complete_column(cell, areas[cell], mass);
  if (!(fastest_turnover < 1))
    fail("convection would replace a layer's air ", fastest_turnover, " times a second; expected far less");
}

/// Entrainment is whatever makes the fluxes conserve air. No air crosses the top or the ground.
void Drafts::complete_column(std::size_t cell, double area, Values mass) {
  const std::size_t cells = top.size(), levels = mass.size() / cells;
  const auto at = [&](std::vector<double>& values, std::size_t k) -> double& { return values[cell + k * cells]; };
  int &highest = top[cell] = -1, &lowest = base[cell] = -1;
  for (std::size_t k = 0; k <= levels; ++k) {
    if (k == 0 || k == levels || at(up, k) < smallest_flux) at(up, k) = 0;
    if (at(up, k) == 0) continue;
    lowest = static_cast<int>(k);
    if (highest < 0) highest = lowest - 1;
  }
  at(down, 0) = 0;
  for (int k = 0; k < static_cast<int>(levels); ++k) {
    if (k + 1 == static_cast<int>(levels) || at(down, k + 1) > -smallest_flux) at(down, k + 1) = 0;
    const double sinking = at(down, k + 1);
    const double growth = at(up, k) - at(up, k + 1);
    double& detrainment = at(up_detrainment, k);
    detrainment = k >= highest && k <= lowest ? std::max({detrainment, -growth, 0.0}) : 0;
    at(up_entrainment, k) = growth + detrainment;
    at(down_entrainment, k) = std::max(at(down, k) - sinking, 0.0);
    const double outflow = at(up, k) + detrainment - std::min(sinking, at(down, k));
    fastest_turnover = std::max(fastest_turnover, outflow * area / mass[cell + k * cells]);
  }
}

template <class Exec>
void find_fluxes_by_zm(const Exec& exec, const Launch& launch, std::string_view preset, const Air& air,
                       const WindowWeather& weather, Drafts& drafts) {
  const std::size_t cells = air.areas.size(), levels = air.levels.count();
  zm::Params params = zm::Params::preset(preset);
  std::vector<double> reference(levels + 1);
  for (std::size_t k = 0; k <= levels; ++k) reference[k] = air.levels.pressure(k, 1e5);
  params.top_active_level = zm::top_active_level_for(reference);

  const std::size_t width = std::min(
      cells, runs_on_host<Exec> ? std::size_t{1024} * host_threads(exec, launch) : device_sizes<Exec>().columns());
  Workspace<Exec> workspace(exec,
                            zm::workspace_bytes(exec, width, levels, launch) + ZmColumns<Exec>::bytes({width, levels}));
  atmosphere::ModelColumn column(levels);
  std::vector<std::pair<std::span<const double>, std::vector<double>>> staged;  // a column's values, and a run's
  for (const FieldInfo& row : zm::ConvectionInputs<Exec>::field_table) {
    const auto values = column.values_of(row.name);
    staged.emplace_back(values, padded_leading(width) * values.size());
  }

  for (std::size_t first = 0; first < cells; first += width) {
    const std::size_t count = std::min(width, cells - first), leading = padded_leading(count);
    for (std::size_t i = 0; i < count; ++i) {
      describe_column(air, weather, first + i, column);
      for (auto& [values, all] : staged) {
        for (std::size_t k = 0; k < values.size(); ++k) all[i + k * leading] = values[k];
      }
    }
    typename Workspace<Exec>::Frame frame(workspace);
    const ZmColumns<Exec> run(frame, {count, levels});
    auto next = staged.begin();
    run.inputs.for_each(run.inputs, [&](const FieldInfo& /*row*/, const auto& field) {
      enqueue_copy(exec, const_cast<double*>(field.data()), (next++)->second.data(), field.span() * sizeof(double));
    });
    zm::convect(exec, params, run.inputs, run.plume, run.outputs, workspace, launch);

    const auto statuses = on_host(exec, run.plume.status);
    const auto up = on_host(exec, run.plume.updraft_mass_flux), down = on_host(exec, run.plume.downdraft_mass_flux),
               detrainment = on_host(exec, run.plume.updraft_detrainment);
    for (std::size_t i = 0; i < count; ++i) {
      if (statuses[i].fault != zm::Fault::none) fail("ZM failed in ", zm::describe(statuses[i], first + i));
      for (std::size_t k = 0; k < levels; ++k) {
        const std::size_t from = i + k * leading, to = first + i + k * cells;
        const double share = weather.is_dry ? 1 - weather.specific_humidity[to] : 1;
        drafts.up[to] = share * up[from];
        drafts.down[to] = share * down[from];
        drafts.up_detrainment[to] = detrainment[from] * weather.mass[to] / air.areas[first + i];
      }
    }
  }
}

#define GEOKOS_INSTANTIATE(Exec)                                                                                  \
  template void find_fluxes_by_zm(const Exec&, const Launch&, std::string_view, const Air&, const WindowWeather&, \
                                  Drafts&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::transport
