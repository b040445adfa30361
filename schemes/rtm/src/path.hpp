#pragma once
// The secant of the path in each layer, over a curved Earth and through refracting air, with its derivatives. As in
// RTTOV 11.3, heights are hydrostatic, and n r sin(theta) is constant along the path. Here n is the refractive index, r
// the distance from the Earth's centre, and theta the angle from the vertical.

#include "call.hpp"
#include "geokos/core/trig.hpp"

namespace geokos::rtm {

/// Radius and gravity of the reference ellipsoid.
struct Earth {
  double radius, gravity;

  GEOKOS_INLINE explicit Earth(double latitude) {
    constexpr double flattening = 3.3528107e-3, equator = 6378137, equator_gravity = 9.7803267715;
    constexpr double spin = 7.292115e-5 * 7.292115e-5 * equator / equator_gravity;
    const double sin2 = sine(latitude) * sine(latitude);
    radius = equator * (1 - flattening) / std::sqrt(sin2 + (1 - flattening) * (1 - flattening) * (1 - sin2));
    gravity = equator_gravity * (1 + (2.5 * spin - flattening - 17 * spin * flattening / 14) * sin2 +
                                 flattening * (5 * spin - flattening) / 2 * sin2 * (1 - sin2));
  }
};

/// The specific volume and the refractive index, for a pack of levels.
template <class T>
GEOKOS_INLINE void describe_air(const Call& call, const Record& record, int j) {
  const auto load = [&](int q) { return T::load(record[row::level + q] + j); };
  const bool derivatives = call.product != Product::forward;
  constexpr double one_minus_epsilon = 1 - water_molar_mass / dry_air_molar_mass;
  const T pressure = T::load(call.model.row(climate::pressure) + j);
  const T temperature = load(quantity::temperature);
  const T dry_share = 1 / fma(load(quantity::water), 1e-6, 1);
  const T vapour_by_water = 1e-6 * pressure * square(dry_share);
  const T vapour = 1e-6 * pressure * load(quantity::water) * dry_share;
  const T inverse_virtual_pressure = 1 / fma(vapour, -one_minus_epsilon, pressure);
  const T volume_by_temperature = 10 * molar_gas_constant / dry_air_molar_mass * inverse_virtual_pressure;
  const T volume = volume_by_temperature * temperature;
  volume.store(record[row::volume] + j);
  if (derivatives) {
    volume_by_temperature.store(record[row::volume_by + quantity::temperature] + j);
    (volume * inverse_virtual_pressure * one_minus_epsilon * vapour_by_water)
        .store(record[row::volume_by + quantity::water] + j);
  }

  // The index is that of one infrared wavelength, for every channel alike.
  constexpr double k2 = 0.17 * 0.17, moist = 1e-8 * (3.7345 - 0.0401 * k2), expansion = 0.003661;
  constexpr double standard = 1e-8 * (8341.87 + 2405955 / (130 - k2) + 15996 / (38.9 - k2));
  const double strength = call.model.switches.refraction ? 1 : 0;
  const T dry =
      fma(call.varies(quantity::carbon_dioxide) ? load(quantity::carbon_dioxide) : T(376), 0.54e-6, 1 - 0.54 * 0.0003) *
      standard;
  const T pascals = 100 * (pressure - vapour);
  const T celsius = temperature - 273.15;
  const T excess = fma(celsius, -0.00972e-8, 0.601e-8) * pascals;
  const T cooling = 1 / fma(celsius, expansion, 1);
  const T per_pascal = cooling * (1 / 96095.43);
  const T density = pascals * (1 + excess) * per_pascal;
  const T index = fma(fma(dry, density, -moist * vapour), strength, 1);
  index.store(record[row::refractive_index] + j);
  if (!derivatives) return;
  const T scale = strength / index;
  const auto store = [&](int q, const T& slope) { (slope * scale).store(record[row::index_by + q] + j); };
  store(quantity::temperature, -dry * fma(0.00972e-8 * square(pascals), per_pascal, expansion * density * cooling));
  store(quantity::water, -fma(100 * dry * per_pascal, fma(excess, 2, 1), moist) * vapour_by_water);
  store(quantity::ozone, 0);
  store(quantity::carbon_dioxide, 0.54e-6 * standard * density);
}

/// The geopotential across a layer, over the sum of its levels' specific volumes.
GEOKOS_INLINE double half_thickness(const Model& model, int layer) {
  return 50 * (model.row(climate::pressure)[layer + 1] - model.row(climate::pressure)[layer]);
}

template <class ProfileTeam>
GEOKOS_INLINE void integrate_geopotential(const ProfileTeam& profile_team, const Model& model, const Record& record) {
  double* const geopotential = record[row::geopotential];
  const double* const volume = record[row::volume];
  const int surface = record->surface_level;
  // Each level first holds what lies between it and its neighbour towards the surface.
  const auto across = [&](int l) { return half_thickness(model, l) * (volume[l] + volume[l + 1]); };
  profile_team.each(model.layers(), [&](int l) { geopotential[l < surface ? l : l + 1] = across(l); });
  profile_team.once([&] {
    double total = geopotential[surface] = 0;
    for (int j = surface - 1; j >= 0; --j) geopotential[j] = total += geopotential[j];
    total = 0;
    for (int j = surface + 1; j < model.levels; ++j) geopotential[j] = total -= geopotential[j];
  });
}

/// Finds each layer's secant. Returns false if no path reaches the satellite at this zenith angle.
template <class ProfileTeam>
GEOKOS_INLINE bool trace_path(const ProfileTeam& profile_team, const Call& call, std::size_t profile,
                              const Record& record) {
  using T = typename ProfileTeam::T;
  const Model& model = call.model;
  const double zenith = std::abs(call[Input::zenith_angle](profile));  // its sign is only the side of the scan
  const double flat_secant = 1 / cosine(zenith);
  double* const secants = record[row::variables + variable::secant];
  profile_team.once([&] { record->status.beyond_trained_angle |= flat_secant > 2.25 + 1e-9; });
  if (model.switches.plane_parallel) {
    profile_team.packs(model.layers(), [&](int l) { T(flat_secant).store(secants + l); });
    return true;
  }
  profile_team.packs(model.levels, [&](int j) { describe_air<T>(call, record, j); });
  integrate_geopotential(profile_team, model, record);
  const Earth earth(call[Input::latitude](profile));
  const double height = model.satellite_height;
  const double impact =
      sine(zenith) * 6371 / (6371 + height) * (earth.radius + 1000 * height) * record[row::refractive_index][1];
  const double base = earth.radius / 2 - call[Input::surface_altitude](profile);
  const double reach = earth.radius / earth.gravity;
  // A layer takes the secant of its lower level.
  profile_team.packs(model.layers(), [&](int l) {
    const auto load = [&](int which) { return load_some<T>(record[which] + l + 1, model.layers() - l); };
    const T root = sqrt(fma(load(row::geopotential), -reach, base * base));
    const T radius = 1.5 * earth.radius - root;
    const T sine = impact / (radius * load(row::refractive_index));
    if (!all(sine < 1)) record->is_suspect = true;
    const T secant = 1 / sqrt(fma(-sine, sine, 1));
    secant.store(secants + l);
    if (call.product == Product::forward) return;
    const T by_log_sine = square(secant * sine) * secant;
    (-by_log_sine).store(record[row::secant_by_index] + l);
    (-0.5 * reach * by_log_sine / (root * radius)).store(record[row::secant_by_geopotential] + l);
  });
  if (!profile_team.agree(record->is_suspect)) return true;
  profile_team.once([&] { record->status = {Fault::no_path, Input::zenith_angle, -1, zenith}; });
  return false;
}

}  // namespace geokos::rtm
