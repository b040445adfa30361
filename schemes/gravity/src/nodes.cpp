// The method `nodes`: a field is the sum over a mesh's nodes of each node's weight (nodes.hpp) times its terms
// (node_field.hpp). The sum is then corrected at stations that lie on a cell's face, or where the field is undefined.

#include "nodes.hpp"

#include <algorithm>

#include "node_field.hpp"
#include "pair_sum.hpp"

namespace geokos::gravity {
namespace {

struct Nodes {
  template <class T>
  using FieldOf = NodeField<T>;
  static constexpr std::size_t numbers = 3;

  std::size_t count;
  Cells mesh;

  GEOKOS_INLINE Vector<double> operator[](std::size_t node) const {
    const std::size_t row = node / (mesh.nx + 1);
    return {mesh.x[node % (mesh.nx + 1)], mesh.y[row % (mesh.ny + 1)], mesh.z[row / (mesh.ny + 1)]};
  }
};

struct WeighNodes {
  MeshSize size;
  const double* cells;
  double* nodes;

  GEOKOS_INLINE void operator()(int i, std::size_t row) const {
    const auto j = static_cast<int>(row % (size.ny + 1));
    const auto k = static_cast<int>(row / (size.ny + 1));
    nodes[size.node(i, j, k)] = node_weight(size, i, j, k, [&](std::size_t cell) { return cells[cell]; });
  }
};

struct DifferenceNodes {
  MeshSize size;
  const double* nodes;
  double* cells;

  GEOKOS_INLINE void operator()(int i, std::size_t row) const {
    const auto j = static_cast<int>(row % size.ny);
    const auto k = static_cast<int>(row / size.ny);
    cells[size.cell(i, j, k)] =
        third_difference([&](int di, int dj, int dk) { return nodes[size.node(i + di, j + dj, k + dk)]; });
  }
};

/// Corrects the sums at the stations that touch a cell. The first touch of each station does the work of all.
struct CorrectSums {
  const Touch* touches;
  std::size_t count;
  Sums wanted;
  Weights weights;
  Table<double> sums;

  GEOKOS_INLINE void operator()(std::size_t first, std::size_t /*row*/) const {
    const std::size_t station = touches[first].station;
    if (first > 0 && touches[first - 1].station == station) return;
    for (std::size_t n = first; n < count && touches[n].station == station; ++n) {
      const Contact& contact = touches[n].contact;
      const Weights::Values values = weights[touches[n].cell];
      for (int s = 0; s < sum::count; ++s) {
        if (!wanted.has(s)) continue;
        double& total = sums(station, wanted.column(s));
        if (contact.low_face >= 0 && sum::term_of(s) == term::diagonal(contact.low_face))
          total += full_angle * values[sum::channel(s)];
        if (contact.makes_undefined(s, values)) total = NAN;
      }
    }
  }
};

/// The transpose of that correction. These touches are on low faces, in the order of the cells.
struct CorrectGradient {
  const Touch* touches;
  std::size_t count;
  Set wanted;
  Table<const double> residuals;
  double* gradient;

  GEOKOS_INLINE void operator()(std::size_t first, std::size_t /*row*/) const {
    const std::size_t cell = touches[first].cell;
    if (first > 0 && touches[first - 1].cell == cell) return;
    for (std::size_t n = first; n < count && touches[n].cell == cell; ++n) {
      const int s = term::diagonal(touches[n].contact.low_face);
      if (wanted.has(s)) gradient[cell] += full_angle * residuals(touches[n].station, wanted.column(s));
    }
  }
};

template <class Exec>
class ThroughNodes final : public Summation<Exec> {
 public:
  ThroughNodes(const Exec& exec, const Problem& problem, SummationPointer<Exec> inner)
      : size_(std::get<Mesh>(problem.model)), sums_(problem.sums), inner_(std::move(inner)) {
    std::vector<Touch> touches = find_touches(problem.model, problem.stations, problem.sums.terms);
    by_station_ = {exec, touches};
    std::erase_if(touches, [](const Touch& touch) { return touch.contact.low_face < 0; });
    std::ranges::sort(touches, {}, [](const Touch& touch) { return std::pair(touch.cell, touch.station); });
    by_cell_ = {exec, touches};
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return footprint<double>(size_.nodes() * sums_.channel_count()) + inner_->workspace_bytes();
  }

  void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const override {
    Scratch scratch(call);
    const Table<double> nodes = scratch.take(size_.nodes(), sums_.channel_count());
    for (int channel = 0; channel < sum::channels; ++channel) {
      if (weights.channel[channel] == nullptr) continue;
      call.tasks.each("geokos::gravity::weigh_nodes", size_.nx + 1, size_.nodes() / (size_.nx + 1),
                      WeighNodes{size_, weights.channel[channel], &nodes(0, sums_.channel_column(channel))});
    }
    inner_->forward(call, Weights::of(sums_, nodes), sums);
    call.tasks.each("geokos::gravity::mend_sums", by_station_.size(), 1,
                    CorrectSums{by_station_.data(), by_station_.size(), sums_, weights, sums});
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernels write it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    Scratch scratch(call);
    double* const nodes = scratch.take(size_.nodes()).data;
    inner_->adjoint(call, residuals, nodes);
    call.tasks.each("geokos::gravity::difference_nodes", size_.nx, static_cast<std::size_t>(size_.ny) * size_.nz,
                    DifferenceNodes{size_, nodes, gradient});
    call.tasks.each("geokos::gravity::mend_gradient", by_cell_.size(), 1,
                    CorrectGradient{by_cell_.data(), by_cell_.size(), sums_.terms, residuals, gradient});
  }

 private:
  MeshSize size_;
  Sums sums_;
  SummationPointer<Exec> inner_;
  Buffer<Touch, Exec> by_station_, by_cell_;
};

}  // namespace

std::vector<Touch> find_touches(const Model& model, std::span<const Point> stations, Set terms) {
  const Mesh& mesh = std::get<Mesh>(model);
  const MeshSize size(mesh);
  const Cells cells = Cells::of(model);
  std::vector<Touch> touches;
  if (!terms.has_any(term::diagonal(0), 6)) return touches;
  for (std::size_t station = 0; station < stations.size(); ++station) {
    const Point& at = stations[station];
    std::array<int, 3> first{};
    std::array<int, 3> count{};
    for (int a = 0; a < 3; ++a) {
      const std::vector<double>& edges = mesh.edges(a);
      first.at(a) = static_cast<int>(std::lower_bound(edges.begin() + 1, edges.end(), at.at(a)) - edges.begin()) - 1;
      count.at(a) =
          static_cast<int>(std::upper_bound(edges.begin(), edges.end() - 1, at.at(a)) - edges.begin()) - first.at(a);
    }
    for (int n = 0; n < count[0] * count[1] * count[2]; ++n) {
      const std::size_t cell =
          size.cell(first[0] + n % count[0], first[1] + n / count[0] % count[1], first[2] + n / count[0] / count[1]);
      if (has_volume(cells[cell])) touches.push_back({station, cell, Contact(cells[cell], {at[0], at[1], at[2]})});
    }
  }
  return touches;
}

template <class Exec>
SummationPointer<Exec> make_node_sum(const Tasks<Exec>& tasks, const Problem& problem) {
  return std::make_unique<PairSum<Exec, Nodes, Lanes>>(tasks, problem, [&](Uploads<Exec>& uploads) {
    return Nodes{MeshSize(std::get<Mesh>(problem.model)).nodes(), Cells::upload(tasks.exec(), problem.model, uploads)};
  });
}

template <class Exec>
SummationPointer<Exec> through_nodes(const Tasks<Exec>& tasks, const Problem& problem, SummationPointer<Exec> inner) {
  return std::make_unique<ThroughNodes<Exec>>(tasks.exec(), problem, std::move(inner));
}

#define GEOKOS_INSTANTIATE_NODES(Exec)                                               \
  template SummationPointer<Exec> make_node_sum(const Tasks<Exec>&, const Problem&); \
  template SummationPointer<Exec> through_nodes(const Tasks<Exec>&, const Problem&, SummationPointer<Exec>);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_NODES)

}  // namespace geokos::gravity
