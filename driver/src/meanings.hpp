#pragma once
// What attributes say of a result's numbers, by the CF conventions.

#include "geokos/io/dataset.hpp"

namespace geokos::driver {

/// The attributes of a variable or of a whole dataset, on one side of a comparison.
struct Described {
  const io::Attributes& attributes;
  bool may_lack;  ///< another program's file need not say all that a result of geokos does
};

/// How two sets of attributes differ, each as a phrase.
struct AttributeDifferences {
  std::vector<std::string> of_meaning, others;
};
AttributeDifferences compare_attributes(const Described& a, const Described& b);

/// The variables that say where and when a variable's values are.
std::vector<std::string> coordinates_of(const io::Variable& variable, const io::Header& header);

/// Whether its values are times, flags or integers, to which no tolerance applies.
bool is_exact(const io::Variable& variable, const io::Header& header);

}  // namespace geokos::driver
