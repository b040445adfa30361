#include "self_check.hpp"

#include <algorithm>
#include <numbers>
#include <set>

namespace geokos::gravity {

std::vector<std::size_t> sample_stations(std::span<const Point> stations, const Columns& fields, std::size_t count) {
  count = std::min(count, stations.size());
  std::set<std::size_t> sample;
  const auto add_greatest = [&](const auto& value_at) {
    std::size_t best = 0;
    for (std::size_t i = 0; i < stations.size(); ++i) best = value_at(i) > value_at(best) ? i : best;
    if (sample.size() < count) sample.insert(best);
  };
  for (const double sign : {-1, 1}) {
    for (const int axis : {2, 0, 1}) add_greatest([&](std::size_t i) { return sign * stations[i].at(axis); });
  }
  for (const auto* field : {&fields.front(), &fields.back()})
    add_greatest([&](std::size_t i) { return std::isnan((*field)[i]) ? 0 : std::abs((*field)[i]); });
  // Stations are picked at multiples of the golden ratio, which cannot fall in step with any grid.
  for (double place = 0; sample.size() < count;) {
    place = std::fmod(place + std::numbers::phi, 1);
    sample.insert(static_cast<std::size_t>(place * static_cast<double>(stations.size())));
  }
  return {sample.begin(), sample.end()};
}

Components with_whole_groups(const Components& components) {
  Components all = components;
  for (const ComponentInfo& entry : all_components) {
    const bool is_kin = std::ranges::count(components, entry.group, [](Component c) { return info(c).group; }) > 0;
    if (is_kin && entry.component != Component::total_field_anomaly && std::ranges::count(all, entry.component) == 0)
      all.push_back(entry.component);
  }
  return all;
}

double largest_error(const Components& exact_components, const Columns& exact, const std::vector<std::size_t>& sample,
                     const Columns& fields, const Sharing& sharing) {
  std::array<double, group_units.size()> scales{};
  std::array<double, group_units.size()> errors{};
  for (std::size_t c = 0; c < exact.size(); ++c) {
    const auto group = static_cast<std::size_t>(info(exact_components[c]).group);
    for (const double value : exact[c]) scales.at(group) = std::fmax(scales.at(group), std::abs(value));
    if (c >= fields.size()) continue;
    for (const double value : fields[c]) scales.at(group) = std::fmax(scales.at(group), std::abs(value));
    for (std::size_t n = 0; n < sample.size(); ++n) {
      const double found = fields[c][sample[n]];
      const bool misplaced = std::isnan(found) != std::isnan(exact[c][n]);
      errors.at(group) = std::fmax(errors.at(group), misplaced ? HUGE_VAL : std::abs(found - exact[c][n]));
    }
  }
  double largest = 0;
  for (std::size_t group = 0; group < scales.size(); ++group) {
    const double error = sharing.max(errors.at(group));
    const double scale = sharing.max(scales.at(group));
    if (error > 0) largest = std::max(largest, error / scale);
  }
  return largest;
}

}  // namespace geokos::gravity
