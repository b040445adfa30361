#pragma once
// The predictors of RTTOV's files, compiled into a list of operations that the kernels run for each layer.

#include "formulas.hpp"
#include "geokos/rtm/coefficients.hpp"

namespace geokos::rtm {

/// What a profile gives for each level, in the order of Input: temperature, and gases in ppmv of dry air.
namespace quantity {
inline constexpr int temperature = 0, water = 1, ozone = 2, carbon_dioxide = 3, count = 4;
}

/// What a layer's predictors depend on: the mean of each quantity, the secant, and weighted sums from the top down.
namespace variable {
inline constexpr int secant = 4, first_sum = 5;
inline constexpr int ww = 5, ow = 6, cw = 7, tc = 8, wt = 9, tu = 10, tw = 11, tv = 12, count = 13;
}  // namespace variable

/// Operands. The first are the variables over their references; each operation appends one.
namespace slot {
inline constexpr int to = variable::count, one = to + 1, d = one + 1, d_ozone = d + 1, d_squared = d_ozone + 1;
inline constexpr int first_free = d_squared + 1, most = 120;
}  // namespace slot

/// Columns whose products are added together. Predictors 13 clip each gas's total at 0.
struct Segment {
  int first, end;
  int first_slope, end_slope;
  bool clipped;
};

/// A column is a predictor that some channel uses. Their order does not depend on which channels those are.
struct Program {
  std::vector<Operation> operations;
  std::vector<Predictor> columns;
  std::vector<Slope> slopes;
  std::vector<Segment> segments;
  unsigned variables = 0;  ///< a bit for each that is used

  Program(const Coefficients& coefficients, const std::vector<std::size_t>& channels);

  /// (layer, column), with the sign that makes the sum an optical depth.
  [[nodiscard]] std::vector<double> coefficients_of(const Coefficients& coefficients, std::size_t channel) const;

 private:
  struct Origin {
    std::size_t gas;
    int predictor;
    bool corrects;
  };
  std::vector<Origin> origins_;
};

}  // namespace geokos::rtm
