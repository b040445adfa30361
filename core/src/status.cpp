#include "geokos/core/status.hpp"

#include "geokos/core/error.hpp"

namespace geokos {

std::string describe(const SchemeStatus& status, std::size_t column, std::string_view input,
                     std::string_view expected) {
  if (status.fault == ColumnFault::none) return concat("column ", column, ": ok");
  if (status.fault == ColumnFault::no_finite_result)
    return concat("column ", column, ": each input is in range, but together they give no finite result");
  return concat("column ", column, status.level < 0 ? "" : concat(", level ", status.level),
                status.tracer < 0 ? "" : concat(", tracer ", status.tracer), ": ", input, " is ", status.found,
                "; expected ", status.fault == ColumnFault::not_finite ? "a finite number" : expected);
}

std::string describe(const SchemeStatus& status, std::size_t column, std::span<const FieldInfo> table) {
  int number = 0;
  for (const FieldInfo& field : table) {
    if (!field.is_input() || ++number != status.input) continue;
    return describe(status, column, field.name,
                    concat(field.lowest, " to ", field.highest, field.units == "1" ? "" : concat(" ", field.units)));
  }
  return describe(status, column, "", "");
}

}  // namespace geokos
