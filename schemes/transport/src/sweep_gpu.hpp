#pragma once
// The `gpu` shape of a sweep, in one launch. A team takes neighbouring lines, and goes along them a tile at a time. In
// a tile, each thread has one cell and the face after it. It keeps that face's crossing for all the tracers.

#include "geokos/core/team.hpp"
#include "sweep_job.hpp"

namespace geokos::transport {

template <Advection Scheme, class Real>
struct TeamSweep {
  using T = ScalarPack<Real>;
  /// A tile is 128 bytes wide. Each of its lines has one more thread than cells, for the face before the first.
  static constexpr int width = 16, most_faces = 32, most_threads = width * most_faces;
  static constexpr int tracers_at_once = 16;

  /// Where a position lies in the team's first line. A few threads work that out for all.
  struct Position {
    Real *mass, *ratio;
    const Real* air;  ///< that crosses the face after it; null if that is closed
    int line_stride, mass_stride, air_stride, axis;
    T share;  ///< of that air, with the sign that it has along the line

    [[nodiscard]] GEOKOS_INLINE Real* mass_in(int line) const { return mass + line * mass_stride; }
    [[nodiscard]] GEOKOS_INLINE Real* ratio_in(int line) const { return ratio + line * line_stride; }
    [[nodiscard]] GEOKOS_INLINE T air_in(int line) const {
      return air == nullptr ? T(0) : T::load(air + line * air_stride) * share;
    }
  };

  /// Odd lengths keep neighbouring lines in different banks.
  struct Shared {
    Position positions[most_faces + halo + 1];   ///< from two before the tile
    T window[width][most_faces + 2 * halo - 1];  ///< old mixing ratios of the tile, and its halo
    T brought[width][most_faces + 1];
    /// The old values that later tiles need, since the update is in place: around this tile's end, and after the
    /// lines' end.
    T behind[tracers_at_once][2 * halo][width + 1], start[tracers_at_once][halo][width + 1];
    T cycles[width];

    /// At the cell before a face of the tile.
    [[nodiscard]] GEOKOS_INLINE const Position* around(int face) const { return positions + face + 1; }
  };

  SweepJob<Real> job;
  int tile_length;

  explicit TeamSweep(const SweepJob<Real>& sweep_job) : job(sweep_job) {
    const int cells = job.sweep.segment_length, tiles = (cells + most_faces - 2) / (most_faces - 1);
    tile_length = std::max((cells + tiles - 1) / tiles, 2 * halo - 1);
  }
  [[nodiscard]] int teams() const { return (job.sweep.lines + width - 1) / width * job.levels; }
  [[nodiscard]] GEOKOS_INLINE int slots() const { return width * (tile_length + 1); }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const LineRange lines = LineRange::numbered(team.index(), width, job.sweep.lines);
    for (int time = 0; time < job.times; ++time) sweep(team, shared, lines);
  }

 private:
  template <class Team>
  GEOKOS_INLINE void sweep(const Team& team, Shared& shared, const LineRange& lines) const {
    const int end = job.ghosts.are_there() ? take_cycles(team, shared, lines) : count_cycles(team, shared, lines);
    for (int cycle = job.ghosts.cycle; cycle < end; ++cycle) {
      for (int tracer = 0; tracer < job.tracers; tracer += tracers_at_once) {
        for (int first = 0; first < job.sweep.length(); first += tile_length)
          carry_tile(team, shared, lines, cycle, tracer, first);
      }
    }
    for (int first = 0; job.ghosts.is_last_cycle && first < job.sweep.length(); first += tile_length) {
      locate(team, shared, lines, first);
      team.each_slot(slots(), [&](int slot) { move_air(shared, lines, slot_of(shared, slot, first)); });
      team.barrier();
    }
  }

  /// A thread's place in a tile: the face after cell `i`, which is number `face` from the one before the tile.
  struct Slot {
    int line, face, i;
  };

  /// Neighbouring threads get neighbouring addresses: along the lines if those run along x, and else across them.
  [[nodiscard]] GEOKOS_INLINE Slot slot_of(const Shared& shared, int slot, int first) const {
    const bool along_x = shared.around(1)->axis == 0;
    const int line = along_x ? slot / (tile_length + 1) : slot % width;
    const int face = along_x ? slot - line * (tile_length + 1) : slot / width;
    return {line, face, first + face - 1};
  }

  [[nodiscard]] GEOKOS_INLINE bool is_cell(const Slot& slot, const LineRange& lines) const {
    return slot.line < lines.count && slot.face > 0 && slot.i < job.sweep.length();
  }

  [[nodiscard]] GEOKOS_INLINE Position position_of(const LineRange& lines, int i) const {
    const Sweep& sweep = job.sweep;
    const auto at = [&](const auto& array, const Place& place) {
      return array.at(place.cell, lines.level + place.level);
    };
    const Place place = sweep.place(lines.first, sweep.wrapped(i));
    const auto [owner, sign] = sweep.face_after(lines.first, sweep.wrapped(i));
    const auto stride = static_cast<int>(place.line_stride);
    Position found{at(job.mass, place),
                   at(job.ratios, sweep.place(lines.first, sweep.source_of(i))),
                   sign == 0 ? nullptr : at(job.transfer(owner.axis), owner),
                   stride,
                   stride,
                   stride,
                   place.axis,
                   T::broadcast(sign > 0 ? job.share : -job.share)};
    const auto ghosts = [&](int row) { return job.ghosts.values.at(lines.first, lines.level, row); };
    if (job.is_ghost_cell(i)) found.mass = ghosts(job.row_of_mass(i)), found.mass_stride = 1;
    if (job.is_ghost_face(i))
      found.air = ghosts(job.row_of_face(i)), found.air_stride = 1, found.share = T::broadcast(job.share);
    return found;
  }

  /// Fills `shared.positions` for the tile that begins at the cell `first`.
  template <class Team>
  GEOKOS_INLINE void locate(const Team& team, Shared& shared, const LineRange& lines, int first) const {
    const int left = job.sweep.length() - first;
    team.each((left < tile_length ? left : tile_length) + halo + 2,
              [&](int n) { shared.positions[n] = position_of(lines, first - 2 + n); });
    team.barrier();
  }

  GEOKOS_INLINE void move_air(const Shared& shared, const LineRange& lines, const Slot& slot) const {
    if (!is_cell(slot, lines)) return;
    const Position* const at = shared.around(slot.face);
    Real* const mass = at[0].mass_in(slot.line);
    (T::load(mass) + (at[-1].air_in(slot.line) - at[0].air_in(slot.line))).store(mass);
  }

  /// Fills `shared.cycles` for lines that are cut, and returns the cycle after the one that they are to make.
  template <class Team>
  GEOKOS_INLINE int take_cycles(const Team& team, Shared& shared, const LineRange& lines) const {
    team.each(lines.count,
              [&](int line) { shared.cycles[line] = job.ghosts.cycles_of(lines.first + line, lines.level); });
    team.barrier();
    return job.ghosts.cycle + 1;
  }

  /// Fills `shared.cycles`, and returns the largest.
  template <class Team>
  GEOKOS_INLINE int count_cycles(const Team& team, Shared& shared, const LineRange& lines) const {
    auto& largest_ratio = shared.brought;
    for (int first = 0; first < job.sweep.length(); first += tile_length) {
      locate(team, shared, lines, first);
      team.each_slot(slots(), [&](int number) {
        const Slot slot = slot_of(shared, number, first);
        const auto [line, face, i] = slot;
        if (first == 0) largest_ratio[line][face] = 0;
        if (!is_cell(slot, lines)) return;
        const Position* const at = shared.around(face);
        const Turnover cell(at[-1].air_in(line), at[0].air_in(line), T::load(at[0].mass_in(line)));
        if (!all(cell.fits_one_cycle())) largest_ratio[line][face] = max(cell.ratio(), largest_ratio[line][face]);
      });
      team.barrier();
    }
    team.each(width, [&](int line) {
      T ratio = 0;
      for (int face = 1; face <= tile_length; ++face) ratio = max(largest_ratio[line][face], ratio);
      shared.cycles[line] = cycles_for(ratio);
    });
    team.barrier();
    T most = 1;
    for (const T& cycles : shared.cycles) most = max(cycles, most);
    return static_cast<int>(most[0]);
  }

  /// What a thread keeps while the tracers pass.
  struct Own {
    Slot slot;
    bool has_line, has_face, wraps;
    Crossing<T> face{};
    Real *cell = nullptr, *ahead = nullptr;  ///< in the tracer at hand. The thread loads the cell `halo` after its own
    T loaded{}, mean{}, value{};
  };

  [[nodiscard]] GEOKOS_INLINE Own own_part(const Shared& shared, const LineRange& lines, int cycle, int tracer,
                                           const Slot& slot) const {
    const int line = slot.line, i = slot.i, cells = job.sweep.length();
    const bool has_line = line < lines.count && all(cycle < shared.cycles[line]);
    Own own{slot, has_line, has_line && i < cells, i + halo >= cells && !job.sweep.is_vertical()};
    if (!own.has_face) return own;
    const Position* const at = shared.around(slot.face);
    own.face = crossing<T>({at[-1].air_in(line), at[0].air_in(line), at[1].air_in(line), T::load(at[0].mass_in(line)),
                            T::load(at[1].mass_in(line))},
                           shared.cycles[line][0] == 1 ? Cycle<T>(0, 1) : Cycle<T>(cycle, shared.cycles[line]));
    own.cell = at[0].ratio_in(line) + tracer * job.ratios.tracer_stride;
    own.ahead = at[halo].ratio_in(line) + tracer * job.ratios.tracer_stride;
    if (slot.face > 0 && !own.wraps) own.loaded = T::load(own.ahead);
    return own;
  }

  /// Fills `behind` and `start` before the first tile.
  template <class Team>
  GEOKOS_INLINE void load_ends(const Team& team, Shared& shared, const LineRange& lines, int first_tracer,
                               int tracers) const {
    const bool along_x = job.sweep.segments[0].axis == 0;
    team.each(tracers * width * 2 * halo, [&](int n) {
      const int tracer = n / (width * 2 * halo), rest = n % (width * 2 * halo);
      const int i =
          rest / (halo * width) * halo + (along_x && rest >= halo * width ? rest % halo : rest / width % halo);
      const int line = along_x && rest >= halo * width ? rest / halo % width : rest % width;
      if (line >= lines.count) return;
      const auto ratio_at = [&](int position) {
        const int plane = first_tracer + tracer;
        return job.is_ghost_cell(position)
                   ? job.ghost({lines.first + line, lines.level}, job.row_of_tracer(position, plane))
                   : T::load(position_of(lines, position).ratio_in(line) + plane * job.ratios.tracer_stride);
      };
      const T ratio = shared.behind[tracer][i][line] = ratio_at(i - halo);
      if (i >= halo)
        shared.start[tracer][i - halo][line] = job.ghosts.are_there() ? ratio_at(job.sweep.length() + i - halo) : ratio;
    });
  }

  template <class Team>
  GEOKOS_INLINE void carry_tile(const Team& team, Shared& shared, const LineRange& lines, int cycle, int first_tracer,
                                int first) const {
    const int tracers = job.tracers - first_tracer < tracers_at_once ? job.tracers - first_tracer : tracers_at_once;
    if (first == 0) load_ends(team, shared, lines, first_tracer, tracers);
    locate(team, shared, lines, first);
    PerSlot<Team, Own, most_threads> owns;
    team.each_slot(slots(), [&](int slot) {
      owns[slot] = own_part(shared, lines, cycle, first_tracer, slot_of(shared, slot, first));
    });
    for (int tracer = 0; tracer < tracers; ++tracer) {
      team.each_slot(slots(), [&](int slot) { fill_window(shared, owns[slot], tracer, tracer + 1 < tracers); });
      team.barrier();
      team.each_slot(slots(), [&](int slot) { cross_face(shared, owns[slot], tracer); });
      team.barrier();
      team.each_slot(slots(), [&](int slot) {
        Own& own = owns[slot];
        if (!own.has_face || own.slot.face == 0) return;
        updated(own.mean, shared.brought[own.slot.line][own.slot.face - 1], own.face, own.value).store(own.cell);
        own.cell += job.ratios.tracer_stride;
      });
    }
    team.barrier();
  }

  /// It starts the load of the next tracer, which is not needed before this one is done.
  GEOKOS_INLINE void fill_window(Shared& shared, Own& own, int tracer, bool has_next) const {
    const auto [line, face, i] = own.slot;
    if (own.has_line && face < 2 * halo) shared.window[line][face] = shared.behind[tracer][face][line];
    if (!own.has_face || face == 0) return;
    // With ?: nvcc would choose between two addresses, and so keep all of `own` in memory.
    if (own.wraps) own.loaded = shared.start[tracer][i + halo - job.sweep.length()][line];
    shared.window[line][face + 2 * halo - 1] = own.loaded;
    if (has_next && !own.wraps) own.loaded = T::load(own.ahead += job.ratios.tracer_stride);
  }

  /// Only the cell that the air leaves needs its shape.
  GEOKOS_INLINE void cross_face(Shared& shared, Own& own, int tracer) const {
    const auto [line, face, i] = own.slot;
    if (!own.has_face) return;
    const T* const around = &shared.window[line][face + halo - 1];
    if (face < 2 * halo && i - face + tile_length + 1 < job.sweep.length())
      shared.behind[tracer][face][line] = shared.window[line][tile_length + face];
    const T* const donor = all(has_sign(own.face.air)) ? around + 1 : around;
    const auto slope_at = [&](int n) { return half_slope<T>(donor[n] - donor[n - 1], donor[n + 1] - donor[n]); };
    Shape<T> shape{donor[0], slope_at(0), slope_at(0)};
    if constexpr (Scheme == Advection::ppm)
      shape = {donor[0], Rises(donor[0] - donor[-1], slope_at(-1), slope_at(0)).from_face,
               Rises(donor[1] - donor[0], slope_at(0), slope_at(1)).to_face};
    own.mean = around[0];
    own.value = carried<Scheme, T>(shape, shape, own.face);
    shared.brought[line][face] = brought_by(own.face.air, own.value, around[1]);
  }
};

}  // namespace geokos::transport
