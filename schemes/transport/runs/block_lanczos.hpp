#pragma once
// Solves A x = b for several b at once, where A is symmetric and positive definite and can only be multiplied.

#include "geokos/transport/air.hpp"

namespace geokos::transport {

/// The block Lanczos method, with full reorthogonalisation. Vectors lie one after another.
class BlockLanczos {
 public:
  /// A direction is dropped if less than `smallest` of it is new.
  BlockLanczos(std::size_t size, Values sides, double smallest);

  /// The vectors that A is to multiply next; empty once the solutions are exact.
  [[nodiscard]] std::vector<double> block() const;
  void take_products(Values products);

  /// The largest among the sides, each relative to its right-hand side.
  [[nodiscard]] double residual() const;
  [[nodiscard]] std::vector<double> solution(std::size_t side) const;
  /// The scalar product of a side and its solution. It grows towards the exact one.
  [[nodiscard]] double energy(std::size_t side) const;

 private:
  /// Adds what is new in a vector to the basis, and returns its coefficients there.
  std::vector<double> absorb(Values given);
  [[nodiscard]] std::vector<double> forward_substituted(std::vector<double> values) const;
  [[nodiscard]] std::vector<double> coefficients_of_solution(std::size_t side) const;

  std::size_t size_;
  double smallest_;
  std::vector<std::vector<double>> basis_;
  std::vector<std::vector<double>> sides_, products_;  ///< their coefficients in the basis
  std::vector<std::vector<double>> factor_;            ///< the rows of the Cholesky factor of A within the basis
};

}  // namespace geokos::transport
