#pragma once
// One prism's terms at any distance, and where they are undefined.

#include "far_prism.hpp"
#include "near_prism.hpp"

namespace geokos::gravity {

GEOKOS_INLINE bool has_volume(const Box<double>& box) { return box[0] < box[1] && box[2] < box[3] && box[4] < box[5]; }

/// Where a station stands on or in a prism.
struct Contact {
  Set undefined{};    ///< the sums that have no value there, whatever the prism's weights
  int low_face = -1;  ///< the axis of the low face on which it lies, clear of the edges

  GEOKOS_INLINE Contact(const Box<double>& box, const Vector<double>& station) {
    Set on;
    for (int a = 0; a < 3; ++a) {
      if (station[a] < box[2 * a] || station[a] > box[2 * a + 1]) return;
      if (station[a] == box[2 * a] || station[a] == box[2 * a + 1]) on.add(a);
    }
    for (int a = 0; a < 3; ++a) {
      if (on.size() == 1 && station[a] == box[2 * a]) low_face = a;
      if (!on.has(next_axis(a)) || !on.has(last_axis(a))) continue;
      undefined.add(term::diagonal(next_axis(a)));
      undefined.add(term::diagonal(last_axis(a)));
      undefined.add(term::across(a));
    }
    for (int s = term::count; s < sum::count && on.size() != 1; ++s) undefined.add(s);
  }

  /// Whether the sum is NaN here. A prism without density, or without magnetisation, causes no NaN of that kind.
  [[nodiscard]] GEOKOS_INLINE bool makes_undefined(int sum, const Weights::Values& weights) const {
    return undefined.has(sum) && (sum < term::count ? weights[0] != 0 : Weights::is_magnetised(weights));
  }
};

template <class T>
class PrismField {
 public:
  GEOKOS_INLINE explicit PrismField(const Box<T>& box)
      : box_(box), widths_{box[1] - box[0], box[3] - box[2], box[5] - box[4]}, reach_(FarPrism<T>::reach(widths_)) {}

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> exists() const { return widths_[0] > 0 && widths_[1] > 0 && widths_[2] > 0; }

  /// Of the first lane.
  [[nodiscard]] GEOKOS_INLINE Box<double> box() const {
    return {box_[0][0], box_[1][0], box_[2][0], box_[3][0], box_[4][0], box_[5][0]};
  }

  /// Works out what distant stations need, which otherwise waits for the first. Threads may then share this.
  GEOKOS_INLINE void prepare() {
    far_ = FarPrism<T>(widths_);
    has_far_ = true;
  }

  /// Returns whether any station is on or in its prism.
  GEOKOS_INLINE bool operator()(const Vector<T>& station, Set wanted, Terms<T>& terms) {
    Box<T> offsets;  // subtracting first costs large coordinates no accuracy
    Vector<T> from_centre;
    GEOKOS_UNROLL for (int a = 0; a < 3; ++a) {
      offsets[2 * a] = box_[2 * a] - station[a];
      offsets[2 * a + 1] = box_[2 * a + 1] - station[a];
      from_centre[a] = -0.5 * (offsets[2 * a] + offsets[2 * a + 1]);
    }
    const T r2 = squared_length(from_centre);
    const auto is_far = FarPrism<T>::is_beyond(reach_, r2);
    if (all(is_far)) {
      far(from_centre, r2, wanted, terms);
      return false;
    }
    near_prism(offsets, wanted, terms);
    if (any(is_far)) {
      Terms<T> distant{};
      far(from_centre, r2, wanted, distant);
      GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
        if (wanted.has(t)) terms[t] = select(is_far, distant[t], terms[t]);
      }
    }
    return any(max(max(offsets[0], offsets[2]), offsets[4]) <= 0 && min(min(offsets[1], offsets[3]), offsets[5]) >= 0);
  }

 private:
  GEOKOS_OUTLINE void far(const Vector<T>& from_centre, const T& r2, Set wanted, Terms<T>& terms) {
    if (!has_far_) prepare();
    far_(from_centre, r2, wanted, terms);
  }

  Box<T> box_;
  Vector<T> widths_;
  T reach_;
  bool has_far_ = false;
  FarPrism<T> far_;
};

}  // namespace geokos::gravity
