// Turns a call's arguments into a scheme's structs of fields. A status is a number here, and level indices count from
// the context's base.
#pragma once

#include "geokos/c/call.hpp"

namespace geokos::c {

/// Writes the statuses as numbers, and adds the base to the level indices. `Status` is laid out as SchemeStatus.
template <class Status, int MostIndices>
struct ExportColumns {
  const Status* statuses;
  int base;
  int *code = nullptr, *field = nullptr, *level = nullptr;
  int* indices[MostIndices + 1]{};  ///< null after the last

  GEOKOS_INLINE void operator()(std::size_t column, std::size_t /*row*/) const {
    const Status& status = statuses[column];
    if (code != nullptr) code[column] = static_cast<int>(status.fault);
    if (field != nullptr) field[column] = static_cast<int>(status.input);
    if (level != nullptr) level[column] = status.level + base;
    for (int n = 0; n < MostIndices && indices[n] != nullptr; ++n) indices[n][column] += base;
  }
};

/// `MostIndices` is at least the number of level indices among the call's outputs.
template <class Exec, class Status, int MostIndices>
class ColumnBinder {
 public:
  /// The workspace gets this many bytes for the scheme's own use.
  ColumnBinder(Call<Exec>& call, const Grid& grid, std::size_t workspace_bytes)
      : frame(call.session.workspace(workspace_bytes + footprint<Status>(grid.columns))),
        statuses(frame.template take<Status*>("the status", grid.columns)),
        call_(call),
        grid_(grid),
        exported_{statuses.data(), call.index_base} {}

  typename Workspace<Exec>::Frame frame;
  Field<Status*, Exec> statuses;

  /// Takes each field of the struct as its row says, or else all of them as inputs.
  template <class Fields>
  void bind(Fields& fields, bool as_inputs = false) {
    Fields::for_each(fields, [&]<class View>(const FieldInfo& row, View& field) {
      if constexpr (std::is_same_v<typename View::value_type, Status>) {
        field = statuses;
      } else {
        field = as_inputs || row.is_input() ? input<View>(row) : output<View>(row);
      }
      if constexpr (std::is_same_v<typename View::value_type, int>) {
        if (!as_inputs && field.data() != nullptr && row.content == Content::level_index)
          *std::ranges::find(exported_.indices, nullptr) = field.data();
      }
    });
  }

  template <class View>
  View input(const FieldInfo& row) {
    return as_field<View>(call_.operands.input(need<View>(row), shape(row)));
  }

  /// With `details`, also the field and the level of each column's first bad value.
  void bind_status(const FieldInfo& row, bool details) {
    exported_.code = output<Field<int*, Exec>>(row).data();
    if (details) exported_.field = output<Field<int*, Exec>>(status_fields::input).data();
    if (details) exported_.level = output<Field<int*, Exec>>(status_fields::level).data();
  }

  /// After the scheme's kernels. `describe(status, column)` is for the first column that failed.
  void finish(const auto& describe) {
    call_.each("geokos::c::export_columns", grid_.columns, exported_);
    call_.report(
        std::span<const Status>(statuses.data(), grid_.columns), "columns",
        [](const Status& status) { return status.fault != ColumnFault::none; },
        [&](Status status, std::size_t column) {
          if (status.level >= 0) status.level += call_.index_base;
          if (status.tracer >= 0) status.tracer += call_.index_base;
          return describe(status, column);
        });
  }

 private:
  template <class View>
  View output(const FieldInfo& row) {
    return as_field<View>(call_.operands.output(need<View>(row), shape(row)));
  }
  template <class View>
  static Need need(const FieldInfo& row) {
    return {row.name, type_code<typename View::value_type>, Fit::field, row.presence};
  }
  [[nodiscard]] Shape shape(const FieldInfo& row) const {
    return Shape::of_rank(row.rank(), {grid_.columns, grid_.rows(row.extent), grid_.planes(row.extent)});
  }

  Call<Exec>& call_;
  Grid grid_;
  ExportColumns<Status, MostIndices> exported_;
};

}  // namespace geokos::c
