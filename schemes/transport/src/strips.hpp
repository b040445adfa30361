#pragma once
// Moves runs of cells of a pack of lines between an array and a buffer, in which all directions look alike.

#include "geokos/core/strided_pack.hpp"
#include "sweep_job.hpp"

namespace geokos::transport {

/// A pack of lines in one array, from one cell of a segment on.
template <class T, class Value>
struct Strip {
  Value* start;
  std::ptrdiff_t step, line_stride;
  int lanes;

  GEOKOS_HOST_INLINE Strip(const Array3d<Value>& array, const Segment& segment, const LineRange& lines, int along = 0)
      : step(segment.axis == 2 ? array.level_stride : segment.step),
        line_stride(segment.line_stride),
        lanes(lines.count) {
    start = array.at(segment.start + lines.first * line_stride + along * step, lines.level);
  }

  GEOKOS_HOST_OUTLINE void load(int cells, T* packs) const {
    const auto square = [=](int i, const Strip& s) { T::load_transposed(s.start + i, s.line_stride, 0, packs + i); };
    visit(cells, square,
          [=](int i, const Strip& s) { packs[i] = load_strided<T>(s.start + i * s.step, s.line_stride, s.lanes); });
  }

  GEOKOS_HOST_OUTLINE void store(int cells, const T* packs) const {
    const auto square = [=](int i, const Strip& s) { T::store_transposed(packs + i, s.start + i, s.line_stride); };
    visit(cells, square,
          [=](int i, const Strip& s) { store_strided(packs[i], s.start + i * s.step, s.line_stride, s.lanes); });
  }

  /// Stores value(i), which is called for the cells in turn. Only those that need a transposition pass through
  /// `buffer`.
  template <class Source>
  GEOKOS_HOST_INLINE void store_from(int cells, const Source& value, T* buffer) const {
    const Strip strip = *this;
    const auto directly = [&](std::ptrdiff_t known_stride) {
      for (int i = 0; i < cells; ++i) store_strided(value(i), strip.start + i * strip.step, known_stride, T::size);
    };
    if (lanes == T::size && line_stride == 1) return directly(1);
    if (lanes == T::size && line_stride == -1) return directly(-1);
    for (int i = 0; i < cells; ++i) buffer[i] = value(i);
    store(cells, buffer);
  }

 private:
  /// Each common case has its own loop, in which the compiler knows the lanes and their stride.
  template <class Square, class Single>
  void visit(int cells, const Square& square, const Single& single) const {
    const Strip strip = *this;
    const auto each = [&](std::ptrdiff_t known_stride, int known_lanes) {
      Strip known = strip;
      known.line_stride = known_stride, known.lanes = known_lanes;
      for (int i = 0; i < cells; ++i) single(i, known);
    };
    if (lanes < T::size) return each(line_stride, lanes);
    if (line_stride == 1) return each(1, T::size);
    if (line_stride == -1) return each(-1, T::size);
    if (step != 1 || cells < T::size) return each(line_stride, T::size);
    for (int i = 0; i + T::size < cells; i += T::size) square(i, strip);
    square(cells - T::size, strip);
  }
};

/// Fetches a strip, a pack's worth of it at each call. Rows along x follow each other, so they are taken as one run.
class StripPrefetcher {
 public:
  StripPrefetcher() = default;
  template <class T, class Value>
  explicit StripPrefetcher(const Strip<T, Value>& strip)
      : address_(reinterpret_cast<std::uintptr_t>(strip.start)),
        step_(strip.step == 1 ? sizeof(T) : strip.step * sizeof(Value)) {
    // The first lanes share their cache lines with the pack before.
    if (strip.step != 1) address_ += (T::size - 1) * strip.line_stride * sizeof(Value);
  }

  GEOKOS_HOST_INLINE void operator()() {
    simd::prefetch(address_);
    address_ += step_;
  }

 private:
  std::uintptr_t address_ = 0, step_ = 0;
};

}  // namespace geokos::transport
