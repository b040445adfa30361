#pragma once
// The tangent linear of the first stage: from the caller's increments to the changes of one profile's predictors.
// reverse.hpp has its transpose.

#include "interpolation.hpp"
#include "path.hpp"
#include "predictors.hpp"

namespace geokos::rtm {

/// Up to the means of the coefficients' layers.
template <class ProfileTeam>
GEOKOS_INLINE void change_quantity(const ProfileTeam& profile_team, const Call& call, std::size_t profile,
                                   const Record& record, int q) {
  const Model& model = call.model;
  const auto increment = [&](int input, int i) {
    return call.increments[input] ? call.increments[input](profile, i) : 0;
  };
  double *const given = record[row::given_change + q], *const levels = record[row::level_change + q];
  if (call.varies(q)) {
    profile_team.each(call.levels + row_padding, [&](int i) {
      given[i] =
          i >= call.levels ? 0
          : q == quantity::temperature
              ? increment(q, i)
              : (ppmv_per_mass(q) * increment(q, i) + record[row::given + q][i] * increment(quantity::water, i)) *
                    record[row::moist_per_dry][i];
    });
  }
  profile_team.each(model.levels, [&](int j) {
    levels[j] = call.varies(q) ? record[row::unclipped + q][j] * row_times(record->operators.to_levels, j, given) : 0;
  });
  const int surface = surface_enters(model, q) ? record->surface_level : 0;
  const double air = q == quantity::temperature
                         ? increment(static_cast<int>(Input::surface_air_temperature), 0)
                         : ppmv_per_mass(quantity::water) * record->air_moist_per_dry * record->air_moist_per_dry *
                               increment(static_cast<int>(Input::surface_specific_humidity), 0);
  profile_team.each(model.layers(), [&](int l) {
    record[row::changes + q][l] = 0.5 * (levels[l] + (l + 1 == surface ? air : levels[l + 1]));
  });
}

GEOKOS_INLINE void change_secants(const Call& call, const Record& record) {
  const Model& model = call.model;
  double* const secants = record[row::changes + variable::secant];
  const auto change_of = [&](int slopes, int quantities, int j) {
    double total = 0;
    for (int q = 0; q < quantities; ++q) total += record[slopes + q][j] * record[row::level_change + q][j];
    return total;
  };
  for (int l = 0; l < model.layers(); ++l) secants[l] = 0;
  if (model.switches.plane_parallel) return;
  // Each layer first holds how far its lower level has risen above the last.
  double lift = 0, lower_volume = change_of(row::volume_by, 2, model.layers());
  for (int l = model.layers() - 1; l >= 0; --l) {
    const double upper_volume = change_of(row::volume_by, 2, l);
    secants[l] = lift;
    lift += half_thickness(model, l) * (upper_volume + lower_volume);
    lower_volume = upper_volume;
  }
  const double surface = secants[record->surface_level - 1], top_index = change_of(row::index_by, quantity::count, 1);
  for (int l = 0; l < model.layers(); ++l) {
    secants[l] = record[row::secant_by_geopotential][l] * (secants[l] - surface) +
                 record[row::secant_by_index][l] * (change_of(row::index_by, quantity::count, l + 1) - top_index);
  }
}

GEOKOS_INLINE void change_sum(const Model& model, const Record& record, int sum) {
  const double *const weights = model.row(climate::weight + sum - variable::first_sum),
                      *const source = record[row::changes + variable::source(sum)];
  double total = 0;
  for (int l = 0; l < model.layers(); ++l) {
    const double above = total;
    total += weights[l] * (sum != variable::wt ? source[l]
                                               : source[l] * record[row::variables + quantity::temperature][l] +
                                                     record[row::changes + quantity::temperature][l] *
                                                         record[row::variables + quantity::water][l]);
    record[row::changes + sum][l] = variable::includes_own_layer(sum) ? total : above;
  }
}

template <class Real, class ProfileTeam>
GEOKOS_INLINE void apply_slopes(const ProfileTeam& profile_team, const Model& model, const Chunk& chunk, int i) {
  constexpr int run = ProfileTeam::T::size > 1 ? layer_block : 1;
  const Record record = chunk.record(i);
  const std::ptrdiff_t stride = chunk.column_stride();
  profile_team.each((model.layers() + run - 1) / run, [&](int n) {
    Real* const __restrict changes = chunk.changes_of<Real>(model, i, n * run);
    const Real* const __restrict slopes =
        static_cast<const Real*>(chunk.predictors) + chunk.predictor_place(model, i, n * run) + model.columns * stride;
    for (int column = 0; column < model.columns; ++column) {
      GEOKOS_UNROLL for (int l = 0; l < run; ++l) changes[column * stride + l] = 0;
    }
    for (int s = 0; s < model.slope_count; ++s) {
      Real* const own = changes + model.slopes[s].column * stride;
      const double* const by = record[row::changes + model.slopes[s].variable] + n * run;
      GEOKOS_UNROLL for (int l = 0; l < run; ++l) own[l] =
          std::fma(slopes[s * stride + l], static_cast<Real>(by[l]), own[l]);
    }
  });
}

template <class ProfileTeam>
GEOKOS_INLINE void change_predictors(const ProfileTeam& profile_team, const Call& call, const Chunk& chunk, int i) {
  const Model& model = call.model;
  const Record record = chunk.record(i);
  GEOKOS_NO_UNROLL for (int q = 0; q < quantity::count; ++q)
      change_quantity(profile_team, call, chunk.first + i, record, q);
  profile_team.each(variable::count - variable::secant, [&](int n) {
    const int v = variable::secant + n;
    if (model.uses(v)) v == variable::secant ? change_secants(call, record) : change_sum(model, record, v);
  });
  profile_team.each(variable::count, [&](int v) {
    for (int l = model.layers(); l % layer_block != 0; ++l) record[row::changes + v][l] = 0;
  });
  model.single_precision ? apply_slopes<float>(profile_team, model, chunk, i)
                         : apply_slopes<double>(profile_team, model, chunk, i);
}

}  // namespace geokos::rtm
