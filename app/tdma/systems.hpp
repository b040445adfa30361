#pragma once
// Where the systems come from: a file, or the built-in case.

#include <array>
#include <functional>
#include <memory>

#include "geokos/core/batch_plan.hpp"
#include "geokos/io/dataset.hpp"

namespace geokos::app {

inline constexpr std::array<std::string_view, 4> system_arrays{"lower", "diagonal", "upper", "rhs"};

/// Four arrays whose last axis is the rows. The axes before it count the systems, in C order.
class SystemsInput {
 public:
  /// `names` has the source's names for `system_arrays`.
  SystemsInput(std::shared_ptr<const io::Source> source, const std::array<std::string, 4>& names);

  [[nodiscard]] const io::Source& source() const { return *source_; }
  [[nodiscard]] std::size_t systems() const { return io::element_count(system_shape_); }
  [[nodiscard]] std::size_t rows() const { return dimensions_.back().size; }
  /// Whether all three coefficients have the rows alone.
  [[nodiscard]] bool one_matrix() const;
  /// Those of `rhs`, all with names.
  [[nodiscard]] const std::vector<io::Dimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] const io::Variable& variable(std::size_t array) const { return *variables_.at(array); }

  /// As (system, row) in C order. A coefficient that has the rows alone is repeated.
  void read(std::size_t array, ItemRange systems, ItemRange rows, double* values) const;

  /// Calls visit(box, offset) for the boxes that hold these rows of these systems, with where each starts among them.
  void for_each_box(ItemRange systems, ItemRange rows,
                    const std::function<void(const io::Box&, std::size_t)>& visit) const;

 private:
  std::shared_ptr<const io::Source> source_;
  std::array<const io::Variable*, 4> variables_{};
  std::vector<io::Dimension> dimensions_;
  io::Shape system_shape_;
};

/// One implicit step of vertical diffusion, on a warm layer in each column.
struct DiffusionCase {
  std::size_t systems = 65'536, rows = 72;
};
std::shared_ptr<const io::Source> diffusion_case(const DiffusionCase& size, bool periodic);

}  // namespace geokos::app
