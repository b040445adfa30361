#include "summary.hpp"

#include <fmt/core.h>

#include <cmath>

#include "geokos/io/text.hpp"
#include "geokos/zm/info.hpp"
#include "terminal.hpp"

namespace geokos::app {
namespace {

constexpr std::size_t most_rows = 12;
constexpr double seconds_per_day = 86'400;  // so a flux in kg m-2 s-1 becomes mm a day

std::string row_for(const Columns& input, const BatchResults& results, std::size_t i, double rain) {
  const std::size_t column = results.columns.first + i;
  std::string name = input.names.empty() ? std::to_string(column) : input.names[column];
  std::ranges::replace_if(name, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  if (std::isnan(results.array<double>("cape")[i])) return name + "\tfailed\n";
  const int top = results.array<int>("cloud_top_level")[i];
  const double mass_flux = results.array<double>("cloud_base_mass_flux")[i];
  return fmt::format(
      "{}\t{:.0f}\t{:.0f}\t{}\t{:.4f}\t{}\n", name, results.array<double>("cape")[i],
      results.array<double>("lcl_pressure")[i] / 100,
      mass_flux > 0 ? fmt::format("{:.0f}", input.sample(zm::info::pressure, {column, 1}).at(top) / 100) : "-",
      mass_flux, std::isnan(rain) ? "failed" : fmt::format("{:.1f}", rain));
}

std::string column_table(const std::vector<std::string>& lines) {
  std::vector<std::vector<std::string>> rows{{"column", "CAPE", "LCL", "cloud top", "mass flux", "rain"},
                                             {"", "J/kg", "hPa", "hPa", "kg/m2/s", "mm/day"}};
  for (const std::string& line : lines) {
    const auto cells = io::split(line, "\t");
    rows.emplace_back(cells.begin(), cells.end());
  }
  return format_table(rows, "<>>>>>");
}

}  // namespace

std::vector<zm::ColumnStatus> BatchResults::statuses() const {
  std::vector<zm::ColumnStatus> merged;
  for (const Process process : layout.processes) {
    const auto* status = array<zm::ColumnStatus>(FieldUse{zm::info::status, Element::status, process, false}.key());
    if (merged.empty()) merged.assign(status, status + columns.count);
    for (std::size_t i = 0; i < columns.count; ++i) {
      if (merged[i].fault == zm::Fault::none && status[i].fault != zm::Fault::none) merged[i] = status[i];
    }
  }
  return merged;
}

std::set<std::string> ZmSummary::needed_fields() { return {"cape", "lcl_pressure", "cloud_base_mass_flux"}; }

void ZmSummary::add(const Columns& input, const BatchResults& results, std::span<const zm::ColumnStatus> statuses) {
  const auto* cape = results.array<double>("cape");
  const auto* mass_flux = results.array<double>("cloud_base_mass_flux");
  const auto* precipitation = results.array<double>(
      results.layout.processes.contains(Process::evaporation) ? "surface_precipitation" : "convective_precipitation");
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    const std::size_t column = results.columns.first + i;
    const double rain = precipitation[i] * seconds_per_day;
    if (input.grid.columns <= most_rows) rows_ += row_for(input, results, i, rain);
    if (statuses[i].fault != zm::Fault::none) {
      const auto unread = input.faults.find(column);
      failures_.add([&] {
        return unread == input.faults.end() ? zm::describe(statuses[i], column)
                                            : concat("column ", column, ": ", unread->second);
      });
    }
    raised_values_ += statuses[i].raised_humidities;
    raised_columns_ += statuses[i].raised_humidities > 0 ? 1 : 0;
    if (std::isnan(cape[i])) continue;
    ++lifted_;
    convecting_ += mass_flux[i] > 0 ? 1 : 0;
    largest_cape_ = std::max(largest_cape_, cape[i]);
    if (std::isnan(rain)) continue;  // only its evaporation failed
    ++raining_;
    total_rain_ += rain;
    largest_rain_ = std::max(largest_rain_, rain);
  }
}

Report ZmSummary::report(const Columns& input, const Ranks& ranks, const std::string& title) const {
  const double lifted = std::max(ranks.sum(lifted_), 1.0);
  const double convecting = ranks.sum(convecting_);
  const double mean_rain = ranks.sum(total_rain_) / std::max(ranks.sum(raining_), 1.0);
  const double largest_rain = ranks.max(largest_rain_);
  const double largest_cape = ranks.max(largest_cape_);
  const double raised_values = ranks.sum(raised_values_);
  const double raised_columns = ranks.sum(raised_columns_);

  Report report{
      .items = input.grid.columns,
      .summary = fmt::format("{}\n{} of {} columns convect ({:.0f}%); CAPE up to {:.0f} J/kg; rain {:.2f} mm/day on "
                             "average, up to {:.1f}\n",
                             title, format_count(convecting), format_count(static_cast<double>(input.grid.columns)),
                             100 * convecting / lifted, largest_cape, mean_rain, largest_rain),
      .findings = {{"convecting_columns", convecting},
                   {"max_cape", largest_cape},
                   {"mean_rain_mm_per_day", mean_rain},
                   {"max_rain_mm_per_day", largest_rain},
                   {"raised_humidities", raised_values}},
      .warnings = input.warnings,
      .derived = input.derived};
  if (input.grid.columns > 0 && input.grid.columns <= most_rows)
    report.summary += column_table(gather_lines(ranks, rows_, most_rows));
  const auto of_values = input.warnings_of_values ? input.warnings_of_values() : std::vector<std::string>();
  std::ranges::copy(gather_lines(ranks, io::join(of_values, "\n") + '\n', 2), std::back_inserter(report.warnings));
  if (raised_values > 0) {
    report.warnings.push_back(fmt::format("specific_humidity was raised to {} at {} levels in {} columns",
                                          zm::smallest_humidity, format_count(raised_values),
                                          format_count(raised_columns)));
  }
  failures_.report(ranks, input.origin, "columns", report);
  return report;
}

}  // namespace geokos::app
