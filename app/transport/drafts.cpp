#include "drafts.hpp"

#include <algorithm>

#include "batches.hpp"
#include "geokos/atmosphere/model_column.hpp"
#include "geokos/core/error.hpp"
#include "machine.hpp"
#include "zm/summary.hpp"

namespace geokos::app {
namespace {

constexpr double smallest_flux = 1e-12, largest_flux = 100;  // [kg m-2 s-1]

/// Pressures follow from the air's masses, and heights from those.
void describe_column(const Windows& windows, const std::array<io::Reals, 5>& sections, std::size_t cell, double area,
                     atmosphere::ModelColumn& column) {
  const auto& [mass, temperature, humidity, boundary_layer, land] = sections;
  const io::WindowHeader& run = windows.header();
  column.interface_pressure[0] = run.hybrid_a[0];
  for (std::size_t k = 0, i = cell; k < run.levels(); ++k, i += run.cells()) {
    column.temperature[k] = temperature[i];
    column.humidity[k] = humidity[i];
    column.interface_pressure[k + 1] =
        column.interface_pressure[k] + run.gravity * mass[i] / area / (run.is_dry ? 1 - humidity[i] : 1);
    column.pressure[k] = (column.interface_pressure[k] + column.interface_pressure[k + 1]) / 2;
  }
  column.diagnose();
  if (boundary_layer.size > 0) column.boundary_layer_height = boundary_layer[cell];
  column.land_fraction = land.size > 0 ? land[cell] : 0;
}

}  // namespace

DraftFinder::DraftFinder(const Windows& windows, std::string zm_preset, const Execution& execution)
    : windows_(windows),
      zm_preset_(std::move(zm_preset)),
      execution_(execution),
      cells_(windows.header().cells()),
      levels_(windows.header().levels()),
      areas_(globe_of(windows.header()).areas()) {
  drafts_.up = drafts_.down = std::vector<double>(cells_ * (levels_ + 1));
  drafts_.up_entrainment = drafts_.up_detrainment = drafts_.down_entrainment = std::vector<double>(cells_ * levels_);
  drafts_.top = drafts_.base = std::vector<int>(cells_);
}

const Drafts& DraftFinder::find(std::size_t window) {
  zm_preset_.empty() ? read_fluxes(window) : compute_fluxes(window);
  drafts_.fastest_turnover = 0;
  const io::Reals mass = windows_.section(window, "air_mass");
  for (std::size_t cell = 0; cell < cells_; ++cell) complete_column(cell, mass);
  if (!(drafts_.fastest_turnover < 1))
    fail("convection would replace a layer's air ", drafts_.fastest_turnover, " times a second; expected far less");
  return drafts_;
}

void DraftFinder::read_fluxes(std::size_t window) {
  // The file's fluxes are through each layer's bottom.
  for (const auto& [name, to] : {std::pair{"updraft_mass_flux", &drafts_.up[cells_]},
                                 {"downdraft_mass_flux", &drafts_.down[cells_]},
                                 {"updraft_detrainment", drafts_.up_detrainment.data()}}) {
    const io::Reals values = windows_.section(window, name);
    for (std::size_t i = 0; i < cells_ * levels_; ++i) {
      to[i] = values.size > 0 ? values[i] : 0;
      if (!(std::abs(to[i]) <= largest_flux))
        fail(name, " is ", to[i], " in cell ", i % cells_, ", level ", i / cells_, "; expected at most ", largest_flux);
    }
  }
}

void DraftFinder::compute_fluxes(std::size_t window) {
  const io::WindowHeader& run = windows_.header();
  zm::Params params = zm_preset_ == "cam3" ? zm::Params::cam3() : zm::Params::cam6();
  std::vector<double> reference(levels_ + 1);
  std::ranges::transform(run.hybrid_a, run.hybrid_b, reference.begin(), [](double a, double b) { return a + b * 1e5; });
  params.top_active_level = zm::top_active_level_for(reference);
  const auto section = [&](std::string_view name) { return windows_.section(window, name); };
  const std::array sections{section("air_mass"), section("temperature"), section("specific_humidity"),
                            section("boundary_layer_height"), section("land_fraction")};

  const std::size_t batch =
      std::min(cells_, is_gpu(execution_.backend) ? 65'536 : std::size_t{1024} * execution_.threads);
  const BatchLayout layout({batch, levels_}, {Process::convection}, {});
  BatchPlan plan;
  plan.batch_items = batch;
  plan.input_bytes = layout.input_bytes;
  plan.output_bytes = layout.output_bytes;
  plan.fill = [&](ItemRange cells, std::byte* input) {
    atmosphere::ModelColumn column(levels_);
    for (std::size_t i = 0; i < cells.count; ++i) {
      describe_column(windows_, sections, cells.first + i, areas_[cells.first + i], column);
      for (const auto& [info, values] : column.fields()) {
        const auto place = layout.arrays.find(std::string(info->name));
        for (std::size_t k = 0; place != layout.arrays.end() && k < values.size(); ++k)
          reinterpret_cast<double*>(input + place->second.offset)[i + k * layout.leading] = values[k];
      }
    }
  };
  plan.drain = [&](ItemRange cells, const std::byte* output) {
    const BatchResults results{layout, cells, output};
    const std::vector<zm::ColumnStatus> statuses = results.statuses();
    const auto* up = results.array<double>("updraft_mass_flux");
    const auto* down = results.array<double>("downdraft_mass_flux");
    const auto* detrainment = results.array<double>("updraft_detrainment");
    for (std::size_t i = 0; i < cells.count; ++i) {
      if (statuses[i].fault != zm::Fault::none) fail("ZM failed in ", zm::describe(statuses[i], cells.first + i));
      for (std::size_t k = 0; k < levels_; ++k) {
        const std::size_t from = i + k * layout.leading, to = cells.first + i + k * cells_;
        const double humidity = sections[2][to], share = run.is_dry ? 1 - humidity : 1;
        drafts_.up[to] = share * up[from];
        drafts_.down[to] = share * down[from];
        drafts_.up_detrainment[to] = detrainment[from] * sections[0][to] / areas_[cells.first + i];
      }
    }
  };
  run_in_batches(execution_, {0, cells_}, plan, [&](const BatchPlan& whole) {
    return run_zm_batches(execution_.backend, {execution_.shape, execution_.threads}, params, layout, whole);
  });
}

/// Entrainment is whatever makes the fluxes conserve air. As in ZM, no plume reaches the top layer, and the downdraft
/// lies within the updraft's layers and detrains only in the lowest.
void DraftFinder::complete_column(std::size_t cell, const io::Reals& mass) {
  const auto at = [&](std::vector<double>& values, std::size_t k) -> double& { return values[cell + k * cells_]; };
  int &top = drafts_.top[cell] = -1, &base = drafts_.base[cell] = -1;
  for (std::size_t k = 0; k <= levels_; ++k) {
    if (k < 2 || k == levels_ || at(drafts_.up, k) < smallest_flux) at(drafts_.up, k) = 0;
    if (at(drafts_.up, k) == 0) continue;
    base = static_cast<int>(k);
    if (top < 0) top = base - 1;
  }
  at(drafts_.down, 0) = 0;
  for (int k = 0; k < static_cast<int>(levels_); ++k) {
    const double given = at(drafts_.down, k + 1) < -smallest_flux ? at(drafts_.down, k + 1) : 0;
    const double down = at(drafts_.down, k + 1) = k >= top && k < base ? std::min(given, at(drafts_.down, k)) : 0;
    const double growth = at(drafts_.up, k) - at(drafts_.up, k + 1);
    double& detrainment = at(drafts_.up_detrainment, k);
    detrainment = k >= top && k <= base ? std::max({detrainment, -growth, 0.0}) : 0;
    at(drafts_.up_entrainment, k) = growth + detrainment;
    at(drafts_.down_entrainment, k) = std::max(at(drafts_.down, k) - down, 0.0);
    const double outflow = at(drafts_.up, k) + detrainment - std::min(down, at(drafts_.down, k));
    drafts_.fastest_turnover = std::max(drafts_.fastest_turnover, outflow * areas_[cell] / mass[cell + k * cells_]);
  }
}

}  // namespace geokos::app
