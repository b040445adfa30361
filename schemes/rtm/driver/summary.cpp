#include "summary.hpp"

#include <fmt/core.h>

namespace geokos::driver {

void RtmSummary::add(ItemRange profiles, const rtm::Status* statuses, std::span<const double> brightness_temperatures) {
  for (std::size_t i = 0; i < profiles.count; ++i) {
    for (std::size_t n = 0; n < flagged.size(); ++n) flagged.at(n) += statuses[i].*flag_infos.at(n).member ? 1 : 0;
    if (statuses[i].fault != rtm::Fault::none) failures.add([&] { return describe(statuses[i], profiles.first + i); });
  }
  for (const double temperature : brightness_temperatures) {
    coldest = std::min(coldest, temperature);
    warmest = std::max(warmest, temperature);
  }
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
  return report;
}

}  // namespace geokos::driver
