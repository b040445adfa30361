#include "lattice.hpp"

#include <algorithm>
#include <iomanip>
#include <limits>
#include <set>

namespace geokos::gravity {
namespace {

constexpr int most_phases = 64;
constexpr double most_plane_bytes = 4e9;

/// Fits one horizontal axis. Each step returns why it cannot, or nothing.
class AxisFit {
 public:
  AxisFit(const Problem& problem, int axis)
      : problem_(problem),
        axis_(axis),
        name_(axis == 0 ? "easting" : "northing"),
        edges_(std::get<Mesh>(problem.model).edges(axis)),
        spacing_((edges_.back() - edges_.front()) / static_cast<double>(edges_.size() - 1)) {
    for (const Point& station : problem.stations) {
      first_ = std::min(first_, station.at(axis));
      last_ = std::max(last_, station.at(axis));
    }
    const double largest = std::max({-first_, last_, -edges_.front(), edges_.back()});
    slack_ = std::max(4 * std::numeric_limits<double>::epsilon() * largest, 0.01 * problem.tolerance * spacing_);
  }

  std::string fill(LatticeAxis& result) const {
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      if (spacing_ > 0 && std::abs(edges_[i] - edges_[0] - static_cast<double>(i) * spacing_) <= slack_) continue;
      return concat(std::setprecision(15), "the mesh is not evenly spaced in ", name_, ": edge ", i, " is at ",
                    edges_[i], ", not ", edges_[0] + static_cast<double>(i) * spacing_);
    }
    if ((last_ - first_) / spacing_ > 1e6) return concat("the stations span over a million cells in ", name_);
    while (!place_stations(result)) {
      if (++result.phases <= most_phases) continue;
      return concat("the stations' ", name_, "s are not on a grid of the cells' width, ", spacing_,
                    " m, divided by a whole number up to ", most_phases);
    }
    const std::size_t points = std::ranges::max(result.steps) / result.phases + 1;
    result.length = fast_fft_length(points + edges_.size() - 1);
    for (int phase = 0; phase < result.phases; ++phase) {
      for (std::size_t index = 0; index < result.length; ++index) {
        const double lag = static_cast<double>(index) - static_cast<double>(index < points ? 0 : result.length);
        result.offsets.push_back(offset(lag * result.phases + phase, result.phases));
      }
    }
    for (int phase = 0; phase < result.phases; ++phase) result.kernels.push_back(kernel_for(result, phase, points));
    return check_faces(result);
  }

 private:
  /// Node less station, when the station is this many fine steps further on than the first is from the first node.
  [[nodiscard]] double offset(double steps, int phases) const {
    return edges_[0] - first_ - steps * (spacing_ / phases);
  }

  /// The offset of a phase at the lag l is minus that of its image at the lag `centre` - l, if the stations lie
  /// symmetrically. The image's table must hold all the lags that are needed.
  [[nodiscard]] KernelSource kernel_for(const LatticeAxis& axis, int phase, std::size_t points) const {
    const double step = spacing_ / axis.phases, twice = std::round(2 * (edges_[0] - first_) / step);
    if (!(std::abs(2 * (edges_[0] - first_) - twice * step) <= slack_ && std::abs(twice) < 1e9)) return {phase};
    const std::ptrdiff_t phases = axis.phases, rest = static_cast<std::ptrdiff_t>(twice) - phase;
    const std::ptrdiff_t image = (rest % phases + phases) % phases, centre = (rest - image) / phases;
    const auto length = static_cast<std::ptrdiff_t>(axis.length), table_end = static_cast<std::ptrdiff_t>(points);
    const std::ptrdiff_t last_point = (static_cast<std::ptrdiff_t>(std::ranges::max(axis.steps)) - phase) / phases;
    const bool is_held = centre - last_point >= table_end - length && centre + std::ssize(edges_) <= table_end;
    if (image >= phase || !is_held) return {phase};
    return {static_cast<int>(image), true, static_cast<std::size_t>((-centre % length + length) % length)};
  }

  bool place_stations(LatticeAxis& result) const {
    const double step = spacing_ / result.phases;
    result.steps.clear();
    for (const Point& station : problem_.stations) {
      const double steps = std::round((station.at(axis_) - first_) / step);
      if (std::abs(station.at(axis_) - first_ - steps * step) > slack_) return false;
      result.steps.push_back(static_cast<std::size_t>(steps));
    }
    return true;
  }

  /// The tensor jumps at a face, so rounding must not move a station that is level with the mesh across one.
  [[nodiscard]] std::string check_faces(const LatticeAxis& result) const {
    const std::vector<double>& heights = std::get<Mesh>(problem_.model).z_edges;
    const double level = problem_.stations[0][2];
    if (level < heights.front() || level > heights.back() || !problem_.sums.terms.has_any(term::diagonal(0), 6))
      return "";
    for (std::size_t station = 0; station < result.steps.size(); ++station) {
      const double at = problem_.stations[station].at(axis_);
      const double node =
          std::clamp(std::round((at - edges_[0]) / spacing_), 0.0, static_cast<double>(edges_.size() - 1));
      const double exact = edges_[static_cast<std::size_t>(node)] - at;
      const double used = offset(static_cast<double>(result.steps[station]) - node * result.phases, result.phases);
      if (used != exact && std::abs(exact) < 1e-3 * spacing_)
        return concat("station ", station, " is so near a face of the mesh that rounding its ", name_, " matters");
    }
    return "";
  }

  const Problem& problem_;
  int axis_;
  const char* name_;
  const std::vector<double>& edges_;
  double spacing_, first_ = HUGE_VAL, last_ = -HUGE_VAL, slack_;
};

/// A kernel is smooth in ln(depth). With P Chebyshev points its error falls as (b + sqrt(1 + b²))^-P.
std::size_t points_for(double least_depth, double greatest_depth, double tolerance) {
  const double b = std::numbers::pi / std::log(greatest_depth / least_depth);
  return static_cast<std::size_t>(std::log(30 / tolerance) / std::asinh(b)) + 4;
}

/// The lowest `replaced` planes of nodes become `points` planes. The others stay as they are.
void choose_planes(const std::vector<double>& heights, double tolerance, Lattice& lattice) {
  std::size_t replaced = 0;
  std::size_t points = 0;
  for (std::size_t top = 1; top < heights.size() && heights[top] < 0; ++top) {
    if (heights[top] == heights[0]) continue;
    const std::size_t needed = points_for(-heights[top], -heights[0], tolerance);
    if (needed + replaced < points + top + 1) std::tie(replaced, points) = std::pair(top + 1, needed);
  }
  std::vector<double> logs(points);
  for (std::size_t p = 0; p < points; ++p) {
    const double place =
        (1 + std::cos(std::numbers::pi * (static_cast<double>(p) + 0.5) / static_cast<double>(points))) / 2;
    lattice.plane_heights.push_back(heights[0] * std::pow(heights[replaced - 1] / heights[0], place));
    logs[p] = std::log(lattice.plane_heights[p] / heights[0]);
  }
  lattice.plane_heights.insert(lattice.plane_heights.end(), heights.begin() + replaced, heights.end());
  lattice.mixture.resize(heights.size() * lattice.plane_heights.size());
  for (std::size_t k = 0; k < heights.size(); ++k) {
    if (k >= replaced) {
      lattice.mixture[k + (points + k - replaced) * heights.size()] = 1;
      continue;
    }
    const long double at = std::log(static_cast<long double>(heights[k]) / heights[0]);
    for (std::size_t p = 0; p < points; ++p) {
      long double lagrange = 1;
      for (std::size_t other = 0; other < points; ++other)
        lagrange *= other == p ? 1 : (at - logs[other]) / (static_cast<long double>(logs[p]) - logs[other]);
      lattice.mixture[k + p * heights.size()] = static_cast<double>(lagrange);
    }
  }
}

}  // namespace

Lattice Lattice::fit(const Problem& problem) {
  const double level = problem.stations[0][2];
  for (std::size_t station = 0; station < problem.stations.size(); ++station) {
    if (problem.stations[station][2] == level) continue;
    return {concat(std::setprecision(15), "the stations are not level: station 0 is at ", level, " m and station ",
                   station, " at ", problem.stations[station][2])};
  }
  Lattice lattice;
  for (int axis = 0; axis < 2; ++axis) {
    if (std::string refusal = AxisFit(problem, axis).fill(lattice.axes.at(axis)); !refusal.empty()) return {refusal};
  }
  std::set<std::size_t> phases, kernels;
  for (std::size_t station = 0; station < problem.stations.size(); ++station) {
    if (phases.insert(lattice.phase(station)).second) kernels.insert(lattice.kernel(station));
  }
  lattice.used_phases = phases.size(), lattice.used_kernels = kernels.size();

  std::vector<double> heights = std::get<Mesh>(problem.model).z_edges;
  for (double& height : heights) height -= level;
  choose_planes(heights, problem.tolerance, lattice);
  const std::size_t planes = lattice.plane_heights.size() * problem.sums.channel_count() +
                             (kernels.size() < phases.size() ? 5 : 2) * problem.sums.size();
  const double bytes = sizeof(double) * static_cast<double>(lattice.plane().stride()) * static_cast<double>(planes);
  if (bytes > most_plane_bytes)
    return {concat("its planes would take ", format_bytes(bytes), ", and may take ", format_bytes(most_plane_bytes))};
  return lattice;
}

}  // namespace geokos::gravity
