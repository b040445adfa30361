#include "magnetics.hpp"

#include "choice.hpp"
#include "third_terms.hpp"

namespace geokos::gravity {
namespace {

/// Adds the cells from `first_cell` to before `end_cell`, in order.
struct AddGradients {
  Cells cells;
  const double* magnetization;  ///< (cell, axis), the axes contiguous
  Stations stations;
  Table<double> gradients;
  std::size_t first_cell = 0, end_cell = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t /*row*/) const {
    const Vector<T> at = stations.load<T>(first);
    T totals[magnetic_gradients];
    GEOKOS_UNROLL for (int g = 0; g < magnetic_gradients; ++g) totals[g] = T::load(&gradients(first, g));
    for (std::size_t cell = first_cell; cell < end_cell; ++cell) {
      const double* const moment = magnetization + 3 * cell;
      const Box<double> box = cells[cell];
      if ((moment[0] == 0 && moment[1] == 0 && moment[2] == 0) || !has_volume(box)) continue;
      Terms<T> terms;
      const bool touches = third_terms(broadcast<T>(box), at, terms);
      T undefined = 0;
      for (int lane = 0; touches && lane < T::size; ++lane) {
        if (Contact(box, stations[first + lane]).undefined.has(sum::magnetic(0, 0))) undefined.set(lane, NAN);
      }
      GEOKOS_UNROLL for (int g = 0; g < magnetic_gradients; ++g) {
        GEOKOS_UNROLL for (int a = 0; a < 3; ++a) totals[g] = fma(moment[a], terms[gradient_term(g, a)], totals[g]);
        totals[g] += undefined;
      }
    }
    GEOKOS_UNROLL for (int g = 0; g < magnetic_gradients; ++g) totals[g].store(&gradients(first, g));
  }
};

}  // namespace

template <class Exec>
Columns sum_magnetic_gradients(const Exec& exec, const Model& model, std::span<const Point> magnetization,
                               std::span<const Point> stations, const Request& request) {
  Columns columns(magnetic_gradients, std::vector<double>(stations.size()));
  if (stations.empty() || magnetization.empty()) return columns;
  const Tasks tasks(exec, request.launch);
  Uploads<Exec> uploads;
  const std::size_t leading = padded(stations.size());
  const Buffer<double, Exec> totals(exec, std::vector<double>(leading * magnetic_gradients));
  AddGradients kernel{Cells::upload(exec, model, uploads),
                      reinterpret_cast<const double*>(uploads.add(exec, magnetization)),
                      Stations::upload(exec, stations, uploads),
                      {totals.data(), leading}};
  const std::size_t cells_at_once = 1 + 1024 * tasks.items_to_fill() / leading;
  for (; kernel.first_cell < magnetization.size(); kernel.first_cell = kernel.end_cell) {
    request.checkpoint();
    request.progress(static_cast<double>(kernel.first_cell) / static_cast<double>(magnetization.size()));
    kernel.end_cell = std::min(kernel.first_cell + cells_at_once, magnetization.size());
    tasks.template packs<Lanes>("geokos::gravity::add_gradients", stations.size(), 1, kernel);
  }
  const std::vector<double> sums = totals.download(exec);
  for (std::size_t g = 0; g < columns.size(); ++g) {
    std::ranges::transform(std::span(sums).subspan(g * leading, stations.size()), columns[g].begin(),
                           [](double total) { return std::isnan(total) ? NAN : nanotesla * total; });
  }
  return columns;
}

Result sum_along_directions(std::span<const Point> magnetization, const Request& request,
                            const FieldsOfDensity& fields_of) {
  using enum Component;
  const std::array<Components, 3> tensor{{{g_ee, g_en, g_ez}, {g_en, g_nn, g_nz}, {g_ez, g_nz, g_zz}}};
  Result result;
  std::vector<double> anomaly(request.directions.size());
  for (int axis = 0; axis < 3; ++axis) {
    Properties part{std::vector<double>(magnetization.size())};
    std::ranges::transform(magnetization, part.density.begin(), [&](const Point& moment) { return moment.at(axis); });
    Request row = request;
    row.components = tensor.at(axis);
    row.directions = {};
    const Result found = fields_of(part, row);
    for (std::size_t s = 0; s < anomaly.size(); ++s) {
      const Combination along = combination_for(total_field_anomaly, request.directions[s]);
      for (int n = 0; n < along.count; ++n) {
        if (sum::channel(along.sums[n]) != 1 + axis) continue;
        const int measured = along.sums[n] - sum::magnetic(0, axis);
        anomaly[s] +=
            along.factors[n] * found.fields[measured][s] / combination_for(row.components[measured], {}).factors[0];
      }
    }
    if (axis == 0 || (found.method != Method::direct && !(found.error <= result.error))) result = found;
  }
  result.fields = {std::move(anomaly)};
  return result;
}

#define GEOKOS_INSTANTIATE_MAGNETICS(Exec)                                                                           \
  template Columns sum_magnetic_gradients(const Exec&, const Model&, std::span<const Point>, std::span<const Point>, \
                                          const Request&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_MAGNETICS)

}  // namespace geokos::gravity
