#include <deque>

#include "geokos/driver.hpp"
#include "geokos/io/pending_file.hpp"

namespace geokos::driver {
namespace {

/// No output may be an input, or another output.
void check_outputs(const Job& job, const std::filesystem::path& result, const std::filesystem::path& config) {
  std::map<std::string, std::filesystem::path> outputs;
  for (const Export& entry : job.exports()) outputs[entry.key] = entry.path;
  if (!result.empty()) outputs["output.file"] = result;
  std::vector<std::filesystem::path> inputs = job.input_files();
  inputs.push_back(config);
  std::map<std::filesystem::path, std::string> taken;
  for (const auto& [key, path] : outputs) {
    refuse_to_overwrite(key, path, inputs);
    std::error_code missing;
    const auto [other, is_new] =
        taken.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path), missing), key);
    if (!is_new) fail(key, " is ", path.string(), ", which is also ", other->second, "; expected another path");
  }
}

/// The job's results, with all that is needed to make them again. There is no date, so that equal runs give equal
/// files.
io::Header describe_results(const Job& job, Settings& settings, const Execution& execution, const Ranks& ranks) {
  Config& config = settings.config;
  config.resolve("architecture.backend", std::string(name(execution.backend)));
  config.resolve("architecture.launch", std::string(name(execution.shape)));
  config.resolve("architecture.threads", execution.threads);
  config.resolve("architecture.batch", static_cast<std::int64_t>(execution.batch));
  config.resolve("architecture.streams", execution.streams);
  config.resolve("output.file", settings.output.string());
  io::Header header = job.results();
  const std::map<std::string, std::string> texts{
      {"Conventions", "CF-1.8"},
      {"source", concat("geokos ", version)},
      {"geokos_version", std::string(version)},
      {"geokos_scheme", settings.scheme.name},
      {"geokos_configuration", ranks.broadcast(config.resolved(), 0)}};  // ranks may differ in threads
  for (const auto& [name, text] : texts) header.attributes[name].emplace<std::string>(text);
  header.attributes["geokos_format_version"].emplace<std::vector<double>>(1, result_format_version);
  return header;
}

/// All runs but the last discard their results.
Timings run_repeatedly(Job& job, const Execution& execution, const Ranks& ranks, io::Sink* sink, int repeats) {
  double best = HUGE_VAL;
  for (int i = 1; i < repeats; ++i)
    ranks.together([&] { best = std::min(best, job.run(execution, ranks, nullptr).compute); });
  job.keep_checkpoints();
  Timings timings = job.run(execution, ranks, sink);
  timings.compute = std::min(best, timings.compute);
  return timings;
}

ExitCode run(const Options& options, Settings& settings, Backend backend, const Ranks& ranks) {
  if (options.quiet || !ranks.is_first()) Progress::silence();
  Execution execution;
  std::unique_ptr<Job> job;
  std::optional<Runtime> runtime;
  std::vector<Export> exports;
  std::deque<io::PendingFile> exported;
  double opening = 0;
  ranks.together([&] {
    execution = settings.architecture.execution(backend, ranks);
    {
      const Stopwatch watch(opening);
      job = settings.open_job();
    }
    check_outputs(*job, settings.output, options.config);
    if (ranks.is_first()) exports = job->exports();
    for (const Export& entry : exports) exported.emplace_back(entry.path, 0);
    runtime.emplace(execution.threads, ranks.rank_on_node());
  });

  Timings timings;
  double running = 0;
  double running_and_writing = 0;
  const auto work = [&](io::Sink* sink) {
    const Stopwatch watch(running);
    timings = run_repeatedly(*job, execution, ranks, sink, options.repeat.value_or(1));
    const Stopwatch writing(timings.write);
    for (std::size_t i = 0; i < exports.size(); ++i) exported[i].write(exports[i].contents());
  };
  if (settings.output.empty()) {
    ranks.together([&] { work(nullptr); });
  } else {
    const Stopwatch watch(running_and_writing);
    io::write_netcdf(settings.output, describe_results(*job, settings, execution, ranks), ranks,
                     [&](io::Sink& sink) { work(&sink); });
  }
  ranks.together([&] {
    std::ranges::for_each(exported, &io::PendingFile::publish);
    if (ranks.is_first()) job->drop_checkpoints();
  });

  // The slowest rank's times. Creating and closing the file is the least of what any rank spent outside its work.
  const double file_overhead = std::max(ranks.min(running_and_writing - running), 0.0);
  RunRecord record{
      .scheme = settings.scheme.name,
      .item_name = settings.scheme.item_name,
      .execution = execution,
      .ranks = ranks.size(),
      .report = job->report(ranks),
      .timings = {ranks.max(timings.compute), ranks.max(opening + timings.read),
                  ranks.max(timings.write) + file_overhead, ranks.max(timings.transfer)},
      .peak_memory_bytes = static_cast<std::size_t>(ranks.max(static_cast<double>(io::peak_memory_bytes()))),
      .output = settings.output};
  for (const Export& entry : exports) record.exports.push_back(entry.path);
  std::ranges::copy(settings.config.warnings(), std::back_inserter(record.report.warnings));
  if (ranks.is_first()) {
    for (const std::string& warning : record.report.warnings) warn(warning);
    if (options.json || !options.quiet) print(record, options.json);
  }
  return record.report.failed_items > 0 ? ExitCode::some_items_failed : ExitCode::done;
}

}  // namespace

Command plan_run(const Options& options) {
  const auto settings = std::make_shared<Settings>(load_config(options));
  const Backend backend = settings->architecture.choose_backend();
  return {.execute = [=](const Ranks& ranks) { return run(options, *settings, backend, ranks); },
          .backend = backend,
          .uses_all_ranks = true};
}

}  // namespace geokos::driver
