// What the commands print: text for people, or one JSON object.
#pragma once

#include <iostream>
#include <variant>

#include "geokos/driver/comparison.hpp"
#include "geokos/driver/scheme.hpp"

namespace geokos::driver {

/// What `run` reports.
struct RunRecord {
  std::string scheme, item_name;
  Execution execution;
  int ranks;
  Report report;
  Timings timings;
  std::size_t peak_memory_bytes;
  std::filesystem::path output;
  std::vector<std::filesystem::path> exports{};
};

/// What `check` reports.
struct CheckRecord {
  std::vector<std::string> runs, digests;                    ///< each run, and a digest of its results
  std::vector<std::pair<std::string, std::string>> not_run;  ///< back ends, and why
  std::vector<std::string> not_in_reference;
  std::vector<Comparison> comparisons;
  std::size_t items = 0, failed_items = 0;  ///< of the first run
  std::string item_name;
  std::string saved_reference;  ///< empty unless one is stored

  [[nodiscard]] bool passed() const;
};

/// What `bench` reports.
struct BenchRecord {
  Execution execution;
  std::string hardware;
  std::vector<std::pair<const Scheme*, BenchResult>> results;
  MachineLimits limits{};
};

/// The members of a JSON object, in their order.
using Record = std::vector<std::pair<std::string, std::variant<bool, int, std::size_t, double, std::string,
                                                               std::vector<std::string>, std::vector<double>>>>;
/// How a run went, as the first members of its JSON object.
Record record_of(const Execution& execution);

/// In place of a time, in the simulator.
inline constexpr const char* no_speed = "no speed is given, since the simulator's says nothing of a card's";

std::string as_text(const RunRecord& run);
std::string as_text(const Comparison& comparison);
std::string as_text(const CheckRecord& check);
std::string as_text(const BenchRecord& bench);

/// JUnit's XML, with a suite for each comparison and a test for each field. `name` is the configuration's.
std::string as_junit(const CheckRecord& check, const std::string& name);
/// For a check that could not be made.
std::string error_as_junit(const std::string& message, const std::string& name);

std::string as_json(const RunRecord& run);
std::string as_json(const Comparison& comparison);
std::string as_json(const CheckRecord& check);
std::string as_json(const BenchRecord& bench);
std::string as_json(const Record& record);

void print(const auto& record, bool json) { std::cout << (json ? as_json(record) : as_text(record)); }

}  // namespace geokos::driver
