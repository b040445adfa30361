#pragma once

#include "geokos/driver/scheme.hpp"

namespace geokos::driver {

/// Collective: the first `most` lines of all ranks' texts, in the ranks' order.
std::vector<std::string> gather_lines(const Ranks& ranks, const std::string& own, std::size_t most);

/// The items of one rank that failed, with why the first few did.
class Failures {
 public:
  void add(const std::function<std::string()>& describe);
  /// Collective. Gives a report that has its `items` its `failed_items`, and the warnings about them.
  void report(const Ranks& ranks, const std::string& origin, std::string_view item_name, Report& report) const;

 private:
  double count_ = 0;
  std::string lines_;
};

}  // namespace geokos::driver
