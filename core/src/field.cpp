#include "geokos/core/field.hpp"

namespace geokos {

void fail_extents(std::string_view caller, const FieldInfo& info, const Grid& found, const Grid& expected) {
  const auto extents = [&](std::size_t columns, std::size_t rows, std::size_t tracers) {
    return concat("(", columns, info.extent == Extent::column ? "" : concat(", ", rows),
                  info.extent == Extent::tracer_layers ? concat(", ", tracers) : "", ")");
  };
  constexpr std::array meanings{"(columns)", "(columns, levels)", "(columns, levels + 1)",
                                "(columns, levels, tracers)"};
  fail(caller, ": ", info.name, " has extents ", extents(found.columns, found.levels, found.tracers), "; expected ",
       meanings.at(static_cast<std::size_t>(info.extent)), " = ",
       extents(expected.columns, expected.rows(info.extent), expected.tracers));
}

}  // namespace geokos
