#include "call.hpp"
#include "convection_launch.hpp"
#include "mesoscale.hpp"

namespace geokos::zm {

#define GEOKOS_DECLARE(Exec) extern GEOKOS_SINGLE_CONVECTION(Exec)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_DECLARE)

// Convection in double needs the most: the other processes keep fewer profiles, and evaporation's table is smaller than
// the slack.
template <class Exec, class Real>
std::size_t workspace_bytes(const Exec& exec, std::size_t columns, std::size_t levels, const Launch& launch) {
  constexpr std::size_t slack = 4096;
  const Grid grid{columns, levels};
  return slack + (shape_on(exec, launch) == LaunchShape::gpu
                      ? gpu_convection_bytes(GpuShape<Real, Exec>(grid, gpu_convection_profiles))
                      : CpuShape<Real, Exec>(exec, launch, grid, cpu_convection_profiles).workspace_bytes());
}

template <class Exec, class Real>
void convect(const Exec& exec, const Params& params, const ConvectionInputs<Exec, Real>& inputs,
             const Plume<Exec, Real>& plume, const ConvectionOutputs<Exec, Real>& outputs, Workspace<Exec>& workspace,
             const Launch& launch) {
  constexpr const char* label = "geokos::zm::convect";
  const DefaultFloatingPoint environment;
  const Grid grid = grid_of(inputs.temperature);
  if (!check_call(label, params, grid, inputs, plume, outputs)) return;
  const Convection<FieldSpace<Exec>, Real> job{
      Setup(params, grid.levels), settle_conditional_fields(label, params, in_field_space(inputs)),
      in_field_space(plume), settle_conditional_fields(label, params, in_field_space(outputs))};
  params.single_precision ? launch_convection<float>(exec, grid, job, workspace, launch)
                          : launch_convection<Real>(exec, grid, job, workspace, launch);
  if (params.has_mesoscale())
    for_each_column<Real>("geokos::zm::mesoscale", exec, launch, grid, params.level_order, workspace,
                          Mesoscale<FieldSpace<Exec>, Real>(job));
}

#define GEOKOS_INSTANTIATE(Exec)                                                                            \
  template std::size_t workspace_bytes<Exec, double>(const Exec&, std::size_t, std::size_t, const Launch&); \
  template void convect(const Exec&, const Params&, const ConvectionInputs<Exec>&, const Plume<Exec>&,      \
                        const ConvectionOutputs<Exec>&, Workspace<Exec>&, const Launch&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::zm
