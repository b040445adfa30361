#pragma once
// What each method provides. There is at least one station and one cell.

#include <memory>

#include "cells.hpp"
#include "geokos/gravity.hpp"

namespace geokos::gravity {

struct Problem {
  const Model& model;
  std::span<const Point> stations;
  Sums sums;
  double tolerance;
  OperatorOptions options;
};

template <class Exec>
struct Call {
  Tasks<Exec> tasks;
  Workspace<Exec>& workspace;
  const std::function<void()>& checkpoint;
  const std::function<void(double)>& progress;  ///< of a forward product
};

/// Scratch tables that last as long as this does.
template <class Exec>
class Scratch {
 public:
  explicit Scratch(const Call<Exec>& call) : frame_(call.workspace) {}
  Table<double> take(std::size_t items, std::size_t columns = 1) {
    return {frame_.template take<double*>("geokos::gravity", items * columns).data(), items};
  }

 private:
  typename Workspace<Exec>::Frame frame_;
};

struct Clear {
  Table<double> table;
  GEOKOS_INLINE void operator()(std::size_t item, std::size_t column) const { table(item, column) = 0; }
};

template <class Exec>
void clear(const Call<Exec>& call, const Table<double>& table, std::size_t columns) {
  call.tasks.each("geokos::gravity::clear", table.leading, columns, Clear{table});
}

template <class Exec>
class Summation {
 public:
  virtual ~Summation() = default;
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
  /// `sums` is (padded station, sum).
  virtual void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const = 0;
  /// `residuals` is (padded station, term), and zero in its padding. Inactive cells of `gradient` may be left as they
  /// are.
  virtual void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const = 0;
};

template <class Exec>
using SummationPointer = std::unique_ptr<Summation<Exec>>;

template <class Exec>
SummationPointer<Exec> make_direct_sum(const Tasks<Exec>& tasks, const Problem& problem);
template <class Exec>
SummationPointer<Exec> make_tree(const Tasks<Exec>& tasks, const Problem& problem);

// The sources of these two are a mesh's nodes.
template <class Exec>
SummationPointer<Exec> make_node_sum(const Tasks<Exec>& tasks, const Problem& problem);
template <class Exec>
SummationPointer<Exec> make_convolution(const Tasks<Exec>& tasks, const Problem& problem);
/// Makes a sum over nodes into one over cells.
template <class Exec>
SummationPointer<Exec> through_nodes(const Tasks<Exec>& tasks, const Problem& problem, SummationPointer<Exec> inner);

}  // namespace geokos::gravity
