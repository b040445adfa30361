#pragma once
// The surface under a profile: its inputs, and how its land and its sea together emit and reflect.

#include "geokos/core/constants.hpp"
#include "geokos/core/trig.hpp"
#include "range_checks.hpp"
#include "sea.hpp"

namespace geokos::rtm {

GEOKOS_INLINE double land_fraction_of(const Arrays& call, std::size_t profile) {
  return !call.surface.has_sea ? 1 : call[Input::land_fraction] ? call[Input::land_fraction](profile) : 0;
}

/// Over land the sea's inputs may be missing, and over the sea the emissivity may.
template <class Team>
GEOKOS_INLINE void check_surface(RangeChecks<Team>& checks) {
  const Arrays& call = checks.call;
  checks.require(Input::skin_temperature, 0, coldest_temperature, hottest_temperature);
  checks.require_if_given(Input::land_fraction, 0, 1);
  const double land = land_fraction_of(call, checks.profile);
  if (land > 0 && call[Input::emissivity]) {
    checks.require(Input::emissivity, call[Input::emissivity].strides[1] == 0 ? 0 : call.channels, 0, 1);
  } else if (land > 0) {
    checks.fail({Fault::out_of_range, Input::land_fraction, -1, land, 0, 0});
  }
  if (!(land < 1)) return;
  // FASTEM is a fit, and runs wild beyond this speed.
  const double fastest = call.surface.is_microwave ? 50 : 200,
               eastward = call[Input::surface_eastward_wind](checks.profile);
  checks.require(Input::surface_eastward_wind, 0, -fastest, fastest);
  const double rest = std::sqrt(fastest * fastest - eastward * eastward);
  checks.require(Input::surface_northward_wind, 0, -rest, rest);
  checks.require_if_given(Input::salinity, 0, 0.1);
  checks.require_if_given(Input::azimuth_angle, -angle_rounding * 2 * std::numbers::pi,
                          angle_rounding * 2 * std::numbers::pi);
  checks.require_if_given(Input::scan_angle, -std::numbers::pi / 2, std::numbers::pi / 2);
}

/// Cloud products give a clear spot a top of NaN, 0 or less. Its cloud is then put on the ground.
GEOKOS_INLINE bool lacks_cloud_top(const Arrays& call, std::size_t profile) {
  return call[Input::effective_cloud_fraction](profile) == 0 && !(call[Input::cloud_top_pressure](profile) > 0);
}
GEOKOS_INLINE double cloud_top_of(const Arrays& call, std::size_t profile) {
  return call[lacks_cloud_top(call, profile) ? Input::surface_pressure : Input::cloud_top_pressure](profile);
}

/// The inputs that do not depend on the kind of coefficients: the observations, and the clouds' amounts.
template <class Team>
GEOKOS_INLINE void check_clouds_and_observations(RangeChecks<Team>& checks, int levels, double top_pressure) {
  const Arrays& call = checks.call;
  if (call[Input::cloud_liquid_water]) checks.require(Input::cloud_liquid_water, levels, 0, 0.1);
  checks.require_if_given(Input::effective_cloud_fraction, 0, 1);
  if (call[Input::cloud_top_pressure] && !lacks_cloud_top(call, checks.profile))
    checks.require(Input::cloud_top_pressure, 0, top_pressure, call[Input::surface_pressure](checks.profile));
  const auto& observed = call[Input::observed_brightness_temperature];
  const auto where_observed = [&](Input input, double least, double greatest) {
    const auto value = [&](int c) {
      return std::isnan(observed(checks.profile, c)) ? least : call[input](checks.profile, c);
    };
    if (observed && call[input]) checks.require(input, call.channels, value, least, greatest);
  };
  where_observed(Input::observed_brightness_temperature, 1, 1000);
  where_observed(Input::observation_error, 1e-6, 1e6);
}

/// put(which, value) for each of `ground`, from inputs that have been checked. Returns whether the sea's model is
/// beyond its fitted angles.
template <class Put>
GEOKOS_INLINE bool read_ground(const Arrays& call, std::size_t profile, const Put& put) {
  const double land = land_fraction_of(call, profile), skin = call[Input::skin_temperature](profile);
  put(ground::skin_temperature, skin);
  put(ground::land, land);
  if (!call.surface.has_sea) return false;
  const auto at_sea = [&](Input input, double otherwise) {
    return land < 1 && call[input] ? call[input](profile) : otherwise;
  };
  put(ground::eastward_wind, at_sea(Input::surface_eastward_wind, 0));
  put(ground::northward_wind, at_sea(Input::surface_northward_wind, 0));
  put(ground::salinity, 1000 * at_sea(Input::salinity, 0.035));
  const double zenith = std::abs(call[Input::zenith_angle](profile));
  put(ground::cosine, cosine(zenith));
  put(ground::degrees, zenith / units::degree);
  const double scan = at_sea(Input::scan_angle, NAN), azimuth = at_sea(Input::azimuth_angle, NAN);
  const double scan_sine = std::isnan(scan) ? sine(zenith) * call.surface.scan_per_zenith : sine(scan);
  put(ground::scan_sine_squared, scan_sine * scan_sine);
  put(ground::azimuth_sine, std::isnan(azimuth) ? 0 : sin(ScalarPack<double>(azimuth))[0]);
  put(ground::azimuth_cosine, std::isnan(azimuth) ? 0 : cos(ScalarPack<double>(azimuth))[0]);
  return land < 1 && call.surface.is_microwave && zenith > angle_rounding * 60 * units::degree;
}

/// Mixes the sea into the optics of the land, which is a plain mirror.
template <bool Derivatives, class T, int Step>
GEOKOS_OUTLINE void add_sea(const Surface& surface, const T (&scene)[ground::count], const SeaRows<T, Step>& rows,
                            const T& depth, Optics<T, Derivatives>& optics) {
  const T land = scene[ground::land];
  if (all(land == 1)) return;
  const Sea<T, Derivatives, Step> sea(scene, rows);
  const auto [emissivity, excess] =
      surface.is_microwave ? sea.in_microwave(depth, surface.takes_slant_path ? T(1) : scene[ground::cosine])
                           : sea.in_infrared();
  optics.emissivity = select(land == 1, optics.emissivity,
                             select(land > 0, land * optics.emissivity.value, 0) + (1 - land) * emissivity);
  optics.excess = select(land == 1, 0, (1 - land) * excess);
}

/// The radiance that leaves the surface, from Planck's function of the skin and the radiance of the sky.
template <class T, bool Derivatives>
struct Leaving {
  Optics<T, Derivatives> optics;
  T skin, sky;

  [[nodiscard]] GEOKOS_INLINE T radiance() const {
    return fma(optics.excess.value, sky, fma(optics.emissivity.value, skin - sky, sky));
  }
  [[nodiscard]] GEOKOS_INLINE T reflectivity() const { return 1 - optics.emissivity.value + optics.excess.value; }
  /// Its derivative through the optics, in one of the directions `by`.
  [[nodiscard]] GEOKOS_INLINE T slope(int direction) const {
    return fma(optics.excess.by[direction], sky, optics.emissivity.by[direction] * (skin - sky));
  }
};

}  // namespace geokos::rtm
