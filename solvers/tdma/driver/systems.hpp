#pragma once
// Where the systems come from: a file, or the built-in case.

#include <array>
#include <memory>

#include "geokos/driver.hpp"
#include "geokos/tdma/diffusion_case.hpp"

namespace geokos::driver {

// nvcc would carry a deduced type over to any later table of as many fields, and misspell it there.
inline constexpr std::array<FieldInfo, 7> tdma_fields{
    field_on("system row", Role::input, "lower", "any", "the coefficient of the unknown before"),
    field_on("system row", Role::input, "diagonal", "any", "the coefficient of the row's own unknown"),
    field_on("system row", Role::input, "upper", "any", "the coefficient of the unknown after"),
    field_on("system row", Role::input, "rhs", "any", "the right-hand side"),
    field_on("system row", Role::output, "solution", "those of rhs", "solution of the tridiagonal system"),
    FieldInfo{.name = "status",
              .units = "1",
              .long_name = "how the system was solved, or why it was not",
              .extent = Extent::column,
              .role = Role::output,
              .content = Content::integer,
              .lowest = 0,
              .highest = 0,
              .is_main = true,
              .named_axes = "system"},
    field_on("system", Role::output, "condition", "1", "estimate of the matrix's condition number in the 1-norm",
             Presence::optional)};
inline constexpr std::array system_arrays{tdma_fields[0].name, tdma_fields[1].name, tdma_fields[2].name,
                                          tdma_fields[3].name};

/// Four arrays with an axis of rows. The other axes of `rhs` count the systems, in C order.
class SystemsInput {
 public:
  /// `names` has the source's names for `system_arrays`. `row_dimension` may be empty.
  SystemsInput(std::shared_ptr<const io::Source> source, const std::array<std::string, 4>& names,
               const std::string& row_dimension = "");

  [[nodiscard]] const io::Source& source() const { return *source_; }
  /// Those of `rhs`, all with names.
  [[nodiscard]] const io::ItemAxes& axes() const { return axes_; }
  [[nodiscard]] std::size_t systems() const { return axes_.items(); }
  [[nodiscard]] std::size_t rows() const { return axes_.dimensions[axes_.own[0]].size; }
  /// Whether all three coefficients have the rows alone.
  [[nodiscard]] bool one_matrix() const;
  [[nodiscard]] const io::Variable& variable(std::size_t array) const { return *variables_.at(array); }
  [[nodiscard]] io::Coordinates coordinates() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// As (system, row) in C order.
  void read(std::size_t array, ItemRange systems, ItemRange rows, double* values) const;

 private:
  [[nodiscard]] std::size_t find_row_axis(const std::string& row_dimension) const;

  std::shared_ptr<const io::Source> source_;
  std::array<const io::Variable*, 4> variables_{};
  io::ItemAxes axes_;
  std::vector<io::Stored> arrays_;  ///< the variables, on the axes of `rhs`
  std::vector<io::ItemView> views_;
  std::vector<std::string> warnings_;
};

std::shared_ptr<const io::Source> diffusion_case(const tdma::DiffusionCase& size);

}  // namespace geokos::driver
