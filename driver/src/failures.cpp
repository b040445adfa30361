#include "geokos/driver/failures.hpp"

#include "geokos/driver.hpp"

namespace geokos::driver {

constexpr std::size_t most_messages = 10;

std::vector<std::string> gather_lines(const Ranks& ranks, const std::string& own, std::size_t most) {
  std::vector<std::string> lines;
  for (int rank = 0; rank < ranks.size() && lines.size() < most; ++rank) {
    const std::string text = ranks.broadcast(own, rank);
    for (const std::string_view line : io::split(text, "\n")) {
      if (lines.size() < most) lines.emplace_back(line);
    }
  }
  return lines;
}

void Failures::add(const std::function<std::string()>& describe) {
  if (++count_ <= most_messages) lines_ += describe() + '\n';
}

void Failures::report(const Ranks& ranks, const std::string& origin, std::string_view item_name, Report& report) const {
  const double failed = ranks.sum(count_);
  report.failed_items = static_cast<std::size_t>(failed);
  if (failed == 0) return;
  for (const std::string& message : gather_lines(ranks, lines_, most_messages))
    report.warnings.push_back(concat(origin, ": ", message));
  report.warnings.push_back(concat(format_count(failed), " of ", format_count(static_cast<double>(report.items)), " ",
                                   item_name, " failed; 'status' in the results says which and why"));
}

}  // namespace geokos::driver
