#pragma once
// What to compute and how, and what comes back, in plain values.

#include <cmath>
#include <functional>
#include <string>

#include "geokos/core/backend.hpp"
#include "geokos/core/ranks.hpp"
#include "geokos/gravity/components.hpp"
#include "geokos/gravity/model.hpp"

namespace geokos::gravity {

enum class Method : std::uint8_t {
  automatic,  ///< the fastest that applies
  direct,     ///< every prism at every station
  nodes,      ///< for a Mesh: every node at every station
  fft,        ///< for a Mesh of even spacing in x and y, and level stations on a grid that fits it
  tree,       ///< multipoles for distant groups of prisms
  matrix,     ///< for an inversion: the effect of every cell on every observation, stored
};
inline constexpr std::array<std::string_view, 6> method_names{"auto", "direct", "nodes", "fft", "tree", "matrix"};
inline std::string_view name(Method method) { return method_names.at(static_cast<std::size_t>(method)); }

inline constexpr double tightest_tolerance = 1e-14, loosest_tolerance = 0.1;

/// Which fields to compute, by which method and how accurately.
struct Request {
  Components components{Component::g_z};
  Method method = Method::automatic;
  double tolerance = 1e-10;  ///< of the largest value in a component's Group
  Point main_field{};        ///< the direction for total_field_anomaly; its length does not matter
  Launch launch{};
  std::function<void()> checkpoint = [] {};  ///< called between launches; may throw to stop the work
  /// For borehole data: each station's own direction for total_field_anomaly, in place of `main_field`. That field is
  /// then the permeability of a vacuum times H, which is defined inside a magnetised cell too.
  std::span<const Point> directions{};
  std::function<void(double)> progress = [](double /*share*/) {};  ///< told roughly what share of the work is done
};

enum class Split : std::uint8_t {
  stations,  ///< each process holds the whole model, and stations of its own
  prisms,    ///< each holds all stations, and a part of the model
};

/// How processes share a job. By default there is one.
struct Sharing {
  Split split = Split::stations;
  int rank = 0, size = 1;
  std::function<void(std::span<double>)> sum = [](std::span<double> /*values*/) {};
  std::function<double(double)> max = [](double value) { return value; };
  std::function<void(const std::function<void()>&)> together = [](const auto& work) { work(); };

  /// Whoever calls this links geokos::ranks.
  static Sharing among(const Ranks& ranks, Split split) {
    return {split,
            ranks.rank(),
            ranks.size(),
            [=](std::span<double> values) { ranks.sum(values); },
            [=](double value) { return ranks.max(value); },
            [=](const std::function<void()>& work) { ranks.together(work); }};
  }
};

/// The fields at the stations, and how they were computed.
struct Result {
  std::vector<std::vector<double>> fields;  ///< for each component, a value at each station; NaN where it is undefined
  Method method = Method::direct;           ///< the one that ran
  std::size_t checked_stations = 0;         ///< of this process, at which the direct sum was taken too
  double error = NAN;                       ///< the largest found there, in the tolerance's measure
  std::vector<std::string> notes{};         ///< on methods that were tried first, and missed the tolerance
  double transfer_seconds = 0;
};

}  // namespace geokos::gravity
