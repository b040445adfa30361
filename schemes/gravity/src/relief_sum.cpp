// The attraction of a relief: a walk through its tree (relief_tree.hpp) for each station.

#include "geokos/core/buffer.hpp"
#include "geokos/core/floating_point.hpp"
#include "relief_tree.hpp"
#include "self_check.hpp"

namespace geokos::gravity {
namespace {

struct DenseColumn {
  Box<double> box;
  double density;
};

struct ReliefStation {
  Vector<double> at;
  DenseColumn levelling;  ///< from the top of its own column to its height; it has no density if that top stays
};

struct SumColumns {
  const Cluster* clusters;
  int cluster_count;
  const FarColumns* far;
  const DenseColumn* columns;  ///< in the clusters' order
  const double *rule, *map_nodes;
  bool is_geographic;
  double longest_chord;
  bool is_direct = false;
  const ReliefStation* stations = nullptr;
  double* parts = nullptr;  ///< (station, part), the parts contiguous

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t part, std::size_t station) const {
    constexpr double widths_away = 1.5, ranges_away = 8;
    const StationView view(stations[station].at, is_geographic);
    T total = 0;
    if (stations[station].levelling.density != 0) total = of_column<T>(view, stations[station].levelling, part);
    for (int index = 0; index < cluster_count;) {
      const Cluster& cluster = clusters[index];
      const StationView::Patch patch = view.patch(cluster.box);
      const StationView::Sizes sizes = view.sizes(patch);
      const double reach = (sizes.east + sizes.north) / 2;
      const bool is_outside = sizes.distance - reach > longest_chord;
      const bool is_far = !is_direct && sizes.distance + reach <= longest_chord &&
                          sizes.distance >= widths_away * larger(sizes.east, sizes.north) &&
                          sizes.distance >= ranges_away * larger(far[index].faces[0].range, far[index].faces[1].range);
      if (is_far) {
        total += of_cluster<T>(view, patch, far[index], part);
      } else if (!is_outside && is_leaf(clusters, index)) {
        for (int n = cluster.first; n < cluster.first + cluster.count; ++n)
          total += of_column<T>(view, columns[n], part);
      }
      index = is_far || is_outside ? cluster.next : index + 1;
    }
    total.store(parts + station * column_parts + part);
  }

  template <class T>
  [[nodiscard]] GEOKOS_OUTLINE T of_column(const StationView& view, const DenseColumn& column, std::size_t part) const {
    const StationView::Patch base = view.patch(column.box);
    const StationView::Sizes sizes = view.sizes(base);
    if (sizes.distance > longest_chord) return 0;
    return column.density * integrate_column<T>(view, base, sizes, column.box[4], column.box[5], rule + part);
  }

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T of_cluster(const StationView& view, const StationView::Patch& patch,
                                           const FarColumns& points, std::size_t part) const {
    const T east = fma(T::load(map_nodes + part), patch.half_east, patch.east);
    T total = 0;
    for (int j = 0; j < column_parts; ++j) {
      const auto at = view.place<T>(east, std::fma(map_nodes[j], patch.half_north, patch.north));
      T row = 0;
      for (const FarColumns::Face& face : points.faces) {
        for (int k = 0; k < (face.range > 0 ? height_nodes : 1); ++k)
          row = fma(T::load(&face.weights[k][j][part]), view.primitive(at.separation, face.heights[k]), row);
      }
      total = fma(at.area, row, total);
    }
    return total;
  }
};

std::vector<ReliefStation> place_stations(const Relief& relief, std::span<const Point> stations, bool level) {
  const std::vector<std::ptrdiff_t> own =
      level ? relief.columns_at(stations) : std::vector<std::ptrdiff_t>(stations.size(), -1);
  std::vector<ReliefStation> placed(stations.size());
  for (std::size_t s = 0; s < stations.size(); ++s) {
    placed[s].at = {stations[s][0], stations[s][1], stations[s][2]};
    if (own[s] < 0 || relief.density[own[s]] <= 0) continue;
    const Prism& c = relief.columns[own[s]];
    placed[s].levelling = {{c[0], c[1], c[2], c[3], c[5], stations[s][2]}, relief.density[own[s]]};
  }
  return placed;
}

void check_relief_job(const Relief& relief, std::span<const Point> stations, const ReliefOptions& options,
                      const Request& request) {
  check(relief);
  relief.is_geographic ? check_geographic(stations) : check(stations);
  if (request.components != Components{Component::g_z})
    fail("geokos::gravity: a relief gives g_z; expected no other field");
  if (request.method != Method::automatic && request.method != Method::direct && request.method != Method::tree)
    fail("the method '", name(request.method), "' does not apply to a relief; use 'auto', 'tree' or 'direct'");
  if (!(options.radius > 0)) fail("the terrain's radius is ", options.radius, "; expected a number of metres above 0");
}

template <class Exec>
class ReliefSum {
 public:
  ReliefSum(const Exec& exec, const Relief& relief, double radius, const Request& request)
      : tasks_(exec, request.launch), request_(request) {
    const ReliefTree tree(relief);
    std::vector<DenseColumn> columns;
    columns.reserve(tree.hierarchy.order.size());
    for (const int n : tree.hierarchy.order) {
      const Prism& c = relief.columns[n];
      columns.push_back({{c[0], c[1], c[2], c[3], c[4], c[5]}, relief.density[n]});
    }
    const double half_angle = radius / (2 * mean_earth_radius);
    const double chord = half_angle < std::numbers::pi / 2 ? 2 * mean_earth_radius * sine(half_angle) : HUGE_VAL;
    kernel_ = SumColumns{uploads_.add(exec, tree.hierarchy.clusters),
                         static_cast<int>(tree.far.size()),
                         uploads_.add(exec, tree.far),
                         uploads_.add(exec, columns),
                         uploads_.add(exec, square_rule()),
                         uploads_.add(exec, tree.map_nodes),
                         relief.is_geographic,
                         relief.is_geographic ? chord : radius};
  }

  [[nodiscard]] std::vector<double> g_z(std::span<const ReliefStation> stations, Method method) const {
    const Buffer<ReliefStation, Exec> uploaded(tasks_.exec(), stations);
    const Buffer<double, Exec> parts(column_parts * stations.size());
    SumColumns kernel = kernel_;
    kernel.is_direct = method == Method::direct;
    const std::size_t at_once = tasks_.items_to_fill() / column_parts;
    for (std::size_t first = 0; first < stations.size(); first += at_once) {
      request_.checkpoint();
      request_.progress(static_cast<double>(first) / static_cast<double>(stations.size()));
      kernel.stations = uploaded.data() + first, kernel.parts = parts.data() + column_parts * first;
      tasks_.template packs<Lanes>("geokos::gravity::sum_columns", column_parts,
                                   std::min(at_once, stations.size() - first), kernel);
    }
    const std::vector<double> found = parts.download(tasks_.exec());
    std::vector<double> values(stations.size());
    for (std::size_t n = 0; n < found.size(); ++n) values[n / column_parts] += found[n];
    for (double& value : values) value *= 1e5 * gravitational_constant;
    return values;
  }

 private:
  Tasks<Exec> tasks_;
  const Request& request_;
  Uploads<Exec> uploads_;
  SumColumns kernel_{};
};

}  // namespace

template <class Exec>
Result compute(const Exec& exec, const Relief& relief, std::span<const Point> stations, const ReliefOptions& options,
               const Request& request) {
  const DefaultFloatingPoint environment;
  check_relief_job(relief, stations, options, request);
  const std::vector<ReliefStation> placed = place_stations(relief, stations, options.level);
  const ReliefSum<Exec> sum(exec, relief, options.radius, request);
  const Method method = request.method == Method::direct ? Method::direct : Method::tree;
  Result result{{sum.g_z(placed, method)}, method};
  if (method == Method::direct || stations.empty()) return result;

  const std::vector<std::size_t> sample = sample_stations(stations, result.fields, 8);
  std::vector<ReliefStation> sampled(sample.size());
  std::ranges::transform(sample, sampled.begin(), [&](std::size_t s) { return placed[s]; });
  result.checked_stations = sample.size();
  result.error = largest_error(request.components, {sum.g_z(sampled, Method::direct)}, sample, result.fields, {});
  if (result.error <= relief_tolerance) return result;
  const std::string note = concat("the method 'tree' differs from the direct sum by ", result.error,
                                  ", above the tolerance of ", relief_tolerance);
  if (request.method == Method::tree) fail(note, "; use 'auto' or 'direct'");
  return {{sum.g_z(placed, Method::direct)}, Method::direct, 0, NAN, {note}};
}

#define GEOKOS_INSTANTIATE_RELIEF(Exec) \
  template Result compute(const Exec&, const Relief&, std::span<const Point>, const ReliefOptions&, const Request&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RELIEF)

}  // namespace geokos::gravity
