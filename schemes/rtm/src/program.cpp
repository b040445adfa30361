#include "program.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "coefficient_checks.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::rtm {
namespace {

/// In the order of the slots.
constexpr std::array<std::string_view, slot::first_free> symbols{"t",  "w",  "o",  "c",  "s",  "ww", "ow", "cw", "tc",
                                                                 "wt", "tu", "tw", "tv", "to", "1",  "d",  "do", "dd"};

struct Formula {
  std::array<int, slot::one> quarters{};  ///< four times each exponent
  int departure = slot::one;

  explicit Formula(std::string_view text) {
    const std::map<std::string_view, std::string_view> slanted{{"A", "w"}, {"B", "ww"}, {"D", "o"}, {"E", "ow"}};
    int sign = 1;
    for (const std::string_view factor : io::split(text, " ")) {
      if (factor == "/") {
        sign = -1;
        continue;
      }
      const std::vector<std::string_view> parts = io::split(factor, "^");
      const int power = sign * static_cast<int>(4 * (parts.size() == 1 ? 1 : io::parse_number(parts[1]).value()));
      const bool is_slanted = slanted.contains(parts[0]);
      const auto index =
          static_cast<int>(std::ranges::find(symbols, is_slanted ? slanted.at(parts[0]) : parts[0]) - symbols.begin());
      if (is_slanted) quarters[variable::secant] += power;
      if (index < slot::one || index >= slot::first_free) {
        quarters.at(index) += power;
      } else {
        departure = index;
      }
    }
  }

  [[nodiscard]] double exponent(int of) const {
    return (quarters.at(of) + (of == quantity::temperature ? quarters[slot::to] : 0)) / 4.0;
  }
  [[nodiscard]] bool depends_on(int of) const {
    return exponent(of) != 0 || (of == quantity::temperature && departure != slot::one);
  }
};

/// Appends operations, but none twice. Each function returns the slot of its result.
class Compiler {
 public:
  explicit Compiler(std::vector<Operation>& operations) : operations_(operations) {}

  int product(const Formula& formula) {
    int result = slot::one;
    for (int base = 0; base < slot::one; ++base) result = times(result, power(base, formula.quarters.at(base)));
    return result;
  }

 private:
  int emit(Operation::Kind kind, int left, int right) {
    const auto [known, is_new] =
        slots_.try_emplace({kind, left, right}, slot::first_free + static_cast<int>(operations_.size()));
    if (known->second >= slot::most) fail("geokos::rtm: the predictors need over ", slot::most, " operands");
    if (is_new) operations_.push_back({kind, static_cast<std::uint8_t>(left), static_cast<std::uint8_t>(right)});
    return known->second;
  }

  int times(int a, int b) { return a == slot::one ? b : b == slot::one ? a : emit(Operation::multiply, a, b); }

  int power(int base, int quarters) {
    if (quarters < 0) std::tie(base, quarters) = std::pair(emit(Operation::invert, base, base), -quarters);
    int result = slot::one;
    for (; quarters >= 4; quarters -= 4) result = times(result, base);
    for (const int part : {2, 1}) {
      if (quarters > 0) base = emit(Operation::root, base, base);
      if (quarters >= part) std::tie(result, quarters) = std::pair(times(result, base), quarters - part);
    }
    return result;
  }

  std::vector<Operation>& operations_;
  std::map<std::array<int, 3>, int> slots_;
};

void add_slopes(const std::vector<Formula>& formulas, Segment& segment, std::vector<Slope>& slopes) {
  segment.first_slope = static_cast<int>(slopes.size());
  for (int v = 0; v < variable::count; ++v) {
    const std::size_t first = slopes.size();
    for (int column = segment.first; column < segment.end; ++column) {
      if (formulas[column].depends_on(v)) slopes.push_back({column, v, formulas[column].exponent(v), 0});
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

  Compiler compiler(operations);
  std::vector<Formula> formulas;
  for (const Origin& origin : origins_) {
    const Formula& formula = formulas.emplace_back(
        rule_for(version, coefficients.gases[origin.gas].gas).predictors.at(origin.predictor - 1));
    columns.push_back(
        {static_cast<std::uint8_t>(compiler.product(formula)), static_cast<std::uint8_t>(formula.departure)});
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
  return Program(coefficients, channels).columns.size();
}

}  // namespace geokos::rtm
