#pragma once

#include "convection_cpu.hpp"
#include "convection_gpu.hpp"

namespace geokos::zm {

/// With arithmetic in `Work`.
template <class Work, class Exec, class Real>
void launch_convection(const Exec& exec, const Grid& grid, const Convection<FieldSpace<Exec>, Real>& job,
                       Workspace<Exec>& workspace, const Launch& launch) {
  if (shape_on(exec, launch) == LaunchShape::gpu) {
    convect_on_gpu(exec, GpuShape<Work, Exec>(grid, gpu_convection_profiles), job, workspace);
  } else if constexpr (runs_on_host<Exec>) {
    CpuShape<Work, Exec>(exec, launch, grid, cpu_convection_profiles)
        .run("geokos::zm::convect", workspace, ConvectShare<Work, FieldSpace<Exec>, Real>{job});
  }
}

// Single precision has a file of its own, so that the two compile side by side.
#define GEOKOS_SINGLE_CONVECTION(Exec)                                                                          \
  template void launch_convection<float>(const Exec&, const Grid&, const Convection<FieldSpace<Exec>, double>&, \
                                         Workspace<Exec>&, const Launch&);

}  // namespace geokos::zm
