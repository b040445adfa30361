// The attraction and the vertical gradient of a buried cube, along a line of stations.

#include <cstdio>

#include "geokos/gravity.hpp"

int main(int argc, char** argv) {
  using namespace geokos::gravity;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const Prisms cube{{-100, 100, -100, 100, -300, -100}};  // west, east, south, north, bottom, top
  const std::vector<Point> stations{{0, 0, 0}, {200, 0, 0}, {400, 0, 0}};
  const Result result = compute(Kokkos::DefaultExecutionSpace(), cube, {.density = {500}}, stations,
                                {.components = {Component::g_z, Component::g_zz}});

  for (std::size_t i = 0; i < stations.size(); ++i)
    std::printf("%3.0f m: %.4f mGal, %.2f Eotvos\n", stations[i][0], result.fields[0][i], result.fields[1][i]);
}
