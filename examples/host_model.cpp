// A small host model. Transport, convection, diffusion and a satellite's view share one state and one workspace, on
// the default execution space. The state never leaves it: a step copies nothing, and waits for nothing.
// Usage: host_model [STEPS]

#include <geokos/rtm.hpp>
#include <geokos/tdma.hpp>
#include <geokos/transport.hpp>
#include <geokos/zm.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

namespace rtm = geokos::rtm;
namespace tdma = geokos::tdma;
namespace transport = geokos::transport;
namespace zm = geokos::zm;
using Exec = Kokkos::DefaultExecutionSpace;
template <class Data>
using View = Kokkos::View<Data, Kokkos::LayoutLeft, Exec>;
using EachCell = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>;

namespace {

constexpr int latitudes = 7, columns = 2 * latitudes * latitudes, levels = 48;
constexpr double step = 900, gravity = 9.80616, heat_capacity = 1004.64;

/// Levels count down from the top.
struct State {
  View<double**> temperature{"temperature", columns, levels}, air{"air", columns, levels};
  View<double***> tracers{"tracers", columns, levels, 1};
  View<double**> humidity{tracers.data(), columns, levels};
  View<double**> eastward{"eastward", columns, levels},
      still{"still", columns, levels};  ///< transfers of air in a step
  View<double**> pressure{"pressure", columns, levels}, height{"height", columns, levels};
  View<double**> interface_pressure{"interface_pressure", columns, levels + 1};
  View<double**> interface_height{"interface_height", columns, levels + 1};
  View<double*> sea{"sea", columns}, depth{"depth", columns}, zero{"zero", columns}, emissivity{"emissivity", 1};
};

struct Convection {
  View<double**> heating{"heating", columns, levels}, moistening{"moistening", columns, levels};
  View<double**> detrained{"detrained", columns, levels}, production{"production", columns, levels};
  View<double**> up{"up", columns, levels + 1}, down{"down", columns, levels + 1};
  View<double**> up_in{"up_in", columns, levels}, up_out{"up_out", columns, levels},
      down_in{"down_in", columns, levels};
  View<double*> rain{"rain", columns};
  View<int*> base{"base", columns}, top{"top", columns}, downdraft_top{"downdraft_top", columns};
  View<zm::ColumnStatus*> status{"status", columns};

  [[nodiscard]] zm::Plume<Exec> plume() const {
    return {status, base, top, downdraft_top, up, down, up_in, up_out, down_in, production, rain};
  }
};

/// One matrix serves all columns.
struct Mixing {
  View<double*> lower{"lower", levels}, diagonal{"diagonal", levels}, upper{"upper", levels};
  View<tdma::Status*> status{"status", columns};
};

KOKKOS_INLINE_FUNCTION double height_of(double interface) {
  return 300 * (levels - interface) * (1 + (levels - interface) / 24);
}
KOKKOS_INLINE_FUNCTION double pressure_at(double height) { return 101'000 * exp(-height / 7800); }

void start(const Exec& exec, const State& state, const Mixing& mixing) {
  Kokkos::parallel_for(
      "start", EachCell(exec, {0, 0}, {columns, levels + 1}), KOKKOS_LAMBDA(int i, int k) {
        const double sea = 296 + 0.07 * i;
        const double z = height_of(k + 0.5);
        state.interface_height(i, k) = height_of(k);
        state.interface_pressure(i, k) = pressure_at(height_of(k));
        if (k == levels) {
          state.sea(i) = sea;
          state.depth(i) = 700;
          return;
        }
        const int row = i / (2 * latitudes);  // the whole atmosphere turns by a twentieth of a cell in each step
        state.air(i, k) = 8e12 * sin((row + 0.5) * M_PI / latitudes) *
                          (pressure_at(height_of(k + 1)) - pressure_at(height_of(k))) / gravity;
        state.eastward(i, k) = 0.05 * state.air(i, k);
        state.height(i, k) = z;
        state.pressure(i, k) = pressure_at(z);
        state.temperature(i, k) = fmax(sea - 0.0068 * z, 200 + 0.002 * (z - 17'000));
        state.humidity(i, k) = 3e-6 + 0.018 * exp(0.06 * (sea - 301) - z / 2500 - z * z / 8e7);
      });
  Kokkos::parallel_for(
      "mixing", Kokkos::RangePolicy<Exec>(exec, 0, levels), KOKKOS_LAMBDA(int k) {
        const double mass = (pressure_at(height_of(k + 1)) - pressure_at(height_of(k))) / gravity;
        mixing.lower(k) = k == 0 ? 0 : -step * 0.02 * exp(-height_of(k) / 700) / mass;
        mixing.upper(k) = k == levels - 1 ? 0 : -step * 0.02 * exp(-height_of(k + 1) / 700) / mass;
        mixing.diagonal(k) = 1 - mixing.lower(k) - mixing.upper(k);
      });
  Kokkos::deep_copy(exec, state.emissivity, 0.6);
}

/// Kokkos copies a kernel of over 512 bytes to the device and waits for that, so this one holds only what it needs.
void apply(const Exec& exec, const Convection& convection, const State& state) {
  const auto temperature = state.temperature, humidity = state.humidity;
  const auto heating = convection.heating, moistening = convection.moistening;
  Kokkos::parallel_for(
      "apply", EachCell(exec, {0, 0}, {columns, levels}), KOKKOS_LAMBDA(int i, int k) {
        temperature(i, k) += step * heating(i, k) / heat_capacity;
        humidity(i, k) = fmax(humidity(i, k) + step * moistening(i, k), 1e-7);
      });
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const State state;
  const Convection convection;
  const Mixing mixing;
  start(exec, state, mixing);

  zm::Params params = zm::Params::cam6();
  params.time_step = step;
  params.top_active_level = 13;
  const tdma::Plan<Exec> diffusion(exec, {.extents = {columns, levels}, .axis = 1});
  const transport::Plan<Exec> winds(exec, transport::Globe::of(transport::Globe::Kind::latlon, latitudes), levels);
  const rtm::Plan<Exec> sounder(exec, rtm::built_in_coefficients("mhs"));
  geokos::Workspace<Exec> workspace(
      exec, std::max({zm::workspace_bytes(exec, columns, levels), diffusion.workspace_bytes(),
                      sounder.workspace_bytes(columns, levels), winds.workspace_bytes(exec, 1)}));

  const auto ground = [](const View<double**>& field) {
    return Kokkos::subview(field, Kokkos::ALL, field.extent(1) - 1);
  };
  const rtm::Profiles<rtm::Plan<Exec>::In> profiles{.pressure = state.pressure,
                                                    .temperature = state.temperature,
                                                    .specific_humidity = state.humidity,
                                                    .surface_pressure = ground(state.interface_pressure),
                                                    .surface_air_temperature = ground(state.temperature),
                                                    .surface_specific_humidity = ground(state.humidity),
                                                    .skin_temperature = state.sea,
                                                    .emissivity = state.emissivity,
                                                    .surface_altitude = state.zero,
                                                    .zenith_angle = state.zero,
                                                    .latitude = state.zero};
  const zm::ConvectionInputs<Exec> air{state.temperature, state.humidity,
                                       state.pressure,    state.interface_pressure,
                                       state.height,      state.interface_height,
                                       state.zero,        state.depth,
                                       state.zero,        state.zero};
  const zm::ConvectionOutputs<Exec> tendencies{convection.heating, convection.moistening, convection.detrained};
  const View<double**> brightness("brightness", columns, sounder.channels().size());
  const View<rtm::Status*> seen("seen", columns);

  // Counting the steps of transport waits for the device. The winds are steady, so it is done once.
  const transport::Flow<Exec> flow{state.eastward, state.still, state.still};
  const int parts = winds.count_steps(exec, state.air, flow, workspace);
  for (int n = 0, steps = argc > 1 ? std::stoi(argv[1]) : 8; n < steps; ++n) {
    for (int part = 0; part < parts; ++part) winds.step(exec, {state.air, state.tracers}, flow, parts, {}, workspace);
    zm::convect(exec, params, air, convection.plume(), tendencies, workspace);
    apply(exec, convection, state);
    diffusion.solve(exec, {mixing.lower, mixing.diagonal, mixing.upper}, state.humidity, mixing.status, workspace);
    sounder.forward(exec, {profiles, {.brightness_temperature = brightness}, seen}, workspace);
  }
  exec.fence();

  // A column that failed in any step is NaN from there on.
  const auto rain = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), convection.rain);
  const auto kelvins = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), brightness);
  for (int i = 0; i < columns; i += 32)
    std::printf("column %2d: rain %5.1f mm/day; MHS sees %.1f K at 89 GHz\n", i, rain(i) * 86'400, kelvins(i, 0));
  const bool are_sound =
      std::all_of(kelvins.data(), kelvins.data() + kelvins.size(), [](double t) { return t > 150 && t < 320; });
  return are_sound && rain(columns - 1) > 0 ? 0 : 1;
}
