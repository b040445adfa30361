#include "command.hpp"
#include "machine.hpp"
#include "settings.hpp"
#include "terminal.hpp"
#include "transport/packer.hpp"

namespace geokos::app {

Command plan_pack(const Options& options) {
  const auto config = std::make_shared<Config>(load_config(options));
  const PackSettings settings(*config);
  return {.execute = [=](const Ranks& ranks) {
    std::vector<std::filesystem::path> inputs = settings.flow.files;
    inputs.insert(inputs.end(), {options.config, settings.continues});
    refuse_to_overwrite("output.file", settings.output, inputs);
    const Runtime runtime(default_threads(ranks));
    print(pack(settings, *config), options.json);
    for (const std::string& warning : config->warnings()) warn(warning);
    return ExitCode::done;
  }};
}

}  // namespace geokos::app
