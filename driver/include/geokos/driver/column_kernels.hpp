// Where the driver of columns meets Kokkos.
#pragma once

#include "geokos/core/batching.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/driver/column_scheme.hpp"

namespace geokos::driver {

/// One batch's buffers, seen as a scheme's structs of fields.
template <class Exec>
struct ColumnBatch {
  const Exec& exec;
  Launch launch;
  Workspace<Exec>& workspace;
  const ColumnLayout& layout;
  Grid grid;
  std::byte *input, *output;

  [[nodiscard]] bool runs(std::string_view process) const { return layout.find(status_name(process)) != nullptr; }

  /// Optional fields that the batch lacks stay empty.
  template <class Fields>
  [[nodiscard]] Fields fields(std::string_view process) const {
    Fields fields;
    Fields::for_each(fields, [&](const FieldInfo& row, auto& field) {
      wrap(field, row.content == Content::status ? status_name(process) : row.name);
    });
    return fields;
  }

  template <class View>
  void wrap(View& field, std::string_view name) const {
    const ColumnLayout::Array* array = layout.find(name);
    if (array == nullptr) return;
    auto* const values = layout.values<typename View::value_type>(array->info.is_input() ? input : output, name);
    wrap_field(field, values, array->info, grid, layout.leading);
  }
};

/// `bytes(exec, grid, launch)` is the workspace. `prepare(exec)` returns step(ColumnBatch), which enqueues the kernels.
template <class Bytes, class Prepare>
ColumnKernels column_kernels(Bytes bytes, Prepare prepare) {
  const auto workspace_bytes = [bytes](const Execution& execution, const Grid& grid) {
    return with_backend(execution.backend, [&](const auto& exec) { return bytes(exec, grid, execution.launch()); });
  };
  const auto run = [=](const Execution& execution, const ColumnLayout& whole, const BatchPlan& plan,
                       const PartsOf& parts_of) {
    return with_backend(execution.backend, [&]<class Exec>(const Exec& exec) {
      const auto step = prepare(exec);
      const auto compute = [&](const Exec& stream, ItemRange batch, std::byte* input, std::byte* output,
                               Workspace<Exec>& workspace) {
        const auto parts = parts_of ? parts_of(batch) : std::span<const ColumnLayout>();
        for (const ColumnLayout& part : parts.empty() ? std::span(&whole, 1) : parts) {
          const Grid grid{parts.empty() ? batch.count : part.grid.columns, part.grid.levels, part.grid.tracers};
          step(ColumnBatch<Exec>{stream, execution.launch(), workspace, part, grid, input, output});
        }
      };
      return run_batches<Exec>(plan, workspace_bytes(execution, whole.grid), compute);
    });
  };
  return {workspace_bytes, run};
}

}  // namespace geokos::driver
