// `geokos pack`: its keys, and what it prints.
#include <fmt/core.h>

#include "pack_example.hpp"
#include "packer.hpp"

namespace geokos::driver {

PackSettings::PackSettings(Config& config)
    : flow(config, true),
      meteorology(config),
      single_precision(read_single_precision(config)),
      start(config.text(
          {"pack.start", "the first window's start, such as '2020-01-31 06:00'", "", "the winds' first time"})),
      air(config.choice({"pack.air", "whether the masses leave out the vapour", "", "dry if there is humidity"},
                        {"dry", "moist"})),
      physics(config.choices({"pack.physics", "the processes to store fields for", "", "all that the input allows"},
                             {"none", "diffusion", "convection", "zm"})),
      continues(config.input_path({"pack.continues", "an earlier window file, whose end is the start"})),
      output(config.output_path({"output.file", "the window file to write"})),
      largest_correction(config.number(
          {"pack.largest_correction", "share of the winds by which balancing may change them", "1"}, 0, 1e9, 0.5)),
      interfaces(config.numbers({"pack.interfaces", "the interfaces to keep, from 0 at the top", "", "all"}, 0, 1e4)),
      derives_diffusivity(
          config.flag({"pack.boundary_layer", "derives the diffusivity from the boundary layer"}, false)) {
  if (config.has("transport.grid") || config.has("transport.resolution")) target = flow.globe;
  config.choice({"scheme", "the scheme"}, {"transport"});
}

void PackSettings::check(Config& config) const {
  config.reject_unknown_keys();
  flow.check(config, true);
  if (physics && physics->size() > 1 && std::ranges::count(*physics, "none") > 0)
    config.reject("pack.physics", "holds 'none' beside others");
  if (derives_diffusivity && physics && std::ranges::count(*physics, "diffusion") == 0)
    config.reject("pack.boundary_layer", "is true, but pack.physics leaves out 'diffusion'");
  if (output.empty()) config.reject("output.file", "is missing; expected the name of the window file");
  for (const char* key :
       {"pack.start", "pack.air", "pack.physics", "pack.continues", "pack.interfaces", "pack.boundary_layer",
        "input.variables", "input.select", "input.hybrid_a", "input.fluxes_at"}) {
    if (flow.case_kind && config.has(key)) config.reject(key, "applies only to files of meteorology; remove it");
  }
}

std::string as_text(const PackRecord& packed) {
  const io::WindowHeader& file = packed.header;
  std::string text =
      fmt::format("{} windows of {:g} h from {}, on {}{} x {} x {} cells\n{}; {} air; physics: {}\n", file.windows,
                  file.duration / hour, io::format_time(file.start, file.calendar), file.panels > 1 ? "6 x " : "",
                  file.nx, file.ny, file.levels(), packed.levels_note, file.is_dry ? "dry" : "moist",
                  packed.physics.empty() ? "none" : io::join(packed.physics, ", "));
  if (!packed.steady.empty()) text += fmt::format("steady, with one time only: {}\n", io::join(packed.steady, ", "));
  if (file.case_name.empty()) {
    text += fmt::format(
        "balancing changed the winds by {:.2f}% (rms) on average and {:.2f}% at most, and the surface pressure by up "
        "to {:.3g} Pa\n",
        100 * packed.mean_correction, 100 * packed.largest_correction, packed.largest_shift);
  }
  return text + fmt::format("wrote {} ({})\n", packed.output.string(), format_bytes(static_cast<double>(packed.bytes)));
}

std::string as_json(const PackRecord& packed) {
  const io::WindowHeader& file = packed.header;
  return as_json(Record{{"output", packed.output.string()},
                        {"bytes", packed.bytes},
                        {"grid", file.grid},
                        {"nx", file.nx},
                        {"ny", file.ny},
                        {"levels", file.levels()},
                        {"air", file.is_dry ? "dry" : "moist"},
                        {"start", io::format_time(file.start, file.calendar)},
                        {"windows", file.windows},
                        {"window_hours", file.duration / hour},
                        {"physics", packed.physics},
                        {"steady", packed.steady},
                        {"mean_correction", packed.mean_correction},
                        {"largest_correction", packed.largest_correction},
                        {"largest_pressure_shift", packed.largest_shift}});
}

Tool pack_tool() {
  const auto plan = [](const Options& options) {
    const auto config = std::make_shared<Config>(load_config(options));
    const PackSettings settings(*config);
    settings.check(*config);
    return Command{[=](const Ranks& ranks) {
      std::vector<std::filesystem::path> inputs = settings.flow.files;
      inputs.insert(inputs.end(), {options.config, settings.continues});
      refuse_to_overwrite("output.file", settings.output, inputs);
      const Runtime runtime(default_threads(ranks));
      const PackRecord packed = pack(settings, *config);
      print(packed, options.json);
      for (const std::string& warning : config->warnings()) warn(warning);
      finish_output();
      packed.writer->publish();
      return ExitCode::done;
    }};
  };
  return {"pack",
          "Make a window file for transport",
          pack_example,
          false,
          [](Config& config) { std::ignore = PackSettings(config); },
          plan};
}

}  // namespace geokos::driver
