#include "formulas.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::rtm {

int Symbols::slot_of(std::string_view name) const {
  return static_cast<int>(std::ranges::find(names, name) - names.begin());
}

Formula::Formula(const Symbols& symbols, std::string_view text)
    : quarters(symbols.slot_of("1")), departure(symbols.slot_of("1")) {
  const std::map<std::string_view, std::string_view> slanted{{"A", "w"}, {"B", "ww"}, {"D", "o"}, {"E", "ow"},
                                                             {"K", "k"}, {"M", "m"},  {"N", "n"}};
  int sign = 1;
  for (const std::string_view factor : io::split(text, " ")) {
    if (factor == "/") {
      sign = -1;
      continue;
    }
    const std::vector<std::string_view> parts = io::split(factor, "^");
    const int power = sign * static_cast<int>(4 * (parts.size() == 1 ? 1 : io::parse_number(parts[1]).value()));
    const bool is_slanted = slanted.contains(parts[0]);
    const int index = symbols.slot_of(is_slanted ? slanted.at(parts[0]) : parts[0]);
    if (is_slanted) quarters.at(symbols.slot_of("s")) += power;
    if (index < std::ssize(quarters) || index == std::ssize(symbols.names)) {
      quarters.at(index) += power;  // an unknown symbol throws here
    } else {
      departure = index;
    }
  }
}

Predictor Compiler::compile(const Formula& formula) {
  int product = one_;
  for (int base = 0; base < one_; ++base) product = times(product, power(base, formula.quarters.at(base)));
  return {static_cast<std::uint8_t>(product), static_cast<std::uint8_t>(formula.departure)};
}

int Compiler::emit(Operation::Kind kind, int left, int right) {
  const auto [known, is_new] =
      slots_.try_emplace({kind, left, right}, static_cast<int>(symbols_.names.size() + operations_.size()));
  if (known->second >= symbols_.most_slots)
    fail("geokos::rtm: the predictors need over ", symbols_.most_slots, " operands");
  if (is_new) operations_.push_back({kind, static_cast<std::uint8_t>(left), static_cast<std::uint8_t>(right)});
  return known->second;
}

int Compiler::times(int a, int b) { return a == one_ ? b : b == one_ ? a : emit(Operation::multiply, a, b); }

int Compiler::power(int base, int quarters) {
  if (quarters < 0) std::tie(base, quarters) = std::pair(emit(Operation::invert, base, base), -quarters);
  int result = one_;
  for (; quarters >= 4; quarters -= 4) result = times(result, base);
  for (const int part : {2, 1}) {
    if (quarters > 0) base = emit(Operation::root, base, base);
    if (quarters >= part) std::tie(result, quarters) = std::pair(times(result, base), quarters - part);
  }
  return result;
}

}  // namespace geokos::rtm
