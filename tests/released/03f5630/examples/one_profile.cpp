// What ATMS sees of one atmosphere, and the pressure to whose temperature each channel responds most.

#include <algorithm>
#include <cstdio>

#include "geokos/rtm.hpp"
#include "geokos/rtm/atmospheres.hpp"

int main(int argc, char** argv) {
  using namespace geokos;
  using Exec = Kokkos::DefaultHostExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const rtm::Atmospheres air = rtm::terrain_following_atmospheres(1, 1);
  const auto column = [&](const std::vector<double>& values) {
    return Field<const double**, Exec>(values.data(), 1, air.levels);
  };
  const auto one = [](const double& value) { return Field<const double*, Exec>(&value, 1); };
  const double emissivity = 0.95, zero = 0;
  const rtm::Profiles<Array<const double, Exec>> profiles{
      .pressure = column(air.pressure),
      .temperature = column(air.temperature),
      .specific_humidity = column(air.specific_humidity),
      .surface_pressure = one(air.pressure.back()),
      .surface_air_temperature = one(air.temperature.back()),
      .surface_specific_humidity = one(air.specific_humidity.back()),
      .skin_temperature = one(air.temperature.back()),
      .emissivity = one(emissivity),
      .surface_altitude = one(zero),
      .zenith_angle = one(zero),
      .latitude = one(zero)};

  const Exec exec;
  const rtm::Plan plan(exec, rtm::built_in_coefficients("atms"));
  Workspace workspace(exec, plan.workspace_bytes(1, air.levels, true));
  const Kokkos::View<double**, Exec> brightness("brightness", 1, plan.channels().size());
  const Kokkos::View<double***, Exec> by_temperature("by_temperature", 1, plan.channels().size(), air.levels);
  const Kokkos::View<rtm::Status*, Exec> status("status", 1);
  plan.jacobian(exec, {profiles, {.brightness_temperature = brightness}, status}, {.temperature = by_temperature},
                workspace);
  exec.fence();

  for (std::size_t c = 0; c < plan.channels().size(); ++c) {
    const double* const row = &by_temperature(0, c, 0);
    std::printf("channel %2zu: %.2f K, from about %.0f hPa\n", c + 1, brightness(0, c),
                air.pressure[std::max_element(row, row + air.levels) - row] / 100);
  }
  return status(0).fault == rtm::Fault::none ? 0 : 1;
}
