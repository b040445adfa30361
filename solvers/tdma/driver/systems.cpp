#include "systems.hpp"

#include <algorithm>

namespace geokos::driver {

SystemsInput::SystemsInput(std::shared_ptr<const io::Source> source, const std::array<std::string, 4>& names,
                           const std::string& row_dimension)
    : source_(std::move(source)) {
  for (std::size_t array = 0; array < names.size(); ++array)
    variables_.at(array) = &io::require_input(*source_, system_arrays.at(array), names.at(array));
  const io::Variable& rhs = *variables_.back();
  if (rhs.dimensions.empty()) fail(source_->origin(), ": ", rhs.name, " is a single number; expected (system, row)");
  axes_ = {rhs.dimensions, {find_row_axis(row_dimension)}};
  axes_.name("system", "row");
  for (const io::Variable* given : variables_) {
    const io::Stored& array = arrays_.emplace_back(io::aligned({source_, given}, {source_, &rhs}, &warnings_));
    const auto view = io::ItemView::of(*array.variable, axes_);
    if (!view || !view->has_own_axes()) {
      array.refuse(" has the shape ", io::format_dimensions(given->dimensions), "; expected that of ", rhs.name, ", ",
                   io::format_dimensions(rhs.dimensions), ", or its rows alone");
    }
    views_.push_back(*view);
  }
  if (rhs.dimensions.size() == 2 && rhs.dimensions[0].size > 1 && rhs.dimensions[1].size == 1 &&
      rhs.dimensions[1].name.empty())
    warnings_.push_back(concat(source_->origin(), ": ", rhs.name, " has the shape ", io::format_shape(rhs.shape()),
                               ", which is ", rhs.dimensions[0].size, " systems of one row; one system is (1, ",
                               rhs.dimensions[0].size, ")"));
}

/// The one that is named, else that of a lone diagonal, else `row`, else the last.
std::size_t SystemsInput::find_row_axis(const std::string& row_dimension) const {
  const io::Variable &rhs = *variables_.back(), &diagonal = *variables_[1];
  const std::string name =
      row_dimension.empty() && diagonal.dimensions.size() == 1 ? diagonal.dimensions[0].name : row_dimension;
  const auto named = std::ranges::find(rhs.dimensions, name, &io::Dimension::name);
  if (!name.empty() && named != rhs.dimensions.end()) return named - rhs.dimensions.begin();
  if (!row_dimension.empty())
    fail(source_->origin(), ": ", rhs.name, " has the dimensions ", io::format_dimensions(rhs.dimensions),
         "; expected input.row_dimension, '", name, "', among them");
  const auto row = std::ranges::find(rhs.dimensions, "row", &io::Dimension::name);
  if (row != rhs.dimensions.end()) return row - rhs.dimensions.begin();
  const auto direction = [&](const io::Dimension& dimension) { return io::direction_of(*source_, dimension); };
  const auto other_candidate = std::ranges::find_if(rhs.dimensions, [&](const io::Dimension& dimension) {
    return direction(dimension) == io::Direction::vertical ||
           (direction(dimension) == io::Direction::unknown &&
            direction(rhs.dimensions.back()) < io::Direction::vertical);
  });
  if (other_candidate < rhs.dimensions.end() - 1) {
    fail(source_->origin(), ": the rows of ", rhs.name, " may run along ", other_candidate->name,
         " or along its last dimension, ", rhs.dimensions.back().name, "; expected input.row_dimension to name one");
  }
  return rhs.dimensions.size() - 1;
}

bool SystemsInput::one_matrix() const {
  return std::none_of(views_.begin(), views_.end() - 1, std::mem_fn(&io::ItemView::varies_by_item));
}

io::Coordinates SystemsInput::coordinates() const {
  io::Coordinates found;
  found.add_axes(source_, variables_.back()->dimensions);
  return found;
}

void SystemsInput::read(std::size_t array, ItemRange systems, ItemRange rows, double* values) const {
  views_.at(array).cut(rows).read(*arrays_[array].source, *arrays_[array].variable, systems, values,
                                  io::Strides::c_order({rows.count}));
}

std::shared_ptr<const io::Source> diffusion_case(const tdma::DiffusionCase& size) {
  io::Header header;
  for (const std::string_view name : system_arrays)
    header.variables.push_back({std::string(name), {{"system", size.systems}, {"row", size.rows}}});
  const auto read = [size](const io::Variable& variable, const io::Box& box, double* values) {
    size.fill(std::ranges::find(system_arrays, variable.name) - system_arrays.begin(), {box.start[0], box.count[0]},
              {box.start[1], box.count[1]}, values);
  };
  return std::make_shared<io::GeneratedSource>("the built-in case 'diffusion'", header, read);
}

}  // namespace geokos::driver
