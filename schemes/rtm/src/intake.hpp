#pragma once
// A profile's inputs: into the model's units, checked, and placed against the surface.

#include "call.hpp"
#include "geokos/core/math.hpp"
#include "surface.hpp"

namespace geokos::rtm {

template <class ProfileTeam>
GEOKOS_INLINE void load_profile(const ProfileTeam& profile_team, const Call& call, std::size_t profile,
                                const Record& record) {
  using T = typename ProfileTeam::T;
  const auto copy = [&](const Strided<const double>& array, double* to) {
    const double* const from = &array(profile);
    const std::ptrdiff_t step = array.strides[1];
    profile_team.each(call.levels, [=](int i) { to[i] = from[i * step]; });
  };
  copy(call[Input::pressure], record[row::pressure]);
  for (int q = 0; q < quantity::count; ++q) {
    if (call.varies(q)) copy(call.inputs[q], record[row::given + q]);
  }
  profile_team.packs(call.levels, [&](int i) {
    const auto load = [&](int which) { return load_some<T>(record[which] + i, call.levels - i); };
    const T pressure = load(row::pressure) / 100;
    const T moist_per_dry = 1 / (1 - load(row::given + quantity::water));
    pressure.store(record[row::pressure] + i);
    log_unchecked(pressure).store(record[row::log_pressure] + i);
    moist_per_dry.store(record[row::moist_per_dry] + i);
    (1 / load(row::given + quantity::temperature)).store(record[row::inverse_temperature] + i);
    for (int q = quantity::water; q < quantity::count; ++q) {
      if (call.varies(q)) (load(row::given + q) * ppmv_per_mass(q) * moist_per_dry).store(record[row::given + q] + i);
    }
  });
  profile_team.once([&] {
    record[row::log_pressure][-1] = -HUGE_VAL;
    for (int i = call.levels; i < call.levels + row_padding; ++i) {
      record[row::log_pressure][i] = HUGE_VAL;
      for (int q = 0; q < quantity::count; ++q) record[row::given + q][i] = 0;
    }
    store_status({}, record->status);
    record->is_suspect = false;
    record->air_temperature = call[Input::surface_air_temperature](profile);
    const double humidity = call[Input::surface_specific_humidity](profile);
    record->air_moist_per_dry = 1 / (1 - humidity);
    record->air_water = humidity * ppmv_per_mass(quantity::water) * record->air_moist_per_dry;
  });
}

/// Finds the first input of a profile that is out of range or out of order. The bounds are RTTOV's.
template <class T, class Team>
GEOKOS_INLINE Status find_fault(const Team& team, const Call& call, std::size_t profile, const Record& record) {
  RangeChecks<Team> checks{team, call, profile};
  Status& status = checks.status;
  constexpr double coldest = coldest_temperature, hottest = hottest_temperature;
  const auto& pressure = call[Input::pressure];
  // A loop over single values is needed only if a test of whole packs fails. The record's pressures are in hPa.
  const auto holds = [&](int count, const auto& test) {
    MaskOf<T> holding(true);
    for (int i = 0; T::size > 1 && count >= T::size && i < count; i += T::size)
      holding = holding && test(i + T::size < count ? i : count - T::size);
    return T::size > 1 && count >= T::size && all(holding);
  };
  const auto is_within = [&](int row, double least, double greatest) {
    return holds(call.levels,
                 [&](int i) { return T::load(record[row] + i) >= least && T::load(record[row] + i) <= greatest; });
  };
  const double* const logarithms = record[row::log_pressure];
  if (!is_within(row::pressure, 1e-21, 9e4)) checks.require(Input::pressure, call.levels, 1e-20, 1e7);
  const bool rises =
      holds(call.levels - 1, [&](int i) { return T::load(logarithms + i + 1) > T::load(logarithms + i); });
  for (int i = team.rank() + 1; !rises && i < call.levels && status.fault == Fault::none; i += team.size()) {
    if (logarithms[i] <= logarithms[i - 1])
      status = {Fault::out_of_order, Input::pressure, i, pressure(profile, i), pressure(profile, i - 1)};
  }
  if (!is_within(row::given, coldest, hottest)) checks.require(Input::temperature, call.levels, coldest, hottest);
  for (int q = quantity::water; q < quantity::count; ++q) {
    const double* const amounts = record[row::given + q];
    const double most = q == quantity::water ? most_water : most_trace_gas;
    if (call.varies(q) && !is_within(row::given + q, least_gas, most))
      checks.require(static_cast<Input>(q), call.levels, [&](int i) { return amounts[i]; }, least_gas, most);
  }
  checks.require_surface_pressure();
  checks.require(Input::surface_air_temperature, 0, coldest, hottest);
  checks.require(Input::surface_specific_humidity, 0, [&](int) { return record->air_water; }, least_gas, most_water);
  check_surface(checks);
  checks.require(Input::surface_altitude, 0, -1e5, 1e5);
  const double widest = angle_rounding * call.model.greatest_zenith_angle;
  checks.require(Input::zenith_angle, 0, -widest, widest);
  checks.require(Input::latitude, 0, -angle_rounding * std::numbers::pi / 2, angle_rounding * std::numbers::pi / 2);
  check_clouds_and_observations(checks, call.levels, pressure(profile, 0));
  return checks.verdict();
}

/// Whether the profile's inputs are valid. If they are not, the record's status says why.
template <class ProfileTeam>
GEOKOS_INLINE bool is_valid(const ProfileTeam& profile_team, const Call& call, std::size_t profile,
                            const Record& record) {
  if (find_fault<typename ProfileTeam::Few>(profile_team.team, call, profile, record).fault != Fault::none)
    record->is_suspect = true;
  profile_team.team.barrier();
  if (!profile_team.agree(record->is_suspect)) return true;
  profile_team.once([&] { record->status = find_fault<ScalarPack<double>>(TeamOfOne(), call, profile, record); });
  return false;
}

/// The first level at or below a pressure, but not the top one, and at most the last.
GEOKOS_INLINE int level_below(const double* pressures, int levels, double pressure) {
  int level = levels - 1;
  while (level > 1 && pressures[level - 1] >= pressure) --level;
  return level;
}

GEOKOS_INLINE void place_surface(const Call& call, std::size_t profile, const Record& record) {
  const double surface = call[Input::surface_pressure](profile) / 100;
  const double* const p = record[row::pressure];
  const int k = level_below(p, call.levels, surface);
  const bool is_below = surface > p[k];
  record->surface_level = level_below(call.model.row(climate::pressure), call.model.levels, surface);
  record->surface_layer = k - 1;
  record->full_layers = is_below ? k : k - 1;
  record->partial_share = (surface - p[record->full_layers]) / (p[k] - p[k - 1]);
  record->partial_share_by_surface = 0.01 / (p[k] - p[k - 1]);
  record->status.surface_below_levels = is_below;
  record->status.beyond_trained_angle =
      read_ground(call, profile, [&](int which, double value) { record->ground[which] = value; });
  if (!call[Input::cloud_top_pressure]) return;
  const double top = cloud_top_of(call, profile) / 100;
  int node = record->full_layers;
  while (node > 0 && p[node] > top) --node;
  const bool is_lowest = node == record->full_layers;
  const double slope = 1 / ((is_lowest ? surface : p[node + 1]) - p[node]), share = (top - p[node]) * slope;
  record->cloud = {node, call[Input::effective_cloud_fraction](profile), share, slope / 100,
                   is_lowest ? -share * slope / 100 : 0};
}

}  // namespace geokos::rtm
