#pragma once
// The method `matrix`: each active unknown's effect on each datum, stored in single precision. All sums are in double
// precision, and have a fixed order.

#include "matrix_kernels.hpp"
#include "sensitivities.hpp"

namespace geokos::gravity {

template <class Exec>
class StoredSensitivities final : public Sensitivities<Exec> {
  using Numbers = Buffer<double, Exec>;

 public:
  StoredSensitivities(const Tasks<Exec>& tasks, const Model& model, std::span<const Point> stations,
                      const Unknowns& unknowns, const Request& request);

  [[nodiscard]] Method method() const override { return Method::matrix; }
  void forward(const Numbers& unknowns, const Numbers& data) override;
  void adjoint(const Numbers& data, const Numbers& unknowns) override;
  void drop(std::size_t datum) override;

  /// For each unknown, the sum over the data of `weights` times the square of its effect.
  void sum_squares(const Numbers& weights, const Numbers& unknowns);
  /// G S G' for the diagonal S that has a scale for each unknown. Only the changes from the last S are added.
  SymmetricMatrix gram(std::span<const double> scales);

 private:
  template <bool Squares>
  void sum_over_rows(const Numbers& data, const Numbers& unknowns);

  Tasks<Exec> tasks_;
  std::function<void()> checkpoint_;
  std::size_t rows_;
  std::vector<int> unknown_at_;  ///< for each column; -1 in the padding
  Buffer<int, Exec> uploaded_unknown_at_;
  Buffer<float, Exec> entries_;  ///< (column, row), the columns contiguous
  Numbers by_column_, partial_, gram_;
  std::vector<double> gram_scales_;  ///< for each column
};

}  // namespace geokos::gravity
