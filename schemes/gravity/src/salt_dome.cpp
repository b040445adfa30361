#include "geokos/gravity/salt_dome.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace geokos::gravity {
namespace {

constexpr double width = 40'500, length = 36'500, depth = 14'100;

std::vector<double> steps(double first, double step, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

/// From -1 to 1. The standard fixes the engine's numbers, but not its distributions'.
double noise(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; }

}  // namespace

SaltDome SaltDome::coarsened(double factor) const {
  const auto fewer = [&](std::size_t cells) {
    return static_cast<std::size_t>(std::max(std::round(static_cast<double>(cells) / factor), 2.0));
  };
  return {fewer(nx), fewer(ny), fewer(nz), draped};
}

Mesh SaltDome::mesh() const {
  const auto edges = [](double first, double extent, std::size_t cells) {
    return steps(first, extent / static_cast<double>(cells), cells + 1);
  };
  return {edges(0, width, nx), edges(0, length, ny), edges(-depth, depth, nz)};
}

std::vector<double> SaltDome::density() const {
  constexpr double salt = 2170, background = 2400;
  std::mt19937_64 random(1);
  std::vector<double> values(nx * ny * nz);
  const auto centre = [](std::size_t i, std::size_t cells) {
    return (static_cast<double>(i) + 0.5) / static_cast<double>(cells);
  };
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    const double east = (centre(cell % nx, nx) - 0.45) * width;
    const double north = (centre(cell / nx % ny, ny) - 0.55) * length;
    const double down = (1 - centre(cell / nx / ny, nz)) * depth;
    const double top_of_salt = 900 + (east * east + 1.5 * north * north) / 5000;
    const bool in_salt = down > std::min(top_of_salt, 11'000.0) && down < 12'000;
    const double sediment = 2700 - 750 / (1 + down / 2500);
    values[cell] = (in_salt ? salt : sediment) - background + 20 * noise(random);
  }
  return values;
}

std::vector<double> SaltDome::station_axis(int axis) const {
  const std::size_t cells = axis == 0 ? nx : ny;
  const double cell = (axis == 0 ? width : length) / static_cast<double>(cells);
  return steps(cell / 2, cell / 4, 4 * cells - 3);
}

std::vector<Point> SaltDome::stations() const {
  std::mt19937_64 random(2);
  const std::vector<double> eastings = station_axis(0);
  std::vector<Point> points;
  for (const double y : station_axis(1)) {
    for (const double x : eastings) {
      const double height = draped ? 100 + 60 * std::sin(x / 3100) * std::cos(y / 2300) : 100;
      const double off = draped ? 40 : 0;
      points.push_back({x + off * noise(random), y + off * noise(random), height});
    }
  }
  return points;
}

}  // namespace geokos::gravity
