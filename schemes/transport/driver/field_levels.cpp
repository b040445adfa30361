#include "field_levels.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/io/hybrid.hpp"
#include "geokos/transport/levels.hpp"

namespace geokos::driver {
namespace {

bool are_alike(const transport::Levels& some, const transport::Levels& others) {
  const auto within = [](double limit) { return [limit](double x, double y) { return std::abs(x - y) <= limit; }; };
  return std::ranges::equal(some.a, others.a, within(0.1)) && std::ranges::equal(some.b, others.b, within(1e-6));
}

/// CAM labels its hybrid levels with pressures that they have only over the sea.
bool names_model_levels(const io::Gridded& field) {
  const io::Variable* level = io::coordinate_of(*field.stored().source, *field.level_dimension());
  return level != nullptr && io::standard_name_of(*level).find("hybrid_sigma") != std::string::npos;
}

}  // namespace

FieldLevels::FieldLevels(const io::Gridded& field, const io::WindowHeader& run)
    : air_(air_of(run)), count_(field.levels), is_from_ground_(field.starts_at_ground()) {
  naming(field.origin, [&] { find_places(field, !run.case_name.empty()); });
  if (layers_ && are_alike(*layers_, air_.levels)) layers_.reset();
}

void FieldLevels::find_places(const io::Gridded& field, bool is_test_case) {
  for (const io::LevelsOf what : {io::LevelsOf::interfaces, io::LevelsOf::layers}) {
    auto hybrid =
        io::find_hybrid_levels({field.stored().source}, what, *field.stored().source, *field.level_dimension());
    if (!hybrid) continue;
    is_from_ground_ = field.starts_at_ground(hybrid->starts_at_ground());
    if (hybrid->starts_at_ground()) hybrid->turn_over();
    const transport::Levels found{hybrid->a, hybrid->b};
    if (what == io::LevelsOf::layers && are_alike(found, transport::centres_between(air_.levels))) return;
    (what == io::LevelsOf::interfaces ? layers_ : points_) = found;
    return;
  }
  const bool is_like_run = count_ == air_.levels.count();
  const std::vector<double> none(count_), pressures = field.levels_in("Pa");
  std::vector<double> shares = field.levels_in("m");
  if (is_like_run && (names_model_levels(field) || (pressures.empty() && shares.empty()))) return;
  if (!field.has_vertical_levels())
    fail("it has the axis ", field.level_dimension()->name, "; expected dates or levels along it",
         io::advice_to_choose(*field.level_dimension()));
  for (double& share : shares)
    share = is_test_case ? transport::case_pressure_share(share) : transport::standard_pressure_share(share);
  if (shares.empty() && !field.level_values.empty() && std::ranges::max(field.level_values) <= 1.001)
    shares = field.level_values;
  if (!pressures.empty() || !shares.empty()) {
    points_ = pressures.empty() ? transport::Levels{none, shares} : transport::Levels{pressures, none};
    is_from_ground_ = points_->pressure(0, 1) > points_->pressure(count_ - 1, 1);
    if (is_from_ground_) points_ = {{points_->a.rbegin(), points_->a.rend()}, {points_->b.rbegin(), points_->b.rend()}};
  } else if (const auto published = atmosphere::published_levels(count_)) {
    layers_ = {published->a, published->b};
  } else {
    fail("it has ", count_, " levels, and does not say where they are; expected pressures, heights, hybrid ",
         "coefficients, or the run's own ", air_.levels.count());
  }
}

std::vector<double> FieldLevels::from_top(const std::vector<double>& values) const {
  std::vector<double> found;
  const std::size_t cells = values.size() / count_;
  for (std::size_t k = 0; k < count_; ++k) std::copy_n(&values[stored(k) * cells], cells, std::back_inserter(found));
  return found;
}

std::vector<double> FieldLevels::interpolate(const std::vector<double>& values, std::span<const double> air,
                                             const Share& share) const {
  const auto& places = layers_ ? layers_ : points_;
  return places ? transport::Air{share.own(air_.areas), air_.levels, air_.gravity}.interpolate(
                      *places, layers_.has_value(), from_top(values), air)
                : from_top(values);
}

std::vector<double> FieldLevels::spread(const std::vector<double>& amounts, std::span<const double> air,
                                        const Share& share) const {
  const auto& places = layers_ ? layers_ : points_;
  return places ? transport::Air{share.own(air_.areas), air_.levels, air_.gravity}.spread(*places, layers_.has_value(),
                                                                                          from_top(amounts), air)
                : from_top(amounts);
}

}  // namespace geokos::driver
