#include "local.hpp"

#include "launcher.hpp"

namespace geokos::tdma {
namespace {

template <class Real>
struct MarkSolved {
  Unknowns<Real> unknowns;
  KOKKOS_FUNCTION void operator()(const Group& system) const {
    *unknowns.status.at(system) = Status::solved;
    for (int part = 0; part < unknowns.parts() && unknowns.residual.data != nullptr; ++part)
      unknowns.residual.at(system)[part * unknowns.to_imaginary] = 0;
  }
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
  with_parts(systems, [&](auto parts) {
    if (systems.periodic) {
      launcher.sweep("geokos::tdma::periodic", Solve<Real, Bordered, decltype(parts)::value>(systems), workspace);
    } else {
      launcher.sweep("geokos::tdma::thomas", Solve<Real, Thomas, decltype(parts)::value>(systems), workspace);
    }
  });
}

template <class Exec, class Real>
void Local<Exec, Real>::solve(const Exec& exec, const Launch& launch, Method method, const Systems<Real>& systems,
                              Workspace<Exec>& workspace) {
  if (systems.batch.size() == 0 || systems.batch.rows == 0) return mark_solved(exec, systems);
  const DefaultFloatingPoint environment;
  if (method == Method::team && systems.batch.rows > 1) {
    launcher_for(exec, launch, systems).solve_by_teams(systems, workspace);
  } else {
    eliminate(exec, launch, systems, workspace);
  }
  launcher_for(exec, launch, systems).resolve(systems, workspace);
}

template <class Exec, class Real>
void Local<Exec, Real>::mark_solved(const Exec& exec, const Unknowns<Real>& unknowns) {
  for_each_system("geokos::tdma::mark_solved", exec, unknowns.batch, MarkSolved<Real>{unknowns});
}

#define GEOKOS_INSTANTIATE(Exec)       \
  template struct Local<Exec, double>; \
  template struct Local<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
