#include "matrix.hpp"

#include "matrix_entries.hpp"

namespace geokos::gravity {
namespace {

std::size_t blocks_of(std::size_t columns) { return (columns + MultiplyRows::block - 1) / MultiplyRows::block; }

}  // namespace

template <class Exec>
StoredSensitivities<Exec>::StoredSensitivities(const Tasks<Exec>& tasks, const Model& model,
                                               std::span<const Point> stations, const Unknowns& unknowns,
                                               const Request& request)
    : tasks_(tasks), checkpoint_(request.checkpoint), rows_(stations.size() * request.components.size()) {
  std::vector<int> cell_at;
  for (int cell = 0; cell < static_cast<int>(unknowns.cells()); ++cell) {
    if (unknowns.active[cell] != 0) cell_at.push_back(cell);
  }
  const std::size_t width = (cell_at.size() + MatrixLanes::size - 1) / MatrixLanes::size * MatrixLanes::size;
  for (std::size_t part = 0; part < unknowns.per_cell(); ++part) {
    for (const int cell : cell_at) unknown_at_.push_back(static_cast<int>(part * unknowns.cells()) + cell);
    unknown_at_.resize((part + 1) * width, -1);
  }
  const Exec& exec = tasks.exec();
  const std::size_t columns = unknown_at_.size();
  uploaded_unknown_at_ = Buffer<int, Exec>(exec, unknown_at_);
  entries_ = Buffer<float, Exec>(rows_ * columns);
  by_column_ = Numbers(columns);
  partial_ = Numbers(RowLanes::size * rows_ * blocks_of(columns));
  fill_matrix(tasks, model, stations, unknowns, request, std::move(cell_at), {entries_.data(), columns});
}

template <class Exec>
void StoredSensitivities<Exec>::forward(const Numbers& unknowns, const Numbers& data) {
  checkpoint_();
  const std::size_t columns = by_column_.size();
  tasks_.each("geokos::gravity::gather_columns", columns, 1,
              GatherColumns{uploaded_unknown_at_.data(), unknowns.data(), by_column_.data()});
  const MultiplyRows multiply{{entries_.data(), columns}, rows_, by_column_.data(), partial_.data()};
  tasks_.template packs<RowLanes>("geokos::gravity::multiply_rows", RowLanes::size,
                                  multiply.groups() * blocks_of(columns), multiply);
  tasks_.each("geokos::gravity::add_lanes", rows_, 1,
              AddLanes{partial_.data(), rows_, blocks_of(columns), data.data()});
}

template <class Exec>
template <bool Squares>
void StoredSensitivities<Exec>::sum_over_rows(const Numbers& data, const Numbers& unknowns) {
  using Kernel = MultiplyColumns<Squares>;
  const std::size_t columns = by_column_.size();
  tasks_.template packs<MatrixLanes, Kernel::run_length>(
      "geokos::gravity::multiply_columns", columns, 1,
      Kernel{{entries_.data(), columns}, rows_, data.data(), by_column_.data()});
  tasks_.each("geokos::gravity::set_to_zero", unknowns.size(), 1, SetToZero<double>{unknowns.data()});
  tasks_.each("geokos::gravity::scatter_columns", columns, 1,
              ScatterColumns{uploaded_unknown_at_.data(), by_column_.data(), unknowns.data()});
}

template <class Exec>
void StoredSensitivities<Exec>::adjoint(const Numbers& data, const Numbers& unknowns) {
  sum_over_rows<false>(data, unknowns);
}

template <class Exec>
void StoredSensitivities<Exec>::sum_squares(const Numbers& weights, const Numbers& unknowns) {
  sum_over_rows<true>(weights, unknowns);
}

template <class Exec>
void StoredSensitivities<Exec>::drop(std::size_t datum) {
  tasks_.each("geokos::gravity::set_to_zero", by_column_.size(), 1,
              SetToZero<float>{entries_.data() + datum * by_column_.size()});
}

template <class Exec>
SymmetricMatrix StoredSensitivities<Exec>::gram(std::span<const double> scales) {
  const std::size_t order = SymmetricMatrix::padded(rows_);
  const bool is_first = gram_scales_.empty();
  gram_scales_.resize(unknown_at_.size());
  std::vector<ScaledColumn> changes, whole;
  for (std::size_t column = 0; column < unknown_at_.size(); ++column) {
    const double scale = unknown_at_[column] < 0 ? 0 : scales[unknown_at_[column]],
                 before = std::exchange(gram_scales_[column], scale);
    if (scale != before) changes.push_back({column, scale - before});
    if (scale != 0) whole.push_back({column, scale});
  }
  if (is_first) gram_ = Numbers(order * order);
  if (is_first || whole.size() <= changes.size()) {
    tasks_.each("geokos::gravity::set_to_zero", gram_.size(), 1, SetToZero<double>{gram_.data()});
    changes = std::move(whole);
  }
  constexpr std::size_t panel = 128;
  const std::size_t strip = tasks_.shape() == LaunchShape::gpu ? AddOuterProducts::tile : AddOuterProducts::block;
  const Buffer<ScaledColumn, Exec> taken(tasks_.exec(), changes);
  const Numbers panels(2 * order * panel);
  const Table<double> plain{panels.data(), order}, scaled{panels.data() + order * panel, order};
  for (std::size_t first = 0; first < changes.size(); first += panel) {
    checkpoint_();
    const std::size_t count = std::min(panel, changes.size() - first);
    tasks_.each("geokos::gravity::take_panel", order, count,
                TakePanel{{entries_.data(), by_column_.size()}, rows_, taken.data() + first, plain, scaled});
    tasks_.template packs<AddOuterProducts::Wide>("geokos::gravity::add_outer_products", order, order / strip,
                                                  AddOuterProducts{scaled, plain, count, {gram_.data(), order}, strip});
  }
  return {rows_, gram_.download(tasks_.exec())};
}

#define GEOKOS_INSTANTIATE_MATRIX(Exec) template class StoredSensitivities<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_MATRIX)

}  // namespace geokos::gravity
