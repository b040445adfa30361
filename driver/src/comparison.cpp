#include "geokos/driver/comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "geokos/driver.hpp"
#include "geokos/io/strided.hpp"
#include "geokos/io/units.hpp"

namespace geokos::driver {
namespace {

/// The field among these that some scheme declares as its trigger; empty if there is none.
std::string_view trigger_among(const std::vector<std::string>& names) {
  for (const Scheme& scheme : program().schemes) {
    for (const FieldInfo& field : scheme.fields) {
      if (field.content == Content::trigger && std::ranges::count(names, field.name) > 0) return field.name;
    }
  }
  return {};
}

/// Calls visit(index, a, b) for each element of two variables of one shape.
void for_each_pair(const io::Source& a, const io::Source& b, std::string_view name, const auto& visit) {
  constexpr std::size_t slab = 1 << 18;
  const io::Variable& in_a = *a.header().find(name);
  const std::size_t total = io::element_count(in_a.shape());
  std::vector<double> values_a(std::min(slab, total));
  std::vector<double> values_b(values_a.size());
  for (std::size_t index = 0; index < total;) {
    stop_if_interrupted();
    for (const io::Box& box : io::boxes_covering(in_a.shape(), {index, std::min(slab, total - index)})) {
      a.read(in_a, box, values_a.data());
      b.read(*b.header().find(name), box, values_b.data());
      for (std::size_t i = 0, count = io::element_count(box.count); i < count; ++i)
        visit(index++, values_a[i], values_b[i]);
    }
  }
}

std::string find_problem(const io::Source& a, const io::Source& b, std::string_view name) {
  const io::Variable* in_a = a.header().find(name);
  const io::Variable* in_b = b.header().find(name);
  if (in_a == nullptr && in_b == nullptr) return "missing from both";
  if (in_a == nullptr || in_b == nullptr) return "missing from " + (in_a == nullptr ? a : b).origin();
  if (in_a->shape() != in_b->shape()) {
    return concat("shapes differ: ", io::format_shape(in_a->shape()), " and ", io::format_shape(in_b->shape()));
  }
  for (std::size_t axis = 0; axis < in_a->dimensions.size(); ++axis) {
    const std::string& along = in_a->dimensions[axis].name;
    const bool is_elsewhere = std::ranges::count(in_b->dimensions, along, &io::Dimension::name) > 0;
    if (!along.empty() && along != in_b->dimensions[axis].name && is_elsewhere)
      return concat("the axis '", along, "' is in different places");
  }
  const auto units_a = in_a->attributes.text("units");
  const auto units_b = in_b->attributes.text("units");
  if (units_a && units_b && !io::same_units(*units_a, *units_b))
    return concat("units differ: '", *units_a, "' and '", *units_b, "'");
  return "";
}

/// For each axis of a variable, what a step along it adds to the item's number. Empty if it is not given per item.
io::Shape item_steps(const io::Variable& variable, const io::Variable& per_item) {
  const io::Shape strides = io::c_order_strides(per_item.shape());
  io::Shape steps(variable.dimensions.size(), 0);
  std::size_t matched = 0;
  // Without names, a leading tracer axis is known by the rank.
  for (std::size_t axis = steps.size() == strides.size() + 2 ? 1 : 0; axis < steps.size() && matched < strides.size();
       ++axis) {
    const io::Dimension& wanted = per_item.dimensions[matched];
    if (variable.dimensions[axis].name == wanted.name && variable.dimensions[axis].size == wanted.size)
      steps[axis] = strides[matched++];
  }
  return matched == strides.size() ? steps : io::Shape{};
}

io::Shape unravel(std::size_t index, const io::Shape& shape) {
  io::Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return position;
}

class DifferenceCounts {
 public:
  DifferenceCounts(FieldComparison& field, const Tolerance& tolerance) : field_(field), tolerance_(tolerance) {}

  void add(std::size_t index, double a, double b) {
    ++field_.values;
    if (std::isnan(a) && std::isnan(b)) {
      ++field_.nan_pairs;
      return;
    }
    if (std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b)) return;
    const bool finite = std::isfinite(a) && std::isfinite(b);
    const double difference = finite ? std::abs(a - b) : HUGE_VAL;
    const double excess = finite ? difference - (tolerance_.absolute + tolerance_.relative * std::abs(b)) : HUGE_VAL;
    if (tolerance_.bitwise || excess > 0) ++field_.outside;
    field_.largest_absolute = std::max(field_.largest_absolute, difference);
    if (difference > 0)
      field_.largest_relative = std::max(field_.largest_relative, finite ? difference / std::abs(b) : HUGE_VAL);
    squares_ += difference * difference;
    if (excess <= worst_excess_) return;
    worst_excess_ = excess;
    worst_ = index;
    field_.worst_a = a;
    field_.worst_b = b;
  }

  void finish(const io::Shape& shape) {
    if (squares_ > 0) field_.rms = std::sqrt(squares_ / static_cast<double>(field_.values - field_.nan_pairs));
    if (worst_excess_ > -HUGE_VAL) field_.worst_index = unravel(worst_, shape.empty() ? io::Shape(1, 1) : shape);
  }

 private:
  FieldComparison& field_;
  const Tolerance& tolerance_;
  double squares_ = 0;
  double worst_excess_ = -HUGE_VAL;
  std::size_t worst_ = 0;
};

FieldComparison compare_field(const io::Source& a, const io::Source& b, const std::string& name,
                              std::string_view trigger, const Comparison& whole) {
  FieldComparison field;
  field.name = name;
  field.problem = find_problem(a, b, name);
  if (!field.problem.empty()) return field;

  const io::Variable& variable = *a.header().find(name);
  const io::Shape shape = variable.shape();
  const io::Shape steps = whole.flipped_items.empty() ? io::Shape{} : item_steps(variable, *a.header().find(trigger));
  const auto is_flipped = [&](std::size_t index) {
    std::size_t item = 0;
    for (std::size_t axis = steps.size(); axis-- > 0; index /= shape[axis]) item += index % shape[axis] * steps[axis];
    return !steps.empty() && std::ranges::binary_search(whole.flipped_items, item);
  };
  Tolerance tolerance = whole.tolerance;
  if (tolerance.declared.contains(name)) tolerance.absolute = tolerance.declared.at(name);
  DifferenceCounts counts(field, tolerance);
  for_each_pair(a, b, name, [&](std::size_t index, double value_a, double value_b) {
    if (!is_flipped(index)) counts.add(index, value_a, value_b);
  });
  counts.finish(shape);
  return field;
}

}  // namespace

bool Comparison::compared_nothing() const {
  return std::ranges::all_of(fields, [](const FieldComparison& field) { return field.values == field.nan_pairs; });
}

bool Comparison::passed() const {
  return flipped_items.empty() && !compared_nothing() && std::ranges::all_of(fields, &FieldComparison::passed);
}

bool Comparison::is_exact() const {
  return passed() &&
         std::ranges::all_of(fields, [](const FieldComparison& field) { return field.worst_index.empty(); });
}

std::vector<std::string> variable_names(const io::Header& header) {
  std::vector<std::string> names(header.variables.size());
  std::ranges::transform(header.variables, names.begin(), &io::Variable::name);
  return names;
}

Comparison compare(const io::Source& a, const io::Source& b, const std::vector<std::string>& fields,
                   const Tolerance& tolerance) {
  Comparison comparison{a.origin(), b.origin(), tolerance, {}, {}};
  const std::string_view trigger = trigger_among(fields);
  if (!trigger.empty() && find_problem(a, b, trigger).empty()) {
    for_each_pair(a, b, trigger, [&](std::size_t item, double on_a, double on_b) {
      if ((on_a == 0 && on_b == 1) || (on_a == 1 && on_b == 0)) comparison.flipped_items.push_back(item);
    });
  }
  for (const std::string& name : fields) comparison.fields.push_back(compare_field(a, b, name, trigger, comparison));
  return comparison;
}

}  // namespace geokos::driver
