#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "geokos/atmosphere/global_case.hpp"
#include "harness.hpp"

namespace geokos::test {

Arrays Arrays::take(const std::vector<std::size_t>& chosen) const {
  Arrays taken{chosen.size(), levels, tracers, {}, {}, {}, {}, {}};
  for (const auto& [name, array] : values) {
    std::vector<double>& copy = taken.values[name];
    for (std::size_t row = 0; row < array.size() / columns; ++row) {
      for (const std::size_t column : chosen) copy.push_back(at(name, column, row));
    }
  }
  return taken;
}

Arrays Arrays::upside_down() const {
  Arrays flipped = *this;
  for (auto& [name, array] : flipped.values) {
    const std::size_t all_rows = array.size() / columns;
    const std::size_t rows = name.starts_with("tracer") ? levels : all_rows;
    for (std::size_t row = 0; row < all_rows; ++row) {
      std::copy_n(&values.at(name)[row * columns], columns,
                  &array[(row / rows * rows + rows - 1 - row % rows) * columns]);
    }
    if (!name.ends_with("_level")) continue;
    for (double& index : array) index = index < 0 ? index : static_cast<double>(levels - 1) - index;
  }
  return flipped;
}

::testing::AssertionResult same_bits(const Arrays& found, const Arrays& expected) {
  if (found.values.empty()) return ::testing::AssertionFailure() << "there is nothing to compare";
  for (const auto& [name, array] : found.values) {
    const auto& wanted = expected.values.at(name);
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    const auto [a, b] = std::ranges::mismatch(array, wanted, {}, bits, bits);
    if (array.size() != wanted.size()) return ::testing::AssertionFailure() << name << " has another size";
    if (a == array.end()) continue;
    const std::size_t index = a - array.begin();
    return ::testing::AssertionFailure() << name << ", column " << index % found.columns << ", row "
                                         << index / found.columns << ": " << *a << " and " << *b;
  }
  return ::testing::AssertionSuccess();
}

Arrays global_case(std::size_t levels, std::size_t tracers) {
  const atmosphere::GlobalCase source{6, 11, levels, tracers};
  Arrays inputs{source.latitudes * source.longitudes, levels, tracers, {}, {}, {}, {}, {}};
  const Grid grid{inputs.columns, levels, tracers};
  atmosphere::ColumnArrays to{{}, inputs.columns};
  for (const zm::ValidRange& input : std::span(zm::valid_ranges).subspan(1)) {
    const Extent extent = atmosphere::quantity(input.name).extent;
    std::vector<double>& values = inputs.values[std::string(input.name)];
    values.resize(grid.columns * grid.rows(extent) * grid.planes(extent));
    to.arrays.emplace(input.name, values.data());
  }
  source.fill({0, inputs.columns}, to);
  return inputs;
}

Arrays roughened(Arrays inputs, unsigned seed, double strength) {
  std::mt19937 random(seed);
  const auto noise = [&] { return strength * (static_cast<double>(random()) / 0x1p31 - 1); };
  for (double& value : inputs.values["temperature"]) value += 5 * noise();
  for (double& value : inputs.values["specific_humidity"]) value = std::min(value * std::exp(0.6 * noise()), 0.4);
  for (double& value : inputs.values["boundary_layer_height"]) value *= std::exp(1.5 * noise() / strength);
  for (double& value : inputs.values["eastward_wind"]) value += 5 * noise();
  for (double& value : inputs.values["tracer_mixing_ratio"]) value *= 0.9 + noise();
  return inputs;
}

std::vector<zm::Params> presets(std::size_t levels) {
  std::vector<zm::Params> all{zm::Params::cam3(), zm::Params::e3sm3_no_microphysics(), zm::Params::cam6()};
  all[1].mesoscale_moistening_coefficient = 0.2;
  for (zm::Params& params : all) params.top_active_level = static_cast<int>(levels / 5);
  return all;
}

}  // namespace geokos::test
