#pragma once
// A profile's inputs: checked, and into CRTM's units. The caller's levels are layers here, as in CRTM.

#include "../surface.hpp"
#include "lines.hpp"

namespace geokos::rtm::crtm {

/// [hPa] CRTM's atmosphere reaches at least this high.
inline constexpr double top_pressure = 0.005;

/// For each kg of a gas per kg of dry air.
GEOKOS_INLINE constexpr double ppmv_per_mass(int gas) {
  using namespace quantity;  // NOLINT(google-build-using-namespace)
  const double molar_mass = gas == water             ? water_molar_mass
                            : gas == ozone           ? ozone_molar_mass
                            : gas == carbon_dioxide  ? carbon_dioxide_molar_mass
                            : gas == nitrous_oxide   ? nitrous_oxide_molar_mass
                            : gas == carbon_monoxide ? carbon_monoxide_molar_mass
                                                     : methane_molar_mass;
  return to_ppmv(1, molar_mass, 0);
}
/// The same in CRTM's units.
GEOKOS_INLINE constexpr double units_per_mass(int gas) { return gas == quantity::water ? 1000 : ppmv_per_mass(gas); }

template <class Pressure>
GEOKOS_INLINE Pressure midway(const Pressure& above, const Pressure& below) {
  return 0.5 * (above + below);
}

/// One of the caller's profiles, in Pa.
class Column {
 public:
  int layers = 0;  ///< above the ground

  GEOKOS_INLINE Column(const Call& call, std::size_t profile)
      : call_(call), profile_(profile), surface_(call[Input::surface_pressure](profile)) {
    const auto is_buried = [&](int i) { return given() ? given()(profile, i) >= surface_ : pressure(i) > surface_; };
    for (layers = call.levels; layers > 1 && is_buried(layers - 1);) --layers;
  }

  [[nodiscard]] GEOKOS_INLINE double pressure(int i) const { return call_[Input::pressure](profile_, i); }
  /// Interfaces that are not given lie midway between the levels.
  [[nodiscard]] GEOKOS_INLINE double interface(int i) const {
    if (i >= layers) return surface_;
    if (given()) return given()(profile_, i);
    if (i > 0) return midway(pressure(i - 1), pressure(i));
    const double top = 2 * pressure(0) - (layers > 1 ? midway(pressure(0), pressure(1)) : surface_);
    return top > 0 ? top : 0;
  }

  [[nodiscard]] GEOKOS_INLINE bool has_thick_top() const { return layers > 1 && interface(1) > 500 * top_pressure; }
  [[nodiscard]] GEOKOS_INLINE bool ends_far_above_ground() const {
    return !given() && layers == call_.levels && surface_ > 1.1 * pressure(layers - 1);
  }

  /// The air is passed over unless it `is_suspect`.
  [[nodiscard]] GEOKOS_INLINE Status find_fault(bool is_suspect) const {
    const TeamOfOne alone;
    RangeChecks<TeamOfOne> checks{alone, call_, profile_};
    if (is_suspect) check_levels(checks);
    checks.require_surface_pressure();
    check_interfaces(checks);
    if (is_suspect) checks.require(Input::temperature, layers, coldest_temperature, hottest_temperature);
    for (int q = quantity::water; is_suspect && q < quantity::count; ++q) {
      if (call_.varies(q)) check_gas(checks, q);
    }
    check_surface(checks);
    checks.require_if_given(Input::surface_altitude, -1e4, 1e4);
    constexpr double widest = angle_rounding * 80 * units::degree;
    checks.require(Input::zenith_angle, 0, -widest, widest);
    check_clouds_and_observations(checks, layers,
                                  interface(0) < 100 * top_pressure ? interface(0) : 100 * top_pressure);
    return checks.verdict();
  }

 private:
  [[nodiscard]] GEOKOS_INLINE const Strided<const double>& given() const { return call_[Input::interface_pressure]; }

  GEOKOS_INLINE void check_levels(RangeChecks<TeamOfOne>& checks) const {
    checks.require(Input::pressure, layers, 1e-20, 1e7);
    // Levels that a model has put under the ground may repeat, but a profile that is upside down must not pass.
    for (int i = 1; i < call_.levels; ++i) {
      if (i < layers ? pressure(i) <= pressure(i - 1) * (1 + 1e-12) : pressure(i) < pressure(layers - 1))
        checks.fail({Fault::out_of_order, Input::pressure, i, pressure(i), pressure(i - 1)});
    }
  }

  GEOKOS_INLINE void check_interfaces(RangeChecks<TeamOfOne>& checks) const {
    for (int i = 0; given() && i < layers && checks.status.fault == Fault::none; ++i) {
      const double least = i == 0 ? 0 : pressure(i - 1), value = interface(i);
      if (value >= least && value <= pressure(i) && value < interface(i + 1)) continue;
      checks.fail({std::abs(value) < HUGE_VAL ? Fault::out_of_range : Fault::not_finite, Input::interface_pressure, i,
                   value, least, pressure(i)});
    }
  }

  GEOKOS_INLINE void check_gas(RangeChecks<TeamOfOne>& checks, int q) const {
    const Input input = Call::input_of(q);
    const double scale = ppmv_per_mass(q);
    const auto ppmv = [&](int i) {
      return scale * call_[input](profile_, i) / (1 - call_[Input::specific_humidity](profile_, i));
    };
    checks.require(input, layers, ppmv, least_gas, q == quantity::water ? most_water : most_trace_gas);
  }

  const Call& call_;
  std::size_t profile_;
  double surface_;
};

/// Loads all levels as they are. Returns the lanes that may have a bad value, with a margin for rounding.
template <class T>
GEOKOS_INLINE MaskOf<T> load_levels(const Call& call, const Lanes<T>& lanes) {
  constexpr double margin = 1 + 1e-9;
  const int levels = call.levels;
  const Line<T> pressures = lanes[line::pressure], interfaces = lanes[line::interface],
                humidity = lanes[line::given + quantity::water];
  lanes.read(call[Input::pressure], levels, pressures);
  if (call[Input::cloud_liquid_water]) lanes.read(call[Input::cloud_liquid_water], levels, lanes[line::liquid]);
  MaskOf<T> is_sound = pressures[0] >= 1e-20 && pressures[levels - 1] <= 1e7;
  for (int i = 1; i < levels; ++i) {
    is_sound = is_sound && pressures[i] > margin * pressures[i - 1];
    interfaces[i] = midway(pressures[i - 1], pressures[i]);
  }
  if (call[Input::interface_pressure]) lanes.read(call[Input::interface_pressure], levels, interfaces);
  for (int q = 0; q < quantity::count; ++q) {
    if (!call.varies(q)) continue;
    const Line<T> values = lanes[line::given + q];
    lanes.read(call[Call::input_of(q)], levels, values);
    const bool is_gas = q != quantity::temperature;
    const double least = is_gas ? margin * least_gas / ppmv_per_mass(q) : coldest_temperature;
    const double greatest = is_gas ? (q == quantity::water ? most_water : most_trace_gas) / (margin * ppmv_per_mass(q))
                                   : hottest_temperature;
    for (int i = 0; i < levels; ++i)
      is_sound = is_sound && values[i] >= least && values[i] <= (is_gas ? greatest * (1 - humidity[i]) : T(greatest));
  }
  return !is_sound;
}

/// The new layers have the top layer's air, and equal steps in ln p.
template <class T>
GEOKOS_INLINE void split_top(const Call& call, const Lanes<T>& lanes, int lane) {
  const auto move_down = [&](int line, int size) {
    const Line<T> values = lanes[line];
    for (int i = size - 1; i > 0; --i) values[i].set(lane, values[i > split_layers ? i - split_layers : 0][lane]);
  };
  const int size = call.column_layers();
  move_down(line::interface, size + 1), move_down(line::pressure, size), move_down(line::is_lowest, size);
  for (int q = 0; q < quantity::count; ++q) {
    if (call.varies(q)) move_down(line::given + q, size);
  }
  if (call[Input::cloud_liquid_water]) move_down(line::liquid, size);
  const Line<T> interfaces = lanes[line::interface];
  double above = 100 * top_pressure;
  const double ratio = exp(log(ScalarPack<double>(interfaces[split_layers + 1][lane] / above)) / (split_layers + 1))[0];
  GEOKOS_NO_UNROLL for (int i = 0; i <= split_layers; ++i, above *= ratio) {
    if (i > 0) interfaces[i].set(lane, above);
    lanes[line::pressure][i].set(lane, midway(above, above * ratio));
  }
  lanes.single(scene::is_split).set(lane, 1);
}

/// Completes the lane of a sound profile.
template <class T>
GEOKOS_INLINE void load_column(const Call& call, const Lanes<T>& lanes, int lane, const Column& column,
                               Status& status) {
  const std::size_t profile = lanes.profile(lane);
  const auto put = [&](int which, double value) { lanes.single(which).set(lane, value); };
  const auto repeat_lowest = [&](int line) {
    for (int i = column.layers; i < call.column_layers(); ++i) lanes[line][i].set(lane, lanes[line][i - 1][lane]);
  };
  repeat_lowest(line::pressure);
  for (int q = 0; q < quantity::count; ++q) {
    if (call.varies(q)) repeat_lowest(line::given + q);
  }
  if (call[Input::cloud_liquid_water]) repeat_lowest(line::liquid);
  lanes[line::interface][0].set(lane, column.interface(0));
  for (int i = column.layers; i <= call.column_layers(); ++i) lanes[line::interface][i].set(lane, column.interface(i));
  lanes[line::is_lowest][column.layers - 1].set(lane, 1);
  if (call.added_layers > 0 && column.has_thick_top()) split_top(call, lanes, lane);
  status.surface_below_levels = column.ends_far_above_ground();

  constexpr double trained_angle = 63.6122 * units::degree;
  const double zenith = std::abs(call[Input::zenith_angle](profile));  // its sign is only the side of the scan
  const double trained = zenith < trained_angle ? zenith : trained_angle;
  status.beyond_trained_angle = read_ground(call, profile, put) || zenith > trained_angle;
  put(scene::failed, 0);
  put(scene::altitude, call[Input::surface_altitude] ? call[Input::surface_altitude](profile) / 1000 : 0);
  put(scene::sine, sine(trained));
  put(scene::secant, 1 / cosine(trained));
  put(scene::stretch, cosine(trained) / cosine(zenith));
}

/// The lane of a profile that has failed is still computed, so it gets harmless air over land.
template <class T>
GEOKOS_INLINE void load_stand_in(const Call& call, const Lanes<T>& lanes, int lane) {
  const double spacing = 1e5 / call.column_layers();
  for (int i = 0; i <= call.column_layers(); ++i) {
    lanes[line::interface][i].set(lane, i * spacing);
    lanes[line::pressure][i].set(lane, (i + 0.5) * spacing);
    lanes[line::liquid][i].set(lane, 0);
    for (int q = 0; q < quantity::count; ++q)
      lanes[line::given + q][i].set(lane, q == quantity::temperature ? 250 : 1e-6);
  }
  lanes[line::is_lowest][call.column_layers() - 1].set(lane, 1);
  for (int which = 0; which < scene::count; ++which) {
    const bool is_one =
        which == ground::land || which == ground::cosine || which == scene::secant || which == scene::stretch;
    lanes.single(which).set(lane, which == scene::failed              ? NAN
                                  : which == ground::skin_temperature ? 250
                                  : is_one                            ? 1
                                                                      : 0);
  }
}

/// A grey cloud's top is shared between the interfaces around it. The lowest layer has one temperature, so a black
/// cloud at its bottom looks like one at its top.
template <class T>
GEOKOS_INLINE void place_grey_cloud(const Call& call, const Lanes<T>& lanes) {
  T top = 0;
  for (int lane = 0; lane < T::size; ++lane) top.set(lane, cloud_top_of(call, lanes.profile(lane)) * 0.01);
  lanes.single(scene::cloud_fraction) = lanes.read(call[Input::effective_cloud_fraction]);
  T from_above = 0, slope_from_above = 0;
  for (int i = 0; i < call.column_layers(); ++i) {
    const T upper = lanes[line::interface][i], lower = lanes[line::interface][i + 1];
    const auto is_lowest = lanes[line::is_lowest][i] > 0, is_inside = top >= upper && (top < lower || is_lowest);
    const T slope = select(is_inside && !is_lowest, 1 / (lower - upper), 0), to_lower = slope * (top - upper);
    lanes[line::cloud_share][i] = from_above + select(is_inside, 1 - to_lower, 0);
    lanes[line::share_by_top][i] = (slope_from_above - slope) / 100;
    from_above = to_lower, slope_from_above = slope;
  }
}

/// ODAS has no reference of its own, so this is that of the ODPS files, linear in ln p.
template <class T>
GEOKOS_INLINE void take_reference_ozone(const Call& call, const Lanes<T>& lanes) {
  const double *const nodes = call.model.row(climate::log_pressure), *const ozone = call.model.row(climate::reference +
                                                                                                   quantity::ozone);
  for (int lane = 0; lane < T::size; ++lane) {
    for (int i = 0, l = 0; i < call.column_layers(); ++i) {
      const double y = lanes[line::log_pressure][i][lane];
      while (l + 2 < call.model.climate_layers && nodes[l + 1] < y) ++l;
      const double share = (y - nodes[l]) / (nodes[l + 1] - nodes[l]);
      lanes[line::given + quantity::ozone][i].set(lane, ozone[l] + (share < 0   ? 0
                                                                    : share > 1 ? 1
                                                                                : share) *
                                                                       (ozone[l + 1] - ozone[l]));
    }
  }
}

template <class T>
GEOKOS_INLINE void convert_units(const Call& call, const Lanes<T>& lanes) {
  const int levels = call.column_layers();
  const Line<T> interfaces = lanes[line::interface], pressures = lanes[line::pressure];
  const Line<T> moist_per_dry = lanes[line::moist_per_dry];
  for (int i = 0; i <= levels; ++i) interfaces[i] *= 0.01;
  const T under_top = select(lanes.single(scene::is_split) > 0, interfaces[1 + call.added_layers], interfaces[1]);
  lanes.single(scene::share_above_top) =
      max(interfaces[0] - top_pressure, 0) / (under_top - min(interfaces[0], top_pressure));
  lanes.single(scene::surface_pressure) = interfaces[levels];
  interfaces[0] = min(interfaces[0], top_pressure);
  for (int i = 0; i < levels; ++i) {
    pressures[i] *= 0.01;
    moist_per_dry[i] = 1 / (1 - lanes[line::given + quantity::water][i]);
  }
  for (int i = 0; call.model.climate_layers > 0 && i < levels; ++i)
    lanes[line::log_pressure][i] = log_unchecked(pressures[i]);
  for (int q = quantity::water; q < quantity::count; ++q) {
    const Line<T> gas = lanes[line::given + q];
    const double scale = units_per_mass(q);
    for (int i = 0; call.varies(q) && i < levels; ++i) gas[i] *= scale * moist_per_dry[i];
  }
  const T path_per_pressure = (100 / standard_gravity) * lanes.single(scene::secant) * lanes.single(scene::stretch);
  for (int i = 0; call[Input::cloud_liquid_water] && i < levels; ++i)
    lanes[line::air_path][i] = (interfaces[i + 1] - interfaces[i]) * path_per_pressure;
}

template <class T>
GEOKOS_INLINE void take_in(const Call& call, const Lanes<T>& lanes) {
  lanes[line::is_lowest].fill(call.column_layers(), 0);
  lanes[line::scene].fill(scene::count, 0);
  const MaskOf<T> is_suspect = load_levels(call, lanes);
  for (int lane = 0; lane < T::size; ++lane) {
    const Column column(call, lanes.profile(lane));
    Status status = column.find_fault(is_suspect[lane]);
    status.fault == Fault::none ? load_column(call, lanes, lane, column, status) : load_stand_in(call, lanes, lane);
    if (lane < lanes.count) store_status(status, call.status(lanes.first + lane));
  }
  convert_units(call, lanes);
  if (call[Input::cloud_top_pressure]) place_grey_cloud(call, lanes);
  if (call.model.has_reference_ozone && !call.varies(quantity::ozone)) take_reference_ozone(call, lanes);
}

}  // namespace geokos::rtm::crtm
