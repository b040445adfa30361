#include <deque>

#include "geokos/driver.hpp"
#include "geokos/io/pending_file.hpp"
#include "one_item.hpp"

namespace geokos::driver {
namespace {

/// A line for each thing that must be the same on all ranks. The others do not change the results.
std::string identity_of(const Options& options, const Settings& settings) {
  Config::Values keys = Config(settings.config.resolved(), "").given();
  keys.merge(settings.config.given());
  keys["output.file"] = {settings.output.empty() ? "" : resolved_path(settings.output)};
  keys["--repeat"] = {concat(options.repeat.value_or(1))};
  keys["--item"] = {options.item ? concat(*options.item) : "not given"};
  std::string lines;
  for (const auto& [key, values] : keys) {
    if (!key.starts_with("check.") && (!key.starts_with("architecture.") || key == "architecture.precision"))
      lines += concat(key, " is ", io::join(values, ", "), '\n');
  }
  return lines;
}

/// A path may lead to another file on each node.
std::string identity_of(const Job& job) {
  std::string lines;
  for (const io::Variable& variable : job.results().variables)
    lines += concat(variable.name, " has the shape ", io::format_shape(variable.shape()), '\n');
  for (const std::filesystem::path& path : job.input_files()) {
    std::error_code missing;
    if (!path.empty()) lines += concat(resolved_path(path), " has ", file_size(path, missing), " bytes\n");
  }
  return lines;
}

/// Collective. Ranks with different jobs would mix their results, or wait for each other.
void require_one_job(const Ranks& ranks, const std::function<std::string()>& identify) {
  if (ranks.size() == 1) return;
  std::string own;
  ranks.together([&] { own = identify(); });
  const std::string first = ranks.broadcast(own, 0);
  ranks.together([&] {
    const auto ours = io::split_lines(own), theirs = io::split_lines(first);
    const auto [here, there] = std::ranges::mismatch(ours, theirs);
    if (own == first) return;
    fail("it has another job than rank 0: ", here == ours.end() ? "nothing more is given" : *here, ", but on rank 0 ",
         there == theirs.end() ? "nothing more is given" : *there,
         "; expected one job for all ranks, or --no-mpi for a job on each");
  });
}

void check_outputs(const Job& job, const Settings& settings, const Options& options) {
  std::map<std::string, std::filesystem::path> outputs = job.state_files();
  for (const Export& entry : job.exports()) outputs[entry.key] = entry.path;
  outputs["output.file"] = settings.output;
  std::vector<std::filesystem::path> inputs = job.input_files();
  inputs.emplace_back(options.config);
  require_own_paths(outputs, inputs);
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
  // One item must not replace the results of all.
  if (options.item && !settings.config.is_from_command_line("output.file")) settings.output.clear();
  Execution execution;
  std::unique_ptr<Job> job;
  std::optional<Runtime> runtime;
  std::vector<Export> exports;
  std::deque<io::PendingFile> exported;
  double opening = 0;
  ranks.together([&] {
    execution = settings.architecture.execution(backend, ranks);
    const Stopwatch watch(opening);
    job = settings.open_job();
    if (options.item) job = std::make_unique<OneItem>(std::move(job), settings.scheme, *options.item);
  });
  require_one_job(ranks, [&] { return identity_of(options, settings) + identity_of(*job); });
  ranks.together([&] {
    if (ranks.is_first()) check_outputs(*job, settings, options);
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
  std::unique_ptr<io::PendingFile> result;
  if (settings.output.empty()) {
    ranks.together([&] { work(nullptr); });
  } else {
    const Stopwatch watch(running_and_writing);
    result = io::prepare_netcdf(settings.output, settings.describe_results(*job, execution, ranks), ranks,
                                [&](io::Sink& sink) { work(&sink); });
    if (!job->state_files().empty()) ranks.together([&] { result->sync(); });
  }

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
  // The files get their names last, so that a run which fails has changed none.
  ranks.together([&] {
    if (ranks.is_first()) std::ranges::for_each(record.report.warnings, warn);
    if (ranks.is_first() && (options.json || !options.quiet)) print(record, options.json);
    finish_output();
  });
  ranks.together([&] {
    if (!ranks.is_first()) return;
    if (result) result->publish();
    std::ranges::for_each(exported, &io::PendingFile::publish);
    job->publish_state();
    job->drop_checkpoints();
  });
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
