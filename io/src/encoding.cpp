#include "geokos/io/encoding.hpp"

#include <algorithm>
#include <limits>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// What netCDF holds where nothing was written. Bytes have no such value.
double default_fill(NumberType type) {
  if (type.kind == NumberType::Kind::real) return 9.9692099683868690e+36;
  if (type.bytes == 1) return NAN;
  const double span = std::ldexp(1, 8 * static_cast<int>(type.bytes));
  return type.kind == NumberType::Kind::unsigned_integer ? span - 1 : 1 - span / 2;
}

/// Counting is vectorised and writes nothing, and most values are sound.
void blank_where(std::span<double> values, const auto& is_missing) {
  if (std::ranges::count_if(values, is_missing) > 0) std::ranges::replace_if(values, is_missing, double{NAN});
}

}  // namespace

Encoding::Encoding(Variable& variable, NumberType stored, bool has_real_range) : stored_(stored) {
  const bool is_real = stored.kind == NumberType::Kind::real;
  variable.is_single = is_real && stored.bytes == 4;
  if (stored.kind == NumberType::Kind::signed_integer && to_lower(variable.text("_Unsigned")) == "true")
    unsigned_span_ = std::ldexp(1, 8 * static_cast<int>(stored.bytes));
  variable.attributes.erase("_Unsigned");

  for (const double scale : take(variable, "scale_factor")) unpack_.scale = scale;
  for (const double offset : take(variable, "add_offset")) unpack_.offset = offset;

  if (!is_real && unpack_.is_identity()) variable.integer_bytes = static_cast<int>(stored.bytes);

  missing_ = take(variable, "_FillValue");
  if (missing_.empty()) missing_.push_back(default_fill(stored));
  for (const double value : take(variable, "missing_value")) missing_.push_back(value);
  for (double& value : missing_) value = as_stored(value);
  std::erase_if(missing_, [](double value) { return std::isnan(value); });

  // An axis has no missing values, and its stated range is often that of another convention for longitudes.
  if (!variable.is_axis()) take_range(variable, has_real_range && !is_real && !unpack_.is_identity());
}

std::vector<double> Encoding::take(Variable& variable, const char* name) {
  std::vector<double> numbers = variable.attributes.numbers(name);
  const std::string text = variable.text(name);
  for (const std::string_view word : split(text, " ,[]")) {
    const std::optional<double> number = to_lower(word) == "nan" ? NAN : parse_number(word);
    if (number) {
      numbers.push_back(*number);
    } else if (!std::string_view(name).starts_with("valid")) {  // a range in words is only a remark
      problem_ = concat(variable.name, "'s ", name, " is text, ", quote(text), "; expected a number");
    }
  }
  variable.attributes.erase(name);
  return numbers;
}

/// An attribute may be of a wider type than its variable.
double Encoding::as_stored(double value) const {
  const bool is_single = stored_.kind == NumberType::Kind::real && stored_.bytes == 4;
  if (is_single && std::abs(value) <= std::numeric_limits<float>::max()) return static_cast<float>(value);
  return value < 0 ? value + unsigned_span_ : value;
}

void Encoding::take_range(Variable& variable, bool is_unpacked) {
  const auto stored = [&](double value) { return is_unpacked ? value : as_stored(value); };
  for (const double value : take(variable, "valid_min")) lowest_ = stored(value);
  for (const double value : take(variable, "valid_max")) highest_ = stored(value);
  if (const std::vector<double> range = take(variable, "valid_range"); range.size() == 2)
    std::tie(lowest_, highest_) = std::minmax({stored(range[0]), stored(range[1])});
  if (!is_unpacked) return;
  const auto packed = [&](double value) { return std::round((value - unpack_.offset) / unpack_.scale); };
  std::tie(lowest_, highest_) = std::minmax({packed(lowest_), packed(highest_)});
}

void Encoding::decode(std::span<double> values) const {
  if (!problem_.empty()) fail(problem_);
  if (unsigned_span_ > 0) {
    for (double& value : values) value += value < 0 ? unsigned_span_ : 0;
  }
  for (const double missing : missing_) blank_where(values, [=](double value) { return value == missing; });
  if (std::isfinite(lowest_)) blank_where(values, [lowest = lowest_](double value) { return value < lowest; });
  if (std::isfinite(highest_)) blank_where(values, [highest = highest_](double value) { return value > highest; });
  if (!unpack_.is_identity()) std::ranges::transform(values, values.begin(), unpack_);
}

}  // namespace geokos::io
