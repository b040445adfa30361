// The method `tree`. Prisms are grouped into a binary tree of clusters. A cluster acts on distant stations through its
// multipole expansion (expansion.hpp), and the prisms of nearby leaves are summed directly.

#include "tree_moments.hpp"
#include "tree_walks.hpp"

namespace geokos::gravity {
namespace {

std::vector<Sphere> spheres_of(const Hierarchy& hierarchy, double angle) {
  std::vector<Sphere> spheres;
  std::vector<double> reach;
  for (const Cluster& cluster : hierarchy.clusters) {
    spheres.push_back({centre_of(cluster.box), 0});
    reach.push_back(radius_of(cluster.box) / angle);
  }
  for (std::size_t index = spheres.size(); index-- > 0;) {
    spheres[index].squared_reach = reach[index] * reach[index];
    const int parent = hierarchy.clusters[index].parent;
    if (parent < 0) continue;
    const Vector<double>& a = spheres[index].centre;
    const Vector<double>& b = spheres[parent].centre;
    constexpr double beyond_rounding = 1 + 1e-9;
    reach[parent] =
        std::max(reach[parent], beyond_rounding * (reach[index] + std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2])));
  }
  return spheres;
}

struct IntoTreeOrder {
  const int* station_at;
  std::size_t count;
  Table<const double> given;
  Table<double> sorted;
  GEOKOS_INLINE void operator()(std::size_t place, std::size_t column) const {
    sorted(place, column) = place < count ? given(station_at[place], column) : 0;
  }
};

struct FromTreeOrder {
  const int* station_at;
  Table<const double> sorted;
  Table<double> given;
  GEOKOS_INLINE void operator()(std::size_t place, std::size_t column) const {
    given(station_at[place], column) = sorted(place, column);
  }
};

template <class Exec>
class TreeSum final : public Summation<Exec> {
 public:
  TreeSum(const Tasks<Exec>& tasks, const Problem& problem) : sums_(problem.sums) {
    const Exec& exec = tasks.exec();
    const Accuracy accuracy(problem);
    tree_.order = accuracy.order;
    tree_.harmonics = {uploads_.add(exec, HarmonicTables::make())};
    const Hierarchy groups = Hierarchy::of_points(problem.stations, group_size);
    sort_stations(exec, problem.stations, groups);
    sort_cells(exec, problem, accuracy, groups);
    clusters_at_once_ =
        std::min<std::size_t>(tree_.cluster_count, tasks.items_to_fill() / (runs_on_host<Exec> ? 4 : 64));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return footprint<double>(padded(tree_.stations.count) * sums_.size()) +
           footprint<double>(static_cast<std::size_t>(tree_.coefficients()) * tree_.cluster_count) +
           footprint<double>(clusters_at_once_ * group_size * tree_.coefficients());
  }

  void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const override {
    Scratch scratch(call);
    const Table<double> sorted = scratch.take(padded(tree_.stations.count), sums_.size());
    const Table<double> moments = scratch.take(tree_.coefficients(), tree_.cluster_count);
    at_stations(call, "geokos::gravity::near_at_stations", 0, NearAtStations{tree_, sums_, weights, sorted});
    for (int channel = 0; channel < sum::channels; ++channel) {
      if (!sums_.uses(channel)) continue;
      for (const auto& level : levels_)
        pass(call, PassMoments<false>{tree_, moments, weights.channel[channel], level.data(), level.size()});
      call.tasks.each("geokos::gravity::to_harmonics", tree_.order + 1, tree_.cluster_count,
                      ToHarmonics<false>{tree_.harmonics, moments});
      with_sums([&]<bool OnlyVertical>(std::bool_constant<OnlyVertical> /*sums*/) {
        at_stations(call, "geokos::gravity::far_at_stations", 1 + sums_.channel_column(channel),
                    FarAtStations<OnlyVertical>{tree_, sums_, channel, moments, sorted});
      });
    }
    call.tasks.each("geokos::gravity::from_tree_order", tree_.stations.count, sums_.size(),
                    FromTreeOrder{station_at_, sorted, sums});
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernels write it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    clear(call, {gradient, tree_.cells.count}, 1);
    if (levels_.empty()) return;
    Scratch scratch(call);
    const Table<double> sorted = scratch.take(padded(tree_.stations.count), sums_.terms.size());
    const Table<double> moments = scratch.take(tree_.coefficients(), tree_.cluster_count);
    call.tasks.each("geokos::gravity::into_tree_order", sorted.leading, sums_.terms.size(),
                    IntoTreeOrder{station_at_, tree_.stations.count, residuals, sorted});
    in_parts(call, runs_.size(), 4 * call.tasks.items_to_fill(),
             NearAtCells{tree_, sums_.terms, sorted, runs_.data(), gradient},
             [&](std::size_t runs, const auto& kernel) {
               call.tasks.template packs<Lanes>("geokos::gravity::near_at_cells", Lanes::size, runs, kernel);
             });
    with_sums([&]<bool OnlyVertical>(std::bool_constant<OnlyVertical> /*sums*/) {
      at_clusters(call, FarAtClusters<OnlyVertical>{tree_, sums_.terms, sorted, {}}, moments);
    });
    call.tasks.each("geokos::gravity::from_harmonics", tree_.order + 1, tree_.cluster_count,
                    ToHarmonics<true>{tree_.harmonics, moments});
    for (std::size_t level = levels_.size(); level-- > 0;)
      pass(call, PassMoments<true>{tree_, moments, gradient, levels_[level].data(), levels_[level].size()});
  }

 private:
  void with_sums(const auto& body) const {
    is_only_vertical(sums_.terms) ? body(std::true_type()) : body(std::false_type());
  }

  void sort_cells(const Exec& exec, const Problem& problem, const Accuracy& accuracy, const Hierarchy& groups) {
    const Cells cells = Cells::of(problem.model);
    const auto& active = problem.options.active;
    std::vector<int> kept;
    for (std::size_t cell = 0; cell < cells.count; ++cell) {
      if ((active.empty() || active[cell] != 0) && has_volume(cells[cell])) kept.push_back(static_cast<int>(cell));
    }
    const auto is_too_near = [&](const Box<double>& box, int count) {
      return count > accuracy.small_leaf && groups.has_near(centre_of(box), radius_of(box) / accuracy.angle,
                                                            count > near_leaf_size ? 1 : many_stations);
    };
    const Hierarchy hierarchy(
        kept, [&](int cell) { return cells[cell]; }, leaf_size, Hierarchy::Cut::middle, is_too_near);
    tree_.cells = Cells::upload(exec, problem.model, uploads_);
    tree_.cell_at = uploads_.add(exec, hierarchy.order);
    tree_.clusters = uploads_.add(exec, hierarchy.clusters);
    tree_.spheres = uploads_.add(exec, spheres_of(hierarchy, accuracy.angle));
    tree_.cluster_count = static_cast<int>(hierarchy.clusters.size());
    std::vector<std::vector<int>> levels = hierarchy.levels();
    if (levels.empty()) return;
    // A pack of leaves takes as long as the largest.
    std::ranges::stable_sort(levels[0], std::greater(), [&](int leaf) { return hierarchy.clusters[leaf].count; });
    for (const std::vector<int>& level : levels) levels_.emplace_back(uploads_.add(exec, level), level.size());
    std::vector<CellRun> runs;
    for (const int leaf : levels[0]) {
      for (int first = 0; first < hierarchy.clusters[leaf].count; first += Lanes::size) runs.push_back({leaf, first});
    }
    runs_ = {uploads_.add(exec, runs), runs.size()};
  }

  void sort_stations(const Exec& exec, std::span<const Point> stations, const Hierarchy& hierarchy) {
    tree_.stations = Stations::upload(exec, stations, uploads_, hierarchy.order);
    tree_.groups = uploads_.add(exec, hierarchy.clusters);
    tree_.group_cluster_count = static_cast<int>(hierarchy.clusters.size());
    station_at_ = uploads_.add(exec, hierarchy.order);
  }

  /// Several launches, with a checkpoint before each.
  template <class Kernel>
  static void in_parts(const Call<Exec>& call, std::size_t count, std::size_t most, Kernel kernel, const auto& launch) {
    for (; kernel.origin < count; kernel.origin += most) {
      call.checkpoint();
      launch(std::min(most, count - kernel.origin), kernel);
    }
  }

  /// A forward product has a pass for the near field, and then one for each channel.
  void at_stations(const Call<Exec>& call, const char* label, int passes_done, const auto& first_kernel) const {
    in_parts(call, tree_.stations.count, call.tasks.items_to_fill(), first_kernel,
             [&](std::size_t stations, const auto& kernel) {
               const double share = static_cast<double>(kernel.origin) / static_cast<double>(tree_.stations.count);
               call.progress((passes_done + share) / (1 + sums_.channel_count()));
               call.tasks.template packs<Lanes>(label, stations, 1, kernel);
             });
  }

  void at_clusters(const Call<Exec>& call, auto first_kernel, const Table<double>& moments) const {
    Scratch scratch(call);
    const std::size_t most = clusters_at_once_ * group_size, coefficients = tree_.coefficients();
    const Table<double> partial = first_kernel.partial_moments = scratch.take(most, coefficients);
    const bool on_gpu = call.tasks.shape() == LaunchShape::gpu;
    in_parts(call, std::size_t{group_size} * tree_.cluster_count, most, first_kernel,
             [&](std::size_t places, const auto& kernel) {
               call.tasks.template packs<Lanes>("geokos::gravity::far_at_clusters", places, 1, kernel);
               call.tasks.each("geokos::gravity::add_places", coefficients, places / group_size,
                               AddPlaces{partial,
                                         on_gpu ? most : group_size,
                                         on_gpu ? group_size : group_size * coefficients,
                                         {&moments(0, kernel.origin / group_size), moments.leading}});
             });
  }

  template <class Kernel>
  static void pass(const Call<Exec>& call, const Kernel& kernel) {
    constexpr const char* label = "geokos::gravity::pass_moments";
    const Exec& exec = call.tasks.exec();
    call.checkpoint();
    if (call.tasks.shape() == LaunchShape::gpu)
      return for_each_team<typename Kernel::Shared>(label, exec, static_cast<int>(kernel.count),
                                                    team_size(exec, Kernel::team_threads), kernel);
    call.tasks.on_workers(label, (kernel.count + MomentLanes::size - 1) / MomentLanes::size,
                          [&](int /*worker*/, std::size_t pack) {
                            if constexpr (runs_on_host<Exec>) kernel.run_pack(pack * MomentLanes::size);
                          });
  }

  Sums sums_;
  Uploads<Exec> uploads_;
  Tree tree_{};
  std::vector<std::span<const int>> levels_;  ///< where the kernels run
  std::span<const CellRun> runs_;             ///< likewise
  const int* station_at_ = nullptr;
  std::size_t clusters_at_once_ = 0;  ///< in the adjoint
};

}  // namespace

template <class Exec>
SummationPointer<Exec> make_tree(const Tasks<Exec>& tasks, const Problem& problem) {
  return std::make_unique<TreeSum<Exec>>(tasks, problem);
}

#define GEOKOS_INSTANTIATE_TREE(Exec) template SummationPointer<Exec> make_tree(const Tasks<Exec>&, const Problem&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_TREE)

}  // namespace geokos::gravity
