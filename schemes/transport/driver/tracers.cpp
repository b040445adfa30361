#include "tracers.hpp"

#include <algorithm>
#include <cmath>

namespace geokos::driver {
namespace {

/// The time that is the run's start, or the mean that holds then.
std::size_t time_at_start(const io::Gridded& field, const io::WindowHeader& run) {
  if (field.is_steady()) return 0;
  const double start = in_calendar(run.start, run.calendar, field.calendar);
  const auto stamp = std::ranges::find(field.stamps, start);
  if (stamp != field.stamps.end()) return stamp - field.stamps.begin();
  for (std::size_t n = 0; n < field.times.size(); ++n) {
    if (const auto period = field.period(n); period && (*period)[0] <= start && start < (*period)[1]) return n;
  }
  fail(field.origin, " has ", field.times.size(),
       " times; expected one, or the run's start among them: ", io::format_time(run.start, run.calendar));
}

/// Each of the field's own levels, on the run's cells.
std::vector<double> on_cells(io::Gridded& field, const io::WindowHeader& run) {
  const std::span<const double> values = field.read(time_at_start(field, run));
  const bool may_be_underground = !field.levels_in("Pa").empty();
  const auto bad = std::ranges::find_if_not(
      values, [&](double value) { return std::abs(value) <= 1e30 || (may_be_underground && std::isnan(value)); });
  if (bad != values.end())
    fail(field.origin, " is missing or not finite at ", field.describe_place(bad - values.begin()),
         "; expected a number everywhere");
  const transport::Remap remap = remap_from(field, globe_of(run));
  const std::vector<double> covered = remap.integrals(std::vector<double>(field.points(), 1)),
                            areas = globe_of(run).areas();
  if (!std::ranges::equal(covered, areas, [](double part, double whole) { return part > 0.2 * whole; }))
    fail(field.origin, " does not cover the globe; expected initial values everywhere");
  const double origin = std::isnan(values[0]) ? 0 : values[0];  // so that a uniform field stays so to the bit
  std::vector<double> ratios, departures(field.points());
  for (std::size_t k = 0; k < field.levels; ++k) {
    std::ranges::transform(values.subspan(k * field.points(), field.points()), departures.begin(),
                           [&](double value) { return value - origin; });
    std::ranges::transform(remap.integrals(departures), covered, std::back_inserter(ratios),
                           [&](double sum, double area) { return origin + sum / area; });
  }
  return ratios;
}

std::vector<double> ratios_from(io::Gridded field, const io::WindowHeader& run, std::span<const double> air) {
  const std::vector<double> given = on_cells(field, run);
  std::vector<double> ratios = field.levels > 1 ? FieldLevels(field, run).interpolate(given, air) : given;
  while (ratios.size() < air.size()) ratios.insert(ratios.end(), given.begin(), given.end());
  if (std::ranges::any_of(ratios, [](double ratio) { return std::isnan(ratio); }))
    fail(field.origin, " is missing or not finite in a whole column; expected a number above the ground");
  return ratios;
}

}  // namespace

Tracer::Tracer(TracerSettings given, const io::WindowHeader& run)
    : settings(std::move(given)), run_(&run), sectors_(open_sectors(settings, run, warnings_)) {
  if (settings.initial.files.empty()) return;
  earlier_ = EarlierResult::open(settings, run);
  if (!earlier_) initial_ = find_fields(settings.initial, settings.name, "initial", warnings_);
}

std::vector<double> Tracer::initial_ratios(std::span<const double> air) const {
  if (!settings.shape.empty()) return transport::initial_ratios(settings.shape, globe_of(*run_), levels_of(*run_));
  if (earlier_) return earlier_->ratios();
  if (!initial_.empty()) return ratios_from({initial_, to_ratio_of(settings)}, *run_, air);
  std::vector<double> ratios(air.size(), settings.initial.number.value_or(0));
  return ratios;
}

void Tracer::add_rates(bool aloft, double start, double end, std::span<const double> air, std::span<double> rates) {
  for (Sector& sector : sectors_) {
    if (sector.is_aloft() != aloft) continue;
    std::ranges::transform(rates, sector.rates(start, end, air), rates.begin(),
                           [&](double sum, double rate) { return sum + settings.emissions_scale * rate; });
  }
}

void Tracer::find_emissions(double start, double end, const std::vector<double>& areas, std::span<double> rates) {
  const double flux = settings.emissions_scale * settings.emissions.number.value_or(0);
  std::ranges::transform(areas, rates.begin(), [&](double area) { return area * flux; });
  add_rates(false, start, end, {}, rates);
}

std::vector<double> Tracer::emissions_aloft(double start, double end, std::span<const double> air) {
  std::vector<double> rates(air.size());
  add_rates(true, start, end, air, rates);
  return rates;
}

std::string Tracer::notes() const {
  const std::size_t files = settings.emissions.files.size();
  std::string lines =
      files < 2 ? ""
                : concat(settings.name, "'s ", files, " files of emissions are ",
                         sectors_.size() == 1 ? "one series" : concat(sectors_.size(), " sectors, which add up"), '\n');
  for (const Sector& sector : sectors_) lines += sector.note().empty() ? "" : sector.note() + '\n';
  return lines;
}

std::string names_of(const std::vector<Tracer>& tracers) {
  std::string names;
  for (const Tracer& tracer : tracers) names += (names.empty() ? "" : ",") + tracer.settings.name;
  return names;
}

std::vector<Tracer> open_tracers(std::vector<TracerSettings> settings, const io::WindowHeader& run) {
  if (settings.empty()) {
    const auto* const known = std::ranges::find(transport::case_names, run.case_name);
    const auto kind = static_cast<transport::CaseKind>(known - transport::case_names.begin());
    for (const std::string& shape :
         known == transport::case_names.end() ? Config::Names{"bells", "uniform"} : transport::shapes_of(kind))
      settings.push_back({shape, false, shape});
  }
  std::vector<Tracer> tracers;
  tracers.reserve(settings.size());
  for (TracerSettings& each : settings) tracers.emplace_back(std::move(each), run);
  return tracers;
}

}  // namespace geokos::driver
