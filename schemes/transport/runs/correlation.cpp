#include "correlation.hpp"

#include "geokos/core/buffer.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/core/math.hpp"
#include "geokos/core/strided_pack.hpp"
#include "geokos/core/tasks.hpp"

namespace geokos::transport {
namespace {

/// A pack of cells sums over all cells, in their order. A tile of columns shares each exponential.
struct CorrelateTile {
  static constexpr int columns = 12;
  Table<const double> centres;  ///< (cell, 3) in units of the length
  const double* values;         ///< (column, cell), with the columns contiguous
  Table<double> sums;           ///< (own cell, column)
  std::size_t first_own;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t /*row*/) const {
    const std::size_t count = sums.leading - first;
    const auto own = [&](int axis) { return load_some<T>(&centres(first_own + first, axis), count); };
    const T x = own(0), y = own(1), z = own(2);
    T totals[columns];
    GEOKOS_UNROLL for (T& total : totals) total = 0;
    for (std::size_t cell = 0; cell < centres.leading; ++cell) {
      const T dx = x - centres(cell, 0), dy = y - centres(cell, 1), dz = z - centres(cell, 2);
      const T correlation = exp_unchecked(max(-sqrt(fma(dx, dx, fma(dy, dy, dz * dz))), -200));
      GEOKOS_UNROLL for (int n = 0; n < columns; ++n) totals[n] =
          fma(correlation, values[cell * columns + n], totals[n]);
    }
    GEOKOS_UNROLL for (int n = 0; n < columns; ++n) store_some(totals[n], &sums(first, n), count);
  }
};

template <class Exec>
void correlate_on(const Tasks<Exec>& tasks, Values centres, const Share& share, std::span<double> values) {
  constexpr std::size_t width = CorrelateTile::columns;
  const std::size_t cells = share.cells.count;
  const Buffer<double, Exec> places(tasks.exec(), centres), given(width * share.all_cells), sums(width * cells);
  for (std::size_t first = 0; first < values.size(); first += sums.size()) {
    const std::span tile = values.subspan(first, std::min(sums.size(), values.size() - first));
    const std::vector<double> whole = share.whole(tile);
    std::vector<double> by_cell(given.size());
    for (std::size_t i = 0; i < whole.size(); ++i)
      by_cell[i % share.all_cells * width + i / share.all_cells] = whole[i];
    share.ranks.together([&] {
      given.upload(tasks.exec(), by_cell);
      tasks.template packs<RegisterPack<double>>(
          "geokos::transport::correlate", cells, 1,
          CorrelateTile{{places.data(), share.all_cells}, given.data(), {sums.data(), cells}, share.cells.first});
      std::copy_n(sums.download(tasks.exec()).begin(), tile.size(), tile.begin());
    });
  }
}

}  // namespace

void correlate_cells(Backend backend, const Launch& launch, const Globe& globe, const Share& share, double length,
                     std::span<double> values) {
  std::vector<double> centres(3 * share.all_cells);
  for (std::size_t cell = 0; cell < share.all_cells; ++cell) {
    const Vector centre = globe.point_in(cell, 0.5, 0.5);
    for (std::size_t axis = 0; axis < 3; ++axis)
      centres[axis * share.all_cells + cell] = centre.at(axis) * globe.radius / length;
  }
  with_backend(backend, [&](const auto& exec) { correlate_on(Tasks(exec, launch), centres, share, values); });
}

}  // namespace geokos::transport
