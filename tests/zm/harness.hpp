#pragma once
// Runs all four processes as a host model would: on padded, unaligned arrays, with rubbish wherever they should not
// look.

#include <gtest/gtest.h>

#include <map>
#include <memory>

#include "geokos/core/field_info.hpp"
#include "geokos/zm/params.hpp"
#include "geokos/zm/status.hpp"

namespace geokos::test {

/// Inputs or results on the host. Integers are held as doubles.
struct Arrays {
  std::size_t columns = 0, levels = 0, tracers = 0;
  std::map<std::string, std::vector<double>, std::less<>> values;  ///< (column, row) in Fortran order
  std::vector<zm::ColumnStatus> convection, evaporation, momentum, transport;

  double& at(const std::string& name, std::size_t column, std::size_t row = 0) {
    return values.at(name).at(column + row * columns);
  }
  [[nodiscard]] double at(const std::string& name, std::size_t column, std::size_t row = 0) const {
    return values.at(name).at(column + row * columns);
  }

  /// These columns, in this order, without their statuses.
  [[nodiscard]] Arrays take(const std::vector<std::size_t>& chosen) const;
  /// With the levels, and the indices of levels, in the opposite order.
  [[nodiscard]] Arrays upside_down() const;
};

/// Every field of `found` must have the bits that it has in `expected`.
::testing::AssertionResult same_bits(const Arrays& found, const Arrays& expected);

/// The built-in case, from pole to pole: 6 x 11 columns.
Arrays global_case(std::size_t levels = 51, std::size_t tracers = 3);

/// Unrealistic noise on top, which takes the rare branches.
Arrays roughened(Arrays inputs, unsigned seed, double strength = 1);

/// cam3, E3SM with all its options, and cam6, with the top fifth of the levels inactive.
std::vector<zm::Params> presets(std::size_t levels = 51);

struct StepOptions {
  Launch launch{};
  bool diagnostics = true;  ///< whether the optional outputs are asked for
  std::size_t padding = 3;
};

template <class Exec>
class Step {
 public:
  Step(const Exec& exec, const zm::Params& params, const Arrays& inputs, const StepOptions& options);
  ~Step();
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;

  /// Only calls the scheme.
  void run();
  /// Also checks that the padding is untouched.
  [[nodiscard]] Arrays results() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

template <class Where>
Arrays run(const zm::Params& params, const Arrays& inputs, StepOptions options = {}) {
  options.launch.shape = Where::shape;
  Step<typename Where::Exec> step({}, params, inputs, options);
  step.run();
  return step.results();
}

}  // namespace geokos::test
