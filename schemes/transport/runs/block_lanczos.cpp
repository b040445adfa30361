#include "block_lanczos.hpp"

#include <cmath>
#include <numeric>

#include "geokos/core/error.hpp"

namespace geokos::transport {
namespace {

/// Over the length of `a`. Several sums run side by side, so that the compiler can use vectors.
double scalar_product(Values a, Values b) {
  std::array<double, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double length_of(Values values) { return std::sqrt(scalar_product(values, values)); }

void add_multiple(std::span<double> to, double factor, Values values) {
  for (std::size_t i = 0; i < values.size(); ++i) to[i] += factor * values[i];
}

}  // namespace

BlockLanczos::BlockLanczos(std::size_t size, Values sides, double smallest) : size_(size), smallest_(smallest) {
  for (std::size_t first = 0; first < sides.size(); first += size) sides_.push_back(absorb(sides.subspan(first, size)));
}

std::vector<double> BlockLanczos::absorb(Values given) {
  std::vector<double> rest(given.begin(), given.end()), coefficients(basis_.size());
  for (int pass = 0; pass < 2; ++pass) {  // the second removes the first's rounding
    for (std::size_t n = 0; n < basis_.size(); ++n) {
      const double part = scalar_product(basis_[n], rest);
      add_multiple(rest, -part, basis_[n]);
      coefficients[n] += part;
    }
  }
  const double length = length_of(rest);
  if (!std::isfinite(length)) fail("the inversion's numbers are not finite; expected uncertainties of a usual size");
  if (length <= smallest_ * length_of(given) || basis_.size() == size_) return coefficients;
  for (double& value : rest) value /= length;
  basis_.push_back(std::move(rest));
  coefficients.push_back(length);
  return coefficients;
}

std::vector<double> BlockLanczos::block() const {
  std::vector<double> vectors;
  for (const std::vector<double>& each : std::span(basis_).subspan(products_.size()))
    vectors.insert(vectors.end(), each.begin(), each.end());
  return vectors;
}

std::vector<double> BlockLanczos::forward_substituted(std::vector<double> values) const {
  values.resize(factor_.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = (values[i] - scalar_product(Values(values).first(i), factor_[i])) / factor_[i][i];
  return values;
}

void BlockLanczos::take_products(Values products) {
  for (std::size_t first = 0; first < products.size(); first += size_) {
    const std::vector<double>& column = products_.emplace_back(absorb(products.subspan(first, size_)));
    std::vector<double> row = forward_substituted(column);
    const double square = column[row.size()] - scalar_product(row, row);
    if (!(square > 0))
      fail("rounding has swamped the observations' uncertainties; expected larger ones, or double precision");
    row.push_back(std::sqrt(square));
    factor_.push_back(std::move(row));
  }
}

std::vector<double> BlockLanczos::coefficients_of_solution(std::size_t side) const {
  std::vector<double> values = forward_substituted(sides_[side]);
  for (std::size_t i = values.size(); i-- > 0;) {
    values[i] /= factor_[i][i];
    add_multiple(values, -values[i], Values(factor_[i]).first(i));
  }
  return values;
}

double BlockLanczos::residual() const {
  double largest = 0;
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    std::vector<double> rest = sides_[side];
    const double length = length_of(rest);
    if (length == 0) continue;
    rest.resize(basis_.size());
    const std::vector<double> coefficients = coefficients_of_solution(side);
    for (std::size_t n = 0; n < coefficients.size(); ++n) add_multiple(rest, -coefficients[n], products_[n]);
    largest = std::max(largest, length_of(Values(rest).subspan(products_.size())) / length);
  }
  return largest;
}

std::vector<double> BlockLanczos::solution(std::size_t side) const {
  const std::vector<double> coefficients = coefficients_of_solution(side);
  std::vector<double> values(size_);
  for (std::size_t n = 0; n < coefficients.size(); ++n) add_multiple(values, coefficients[n], basis_[n]);
  return values;
}

double BlockLanczos::energy(std::size_t side) const {
  const std::vector<double> values = forward_substituted(sides_[side]);
  return scalar_product(values, values);
}

}  // namespace geokos::transport
