#include "choices.hpp"

namespace geokos::driver {

bool choose_diffusion(const TransportSettings& settings, const Windows& windows, Config& config) {
  const bool is_possible = transport::can_diffuse(settings.diffusivity, windows.header());
  if (settings.diffusion == true && !is_possible)
    config.reject("transport.diffusion", concat("is true, but ", windows.origin(),
                                                " has no diffusivity; pack one, or set transport.diffusivity"));
  if (settings.diffusion == false && settings.diffusivity)
    config.reject("transport.diffusivity", "is given, but transport.diffusion is false");
  config.resolve("transport.diffusion", settings.diffusion.value_or(is_possible));
  return settings.diffusion.value_or(is_possible);
}

transport::Convection choose_convection(const TransportSettings& settings, const Windows& windows, Config& config) {
  using enum transport::Convection;
  const auto chosen = settings.convection.value_or(transport::default_convection(windows.header()));
  const std::string name(transport::convection_names.at(static_cast<std::size_t>(chosen)));
  if (const std::string_view missing = missing_section(chosen, windows.header()); !missing.empty())
    config.reject("transport.convection",
                  concat("is '", name, "', but ", windows.origin(), " has no ", missing, "; pack it with that"));
  if (chosen != zm && config.has("zm.preset"))
    config.reject("zm.preset", "applies only with transport.convection = 'zm'");
  if (chosen == zm) config.resolve("zm.preset", settings.zm_preset);
  config.resolve("transport.convection", name);
  return chosen;
}

std::set<std::string> choose_fields(const TransportSettings& settings, Config& config) {
  Config::Names names = settings.fields.value_or(Config::Names{"all"});
  if (std::erase(names, "all") > 0) {
    std::erase_if(names, [](const std::string& name) { return io::lists("mixing_ratio air_mass column_mean", name); });
    names.insert(names.begin(), {"mixing_ratio", "air_mass", "column_mean"});
  }
  config.resolve("output.fields", names);
  std::set<std::string> fields(names.begin(), names.end());
  fields.insert({"tracer_mass", "emitted", "decayed"});
  if (!settings.observations.empty()) fields.insert("sampled");
  if (settings.inversion)
    fields.insert({"prior_sampled", "flux_change", "region_total", "region_uncertainty", "prior_region_total",
                   "prior_region_uncertainty"});
  return fields;
}

ResultLayout::Kind choose_layout(const TransportSettings& settings, const std::vector<Tracer>& tracers,
                                 Config& config) {
  const bool units_differ = std::ranges::any_of(
      tracers, [&](const Tracer& each) { return each.settings.units != tracers[0].settings.units; });
  const std::string chosen = settings.layout.value_or(units_differ ? "by_tracer" : "stacked");
  if (units_differ && chosen == "stacked")
    config.reject("output.layout", "is 'stacked', but the tracers' units differ; expected 'by_tracer'");
  config.resolve("output.layout", chosen);
  return chosen == "stacked" ? ResultLayout::Kind::stacked : ResultLayout::Kind::by_tracer;
}

std::size_t windows_in(const std::optional<double>& seconds, const std::string& key, const Windows& windows,
                       const Config& config) {
  return seconds ? whole_windows(config, key, *seconds, windows.header().duration) : windows.header().windows;
}

std::optional<RunStart> choose_start(const TransportSettings& settings, const std::optional<Restart>& restart,
                                     const Config& config) {
  if (restart) return {{"input.restart", [&](const io::WindowHeader& first) { return restart->time_in(first); }}};
  if (!settings.start) return std::nullopt;
  return {{"transport.start", [&, text = *settings.start](const io::WindowHeader& first) {
             const auto time = io::parse_time(text, first.calendar);
             if (!time)
               config.reject("transport.start",
                             concat("is ", io::quote(text), "; expected a time such as '2020-01-31 06:00'"));
             return *time;
           }}};
}

}  // namespace geokos::driver
