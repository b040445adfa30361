// Hybrid levels, whose interfaces lie at a + b x the surface pressure; the standard atmosphere's pressure at a height;
// and the interpolation of profiles that are piecewise linear in pressure.

#include "geokos/transport/levels.hpp"

#include <algorithm>
#include <cmath>

#include "atmosphere.hpp"

namespace geokos::transport {
namespace {

double on_segment(const std::array<double, 2>& above, const std::array<double, 2>& below, double pressure) {
  return above[1] + (below[1] - above[1]) * (pressure - above[0]) / (below[0] - above[0]);
}

Profile::const_iterator first_at_or_below(const Profile& profile, double pressure) {
  return std::ranges::lower_bound(profile, pressure, {}, [](const auto& level) { return level[0]; });
}

}  // namespace

Levels levels_around(std::vector<double> pressures) {
  std::ranges::sort(pressures);
  const double ground = std::max(standard_pressure, pressures.back());
  Levels levels{{0}, {0}};
  for (std::size_t k = 0; k < pressures.size(); ++k) {
    const double share = k + 1 == pressures.size() ? 1 : (pressures[k] + pressures[k + 1]) / 2 / ground;
    levels.b.push_back(std::max((share - 0.2) / 0.8, 0.0));
    levels.a.push_back((share - levels.b.back()) * standard_pressure);
  }
  return levels;
}

Levels centres_between(const Levels& interfaces) {
  Levels centres{{}, {}};
  for (std::size_t k = 0; k < interfaces.count(); ++k) {
    centres.a.push_back((interfaces.a[k] + interfaces.a[k + 1]) / 2);
    centres.b.push_back((interfaces.b[k] + interfaces.b[k + 1]) / 2);
  }
  return centres;
}

Levels interfaces_between(const Levels& centres) {
  Levels interfaces = centres_between(centres);
  for (auto [values, ground] : {std::pair{&interfaces.a, 0.0}, {&interfaces.b, 1.0}}) {
    values->insert(values->begin(), 0);
    values->push_back(ground);
  }
  return interfaces;
}

double standard_pressure_share(double height) {
  struct Layer {
    double top, warming;  ///< [m], [K m-1]
  };
  constexpr std::array<Layer, 8> layers{{{11e3, -6.5e-3},
                                         {20e3, 0},
                                         {32e3, 1e-3},
                                         {47e3, 2.8e-3},
                                         {51e3, 0},
                                         {71e3, -2.8e-3},
                                         {84'852, -2e-3},
                                         {HUGE_VAL, 0}}};
  constexpr double gravity_over_gas_constant = 9.80665 / 287.053;  // [K m-1]
  double share = 1, base = 0, temperature = 288.15;
  for (const auto& [top, warming] : layers) {
    const double rise = std::min(height, top) - base;
    share *= warming == 0 ? std::exp(-gravity_over_gas_constant * rise / temperature)
                          : std::pow(1 + warming * rise / temperature, -gravity_over_gas_constant / warming);
    if (height <= top) break;
    temperature += warming * rise;
    base = top;
  }
  return share;
}

double case_pressure_share(double height) { return std::exp(-height / case_scale_height); }

double value_at(const Profile& profile, double pressure) {
  if (profile.empty()) return NAN;
  const auto below = first_at_or_below(profile, pressure);
  if (below == profile.begin()) return profile.front()[1];
  return below == profile.end() ? profile.back()[1] : on_segment(below[-1], *below, pressure);
}

double mean_between(const Profile& profile, double top, double bottom) {
  const double origin = value_at(profile, (top + bottom) / 2);  // so that a uniform profile stays so to the bit
  double sum = 0, from = top;
  for (auto next = first_at_or_below(profile, top); from < bottom; ++next) {
    const bool is_last = next == profile.end();
    const double to = is_last ? bottom : std::min((*next)[0], bottom);
    sum += (to - from) * (value_at(profile, (from + to) / 2) - origin);
    if (is_last) break;
    from = to;
  }
  return origin + sum / (bottom - top);
}

void spread_between(double amount, double top, double bottom, std::span<const double> interfaces,
                    std::span<double> layers) {
  double placed = 0;  // the share above the interface
  for (std::size_t k = 0; k < layers.size() && placed < 1; ++k) {
    const double interface = interfaces[k + 1];
    const double above = k + 1 == layers.size() || interface >= bottom ? 1
                         : interface <= top                            ? 0
                                                                       : (interface - top) / (bottom - top);
    layers[k] += amount * (above - placed);
    placed = above;
  }
}

Levels MergedLayers::levels(const Levels& all) const {
  Levels kept{{}, {}};
  for (const std::size_t k : interfaces) {
    kept.a.push_back(all.a[k]);
    kept.b.push_back(all.b[k]);
  }
  return kept;
}

std::vector<double> MergedLayers::sums(const std::vector<double>& values) const {
  const std::size_t cells = values.size() / interfaces.back();
  std::vector<double> found((interfaces.size() - 1) * cells);
  for (std::size_t layer = 0; layer + 1 < interfaces.size(); ++layer) {
    for (std::size_t k = interfaces[layer]; k < interfaces[layer + 1]; ++k) {
      for (std::size_t i = 0; i < cells; ++i) found[layer * cells + i] += values[k * cells + i];
    }
  }
  return found;
}

std::vector<double> MergedLayers::means(std::vector<double> values, const std::vector<double>& mass) const {
  std::ranges::transform(values, mass, values.begin(), std::multiplies<>());
  std::vector<double> found = sums(values);
  std::ranges::transform(found, sums(mass), found.begin(), std::divides<>());
  return found;
}

std::vector<double> MergedLayers::bottoms(const std::vector<double>& values) const {
  const std::size_t cells = values.size() / interfaces.back();
  std::vector<double> found;
  for (const std::size_t k : std::span(interfaces).subspan(1))
    std::copy_n(&values[(k - 1) * cells], cells, std::back_inserter(found));
  return found;
}

}  // namespace geokos::transport
