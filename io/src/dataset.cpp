#include "geokos/io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/core/error.hpp"
#include "geokos/io/items.hpp"

namespace geokos::io {
namespace {

Box whole(const Variable& variable) { return {Shape(variable.dimensions.size(), 0), variable.shape()}; }

std::size_t offset_of(const Box& box, const Shape& strides) {
  return std::inner_product(box.start.begin(), box.start.end(), strides.begin(), std::size_t{0});
}

}  // namespace

std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::size_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count))
      fail("an array of shape ", format_shape(shape), " is too large to address");
  }
  return count;
}

std::string format_shape(const Shape& shape) {
  std::string text;
  for (const std::size_t size : shape) text += concat(text.empty() ? "" : ", ", size);
  return "(" + text + ")";
}

std::optional<std::string> Attributes::text(std::string_view name) const {
  const auto entry = find(name);
  if (entry == end() || !std::holds_alternative<std::string>(entry->second)) return std::nullopt;
  return std::get<std::string>(entry->second);
}

std::vector<double> Attributes::numbers(std::string_view name) const {
  const auto entry = find(name);
  if (entry == end() || std::holds_alternative<std::string>(entry->second)) return {};
  return std::get<std::vector<double>>(entry->second);
}

Shape Variable::shape() const {
  Shape sizes(dimensions.size());
  std::ranges::transform(dimensions, sizes.begin(), &Dimension::size);
  return sizes;
}

const Variable* Header::find(std::string_view name) const {
  const auto variable = std::ranges::find(variables, name, &Variable::name);
  return variable == variables.end() ? nullptr : &*variable;
}

std::vector<double> Source::read_all(const Variable& variable) const {
  std::vector<double> values(element_count(variable.shape()));
  if (!values.empty()) read(variable, whole(variable), values.data());
  return values;
}

void Sink::write_all(const Variable& variable, const std::vector<double>& values) {
  if (!values.empty()) write(variable, whole(variable), values.data());
}

MemoryDataset::MemoryDataset(std::string origin, Header header)
    : origin_(std::move(origin)), header_(std::move(header)) {
  for (const Variable& variable : header_.variables)
    values_[variable.name].assign(element_count(variable.shape()), NAN);
}

void MemoryDataset::add(Variable variable, std::vector<double> values) {
  if (values.size() != element_count(variable.shape())) {
    fail(origin_, ": ", variable.name, " has ", values.size(), " values; expected the shape ",
         format_shape(variable.shape()));
  }
  values_[variable.name] = std::move(values);
  header_.variables.push_back(std::move(variable));
}

void MemoryDataset::read(const Variable& variable, const Box& box, double* values) const {
  const Shape strides = c_order_strides(variable.shape());
  copy_strided(box.count, values_.at(variable.name).data() + offset_of(box, strides), strides, values,
               c_order_strides(box.count));
}

void MemoryDataset::write(const Variable& variable, const Box& box, const double* values) {
  const Shape strides = c_order_strides(variable.shape());
  copy_strided(box.count, values, c_order_strides(box.count),
               values_.at(variable.name).data() + offset_of(box, strides), strides);
}

}  // namespace geokos::io
