#include "ascent.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

/// [Pa] How far a balloon sinks in a downdraught, or its sensor wavers.
constexpr double largest_reversal = 500;

bool is_blank(const SoundingReport& report) { return std::isnan(report.temperature) && std::isnan(report.dew_point); }

/// Pressures are rounded to 0.1 hPa, so two rows can share one.
void fill_blanks(SoundingReport& first, const SoundingReport& second) {
  for (const auto member : {&SoundingReport::height, &SoundingReport::temperature, &SoundingReport::dew_point,
                            &SoundingReport::eastward_wind, &SoundingReport::northward_wind}) {
    if (std::isnan(first.*member)) first.*member = second.*member;
  }
}

}  // namespace

Sounding Ascent::in_order() const {
  Sounding sounding{title_, {}, {}, fault_};
  if (!fault_.empty() || rows_.empty()) return sounding;
  std::vector<SoundingReport>& kept = sounding.reports;
  const bool go_down = rows_.back().report.pressure > rows_.front().report.pressure;
  const auto pressure_reversal = [&](const SoundingReport& report) {
    return kept.empty() ? -1 : (report.pressure - kept.back().pressure) * (go_down ? -1 : 1);
  };
  std::vector<const Row*> dropped;
  for (const Row& row : rows_) {
    // Archives list a standard level that lies below the ground on either side of the ground's own row.
    while (!is_blank(row.report) && pressure_reversal(row.report) > 0 && is_blank(kept.back())) kept.pop_back();
    const double back = pressure_reversal(row.report);
    if (back < 0) {
      kept.push_back(row.report);
    } else if (back == 0) {
      fill_blanks(kept.back(), row.report);
    } else if (is_blank(row.report)) {
      continue;
    } else if (back <= largest_reversal) {
      dropped.push_back(&row);
    } else {
      return {title_,
              {},
              {},
              concat(row.place, ": PRES ", go_down ? "falls" : "rises", " from ", kept.back().pressure / 100, " to ",
                     row.report.pressure / 100, " hPa; expected the rows to keep their direction")};
    }
  }
  if (!dropped.empty()) {
    sounding.warnings.push_back(
        concat(dropped[0]->place, ": the pressure turns back a little, so this row is dropped",
               dropped.size() > 1 ? concat(", and ", dropped.size() - 1, " more like it") : ""));
  }
  if (go_down) std::ranges::reverse(kept);
  return sounding;
}

}  // namespace geokos::io
