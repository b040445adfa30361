#include <chrono>
#include <iomanip>
#include <optional>

#include "choice.hpp"
#include "geokos/core/fft.hpp"
#include "magnetics.hpp"
#include "nodes.hpp"
#include "self_check.hpp"
#include "third_terms.hpp"

namespace geokos::gravity {
namespace {

constexpr const char* no_magnetization = "magnetic fields are asked for, but the model has no magnetization";

/// A model's properties where the kernels run, and which of its cells and nodes have any.
template <class Exec>
class Loaded {
 public:
  Loaded(const Exec& exec, const Problem& problem, const Properties& properties)
      : exec_(exec), model_(problem.model), cells_(cell_count(model_)), active_(cells_) {
    check(properties, cells_);
    std::vector<double> magnetization(problem.sums.is_magnetic() ? 3 * properties.magnetization.size() : 0);
    for (std::size_t n = 0; n < magnetization.size(); ++n)
      magnetization[n] = properties.magnetization[n % cells_].at(n / cells_);
    std::vector<const double*> channels;
    if (problem.sums.uses(0)) {
      if (properties.density.size() < cells_) fail("gravity fields are asked for, but the model has no density");
      channels.push_back(properties.density.data());
      timed([&] { density_ = {exec, properties.density}; });
    }
    if (problem.sums.is_magnetic()) {
      if (magnetization.size() < cells_) fail(no_magnetization);
      for (int axis = 0; axis < 3; ++axis) channels.push_back(magnetization.data() + axis * cells_);
      timed([&] { magnetization_ = {exec, magnetization}; });
    }
    count_sources(channels);
  }

  [[nodiscard]] const SourceCounts& counts() const { return counts_; }
  [[nodiscard]] double transfer_seconds() const { return transfer_seconds_; }

  Columns fields(std::span<const Point> stations, const Request& request) {
    // Only the tree gains from knowing the empty cells; the others skip them as they go.
    const auto active = request.method == Method::tree ? std::span(active_) : std::span<std::uint8_t>();
    const Operator map(exec_, model_, stations, request, {.active = active, .reused = false, .checked = true});
    Workspace workspace(exec_, map.workspace_bytes());
    const Buffer<double, Exec> table(stations.size() * request.components.size());
    const Sources<Exec> sources{Field<const double*, Exec>(density_.data(), density_.size()),
                                Field<const double**, Exec>(magnetization_.data(), magnetization_.size() / 3, 3)};
    map.forward(exec_, sources, Field<double**, Exec>(table.data(), stations.size(), request.components.size()),
                workspace);
    compat::fence(exec_, "geokos::gravity::compute");
    Columns columns(request.components.size());
    timed([&] {
      const std::vector<double> values = table.download(exec_);
      for (std::size_t c = 0; c < columns.size(); ++c)
        columns[c].assign(values.data() + c * stations.size(), values.data() + (c + 1) * stations.size());
    });
    return columns;
  }

 private:
  void timed(const auto& copy) {
    const auto start = std::chrono::steady_clock::now();
    copy();
    transfer_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void count_sources(const std::vector<const double*>& channels) {
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      active_[cell] = std::ranges::any_of(channels, [&](const double* values) { return values[cell] != 0; });
      counts_.cells += active_[cell];
    }
    const auto* mesh = std::get_if<Mesh>(&model_);
    if (mesh == nullptr) return;
    const MeshSize size(*mesh);
    for (int row = 0; row < (size.ny + 1) * (size.nz + 1); ++row) {
      for (int i = 0; i <= size.nx; ++i) {
        counts_.nodes += std::ranges::any_of(channels, [&](const double* values) {
          return node_weight(size, i, row % (size.ny + 1), row / (size.ny + 1),
                             [&](std::size_t cell) { return values[cell]; }) != 0;
        });
      }
    }
  }

  const Exec& exec_;
  const Model& model_;
  std::size_t cells_;
  std::vector<std::uint8_t> active_;
  SourceCounts counts_{};
  Buffer<double, Exec> density_, magnetization_;
  double transfer_seconds_ = 0;
};

using FieldsAt = std::function<Columns(std::span<const Point>, const Request&)>;

/// Runs one method, and tightens it while that may help. The check costs about a twentieth of the method.
Result attempt(const Estimate& estimate, double direct_seconds, std::span<const Point> stations, Request request,
               const FieldsAt& fields_at, const Sharing& sharing) {
  const double tolerance = request.tolerance;
  request.method = estimate.method;
  Request exact = request;
  exact.method = Method::direct;
  exact.progress = [](double /*share*/) {};

  const double affordable = 0.02 * static_cast<double>(stations.size()) * estimate.seconds / (direct_seconds + 1e-9);
  const double fewest = estimate.method == Method::nodes ? 8 : 16;  // rounding is worst at the survey's extremes
  const std::size_t sample_size = static_cast<std::size_t>(std::clamp(affordable, fewest, 256.0)) / 8 * 8;
  for (double before = HUGE_VAL;;) {
    Result result{fields_at(stations, request), estimate.method};
    if (estimate.method == Method::direct) return result;
    const std::vector<std::size_t> sample = sample_stations(stations, result.fields, sample_size);
    std::vector<Point> points(sample.size());
    std::ranges::transform(sample, points.begin(), [&](std::size_t station) { return stations[station]; });
    result.checked_stations = sample.size();
    // The rest of a group can only raise the scale, so it is computed only if the error is too large without it.
    for (const Components& components : {request.components, with_whole_groups(request.components)}) {
      if (result.error <= tolerance / 4) break;
      exact.components = components;
      result.error = largest_error(components, fields_at(points, exact), sample, result.fields, sharing);
    }
    // Stations outside the sample may fare worse, so a narrow pass is tightened too. Rounding errors do not shrink.
    const bool can_improve =
        estimate.method != Method::nodes && request.tolerance > tightest_tolerance && result.error < before / 3;
    if (result.error <= tolerance / 4 || !can_improve) return result;
    request.tolerance = std::max(request.tolerance * tolerance / (20 * result.error), tightest_tolerance);
    before = result.error;
  }
}

Result best_result(const std::vector<Estimate>& ranked, double direct_seconds, std::span<const Point> stations,
                   const Request& request, const FieldsAt& fields_at, const Sharing& sharing) {
  std::vector<std::string> notes;
  for (const Estimate& estimate : ranked) {
    Result result = attempt(estimate, direct_seconds, stations, request, fields_at, sharing);
    result.notes = notes;
    if (!(result.error > request.tolerance)) return result;
    notes.push_back(concat(std::setprecision(2), "the method '", name(result.method),
                           "' differs from the direct sum by ", result.error, ", above the tolerance of ",
                           request.tolerance));
  }
  fail(notes.back(), "; use 'auto' or 'direct', or a larger tolerance");
}

/// The components that are made of the sums of terms.hpp.
template <class Exec>
Result compute_sums(const Exec& exec, const Model& model, const Properties& properties, std::span<const Point> stations,
                    const Request& request, const Sharing& sharing) {
  std::optional<Problem> problem;
  std::optional<Loaded<Exec>> loaded;
  sharing.together([&] {
    problem.emplace(make_problem(model, stations, request, {.reused = false, .checked = true}));
    loaded.emplace(exec, *problem, properties);
  });
  const FieldsAt fields_at = [&](std::span<const Point> points, const Request& wanted) {
    Columns columns;
    sharing.together([&] { columns = loaded->fields(points, wanted); });
    if (sharing.split == Split::prisms) std::ranges::for_each(columns, sharing.sum);
    return columns;
  };
  const auto ranked = rank_methods(request.method, *problem, loaded->counts(), Fft<Exec>::why_unavailable(), sharing);
  const double direct_seconds = sharing.max(estimate(Method::direct, *problem, loaded->counts(), "").seconds);
  Result result = best_result(ranked, direct_seconds, stations, request, fields_at, sharing);
  result.transfer_seconds = loaded->transfer_seconds();
  return result;
}

}  // namespace

template <class Exec>
Result compute(const Exec& exec, const Model& model, const Properties& properties, std::span<const Point> stations,
               const Request& request, const Sharing& sharing) {
  const DefaultFloatingPoint environment;
  const bool has_directions = sharing.max(request.directions.empty() ? 0 : 1) > 0;  // a rank may have no station
  const auto is_apart = [&](Component c) {
    return is_magnetic_gradient(c) || (has_directions && c == Component::total_field_anomaly);
  };
  Request plain = request;
  plain.directions = {};
  if (std::erase_if(plain.components, is_apart) == 0)
    return compute_sums(exec, model, properties, stations, plain, sharing);

  Columns gradients;
  sharing.together([&] {
    if (!stations.empty()) make_problem(model, stations, request, {});
    check(properties, cell_count(model));
    if (properties.magnetization.size() < cell_count(model)) fail(no_magnetization);
    if (std::ranges::any_of(request.components, is_magnetic_gradient))
      gradients = sum_magnetic_gradients(exec, model, properties.magnetization, stations, request);
  });
  if (sharing.split == Split::prisms) std::ranges::for_each(gradients, sharing.sum);
  Result result = plain.components.empty() ? Result{} : compute_sums(exec, model, properties, stations, plain, sharing);
  Columns fields = std::exchange(result.fields, {});
  for (std::size_t c = 0; c < request.components.size(); ++c) {
    const Component component = request.components[c];
    if (!is_apart(component)) continue;
    const auto place = fields.begin() + static_cast<std::ptrdiff_t>(c);
    if (is_magnetic_gradient(component)) {
      fields.insert(place, gradients[gradient_of(component)]);
    } else {
      const Result directed =
          sum_along_directions(properties.magnetization, request, [&](const Properties& part, const Request& row) {
            return compute_sums(exec, model, part, stations, row, sharing);
          });
      fields.insert(place, directed.fields[0]);
      if (result.method == Method::direct) result = directed;
    }
  }
  result.fields = std::move(fields);
  return result;
}

#define GEOKOS_INSTANTIATE_COMPUTE(Exec)                                                                        \
  template Result compute(const Exec&, const Model&, const Properties&, std::span<const Point>, const Request&, \
                          const Sharing&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_COMPUTE)

}  // namespace geokos::gravity
