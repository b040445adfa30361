#pragma once
// How a file's stored numbers become values: CF 2.5.1 and 8.1, and the netCDF User Guide's attribute conventions.

#include <cmath>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// The type in which a file stores a variable's numbers.
struct NumberType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, real };
  Kind kind = Kind::real;
  std::size_t bytes = 8;
};

/// The packing and the missing values of one variable.
class Encoding {
 public:
  /// Takes from the variable the attributes that `decode` applies. A valid range of real numbers on packed integers is
  /// in unpacked units, as NCEP writes it; `has_real_range` says whether the range's attribute is of a real type.
  Encoding(Variable& variable, NumberType stored, bool has_real_range);

  /// Unpacks stored numbers, and gives NaN for each that is missing. Throws if an attribute made no sense.
  void decode(std::span<double> values) const;

 private:
  std::vector<double> take(Variable& variable, const char* name);
  [[nodiscard]] double as_stored(double value) const;
  void take_range(Variable& variable, bool is_unpacked);

  NumberType stored_;
  double unsigned_span_ = 0;  ///< what a negative number lacks, where `_Unsigned` says that there are none
  std::vector<double> missing_;
  double lowest_ = -HUGE_VAL, highest_ = HUGE_VAL;  ///< of stored numbers
  Conversion unpack_;
  std::string problem_;  ///< kept until the variable is read, so that one that is not needed stops nothing
};

}  // namespace geokos::io
