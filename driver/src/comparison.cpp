#include "geokos/driver/comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "geokos/driver.hpp"
#include "geokos/io/strided.hpp"
#include "meanings.hpp"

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

/// Calls visit(index, a, b, rest) for each element of two variables of one shape. `rest` is what a - b lacks of the
/// difference of two 64-bit integers.
void for_each_pair(const io::Source& a, const io::Source& b, std::string_view name, const auto& visit) {
  constexpr std::size_t slab = 1 << 18;
  const io::Variable &in_a = *a.header().find(name), &in_b = *b.header().find(name);
  const std::size_t total = io::element_count(in_a.shape());
  const bool has_rests = in_a.integer_bytes == 8 || in_b.integer_bytes == 8;
  std::vector<double> values_a(std::min(slab, total)), values_b(values_a.size());
  std::vector<double> rests_a(has_rests ? values_a.size() : 0), rests_b(rests_a.size());
  for (std::size_t index = 0; index < total;) {
    stop_if_interrupted();
    for (const io::Box& box : io::boxes_covering(in_a.shape(), {index, std::min(slab, total - index)})) {
      a.read(in_a, box, values_a.data());
      b.read(in_b, box, values_b.data());
      if (has_rests) a.read_remainders(in_a, box, rests_a.data());
      if (has_rests) b.read_remainders(in_b, box, rests_b.data());
      for (std::size_t i = 0, count = io::element_count(box.count); i < count; ++i)
        visit(index++, values_a[i], values_b[i], has_rests ? rests_a[i] - rests_b[i] : 0);
    }
  }
}

/// A result of geokos has them, and so has a GRIB file, whose attributes the reader supplies.
bool has_attributes_from_geokos(const io::Source& source) {
  const auto is_from_grib = [](const io::Variable& variable) { return variable.attributes.contains("GRIB_paramId"); };
  const auto& header = source.header();
  return header.attributes.contains("geokos_scheme") || std::ranges::any_of(header.variables, is_from_grib);
}

/// Of a variable that both have, or without a name of the whole.
AttributeDifferences attribute_differences(const io::Source& a, const io::Source& b, std::string_view name = "") {
  const auto described = [&](const io::Source& own, const io::Source& other) {
    return Described{name.empty() ? own.header().attributes : own.header().find(name)->attributes,
                     !has_attributes_from_geokos(own) && has_attributes_from_geokos(other)};
  };
  return compare_attributes(described(a, b), described(b, a));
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
  return io::join(attribute_differences(a, b, name).of_meaning, "; ");
}

/// For each axis of a variable, what a step along it adds to the item's number. Empty if it is not given per item.
io::Shape item_steps(const io::Variable& variable, const std::vector<io::Dimension>& items) {
  const io::Shape strides = io::c_order_strides(io::shape_of(items));
  io::Shape steps(variable.dimensions.size(), 0);
  std::size_t matched = 0;
  // Without names, a leading tracer axis is known by the rank.
  const bool skips_first = steps.size() == strides.size() + 2 && variable.dimensions[0].name.empty();
  for (std::size_t axis = skips_first ? 1 : 0; axis < steps.size() && matched < strides.size(); ++axis) {
    const io::Dimension& wanted = items[matched];
    if (variable.dimensions[axis].name == wanted.name && variable.dimensions[axis].size == wanted.size)
      steps[axis] = strides[matched++];
  }
  return matched == strides.size() ? steps : io::Shape{};
}

class DifferenceCounts {
 public:
  DifferenceCounts(FieldComparison& field, const Tolerance& tolerance) : field_(field), tolerance_(tolerance) {}

  void add(std::size_t index, double a, double b, double rest) {
    ++field_.values;
    // As doubles, the 64-bit integers near a fill value are taken for it.
    if (std::isnan(a) && std::isnan(b) && rest == 0) {
      ++field_.nan_pairs;
      return;
    }
    if (std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) && rest == 0) return;
    const bool finite = std::isfinite(a) && std::isfinite(b);
    const double difference = finite ? std::abs(a - b + rest) : HUGE_VAL;
    const double excess = finite ? difference - (tolerance_.absolute + tolerance_.relative * std::abs(b)) : HUGE_VAL;
    if (tolerance_.bitwise || excess > 0) ++field_.outside;
    field_.largest_absolute = std::max(field_.largest_absolute, difference);
    if (difference > 0)
      field_.largest_relative = std::max(field_.largest_relative, finite ? difference / std::abs(b) : HUGE_VAL);
    if (finite) field_.largest_value = std::max({field_.largest_value, std::abs(a), std::abs(b)});
    squares_ += difference * difference;
    if (excess <= worst_excess_) return;
    worst_excess_ = excess;
    worst_ = index;
    field_.worst_a = a;
    field_.worst_b = b;
    if (rest != 0 && finite) field_.worst_texts = concat("whole numbers that are ", difference, " apart");
  }

  void finish(const io::Shape& shape) {
    if (squares_ > 0) field_.rms = std::sqrt(squares_ / static_cast<double>(field_.values - field_.nan_pairs));
    if (worst_excess_ > -HUGE_VAL) field_.worst_index = io::unravel(worst_, shape.empty() ? io::Shape(1, 1) : shape);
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
  const io::Shape steps =
      whole.flipped_items.empty() ? io::Shape{} : item_steps(variable, a.header().find(trigger)->dimensions);
  const auto is_flipped = [&](std::size_t index) {
    std::size_t item = 0;
    for (std::size_t axis = steps.size(); axis-- > 0; index /= shape[axis]) item += index % shape[axis] * steps[axis];
    return !steps.empty() && std::ranges::binary_search(whole.flipped_items, item);
  };
  Tolerance tolerance = whole.tolerance;
  if (tolerance.declared.contains(name)) tolerance.absolute = tolerance.declared.at(name);
  if (is_exact(variable, a.header()) || is_exact(*b.header().find(name), b.header()))
    tolerance.absolute = tolerance.relative = 0;
  DifferenceCounts counts(field, tolerance);
  for_each_pair(a, b, name, [&](std::size_t index, double value_a, double value_b, double rest) {
    if (!is_flipped(index)) counts.add(index, value_a, value_b, rest);
  });
  counts.finish(shape);
  return field;
}

std::optional<std::vector<io::Dimension>> item_axes_of(const io::Header& results) {
  const auto scheme = std::ranges::find(program().schemes, results.attributes.text("geokos_scheme"), &Scheme::name);
  return scheme != program().schemes.end() ? scheme->item_axes(results) : std::nullopt;
}

std::optional<WorstItem> find_worst_item(const Comparison& comparison, const io::Header& results,
                                         std::string_view trigger) {
  const auto axes = item_axes_of(results);
  if (!axes || axes->empty()) return std::nullopt;
  std::optional<WorstItem> worst;
  double largest_share = -1;
  for (const FieldComparison& field : comparison.fields) {
    const io::Shape steps = field.outside > 0 ? item_steps(*results.find(field.name), *axes) : io::Shape{};
    const double share = field.largest_absolute > 0 ? field.largest_absolute / field.largest_value : 0;
    if (steps.empty() || share <= largest_share) continue;
    largest_share = share;
    worst = {std::inner_product(steps.begin(), steps.end(), field.worst_index.begin(), std::size_t{0}), field.name, ""};
  }
  if (!comparison.flipped_items.empty()) worst = {comparison.flipped_items[0], std::string(trigger), ""};
  if (!worst) return worst;
  std::vector<io::Dimension> place = *axes;
  const io::Shape indices = io::unravel(worst->number, io::shape_of(place));
  for (std::size_t axis = 0; axis < place.size(); ++axis) place[axis].size = indices[axis];
  worst->place = io::format_dimensions(place);
  return worst;
}

/// Appends those that both have, and returns all.
std::set<std::string> add_coordinates(const io::Source& a, const io::Source& b, std::vector<std::string>& fields) {
  std::set<std::string> coordinates;
  for (const io::Header* header : {&a.header(), &b.header()}) {
    for (const std::string& name : fields) {
      if (const io::Variable* variable = header->find(name))
        std::ranges::copy(coordinates_of(*variable, *header), std::inserter(coordinates, coordinates.end()));
    }
  }
  for (const std::string& name : coordinates) {
    if (std::ranges::count(fields, name) == 0 && a.header().find(name) != nullptr && b.header().find(name) != nullptr)
      fields.push_back(name);
  }
  return coordinates;
}

}  // namespace

bool Comparison::compared_nothing() const {
  return std::ranges::all_of(
      fields, [](const FieldComparison& field) { return field.is_coordinate || field.values == field.nan_pairs; });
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
    for_each_pair(a, b, trigger, [&](std::size_t item, double on_a, double on_b, double /*rest*/) {
      if ((on_a == 0 && on_b == 1) || (on_a == 1 && on_b == 0)) comparison.flipped_items.push_back(item);
    });
  }
  std::vector<std::string> names = fields;
  const std::set<std::string> coordinates = add_coordinates(a, b, names);
  for (const std::string& name : coordinates) {
    if (std::ranges::count(names, name) == 0)
      comparison.not_counted.push_back(concat(name, " is ", find_problem(a, b, name)));
  }
  for (const std::string& name : names) {
    comparison.fields.push_back(compare_field(a, b, name, trigger, comparison));
    comparison.fields.back().is_coordinate = coordinates.contains(name);
    if (!comparison.fields.back().problem.empty()) continue;
    for (const std::string& other : attribute_differences(a, b, name).others)
      comparison.not_counted.push_back(concat(name, "'s ", other));
    const auto &axes_a = a.header().find(name)->dimensions, &axes_b = b.header().find(name)->dimensions;
    const auto is_alike = [](const io::Dimension& x, const io::Dimension& y) {
      return x.name == y.name || x.name.empty() || y.name.empty();
    };
    if (!std::ranges::equal(axes_a, axes_b, is_alike)) {
      comparison.not_counted.push_back(
          concat(name, "'s axes differ: ", io::format_dimensions(axes_a), " and ", io::format_dimensions(axes_b)));
    }
  }
  const AttributeDifferences of_whole = attribute_differences(a, b);
  if (!of_whole.of_meaning.empty()) {
    comparison.fields.emplace_back().name = "(attributes)";
    comparison.fields.back().problem = io::join(of_whole.of_meaning, "; ");
  }
  std::ranges::copy(of_whole.others, std::back_inserter(comparison.not_counted));
  comparison.worst_item = find_worst_item(comparison, a.header(), trigger);
  return comparison;
}

FieldComparison compare_verbatim(const std::string& name, const io::Verbatim* a, const io::Verbatim* b) {
  FieldComparison field;
  field.name = name;
  field.problem = a == nullptr || b == nullptr || a->is_text != b->is_text
                      ? "missing from one file, or of another type there"
                  : a->shape != b->shape
                      ? concat("shapes differ: ", io::format_shape(a->shape), " and ", io::format_shape(b->shape))
                      : std::max(a->problem, b->problem);
  if (!field.problem.empty()) return field;
  field.problem = a->members != b->members
                      ? concat("the types' members differ: ", io::quote(a->members), " and ", io::quote(b->members))
                      : io::join(compare_attributes({a->attributes, false}, {b->attributes, false}).of_meaning, "; ");
  if (!field.problem.empty()) return field;
  field.values = a->values.size();
  for (std::size_t i = 0; i < field.values; ++i) {
    if (a->values[i] == b->values.at(i) || field.outside++ > 0) continue;
    field.worst_index = io::unravel(i, a->shape.empty() ? io::Shape(1, 1) : a->shape);
    field.worst_texts = a->is_text ? concat(io::quote(a->values[i]), " and ", io::quote(b->values[i])) : "other bytes";
  }
  return field;
}

}  // namespace geokos::driver
