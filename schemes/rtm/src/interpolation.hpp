#pragma once
// Interpolation between the caller's levels and the coefficients', by the operator of Rochon and others (2007). A
// target's value is the mean of the source profile under a triangle in ln p, which peaks at the target and ends at the
// target's two neighbours. So every level takes part, and Jacobians have no gaps.

#include "intake.hpp"

namespace geokos::rtm {

/// A band's rows are short, and of unforeseeable lengths: one pack mostly covers a row, where a loop would mispredict.
/// What lies beyond a row's end means nothing.
using RowLanes = Pack<double, row_padding, (simd::native_bytes < 32 ? simd::native_bytes : 32)>;

/// Logarithms of pressures, between infinite sentinels.
struct LogGrid {
  const double* x;
  int count;

  /// The grid's point j. Beyond either end, it is the mirror image of the end's neighbour.
  [[nodiscard]] GEOKOS_INLINE double mirrored(int j) const {
    return j < 0 ? 2 * x[0] - x[1] : j < count ? x[j] : 2 * x[count - 1] - x[count - 2];
  }
};

/// Rows of a record that an interpolation uses while it is made. Each has an entry for each target.
struct Targets {
  double* x;                    ///< with the mirrored one at either end
  int* above;                   ///< how many sources lie above each of those
  double *rise, *fall;          ///< the slopes of the triangle
  double *to_upper, *to_lower;  ///< what the target's own point adds to the weights of the sources around it

  GEOKOS_INLINE explicit Targets(const Record& record)
      : x(record.spare_row(0)),
        above(reinterpret_cast<int*>(record.spare_row(1))),
        rise(record.spare_row(2)),
        fall(record.spare_row(3)),
        to_upper(record.spare_row(4)),
        to_lower(record.spare_row(5)) {}
};

/// Fills `targets.above`. A single thread walks along both grids, and the threads of a team each search by bisection.
template <class ProfileTeam>
GEOKOS_INLINE void count_above(const ProfileTeam& profile_team, const LogGrid& from, const Targets& targets,
                               int count) {
  const bool is_alone = profile_team.team.size() == 1;
  int k = 0;
  profile_team.each(count + 2, [&](int j) {
    const double x = targets.x[j - 1];
    if (is_alone) {
      while (from.x[k] < x) ++k;
    } else {
      k = 0;
      for (int rest = from.count + 1; rest > 1; rest -= rest / 2) k += from.x[k + rest / 2 - 1] < x ? rest / 2 : 0;
    }
    targets.above[j - 1] = k;
  });
}

/// A row meets at most the sources between its neighbours, and two more. So its start needs no running sum.
GEOKOS_INLINE Band::Row lay_out_row(const LogGrid& from, const int* above, int j) {
  const int before = above[j - 1], own = above[j], after = above[j + 1];
  const int first = before < own ? before : own > 0 ? own - 1 : 0;
  const int end = after > own ? after : own < from.count ? own + 1 : own;
  return {first, end - first, before + own + (row_padding + 1) * j};
}

/// For a pack of targets from `j` on. It finds the sources next to each in `to_upper` and `to_lower`.
template <class T>
GEOKOS_INLINE void shape_triangles(const Targets& targets, int j, int count) {
  const auto load = [&](const double* row) { return load_some<T>(row + j, count - j); };
  const T top = load(targets.x - 1), x = load(targets.x), bottom = load(targets.x + 1);
  const T upper = load(targets.to_upper), lower = load(targets.to_lower);
  const T scale = 1 / ((x - top) * (bottom - x) * (bottom - top)), rise = scale * (bottom - x);
  const T own = (min(lower, bottom) - max(upper, top)) * rise * (x - top);
  const T share = select(upper == -HUGE_VAL, 1, select(lower == HUGE_VAL, 0, (x - upper) / (lower - upper)));
  rise.store(targets.rise + j);
  (scale * (x - top)).store(targets.fall + j);
  (own - own * share).store(targets.to_upper + j);
  (own * share).store(targets.to_lower + j);
}

/// The trapezoidal rule on the sources and the target together. It is exact for the triangle, whose area is thus known.
GEOKOS_INLINE void weigh_row(const double* sources, const Targets& targets, int j, const Band& band) {
  const auto [first, count, start] = band.rows[j];
  const RowLanes top = targets.x[j - 1], x = targets.x[j], bottom = targets.x[j + 1];
  int n = 0;
  do {
    const double* const y = sources + first + n;
    const RowLanes source = RowLanes::load(y), before = RowLanes::load(y - 1), after = RowLanes::load(y + 1);
    const auto is_above = source < x;
    const RowLanes height = max(min((source - top) * targets.rise[j], (bottom - source) * targets.fall[j]), 0);
    const RowLanes span = min(after, select(is_above, x, bottom)) - max(before, select(is_above, top, x));
    const RowLanes of_own =
        select(after < x || !(before < x), 0, select(is_above, targets.to_upper[j], targets.to_lower[j]));
    fma(height, span, of_own).store(band.weights + start + n);
  } while ((n += RowLanes::size) < count);
}

template <class ProfileTeam>
GEOKOS_INLINE void make_interpolation(const ProfileTeam& profile_team, const LogGrid from, const LogGrid to,
                                      bool is_identity, const Targets targets, const Band band) {
  using T = typename ProfileTeam::Few;
  if (is_identity) {
    return profile_team.each(to.count + row_padding, [&](int j) {
      if (j < to.count) band.rows[j] = {j, 1, j};
      band.weights[j] = 1;
    });
  }
  profile_team.template packs<T>(to.count, [&](int j) { load_some<T>(to.x + j, to.count - j).store(targets.x + j); });
  profile_team.once([&] { targets.x[-1] = to.mirrored(-1), targets.x[to.count] = to.mirrored(to.count); });
  count_above(profile_team, from, targets, to.count);
  profile_team.each(to.count, [&](int j) {
    const double* const lower = from.x + targets.above[j];
    targets.to_upper[j] = lower[-1], targets.to_lower[j] = lower[0];
    band.rows[j] = lay_out_row(from, targets.above, j);
  });
  profile_team.template packs<T>(to.count, [&](int j) { shape_triangles<T>(targets, j, to.count); });
  profile_team.each(to.count, [&](int j) { weigh_row(from.x, targets, j, band); });
}

/// Folds the running sum of optical depth, its interpolation and its differences into one band. Taking differences of
/// sums would cost thin layers all their digits.
template <class ProfileTeam>
GEOKOS_INLINE void fold_layers(const ProfileTeam& profile_team, int levels, const Band& interpolation,
                               const Band& folded) {
  // Each weight becomes the share of the layer above its source that lies above the level.
  profile_team.each(levels, [&](int i) {
    double* const weights = interpolation.weights + interpolation.rows[i].start;
    GEOKOS_NO_UNROLL for (int k = interpolation.rows[i].count - 1; k > 1; --k) weights[k - 1] += weights[k];
  });
  const auto lower_level = [&](int i) { return interpolation.rows[i + 1 < levels ? i + 1 : 0]; };
  profile_team.each(levels, [&](int i) {
    const int first = i == 0 || i + 1 == levels ? 0 : interpolation.rows[i].first;
    folded.rows[i] = {first, lower_level(i).first + lower_level(i).count - 1 - first, 0};
  });
  profile_team.once([&] {
    for (int i = 0, start = 0; i < levels; start += folded.rows[i++].count) folded.rows[i].start = start;
  });
  profile_team.each(levels, [&](int i) {
    const auto share_above = [&](const Band::Row& level, int layer) {
      const int k = layer + 1 - level.first;
      return k <= 0 ? 1 : k < level.count ? interpolation.weights[level.start + k] : 0;
    };
    // The top level counts as space, so what is above it falls into the first layer.
    const Band::Row upper = i == 0 || i + 1 == levels ? Band::Row{0, 0, 0} : interpolation.rows[i];
    const Band::Row lower = lower_level(i);
    const auto [first, count, start] = folded.rows[i];
    GEOKOS_NO_UNROLL for (int k = 0; k < count; ++k) folded.weights[start + k] =
        share_above(lower, first + k) - share_above(upper, first + k);
  });
}

template <class ProfileTeam>
GEOKOS_INLINE void make_operators(const ProfileTeam& profile_team, const Call& call, const Record& record) {
  const LogGrid theirs{record[row::log_pressure], call.levels};
  const LogGrid ours{call.model.row(climate::log_pressure), call.model.levels};
  const double* const p = record[row::pressure];
  const double* const fixed = call.model.row(climate::pressure);
  bool same = theirs.count == ours.count;
  for (int j = 0; same && j < ours.count; ++j) same = std::abs(p[j] - fixed[j]) <= 1e-4 * fixed[j];

  const Operators own = record.own_operators();
  const Band back = record.spare_band();
  make_interpolation(profile_team, theirs, ours, same, Targets(record), own.to_levels);
  make_interpolation(profile_team, ours, theirs, same, Targets(record), back);
  profile_team.each(theirs.count, [&](int i) {
    own.pressure[i] = p[i];
    const int last = ours.count - 1;
    if (same || p[i] <= fixed[last]) return;
    const double beyond = (p[i] - fixed[last]) / (fixed[last] - fixed[last - 1]);
    back.rows[i] = {last - 1, 2, back.rows[i].start};
    back.weights[back.rows[i].start] = -beyond;
    back.weights[back.rows[i].start + 1] = 1 + beyond;
  });
  fold_layers(profile_team, theirs.count, back, own.to_layers);
}

GEOKOS_INLINE double row_times(const Band& band, int j, const double* values) {
  const auto [first, count, start] = band.rows[j];
  constexpr double places[RowLanes::size]{0, 1, 2, 3};
  RowLanes sums = 0;
  for (int n = 0; n < count; n += RowLanes::size)
    sums += select(RowLanes::load(places) < count - n,
                   RowLanes::load(band.weights + start + n) * RowLanes::load(values + first + n), 0);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Interpolates the profile onto the coefficients' levels, and holds it against the regression's limits.
template <class ProfileTeam>
GEOKOS_INLINE void interpolate_profile(const ProfileTeam& profile_team, const Call& call, const Record& record) {
  const Model& model = call.model;
  using T = typename ProfileTeam::T;
  const Band band = record->operators.to_levels;
  const int last_checked =
      level_below(model.row(climate::pressure), model.levels, record[row::pressure][record->surface_layer + 1]);
  const double top = (1 - 1e-4) * record[row::pressure][0];
  for (int q = 0; q < quantity::count; ++q) {
    if (!model.uses(q)) continue;
    double* const levels = record[row::level + q];
    if (!call.varies(q)) {
      profile_team.each(model.levels, [&](int j) { levels[j] = model.row(climate::reference + q)[j]; });
      continue;
    }
    profile_team.each(model.levels,
                      [&, given = record[row::given + q]](int j) { levels[j] = row_times(band, j, given); });
    profile_team.packs(model.levels, [&](int j) {
      const T value = load_some<T>(levels + j, model.levels - j);
      const T within =
          clamp(value, T::load(model.row(climate::least + q) + j), T::load(model.row(climate::greatest + q) + j));
      const auto is_outside = within != value && T::load(model.row(climate::number) + j) <= last_checked;
      const auto is_clipped = is_outside && MaskOf<T>(model.switches.clip_to_limits);
      // Above the profile's top its values are carried up, so they say nothing of the profile.
      if (any(is_outside && T::load(model.row(climate::pressure) + j) >= top)) record->status.outside_limits = true;
      select(is_clipped, within, value).store(levels + j);
      select(is_clipped, 0, 1).store(record[row::unclipped + q] + j);
    });
  }
}

}  // namespace geokos::rtm
