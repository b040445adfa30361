#include <fmt/core.h>

#include <algorithm>

#include "engine.hpp"
#include "geokos/driver.hpp"
#include "geokos/io/pending_file.hpp"
#include "train_example.hpp"
#include "training_file.hpp"

namespace geokos::driver {
namespace {

std::vector<rtm::Passband> read_passbands(Config& config) {
  const auto centres = config.numbers({"train.centre_ghz", "the centre of each passband", "GHz"}, 1, 1000);
  const std::size_t count = centres ? centres->size() : 0;
  std::vector<rtm::Passband> passbands(count);
  for (std::size_t c = 0; c < count; ++c) passbands[c].centre = 1e9 * (*centres)[c];
  for (const auto& [key, member] :
       {std::pair(Key{"train.width_mhz", "the width of each flat band", "MHz"}, &rtm::Passband::width),
        {Key{"train.offset1_mhz", "splits each passband in two", "MHz"}, &rtm::Passband::offset1},
        {Key{"train.offset2_mhz", "splits each band in two again", "MHz"}, &rtm::Passband::offset2}}) {
    const auto values = config.numbers(key, 0, 1e5);
    if (values && values->size() != count)
      config.reject(key.name, concat("has ", values->size(), " values; expected ", count, ", as train.centre_ghz has"));
    for (std::size_t c = 0; values && c < count; ++c) passbands[c].*member = 1e6 * (*values)[c];
  }
  return passbands;
}

std::vector<rtm::Polarisation> read_polarisations(Config& config) {
  const auto& names = rtm::polarisation_names;
  const Key key{"train.polarisation", "of each microwave channel, for the sea", "", "train.instrument's, else none"};
  std::vector<rtm::Polarisation> found;
  for (const std::string& name : config.choices(key, {names.begin(), names.end()}, true).value_or(Config::Names()))
    found.push_back(static_cast<rtm::Polarisation>(std::ranges::find(names, name) - names.begin()));
  return found;
}

struct TrainSettings {
  Architecture architecture;
  std::vector<rtm::Passband> passbands;
  std::filesystem::path input, output;
  std::string name;
  double satellite_height;
  std::optional<std::string> instrument;
  std::vector<rtm::Polarisation> polarisations;
  rtm::TrainingOptions options;

  explicit TrainSettings(Config& config)
      : architecture(Architecture::read(config)),
        passbands(read_passbands(config)),
        input(config.input_path({"input.file", "your own transmittances, in place of passbands"})),
        output(config.output_path({"output.file", "the file of coefficients to write"})),
        satellite_height(config.number({"train.satellite_height_km", "for the geometry of the path", "km"}, 0, 1e7,
                                       rtm::Coefficients().satellite_height)),
        instrument(config.choice({"train.instrument", "takes the nominal passbands of a built-in instrument"},
                                 {rtm::instrument_names.begin(), rtm::instrument_names.end()})),
        polarisations(read_polarisations(config)) {
    config.choice({"scheme", "the scheme"}, {"rtm"});
    require_double_precision(config, "training");
    name = config.text({"train.name", "of the coefficients", "", "train.instrument, else the stem of output.file"})
               .value_or(instrument.value_or(output.stem().string()));
    options.profiles = config.integer({"train.profiles", "how many to generate"}, 20, 100'000, options.profiles);
    options.seed = config.integer({"train.seed", "of the generated profiles"}, 0, INT64_MAX, options.seed);
    options.held_out_share = config.number({"train.held_out_share", "of the profiles, kept to judge the fit", "1"}, 0,
                                           0.9, options.held_out_share);
  }

  void check(const Config& config) {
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
    if (input.empty()) require_polarisations(passbands.size());
    if (!instrument || !polarisations.empty()) return;
    for (const rtm::Channel& channel : rtm::built_in_coefficients(*instrument).channels)
      polarisations.push_back(channel.polarisation);
  }

  void require_polarisations(std::size_t channels) const {
    if (!polarisations.empty() && polarisations.size() != channels)
      fail("train.polarisation has ", polarisations.size(), " values; expected one for each of ", channels,
           " channels");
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

struct TrainRecord {
  Execution execution;
  std::filesystem::path output;
  double seconds = 0;
  rtm::Trained trained{};
};

std::string as_text(const TrainRecord& training) {
  const auto& [coefficients, misfit] = training.trained;
  std::vector<std::vector<std::string>> rows{{"channel", "cm-1", "bias", "rms", "largest"}};
  for (std::size_t c = 0; c < misfit.rms.size(); ++c) {
    rows.push_back({concat(c + 1), fmt::format("{:.4f}", coefficients.channels[c].wavenumber),
                    fmt::format("{:.3f}", misfit.bias[c]), fmt::format("{:.3f}", misfit.rms[c]),
                    fmt::format("{:.3f}", misfit.largest[c])});
  }
  const std::string fit = misfit.profiles == 0
                              ? "no profile was held out, so the fit is not judged\n"
                              : fmt::format("errors in K, on {} profiles held out of the fit:\n{}",
                                            format_count(misfit.profiles), format_table(rows, ">>>>>"));
  return fmt::format("{}: {} channel{} on {} levels\n{}{}: {}\nwrote {}\n", coefficients.name,
                     format_count(coefficients.channels.size()), coefficients.channels.size() == 1 ? "" : "s",
                     coefficients.pressure.size(), fit, describe(training.execution),
                     training.execution.is_simulated ? no_speed : "trained in " + format_seconds(training.seconds),
                     training.output.string());
}

std::string as_json(const TrainRecord& training) {
  const rtm::Misfit& misfit = training.trained.held_out;
  Record record = record_of(training.execution);
  record.insert(record.end(), {{"output", training.output.string()},
                               {"seconds", training.execution.is_simulated ? NAN : training.seconds},
                               {"channels", training.trained.coefficients.channels.size()},
                               {"held_out_profiles", misfit.profiles},
                               {"bias", misfit.bias},
                               {"rms", misfit.rms},
                               {"max_abs", misfit.largest}});
  return driver::as_json(record);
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
  settings.options.launch = execution.launch();
  settings.options.checkpoint = stop_if_interrupted;
  TrainRecord record{execution, settings.output};
  {
    const Stopwatch watch(record.seconds);
    if (settings.input.empty()) {
      record.trained = run_training(execution.backend, settings.passbands, settings.options);
    } else {
      rtm::TrainingSet set = read_training_set(settings.input);
      set.instrument.name = settings.name;
      settings.require_polarisations(set.instrument.channels.size());
      warn_of_gaps(set, settings.input.string());
      naming(settings.input.string(), [&] { record.trained = run_training(execution.backend, set, settings.options); });
    }
  }
  record.trained.coefficients.name = settings.name;
  record.trained.coefficients.satellite_height = settings.satellite_height;
  for (std::size_t c = 0; c < settings.polarisations.size(); ++c)
    record.trained.coefficients.channels.at(c).polarisation = settings.polarisations[c];
  file.write(format_coefficients(record.trained.coefficients, settings.notes()));
  print(record, options.json);
  finish_output();
  file.publish();
  return ExitCode::done;
}

Command plan_train(const Options& options) {
  Config config = load_config(options);
  TrainSettings settings(config);
  settings.check(config);
  const Backend backend = settings.architecture.choose_backend();
  return {
      .execute =
          [=](const Ranks& ranks) { return train(options, settings, settings.architecture.execution(backend, ranks)); },
      .backend = backend};
}

}  // namespace

Tool train_tool() {
  return {"train",
          "Fit radiative-transfer coefficients",
          train_example,
          true,
          [](Config& config) { std::ignore = TrainSettings(config); },
          plan_train};
}

}  // namespace geokos::driver
