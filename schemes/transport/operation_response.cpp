// Samples, footprints and inversions, on window files.

#include "geokos/c/call.hpp"

#ifdef GEOKOS_WITH_WINDOW_FILES

#include <mutex>

#include "geokos/core/constants.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/text.hpp"
#include "geokos/transport/inversion.hpp"

namespace geokos::c {
namespace {

/// An array on the host, with the first axis contiguous; empty if it is optional and left out.
template <class Exec>
std::vector<double> host_values(Call<Exec>& call, std::string_view name, const Shape& shape,
                                Presence presence = Presence::optional) {
  const auto array = call.operands.input({name, GEOKOS_FLOAT64, Fit::host, presence}, shape);
  if (!array) return {};
  array->require_shape(shape);
  return gather<double>(*array);
}

/// Of the last axis of an array that has this many; 0 if it is left out.
std::size_t last_extent(Arguments& arguments, std::string_view name, int rank) {
  if (arguments.find(name) == nullptr) return 0;
  const Region array = Region::of(arguments.require(name));
  array.require_rank(rank);
  return array.shape.extent(rank - 1);
}

std::size_t whole_windows_of(Arguments& arguments, std::string_view name, double unit, const io::WindowHeader& run,
                             std::size_t otherwise) {
  const auto given = arguments.number(name);
  return given ? naming(std::string(name), [&] { return transport::whole_windows(*given * unit, run.duration); })
               : otherwise;
}

transport::Windows open_window_files(Arguments& arguments) {
  arguments.require("files");
  const std::vector<std::string_view> names = io::split(arguments.text("files").value_or(""), "\n");
  transport::Windows windows(std::vector<std::filesystem::path>(names.begin(), names.end()));
  std::size_t first = 0;
  if (const auto start = arguments.text("start")) {
    const auto time = io::parse_time(*start, windows.header().calendar);
    if (!time) fail("start is ", io::quote(*start), "; expected a time such as '2020-01-31 06:00'");
    first = naming("start", [&] { return windows.starting_at(*time); });
  }
  windows.select(
      {first, whole_windows_of(arguments, "days", units::day, windows.header(), windows.header().windows - first)});
  return windows;
}

template <class Exec>
std::vector<transport::Observation> read_places(Call<Exec>& call) {
  call.arguments.require("time");
  const std::size_t count = last_extent(call.arguments, "time", 1);
  if (count == 0) fail("time is empty; expected one or more observations");
  std::vector<transport::Observation> places(count);
  using transport::Observation;
  for (const auto& [name, member] : {std::pair{"time", &Observation::time},
                                     {"latitude", &Observation::latitude},
                                     {"longitude", &Observation::longitude},
                                     {"duration", &Observation::duration},
                                     {"pressure", &Observation::pressure},
                                     {"height", &Observation::height}}) {
    const std::vector<double> values =
        host_values(call, name, {count}, name[0] == 'l' ? Presence::required : Presence::optional);
    for (std::size_t n = 0; n < values.size(); ++n) places[n].*member = values[n];
  }
  const std::size_t levels = last_extent(call.arguments, "pressure_levels", 2);
  if (levels == 0) return places;
  const std::vector<double> pressures = host_values(call, "pressure_levels", {count, levels}),
                            weights = host_values(call, "level_weights", {count, levels}, Presence::required);
  for (std::size_t i = 0; i < pressures.size(); ++i) {
    if (std::isnan(pressures[i])) continue;
    places[i % count].pressures.push_back(pressures[i]);
    places[i % count].weights.push_back(weights[i]);
  }
  return places;
}

transport::Carriage read_carriage(Arguments& arguments, const ContextSettings& context,
                                  const transport::Windows& windows) {
  const io::WindowHeader& run = windows.header();
  transport::Carriage carriage{context.backend};
  carriage.options.launch.max_threads = context.threads;
  carriage.options.advection =
      static_cast<transport::Advection>(arguments.choice("advection", transport::advection_names)
                                            .value_or(static_cast<std::size_t>(transport::Advection::first_moments)));
  carriage.single_precision = wants_single_precision(arguments);
  carriage.diffusivity = arguments.number("diffusivity");
  if (!(carriage.diffusivity.value_or(0) >= 0))
    fail("diffusivity is ", carriage.diffusivity.value_or(0), "; expected 0 or more");
  const bool can_diffuse = transport::can_diffuse(carriage.diffusivity, run);
  carriage.diffuses = arguments.flag("diffusion").value_or(can_diffuse);
  if (carriage.diffuses && !can_diffuse) fail("diffusion is true, but ", windows.origin(), " has no diffusivity");
  const auto convection = arguments.choice("convection", transport::convection_names);
  carriage.convection =
      convection ? static_cast<transport::Convection>(*convection) : transport::default_convection(run);
  if (const std::string_view missing = missing_section(carriage.convection, run); !missing.empty())
    fail("convection needs ", missing, ", which ", windows.origin(), " lacks");
  carriage.zm_preset = arguments.text("zm_preset").value_or("cam6");
  return carriage;
}

template <class Exec>
transport::Cargo read_cargo(Call<Exec>& call, const io::WindowHeader& run) {
  const auto not_negative = [&](std::string_view name, const Shape& shape) {
    std::vector<double> values = host_values(call, name, shape);
    const auto bad = std::ranges::find_if_not(values, [](double value) { return value >= 0 && value < HUGE_VAL; });
    if (bad != values.end()) fail(name, " holds ", *bad, "; expected 0 or more");
    return values;
  };
  const std::vector<double> decay = not_negative("decay_rate", {1}),
                            losses = not_negative("loss_rate", {run.cells(), run.levels()}),
                            velocities = not_negative("deposition_velocity", {run.cells()});
  transport::Cargo cargo{{transport::Sinks{decay.empty() ? 0 : decay[0]}}};
  if (losses.empty() && velocities.empty()) return cargo;
  cargo.tracers[0].loss_field = 0;
  cargo.loss_rates = [=, columns = transport::air_of(run)](std::size_t /*window*/, transport::Values air,
                                                           transport::Values temperature) {
    std::vector<double> rates = losses;
    rates.resize(air.size());
    columns.add_deposition(velocities, air, temperature, rates);
    return rates;
  };
  return cargo;
}

template <class Exec>
struct ResponsePlan final : Plan {
  transport::Windows windows;
  std::vector<transport::Observation> places;
  transport::Sampler sampler;
  std::unique_ptr<transport::Response> response;
  std::function<void()> checkpoint;
  std::mutex mutex;  ///< since a run changes the windows

  explicit ResponsePlan(Call<Exec>& call)
      : windows(open_window_files(call.arguments)), places(read_places(call)), sampler(windows, places) {
    transport::Carriage carriage = read_carriage(call.arguments, call.session.settings, windows);
    carriage.checkpoint = [this] { checkpoint(); };
    const io::WindowHeader& run = windows.header();
    response = std::make_unique<transport::Response>(
        windows, carriage, read_cargo(call, run), sampler,
        whole_windows_of(call.arguments, "flux_hours", units::hour, run, run.windows), windows.air_mass(0));
    call.arguments.refuse_unknown();
  }
};

/// The call's plan, which no other thread uses meanwhile.
template <class Exec>
struct HeldResponse {
  ResponsePlan<Exec>& plan;
  std::lock_guard<std::mutex> lock{plan.mutex};
  transport::Response& response = *plan.response;
  std::size_t cells = plan.windows.header().cells(), levels = plan.windows.header().levels(),
              observations = plan.places.size();

  explicit HeldResponse(Call<Exec>& call) : plan(call.template plan<ResponsePlan<Exec>>("transport_response")) {
    plan.checkpoint = call.request.checkpoint;
  }
};

template <class Exec>
void make_response(Call<Exec>& call) {
  call.request.made = std::make_unique<ResponsePlan<Exec>>(call);
}

template <class Exec>
void describe_response(Call<Exec>& call) {
  const HeldResponse held(call);
  const io::WindowHeader& run = held.plan.windows.header();
  const transport::Globe globe = transport::globe_of(run);
  std::vector<double> starts, longitudes, latitudes;
  for (std::size_t n = 0; n < held.response.periods(); ++n)
    starts.push_back(held.plan.windows.start_of(static_cast<double>(held.response.windows_in(n).first)));
  for (std::size_t cell = 0; cell < held.cells; ++cell) {
    longitudes.push_back(transport::longitude_of(globe.point_in(cell, 0.5, 0.5)) / units::degree);
    latitudes.push_back(transport::latitude_of(globe.point_in(cell, 0.5, 0.5)) / units::degree);
  }
  std::vector<int> are_in_run(held.observations);
  for (std::size_t n = 0; n < held.observations; ++n) are_in_run[n] = held.plan.sampler.is_in_run(n) ? 1 : 0;
  const auto give = [&]<class Value>(std::string_view name, const std::vector<Value>& values) {
    scatter(call.host_output(name, type_code<Value>, {values.size()}), values.data());
  };
  give("extents", std::vector{run.nx, run.ny, run.panels, static_cast<int>(held.levels)});
  give("has_standard_calendar", std::vector{run.calendar == "standard" ? 1 : 0});
  give("diffuses", std::vector{held.response.carriage().diffuses ? 1 : 0});
  give("in_run", are_in_run);
  give("period_start", starts);
  give("area", globe.areas());
  give("longitude", longitudes);
  give("latitude", latitudes);
  call.arguments.refuse_unknown();
}

template <class Exec>
void sample_fluxes(Call<Exec>& call) {
  const HeldResponse held(call);
  const std::size_t sides = std::max(last_extent(call.arguments, "flux", 3), last_extent(call.arguments, "initial", 3));
  const std::vector<double> fluxes = host_values(call, "flux", {held.cells, held.response.periods(), sides}),
                            initial = host_values(call, "initial", {held.cells, held.levels, sides});
  const auto sampled = call.host_output("sampled", GEOKOS_FLOAT64, {held.observations, sides});
  call.arguments.refuse_unknown();
  scatter(sampled, held.response.samples(sides, fluxes, initial).data());
}

template <class Exec>
void find_footprints(Call<Exec>& call) {
  const HeldResponse held(call);
  const std::size_t sides = last_extent(call.arguments, "weights", 2);
  const std::vector<double> weights = host_values(call, "weights", {held.observations, sides}, Presence::required);
  const auto footprint = call.host_output("footprint", GEOKOS_FLOAT64, {held.cells, held.response.periods(), sides}),
             initial = call.host_output("initial_sensitivity", GEOKOS_FLOAT64, {held.cells, held.levels, sides});
  call.arguments.refuse_unknown();
  const auto found = held.response.sensitivities(sides, weights, initial.has_value());
  scatter(footprint, found.fluxes.data());
  scatter(initial, found.initial.data());
}

template <class Exec>
void invert_fluxes(Call<Exec>& call) {
  const HeldResponse held(call);
  Arguments& arguments = call.arguments;
  const Shape fluxes{held.cells, held.response.periods()};
  transport::FluxProblem problem{host_values(call, "residual", {held.observations}, Presence::required),
                                 host_values(call, "uncertainty", {held.observations}, Presence::required),
                                 host_values(call, "prior_uncertainty", fluxes, Presence::required),
                                 1000 * arguments.number("correlation_km").value_or(0),
                                 units::day * arguments.number("correlation_days").value_or(0),
                                 arguments.number("offset_uncertainty").value_or(0)};
  for (const double label : host_values(call, "regions", {held.cells})) {
    problem.regions.push_back(naming("regions", [&] { return transport::region_label(label); }));
    problem.region_count = std::max<std::size_t>(problem.region_count, problem.regions.back() + 1);
  }
  problem.tolerance = arguments.number("tolerance").value_or(problem.tolerance);
  problem.max_iterations = arguments.integer("max_iterations", 1, 100'000).value_or(problem.max_iterations);
  std::map<std::string_view, std::optional<Region>> outputs{
      {"flux_change", call.host_output("flux_change", GEOKOS_FLOAT64, fluxes)}};
  for (const char* name : {"region_change", "region_uncertainty", "prior_region_uncertainty"})
    outputs[name] = call.host_output(name, GEOKOS_FLOAT64, {problem.region_count});
  for (const char* name : {"offset", "chi_squared", "last_residual"})
    outputs[name] = call.host_output(name, GEOKOS_FLOAT64);
  const auto passes = as_strided<int>(call.host_output("passes", GEOKOS_INT32));
  arguments.refuse_unknown();

  const transport::Posterior found = invert(held.response, problem);
  for (const auto& [name, values] : {std::pair{"flux_change", found.flux_change.data()},
                                     {"region_change", found.region_change.data()},
                                     {"region_uncertainty", found.region_uncertainty.data()},
                                     {"prior_region_uncertainty", found.prior_region_uncertainty.data()},
                                     {"offset", &found.offset},
                                     {"chi_squared", &found.chi_squared},
                                     {"last_residual", &found.residual}})
    scatter(outputs.at(name), values);
  if (passes) passes(0) = static_cast<int>(found.passes);
}

}  // namespace

Operations transport_response_operations() {
  return {{"transport_response", GEOKOS_ON_ANY_BACKEND(make_response), Operation::makes_plan},
          {"transport_layout", GEOKOS_ON_ANY_BACKEND(describe_response), Operation::takes_plan},
          {"transport_sample", GEOKOS_ON_ANY_BACKEND(sample_fluxes), Operation::takes_plan},
          {"transport_footprint", GEOKOS_ON_ANY_BACKEND(find_footprints), Operation::takes_plan},
          {"transport_invert", GEOKOS_ON_ANY_BACKEND(invert_fluxes), Operation::takes_plan}};
}

}  // namespace geokos::c

#else

namespace geokos::c {
Operations transport_response_operations() { return {}; }
}  // namespace geokos::c

#endif
