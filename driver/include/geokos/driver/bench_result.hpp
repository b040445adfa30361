#pragma once
// What a benchmark finds, in plain values.

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

namespace geokos::driver {

/// Which cases a benchmark times, and how often.
struct Turns {
  int repeats;
  std::function<void()> checkpoint = [] {};  ///< called between runs; may throw
  std::string only{};                        ///< the name of the one case to time; empty for all

  [[nodiscard]] bool wants(std::string_view name) const { return only.empty() || only == name; }
};

/// The least work for one item. An operation is an add, a multiply, a multiply-add or a comparison; a division or a
/// root counts 10.
struct Work {
  double bytes = 0, operations = 0;
  bool is_single = false;
};

/// The rates that this machine can reach, from which a benchmark's bound follows.
struct MachineLimits {
  double bytes_per_second = NAN, double_operations_per_second = NAN, single_operations_per_second = NAN;

  /// The time below which this machine cannot do the work.
  [[nodiscard]] double seconds_for(const Work& work) const {
    return std::max(work.bytes / bytes_per_second,
                    work.operations / (work.is_single ? single_operations_per_second : double_operations_per_second));
  }
};

/// One timed case of a benchmark. Its time is NaN if it was not wanted.
struct BenchRow {
  std::string name;
  std::size_t items;
  double seconds;
  std::string baseline{};  ///< what it is compared with, if anything
  double baseline_seconds = NAN;
  double joules = NAN;  ///< of one run, where the device can tell
  Work least{};         ///< all zero if it is not known
};

/// All that one scheme's benchmark found.
struct BenchResult {
  std::string item_name;  ///< what the rows count: "columns"
  std::string description;
  std::vector<BenchRow> rows{};
  std::vector<std::string> notes{};  ///< what could not be measured, and why
};

}  // namespace geokos::driver
