#include "results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace geokos::driver {
namespace {

std::vector<double> snapshot_times(const io::WindowHeader& run, std::size_t period) {
  std::vector<double> times;
  for (std::size_t windows = 0; windows < run.windows; windows += period)
    times.push_back(run.start + static_cast<double>(windows) * run.duration);
  times.push_back(run.end());
  return times;
}

double ratio_of(double part, double whole) { return part == 0 ? 0 : part / whole; }

}  // namespace

TransportResults::TransportResults(const io::WindowHeader& run, const std::vector<Tracer>& tracers, std::size_t period,
                                   const std::set<std::string>& fields, ResultLayout::Kind kind)
    : run_(run), tracers_(tracers), period_(period), layout_(run, tracers, snapshot_times(run, period), fields, kind) {}

void TransportResults::start(ItemRange tracers, bool is_first, io::Sink* sink) {
  std::tie(own_, is_first_, sink_) = std::tie(tracers, is_first, sink);
  figures_.assign(tracers_.size(), {});
  if (is_first && sink != nullptr) layout_.write_coordinates(*sink);
}

void TransportResults::record(TransportState& state, const Budgets& budgets) {
  const std::size_t snapshot = (budgets.windows + period_ - 1) / period_;
  last_ = budgets;
  if (snapshot == 0) earlier_steps_ = budgets.steps;
  last_.steps -= earlier_steps_;
  state.get_air(air_);
  if (is_first_ && sink_ != nullptr) layout_.write(*sink_, "air_mass", snapshot, std::nullopt, air_.data());
  for (std::size_t n = 0; n < own_.count; ++n) {
    state.get_tracer(n, ratios_);
    record_tracer(n, snapshot, budgets);
  }
}

bool TransportResults::has_exact_answer() const {
  return !run_.case_name.empty() && std::abs(run_.end() - transport::period_of(run_.case_name)) < 1 &&
         (run_.start == 0 || earlier_steps_ > 0);
}

void TransportResults::record_tracer(std::size_t n, std::size_t snapshot, const Budgets& budgets) {
  const std::size_t tracer = own_.first + n;
  const auto [means, mass, size] = transport::tracer_totals(run_.cells(), air_, ratios_);
  if (!std::isfinite(size))
    fail("the tracer ", tracers_[tracer].settings.name, " is not finite after ", budgets.windows,
         " windows; its values or the meteorology are out of range");

  Figures& figures = figures_[tracer];
  const auto [lowest, highest] = std::ranges::minmax(ratios_);
  figures.mass = mass;
  const double emitted = budgets.emitted[n], decayed = budgets.decayed[n];
  if (snapshot == 0) figures = {figures.mass - emitted + decayed, lowest, highest, figures.mass};
  const double scale = std::max({size, std::abs(figures.first_mass), std::abs(emitted)});
  figures.mass_error =
      std::max(figures.mass_error, ratio_of(std::abs(figures.mass - figures.first_mass - emitted + decayed), scale));
  const double beyond = std::max({highest - figures.highest, figures.lowest - lowest, 0.0});
  figures.overshoot = std::max(figures.overshoot, ratio_of(beyond, std::max(figures.highest, -figures.lowest)));
  for (const auto& [name, values] : {std::pair<const char*, const double*>{"mixing_ratio", ratios_.data()},
                                     {"column_mean", means.data()},
                                     {"tracer_mass", &figures.mass},
                                     {"emitted", &emitted},
                                     {"decayed", &decayed}}) {
    if (sink_ != nullptr) layout_.write(*sink_, name, snapshot, tracer, values);
  }

  if (budgets.windows < run_.windows || !has_exact_answer()) return;
  const auto [l1, l2, worst] = transport::error_norms(air_, ratios_, tracers_[tracer].initial_ratios(air_));
  figures.l1 = l1;
  figures.l2 = l2;
  figures.linf = ratio_of(worst, std::max(figures.highest, -figures.lowest));
}

Report TransportResults::report(const Ranks& ranks, const std::string& title) const {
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
    ranks.sum(values);
    constexpr std::array keys{"mass", "mass_error", "overshoot", "l1", "l2", "linf"};
    const TracerSettings& settings = tracers_[n].settings;
    const bool has_sources = tracers_[n].is_emitted() || settings.decay_rate > 0;
    std::vector<std::string> row{settings.name};
    for (std::size_t i = 0; i + 1 < rows[0].size(); ++i) {
      const bool applies = i < 2 || !has_sources;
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
  return report;
}

}  // namespace geokos::driver
