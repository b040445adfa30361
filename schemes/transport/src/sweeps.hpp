#pragma once
// A sweep is a family of lines of cells. Rows, meridians, the cube's rings and columns are all of this one form, in
// which neighbouring lines lie a constant distance apart, so that a pack can take several.

#include "geokos/transport/globe.hpp"

namespace geokos::transport {

struct Place {
  std::ptrdiff_t cell, level;
  std::ptrdiff_t line_stride;
  int axis;  ///< along which the line runs here: x, y or z
  bool is_backward;
};

struct FaceAfter {
  Place owner;
  int sign;  ///< of the owner's transfer along the line; 0 at a pole or the ground
};

/// A straight part of a line.
struct Segment {
  std::ptrdiff_t start, step, line_stride;
  int axis;
  bool ends_closed = false;
};

struct Sweep {
  Segment segments[4];
  int segment_count, segment_length, lines;

  [[nodiscard]] constexpr int length() const { return segment_count * segment_length; }
  [[nodiscard]] constexpr bool is_vertical() const { return segments[0].axis == 2; }

  /// Positions count round the line.
  [[nodiscard]] constexpr int wrapped(int i) const { return i < 0 ? i + length() : i < length() ? i : i - length(); }
  /// The cell whose mixing ratio stands at a position, which may be in the halo. A column's halo repeats its ends.
  [[nodiscard]] constexpr int source_of(int i) const {
    return !is_vertical() ? wrapped(i) : i < 0 ? 0 : i < length() ? i : length() - 1;
  }

  /// The segment in which a position lies. It is found without a division, which would cost more than the rest.
  [[nodiscard]] constexpr int segment_of(int position) const {
    return (position >= segment_length ? 1 : 0) + (position >= 2 * segment_length ? 1 : 0) +
           (position >= 3 * segment_length ? 1 : 0);
  }

  [[nodiscard, gnu::always_inline]] constexpr Place place(int line, int position) const {
    const Segment& segment = segments[segment_of(position)];
    const int along = position - segment_of(position) * segment_length;
    return {segment.start + line * segment.line_stride + along * segment.step, is_vertical() ? along : 0,
            segment.line_stride, segment.axis, segment.step < 0};
  }

  [[nodiscard, gnu::always_inline]] constexpr FaceAfter face_after(int line, int position) const {
    const int segment = segment_of(position);
    FaceAfter face{place(line, position), 1};
    if (segments[segment].ends_closed && position + 1 == (segment + 1) * segment_length) {
      face.sign = 0;
    } else if (face.owner.is_backward) {
      face.owner.cell += segments[segment].step;
      face.sign = -1;
    }
    return face;
  }
};

/// The first half of a step's palindrome. With one level there is no vertical sweep.
class Sweeps {
 public:
  Sweeps(const Globe& globe, int levels, std::size_t columns = 0) {
    const std::ptrdiff_t nx = globe.nx, ny = globe.ny;
    if (globe.kind == Globe::Kind::latlon) {
      add({{{0, 1, nx, 0}}, 1, globe.nx, globe.ny});
      // A meridian goes on over the pole into the opposite one.
      add({{{0, nx, 1, 1, true}, {(ny - 1) * nx + nx / 2, -nx, 1, 1, true}}, 2, globe.ny, globe.nx / 2});
    }
    // A ring runs along x through two panels, and then along y through two more, where the rings come in reverse.
    const auto along_x = [&](int panel) { return Segment{panel * nx * nx, 1, nx, 0}; };
    const auto along_y = [&](int panel) { return Segment{panel % 6 * nx * nx + nx - 1, nx, -1, 1}; };
    for (int first = 0; first + 1 < globe.panels(); first += 2)
      add({{along_x(first), along_x(first + 1), along_y(first + 3), along_y(first + 4)}, 4, globe.nx, globe.nx});
    if (levels > 1) add({{{0, 0, 1, 2, true}}, 1, levels, static_cast<int>(columns)});
  }

  [[nodiscard]] const Sweep* begin() const { return all_.data(); }
  [[nodiscard]] const Sweep* end() const { return all_.data() + count_; }

 private:
  void add(const Sweep& sweep) { all_.at(count_++) = sweep; }

  std::array<Sweep, 4> all_{};
  std::size_t count_ = 0;
};

}  // namespace geokos::transport
