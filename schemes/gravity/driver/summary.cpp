#include <fmt/core.h>

#include <algorithm>

#include "run.hpp"

namespace geokos::driver {
namespace {

std::string counted(std::size_t count, const std::string& thing) {
  return concat(format_count(count), " ", thing, count == 1 ? "" : "s");
}

/// Of the numbers that are not NaN.
struct Statistics {
  double count = 0, squares = 0, least = NAN, greatest = NAN;

  void add(double value) {
    if (std::isnan(value)) return;
    ++count;
    squares += value * value;
    least = std::fmin(least, value);
    greatest = std::fmax(greatest, value);
  }
  [[nodiscard]] double mean_square() const { return count > 0 ? squares / count : NAN; }
};

void tell_of_the_method(const GravityRun& run, const Ranks& ranks, Report& report) {
  const gravity::Result& result = run.result;
  const auto air = static_cast<std::size_t>(run.body.grid ? std::ranges::count(run.body.grid->is_air, 1) : 0);
  report.method = name(result.method);
  report.summary = fmt::format("gravity on {}: {}{}, {}\nmethod {}{}", run.body.origin,
                               counted(run.body.cells, run.survey.is_geographic           ? "tesseroid"
                                                       : run.body.grid || run.body.relief ? "cell"
                                                                                          : "prism"),
                               air > 0 ? concat(" (", format_count(air), " of air)") : "",
                               counted(run.survey.stations.size(), "station"), report.method,
                               run.settings.method == gravity::Method::automatic ? ", the fastest that applies" : "");
  if (ranks.size() > 1)
    report.summary += run.split == gravity::Split::prisms ? "; ranks split the prisms" : "; ranks split the stations";
  report.findings = {{"prisms", static_cast<double>(run.body.cells)}, {"air_cells", static_cast<double>(air)}};
  if (!run.settings.terrains.empty())
    report.findings.push_back({"buried_stations", static_cast<double>(run.burials.count)});
  if (result.method != gravity::Method::direct) {
    const auto own = static_cast<double>(result.checked_stations);
    const double checked = run.split == gravity::Split::stations ? ranks.sum(own) : own;
    report.summary += fmt::format("; error {:.1e} against the direct sum at {} (tolerance {:g})", result.error,
                                  counted(static_cast<std::size_t>(checked), "station"), run.settings.tolerance);
    report.findings.insert(report.findings.end(), {{"checked_error", result.error}, {"checked_stations", checked}});
  }
  report.summary += "\n";
  if (!run.survey.system.empty() && !run.survey.in_degrees.empty())
    report.summary +=
        concat("stations projected to ",
               run.survey.system == run.body.system ? "the terrain's projection" : run.survey.system, "\n");
  if (run.settings.relief.level)
    report.summary += fmt::format(
        "each station's own cell is levelled; {} were under its top\nthey were from {:.0f} m under it to {:.0f} m over "
        "it\n",
        format_count(run.burials.count), run.burials.deepest, run.burials.highest);
  report.warnings.insert(report.warnings.end(), result.notes.begin(), result.notes.end());
}

/// Returns the statistics of the fitted components' residuals over their uncertainties.
Statistics tell_of_the_fields(const GravityRun& run, Report& report) {
  const bool with_residuals =
      std::ranges::any_of(run.components, [&](auto c) { return run.survey.observed.contains(c); });
  std::vector<std::vector<std::string>> rows{
      {"field", "least", "greatest", with_residuals ? "rms residual" : "", "units"}};
  Statistics misfit;
  for (std::size_t place = 0; place < run.components.size(); ++place) {
    const gravity::ComponentInfo& entry = info(run.components[place]);
    Statistics field;
    Statistics residual;
    for (const double value : run.result.fields[place]) field.add(value);
    const bool counts = !run.fit || std::ranges::count(run.fit->components, entry.component) > 0;
    for (std::size_t i = 0; const double value : run.residuals(place)) {
      residual.add(value);
      const std::vector<double>& uncertainties = run.survey.observed.at(entry.component).uncertainties;
      if (counts && !uncertainties.empty() && uncertainties[i] > 0) misfit.add(value / uncertainties[i]);
      ++i;
    }
    const double rms = std::sqrt(residual.mean_square());
    rows.push_back({std::string(entry.name), fmt::format("{:.6g}", field.least), fmt::format("{:.6g}", field.greatest),
                    residual.count > 0 ? fmt::format("{:.4g}", rms) : "", std::string(entry.units())});
    report.findings.insert(report.findings.end(),
                           {{concat("min_", entry.name), field.least}, {concat("max_", entry.name), field.greatest}});
    if (residual.count > 0) report.findings.push_back({concat("rms_residual_", entry.name), rms});
  }
  for (const Reduction& reduction : run.reductions) {
    Statistics field;
    for (const double value : run.reduced(reduction)) field.add(value);
    rows.push_back({std::string(reduction.name), fmt::format("{:.6g}", field.least),
                    fmt::format("{:.6g}", field.greatest), "", "mGal"});
    report.findings.insert(report.findings.end(), {{concat("min_", reduction.name), field.least},
                                                   {concat("max_", reduction.name), field.greatest}});
  }
  report.summary += format_table(rows, "<>>><");
  if (misfit.count == 0) return misfit;
  report.findings.push_back({"misfit", misfit.mean_square()});
  report.summary += fmt::format("misfit {:.4g}: the mean square of {} over their uncertainties\n", misfit.mean_square(),
                                counted(static_cast<std::size_t>(misfit.count), "residual"));
  return misfit;
}

void warn_of_gaps(const GravityRun& run, Report& report) {
  std::size_t undefined = 0;
  std::size_t first = 0;
  for (std::size_t i = run.survey.stations.size(); i-- > 0;) {
    if (std::ranges::any_of(run.result.fields, [&](const auto& field) { return std::isnan(field[i]); }))
      std::tie(undefined, first) = std::pair(undefined + 1, i);
  }
  report.findings.push_back({"undefined_stations", static_cast<double>(undefined)});
  if (undefined > 0) {
    report.warnings.push_back(concat("a field is undefined, and NaN, at ", counted(undefined, "station"),
                                     " on a prism's edge or inside a magnetised one; the first is station ", first));
  }
  for (const auto& [component, observed] : run.survey.observed) {
    if (!run.settings.fields && std::ranges::count(run.components, component) == 0)
      report.warnings.push_back(concat(run.survey.origin, ": its ", info(component).name,
                                       " is not used, because the model cannot give that field"));
  }
}

void tell_of_the_inversion(const GravityRun& run, const Statistics& misfit, Report& report) {
  const gravity::Inversion& inversion = *run.inversion;
  const gravity::InversionSettings& settings = run.fit->settings;
  const gravity::Property property = run.fit->property;
  Statistics model;
  const std::vector<double> values = run.model_values();
  for (std::size_t i = 0, cells = inversion.active.size(); i < cells; ++i) {
    if (inversion.active[i] != 0)
      model.add(values.size() > cells ? std::hypot(values[i], values[cells + i], values[2 * cells + i]) : values[i]);
  }
  // The inversion's own products are less accurate than the fields that are written.
  const bool converged =
      inversion.is_converged && (settings.beta || misfit.mean_square() <= 1.05 * settings.target_misfit);
  constexpr std::array units{" kg/m3", "", " A/m"};
  report.summary += fmt::format("inversion: {} by the method {}; {} from {:.4g} to {:.4g}{} in {}\n",
                                counted(inversion.iterations, "iteration"), name(inversion.method), name(property),
                                model.least, model.greatest, units.at(static_cast<std::size_t>(property)),
                                counted(static_cast<std::size_t>(model.count), "active cell"));
  report.findings.insert(report.findings.end(), {{"iterations", static_cast<double>(inversion.iterations)},
                                                 {"converged", converged ? 1.0 : 0.0},
                                                 {concat("min_", name(property)), model.least},
                                                 {concat("max_", name(property)), model.greatest}});
  for (std::size_t c = 0; c < inversion.trends.size(); ++c) {
    const gravity::Trend& trend = inversion.trends[c];
    const gravity::ComponentInfo& field = info(run.fit->components[c]);
    report.summary +=
        fmt::format("regional {}: {:.5g} {} at the survey's centre", field.name, trend.value, field.units());
    report.summary += settings.regional == gravity::Regional::plane
                          ? fmt::format(", and {:.4g} more for each km east and {:.4g} north\n",
                                        1000 * trend.east_slope, 1000 * trend.north_slope)
                          : "\n";
    report.findings.insert(report.findings.end(),
                           {{concat("regional_", field.name), trend.value},
                            {concat("regional_", field.name, "_east_slope"), trend.east_slope},
                            {concat("regional_", field.name, "_north_slope"), trend.north_slope}});
  }
  if (property == gravity::Property::susceptibility && model.greatest > 1)
    report.warnings.emplace_back(
        "a susceptibility is above 1, where induction is far from linear. Are the data a total field, and not its "
        "anomaly?");
  if (inversion.undefined > 0)
    report.warnings.push_back(concat("the inversion left out ", counted(inversion.undefined, "observation"),
                                     property == gravity::Property::density
                                         ? " on the edges of active cells"
                                         : " inside active cells or on their edges"));
  if (inversion.focusing < settings.passes() && inversion.iterations > 0)
    report.warnings.push_back(
        concat("only ", inversion.focusing, " of ", settings.passes(), " passes of ",
               settings.focusing > 0 ? "focusing" : "sparse norms",
               " fitted the data within gravity.inversion.max_iterations; the last that did is written"));
  if (converged) return;
  if (settings.beta) {
    report.warnings.emplace_back(
        "the inversion stopped short of the minimum for its beta: raise gravity.inversion.max_iterations");
    return;
  }
  const char* advice = inversion.misfit <= settings.target_misfit ? "lower gravity.inversion.tolerance"
                       : inversion.iterations >= settings.max_iterations
                           ? "raise gravity.inversion.max_iterations"
                           : "it made no more progress; widen the bounds, the mesh or the uncertainties";
  report.warnings.push_back(fmt::format("the inversion stopped at a misfit of {:.4g}, above its target of {:g}: {}",
                                        misfit.mean_square(), settings.target_misfit, advice));
}

}  // namespace

Report gravity_report(const GravityRun& run, const Ranks& ranks) {
  Report report;
  report.items = run.survey.stations.size();
  report.warnings = *run.settings.warnings;
  tell_of_the_method(run, ranks, report);
  const Statistics misfit = tell_of_the_fields(run, report);
  warn_of_gaps(run, report);
  if (run.inversion) tell_of_the_inversion(run, misfit, report);
  return report;
}

}  // namespace geokos::driver
