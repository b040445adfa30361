#pragma once
// The inversion's vectors and sparse products, from Kokkos Kernels. Its `dot` has no fixed order, so that one is ours.

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_mult.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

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

template <class Exec>
class Algebra {
 public:
  using Device = Kokkos::Device<Exec, typename Exec::memory_space>;
  template <class Value>
  using ViewOf = Kokkos::View<Value*, Kokkos::LayoutLeft, Device>;
  using Numbers = ViewOf<double>;
  using Matrix = KokkosSparse::CrsMatrix<double, int, Device, void, int>;

  explicit Algebra(const Tasks<Exec>& tasks) : tasks_(tasks) {}

  [[nodiscard]] const Tasks<Exec>& tasks() const { return tasks_; }

  static Numbers zeros(std::size_t size) { return Numbers("geokos::gravity::invert", size); }

  template <class Value>
  [[nodiscard]] ViewOf<Value> upload(const std::vector<Value>& values) const {
    const ViewOf<Value> view("geokos::gravity::invert", values.size());
    copy(view.data(), values.data(), values.size());
    return view;
  }
  [[nodiscard]] std::vector<double> download(const Numbers& view) const {
    std::vector<double> values(view.size());
    copy(values.data(), view.data(), values.size());
    return values;
  }
  template <class Value>
  void copy(Value* to, const Value* from, std::size_t count) const {
    enqueue_copy(tasks_.exec(), to, from, count * sizeof(Value));
    compat::fence(tasks_.exec(), "geokos::gravity::invert");
  }

  [[nodiscard]] Matrix upload(const Regulariser::Neighbours& side) const {
    const auto rows = static_cast<int>(side.starts.size()) - 1;
    return Matrix("geokos::gravity::neighbours", rows, rows, static_cast<int>(side.values.size()), upload(side.values),
                  upload(side.starts), upload(side.columns));
  }

  /// y = a x + b y.
  static void add(const Numbers& y, double b, double a, const Numbers& x) { KokkosBlas::axpby(a, x, b, y); }
  /// y = a w x + b y, element by element.
  static void add(const Numbers& y, double b, double a, const Numbers& w, const Numbers& x) {
    KokkosBlas::mult(b, y, a, w, x);
  }
  /// y += matrix x.
  static void add(const Numbers& y, const Matrix& matrix, const Numbers& x) {
    KokkosSparse::spmv("N", 1.0, matrix, x, 1.0, y);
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
