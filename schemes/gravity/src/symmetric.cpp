#include "symmetric.hpp"

#include <numeric>

namespace geokos::gravity {

double SymmetricMatrix::trace() const {
  double total = 0;
  for (std::size_t i = 0; i < order_; ++i) total += at(i, i);
  return total;
}

void SymmetricMatrix::weigh(std::span<const double> weights) {
  for (std::size_t j = 0; j < order_; ++j) {
    for (std::size_t i = j; i < order_; ++i) at(i, j) *= weights[i] * weights[j];
  }
}

void SymmetricMatrix::project_out(std::span<const double> unit) {
  std::vector<double> image(order_);
  for (std::size_t j = 0; j < order_; ++j) {
    for (std::size_t i = j; i < order_; ++i) image[i] += at(i, j) * unit[j];
    for (std::size_t i = j + 1; i < order_; ++i) image[j] += at(i, j) * unit[i];
  }
  const double half = std::inner_product(unit.begin(), unit.end(), image.begin(), 0.0) / 2;
  for (std::size_t i = 0; i < order_; ++i) image[i] -= half * unit[i];
  for (std::size_t j = 0; j < order_; ++j) {
    for (std::size_t i = j; i < order_; ++i) at(i, j) -= unit[i] * image[j] + image[i] * unit[j];
  }
}

void SymmetricMatrix::factor(double shift) {
  using Wide = AddOuterProducts::Wide;
  constexpr std::size_t block = AddOuterProducts::block;
  std::vector<double> negated(leading_ * block);
  for (std::size_t first = 0; first < leading_; first += block) {
    for (std::size_t j = first; j < first + block; ++j) {
      double* const column = &at(0, j);
      for (std::size_t k = first; k < j; ++k) {
        const double* const earlier = &at(0, k);
        const double factor = -earlier[j];
        for (std::size_t i = j; i < leading_; ++i) column[i] = std::fma(factor, earlier[i], column[i]);
      }
      column[j] = std::sqrt(std::max(column[j], 0.0) + shift);  // only rounding can make it negative
      const double inverse = 1 / column[j];
      for (std::size_t i = j + 1; i < leading_; ++i) negated[i + (j - first) * leading_] = -(column[i] *= inverse);
    }
    const AddOuterProducts update{
        {negated.data(), leading_}, {&at(0, first), leading_}, block, {values_.data(), leading_}, block};
    for (std::size_t j = first + block; j < leading_; j += block) {
      for (std::size_t i = j; i < leading_; i += Wide::size) update.run<Wide>(i, j / block);
    }
  }
}

std::vector<double> SymmetricMatrix::solve(std::vector<double> right_side) const {
  std::vector<double>& x = right_side;
  for (std::size_t j = 0; j < order_; ++j) {
    const double known = x[j] /= at(j, j);
    for (std::size_t i = j + 1; i < order_; ++i) x[i] -= at(i, j) * known;
  }
  for (std::size_t j = order_; j-- > 0;) {
    double rest = x[j];
    for (std::size_t i = j + 1; i < order_; ++i) rest -= at(i, j) * x[i];
    x[j] = rest / at(j, j);
  }
  return right_side;
}

}  // namespace geokos::gravity
