#pragma once
// The inversion's vectors and sparse products. A site's Kokkos Kernels may hand such work to a BLAS or to code that was
// compiled with other flags, so these are kernels of our own.

#include <memory>
#include <numeric>

#include "geokos/core/buffer.hpp"
#include "geokos/core/tasks.hpp"
#include "geokos/core/team.hpp"
#include "regulariser.hpp"

namespace geokos::gravity {

/// Each block of a dot product is summed in order, by one thread.
struct DotOfBlocks {
  static constexpr std::size_t block_size = 256;
  static constexpr int run = 16;
  const double *a, *b;
  std::size_t count;
  double* totals;

  GEOKOS_INLINE static double add_products(const double* x, const double* y, std::size_t length, double total) {
    for (std::size_t i = 0; i < length; ++i) total = std::fma(x[i], y[i], total);
    return total;
  }
  [[nodiscard]] GEOKOS_INLINE std::size_t length_from(std::size_t first, std::size_t most) const {
    return first >= count ? 0 : count - first < most ? count - first : most;
  }

  void run_block(std::size_t block) const {
    const std::size_t first = block * block_size;
    totals[block] = add_products(a + first, b + first, length_from(first, block_size), 0);
  }

  /// In the `gpu` shape a team loads a run of each of its blocks, so that neighbouring threads read neighbouring
  /// values.
  struct Shared {
    double a[warp_size][run + 1], b[warp_size][run + 1];
  };
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::size_t first_block = std::size_t{1} * team.index() * team.size(), own = first_block + team.rank();
    double total = 0;
    for (std::size_t start = 0; start < block_size; start += run) {
      team.each(team.size() * run, [&](int n) {
        const std::size_t i = (first_block + n / run) * block_size + start + n % run;
        if (i < count) shared.a[n / run][n % run] = a[i], shared.b[n / run][n % run] = b[i];
      });
      team.barrier();
      total =
          add_products(shared.a[team.rank()], shared.b[team.rank()], length_from(own * block_size + start, run), total);
      team.barrier();
    }
    if (own * block_size < count) totals[own] = total;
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

/// Takes the last step's `product` from what is `left` of the right-hand side, and makes the next step.
struct ChebyshevStep {
  double *x, *step, *left;
  const double *product, *scaling;
  double momentum, gain;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    left[i] -= product[i];
    step[i] = gain * scaling[i] * left[i] + momentum * step[i];
    x[i] += step[i];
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
    constexpr const char* label = "geokos::gravity::dot";
    const std::size_t blocks = (a.size() + DotOfBlocks::block_size - 1) / DotOfBlocks::block_size;
    if (totals_->size() < blocks) *totals_ = Numbers(blocks);
    const DotOfBlocks kernel{a.data(), b.data(), a.size(), totals_->data()};
    if (tasks_.shape() == LaunchShape::gpu) {
      const int size = team_size(tasks_.exec(), warp_size);
      for_each_team<DotOfBlocks::Shared>(label, tasks_.exec(), static_cast<int>((blocks + size - 1) / size), size,
                                         kernel);
    } else {
      tasks_.on_workers(label, blocks, [&](int /*worker*/, std::size_t block) { kernel.run_block(block); });
    }
    std::vector<double> totals(blocks);
    enqueue_copy(tasks_.exec(), totals.data(), totals_->data(), blocks * sizeof(double));
    compat::fence(tasks_.exec(), label);
    return std::accumulate(totals.begin(), totals.end(), 0.0);
  }

 private:
  Tasks<Exec> tasks_;
  std::shared_ptr<Numbers> totals_ = std::make_shared<Numbers>();  ///< of a dot product's blocks; it only grows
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
      const double next = 1 / (2 / spread_ - ratio);
      this->tasks().each("geokos::gravity::chebyshev_step", x.size(), 1,
                         ChebyshevStep{x.data(), step_.data(), left_.data(), product_.data(), scaling.data(),
                                       next * ratio, 2 * next / spread_});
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
