#include "flux_inversion.hpp"

#include <fmt/format.h>

namespace geokos::driver {
namespace {

/// Of the interval between two `edges` that holds a value.
std::optional<std::size_t> interval_of(const std::vector<double>& edges, double value) {
  if (value < edges.front() || value >= edges.back()) return std::nullopt;
  return std::ranges::upper_bound(edges, value) - edges.begin() - 1;
}

/// Each cell takes the label at its centre.
std::vector<int> read_regions(const FieldSetting& setting, const transport::Globe& globe,
                              std::vector<std::string>& warnings) {
  std::vector<int> labels(globe.cells());
  if (setting.files.empty()) return labels;
  io::Gridded map(find_fields(setting, "region", warnings), [](const io::Variable&) { return io::Conversion{}; });
  if (map.levels > 1 || !map.is_steady()) fail(map.origin, " has levels or times; expected one map of labels");
  std::vector<int> values;
  naming(map.origin, [&] { std::ranges::transform(map.read(0), std::back_inserter(values), transport::region_label); });
  const std::vector<double>& meridians = map.longitudes.edges;
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    const transport::Vector centre = globe.point_in(cell, 0.5, 0.5);
    const double east = transport::longitude_of(centre) / units::degree - meridians.front();
    const auto column = interval_of(meridians, meridians.front() + east - 360 * std::floor(east / 360)),
               row = interval_of(map.latitudes.edges, transport::latitude_of(centre) / units::degree);
    labels[cell] = column && row ? values[*row * map.longitudes.points.size() + *column] : 0;
  }
  for (const int label : std::set(values.begin(), values.end())) {
    if (label > 0 && std::ranges::count(labels, label) == 0)
      warnings.push_back(concat(map.origin, ": region ", label, " holds no cell's centre, so it has no total"));
  }
  return labels;
}

}  // namespace

FluxInversion::FluxInversion(const InversionSettings& settings, const Observations& observations, const Tracer& tracer,
                             const io::WindowHeader& run, const Config& config)
    : settings_(settings),
      observations_(observations),
      observed_(observations.observed.value_or(0)),
      unit_(tracer.unit),
      units_(tracer.settings.units),
      uncertainty_(open_sectors(settings.uncertainty, tracer.settings.name,
                                {to_flux_of(tracer.settings), tracer.settings.emissions_repeat}, run, warnings_)),
      regions_(read_regions(settings.regions, globe_of(run), warnings_)) {
  if (uncertainty_.empty() && settings.uncertainty.number.value_or(0) == 0 && settings.relative_uncertainty == 0 &&
      settings.offset_uncertainty == 0)
    config.reject("transport.inversion.uncertainty",
                  "is 0, and so is relative_uncertainty; expected one, or no flux can change");
  for (std::size_t n = 0; n < observations.places.size(); ++n) {
    const double own = observations.uncertainties[n];
    errors_.push_back(std::hypot(std::isnan(own) ? 0 : own, settings.model_error * unit_));
    if (errors_[n] == 0 && !std::isnan(observations.values[n]) &&
        transport::Sampler::is_within(observations.places[n], run))
      config.reject("transport.inversion.model_error",
                    concat("is 0, and observation ", n, " has no uncertainty; expected one of them"));
  }
}

void FluxInversion::set_prior(const RunPlan& plan, const transport::Response& response,
                              transport::FluxProblem& problem) {
  const Share& share = plan.part.share;
  const std::vector<double>& areas = response.areas();
  Tracer& tracer = plan.tracers[observed_];
  std::vector<double> fluxes;
  share.ranks.together([&] {
    for (std::size_t period = 0; period < response.periods(); ++period) {
      const ItemRange windows = response.windows_in(period);
      const double start = plan.windows.start_of(static_cast<double>(windows.first)),
                   end = plan.windows.start_of(static_cast<double>(windows.end()));
      const std::vector<double> at_ground = tracer.emissions_at_ground(start, end, areas, share),
                                aloft = tracer.emissions_aloft(start, end, {}, share);
      std::vector<double> given(areas.size());
      for (Sector& sector : uncertainty_)
        std::ranges::transform(given, sector.rates(start, end, {}, share), given.begin(),
                               [](double a, double b) { return std::hypot(a, b); });
      for (std::size_t cell = 0; cell < areas.size(); ++cell) {
        const double flux = fluxes.emplace_back((at_ground[cell] + aloft[cell]) / areas[cell]);
        problem.prior_uncertainty.push_back(std::hypot(settings_.uncertainty.number.value_or(given[cell] / areas[cell]),
                                                       settings_.relative_uncertainty * flux));
      }
    }
  });
  if (share.total(problem.prior_uncertainty) == 0 && settings_.offset_uncertainty == 0)
    fail("the emissions of ", tracer.settings.name,
         " have no uncertainty anywhere; expected transport.inversion.uncertainty");
  prior_totals_ = region_totals(response, problem, fluxes);
}

FluxCorrection FluxInversion::solve(const RunPlan& plan, transport::Response& response, Timings& timings) {
  const Share& share = plan.part.share;
  transport::FluxProblem problem{{},
                                 errors_,
                                 {},
                                 settings_.correlation_length,
                                 settings_.correlation_time,
                                 settings_.offset_uncertainty * unit_,
                                 {&regions_[share.cells.first], &regions_[share.cells.first] + share.cells.count},
                                 static_cast<std::size_t>(std::ranges::max(regions_)) + 1,
                                 settings_.tolerance,
                                 settings_.max_iterations};
  if (plan.checkpoints != nullptr) {
    problem.remembered = [&](const std::string& name, const transport::FluxProblem::Compute& compute) {
      return plan.checkpoints->remembered(name, compute, plan.part.ranks);
    };
  }
  set_prior(plan, response, problem);
  prior_samples_ = problem.remembered("prior", [&] {
    const ItemRange carried =
        plan.tracers[observed_].is_daughter ? ItemRange{0, plan.tracers.size()} : ItemRange{observed_, 1};
    TransportRun run({plan.settings,
                      plan.windows,
                      plan.tracers,
                      {share.ranks, share, carried},
                      plan.carriage,
                      plan.restart,
                      plan.sampler});
    timings = run.run(nullptr);
    const std::vector<double> samples = run.samples();
    const auto first = samples.begin() + static_cast<std::ptrdiff_t>((observed_ - carried.first) * errors_.size());
    return std::vector<double>(first, first + std::ssize(errors_));
  });
  observations_.add_prior_parts(observed_, prior_samples_);
  std::ranges::transform(observations_.values, prior_samples_, std::back_inserter(problem.residuals), std::minus<>());

  constexpr std::size_t whole = 1000;
  Progress progress(whole);
  std::size_t shown = 0;
  problem.after_pass = [&](std::size_t passes, double residual) {
    const double done =
        std::max(static_cast<double>(passes) / static_cast<double>(settings_.max_iterations),
                 std::log(std::clamp(residual, 1e-16, 1.0)) / std::log(std::clamp(settings_.tolerance, 1e-16, 0.5)));
    const std::size_t now = std::clamp(static_cast<std::size_t>(whole * done), shown, whole);
    progress.advance(now - std::exchange(shown, now));
  };
  try {
    posterior_ = invert(response, problem);
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::interrupted || plan.checkpoints == nullptr) throw;
    throw Error("interrupted; the same command resumes the inversion", Error::Cause::interrupted);
  }
  totals_ = prior_totals_;
  std::ranges::transform(totals_, posterior_.region_change, totals_.begin(), std::plus<>());
  return {observed_, response.windows_in(0).count, posterior_.flux_change, posterior_.offset};
}

void FluxInversion::write(const TransportResults& results) const {
  results.write("prior_sampled", {}, std::nullopt, prior_samples_, unit_);
  results.write("flux_change", {}, std::nullopt, posterior_.flux_change);
  results.write("region_total", {}, std::nullopt, totals_);
  results.write("region_uncertainty", {}, std::nullopt, posterior_.region_uncertainty);
  results.write("prior_region_total", {}, std::nullopt, prior_totals_);
  results.write("prior_region_uncertainty", {}, std::nullopt, posterior_.prior_region_uncertainty);
}

void FluxInversion::add_to(Report& report) const {
  constexpr std::size_t most_rows = 30;
  report.findings.insert(report.findings.end(), {{"passes", static_cast<double>(posterior_.passes)},
                                                 {"chi_squared", posterior_.chi_squared},
                                                 {"residual", posterior_.residual},
                                                 {"observations_used", static_cast<double>(posterior_.observations)},
                                                 {"offset", posterior_.offset / unit_}});
  report.summary += fmt::format(
      "the inversion fitted {} observations in {} passes, to a chi-squared of {:.3g} for each{}\n",
      format_count(posterior_.observations), posterior_.passes, posterior_.chi_squared,
      settings_.offset_uncertainty > 0 ? fmt::format("; the offset is {:.4g} {}", posterior_.offset / unit_, units_)
                                       : "");
  std::vector<std::vector<std::string>> rows{{"region", "prior (kg)", "uncertainty", "posterior (kg)", "uncertainty"}};
  for (std::size_t n = 0; n < std::min(totals_.size(), most_rows); ++n)
    rows.push_back({n == 0 ? "globe" : concat(n), fmt::format("{:.4g}", prior_totals_[n]),
                    fmt::format("{:.2g}", posterior_.prior_region_uncertainty[n]), fmt::format("{:.4g}", totals_[n]),
                    fmt::format("{:.2g}", posterior_.region_uncertainty[n])});
  report.summary += format_table(rows, "<>>>>");
  report.warnings.insert(report.warnings.end(), warnings_.begin(), warnings_.end());
  if (has_stopped_short())
    report.warnings.push_back(fmt::format(
        "the inversion stopped after {} passes at a residual of {:.2g}, short of transport.inversion.tolerance; its "
        "uncertainties are then too large. Raise max_iterations",
        posterior_.passes, posterior_.residual));
}

}  // namespace geokos::driver
