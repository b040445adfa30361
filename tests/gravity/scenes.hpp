#pragma once
// Small models with stations, and the measure of their errors.

#include <algorithm>
#include <cstring>
#include <random>

#include "geokos/core/fft.hpp"
#include "geokos/gravity.hpp"
#include "support/backends.hpp"

namespace geokos::test {

using gravity::Component;
using gravity::Method;
using gravity::Point;
using Fields = std::vector<std::vector<double>>;

inline std::vector<double> random_numbers(std::size_t count, double low, double high, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
  return values;
}

inline std::vector<double> evenly(double first, double step, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

struct Scene {
  gravity::Model model;
  gravity::Properties properties;
  std::vector<Point> stations;

  /// Every method applies. No count is a multiple of a pack, and the grid reaches far enough for the multipoles.
  static Scene mesh_under_a_grid() {
    Scene scene{gravity::Mesh{evenly(5e5, 40, 14), evenly(7e6, 60, 10), {-300, -210, -150, -100, -60, -25, 0}}, {}, {}};
    const std::size_t cells = cell_count(scene.model);
    scene.properties.density = random_numbers(cells, -200, 400, 1);
    const std::vector<double> moments = random_numbers(3 * cells, -1, 2, 2);
    for (std::size_t i = 0; i < cells; ++i)
      scene.properties.magnetization.push_back({moments[3 * i], moments[3 * i + 1], moments[3 * i + 2]});
    for (const double y : evenly(7e6 - 7, 60, 3)) {
      for (const double x : evenly(5e5 + 3, 20, 77)) scene.stations.push_back({x, y, 15});
    }
    return scene;
  }

  /// Along x, the stations' places in a cell are two mirrored pairs. Along y, they are one pair and the centre.
  static Scene mesh_under_a_mirrored_grid() {
    Scene scene = mesh_under_a_grid();
    scene.stations.clear();
    for (const double y : evenly(7e6 - 50, 20, 7)) {
      for (const double x : evenly(5e5 + 125, 10, 13)) scene.stations.push_back({x, y, 15});
    }
    return scene;
  }
};

template <class Exec>
std::vector<Method> methods_on() {
  std::vector methods{Method::direct, Method::nodes, Method::tree};
  if (Fft<Exec>::why_unavailable().empty()) methods.push_back(Method::fft);
  return methods;
}

template <class Where>
gravity::Request request_for(gravity::Components components, Method method, double tolerance = 1e-10) {
  return {std::move(components), method, tolerance, gravity::direction(60, 10), {Where::shape}};
}

template <class Where>
gravity::Result compute_on(const Scene& scene, const gravity::Request& request) {
  return gravity::compute(typename Where::Exec(), scene.model, scene.properties, scene.stations, request);
}

/// Over the largest expected value.
inline double relative_error(const std::vector<double>& found, const std::vector<double>& expected) {
  double error = found.size() == expected.size() ? 0 : HUGE_VAL;
  double scale = 0;
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    error = std::isnan(difference) ? HUGE_VAL : std::max(error, difference);
    scale = std::max(scale, std::abs(expected[i]));
  }
  return error / scale;
}

inline bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

}  // namespace geokos::test
