
#include <algorithm>
#include <cmath>

#include "engine.hpp"
#include "keys.hpp"
#include "summary.hpp"
#include "tdma/contest.hpp"
#include "tdma_example.hpp"

namespace geokos::driver {
namespace {

io::Header describe_results(const SystemsInput& input, const TdmaSettings& settings) {
  const bool with_solution = !settings.fields || std::ranges::count(*settings.fields, "solution") > 0;
  io::Header header = input.coordinates().header();
  io::Variable solution{"solution", input.axes().dimensions, {{"long_name", concat(tdma_fields[4].long_name)}}};
  // Its units are known only if the matrix has none.
  if (input.variable(1).attributes.text("units").value_or("1") == "1")
    solution.attributes["units"] = input.variable(3).attributes.text("units").value_or("1");
  if (with_solution) header.variables.push_back(solution);
  io::Variable status =
      io::described("status", input.axes().of_items(), "1", tdma_fields[5].long_name, io::Storage::int32);
  std::vector<std::string_view> names;
  std::vector<double> values;
  for (const tdma::Status each : tdma::all_statuses) {
    names.push_back(name(each));
    values.push_back(static_cast<int>(each));
  }
  io::set_flags(status, names);
  status.attributes["flag_values"] = values;
  header.variables.push_back(status);
  if (settings.with_condition)
    header.variables.push_back(io::described("condition", status.dimensions, "1", tdma_fields[6].long_name));
  io::check_names_differ(input.source().origin(), header);
  return header;
}

class TdmaJob final : public Job {
 public:
  TdmaJob(const TdmaSettings& settings, Config& config)
      : settings_(settings),
        input_(settings.open_input(config)),
        periodic_(settings.is_periodic(input_, config)),
        results_(describe_results(input_, settings)) {}

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override { return {settings_.file}; }
  [[nodiscard]] const io::Header& results() const override { return results_; }
  [[nodiscard]] std::vector<std::string> named_results() const override {
    return settings_.fields.value_or(Config::Names{});
  }
  void add_results(const std::vector<std::string>& names) override {
    settings_.with_condition |= !settings_.cut_rows && std::ranges::count(names, "condition") > 0;
    results_ = describe_results(input_, settings_);
  }

  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override {
    const bool cut = settings_.cut_rows && ranks.size() > 1;
    const ItemRange systems = execution.share(cut ? Ranks() : ranks, input_.systems());
    rows_ = cut ? ranks.share(input_.rows()) : ItemRange{0, input_.rows()};
    summary_ = {};
    advise(execution);
    TdmaRun run{
        execution.backend,  execution.launch(),
        periodic_,          settings_.method,
        settings_.singular, {rows_.count, settings_.single_precision, input_.one_matrix(), settings_.with_condition}};
    const Ranks lockstep = cut ? ranks : Ranks();
    lockstep.together([&] { run.layout.systems = batch_size(execution, systems.count, run); });
    run.layout.hold(static_cast<std::size_t>(lockstep.min(static_cast<double>(run.layout.systems))));
    if (cut) run.sharing_rows = ranks;

    const auto drain = [&](ItemRange batch, const std::byte* output) {
      drain_solution(batch, output, sink);
      if (lockstep.is_first()) drain_status(batch, run.layout.values<const tdma::Status>(output, "status"), sink);
      if (settings_.with_condition && sink != nullptr)
        write_for_each(batch, "condition",
                       widened(run.layout.values<const std::byte>(output, "condition"), batch.count), *sink);
    };
    const Timings timings =
        run_in_batches(execution, systems,
                       {.batch_items = run.layout.systems,
                        .input_bytes = run.layout.input_bytes,
                        .output_bytes = run.layout.output_bytes,
                        .fill = [&](ItemRange batch, std::byte* input) { fill(run.layout, batch, input); },
                        .drain = drain,
                        .step = [&](const auto& work) { lockstep.together(work); }},
                       [&](const BatchPlan& plan) { return run_tdma_batches(run, plan, summary_.traffic); });
    if (sink != nullptr && ranks.is_first()) input_.coordinates().write(*sink);
    return timings;
  }

  [[nodiscard]] Report report(const Ranks& ranks) const override {
    const std::string title = concat("tdma (", tdma::method_names.at(static_cast<std::size_t>(settings_.method)),
                                     periodic_ ? ", periodic" : "", input_.one_matrix() ? ", one matrix" : "",
                                     settings_.single_precision ? ", single precision" : "", ") on ",
                                     input_.source().origin(), ", ", format_count(input_.rows()), " rows");
    Report report = summary_.report(input_, ranks, title);
    report.warnings.insert(report.warnings.end(), input_.warnings().begin(), input_.warnings().end());
    report.precision = settings_.single_precision ? "single" : "double";
    return report;
  }

 private:
  void advise(const Execution& execution) {
    if (is_gpu(execution.backend) && settings_.method == tdma::Method::thomas && !settings_.cut_rows &&
        input_.systems() < 1024 && input_.rows() >= 1024)
      summary_.advice = "a thread for each of these few long systems leaves the GPU idle; try tdma.method = 'team'";
  }

  [[nodiscard]] std::size_t batch_size(const Execution& execution, std::size_t systems, TdmaRun run) const {
    return choose_batch_size(execution, systems, batch_for_files(input_.axes(), 0), [&](std::size_t batch) {
      run.layout.hold(batch);
      const std::size_t conversion = run.layout.single_precision ? 2 * run.layout.output_bytes : 0;
      return BatchBytes{run.layout.input_bytes + run.layout.output_bytes + conversion, tdma_workspace_bytes(run)};
    });
  }

  void fill(const SystemsLayout& layout, ItemRange batch, std::byte* input) {
    for (std::size_t array = 0; array < system_arrays.size(); ++array) {
      const ItemRange systems = layout.one_matrix && system_arrays.at(array) != "rhs" ? ItemRange{0, 1} : batch;
      auto* const start = layout.values<std::byte>(input, system_arrays.at(array));
      if (!layout.single_precision) {
        input_.read(array, systems, rows_, reinterpret_cast<double*>(start));
        continue;
      }
      doubles_.resize(systems.count * rows_.count);
      input_.read(array, systems, rows_, doubles_.data());
      std::ranges::transform(doubles_, reinterpret_cast<float*>(start), [&](double value) {
        const auto rounded = static_cast<float>(value);
        summary_.beyond_single += std::isfinite(value) && value != 0 && !std::isnormal(rounded) ? 1 : 0;
        return rounded;
      });
    }
  }

  const double* widened(const std::byte* reals, std::size_t count) {
    if (!settings_.single_precision) return reinterpret_cast<const double*>(reals);
    doubles_.assign(reinterpret_cast<const float*>(reals), reinterpret_cast<const float*>(reals) + count);
    return doubles_.data();
  }

  void write_for_each(ItemRange batch, std::string_view name, const double* values, io::Sink& sink) const {
    io::ItemView({input_.axes().of_items()}).write(sink, *results_.find(name), batch, values, {});
  }

  void drain_solution(ItemRange batch, const std::byte* output, io::Sink* sink) {
    const std::size_t count = batch.count * rows_.count;
    const double* const unknowns = widened(output, count);
    summary_.add_unknowns({unknowns, count});
    const io::Variable* solution = results_.find("solution");
    if (sink == nullptr || solution == nullptr) return;
    io::ItemView(input_.axes())
        .cut(rows_)
        .write(*sink, *solution, batch, unknowns, io::Strides::c_order({rows_.count}));
  }

  void drain_status(ItemRange batch, const tdma::Status* statuses, io::Sink* sink) {
    summary_.add_statuses(batch, statuses);
    if (sink == nullptr) return;
    doubles_.resize(batch.count);
    std::transform(statuses, statuses + batch.count, doubles_.begin(),
                   [](tdma::Status status) { return static_cast<int>(status); });
    write_for_each(batch, "status", doubles_.data(), *sink);
  }

  TdmaSettings settings_;
  SystemsInput input_;
  bool periodic_;
  io::Header results_;
  ItemRange rows_;               ///< this rank's
  std::vector<double> doubles_;  ///< files are read and written in doubles
  TdmaSummary summary_;
};

JobOpener configure(Config& config) {
  return [settings = TdmaSettings(config), &config] { return std::make_unique<TdmaJob>(settings, config); };
}

BenchResult bench(const BenchOptions& options) {
  constexpr std::array sizes{64, 512};
  constexpr std::size_t most_systems = 4'000'000;  // the peers count the unknowns in an int
  const std::size_t systems = options.items > 0 ? options.items : 65'536;
  options.refuse_input("tdma", "systems");
  if (systems > most_systems) fail("--items is ", systems, "; expected at most ", most_systems, " for tdma");
  const Execution& execution = options.execution;
  if (!is_gpu(execution.backend))
    io::require_memory(5.0 * sizeof(double) * sizes.back() * static_cast<double>(systems), "the benchmark");
  BenchResult result{"unknowns", concat(format_count(systems), " dominant systems of n unknowns, in place; best of ",
                                        options.repeats)};
  for (const int rows : sizes) {
    if (!options.only.empty() && !options.only.starts_with(concat("n = ", rows, ":"))) continue;
    run_tdma_contest({execution.backend, execution.launch(), static_cast<int>(systems), options.turns()}, rows, result);
  }
  return result;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): app/schemes.cpp lists it
Scheme tdma_scheme() {
  return {"tdma", "systems", tdma_example, {tdma_fields.begin(), tdma_fields.end()}, configure, bench};
}

}  // namespace geokos::driver
