#include "unknowns.hpp"

#include "regulariser.hpp"

namespace geokos::gravity {
namespace {

template <class Value>
std::vector<Value> expand(const char* name, const std::vector<Value>& values, std::size_t cells,
                          std::size_t per_cell = 1) {
  if (values.size() != 1 && values.size() != cells && values.size() != cells * per_cell)
    fail("the inversion's ", name, " has ", values.size(), " values; expected 1 or ", cells,
         per_cell > 1 ? ", or three times that" : "");
  std::vector<Value> all(cells * per_cell);
  for (std::size_t n = 0; n < all.size(); ++n) all[n] = values[n % values.size()];
  return all;
}

void check_settings(const InversionSettings& settings) {
  const auto require = [](std::string_view name, double value, double low, double high) {
    if (!(value >= low && value <= high))
      fail("the inversion's ", name, " is ", value, "; expected ", low, " to ", high);
  };
  require("depth_exponent", settings.depth_exponent.value_or(0), 0, 10);
  require("beta", settings.beta.value_or(1), 1e-100, 1e100);
  for (const double length : settings.smoothness_by_axis.value_or(Point{settings.smoothness}))
    require("smoothness", length, 0, 1e3);
  for (const double p : settings.norms) require("norm", p, 0, 2);
  InversionSettings::for_each(
      settings, [&](const KeyInfo& key, double value) { require(key.name, value, key.lowest, key.highest); });
  if (settings.focusing > 0 && std::ranges::min(settings.norms) < 2)
    fail("the inversion has both focusing and norms under 2; expected one of them");
  if (settings.depth_exponent && settings.weighting != Weighting::depth)
    fail("the inversion has a depth_exponent, but its weighting is by sensitivity; expected one of them");
}

std::vector<Point> magnetizations_of(Property property, const Point& field) {
  if (property == Property::density) return {Point{}};
  if (property == Property::magnetization) return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  if (const double strength = std::hypot(field[0], field[1], field[2]); !(strength > 0 && strength < HUGE_VAL))
    fail("an inversion for susceptibility needs the main field's inclination, declination and field_strength");
  return {{induced_magnetization(1, field[0]), induced_magnetization(1, field[1]), induced_magnetization(1, field[2])}};
}

/// `is_undefined_inside` says that the observed field is.
void remove_air(const Model& model, const InversionSettings& settings, std::span<const Point> stations,
                std::span<const double> depths, bool is_undefined_inside, std::vector<std::uint8_t>& active) {
  naming("the topography", [&] { check(settings.topography); });
  const std::vector<double> under_ground =
      settings.topography.empty() ? std::vector<double>{} : depths_below(model, settings.topography);
  // Cells only approximate the ground, so some that count as rock reach above a station, which would lose its datum.
  const bool has_ground = settings.below_stations || !settings.topography.empty();
  const auto is_occupied = has_ground && is_undefined_inside ? cells_with_stations(model, stations)
                                                             : std::vector<std::uint8_t>(active.size());
  for (std::size_t i = 0; i < active.size(); ++i) {
    if ((settings.below_stations && depths[i] <= 0) || (!under_ground.empty() && under_ground[i] < 0) ||
        is_occupied[i] != 0)
      active[i] = 0;
  }
}

}  // namespace

Unknowns::Unknowns(const Model& model, const InversionSettings& settings, const Request& request,
                   std::span<const Point> stations, std::span<const double> depths)
    : property(settings.property_for(request.components)),
      active(expand("active", settings.active.empty() ? std::vector<std::uint8_t>{1} : settings.active, depths.size())),
      reference(expand("reference", settings.reference, cells(), values_per_cell(property))),
      lower(expand("lower", settings.lower, cells(), values_per_cell(property))),
      upper(expand("upper", settings.upper, cells(), values_per_cell(property))) {
  check_settings(settings);
  for (const Component component : request.components) {
    if (is_magnetic(component) == (property == Property::density))
      fail("the inversion is for ", name(property), ", but ", info(component).name,
           is_magnetic(component) ? " is magnetic" : " is not magnetic");
  }
  magnetizations = magnetizations_of(property, settings.inducing_field);
  remove_air(model, settings, stations, depths, property != Property::density && request.directions.empty(), active);
  const auto fixed = expand("fixed", settings.fixed.empty() ? std::vector<std::uint8_t>{0} : settings.fixed, cells());
  for (std::size_t n = 0; n < reference.size(); ++n) {
    const std::size_t i = n % cells();
    if (active[i] == 0) reference[n] = 0;
    if (active[i] == 0 || fixed[i] != 0) lower[n] = upper[n] = reference[n];
    if (!std::isfinite(reference[n]))
      fail("the inversion's reference ", name(property), " of cell ", i, " is ", reference[n],
           "; expected a finite number");
    if (!(lower[n] <= upper[n] && lower[n] < HUGE_VAL && upper[n] > -HUGE_VAL))
      fail("the inversion's bounds on cell ", i, " are ", lower[n], " and ", upper[n], "; expected lower <= upper");
  }
  if (active_count() == 0) fail("the inversion has no active cell");
}

void Unknowns::store(const std::vector<double>& values, Inversion& result) const {
  result.active = active;
  if (property == Property::density) {
    result.density = values;
    return;
  }
  if (property == Property::susceptibility) result.susceptibility = values;
  result.magnetization.resize(cells());
  for (std::size_t n = 0; n < values.size(); ++n) {
    for (int axis = 0; axis < 3; ++axis)
      result.magnetization[n % cells()].at(axis) += values[n] * magnetizations[n / cells()].at(axis);
  }
}

void check_observations(const Observations& observed, const Components& components, std::size_t stations) {
  for (const auto* table : {&observed.values, &observed.uncertainties}) {
    const auto is_short = [&](const std::vector<double>& column) { return column.size() != stations; };
    if (table->size() != components.size() || std::ranges::any_of(*table, is_short))
      fail("geokos::gravity::invert: expected values and uncertainties of ", components.size(), " components at ",
           stations, " stations");
  }
  if (stations == 0) fail("the inversion has no stations");
  for (std::size_t c = 0; c < components.size(); ++c) {
    const std::string_view name = info(components[c]).name;
    for (std::size_t i = 0; i < stations; ++i) {
      const double value = observed.values[c][i];
      const double uncertainty = observed.uncertainties[c][i];
      if (std::isinf(value) || (!std::isnan(value) && !(uncertainty > 0))) {
        fail("station ", i, ": ", name, " is ", value, " with an uncertainty of ", uncertainty,
             "; expected a finite value and an uncertainty above 0");
      }
    }
  }
}

}  // namespace geokos::gravity
