#include "geokos/zm/status.hpp"

#include "geokos/core/error.hpp"

namespace geokos::zm {
namespace {

std::string expectation(const ColumnStatus& status, const ValidRange& range) {
  if (status.fault == Fault::not_finite) return "a finite number";
  if (status.fault == Fault::out_of_range) return concat(range.lowest, " to ", range.highest, " in SI units");
  const bool is_pressure = status.input == Input::pressure || status.input == Input::interface_pressure;
  return concat(is_pressure ? "pressures to rise" : "heights to fall",
                " towards the ground, with each layer between its interfaces");
}

}  // namespace

std::string describe(const ColumnStatus& status, std::size_t column) {
  if (status.fault == Fault::none) return concat("column ", column, ": ok");
  if (status.fault == Fault::no_finite_result) {
    return concat("column ", column, ": each input is in range, but together they give no finite result");
  }
  const ValidRange& range = valid_ranges.at(static_cast<std::size_t>(status.input));
  return concat("column ", column, status.level < 0 ? "" : concat(", level ", status.level),
                status.tracer < 0 ? "" : concat(", tracer ", status.tracer), ": ", range.name, " is ", status.found,
                "; expected ", expectation(status, range));
}

}  // namespace geokos::zm
