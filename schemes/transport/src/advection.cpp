// Runs one sweep of advection over all its lines of cells, in either launch shape. line.hpp has the equations.

#include "sweep_cpu.hpp"
#include "sweep_gpu.hpp"

namespace geokos::transport {
namespace {

template <class Body>
void with_scheme(Advection scheme, const Body& body) {
  if (scheme == Advection::upwind) return body(std::integral_constant<Advection, Advection::upwind>());
  if (scheme == Advection::slopes) return body(std::integral_constant<Advection, Advection::slopes>());
  body(std::integral_constant<Advection, Advection::ppm>());
}

template <Advection Scheme, class Exec, class Real>
void sweep_on_cpu(const Tasks<Exec>& tasks, const SweepJob<Real>& job, Workspace<Exec>& workspace) {
  using Part = CpuSweep<Scheme, Real>;
  typename Workspace<Exec>::Frame frame(workspace);
  const auto scratch =
      frame.template take<typename Part::T**>("the lines' buffers", Part::scratch_size(job.sweep), tasks.workers());
  tasks.on_workers("geokos::transport::sweep", Part::tasks_in(job), [&](int worker, std::size_t task) {
    for (int time = 0; time < job.times; ++time) Part(job, &scratch(0, worker)).run(task);
  });
}

template <Advection Scheme, class Exec, class Real>
void sweep_on_gpu(const Exec& exec, const SweepJob<Real>& job) {
  using Kernel = TeamSweep<Scheme, Real>;
  const Kernel kernel(job);
  for_each_team<typename Kernel::Shared, Kernel::most_threads, 2>("geokos::transport::sweep", exec, kernel.teams(),
                                                                  team_size(exec, kernel.slots()), kernel);
}

}  // namespace

template <class Exec, class Real>
std::size_t sweep_bytes(const Tasks<Exec>& tasks, const Sweep& sweep) {
  if (tasks.shape() == LaunchShape::gpu) return 0;
  return footprint<RegisterPack<Real>>(CpuSweep<Advection::ppm, Real>::scratch_size(sweep) * tasks.workers());
}

template <class Exec, class Real>
void run_sweep(const Tasks<Exec>& tasks, const Move<Real>& move, Advection scheme, const State<Exec, Real>& state,
               const Flow<Exec, Real>& flow, Workspace<Exec>& workspace) {
  const SweepJob<Real> job = sweep_job(move, state, flow);
  with_scheme(scheme, [&]<Advection Scheme>(std::integral_constant<Advection, Scheme> /*scheme*/) {
    if (tasks.shape() == LaunchShape::gpu) return sweep_on_gpu<Scheme>(tasks.exec(), job);
    if constexpr (runs_on_host<Exec>) sweep_on_cpu<Scheme>(tasks, job, workspace);
  });
}

#define GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, Real)                                                      \
  template std::size_t sweep_bytes<Exec, Real>(const Tasks<Exec>&, const Sweep&);                     \
  template void run_sweep(const Tasks<Exec>&, const Move<Real>&, Advection, const State<Exec, Real>&, \
                          const Flow<Exec, Real>&, Workspace<Exec>&);
#define GEOKOS_INSTANTIATE_SWEEP(Exec) \
  GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, double) GEOKOS_INSTANTIATE_SWEEP_FOR(Exec, float)
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_SWEEP)

}  // namespace geokos::transport
