#include "program.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "coefficient_checks.hpp"
#include "geokos/core/error.hpp"

namespace geokos::rtm {
namespace {

/// In the order of the slots.
constexpr std::array<std::string_view, slot::first_free> symbols{"t",  "w",  "o",  "c",  "s",  "ww", "ow", "cw", "tc",
                                                                 "wt", "tu", "tw", "tv", "to", "1",  "d",  "do", "dd"};

double exponent_in(const Formula& formula, int of) {
  return (formula.quarters.at(of) + (of == quantity::temperature ? formula.quarters[slot::to] : 0)) / 4.0;
}

bool depends_on(const Formula& formula, int of) {
  return exponent_in(formula, of) != 0 || (of == quantity::temperature && formula.departure != slot::one);
}

void add_slopes(const std::vector<Formula>& formulas, Segment& segment, std::vector<Slope>& slopes) {
  segment.first_slope = static_cast<int>(slopes.size());
  for (int v = 0; v < variable::count; ++v) {
    const std::size_t first = slopes.size();
    for (int column = segment.first; column < segment.end; ++column) {
      if (depends_on(formulas[column], v)) slopes.push_back({column, v, exponent_in(formulas[column], v), 0});
    }
    for (Slope& slope : std::span(slopes).subspan(first)) slope.end_of_run = static_cast<int>(slopes.size());
  }
  segment.end_slope = static_cast<int>(slopes.size());
}

}  // namespace

Program::Program(const Coefficients& coefficients, const std::vector<std::size_t>& channels) {
  const int version = coefficients.predictors;
  const auto end_segment = [&](bool clipped) {
    segments.push_back({segments.empty() ? 0 : segments.back().end, static_cast<int>(origins_.size()), 0, 0, clipped});
  };
  for (std::size_t g = 0; g < coefficients.gases.size(); ++g) {
    std::set<int> used;
    for (const std::size_t c : channels) {
      for (const int predictor : predictors_of(version, coefficients.gases[g].gas, coefficients.channels[c]))
        used.insert(predictor);
    }
    for (const int predictor : used) origins_.push_back({g, predictor, false});
    if (version == 13) end_segment(true);
  }
  for (std::size_t g = 0; g < coefficients.gases.size(); ++g) {
    for (const int predictor : rule_for(version, coefficients.gases[g].gas).corrected)
      origins_.push_back({g, predictor, true});
  }
  end_segment(false);

  const Symbols operands{symbols, slot::most};
  Compiler compiler(operands, operations);
  std::vector<Formula> formulas;
  for (const Origin& origin : origins_) {
    const Formula& formula = formulas.emplace_back(
        operands, rule_for(version, coefficients.gases[origin.gas].gas).predictors.at(origin.predictor - 1));
    columns.push_back(compiler.compile(formula));
  }
  for (Segment& segment : segments) add_slopes(formulas, segment, slopes);
  for (const Slope& slope : slopes) variables |= 1U << slope.variable;
}

std::vector<double> Program::coefficients_of(const Coefficients& coefficients, std::size_t channel) const {
  const int version = coefficients.predictors;
  const std::size_t layers = coefficients.layers();
  const auto own = [&](const std::vector<double>& values) {
    const std::size_t each = values.size() / coefficients.channels.size();
    return std::span(values).subspan(channel * each, each);
  };
  std::vector<double> table(layers * origins_.size());
  for (std::size_t column = 0; column < origins_.size(); ++column) {
    const auto& [g, predictor, corrects] = origins_[column];
    const GasCoefficients& gas = coefficients.gases[g];
    const std::vector<int> list = corrects ? rule_for(version, gas.gas).corrected
                                           : predictors_of(version, gas.gas, coefficients.channels[channel]);
    const std::size_t place = std::ranges::find(list, predictor) - list.begin();
    const bool is_absent = corrects && std::ranges::all_of(own(gas.values), [](double value) { return value == 0; });
    const std::span<const double> values = own(corrects ? gas.corrections : gas.values);
    for (std::size_t layer = 0; layer < layers && place < list.size() && !is_absent; ++layer) {
      const double value = values[layer * (values.size() / layers) + place];
      if (!(std::abs(value) < missing_value)) {
        fail(coefficients.name, ": a coefficient of ", name(gas.gas), " for channel ",
             coefficients.channels[channel].number, " and layer ", layer, " is ", value,
             "; expected a number that does not stand for a missing one");
      }
      table[layer * origins_.size() + column] = version == 13 ? value : -value;
    }
  }
  return table;
}

std::size_t predictor_count(const Coefficients& coefficients, const std::vector<std::size_t>& channels) {
  return coefficients.crtm ? 0 : Program(coefficients, channels).columns.size();
}

}  // namespace geokos::rtm
