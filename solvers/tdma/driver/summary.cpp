#include "summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace geokos::driver {

void TdmaSummary::add_statuses(ItemRange systems, const tdma::Status* statuses) {
  for (std::size_t i = 0; i < systems.count; ++i) {
    ++counts.at(static_cast<std::size_t>(statuses[i]));
    if (!is_failure(statuses[i])) continue;
    failures.add([&] { return concat("system ", systems.first + i, " ", describe_failure(statuses[i])); });
  }
}

void TdmaSummary::add_unknowns(std::span<const double> unknowns) {
  for (const double x : unknowns) largest_unknown = std::max(largest_unknown, std::abs(x));
}

Report TdmaSummary::report(const SystemsInput& input, const Ranks& ranks, const std::string& title) const {
  Report report;
  auto totals = counts;
  ranks.sum(totals);
  for (const tdma::Status status : tdma::all_statuses)
    report.findings.push_back({std::string(name(status)), totals.at(static_cast<std::size_t>(status))});
  const double plain = totals[0], pivoted = totals[1];
  const double pinned = totals[static_cast<std::size_t>(tdma::Status::pinned)];
  const double largest = ranks.max(largest_unknown);
  const double bytes = ranks.max(static_cast<double>(traffic.bytes));
  const double messages = ranks.max(static_cast<double>(traffic.messages));
  const auto gathered = static_cast<double>(traffic.gathered_systems);
  report.findings.insert(report.findings.end(), {{"max_abs_solution", largest},
                                                 {"bytes_sent", bytes},
                                                 {"messages_sent", messages},
                                                 {"gathered_systems", gathered}});
  report.items = input.systems();
  const std::string systems = format_count(input.systems());
  report.summary = fmt::format("{}\n{} of {} systems solved, {} of them with pivoting; |x| up to {:.6g}\n", title,
                               format_count(plain + pivoted + pinned), systems, format_count(pivoted), largest);
  if (pinned > 0)
    report.summary += fmt::format("{} were singular, and have a last unknown of 0\n", format_count(pinned));
  if (messages > 0) {
    report.summary += fmt::format("a rank sent up to {} in {} messages; {} systems were gathered on one rank\n",
                                  format_bytes(bytes), format_count(messages), format_count(gathered));
  }

  const std::string& origin = input.source().origin();
  if (!advice.empty()) report.warnings.push_back(advice);
  if (const double lost = ranks.sum(beyond_single); lost > 0) {
    report.warnings.push_back(
        fmt::format("{}: {} values are beyond the range of single precision, and became infinite or lost digits",
                    origin, format_count(lost)));
  }
  failures.report(ranks, origin, "systems", report);
  return report;
}

}  // namespace geokos::driver
