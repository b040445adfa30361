#include <nlohmann/json.hpp>

#include <cmath>

#include "geokos/driver/reports.hpp"

namespace geokos::driver {
namespace {

using Json = nlohmann::ordered_json;

/// Names from a user's file may not be valid UTF-8. Numbers that are not finite become null.
std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

/// NaN, which becomes null, in the simulator.
double measured(const Execution& execution, double value) { return execution.is_simulated ? NAN : value; }

Json to_json(const FieldComparison& field) {
  Json json{{"name", field.name}, {"passed", field.passed()}};
  if (!field.problem.empty()) {
    json["problem"] = field.problem;
    return json;
  }
  json.update({{"values", field.values},
               {"outside", field.outside},
               {"nan_pairs", field.nan_pairs},
               {"max_abs", field.largest_absolute},
               {"max_rel", field.largest_relative},
               {"rms", field.rms}});
  if (!field.worst_index.empty())
    json["worst"] = {{"index", field.worst_index}, {"a", field.worst_a}, {"b", field.worst_b}};
  if (!field.worst_texts.empty()) json["worst"]["text"] = field.worst_texts;
  return json;
}

Json to_json(const Comparison& comparison) {
  Json json{{"a", comparison.a},
            {"b", comparison.b},
            {"passed", comparison.passed()},
            {"bitwise", comparison.tolerance.bitwise},
            {"rtol", comparison.tolerance.relative},
            {"atol", comparison.tolerance.absolute},
            {"flipped_items", comparison.flipped_items},
            {"not_counted", comparison.not_counted},
            {"fields", Json::array()}};
  if (const auto& worst = comparison.worst_item)
    json["worst_item"] = {{"item", worst->number}, {"field", worst->field}, {"command", worst->command}};
  if (!comparison.tolerance.declared.empty()) json["declared_atol"] = comparison.tolerance.declared;
  for (const FieldComparison& field : comparison.fields) json["fields"].push_back(to_json(field));
  return json;
}

Json to_object(const Record& record) {
  Json json = Json::object();
  for (const auto& member : record) std::visit([&](const auto& value) { json[member.first] = value; }, member.second);
  return json;
}

}  // namespace

std::string as_json(const RunRecord& run) {
  Json json{{"scheme", run.scheme}};
  json.update(to_object(record_of(run.execution)));
  json.update({{"ranks", run.ranks},
               {"precision", run.report.precision},
               {"items", run.report.items},
               {"failed_items", run.report.failed_items},
               {"compute_seconds", measured(run.execution, run.timings.compute)},
               {"read_seconds", measured(run.execution, run.timings.read)},
               {"write_seconds", measured(run.execution, run.timings.write)},
               {"transfer_seconds", measured(run.execution, run.timings.transfer)},
               {"peak_memory_bytes", run.peak_memory_bytes},
               {"output", run.output.empty() ? Json() : Json(run.output.string())},
               {"warnings", run.report.warnings}});
  if (!run.report.derived.empty()) json["derived"] = run.report.derived;
  if (!run.report.method.empty()) json["method"] = run.report.method;
  for (const Finding& finding : run.report.findings) json["summary"][finding.key] = finding.value;
  return dump(json);
}

std::string as_json(const Comparison& comparison) { return dump(to_json(comparison)); }

std::string as_json(const CheckRecord& check) {
  Json json{{"passed", check.passed()},
            {"items", check.items},
            {"failed_items", check.failed_items},
            {"saved_reference", check.saved_reference.empty() ? Json() : Json(check.saved_reference)},
            {"runs", check.runs},
            {"digests", check.digests},
            {"not_run", to_object({check.not_run.begin(), check.not_run.end()})},
            {"not_in_reference", check.not_in_reference},
            {"comparisons", Json::array()}};
  for (const Comparison& comparison : check.comparisons) json["comparisons"].push_back(to_json(comparison));
  return dump(json);
}

std::string as_json(const BenchRecord& bench) {
  Json json = to_object(record_of(bench.execution));
  json["hardware"] = bench.hardware;
  for (const auto& [scheme, result] : bench.results) {
    for (const BenchRow& row : result.rows) {
      const double items = measured(bench.execution, static_cast<double>(row.items));
      const double bound = bench.limits.seconds_for(row.least);
      json["results"].push_back({{"scheme", scheme->name},
                                 {"name", row.name},
                                 {"input", result.description},
                                 {"item_name", result.item_name},
                                 {"items", row.items},
                                 {"seconds", measured(bench.execution, row.seconds)},
                                 {"items_per_second", items / row.seconds},
                                 {"bound_items_per_second", measured(bench.execution, 1 / bound)},
                                 {"least_bytes", row.least.bytes},
                                 {"least_operations", row.least.operations},
                                 {"precision", row.least.is_single ? "single" : "double"},
                                 {"baseline", row.baseline.empty() ? Json() : Json(row.baseline)},
                                 {"baseline_items_per_second", items / row.baseline_seconds},
                                 {"joules", row.joules}});
    }
    for (const std::string& note : result.notes) json["notes"].push_back(note);
  }
  return dump(json);
}

Record record_of(const Execution& execution) {
  return {{"backend", std::string(name(execution.backend))},
          {"launch", std::string(name(execution.shape))},
          {"threads", execution.threads},
          {"simulated", execution.is_simulated}};
}

std::string as_json(const Record& record) { return dump(to_object(record)); }

}  // namespace geokos::driver
