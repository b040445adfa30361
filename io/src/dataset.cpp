#include "geokos/io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/core/error.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/strided.hpp"
#include "geokos/io/text.hpp"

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

Shape unravel(std::size_t index, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return position;
}

std::string format_shape(const Shape& shape) {
  std::string text;
  for (const std::size_t size : shape) text += concat(text.empty() ? "" : ", ", size);
  return "(" + text + ")";
}

std::string format_dimensions(const std::vector<Dimension>& dimensions) {
  std::string text;
  for (const auto& [name, size] : dimensions)
    text += concat(text.empty() ? "" : ", ", name, name.empty() ? "" : "=", size);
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

Shape shape_of(const std::vector<Dimension>& dimensions) {
  Shape sizes(dimensions.size());
  std::ranges::transform(dimensions, sizes.begin(), &Dimension::size);
  return sizes;
}

Variable described(std::string_view name, std::vector<Dimension> dimensions, std::string_view units,
                   std::string_view long_name, Storage storage) {
  return {std::string(name),
          std::move(dimensions),
          {{"units", std::string(units)}, {"long_name", std::string(long_name)}},
          storage};
}

void set_flags(Variable& variable, std::span<const std::string_view> names) {
  std::vector<double> values(names.size());
  std::iota(values.begin(), values.end(), 0);
  variable.attributes["flag_values"] = values;
  variable.attributes["flag_meanings"] = join({names.begin(), names.end()}, " ");
}

void check_names_differ(const std::string& origin, const Header& results) {
  for (const Variable& variable : results.variables) {
    if (results.find(variable.name) != &variable)
      fail(origin, ": its coordinate '", variable.name, "' has the name of a result; expected another name");
  }
}

const Variable* Header::find(std::string_view name) const {
  const auto variable = std::ranges::find(variables, name, &Variable::name);
  return variable == variables.end() ? nullptr : &*variable;
}

void Source::read_remainders(const Variable& /*variable*/, const Box& box, double* remainders) const {
  std::fill_n(remainders, element_count(box.count), 0);
}

std::vector<double> Source::read_all(const Variable& variable) const {
  const std::size_t count = element_count(variable.shape());
  require_memory(2.0 * sizeof(double) * static_cast<double>(count), concat(origin(), ": ", variable.name));
  std::vector<double> values(count);
  if (!values.empty()) read(variable, whole(variable), values.data());
  return values;
}

Conversion Source::conversion_to(std::string_view units, const Variable& variable, std::string_view implied) const {
  const std::string stated = variable.text("units");
  if (stated.empty() && implied.empty())
    fail(origin(), ": ", variable.name, " has no units; expected ", convertible_units(units),
         ", in its attribute units");
  const auto found = conversion(stated.empty() ? implied : stated, units);
  if (!found)
    fail(origin(), ": ", variable.name, " has the units ", quote(stated), "; expected ", convertible_units(units));
  return *found;
}

const Variable& require_input(const Source& source, std::string_view ours, const std::string& theirs) {
  if (const Variable* variable = source.header().find(theirs)) return *variable;
  const auto is_in_group = [&](const Variable& other) { return other.name.ends_with("/" + theirs); };
  const std::vector<Variable>& all = source.header().variables;
  if (std::ranges::count_if(all, is_in_group) == 1) return *std::ranges::find_if(all, is_in_group);
  if (std::ranges::count(source.header().left_out, theirs) > 0)
    fail(source.origin(), ": ", theirs, " holds text or compound values; expected real numbers");
  std::string present;
  for (const Variable& other : source.header().variables) {
    if (present.size() < 300) present += concat(present.empty() ? "" : ", ", other.name);
  }
  fail(source.origin(), ": no variable '", theirs, "' among ", present.empty() ? "its none" : present,
       present.size() < 300 ? "" : ", ...", "; give the file's name for ", ours, " in [input.variables]");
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
