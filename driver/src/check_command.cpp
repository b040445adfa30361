// The CPU-versus-GPU regression test.

#include <algorithm>

#include "geokos/driver.hpp"
#include "gpu_build.hpp"
#include "one_item.hpp"

namespace geokos::driver {
namespace {

constexpr const char* one_gpu_only = "a check runs one GPU back end at a time";

std::vector<Execution> executions_for(const std::vector<Backend>& backends, Architecture architecture) {
  std::vector<Execution> executions;
  for (const Backend backend : backends) {
    for (const LaunchShape shape : {LaunchShape::cpu, LaunchShape::gpu}) {
      architecture.shape = shape;
      if (!is_gpu(backend) || shape == LaunchShape::gpu) executions.push_back(architecture.execution(backend, Ranks()));
    }
  }
  return executions;
}

/// Whether a variable is one that the scheme computes, and not a coordinate.
bool is_computed(const std::string& name, const Scheme& scheme) {
  return name == "status" || std::ranges::any_of(scheme.fields, [&](const FieldInfo& field) {
           return !field.is_input() && (name == field.name || name.starts_with(concat(field.name, '_')));
         });
}

class Check {
 public:
  Check(const Options& options, Settings& settings, CheckRecord record)
      : options_(options), settings_(settings), record_(std::move(record)), tolerance_(settings.check_tolerance) {}

  ExitCode run(const std::vector<Execution>& executions) {
    open();
    if (executions.size() == 1 && !reference_ && options_.saved_reference.empty())
      fail("one run has nothing to be compared with; name another back end, or a reference");
    double values = 0;
    for (const io::Variable& result : job_->results().variables)
      values += static_cast<double>(io::element_count(result.shape()));
    io::require_memory(2 * sizeof(double) * values, "holding the results of two runs");

    const Runtime runtime(settings_.architecture.host_threads(Ranks()));
    for (const Execution& execution : executions) add_run(execution);
    return finish();
  }

 private:
  void open() {
    job_ = settings_.open_job();
    settings_.output = options_.saved_reference;
    const std::filesystem::path& stored = settings_.check_reference;
    const bool is_renewed =
        !settings_.output.empty() && !stored.empty() && resolved_path(stored) == resolved_path(settings_.output);
    std::vector<std::filesystem::path> inputs = job_->input_files();
    inputs.insert(inputs.end(), {options_.config, is_renewed ? "" : stored});
    require_own_paths({{"--save-reference", settings_.output}, {"--junit", options_.junit}}, inputs);
    for (const std::string& path : {options_.saved_reference, options_.junit}) {
      if (!path.empty()) std::ignore = io::PendingFile(path, 0);  // so that a bad path is refused before the work
    }
    if (!stored.empty() && !is_renewed) reference_ = io::open_netcdf(stored);
    if (reference_) choose_reference_fields();
    if (!options_.item) return;
    auto alone = std::make_unique<OneItem>(std::move(job_), settings_.scheme, *options_.item);
    if (reference_) reference_ = alone->part_of(reference_);
    job_ = std::move(alone);
  }

  /// All of the reference, unless the configuration names the results.
  void choose_reference_fields() {
    const io::Header& stored = reference_->header();
    reference_fields_ = job_->named_results();
    if (reference_fields_.empty()) {
      reference_fields_ = variable_names(stored);
      job_->add_results(reference_fields_);
      for (const auto& [name, array] : io::read_other_arrays(settings_.check_reference, stored))
        reference_fields_.push_back(name);
      for (const io::Variable& result : job_->results().variables) {
        if (stored.find(result.name) == nullptr) record_.not_in_reference.push_back(result.name);
      }
    } else if (stored.find("status") != nullptr && std::ranges::count(reference_fields_, "status") == 0) {
      reference_fields_.emplace_back("status");
    }
    const auto is_shared_result = [&](const std::string& name) {
      return is_computed(name, settings_.scheme) && stored.find(name) != nullptr &&
             job_->results().find(name) != nullptr;
    };
    if (std::ranges::none_of(reference_fields_, is_shared_result))
      fail(reference_->origin(),
           ": it has none of the job's results, so no result would be compared; expected a file from --save-reference");
  }

  void add_run(const Execution& execution) {
    io::MemoryDataset results(describe(execution), settings_.describe_results(*job_, execution, Ranks()));
    job_->run(execution, Ranks(), &results);
    if (!tolerance_) tolerance_ = job_->declared_tolerance().value_or(Tolerance{});
    record_.runs.push_back(results.origin());
    if (options_.json) record_.digests.push_back(digest_of(results));  // the text does not show them
    std::vector<Comparison>& comparisons = record_.comparisons;
    if (first_) comparisons.push_back(compare(results, *first_, variable_names(results.header()), *tolerance_));
    // A run with the first one's bits would only repeat its comparison with the reference.
    if (reference_ && (!first_ || !comparisons.back().is_exact()))
      comparisons.push_back(compare(results, *reference_, reference_fields_, *tolerance_));
    if (first_) return;
    require_values(results);
    first_.emplace(std::move(results));
  }

  /// Runs that computed nothing would agree.
  void require_values(const io::Source& results) {
    const Report report = job_->report(Ranks());
    std::ranges::for_each(report.warnings, warn);
    std::ranges::for_each(settings_.config.warnings(), warn);
    std::tie(record_.items, record_.failed_items, record_.item_name) =
        std::tie(report.items, report.failed_items, settings_.scheme.item_name);
    if (report.items == 0) fail("there are no ", record_.item_name, ", so there is nothing to check");
    if (options_.item) return;  // an item that fails may be just what differs
    if (report.failed_items == report.items)
      fail("all ", report.items, " ", record_.item_name, " failed, so there is nothing to check");
    for (const io::Variable& variable : results.header().variables) {
      if (!is_computed(variable.name, settings_.scheme) || io::element_count(variable.shape()) == 0) continue;
      if (std::ranges::all_of(results.read_all(variable), [](double value) { return std::isnan(value); }))
        fail(variable.name, " is NaN everywhere, so there is nothing to check of it; leave it out of output.fields");
    }
  }

  [[nodiscard]] std::string command_for(std::size_t item) const {
    std::vector<std::string> words{"check", options_.config};
    for (const std::string& setting : options_.settings) words.insert(words.end(), {"--set", setting});
    words.insert(words.end(), {"--item", concat(item)});
    return as_command(words);
  }

  ExitCode finish() {
    for (Comparison& comparison : record_.comparisons) {
      if (options_.item) comparison.worst_item.reset();
      if (comparison.worst_item) comparison.worst_item->command = command_for(comparison.worst_item->number);
    }
    std::unique_ptr<io::PendingFile> saved, junit;
    if (first_ && record_.passed() && !options_.saved_reference.empty()) {
      record_.saved_reference = options_.saved_reference;
      saved = io::prepare_netcdf(options_.saved_reference, first_->header(), Ranks(), [&](io::Sink& sink) {
        for (const io::Variable& variable : first_->header().variables)
          sink.write_all(variable, first_->read_all(variable));
      });
    }
    if (!options_.junit.empty()) {
      junit = std::make_unique<io::PendingFile>(options_.junit, 0);
      junit->write(as_junit(record_, options_.config));
    }
    print(record_, options_.json);
    finish_output();
    if (saved) saved->publish();
    if (junit) junit->publish();
    return record_.passed() ? ExitCode::done : ExitCode::different;
  }

  const Options& options_;
  Settings& settings_;
  CheckRecord record_;
  std::optional<Tolerance> tolerance_;
  std::unique_ptr<Job> job_;
  std::shared_ptr<const io::Source> reference_;
  std::vector<std::string> reference_fields_;
  std::optional<io::MemoryDataset> first_;
};

/// If the work throws, the JUnit report says so. The last night's report would otherwise stand for this one's.
auto reporting_errors(const Options& options, const auto& work) {
  try {
    return work();
  } catch (...) {
    const Error error = current_error();
    // The path has not been held against the inputs, so only an earlier report is replaced.
    const std::filesystem::path path = options.junit;
    try {
      if (!path.empty() && (!exists(path) || io::read_start(path, 200).find("<testsuite") != std::string::npos)) {
        io::PendingFile file(path, 0);
        file.write(error_as_junit(error.what(), options.config));
        file.publish();
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to tell
    }
    throw Error(error);
  }
}

Command choose_backends(const Options& options) {
  const auto settings = std::make_shared<Settings>(load_config(options));
  std::vector<Backend> backends = settings->check_backends;
  std::ranges::for_each(backends, require_available);
  CheckRecord record;
  if (backends.empty()) {
    const std::optional<Backend> named = settings->architecture.backend;
    if (named) require_available(*named);
    const std::optional<Backend> gpu = named && is_gpu(*named) ? named : available_gpu();
    for (const Backend backend : all_backends) {
      const Availability state = availability(backend);
      if (state.available && (!is_gpu(backend) || backend == gpu)) {
        backends.push_back(backend);
      } else {
        record.not_run.emplace_back(name(backend), state.available ? one_gpu_only : state.detail);
      }
    }
  }
  if (backends.empty()) require_available(Backend::serial);
  const Backend last = std::ranges::max(backends);
  for (const Backend backend : backends) {
    if (is_gpu(backend) && backend != last)
      fail("check.backends has '", name(backend), "' and '", name(last), "', but ", one_gpu_only);
  }
  const auto execute = [=](const Ranks&) {
    return reporting_errors(options, [&] {
      return Check(options, *settings, record).run(executions_for(backends, settings->architecture));
    });
  };
  return {.execute = execute, .backend = last};
}

}  // namespace

bool CheckRecord::passed() const { return std::ranges::all_of(comparisons, &Comparison::passed); }

Command plan_check(const Options& options) {
  return reporting_errors(options, [&] { return choose_backends(options); });
}

}  // namespace geokos::driver
