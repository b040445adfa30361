#include "geokos/core/buffer.hpp"
#include "geokos/driver/column_kernels.hpp"
#include "geokos/zm.hpp"
#include "zm_scheme.hpp"

namespace geokos::driver {
namespace {

template <class Exec>
void step_zm(const ColumnBatch<Exec>& batch, const zm::Params& params, const int* tracer_is_dry) {
  const auto plume = batch.template fields<zm::Plume<Exec>>("convection");
  zm::convect(batch.exec, params, batch.template fields<zm::ConvectionInputs<Exec>>("convection"), plume,
              batch.template fields<zm::ConvectionOutputs<Exec>>("convection"), batch.workspace, batch.launch);
  if (const char* name = "evaporation"; batch.runs(name)) {
    zm::evaporate(batch.exec, params, batch.template fields<zm::EvaporationInputs<Exec>>(name), plume,
                  batch.template fields<zm::EvaporationOutputs<Exec>>(name), batch.workspace, batch.launch);
  }
  if (const char* name = "momentum"; batch.runs(name)) {
    zm::transport_momentum(batch.exec, params, batch.template fields<zm::MomentumInputs<Exec>>(name), plume,
                           batch.template fields<zm::MomentumOutputs<Exec>>(name), batch.workspace, batch.launch);
  }
  if (const char* name = "tracers"; batch.runs(name)) {
    auto inputs = batch.template fields<zm::TracerInputs<Exec>>(name);
    inputs.tracer_is_dry = Field<const int*, Exec>(tracer_is_dry, batch.grid.tracers);
    zm::transport_tracers(batch.exec, params, inputs, plume, batch.template fields<zm::TracerOutputs<Exec>>(name),
                          batch.workspace, batch.launch);
  }
}

}  // namespace

ColumnKernels ZmScheme::kernels(const Columns& /*input*/) const {
  const auto bytes = [](const auto& exec, const Grid& grid, const Launch& launch) {
    return zm::workspace_bytes(exec, grid.columns, grid.levels, launch);
  };
  return column_kernels(bytes, [chosen = params, flags = tracer_is_dry_]<class Exec>(const Exec& exec) {
    return [chosen, is_dry = Buffer<int, Exec>(exec, flags)](const ColumnBatch<Exec>& batch) {
      step_zm(batch, chosen, is_dry.data());
    };
  });
}

}  // namespace geokos::driver
