#pragma once
// A model as kernels see it. Meshes and terrain give their prisms from an index, and never store them.

#include "geokos/core/buffer.hpp"
#include "geokos/gravity/model.hpp"
#include "prism_field.hpp"

namespace geokos::gravity {

struct Cells {
  template <class T>
  using FieldOf = PrismField<T>;
  static constexpr std::size_t numbers = 6;

  std::size_t count = 0;
  const double* prisms = nullptr;
  const double *x = nullptr, *y = nullptr, *z = nullptr;
  const double *surface = nullptr, *reference = nullptr;
  unsigned nx = 0, ny = 0;
  unsigned reference_step = 0;

  /// `place(values)` gives the address at which kernels find a copy of a host array.
  static Cells of(const Model& model, const auto& place) {
    Cells cells{cell_count(model)};
    const auto place_grid = [&](const auto& grid) {
      cells.x = place(grid.x_edges);
      cells.y = place(grid.y_edges);
      cells.nx = grid.x_edges.size() - 1;
      cells.ny = grid.y_edges.size() - 1;
    };
    if (const auto* mesh = std::get_if<Mesh>(&model)) {
      place_grid(*mesh);
      cells.z = place(mesh->z_edges);
    } else if (const auto* layer = std::get_if<Terrain>(&model)) {
      place_grid(*layer);
      cells.surface = place(layer->surface);
      cells.reference = place(layer->reference);
      cells.reference_step = layer->reference.size() == 1 ? 0 : 1;
    } else {
      cells.prisms = place({reinterpret_cast<const double*>(std::get<Prisms>(model).data()), 6 * cells.count});
    }
    return cells;
  }

  template <class Exec>
  static Cells upload(const Exec& exec, const Model& model, Uploads<Exec>& uploads) {
    return of(model, [&](std::span<const double> values) { return uploads.add(exec, values); });
  }

  /// The cells for use on the host. They point into the model, which must outlive them.
  static Cells of(const Model& model) {
    return of(model, [](std::span<const double> values) { return values.data(); });
  }

  GEOKOS_INLINE Box<double> operator[](std::size_t cell) const {
    if (prisms != nullptr) {
      const double* bounds = prisms + 6 * cell;
      return {bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]};
    }
    const unsigned i = static_cast<unsigned>(cell) % nx;
    const unsigned row = static_cast<unsigned>(cell) / nx;
    if (z != nullptr) return {x[i], x[i + 1], y[row % ny], y[row % ny + 1], z[row / ny], z[row / ny + 1]};
    const double a = surface[cell];
    const double b = reference[cell * reference_step];
    if (a < b) return {x[i], x[i + 1], y[row], y[row + 1], a, b};
    return {x[i], x[i + 1], y[row], y[row + 1], a > b ? b : 0, a > b ? a : 0};
  }
};

/// Tables of stations have room for whole packs.
inline constexpr std::size_t station_tile = 32;
inline std::size_t padded(std::size_t stations) { return (stations + station_tile - 1) / station_tile * station_tile; }

struct Stations {
  Table<const double> coordinates;  ///< (station, axis); the padding repeats the last
  std::size_t count = 0;

  /// In their own order, unless `order` says which comes at each place.
  template <class Exec>
  static Stations upload(const Exec& exec, std::span<const Point> stations, Uploads<Exec>& uploads,
                         std::span<const int> order = {}) {
    const std::size_t leading = padded(stations.size());
    std::vector<double> table(3 * leading);
    for (std::size_t n = 0; n < table.size(); ++n) {
      const std::size_t place = std::min(n % leading, stations.size() - 1);
      table[n] = stations[order.empty() ? place : order[place]].at(n / leading);
    }
    return {{uploads.add(exec, table), leading}, stations.size()};
  }

  GEOKOS_INLINE Vector<double> operator[](std::size_t i) const {
    return {coordinates(i, 0), coordinates(i, 1), coordinates(i, 2)};
  }
  template <class T>
  [[nodiscard]] GEOKOS_INLINE Vector<T> load(std::size_t first) const {
    return {T::load(&coordinates(first, 0)), T::load(&coordinates(first, 1)), T::load(&coordinates(first, 2))};
  }
};

}  // namespace geokos::gravity
