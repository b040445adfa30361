#pragma once
// The inversion's vectors and sparse products. A site's Kokkos Kernels may hand such work to a BLAS or to code that was
// compiled with other flags, so these are kernels of our own.

#include <numeric>

#include "geokos/core/buffer.hpp"
#include "geokos/core/tasks.hpp"
#include "regulariser.hpp"

namespace geokos::gravity {

struct DotOfBlock {
  static constexpr std::size_t size = 256;
  const double *a, *b;
  std::size_t count;
  double* totals;

  template <class T>
  GEOKOS_INLINE void run(std::size_t block, std::size_t /*row*/) const {
    double total = 0;
    for (std::size_t i = block * size; i < count && i < (block + 1) * size; ++i) total = std::fma(a[i], b[i], total);
    totals[block] = total;
  }
};

/// y = a w x + b y, element by element. Without `w` it is 1. If b is 0, y is not read.
struct AddScaled {
  double* y;
  double b, a;
  const double *w, *x;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    const double added = (w == nullptr ? a : a * w[i]) * x[i];
    y[i] = b == 0 ? added : added + b * y[i];
  }
};

/// y += matrix x, for a matrix in compressed rows.
struct AddProduct {
  double* y;
  const int *starts, *columns;
  const double *values, *x;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    double total = 0;
    for (int n = starts[i]; n < starts[i + 1]; ++n) total += values[n] * x[columns[n]];
    y[i] += total;
  }
};

template <class Exec>
class Algebra {
 public:
  using Numbers = Buffer<double, Exec>;
  struct Matrix {
    Buffer<int, Exec> starts, columns;
    Numbers values;
  };

  explicit Algebra(const Tasks<Exec>& tasks) : tasks_(tasks) {}

  [[nodiscard]] const Tasks<Exec>& tasks() const { return tasks_; }

  [[nodiscard]] Numbers zeros(std::size_t size) const { return upload(std::vector<double>(size)); }

  template <class Value>
  [[nodiscard]] Buffer<Value, Exec> upload(const std::vector<Value>& values) const {
    return {tasks_.exec(), values};
  }
  [[nodiscard]] std::vector<double> download(const Numbers& numbers) const { return numbers.download(tasks_.exec()); }

  [[nodiscard]] Matrix upload(const Regulariser::Neighbours& side) const {
    return {upload(side.starts), upload(side.columns), upload(side.values)};
  }

  /// y = a x + b y.
  void add(const Numbers& y, double b, double a, const Numbers& x) const {
    tasks_.each("geokos::gravity::add", y.size(), 1, AddScaled{y.data(), b, a, nullptr, x.data()});
  }
  /// y = a w x + b y, element by element.
  void add(const Numbers& y, double b, double a, const Numbers& w, const Numbers& x) const {
    tasks_.each("geokos::gravity::add", y.size(), 1, AddScaled{y.data(), b, a, w.data(), x.data()});
  }
  /// y += matrix x.
  void add(const Numbers& y, const Matrix& matrix, const Numbers& x) const {
    tasks_.each("geokos::gravity::add_product", y.size(), 1,
                AddProduct{y.data(), matrix.starts.data(), matrix.columns.data(), matrix.values.data(), x.data()});
  }

  [[nodiscard]] double dot(const Numbers& a, const Numbers& b) const {
    const Buffer<double, Exec> totals((a.size() + DotOfBlock::size - 1) / DotOfBlock::size);
    tasks_.template packs<ScalarPack<double>>("geokos::gravity::dot", totals.size(), 1,
                                              DotOfBlock{a.data(), b.data(), a.size(), totals.data()});
    const std::vector<double> blocks = totals.download(tasks_.exec());
    return std::accumulate(blocks.begin(), blocks.end(), 0.0);
  }

 private:
  Tasks<Exec> tasks_;
};

/// The regulariser's matrix Q, and an approximate inverse.
template <class Exec>
class Penalty : Algebra<Exec> {
  using Base = Algebra<Exec>;
  using Base::add;
  using typename Base::Numbers;

 public:
  Penalty(const Base& algebra, const Regulariser& regulariser)
      : Base(algebra), diagonal_(this->upload(regulariser.diagonal)), spread_(std::min(regulariser.spread, 0.999)) {
    for (const auto& side : regulariser.sides) {
      if (!side.values.empty()) sides_.push_back(this->upload(side));
    }
  }

  [[nodiscard]] const Numbers& diagonal() const { return diagonal_; }

  void apply(const Numbers& x, const Numbers& product) const {
    add(product, 0, 1, diagonal_, x);
    for (const auto& side : sides_) add(product, side, x);
  }

  /// A fixed number of Chebyshev steps, and so a symmetric operator. `scaling` is 1 over the diagonal for the cells
  /// that may move, and 0 for the others.
  void solve(const Numbers& scaling, const Numbers& rhs, const Numbers& x) const {
    add(left_, 0, 1, rhs);
    add(step_, 0, 1, scaling, rhs);
    add(x, 0, 1, step_);
    double ratio = spread_;
    for (int steps = 1; steps * steps * (1 - spread_) < 1; ++steps) {
      apply(step_, product_);
      add(left_, 1, -1, product_);
      const double next = 1 / (2 / spread_ - ratio);
      add(step_, next * ratio, 2 * next / spread_, scaling, left_);
      add(x, 1, 1, step_);
      ratio = next;
    }
  }

 private:
  Numbers diagonal_;
  double spread_;
  std::vector<typename Base::Matrix> sides_;
  Numbers left_ = Base::zeros(diagonal_.size()), step_ = Base::zeros(diagonal_.size()),
          product_ = Base::zeros(diagonal_.size());
};

}  // namespace geokos::gravity
