#include <fmt/core.h>

#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

/// A name from a user's file may hold any bytes, so all but plain ASCII is replaced.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"\n").find(c) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c >= ' ' && c <= '~' ? c : '?');
  }
  return safe;
}

struct TestCase {
  std::string name;
  std::string_view outcome{};  ///< "failure", "error" or "skipped"; empty for a pass
  std::string message{};
};

std::string test_suite(const std::string& name, const std::vector<TestCase>& cases, const std::string& output = "") {
  const auto count = [&](std::string_view outcome) { return std::ranges::count(cases, outcome, &TestCase::outcome); };
  std::string xml = fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}">)",
                                escaped(name), cases.size(), count("failure"), count("error"), count("skipped"));
  for (const TestCase& test : cases) {
    const std::string outcome =
        test.outcome.empty() ? "" : fmt::format(R"(<{} message="{}"/>)", test.outcome, escaped(test.message));
    xml += fmt::format("\n    <testcase classname=\"{}\" name=\"{}\">{}</testcase>", escaped(name), escaped(test.name),
                       outcome);
  }
  return xml + fmt::format("\n    <system-out>{}</system-out>\n  </testsuite>\n", escaped(output));
}

std::string document(const std::string& suites) {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n" + suites + "</testsuites>\n";
}

std::vector<TestCase> cases_of(const Comparison& comparison) {
  const std::string advice =
      comparison.worst_item ? "; to run the worst item alone: " + comparison.worst_item->command : "";
  std::vector<TestCase> cases;
  for (const FieldComparison& field : comparison.fields) {
    const std::string counts =
        fmt::format("{} of {} values differ, by up to {:.3g}", field.outside, field.values, field.largest_absolute);
    cases.push_back(
        {field.name, field.passed() ? "" : "failure", field.problem.empty() ? counts + advice : field.problem});
  }
  if (!comparison.flipped_items.empty())
    cases.push_back(
        {"(triggers)", "failure", concat(comparison.flipped_items.size(), " are on one side only", advice)});
  if (comparison.compared_nothing()) cases.push_back({"(values)", "failure", "there were none to compare"});
  return cases;
}

}  // namespace

std::string as_junit(const CheckRecord& check, const std::string& name) {
  std::vector<TestCase> runs;
  runs.reserve(check.runs.size());
  for (const std::string& run : check.runs) runs.push_back({run});
  for (const auto& [backend, reason] : check.not_run) runs.push_back({backend, "skipped", reason});
  for (const std::string& field : check.not_in_reference) runs.push_back({field, "skipped", "not in the reference"});
  std::string suites = test_suite(name, runs, as_text(check));
  for (const Comparison& comparison : check.comparisons)
    suites += test_suite(concat(name, ": ", comparison.a, " against ", comparison.b), cases_of(comparison));
  return document(suites);
}

std::string error_as_junit(const std::string& message, const std::string& name) {
  return document(test_suite(name, {{"check", "error", message}}));
}

}  // namespace geokos::driver
