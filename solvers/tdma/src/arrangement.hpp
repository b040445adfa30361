#pragma once
// Checks a caller's arrays against the problem, and sees them as lines. Nothing is moved.

#include <span>

#include "geokos/tdma/array.hpp"
#include "lines.hpp"

namespace geokos::tdma {

void check(std::string_view caller, const Problem& problem);

/// Each of these throws unless the array fits, and gives its strides along the problem's axes: 0 where it is shared.
Strides coefficient_strides(std::string_view caller, std::string_view name, const Problem& problem,
                            const Layout& array);
Strides rhs_strides(std::string_view caller, const Problem& problem, const Layout& rhs);
Strides solution_strides(std::string_view caller, const Problem& problem, const Layout& solution, const Layout& rhs);
Strides status_strides(std::string_view caller, const Problem& problem, const Layout& status,
                       std::string_view name = "status");

void check_distinct(std::string_view caller, const Layout& solution, std::span<const Layout> coefficients);

/// The strides that number the systems.
Strides numbering(const Problem& problem);

/// Of the two axes of the systems, the one along which `strides` are shorter.
int nearer_axis(const Problem& problem, const Strides& strides);

/// Which of a problem's axes the lanes run along, and which counts the planes.
class Arrangement {
 public:
  Arrangement(const Problem& problem, int lane_axis);

  /// Makes one plane of all, if that is how all these arrays lie. Packs are then full even if the lanes' axis is short.
  void merge_planes(std::initializer_list<Strides> arrays);

  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] int plane_axis() const { return 3 - row_axis_ - lane_axis_; }
  [[nodiscard]] LineStrides reorder(const Strides& strides) const {
    return {strides[lane_axis_], strides[row_axis_], strides[plane_axis()]};
  }

  template <class Value, class Exec>
  [[nodiscard]] Lines<Value> lines(const Array<Value, Exec>& array, const Strides& strides) const {
    return {const_cast<Value*>(static_cast<const Value*>(array.layout().data)), reorder(strides)};
  }

 private:
  int row_axis_, lane_axis_;
  Batch batch_;
};

template <class Exec, class Real>
std::array<Strides, 3> matrix_strides(std::string_view caller, const Problem& problem,
                                      const Matrix<Exec, Real>& matrix) {
  return {coefficient_strides(caller, "lower", problem, matrix.lower.layout()),
          coefficient_strides(caller, "diagonal", problem, matrix.diagonal.layout()),
          coefficient_strides(caller, "upper", problem, matrix.upper.layout())};
}

template <class Exec, class Real>
Systems<Real> arrange(std::string_view caller, const Problem& problem, const Matrix<Exec, Real>& matrix,
                      const Array<const Real, Exec>& rhs, const Array<Real, Exec>& solution,
                      const Array<Status, Exec>& status) {
  const Strides x = solution_strides(caller, problem, solution.layout(), rhs.layout());
  const Strides d = rhs_strides(caller, problem, rhs.layout());
  const auto [a, b, c] = matrix_strides(caller, problem, matrix);
  const Strides flags = status_strides(caller, problem, status.layout());
  check_distinct(caller, solution.layout(),
                 std::array{matrix.lower.layout(), matrix.diagonal.layout(), matrix.upper.layout()});
  Arrangement order(problem, nearer_axis(problem, x));
  order.merge_planes({a, b, c, d, x, flags, numbering(problem)});
  return {order.batch(),
          order.lines(matrix.lower, a),
          order.lines(matrix.diagonal, b),
          order.lines(matrix.upper, c),
          order.lines(rhs, d),
          order.lines(solution, x),
          order.lines(status, flags),
          order.reorder(numbering(problem)),
          problem.periodic};
}

}  // namespace geokos::tdma
