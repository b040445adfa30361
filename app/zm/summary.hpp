#pragma once

#include <span>

#include "columns.hpp"
#include "failures.hpp"
#include "geokos/zm/status.hpp"

namespace geokos::app {

/// A batch's results on the host.
struct BatchResults {
  const BatchLayout& layout;
  ItemRange columns;
  const std::byte* output;

  template <class Value>
  [[nodiscard]] const Value* array(const std::string& key) const {
    return reinterpret_cast<const Value*>(output + layout.arrays.at(key).offset);
  }

  /// Each column's first fault in any process.
  [[nodiscard]] std::vector<zm::ColumnStatus> statuses() const;
};

/// What a run found, gathered batch by batch.
class ZmSummary {
 public:
  /// The optional results that `add` reads.
  static std::set<std::string> needed_fields();

  void add(const Columns& input, const BatchResults& results, std::span<const zm::ColumnStatus> statuses);
  /// Collective.
  [[nodiscard]] Report report(const Columns& input, const Ranks& ranks, const std::string& title) const;

 private:
  Failures failures_;
  double raised_values_ = 0, raised_columns_ = 0;
  double lifted_ = 0, convecting_ = 0, raining_ = 0, total_rain_ = 0, largest_rain_ = 0, largest_cape_ = 0;
  std::string rows_;  ///< a line each, whose cells are separated by tabs
};

}  // namespace geokos::app
