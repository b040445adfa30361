#pragma once
// Sees placed arrays as lines. The kernels know two axes of systems, so they take the shortest of three in slices.

#include "placement.hpp"

namespace geokos::tdma {

/// Which of a problem's axes the lanes run along, which counts the planes, and which the slices.
class Arrangement {
 public:
  /// The lanes run where these steps are shorter.
  Arrangement(const Problem& problem, const Steps& nearest = {});
  Arrangement(const Problem& problem, int lane_axis);

  /// Makes one plane of all, if that is how all these arrays lie. Packs are then full even if the lanes' axis is short.
  void merge_planes(std::initializer_list<Placed> arrays);
  /// Leaves out the axes over which the whole matrix is shared.
  void keep_distinct(const PlacedMatrix& matrix);

  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] Index slices() const { return slices_; }
  [[nodiscard]] int lane_axis() const { return lane_axis_; }
  /// The steps that number the systems of a slice.
  [[nodiscard]] Placed numbering() const;

  [[nodiscard]] LineStrides reorder(const Steps& steps) const;

  template <class Value>
  [[nodiscard]] Lines<Value> lines(const Placed& array, Index slice) const {
    auto* const data = static_cast<Value*>(const_cast<void*>(array.data));
    return {data == nullptr ? data : data + slice * array.steps.at(slice_axis_), reorder(array.steps)};
  }

  // Copies of these two in each kind of solve would only lengthen the build.
  template <class Real>
  [[nodiscard, gnu::noinline]] Coefficients<Real> coefficients(const PlacedMatrix& matrix, Index slice) const {
    const auto read = [&](const Placed& array) { return lines<const Real>(array, slice); };
    return {read(matrix.lower), read(matrix.diagonal), read(matrix.upper), read(matrix.shift)};
  }

  template <class Real>
  [[nodiscard, gnu::noinline]] Unknowns<Real> unknowns(const PlacedSides& sides, Index slice) const {
    return {batch_,
            lines<const Real>(sides.rhs, slice),
            lines<Real>(sides.solution, slice),
            lines<Status>(sides.status, slice),
            problem_.periodic,
            problem_.singular == Singular::pin,
            lines<Real>(sides.residual, slice),
            sides.are_complex ? 1 : 0};
  }

  template <class Real>
  [[nodiscard]] Systems<Real> systems(const PlacedMatrix& matrix, const PlacedSides& sides, Index slice) const {
    return {unknowns<Real>(sides, slice), coefficients<Real>(matrix, slice), reorder(numbering().steps)};
  }

 private:
  [[nodiscard]] int plane_axis() const { return 6 - problem_.axis - lane_axis_ - slice_axis_; }

  Problem problem_;
  int slice_axis_, lane_axis_;
  Index slices_;
  Batch batch_;
};

/// For a solve with the matrix itself.
Arrangement arrange(const Problem& problem, const PlacedMatrix& matrix, const PlacedSides& sides);

}  // namespace geokos::tdma
