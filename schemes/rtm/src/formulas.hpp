#pragma once
// Predictors, from their formulas to a list of operations that the kernels run for each layer.

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace geokos::rtm {

struct Operation {
  enum Kind : std::uint8_t { multiply, invert, root } kind;
  std::uint8_t left, right;
};

/// A product of powers of the variables, times a departure of the temperature from its reference, or times `one`.
struct Predictor {
  std::uint8_t product, departure;
};

/// The derivative of a predictor with respect to one variable.
struct Slope {
  int column, variable;
  double exponent;
  int end_of_run;  ///< the first slope that is for another variable or segment
};

/// An operation's result, from the operands so far.
template <class Slots>
constexpr auto apply(const Operation& operation, const Slots& slots) {
  if (operation.kind == Operation::multiply) [[likely]]
    return slots[operation.left] * slots[operation.right];
  return operation.kind == Operation::root ? sqrt(slots[operation.left]) : 1 / slots[operation.left];
}

/// The operands that a kernel fills in: variables, then "1", then departures. Each operation appends one more.
struct Symbols {
  std::span<const std::string_view> names;
  int most_slots;

  [[nodiscard]] int slot_of(std::string_view name) const;
};

/// Such as "A^0.5 w / wt". A, B, D, E, K, M and N stand for s times w, ww, o, ow, k, m and n.
struct Formula {
  std::vector<int> quarters;  ///< four times each variable's exponent
  int departure;

  Formula(const Symbols& symbols, std::string_view text);
};

/// Appends operations, but none twice.
class Compiler {
 public:
  Compiler(const Symbols& symbols, std::vector<Operation>& operations)
      : symbols_(symbols), one_(symbols.slot_of("1")), operations_(operations) {}

  Predictor compile(const Formula& formula);

 private:
  // Each returns the slot of its result.
  int emit(Operation::Kind kind, int left, int right);
  int times(int a, int b);
  int power(int base, int quarters);

  Symbols symbols_;
  int one_;
  std::vector<Operation>& operations_;
  std::map<std::array<int, 3>, int> slots_;
};

}  // namespace geokos::rtm
