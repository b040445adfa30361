#include "systems.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/items.hpp"

namespace geokos::app {

SystemsInput::SystemsInput(std::shared_ptr<const io::Source> source, const std::array<std::string, 4>& names)
    : source_(std::move(source)) {
  for (std::size_t array = 0; array < names.size(); ++array)
    variables_.at(array) = &io::require_input(*source_, system_arrays.at(array), names.at(array));
  const io::Variable& rhs = *variables_.back();
  if (rhs.dimensions.empty()) fail(source_->origin(), ": ", rhs.name, " is a single number; expected (system, row)");

  const auto fits = [&](const io::Dimension& a, const io::Dimension& b) {
    return io::stands_for(a, b, rhs.dimensions);
  };
  for (const io::Variable* coefficient : variables_) {
    const auto& found = coefficient->dimensions;
    if (std::ranges::equal(found, rhs.dimensions, fits) || (found.size() == 1 && fits(found[0], rhs.dimensions.back())))
      continue;
    fail(source_->origin(), ": ", coefficient->name, " has the shape ", io::format_dimensions(found),
         "; expected that of ", rhs.name, ", ", io::format_dimensions(rhs.dimensions), ", or its last axis alone");
  }

  dimensions_ = rhs.dimensions;
  for (std::size_t axis = 0; axis < dimensions_.size(); ++axis) {
    const bool is_rows = axis + 1 == dimensions_.size();
    if (!is_rows) system_shape_.push_back(dimensions_[axis].size);
    if (dimensions_[axis].name.empty())
      dimensions_[axis].name = is_rows ? "row" : dimensions_.size() == 2 ? "system" : concat("axis", axis);
  }
}

bool SystemsInput::one_matrix() const {
  return std::all_of(variables_.begin(), variables_.end() - 1,
                     [](const io::Variable* v) { return v->dimensions.size() == 1; });
}

void SystemsInput::for_each_box(ItemRange systems, ItemRange rows,
                                const std::function<void(const io::Box&, std::size_t)>& visit) const {
  if (rows.count == 0) return;
  io::for_each_box(system_shape_, systems, {rows.count}, [&](io::Box box, std::size_t offset) {
    box.start.back() = rows.first;
    visit(box, offset);
  });
}

void SystemsInput::read(std::size_t array, ItemRange systems, ItemRange rows, double* values) const {
  const io::Variable& stored = variable(array);
  if (stored.dimensions.size() > 1) {
    for_each_box(systems, rows,
                 [&](const io::Box& box, std::size_t offset) { source_->read(stored, box, values + offset); });
  } else if (rows.count > 0) {
    source_->read(stored, {{rows.first}, {rows.count}}, values);
    for (std::size_t system = 1; system < systems.count; ++system)
      std::copy_n(values, rows.count, values + system * rows.count);
  }
}

}  // namespace geokos::app
