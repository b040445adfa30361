// Calls Zhang-McFarlane convection on one tropical column, as a host model would on many.

#include <geokos/zm.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace zm = geokos::zm;
using Exec = Kokkos::Serial;
using Profile = Kokkos::View<double**, Kokkos::LayoutLeft, Exec>;  // (column, level)

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  constexpr int columns = 1;
  constexpr int levels = 40;
  const auto layers = [] { return Profile("layers", columns, levels); };
  const auto interfaces = [] { return Profile("interfaces", columns, levels + 1); };

  // The host owns all memory; geokos only borrows it.
  const Profile temperature = layers(), humidity = layers(), pressure = layers(), height = layers();
  const Profile interface_pressure = interfaces(), interface_height = interfaces();
  const Profile heating = layers(), moistening = layers(), detrained = layers(), production = layers();
  const Profile up = interfaces(), down = interfaces(), up_in = layers(), up_out = layers(), down_in = layers();
  const Kokkos::View<double*, Exec> zero("zero", columns), depth("depth", columns), rain("rain", columns);
  const Kokkos::View<int*, Exec> base("base", columns), top("top", columns), downdraft_top("downdraft", columns);
  const Kokkos::View<zm::ColumnStatus*, Exec> status("status", columns);

  depth(0) = 600;
  for (int k = 0; k <= levels; ++k) {
    interface_height(0, k) = 500.0 * (levels - k);
    interface_pressure(0, k) = 101'000 * std::exp(-interface_height(0, k) / 7800);
    if (k == levels) break;
    height(0, k) = interface_height(0, k) - 250;
    pressure(0, k) = 101'000 * std::exp(-height(0, k) / 7800);
    temperature(0, k) = std::max(301 - 0.0068 * height(0, k), 198.0);
    humidity(0, k) = 0.019 * std::exp(-height(0, k) / 2500 - std::pow(height(0, k) / 9000, 2));
  }

  geokos::Workspace<Exec> workspace(exec, zm::workspace_bytes(exec, columns, levels));  // once
  const zm::Plume<Exec> plume{.status = status,
                              .launch_level = base,
                              .cloud_top_level = top,
                              .downdraft_top_level = downdraft_top,
                              .updraft_mass_flux = up,
                              .downdraft_mass_flux = down,
                              .updraft_entrainment = up_in,
                              .updraft_detrainment = up_out,
                              .downdraft_entrainment = down_in,
                              .precipitation_production = production,
                              .convective_precipitation = rain};
  zm::convect(exec, zm::Params::cam6(),  // every step
              {.temperature = temperature,
               .specific_humidity = humidity,
               .pressure = pressure,
               .interface_pressure = interface_pressure,
               .height = height,
               .interface_height = interface_height,
               .surface_geopotential = zero,
               .boundary_layer_height = depth,
               .temperature_perturbation = zero,
               .land_fraction = zero},
              plume,
              {.convective_heating = heating, .convective_moistening = moistening, .condensate_detrainment = detrained},
              workspace);
  exec.fence();

  if (status(0).fault != zm::Fault::none || top(0) < 0) {
    std::printf("no cloud; %s\n", zm::describe(status(0), 0).c_str());
    return 1;
  }
  std::printf("cloud top at %.1f km, rain %.1f mm/day\n", height(0, top(0)) / 1000, rain(0) * 86'400);
}
