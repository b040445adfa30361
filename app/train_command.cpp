#include <algorithm>

#include "command.hpp"
#include "common_keys.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/pending_file.hpp"
#include "machine.hpp"
#include "rtm/engine.hpp"
#include "rtm/training_file.hpp"
#include "settings.hpp"
#include "terminal.hpp"

namespace geokos::app {
namespace {

std::vector<rtm::Passband> read_passbands(Config& config) {
  const auto centres = config.numbers("train.centre_ghz", 1, 1000);
  const std::size_t count = centres ? centres->size() : 0;
  std::vector<rtm::Passband> passbands(count);
  for (std::size_t c = 0; c < count; ++c) passbands[c].centre = 1e9 * (*centres)[c];
  for (const auto& [key, member] : {std::pair("train.width_mhz", &rtm::Passband::width),
                                    {"train.offset1_mhz", &rtm::Passband::offset1},
                                    {"train.offset2_mhz", &rtm::Passband::offset2}}) {
    const auto values = config.numbers(key, 0, 1e5);
    if (values && values->size() != count)
      config.reject(key, concat("has ", values->size(), " values; expected ", count, ", as train.centre_ghz has"));
    for (std::size_t c = 0; values && c < count; ++c) passbands[c].*member = 1e6 * (*values)[c];
  }
  return passbands;
}

struct TrainSettings {
  Architecture architecture;
  std::vector<rtm::Passband> passbands;
  std::filesystem::path input, output;
  std::string name;
  double satellite_height;
  rtm::TrainingOptions options;

  explicit TrainSettings(Config config)
      : architecture(Architecture::read(config)),
        passbands(read_passbands(config)),
        input(read_input_path(config, "input.file")),
        output(config.output_path("output.file")),
        satellite_height(
            config.number("train.satellite_height_km", 0, 1e7).value_or(rtm::Coefficients().satellite_height)) {
    config.choice("scheme", {"rtm"});
    require_double_precision(config, "training");
    const auto instrument =
        config.choice("train.instrument", {rtm::instrument_names.begin(), rtm::instrument_names.end()});
    name = config.text("train.name").value_or(instrument.value_or(output.stem().string()));
    options.profiles = config.integer("train.profiles", 20, 100'000).value_or(options.profiles);
    options.seed = config.integer("train.seed", 0, INT64_MAX).value_or(options.seed);
    options.held_out_share = config.number("train.held_out_share", 0, 0.9).value_or(options.held_out_share);
    config.reject_unknown_keys();

    if (std::ranges::count(std::array{instrument.has_value(), !passbands.empty(), !input.empty()}, true) != 1)
      config.reject("train", "needs one source; expected train.instrument, train.centre_ghz or input.file");
    if (!passbands.empty() && !config.has("train.width_mhz"))
      config.reject("train.width_mhz", "is missing; expected one for each centre");
    for (const char* key : {"train.profiles", "train.seed"}) {
      if (!input.empty() && config.has(key))
        config.reject(key, "applies only to passbands; input.file has its own profiles");
    }
    if (output.empty()) config.reject("output.file", "is missing; expected the name of the coefficient file");
    if (instrument) passbands = rtm::passbands_of(*instrument);
    if (input.empty()) rtm::check(passbands);
  }

  /// How the coefficients were made, for their file.
  [[nodiscard]] std::vector<std::string> notes() const {
    if (!input.empty()) return {concat("Fitted by geokos train to the transmittances in ", input.filename().string())};
    std::vector<std::string> lines{
        "Fitted by geokos train to ITU-R P.676-13, without Zeeman splitting",
        concat(options.profiles, " generated profiles (seed ", options.seed, "), at secants from 1 to 2.25"),
        "Passbands in MHz: centre, offset 1, offset 2, width"};
    for (const auto& [centre, offset1, offset2, width] : passbands)
      lines.push_back(concat(centre / 1e6, ' ', offset1 / 1e6, ' ', offset2 / 1e6, ' ', width / 1e6));
    return lines;
  }
};

void warn_of_gaps(const rtm::TrainingSet& set, const std::string& origin) {
  if (const double widest = std::ranges::max(set.secants); widest < 2.25)
    warn(concat(origin, ": its secants end at ", widest,
                ", but runs flag only those above 2.25; do not use the coefficients in between"));
  double least = 1;
  for (std::size_t top = 0; top < set.transmittances.back().size(); top += set.atmospheres.levels)
    least = std::min(least, set.transmittances.back()[top]);
  if (least < 0.999)
    warn(concat(origin, ": a transmittance at the top level is ", least,
                "; the coefficients lose the absorption above that level"));
}

ExitCode train(const Options& options, TrainSettings settings, const Execution& execution) {
  refuse_to_overwrite("output.file", settings.output, {settings.input, options.config});
  io::PendingFile file(settings.output, 0);
  for (std::size_t c = 0; c < settings.passbands.size(); ++c) {
    if (settings.passbands[c].holds_oxygen_line())
      warn(concat("passband ", c + 1,
                  " holds the centre of an oxygen line, whose Zeeman and Doppler broadening are not modelled"));
  }
  io::require_memory(2e4 * static_cast<double>(settings.options.profiles * (settings.passbands.size() + 10)),
                     "training");
  const Runtime runtime(execution.threads);
  settings.options.launch = {execution.shape, execution.threads};
  settings.options.checkpoint = stop_if_interrupted;
  TrainRecord record{execution, settings.output};
  {
    const Stopwatch watch(record.seconds);
    if (settings.input.empty()) {
      record.trained = run_training(execution.backend, settings.passbands, settings.options);
    } else {
      rtm::TrainingSet set = read_training_set(settings.input);
      set.instrument.name = settings.name;
      warn_of_gaps(set, settings.input.string());
      naming(settings.input.string(), [&] { record.trained = run_training(execution.backend, set, settings.options); });
    }
  }
  record.trained.coefficients.name = settings.name;
  record.trained.coefficients.satellite_height = settings.satellite_height;
  file.write(format_coefficients(record.trained.coefficients, settings.notes()));
  file.publish();
  print(record, options.json);
  return ExitCode::done;
}

}  // namespace

Command plan_train(const Options& options) {
  const TrainSettings settings(load_config(options));
  const Backend backend = settings.architecture.choose_backend();
  return {
      .execute =
          [=](const Ranks& ranks) { return train(options, settings, settings.architecture.execution(backend, ranks)); },
      .backend = backend};
}

}  // namespace geokos::app
