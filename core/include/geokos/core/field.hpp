#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "geokos/core/compat.hpp"
#include "geokos/core/error.hpp"
#include "geokos/core/tables.hpp"

namespace geokos {

/// Borrowed memory whose first index (column, system) is contiguous; that dimension may be padded.
/// It names the execution space too: with a memory space alone, Serial's fields would belong to OpenMP.
template <class Data, class Exec>
using Field =
    Kokkos::View<Data, Kokkos::LayoutLeft, Kokkos::Device<Exec, typename Exec::memory_space>, Kokkos::MemoryUnmanaged>;

/// The back end that a kernel's fields should name. Serial and OpenMP have the same, so that they share its code.
template <class Exec>
using FieldSpace = std::conditional_t<runs_on_host<Exec>, Kokkos::DefaultHostExecutionSpace, Exec>;

/// The same arrays. It copies only the members that are rows of the struct's table.
template <template <class, class> class Fields, class Exec, class Real>
Fields<FieldSpace<Exec>, Real> in_field_space(const Fields<Exec, Real>& fields) {
  Fields<FieldSpace<Exec>, Real> twin;
  fields.lend_fields(twin);
  return twin;
}

template <class Value, int Rank, class Exec>
struct FieldType {
  using type = Field<std::conditional_t<Rank == 1, Value*, std::conditional_t<Rank == 2, Value**, Value***>>, Exec>;
};

/// The first `columns` of an array allocated as (leading, rest...), as Fortran's `a(:columns, :)`.
/// The padding is never read or written.
template <class Data, class Exec, class Value, class... Rest>
Field<Data, Exec> padded_field(Value* data, std::size_t columns, std::size_t leading, Rest... rest) {
  if (columns > leading) fail("geokos::padded_field: ", columns, " columns exceed the leading dimension ", leading);
  const Field<Data, Exec> whole(data, leading, static_cast<std::size_t>(rest)...);
  return Kokkos::subview(whole, std::pair<std::size_t, std::size_t>(0, columns), ((void)rest, Kokkos::ALL)...);
}

/// Wraps an array of the size that `info` and `grid` call for, whatever the field's rank.
template <class View>
void wrap_field(View& field, typename View::value_type* data, const FieldInfo& info, const Grid& grid,
                std::size_t leading) {
  using Data = typename View::data_type;
  using Exec = typename View::execution_space;
  if constexpr (View::rank == 1) {
    field = padded_field<Data, Exec>(data, grid.columns, leading);
  } else if constexpr (View::rank == 2) {
    field = padded_field<Data, Exec>(data, grid.columns, leading, grid.rows(info.extent));
  } else {
    field = padded_field<Data, Exec>(data, grid.columns, leading, grid.levels, grid.tracers);
  }
}

[[noreturn]] void fail_extents(std::string_view caller, const FieldInfo& info, const Grid& found, const Grid& expected);

/// Throws unless each field of `fields` fits the grid. `Fields` lists them in `for_each(self, visit)`.
template <class Fields>
void check_extents(std::string_view caller, const Fields& fields, const Grid& grid) {
  Fields::for_each(fields, [&](const FieldInfo& info, const auto& field) {
    const Grid found{field.extent(0), field.extent(1), field.extent(2)};
    if (field.data() == nullptr && info.presence == Presence::optional) return;
    const bool fits = found.columns == grid.columns && found.levels == grid.rows(info.extent) &&
                      found.tracers == grid.planes(info.extent);
    if (!fits) fail_extents(caller, info, found, grid);
    if (field.data() == nullptr && field.size() > 0) fail(caller, ": ", info.name, " is a null pointer");
  });
}

}  // namespace geokos
