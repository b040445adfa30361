#pragma once
// What a benchmark finds, in plain values.

#include <cmath>
#include <string>
#include <vector>

namespace geokos::app {

struct BenchRow {
  std::string name;
  std::size_t items;
  double seconds;
  std::string baseline{};  ///< what it is compared with, if anything
  double baseline_seconds = NAN;
  double joules = NAN;  ///< of one run, where the device can tell
};

struct BenchResult {
  std::string item_name;  ///< what the rows count: "columns"
  std::string description;
  std::vector<BenchRow> rows{};
  std::vector<std::string> notes{};  ///< what could not be measured, and why
};

}  // namespace geokos::app
