#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string rule_of(const Tolerance& tolerance) {
  if (!tolerance.declared.empty()) return "within the method's tolerance";
  return tolerance.bitwise ? "bit for bit"
                           : fmt::format("within atol {:g} + rtol {:g}", tolerance.absolute, tolerance.relative);
}

std::string field_table(const std::vector<FieldComparison>& fields) {
  Rows rows{{"field", "values", "outside", "max abs", "max rel", "rms", "worst point"}};
  for (const FieldComparison& field : fields) {
    if (!field.problem.empty()) {
      rows.push_back({field.name, "-", "-", "-", "-", "-", field.problem});
      continue;
    }
    std::string worst;
    if (!field.worst_index.empty())
      worst = fmt::format(
          "{}: {}  ", io::format_shape(field.worst_index),
          field.worst_texts.empty() ? fmt::format("{} and {}", field.worst_a, field.worst_b) : field.worst_texts);
    if (field.nan_pairs > 0) worst += fmt::format("({} NaN in both)", format_count(field.nan_pairs));
    rows.push_back({field.name, format_count(field.values), format_count(field.outside),
                    fmt::format("{:.3g}", field.largest_absolute), fmt::format("{:.3g}", field.largest_relative),
                    fmt::format("{:.3g}", field.rms), worst});
  }
  return format_table(rows, "<>>>>><");
}

std::string flipped_line(const std::vector<std::size_t>& items) {
  if (items.empty()) return "";
  std::string list;
  for (std::size_t i = 0; i < std::min<std::size_t>(items.size(), 10); ++i)
    list += concat(i == 0 ? "" : ", ", items[i]);
  return fmt::format("  triggered on one side only, and left out of the table: {} ({}{})\n", format_count(items.size()),
                     list, items.size() > 10 ? ", ..." : "");
}

std::string verdict(const Comparison& comparison) {
  const auto differing =
      std::ranges::count_if(comparison.fields, [](const FieldComparison& field) { return !field.passed(); });
  if (comparison.passed()) {
    return fmt::format("{}: {} fields agree {}", comparison.tolerance.bitwise ? "IDENTICAL" : "AGREE",
                       comparison.fields.size(), rule_of(comparison.tolerance));
  }
  if (differing == 0 && comparison.flipped_items.empty()) return "DIFFERENT: there were no values to compare";
  return fmt::format(
      "DIFFERENT: {} of {} fields do not agree {}{}", differing, comparison.fields.size(),
      rule_of(comparison.tolerance),
      comparison.flipped_items.empty() ? "" : fmt::format("; flipped triggers: {}", comparison.flipped_items.size()));
}

std::string times_of(const RunRecord& run) {
  const Timings& time = run.timings;
  std::string text = "computed in " + format_seconds(time.compute);
  if (time.compute > 0)
    text += fmt::format(" ({} {} a second)", format_count(static_cast<double>(run.report.items) / time.compute),
                        run.item_name);
  text += fmt::format("; input {}, output {}", format_seconds(time.read), format_seconds(time.write));
  return time.transfer > 0 ? text + ", copies " + format_seconds(time.transfer) : text;
}

std::string bench_table(const BenchResult& result, const MachineLimits& limits) {
  const bool with_energy =
      std::ranges::any_of(result.rows, [](const BenchRow& row) { return !std::isnan(row.joules); });
  const std::string rate = result.item_name + "/s";
  Rows rows{{"", rate, "ns each", "bound", "reached", "against", "its " + rate, "ratio", with_energy ? "joules" : ""}};
  for (const BenchRow& row : result.rows) {
    const auto items = static_cast<double>(row.items);
    const double gain = row.baseline_seconds / row.seconds;
    const bool compared = !row.baseline.empty();
    const double bound = limits.seconds_for(row.least);
    rows.push_back(
        {row.name, format_count(items / row.seconds), fmt::format("{:.4g}", 1e9 * row.seconds / items),
         bound > 0 ? fmt::format("{:.4g}", 1e9 * bound) : "",
         bound > 0 ? fmt::format("{:.0f}%", 100 * bound * items / row.seconds) : "", row.baseline,
         compared ? format_count(items / row.baseline_seconds) : "",
         compared ? fmt::format("{:.2f}x {}", std::max(gain, 1 / gain), gain >= 1 ? "faster" : "slower") : "",
         with_energy ? fmt::format("{:.3g}", row.joules) : ""});
  }
  return format_table(rows, "<>>>><>>>");
}

}  // namespace

std::string as_text(const RunRecord& run) {
  std::string text = run.report.summary;
  for (const std::string& how : run.report.derived) text += "derived " + how + "\n";
  text += fmt::format("{}{}: {}", describe(run.execution), run.ranks > 1 ? concat(", ", run.ranks, " ranks") : "",
                      run.execution.is_simulated ? no_speed : times_of(run));
  for (const auto& path : run.exports) text += "\nwrote " + path.string();
  if (!run.output.empty()) return text + "\nwrote " + run.output.string() + "\n";
  return text + (run.exports.empty() ? "\nno file written; set output.file for one\n" : "\n");
}

std::string as_text(const Comparison& comparison) {
  std::string text = fmt::format("{} against {}\n{}{}", comparison.a, comparison.b, field_table(comparison.fields),
                                 flipped_line(comparison.flipped_items));
  for (const std::string& note : comparison.not_counted) text += fmt::format("  not counted: {}\n", note);
  if (const auto& worst = comparison.worst_item) {
    text += fmt::format("  the worst item is {}, at {}, in {}. To run it alone:\n    {}\n", worst->number, worst->place,
                        worst->field, worst->command);
  }
  return text + verdict(comparison) + "\n";
}

std::string as_text(const CheckRecord& check) {
  std::string text;
  for (const Comparison& comparison : check.comparisons) {
    // Tables of zeros are all alike, so only the first is shown.
    const bool repeats_the_first =
        &comparison != check.comparisons.data() && comparison.is_exact() && check.comparisons[0].is_exact();
    text += repeats_the_first ? fmt::format("{} against {}\n{}\n", comparison.a, comparison.b, verdict(comparison))
                              : as_text(comparison);
    text += "\n";
  }
  for (const std::string& name : check.not_in_reference) text += fmt::format("not in the reference: {}\n", name);
  for (const auto& [backend, reason] : check.not_run) text += fmt::format("not run: {}: {}\n", backend, reason);
  const auto failed =
      std::ranges::count_if(check.comparisons, [](const Comparison& comparison) { return !comparison.passed(); });
  if (!check.saved_reference.empty()) text += fmt::format("wrote {}\n", check.saved_reference);
  text += failed > 0 ? fmt::format("FAILED: {} of {} comparisons found differences", failed, check.comparisons.size())
          : check.comparisons.empty() ? "STORED: one run, which had nothing to be compared with"
                                      : fmt::format("PASSED: {} runs agree {}", check.runs.size(),
                                                    rule_of(check.comparisons.front().tolerance));
  if (check.failed_items > 0)
    text += fmt::format("; {} of {} {} failed to compute", format_count(check.failed_items), format_count(check.items),
                        check.item_name);
  if (!check.not_in_reference.empty())
    text += fmt::format("; the reference lacks {} of the results", check.not_in_reference.size());
  return text + "\n";
}

std::string as_text(const BenchRecord& bench) {
  std::string text = fmt::format("{} on {}\n", describe(bench.execution), bench.hardware);
  if (bench.execution.is_simulated) {
    for (const auto& [scheme, result] : bench.results)
      text += fmt::format("{}: {} cases ran\n", scheme->name, result.rows.size());
    return text + no_speed + "\n";
  }
  const MachineLimits& limits = bench.limits;
  if (!std::isnan(limits.bytes_per_second))
    text += fmt::format(
        "bounds, in ns, are from {}/s of memory, and {:.3g} operations a second in double or {:.3g} in single\n",
        format_bytes(limits.bytes_per_second), limits.double_operations_per_second,
        limits.single_operations_per_second);
  for (const auto& [scheme, result] : bench.results) {
    text += fmt::format("{}: {}\n{}", scheme->name, result.description, bench_table(result, limits));
    for (const std::string& note : result.notes) text += fmt::format("  {}\n", note);
  }
  return text;
}

}  // namespace geokos::driver
