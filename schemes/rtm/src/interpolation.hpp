#pragma once
// Interpolation between the caller's levels and the coefficients', by the operator of Rochon and others (2007). A
// target's value is the mean of the source profile under a triangle in ln p, which peaks at the target and ends at the
// target's two neighbours. So every level takes part, and Jacobians have no gaps.

#include "intake.hpp"

namespace geokos::rtm {

GEOKOS_INLINE double lesser(double a, double b) { return a < b ? a : b; }
GEOKOS_INLINE double greater(double a, double b) { return a > b ? a : b; }

/// A band's rows are short, and of unforeseeable lengths: one pack mostly covers a row, where a loop would mispredict.
/// What lies beyond a row's end means nothing.
using RowLanes = Pack<double, row_padding, (simd::native_bytes < 32 ? simd::native_bytes : 32)>;
GEOKOS_INLINE int whole_packs(int count) { return (count + RowLanes::size - 1) / RowLanes::size * RowLanes::size; }

/// Logarithms of pressures, between infinite sentinels.
struct LogGrid {
  const double* x;
  int count;

  /// The grid's point j. Beyond either end, it is the mirror image of the end's neighbour.
  [[nodiscard]] GEOKOS_INLINE double mirrored(int j) const {
    return j < 0 ? 2 * x[0] - x[1] : j < count ? x[j] : 2 * x[count - 1] - x[count - 2];
  }
};

/// Finds the sources that each row meets. `above[j + 1]` becomes the number of sources above target j.
GEOKOS_INLINE void lay_out_rows(const LogGrid& from, const LogGrid& to, int* above, const Band& band) {
  for (int j = -1, k = 0; j <= to.count; ++j) {
    for (const double x = to.mirrored(j); from.x[k] < x;) ++k;
    above[j + 1] = k;
  }
  for (int j = 0, start = 0; j < to.count; ++j) {
    const int own = above[j + 1];
    const int first = above[j] < own ? above[j] : own > 0 ? own - 1 : 0;
    const int end = above[j + 2] > own ? above[j + 2] : own < from.count ? own + 1 : own;
    band.rows[j] = {first, end - first, start};
    start += whole_packs(end - first);
  }
}

/// The trapezoidal rule on the sources and the target together. It is exact for the triangle, whose area is thus known.
GEOKOS_INLINE void weigh_row(const LogGrid& from, const LogGrid& to, int j, int above, const Band& band) {
  const auto [first, count, start] = band.rows[j];
  const double top = to.mirrored(j - 1), x = to.x[j], bottom = to.mirrored(j + 1);
  const double* const y = from.x;
  const double scale = 1 / ((x - top) * (bottom - x) * (bottom - top));
  const double rise = scale * (bottom - x), fall = scale * (x - top);
  const double own = (lesser(y[above], bottom) - greater(y[above - 1], top)) * rise * (x - top);
  const double share = above == 0 ? 1 : above == from.count ? 0 : (x - y[above - 1]) / (y[above] - y[above - 1]);
  for (int n = 0; n < count; n += RowLanes::size) {
    const double* const sources = y + first + n;
    const RowLanes source = RowLanes::load(sources), before = RowLanes::load(sources - 1),
                   after = RowLanes::load(sources + 1);
    const auto is_above = source < x;
    const RowLanes height = max(min((source - top) * rise, (bottom - source) * fall), 0);
    const RowLanes span = min(after, select(is_above, x, bottom)) - max(before, select(is_above, top, x));
    const RowLanes of_own =
        select(is_above, select(after < x, 0, own - own * share), select(before < x, own * share, 0));
    fma(height, span, of_own).store(band.weights + start + n);
  }
}

template <class ProfileTeam>
GEOKOS_INLINE void make_interpolation(const ProfileTeam& profile_team, const LogGrid& from, const LogGrid& to,
                                      bool is_identity, int* above, const Band& band) {
  if (is_identity) {
    return profile_team.each(to.count + row_padding, [&](int j) {
      if (j < to.count) band.rows[j] = {j, 1, j};
      band.weights[j] = 1;
    });
  }
  profile_team.once([&] { lay_out_rows(from, to, above, band); });
  profile_team.each(to.count, [&](int j) { weigh_row(from, to, j, above[j + 1], band); });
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
  profile_team.once([&] {
    for (int i = 0, start = 0; i < levels; ++i) {
      const int first = i == 0 || i + 1 == levels ? 0 : interpolation.rows[i].first;
      folded.rows[i] = {first, lower_level(i).first + lower_level(i).count - 1 - first, start};
      start += folded.rows[i].count;
    }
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
  make_interpolation(profile_team, theirs, ours, same, record.spare_integers(), own.to_levels);
  make_interpolation(profile_team, ours, theirs, same, record.spare_integers(), back);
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
