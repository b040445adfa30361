// Checks a request, and estimates how long each method of summing would take, so that `auto` can choose the fastest.

#include "choice.hpp"

#include "lattice.hpp"
#include "multipole.hpp"
#include "tree.hpp"

namespace geokos::gravity {
namespace {

constexpr double nanosecond = 1e-9;

/// Costs were measured on one AVX2 core. Only their ratios matter.
double prism_seconds(const Set& terms) { return (10 + 2.5 * terms.size()) * nanosecond; }
double node_seconds(const Set& terms) { return (4 + 1.0 * terms.size()) * nanosecond; }

double fft_seconds(const Problem& problem, const Lattice& lattice) {
  const Sums& sums = problem.sums;
  const auto points = static_cast<double>(lattice.plane().stride());
  const auto planes = static_cast<double>(lattice.plane_heights.size());
  const double transform = 0.4 * std::log2(points) * nanosecond;
  const double kernels = lattice.keeps_spectra(problem) ? 0 : node_seconds(sums.terms) + sums.terms.size() * transform;
  const double phase = sums.size() * (planes * 0.5 * nanosecond + transform);
  return points * (static_cast<double>(lattice.used_kernels) * planes * kernels +
                   static_cast<double>(lattice.used_phases) * phase + planes * sums.channel_count() * transform);
}

double tree_seconds(const Problem& problem, double cells) {
  const Accuracy accuracy(problem);
  const double side = accuracy.order + 1;
  const double channels = problem.sums.channel_count();
  const double build = (problem.options.reused ? 0 : 250) + channels * (20 + 0.04 * side * side * side);
  // A station meets a shell of clusters at each level, and the leaves inside the last.
  const double shell = 3 / std::pow(accuracy.angle, 3);
  const double leaf = problem.stations.size() < 16 * many_stations ? near_leaf_size : 2 * accuracy.small_leaf;
  const double clusters = std::min(shell * std::log2(1 + cells / leaf / shell), cells / leaf);
  const double multipole = side * side * channels * (is_only_vertical(problem.sums.terms) ? 0.2 : 0.6) * nanosecond;
  const double near = std::min(cells, shell * leaf / 2) * prism_seconds(problem.sums.terms);
  return cells * build * nanosecond + static_cast<double>(problem.stations.size()) * (clusters * multipole + near);
}

}  // namespace

Combination combination_for(Component component, const Point& main_field) {
  constexpr double milligal = gravitational_constant * 1e5;
  constexpr double eotvos = gravitational_constant * 1e9;
  const auto one = [](int sum, double factor) { return Combination{1, {sum}, {factor}}; };
  const auto along = [](const Point& direction) {
    const double length = std::hypot(direction[0], direction[1], direction[2]);
    if (!(length > 0 && length < HUGE_VAL))
      fail("geokos::gravity: total_field_anomaly needs the main field's direction; found a vector of length ", length);
    Combination combination;
    for (int n = 0; n < 9; ++n) {
      if (direction.at(n % 3) == 0) continue;
      combination.sums[combination.count] = sum::magnetic(n % 3, n / 3);
      combination.factors[combination.count++] = nanotesla * direction.at(n % 3) / length;
    }
    return combination;
  };
  switch (component) {
    case Component::potential: return one(term::potential(), gravitational_constant);
    case Component::g_e: return one(term::gradient(0), milligal);
    case Component::g_n: return one(term::gradient(1), milligal);
    case Component::g_z: return one(term::gradient(2), -milligal);
    case Component::g_ee: return one(term::second(0, 0), eotvos);
    case Component::g_nn: return one(term::second(1, 1), eotvos);
    case Component::g_zz: return one(term::second(2, 2), eotvos);
    case Component::g_en: return one(term::second(0, 1), eotvos);
    case Component::g_ez: return one(term::second(0, 2), -eotvos);
    case Component::g_nz: return one(term::second(1, 2), -eotvos);
    case Component::g_uv: return {2, {term::second(1, 1), term::second(0, 0)}, {eotvos / 2, -eotvos / 2}};
    case Component::b_e: return along({1, 0, 0});
    case Component::b_n: return along({0, 1, 0});
    case Component::b_u: return along({0, 0, 1});
    case Component::total_field_anomaly: return along(main_field);
    default: break;
  }
  if (component <= all_components.back().component) return {};
  fail("geokos::gravity: component ", static_cast<int>(component), " does not exist");
}

Problem make_problem(const Model& model, std::span<const Point> stations, const Request& request,
                     const OperatorOptions& options) {
  check(model);
  check(stations);
  if (request.components.empty()) fail("geokos::gravity: the request has no components; expected at least one");
  if (!(request.tolerance >= tightest_tolerance && request.tolerance <= loosest_tolerance)) {
    fail("geokos::gravity: the tolerance is ", request.tolerance, "; expected ", tightest_tolerance, " to ",
         loosest_tolerance);
  }
  if (!options.active.empty() && options.active.size() != cell_count(model))
    fail("geokos::gravity: active has ", options.active.size(), " flags; expected ", cell_count(model),
         ", one for each cell");
  if (!request.directions.empty() && request.directions.size() != stations.size())
    fail("geokos::gravity: there are ", request.directions.size(), " directions; expected ", stations.size(),
         ", one for each station");
  Sums sums;
  for (const Component component : request.components) {
    for (const Point& along :
         is_directed(component, request) ? request.directions : std::span(&request.main_field, 1)) {
      const Combination combination = combination_for(component, along);
      for (int n = 0; n < combination.count; ++n) sums.want(combination.sums[n]);
    }
  }
  return {model, stations, sums, request.tolerance, options};
}

Estimate estimate(Method method, const Problem& problem, const SourceCounts& sources, const std::string& why_no_fft) {
  const auto refuse = [&](const std::string& reason) { return Estimate{method, HUGE_VAL, reason}; };
  if ((method == Method::nodes || method == Method::fft) && !std::holds_alternative<Mesh>(problem.model)) {
    return refuse(concat("it needs a tensor mesh, and the model is ",
                         std::holds_alternative<Terrain>(problem.model) ? "a terrain layer" : "a list of prisms"));
  }
  if (method == Method::fft && !why_no_fft.empty()) return refuse(why_no_fft);
  const auto stations = static_cast<double>(problem.stations.size());
  if (stations == 0 || cell_count(problem.model) == 0) return {method, 0, ""};
  if (method == Method::fft) {
    const Lattice lattice = Lattice::fit(problem);
    return lattice.refusal.empty() ? Estimate{method, fft_seconds(problem, lattice), ""} : refuse(lattice.refusal);
  }
  // The tree spends most of its tolerance, so it must be clearly faster than a method that spends none.
  if (method == Method::tree) return {method, 1.25 * tree_seconds(problem, static_cast<double>(sources.cells)), ""};
  const Set& terms = problem.sums.terms;
  const double each = method == Method::nodes ? static_cast<double>(sources.nodes) * node_seconds(terms)
                                              : static_cast<double>(sources.cells) * prism_seconds(terms);
  return {method, stations * each, ""};
}

std::vector<Estimate> rank_methods(Method requested, const Problem& problem, const SourceCounts& sources,
                                   const std::string& why_no_fft, const Sharing& sharing) {
  if (requested == Method::matrix) fail("the method 'matrix' applies only to an inversion; use 'auto'");
  std::vector<Estimate> ranked;
  for (const Method method : {Method::direct, Method::nodes, Method::fft, Method::tree}) {
    if (requested != Method::automatic && requested != method) continue;
    sharing.together([&] {
      ranked.push_back(estimate(method, problem, sources, why_no_fft));
      if (requested == method && !ranked.back().refusal.empty())
        fail("the method '", name(method), "' does not apply: ", ranked.back().refusal, "; use 'auto'");
    });
    // The direct sum needs no check, so another must be clearly faster.
    const double check_seconds = method == Method::direct ? 0 : 1e-3;
    ranked.back().seconds = sharing.max(ranked.back().seconds) + check_seconds;
  }
  if (ranked.empty()) fail("geokos::gravity: method ", static_cast<int>(requested), " does not exist");
  std::ranges::sort(ranked, {}, [](const Estimate& estimate) { return std::pair(estimate.seconds, estimate.method); });
  return ranked;
}

}  // namespace geokos::gravity
