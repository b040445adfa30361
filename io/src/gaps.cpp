#include "geokos/io/gaps.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "geokos/core/error.hpp"

namespace geokos::io {

bool is_gap(double value, std::optional<double> missing_value) {
  if (!missing_value) return false;
  // The largest single, which GDAL uses, is a little larger than itself once it is printed.
  const double largest = FLT_MAX, nearest = std::clamp(*missing_value, -largest, largest);
  return value == *missing_value ||
         (std::abs(*missing_value) <= 1.000001 * largest && value == static_cast<float>(nearest));
}

std::optional<double> code_of_positions(std::optional<double> missing_value) {
  return missing_value && std::abs(*missing_value) >= 999 ? missing_value : std::nullopt;
}

bool is_undeclared_code(double value, std::optional<double> missing_value, Codes codes) {
  constexpr std::array usual{-9999.0, -32767.0, -32768.0, -99999.0, -999999.0, -2147483647.0, -2147483648.0};
  if (codes < Codes::values || std::abs(value) < 9999 || is_gap(value, missing_value)) return false;
  return std::ranges::count(usual, value) > 0 || std::abs(value) >= 1e30 ||
         (codes == Codes::heights && (value == 32767 || value == 65535 || value == 2147483647));
}

void refuse_code(const std::string& where, double value) {
  fail(where, " holds ", value, ", which looks like a code for no value; set input.missing_value to the file's code");
}

void mark_gaps(std::span<double> values, std::optional<double> missing_value, Codes codes, const std::string& where) {
  if (codes == Codes::none) return;
  for (double& value : values) {
    if (is_undeclared_code(value, missing_value, codes)) refuse_code(where, value);
    if (is_gap(value, missing_value)) value = NAN;
  }
}

}  // namespace geokos::io
