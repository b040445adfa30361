#pragma once
// Dense copies of a matrix's arrays, in the order in which the caller's lie. What is shared stays shared.

#include <algorithm>

#include "geokos/core/workspace.hpp"
#include "launcher.hpp"
#include "placement.hpp"

namespace geokos::tdma {

/// For a batch of (run along the nearest axis, place on the other three).
template <class Real>
struct CopyBand {
  const Real* from;
  Real* to;
  Index extents[most_axes], steps[most_axes];
  Index run;
  int row_axis;
  Index first_row, end_row;  ///< the others are the corner, which becomes 0

  KOKKOS_FUNCTION void operator()(const Group& item) const {
    const Index place[most_axes]{0, item.plane % extents[1], item.plane / extents[1] % extents[2],
                                 item.plane / extents[1] / extents[2]};
    Index offset = 0, row = 0;
    GEOKOS_UNROLL for (int axis = 0; axis < most_axes; ++axis) {
      offset += (place[axis] - (axis == row_axis ? first_row : 0)) * steps[axis];
      row = axis == row_axis ? place[axis] : row;
    }
    for (Index i = item.system * run; i < (item.system + 1) * run; ++i) {
      row = row_axis == 0 ? i : row;
      to[item.plane * extents[0] + i] = row >= first_row && row < end_row ? from[offset + i * steps[0]] : 0;
    }
  }
};

template <class Exec, class Real>
class BandCopies {
 public:
  /// Either `all` the arrays are copied, or only the bands that lack their corner.
  BandCopies(const Problem& problem, const PlacedMatrix& matrix, bool all)
      : problem_(problem), matrix_(matrix), all_(all) {}

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const Placed& array : {matrix_.lower, matrix_.diagonal, matrix_.upper, matrix_.shift})
      total += is_copied(array) ? footprint<Real>(size(array)) : 0;
    return total;
  }

  [[nodiscard]] PlacedMatrix make(const Exec& exec, typename Workspace<Exec>::Frame& frame) const {
    return {copy(exec, frame, matrix_.lower, 1), copy(exec, frame, matrix_.diagonal, 0),
            copy(exec, frame, matrix_.upper, 0), copy(exec, frame, matrix_.shift, 0)};
  }

 private:
  [[nodiscard]] bool is_copied(const Placed& array) const {
    return (array.lacks_corner || (all_ && array.data != nullptr)) && problem_.systems() * problem_.rows() > 0;
  }
  [[nodiscard]] Index extent(const Placed& array, int axis) const {
    return array.steps.at(axis) == 0 ? 1 : static_cast<Index>(problem_.extent(axis));
  }
  [[nodiscard]] Index size(const Placed& array) const {
    return extent(array, 0) * extent(array, 1) * extent(array, 2) * extent(array, 3);
  }

  Placed copy(const Exec& exec, typename Workspace<Exec>::Frame& frame, const Placed& array, int rows_before) const {
    constexpr const char* label = "geokos::tdma::copy_band";
    if (!is_copied(array)) return array;
    std::array axes{0, 1, 2, 3};
    std::ranges::sort(axes, {},
                      [&](int axis) { return std::pair(array.steps.at(axis) == 0, std::abs(array.steps.at(axis))); });
    CopyBand<Real> kernel{};
    kernel.from = static_cast<const Real*>(array.data);
    kernel.to = frame.template take<Real*>(label, size(array)).data();
    Placed dense{kernel.to};
    Index step = 1;
    for (int n = 0; const int axis : axes) {
      if (axis == problem_.axis) kernel.row_axis = n;
      kernel.steps[n] = array.steps.at(axis);
      dense.steps.at(axis) = array.steps.at(axis) == 0 ? 0 : step;
      step *= kernel.extents[n++] = extent(array, axis);
    }
    kernel.run = runs_on_host<Exec> ? kernel.extents[0] : 1;
    kernel.first_row = array.lacks_corner ? rows_before : 0;
    kernel.end_row = kernel.first_row + static_cast<Index>(problem_.rows()) - (array.lacks_corner ? 1 : 0);
    for_each_system(label, exec, {kernel.extents[0] / kernel.run, step / kernel.extents[0], 0}, kernel);
    return dense;
  }

  const Problem& problem_;
  PlacedMatrix matrix_;
  bool all_;
};

}  // namespace geokos::tdma
