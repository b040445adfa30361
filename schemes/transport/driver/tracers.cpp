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
std::vector<double> on_cells(io::Gridded& field, const io::WindowHeader& run, const Share& share) {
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
    std::ranges::transform(share.own(remap.integrals(departures)), share.own(covered), std::back_inserter(ratios),
                           [&](double sum, double area) { return origin + sum / area; });
  }
  return ratios;
}

std::vector<double> ratios_from(io::Gridded field, const io::WindowHeader& run, std::span<const double> air,
                                const Share& share) {
  const std::vector<double> given = on_cells(field, run, share);
  std::vector<double> ratios = field.levels > 1 ? FieldLevels(field, run).interpolate(given, air, share) : given;
  while (ratios.size() < air.size()) ratios.insert(ratios.end(), given.begin(), given.end());
  if (std::ranges::any_of(ratios, [](double ratio) { return std::isnan(ratio); }))
    fail(field.origin, " is missing or not finite in a whole column; expected a number above the ground");
  return ratios;
}

}  // namespace

Tracer::Tracer(TracerSettings given, const io::WindowHeader& run)
    : settings(std::move(given)), unit(unit_of(settings)), run_(&run) {
  const auto open = [&](const FieldSetting& setting, const SectorKind& kind) {
    return open_sectors(setting, settings.name, kind, run, warnings_);
  };
  sectors_ = open(settings.emissions, {to_flux_of(settings), settings.emissions_repeat});
  losses_ = open(settings.loss_rate, {io::to_units("s-1"), settings.losses_repeat, true});
  deposition_ = open(settings.deposition_velocity, {io::to_units("m s-1"), settings.losses_repeat, true});
  if (std::ranges::any_of(deposition_, &Sector::is_aloft))
    fail(settings.deposition_velocity.key, " has levels; expected a field at the ground");
  if (settings.initial.files.empty()) return;
  earlier_ = EarlierResult::open(settings, run);
  if (!earlier_) initial_ = find_fields(settings.initial, settings.name, warnings_);
}

std::vector<double> Tracer::initial_ratios(std::span<const double> air, const Share& share) const {
  if (earlier_) return earlier_->ratios(share);
  if (!initial_.empty()) return ratios_from({initial_, to_ratio_of(settings)}, *run_, air, share);
  std::vector<double> ratios =
      settings.shape.empty()
          ? std::vector<double>(air.size(), settings.initial.number.value_or(0))
          : transport::initial_ratios(settings.shape, globe_of(*run_), levels_of(*run_), share.cells);
  for (double& ratio : ratios) ratio *= unit;
  return ratios;
}

void Tracer::add_rates(bool aloft, double start, double end, std::span<const double> air, const Share& share,
                       std::span<double> rates) {
  for (Sector& sector : sectors_) {
    if (sector.is_aloft() != aloft) continue;
    std::ranges::transform(rates, sector.rates(start, end, air, share), rates.begin(),
                           [&](double sum, double rate) { return sum + settings.emissions_scale * rate; });
  }
}

std::vector<double> Tracer::emissions_at_ground(double start, double end, const std::vector<double>& areas,
                                                const Share& share) {
  std::vector<double> rates = areas;
  for (double& rate : rates) rate *= settings.emissions_scale * settings.emissions.number.value_or(0);
  add_rates(false, start, end, {}, share, rates);
  return rates;
}

std::vector<double> Tracer::emissions_aloft(double start, double end, std::span<const double> air, const Share& share) {
  std::vector<double> rates(air.empty() ? share.cells.count : air.size());
  add_rates(true, start, end, air, share, rates);
  return rates;
}

std::vector<double> Tracer::loss_rates(double start, double end, const transport::Air& columns,
                                       std::span<const double> air, std::span<const double> temperature,
                                       const Share& share) {
  const auto sum_of = [&](const FieldSetting& setting, std::vector<Sector>& sectors, std::size_t size) {
    std::vector<double> sums(size, setting.number.value_or(0));
    for (Sector& sector : sectors) {
      const std::vector<double> values = sector.rates(start, end, air, share);
      for (std::size_t i = 0; i < size; ++i) sums[i] += values[i % values.size()];
    }
    return sums;
  };
  std::vector<double> rates = sum_of(settings.loss_rate, losses_, air.size());
  if (settings.deposition_velocity.is_given())
    columns.add_deposition(sum_of(settings.deposition_velocity, deposition_, share.cells.count), air, temperature,
                           rates);
  return rates;
}

std::string Tracer::notes() const {
  const std::size_t files = settings.emissions.files.size();
  std::string lines =
      files < 2 ? ""
                : concat(settings.name, "'s ", files, " files of emissions are ",
                         sectors_.size() == 1 ? "one series" : concat(sectors_.size(), " sectors, which add up"), '\n');
  for (const auto* sectors : {&sectors_, &losses_, &deposition_}) {
    for (const Sector& sector : *sectors) lines += sector.note().empty() ? "" : sector.note() + '\n';
  }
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
  for (Tracer& parent : tracers) {
    if (parent.settings.decays_to.empty()) continue;
    const auto found =
        std::ranges::find(tracers, parent.settings.decays_to, [](const Tracer& each) { return each.settings.name; });
    if (found == tracers.end() || &*found == &parent)
      fail("tracers.", parent.settings.name, ".decays_to is ", io::quote(parent.settings.decays_to),
           "; expected another of the tracers ", names_of(tracers));
    parent.daughter = found - tracers.begin();
    parent.yield = yield_of(parent.settings, found->settings);
    found->is_daughter = true;
  }
  return tracers;
}

transport::Cargo cargo_of(std::vector<Tracer>& tracers, ItemRange own, const Windows& windows) {
  transport::Cargo cargo;
  std::vector<Tracer*> losing;
  for (Tracer& tracer : std::span(tracers).subspan(own.first, own.count)) {
    transport::Sinks& sinks = cargo.tracers.emplace_back();
    sinks.decay_rate = tracer.settings.decay_rate;
    if (tracer.daughter && *tracer.daughter - own.first < own.count)
      std::tie(sinks.daughter, sinks.yield) = std::pair(*tracer.daughter - own.first, tracer.yield);
    if (!tracer.has_losses()) continue;
    sinks.loss_field = losing.size();
    losing.push_back(&tracer);
  }
  if (losing.empty()) return cargo;
  cargo.loss_rates = [losing, &windows, columns = air_of(windows.header(), windows.share())](
                         std::size_t window, transport::Values air, transport::Values temperature) {
    const double start = windows.start_of(static_cast<double>(window));
    std::vector<double> rates;
    for (Tracer* tracer : losing)
      std::ranges::copy(
          tracer->loss_rates(start, start + windows.header().duration, columns, air, temperature, windows.share()),
          std::back_inserter(rates));
    return rates;
  };
  return cargo;
}

}  // namespace geokos::driver
