#pragma once

#include "geokos/io/dataset.hpp"

namespace geokos::driver {

/// Values agree if their bits do, or else if |a - b| <= absolute + relative |b|. NaN agrees with NaN alone.
struct Tolerance {
  bool bitwise = true;
  double relative = 0;
  double absolute = 0;
  std::map<std::string, double> declared{};  ///< a method's own absolute tolerance for each field
};

/// How one variable differs between two results.
struct FieldComparison {
  std::string name;
  std::string problem;        ///< why the values were not compared: missing, or of another shape or units
  std::size_t values = 0;     ///< compared
  std::size_t outside = 0;    ///< of the tolerance
  std::size_t nan_pairs = 0;  ///< NaN on both sides
  double largest_absolute = 0, largest_relative = 0, rms = 0;
  io::Shape worst_index;  ///< of the point furthest beyond, or nearest to, its tolerance; empty if all are equal
  double worst_a = 0, worst_b = 0;

  [[nodiscard]] bool passed() const { return problem.empty() && outside == 0; }
};

/// How two results differ, variable by variable.
struct Comparison {
  std::string a, b;
  Tolerance tolerance;
  std::vector<FieldComparison> fields;
  /// Items whose trigger differs. All their results differ, so they are counted here and left out of the fields.
  std::vector<std::size_t> flipped_items;

  [[nodiscard]] bool compared_nothing() const;
  [[nodiscard]] bool passed() const;
  /// Whether it passed without needing its tolerance.
  [[nodiscard]] bool is_exact() const;
};

std::vector<std::string> variable_names(const io::Header& header);

/// Reads a slab at a time, so files of any size can be compared.
Comparison compare(const io::Source& a, const io::Source& b, const std::vector<std::string>& fields,
                   const Tolerance& tolerance);

}  // namespace geokos::driver
