#include "results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geokos/transport/mixing.hpp"

namespace geokos::driver {
namespace {

double ratio_of(double part, double whole) { return part == 0 ? 0 : part / whole; }

}  // namespace

TransportResults::TransportResults(const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                                   const ResultLayout::Contents& contents)
    : run_(run), tracers_(tracers), period_(contents.snapshot_period), layout_(run, tracers, contents) {}

void TransportResults::start(const RankPart& part, io::Sink* sink) {
  std::tie(part_, sink_) = std::tie(part, sink);
  figures_.assign(tracers_.size(), {});
  part.share.ranks.together([&] {
    if (part.ranks.is_first() && sink != nullptr) layout_.write_coordinates(*sink);
  });
}

void TransportResults::write(const std::string& field, const io::Shape& index, std::optional<std::size_t> tracer,
                             transport::Values values, double unit) const {
  if (sink_ == nullptr || !layout_.has(field)) return;
  const Share& share = part().share;
  const bool is_of_cells = io::lists(std::ranges::find(transport_results, field, &FieldInfo::name)->axes(), "cell");
  share.ranks.together([&] {
    if ((!tracer && !part().stores_air()) || (!is_of_cells && !share.ranks.is_first())) return;
    std::vector<double> scaled;
    if (unit != 1)
      std::ranges::transform(values, std::back_inserter(scaled), [&](double value) { return value / unit; });
    layout_.write(*sink_, field, index, tracer, unit != 1 ? scaled.data() : values.data(), share);
  });
}

void TransportResults::record(transport::HeldState& state, const Budgets& budgets) {
  const std::size_t snapshot = (budgets.windows + period_ - 1) / period_;
  if (snapshot == 0) earlier_steps_ = budgets.steps;
  last_ = {budgets.windows, budgets.steps - earlier_steps_, budgets.drift};
  state.get_air(air_);
  mean_air_ = snapshot == 0 || budgets.sums.empty() ? std::vector<double>() : budgets.sums[0];
  for (double& mass : mean_air_) mass /= static_cast<double>(budgets.windows - (snapshot - 1) * period_);
  write("air_mass", {snapshot}, std::nullopt, mean_air_.empty() ? air_ : mean_air_);
  if (is_most_deformed(budgets.windows)) {
    for (const Tracer& tracer : tracers_) {
      if (io::lists("bells correlated", tracer.settings.shape) && !tracer.has_sources())
        deformed_[tracer.settings.shape].assign(run_.cells(), 0);
    }
  }
  for (std::size_t n = 0; n < part().tracers.count; ++n) {
    state.get_tracer(n, ratios_);
    record_tracer(n, snapshot, budgets);
  }
}

bool TransportResults::is_most_deformed(std::size_t windows) const {
  return run_.case_name == "deformational" && run_.start == 0 &&
         std::abs(static_cast<double>(windows) * run_.duration - transport::case_period / 2) < 1;
}

bool TransportResults::has_exact_answer() const {
  return !run_.case_name.empty() && std::abs(run_.end() - transport::period_of(run_.case_name)) < 1 &&
         (run_.start == 0 || earlier_steps_ > 0);
}

void TransportResults::record_tracer(std::size_t n, std::size_t snapshot, const Budgets& budgets) {
  const Share& share = part().share;
  const std::size_t tracer = part().tracers.first + n;
  auto [means, mass, size] = transport::tracer_totals(share.cells.count, air_, ratios_,
                                                      [&](transport::Values own) { return share.total(own); });
  if (!std::isfinite(size))
    fail("the tracer ", tracers_[tracer].settings.name, " is not finite after ", budgets.windows,
         " windows; its values or the meteorology are out of range");

  Figures& figures = figures_[tracer];
  const auto [least, most] = std::ranges::minmax(ratios_);
  const double lowest = share.ranks.min(least), highest = share.ranks.max(most);
  figures.mass = mass;
  const double emitted = budgets.emitted[n], decayed = budgets.decayed[n];
  if (snapshot == 0) figures = {figures.mass - emitted + decayed, lowest, highest, figures.mass};
  const double scale = std::max({size, std::abs(figures.first_mass), std::abs(emitted)});
  figures.mass_error =
      std::max(figures.mass_error, ratio_of(std::abs(figures.mass - figures.first_mass - emitted + decayed), scale));
  const double beyond = std::max({highest - figures.highest, figures.lowest - lowest, 0.0});
  figures.overshoot = std::max(figures.overshoot, ratio_of(beyond, std::max(figures.highest, -figures.lowest)));
  for (const auto& [name, value] : {std::pair{"tracer_mass", mass}, {"emitted", emitted}, {"decayed", decayed}})
    write(name, {snapshot}, tracer, {&value, 1});
  record_errors(tracer, budgets.windows);
  write_fields(n, snapshot, budgets, std::move(means));
}

void TransportResults::write_fields(std::size_t n, std::size_t snapshot, const Budgets& budgets,
                                    std::vector<double> column_means) {
  const std::size_t tracer = part().tracers.first + n;
  if (!mean_air_.empty()) {
    std::ranges::transform(budgets.sums[1 + n], budgets.sums[0], ratios_.begin(), std::divides<>());
    column_means = transport::tracer_totals(column_means.size(), mean_air_, ratios_).column_means;
  }
  write("mixing_ratio", {snapshot}, tracer, ratios_, tracers_[tracer].unit);
  write("column_mean", {snapshot}, tracer, column_means, tracers_[tracer].unit);
}

void TransportResults::record_errors(std::size_t tracer, std::size_t windows) {
  const Share& share = part().share;
  const auto is_alike = [&](const Tracer& other) {
    return other.settings.shape == tracers_[tracer].settings.shape && !other.has_sources();
  };
  if (const auto kept = deformed_.find(tracers_[tracer].settings.shape);
      is_most_deformed(windows) && kept != deformed_.end() &&
      std::ranges::find_if(tracers_, is_alike) == tracers_.begin() + tracer) {
    kept->second = share.whole(std::span(ratios_).first(share.cells.count));
    for (double& ratio : kept->second) ratio /= tracers_[tracer].unit;
  }
  if (windows < run_.windows || !has_exact_answer()) return;
  std::vector<double> exact;
  share.ranks.together([&] { exact = tracers_[tracer].initial_ratios(air_, share); });
  const auto [l1, l2, worst] = transport::error_norms(air_, ratios_, exact, share.cells.count,
                                                      [&](transport::Values own) { return share.total(own); });
  Figures& figures = figures_[tracer];
  figures.l1 = l1;
  figures.l2 = l2;
  figures.linf = ratio_of(share.ranks.max(worst), std::max(figures.highest, -figures.lowest));
}

void TransportResults::add_mixing(Report& report) const {
  if (!deformed_.contains("bells") ||
      part().splitting_tracers().sum(static_cast<double>(part().tracers.count)) < static_cast<double>(tracers_.size()))
    return;
  auto fields = deformed_;
  for (auto& [shape, ratios] : fields) part().splitting_tracers().sum(ratios);
  const transport::Globe globe = globe_of(run_);
  const std::vector<double> areas = globe.areas();
  const double kept =
      transport::filament_kept(areas, transport::initial_ratios("bells", globe, {}), fields["bells"], 0.8);
  report.findings.push_back({"filament_kept", kept});
  report.summary += fmt::format("on day 6, the bells keep {:.0f}% of their area over 0.8", 100 * kept);
  if (fields.contains("correlated")) {
    const auto [real, unmixing, overshooting] =
        transport::mixing_diagnostics(areas, fields["bells"], fields["correlated"]);
    report.findings.insert(report.findings.end(),
                           {{"real_mixing", real}, {"unmixing", unmixing}, {"overshooting", overshooting}});
    report.summary +=
        fmt::format("; real mixing {:.2g}, unmixing {:.2g}, overshooting {:.2g}", real, unmixing, overshooting);
  }
  report.summary += '\n';
}

Report TransportResults::report(const std::string& title) const {
  constexpr std::size_t most_rows = 20;
  Report report{run_.cells() * run_.levels() * tracers_.size() * static_cast<std::size_t>(last_.steps),
                0,
                "",
                {{"windows", static_cast<double>(run_.windows)}, {"steps", last_.steps}},
                {}};
  if (run_.case_name.empty()) report.findings.push_back({"air_mass_drift", last_.drift});
  std::vector<std::vector<std::string>> rows{{"tracer", "mass (kg)", "budget error", "overshoot"}};
  if (has_exact_answer()) rows[0].insert(rows[0].end(), {"l1", "l2", "linf"});
  for (std::size_t n = 0; n < tracers_.size(); ++n) {
    const Figures& own = figures_[n];
    std::array values{own.mass, own.mass_error, own.overshoot, own.l1, own.l2, own.linf};
    part().splitting_tracers().sum(values);
    constexpr std::array keys{"mass", "mass_error", "overshoot", "l1", "l2", "linf"};
    const TracerSettings& settings = tracers_[n].settings;
    std::vector<std::string> row{settings.name};
    for (std::size_t i = 0; i + 1 < rows[0].size(); ++i) {
      const bool applies = i < 2 || !tracers_[n].has_sources();
      if (applies) report.findings.push_back({concat(settings.name, "_", keys.at(i)), values.at(i)});
      row.push_back(applies ? fmt::format("{:.{}g}", values.at(i), i == 0 ? 6 : 3) : "");
    }
    if (n < most_rows) rows.push_back(row);
  }
  report.summary =
      fmt::format("{}\nto day {:g} in {} windows and {} steps{}\n{}{}", title, (run_.end() - run_.start) / day,
                  format_count(run_.windows), format_count(last_.steps),
                  run_.case_name.empty() ? fmt::format("; the air stays within {:.1e} of the file's", last_.drift) : "",
                  format_table(rows, "<>>>>>>"),
                  tracers_.size() > most_rows ? concat("and ", tracers_.size() - most_rows, " more\n") : "");
  add_mixing(report);
  return report;
}

}  // namespace geokos::driver
