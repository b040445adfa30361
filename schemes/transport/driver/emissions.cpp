#include "emissions.hpp"

#include <algorithm>
#include <cmath>

namespace geokos::driver {
namespace {

bool is_zero(const std::vector<double>& values) {
  return std::ranges::none_of(values, [](double value) { return std::abs(value) > 0; });
}

/// Whether two files hold at once, so that they cannot be parts of one series.
bool are_concurrent(io::Gridded& a, io::Gridded& b) {
  if (a.times.empty() || b.times.empty() || a.calendar != b.calendar || !a.has_grid_of(b) || !a.has_levels_of(b))
    return true;
  bool share_a_time = false;
  for (std::size_t n = 0; n < a.stamps.size(); ++n) {
    const auto same = std::ranges::lower_bound(b.stamps, a.stamps[n]);
    if (same == b.stamps.end() || *same != a.stamps[n]) continue;
    // Sectors that are both idle agree too, which shows no repeat.
    if (!io::are_same_values(a.read(n), b.read(same - b.stamps.begin())) ||
        (a.stamps == b.stamps && is_zero(a.read(n))))
      return true;
    share_a_time = true;
  }
  if (share_a_time) return false;
  if (const auto first = a.period(0), other_first = b.period(0); first && other_first)
    return (*first)[0] < b.interval(b.times.size() - 1)[1] && (*other_first)[0] < a.interval(a.times.size() - 1)[1];
  return a.stamps.front() < b.stamps.back() && b.stamps.front() < a.stamps.back();
}

/// Files that follow one another.
struct Series {
  std::vector<io::Stored> files;
  std::vector<io::Gridded> fields;

  /// 0 if the field cannot be a part of it, and more the better it fits.
  int fit_of(io::Gridded& field) {
    if (std::ranges::any_of(fields, [&](io::Gridded& other) { return are_concurrent(field, other); })) return 0;
    return 1 + (fields.back().shortest_step() == field.shortest_step() ? 2 : 0) +
           (files.back().variable->name == field.stored().variable->name ? 1 : 0);
  }
};

/// CEDS, among others, keeps its sectors along an axis.
bool is_axis_of_sectors(const io::Dimension& dimension) {
  return dimension.name.starts_with("sector") || dimension.name.starts_with("categor");
}

}  // namespace

Sector::Sector(io::Gridded field, const SectorKind& kind, const io::WindowHeader& run)
    : field_(std::move(field)), remap_(remap_from(field_, globe_of(run))) {
  if (field_.levels > 1 && !is_axis_of_sectors(*field_.level_dimension())) {
    if (!field_.has_vertical_levels())
      fail(field_.origin, " has the axis ", field_.level_dimension()->name,
           "; expected dates, levels or sectors along it", io::advice_to_choose(*field_.level_dimension()));
    levels_.emplace(field_, run);
  }
  if (kind.is_loss) covered_ = remap_.integrals(std::vector<double>(field_.points(), 1));
  kind.repeats ? repeat_periods(run) : add_periods(run, 0, 0);
  double covered = run.start;
  for (std::size_t n = 0; n < periods_.size(); ++n) {
    if (n > 0 && periods_[n].start < periods_[n - 1].end)
      fail(field_.origin, " has times whose bounds overlap, at ", io::format_time(periods_[n].start, run.calendar));
    if (periods_[n].start <= covered) covered = std::max(covered, periods_[n].end);
  }
  if (covered >= run.end()) return;
  const auto own = [&](std::size_t n, int end) { return io::format_time(field_.interval(n)[end], field_.calendar); };
  fail(field_.origin, " has no value for ", io::format_time(covered, run.calendar),
       "; expected it to cover the run, from ", io::format_time(run.start, run.calendar), " to ",
       io::format_time(run.end(), run.calendar), ". It lasts from ", own(0, 0), " to ", own(field_.times.size() - 1, 1),
       kind.repeats ? ""
                    : concat(", and ", kind.is_loss ? "losses" : "emissions", "_repeat = true repeats a climatology"));
}

void Sector::add_periods(const io::WindowHeader& run, int years_later, double seconds_later) {
  for (std::size_t n = 0; n < std::max<std::size_t>(field_.times.size(), 1); ++n) {
    auto [start, end] = field_.interval(n);
    start = in_calendar(start, field_.calendar, run.calendar, years_later) + seconds_later;
    end = in_calendar(end, field_.calendar, run.calendar, years_later) + seconds_later;
    if (start < end && start < run.end() && end > run.start) periods_.push_back({start, end, n});
  }
}

/// Whole years repeat by the calendar, and a day or a week by its length.
void Sector::repeat_periods(const io::WindowHeader& run) {
  if (field_.is_steady()) {
    periods_.push_back({run.start, run.end(), 0});
    return;
  }
  const double start = field_.interval(0)[0], end = field_.interval(field_.times.size() - 1)[1];
  const int first_year = io::date_of(start, field_.calendar).year,
            years = io::date_of(end, field_.calendar).year - first_year;
  if (years > 0 && in_calendar(start, field_.calendar, field_.calendar, years) == end) {
    const int wanted = io::date_of(run.start, run.calendar).year - first_year;
    for (int later = (wanted / years - 2) * years; first_year + later <= io::date_of(run.end(), run.calendar).year;
         later += years)
      add_periods(run, later, 0);
  } else if (end - start <= 7 * day) {
    const double origin = in_calendar(start, field_.calendar, run.calendar), length = end - start;
    for (auto turn = static_cast<long>(std::floor((run.start - origin) / length));
         origin + static_cast<double>(turn) * length < run.end(); ++turn)
      add_periods(run, 0, static_cast<double>(turn) * length);
  } else {
    fail(field_.origin, " lasts ", (end - start) / day, " days; expected whole years, or up to a week, to repeat");
  }
}

const std::vector<double>& Sector::remapped(std::size_t time, const Share& share) {
  if (remapped_time_ == time) return remapped_;
  std::vector<double> values = field_.read(time);
  std::size_t missing = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!covered_.empty() && (values[i] < 0 || values[i] > 1e15))
      fail(field_.origin, " is ", values[i], " at ", field_.describe_place(i), "; expected a loss of 0 or more");
    if (std::abs(values[i]) > 1e15)
      fail(field_.origin, " is ", values[i], " kg m-2 s-1 at ", field_.describe_place(i),
           "; expected a flux, or its _FillValue");
    if (!std::isnan(values[i])) continue;
    values[i] = 0;
    ++missing;
  }
  if (missing == values.size()) fail(field_.origin, " is missing everywhere; expected a flux somewhere");
  most_missing_ = std::max(most_missing_, missing);
  remapped_.clear();
  for (std::size_t k = 0; k < field_.levels; ++k) {
    std::vector<double> sums = remap_.integrals(std::span(values).subspan(k * field_.points(), field_.points()));
    for (std::size_t cell = 0; cell < covered_.size(); ++cell)
      sums[cell] = covered_[cell] > 0 ? sums[cell] / covered_[cell] : 0;
    std::ranges::copy(share.own(sums), std::back_inserter(remapped_));
  }
  const std::size_t cells = remapped_.size() / field_.levels;
  for (std::size_t i = cells; !levels_ && i < remapped_.size(); ++i) remapped_[i % cells] += remapped_[i];
  if (!levels_) remapped_.resize(cells);
  remapped_time_ = time;
  return remapped_;
}

std::vector<double> Sector::rates(double start, double end, std::span<const double> air, const Share& share) {
  std::vector<double> means;
  for (auto period = std::ranges::upper_bound(periods_, start, {}, &Period::end);
       period != periods_.end() && period->start < end; ++period) {
    const double part = (std::min(end, period->end) - std::max(start, period->start)) / (end - start);
    const std::vector<double>& values = remapped(period->time, share);
    means.resize(values.size());
    std::ranges::transform(means, values, means.begin(), [&](double sum, double rate) { return sum + part * rate; });
  }
  if (levels_ && !air.empty())
    return covered_.empty() ? levels_->spread(means, air, share) : levels_->interpolate(means, air, share);
  for (std::size_t i = share.cells.count; i < means.size(); ++i) means[i % share.cells.count] += means[i];
  means.resize(share.cells.count);
  return means;
}

bool Sector::uses(const io::Gridded& part) const {
  return field_.is_steady() || std::ranges::any_of(periods_, [&](const Period& period) {
           return std::ranges::binary_search(part.stamps, field_.stamps[period.time]);
         });
}

std::string Sector::note() const {
  if (most_missing_ == 0) return "";
  return concat(field_.origin, " is missing in ", most_missing_, " of its ", field_.points() * field_.levels,
                " cells, which ", covered_.empty() ? "emit" : "lose", " nothing");
}

std::vector<Sector> open_sectors(const FieldSetting& setting, const std::string& tracer, const SectorKind& kind,
                                 const io::WindowHeader& run, std::vector<std::string>& warnings) {
  if (setting.files.empty()) return {};
  const io::ToSi& to_si = kind.to_si;
  std::vector<Series> all;
  for (const io::Stored& file : find_fields(setting, tracer, warnings)) {
    io::Gridded field({file}, to_si);
    std::size_t best = all.size();
    int best_fit = 0;
    for (std::size_t n = 0; n < all.size(); ++n) {
      if (const int fit = all[n].fit_of(field); fit > best_fit) std::tie(best, best_fit) = std::pair(n, fit);
    }
    Series& series = best == all.size() ? all.emplace_back() : all[best];
    series.files.push_back(file);
    series.fields.push_back(std::move(field));
  }
  std::vector<Sector> sectors;
  sectors.reserve(all.size());
  for (const Series& series : all) {
    const Sector& sector = sectors.emplace_back(io::Gridded(series.files, to_si), kind, run);
    const auto is_idle = [&](const io::Gridded& part) { return !sector.uses(part); };
    if (const auto idle = std::ranges::count_if(series.fields, is_idle); idle > 0)
      warnings.push_back(concat(std::ranges::find_if(series.fields, is_idle)->origin,
                                idle > 1 ? concat(" and ", idle - 1, " more are") : " is",
                                " not used: in the series of ", series.files.size(),
                                " files, those times lie outside the run"));
  }
  return sectors;
}

}  // namespace geokos::driver
