#include "summary.hpp"

#include <fmt/core.h>

namespace geokos::driver {

void RtmSummary::add(ItemRange profiles, const BatchLayout& layout, const std::byte* output) {
  const auto values = [&](std::string_view name) {
    const BatchLayout::Array* array = layout.find(name);
    return std::span(layout.values<const double>(output, name), array == nullptr ? 0 : profiles.count * array->each());
  };
  const auto* const statuses = layout.values<const rtm::Status>(output, "status");
  for (std::size_t i = 0; i < profiles.count; ++i) {
    for (std::size_t n = 0; n < flagged.size(); ++n) flagged.at(n) += statuses[i].*flag_infos.at(n).member ? 1 : 0;
    if (statuses[i].fault != rtm::Fault::none) failures.add([&] { return describe(statuses[i], profiles.first + i); });
  }
  for (const double temperature : values("brightness_temperature")) {
    coldest = std::min(coldest, temperature);
    warmest = std::max(warmest, temperature);
  }
  for (const double departure : values("departure")) {
    if (std::isnan(departure)) continue;
    observations += 1;
    largest_departure = std::max(largest_departure, std::abs(departure));
  }
  for (const double steps : values("iterations")) {
    if (std::isnan(steps)) continue;
    retrieved += 1;
    most_steps = std::max(most_steps, steps);
  }
  not_converged += static_cast<double>(std::ranges::count(values("not_converged"), 1));
}

void RtmSummary::report_observations(const std::string& origin, const Ranks& ranks, Report& report) const {
  const double count = ranks.sum(observations), largest = ranks.max(largest_departure);
  const double profiles = ranks.sum(retrieved), steps = ranks.max(most_steps), unfinished = ranks.sum(not_converged);
  if (count > 0) {
    report.findings.insert(report.findings.end(), {{"observations", count}, {"max_departure", largest}});
    report.summary +=
        fmt::format("{} observations, up to {:.2f} K from the computed values\n", format_count(count), largest);
  }
  if (profiles == 0) return;
  report.findings.insert(report.findings.end(), {{"max_iterations", steps}, {"not_converged", unfinished}});
  report.summary += fmt::format("retrieved in up to {} steps\n", steps);
  if (unfinished == 0) return;
  report.warnings.push_back(
      fmt::format("{}: {} of {} retrievals have not converged; 'not_converged' in the results says which", origin,
                  format_count(unfinished), format_count(profiles)));
}

Report RtmSummary::report(const std::string& title, const std::string& origin, std::size_t profiles,
                          const Ranks& ranks) const {
  Report report;
  const auto all = static_cast<double>(profiles);
  const double least = ranks.min(coldest);
  const double greatest = ranks.max(warmest);
  report.items = profiles;
  failures.report(ranks, origin, "profiles", report);
  const auto lost = static_cast<double>(report.failed_items);
  report.findings = {{"computed_profiles", all - lost},
                     {"min_brightness_temperature", least},
                     {"max_brightness_temperature", greatest}};
  report.summary =
      fmt::format("{}\n{} of {} profiles computed{}\n", title, format_count(all - lost), format_count(all),
                  all > lost ? fmt::format("; brightness temperatures from {:.2f} to {:.2f} K", least, greatest) : "");
  for (std::size_t n = 0; n < flagged.size(); ++n) {
    const double count = ranks.sum(flagged.at(n));
    report.findings.push_back({std::string(flag_infos.at(n).name), count});
    if (count == 0) continue;
    report.warnings.push_back(fmt::format("{}: {} of {} profiles are {}; '{}' in the results says which", origin,
                                          format_count(count), format_count(all), flag_infos.at(n).meaning,
                                          flag_infos.at(n).name));
  }
  report_observations(origin, ranks, report);
  return report;
}

}  // namespace geokos::driver
