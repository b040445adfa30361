#pragma once
// The first stage: all that the channels share for one profile. It is in double precision.

#include "interpolation.hpp"
#include "path.hpp"
#include "predictors.hpp"
#include "tangent.hpp"

namespace geokos::rtm {

using LayerLanes = Pack<double, 2 * layer_block>;

template <class ProfileTeam>
GEOKOS_INLINE void report_profile(const ProfileTeam& profile_team, const Call& call, const Chunk& chunk, int i) {
  const Model& model = call.model;
  const Record record = chunk.record(i);
  const std::size_t profile = chunk.first + i;
  const bool failed = record->status.fault != Fault::none;
  profile_team.once([&] { call.status(profile) = record->status; });
  if (const auto& secants = call[Result::path_secant])
    profile_team.each(model.layers(), [&](int l) {
      secants(profile, l) = failed ? NAN : record[row::variables + variable::secant][l];
    });
  if (const auto& predictors = call[Result::predictors]) {
    profile_team.each(model.layers() * model.columns, [&](int n) {
      const std::size_t place =
          chunk.predictor_place(model, i, n / model.columns) + n % model.columns * chunk.column_stride();
      predictors(profile, n % model.columns, n / model.columns) = failed ? NAN
                                                                  : model.single_precision
                                                                      ? static_cast<float*>(chunk.predictors)[place]
                                                                      : static_cast<double*>(chunk.predictors)[place];
    });
  }
}

/// Fills the chunk's record `i`. It borrows the `earlier` operators if they have its pressures, and else replaces them
/// by its own.
template <class ProfileTeam>
GEOKOS_OUTLINE void prepare(const ProfileTeam& profile_team, const Call& call, const Chunk& chunk, int i,
                            Operators& earlier) {
  const Record record = chunk.record(i);
  const std::size_t profile = chunk.first + i;
  load_profile(profile_team, call, profile, record);
  bool has_path = false;
  if (is_valid(profile_team, call, profile, record)) {
    bool same = earlier.pressure != nullptr;
    for (int level = call.levels; same && level-- > 0;) same = earlier.pressure[level] == record[row::pressure][level];
    if (!same) {
      make_operators(profile_team, call, record);
      earlier = record.own_operators();
    }
    profile_team.once([&] {
      record->operators = earlier;
      place_surface(call, profile, record);
    });
    interpolate_profile(profile_team, call, record);
    has_path = trace_path(profile_team, call, profile, record);
  }
  has_path ? make_predictors(profile_team, call, chunk, i) : clear_predictors(profile_team, call.model, chunk, i);
  if (has_path && call.product == Product::tangent_linear) change_predictors(profile_team, call, chunk, i);
  report_profile(profile_team, call, chunk, i);
}

}  // namespace geokos::rtm
