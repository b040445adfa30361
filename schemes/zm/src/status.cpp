#include "geokos/zm/status.hpp"

#include <bit>

namespace geokos::zm {

std::string describe(const ColumnStatus& status, std::size_t column) {
  const ValidRange& range = valid_ranges.at(static_cast<std::size_t>(status.input));
  const bool is_pressure = status.input == Input::pressure || status.input == Input::interface_pressure;
  return geokos::describe(std::bit_cast<SchemeStatus>(status), column, range.name,
                          status.fault == Fault::out_of_range
                              ? concat(range.lowest, " to ", range.highest, " in SI units")
                              : concat(is_pressure ? "pressures to rise" : "heights to fall",
                                       " towards the ground, with each layer between its interfaces"));
}

}  // namespace geokos::zm
