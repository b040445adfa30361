#pragma once
// The parts into which ranks cut the lines of a horizontal sweep, and which of their ends meet.

#include <algorithm>
#include <vector>

#include "sweeps.hpp"

namespace geokos::transport {

/// Which rank has each cell.
class Owners {
 public:
  Owners(const Globe& globe, int ranks) {
    for (int rank = 0; rank < ranks; ++rank) ends_.push_back(globe.share(rank, ranks).end());
  }
  [[nodiscard]] int of(std::size_t cell) const {
    return static_cast<int>(std::ranges::upper_bound(ends_, cell) - ends_.begin());
  }

 private:
  std::vector<std::size_t> ends_;
};

/// Some neighbouring lines, from one position to another.
struct LinePart {
  Sweep sweep;  ///< whose cells count from the rank's first
  int first_line, first_position;
};

/// The part of one segment that lies in some whole rows.
inline LinePart part_within(const Sweep& whole, int segment, ItemRange cells) {
  Segment own = whole.segments[segment];
  const bool runs_in_rows = own.axis == 0;
  int first = 0, count = 0;
  for (int n = runs_in_rows ? whole.lines : whole.segment_length; n-- > 0;) {
    const auto cell = static_cast<std::size_t>(own.start + n * (runs_in_rows ? own.line_stride : own.step));
    if (cell >= cells.first && cell < cells.end()) first = n, ++count;
  }
  own.start += first * (runs_in_rows ? own.line_stride : own.step) - static_cast<std::ptrdiff_t>(cells.first);
  const int start = segment * whole.segment_length;
  if (runs_in_rows) return {{{own}, 1, whole.segment_length, count}, first, start};
  return {{{own}, 1, count, count > 0 ? whole.lines : 0}, 0, start + first};
}

/// Parts that follow each other are joined if they have one shape, as they do over a pole.
inline std::vector<LinePart> parts_of(const Sweep& whole, ItemRange cells) {
  std::vector<LinePart> parts;
  const auto join = [&](LinePart& part, const LinePart& next) {
    if ((part.first_position + part.sweep.length()) % whole.length() != next.first_position ||
        part.first_line != next.first_line || part.sweep.lines != next.sweep.lines ||
        part.sweep.segment_length != next.sweep.segment_length)
      return false;
    for (int n = 0; n < next.sweep.segment_count; ++n)
      part.sweep.segments[part.sweep.segment_count++] = next.sweep.segments[n];
    return true;
  };
  for (int segment = 0; segment < whole.segment_count; ++segment) {
    const LinePart part = part_within(whole, segment, cells);
    if (part.sweep.lines > 0 && (parts.empty() || !join(parts.back(), part))) parts.push_back(part);
  }
  if (parts.size() > 1 && join(parts.back(), parts.front())) parts.erase(parts.begin());
  // The last face comes from the ghosts, so no sweep may read it from the rank's own arrays.
  for (LinePart& part : parts) part.sweep.segments[part.sweep.segment_count - 1].ends_closed |= whole.segment_count > 1;
  return parts;
}

}  // namespace geokos::transport
