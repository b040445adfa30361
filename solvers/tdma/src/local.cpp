#include "local.hpp"

#include "launcher.hpp"

namespace geokos::tdma {
namespace {

struct MarkSolved {
  Lines<Status> status;
  KOKKOS_FUNCTION void operator()(const Group& system) const { *status.at(system) = Status::solved; }
};

template <class Exec, class Real>
Launcher<Exec, Real> launcher_for(const Exec& exec, const Launch& launch, const Systems<Real>& systems) {
  return Launcher<Exec, Real>(exec, launch, systems.batch.size(), systems.batch.rows, systems.periodic);
}

}  // namespace

template <class Exec, class Real>
void Local<Exec, Real>::eliminate(const Exec& exec, const Launch& launch, const Systems<Real>& systems,
                                  Workspace<Exec>& workspace) {
  const auto launcher = launcher_for(exec, launch, systems);
  if (systems.periodic) {
    launcher.sweep("geokos::tdma::periodic", Solve<Real, Bordered>(systems), workspace);
  } else {
    launcher.sweep("geokos::tdma::thomas", Solve<Real, Thomas>(systems), workspace);
  }
}

template <class Exec, class Real>
void Local<Exec, Real>::solve(const Exec& exec, const Launch& launch, Method method, const Systems<Real>& systems,
                              Workspace<Exec>& workspace) {
  if (systems.batch.size() == 0 || systems.batch.rows == 0) return mark_solved(exec, systems.batch, systems.status);
  const DefaultFloatingPoint environment;
  if (method == Method::team && systems.batch.rows > 1) {
    launcher_for(exec, launch, systems).solve_by_teams(systems, workspace);
  } else {
    eliminate(exec, launch, systems, workspace);
  }
  launcher_for(exec, launch, systems).resolve(systems, workspace);
}

template <class Exec, class Real>
void Local<Exec, Real>::mark_solved(const Exec& exec, const Batch& batch, const Lines<Status>& status) {
  for_each_system("geokos::tdma::mark_solved", exec, batch, MarkSolved{status});
}

#define GEOKOS_INSTANTIATE(Exec)       \
  template struct Local<Exec, double>; \
  template struct Local<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
