// The CPU-versus-GPU regression test.

#include <algorithm>

#include "geokos/driver.hpp"
#include "gpu_build.hpp"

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

/// All of the reference, unless the configuration names the results. Notes the results that it lacks.
std::vector<std::string> fields_to_hold_to(const io::Source& reference, Job& job, CheckRecord& record) {
  if (!job.named_results().empty()) return job.named_results();
  std::vector<std::string> fields = variable_names(reference.header());
  job.add_results(fields);
  for (const io::Variable& result : job.results().variables) {
    if (reference.header().find(result.name) == nullptr) record.not_in_reference.push_back(result.name);
  }
  return fields;
}

ExitCode check(const Options& options, Settings& settings, const std::vector<Backend>& backends, CheckRecord record) {
  const std::vector<Execution> executions = executions_for(backends, settings.architecture);
  const auto reference = settings.check_reference.empty() ? nullptr : io::open_netcdf(settings.check_reference);
  if (executions.size() == 1 && !reference)
    fail("one run has nothing to be compared with; name another back end, or a reference");
  const std::unique_ptr<Job> job = settings.open_job();
  const auto reference_fields = reference ? fields_to_hold_to(*reference, *job, record) : std::vector<std::string>{};

  double values = 0;
  for (const io::Variable& result : job->results().variables)
    values += static_cast<double>(io::element_count(result.shape()));
  io::require_memory(2 * sizeof(double) * values, "holding the results of two runs");

  const Runtime runtime(settings.architecture.host_threads(Ranks()));
  std::optional<io::MemoryDataset> first;
  std::optional<Tolerance> tolerance = settings.check_tolerance;
  for (const Execution& execution : executions) {
    io::MemoryDataset results(describe(execution), job->results());
    job->run(execution, Ranks(), &results);
    if (!tolerance) tolerance = job->declared_tolerance().value_or(Tolerance{});
    record.runs.push_back(results.origin());
    if (options.json) record.digests.push_back(digest_of(results));  // the text does not show them
    if (first) record.comparisons.push_back(compare(results, *first, variable_names(results.header()), *tolerance));
    // A run with the first one's bits would only repeat its comparison with the reference.
    if (reference && (!first || !record.comparisons.back().is_exact())) {
      record.comparisons.push_back(compare(results, *reference, reference_fields, *tolerance));
    }
    if (first) continue;
    const Report report = job->report(Ranks());
    std::ranges::for_each(report.warnings, warn);
    std::ranges::for_each(settings.config.warnings(), warn);
    if (report.failed_items > 0 && report.failed_items == report.items)
      fail("all ", report.items, " ", settings.scheme.item_name, " failed, so there is nothing to check");
    first.emplace(std::move(results));
  }
  print(record, options.json);
  return record.passed() ? ExitCode::done : ExitCode::different;
}

}  // namespace

bool CheckRecord::passed() const { return std::ranges::all_of(comparisons, &Comparison::passed); }

Command plan_check(const Options& options) {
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
  return {.execute = [=](const Ranks&) { return check(options, *settings, backends, record); }, .backend = last};
}

}  // namespace geokos::driver
