#include <fmt/core.h>

#include <bit>

#include "zm_scheme.hpp"

namespace geokos::driver {
namespace {

constexpr std::size_t most_rows = 12;

std::string row_for(const Columns& input, const ColumnResults& results, std::size_t i, double rain) {
  const std::size_t column = results.columns.first + i;
  std::string name = input.names.empty() ? std::to_string(column) : input.names[column];
  std::ranges::replace_if(name, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  if (std::isnan(results.array("cape")[i])) return name + "\tfailed\n";
  const int top = results.array<int>("cloud_top_level")[i];
  const double mass_flux = results.array("cloud_base_mass_flux")[i];
  return fmt::format(
      "{}\t{:.0f}\t{:.0f}\t{}\t{:.4f}\t{}\n", name, results.array("cape")[i], results.array("lcl_pressure")[i] / 100,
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

std::string ZmScheme::explain(const SchemeStatus& status, std::size_t column) const {
  return zm::describe(std::bit_cast<zm::ColumnStatus>(status), column);
}

bool ZmScheme::summarises(const FieldInfo& result) const { return result.extent == Extent::column; }

void ZmScheme::add_to_summary(const Columns& input, const ColumnResults& results) {
  const double *cape = results.array("cape"), *mass_flux = results.array("cloud_base_mass_flux");
  const double* precipitation = results.array("surface_precipitation");
  if (precipitation == nullptr) precipitation = results.array("convective_precipitation");
  for (std::size_t i = 0; i < results.columns.count; ++i) {
    const double rain = precipitation[i] * day;  // [mm day-1]
    if (input.grid.columns <= most_rows) totals_.rows += row_for(input, results, i, rain);
    totals_.raised_values += results.statuses[i].adjusted_values;
    totals_.raised_columns += results.statuses[i].adjusted_values > 0 ? 1 : 0;
    if (std::isnan(cape[i])) continue;
    ++totals_.lifted;
    totals_.convecting += mass_flux[i] > 0 ? 1 : 0;
    totals_.largest_cape = std::max(totals_.largest_cape, cape[i]);
    if (std::isnan(rain)) continue;  // only its evaporation failed
    ++totals_.raining;
    totals_.rain += rain;
    totals_.largest_rain = std::max(totals_.largest_rain, rain);
  }
}

void ZmScheme::summarise(const Columns& input, const Ranks& ranks, Report& report) const {
  const double lifted = std::max(ranks.sum(totals_.lifted), 1.0), convecting = ranks.sum(totals_.convecting);
  const double raining = std::max(ranks.sum(totals_.raining), 1.0), mean_rain = ranks.sum(totals_.rain) / raining;
  const double largest_rain = ranks.max(totals_.largest_rain), largest_cape = ranks.max(totals_.largest_cape);
  const double raised_values = ranks.sum(totals_.raised_values), raised_columns = ranks.sum(totals_.raised_columns);

  report.summary += fmt::format(
      "{} of {} columns convect ({:.0f}%); CAPE up to {:.0f} J/kg; rain {:.2f} mm/day on average, up to {:.1f}\n",
      format_count(convecting), format_count(input.grid.columns), 100 * convecting / lifted, largest_cape, mean_rain,
      largest_rain);
  report.findings = {{"convecting_columns", convecting},
                     {"max_cape", largest_cape},
                     {"mean_rain_mm_per_day", mean_rain},
                     {"max_rain_mm_per_day", largest_rain},
                     {"raised_humidities", raised_values}};
  if (input.grid.columns > 0 && input.grid.columns <= most_rows)
    report.summary += column_table(gather_lines(ranks, totals_.rows, most_rows));
  if (raised_values > 0) {
    report.warnings.push_back(fmt::format("specific_humidity was raised to {} at {} levels in {} columns",
                                          zm::smallest_humidity, format_count(raised_values),
                                          format_count(raised_columns)));
  }
}

}  // namespace geokos::driver
