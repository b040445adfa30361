#pragma once

#include "geokos/io/dataset.hpp"
#include "geokos/io/verbatim.hpp"

namespace geokos::driver {

/// Values agree if their bits do, or else if |a - b| <= absolute + relative |b|. NaN agrees with NaN alone.
/// Times, flags and integers get no tolerance.
struct Tolerance {
  bool bitwise = true;
  double relative = 0;
  double absolute = 0;
  std::map<std::string, double> declared{};  ///< a method's own absolute tolerance for each field
};

/// How one variable differs between two results.
struct FieldComparison {
  std::string name;
  std::string problem;        ///< why the values were not compared: missing, or of another shape or meaning
  std::size_t values = 0;     ///< compared
  std::size_t outside = 0;    ///< of the tolerance
  std::size_t nan_pairs = 0;  ///< NaN on both sides
  double largest_absolute = 0, largest_relative = 0, rms = 0;
  io::Shape worst_index;  ///< of the point furthest beyond, or nearest to, its tolerance; empty if all are equal
  double worst_a = 0, worst_b = 0;
  std::string worst_texts{};  ///< in their place, for values that a double cannot hold
  double largest_value = 0;   ///< in size, of those that differ
  bool is_coordinate = false;

  [[nodiscard]] bool passed() const { return problem.empty() && outside == 0; }
};

/// The item that differs most, for the size of its field.
struct WorstItem {
  std::size_t number;
  std::string field, place;
  std::string command{};  ///< that runs it alone
};

/// How two results differ, variable by variable.
struct Comparison {
  std::string a, b;
  Tolerance tolerance;
  std::vector<FieldComparison> fields;
  /// Items whose trigger differs. All their results differ, so they are counted here and left out of the fields.
  std::vector<std::size_t> flipped_items;
  std::vector<std::string> not_counted{};  ///< what differs or is missing, but does not change a meaning
  std::optional<WorstItem> worst_item{};

  [[nodiscard]] bool compared_nothing() const;
  [[nodiscard]] bool passed() const;
  /// Whether it passed without needing its tolerance.
  [[nodiscard]] bool is_exact() const;
};

std::vector<std::string> variable_names(const io::Header& header);

/// Reads a slab at a time, so files of any size can be compared. It adds the fields' coordinates, and the attributes of
/// the whole that give meaning.
Comparison compare(const io::Source& a, const io::Source& b, const std::vector<std::string>& fields,
                   const Tolerance& tolerance);

/// For an array that is not plain numbers in one file at least. Null stands for one that is not such an array.
FieldComparison compare_verbatim(const std::string& name, const io::Verbatim* a, const io::Verbatim* b);

}  // namespace geokos::driver
