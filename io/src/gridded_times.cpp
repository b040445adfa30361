// The times of a Gridded variable, and how long each one holds.

#include <algorithm>
#include <cmath>

#include "geokos/core/constants.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/coordinates.hpp"
#include "geokos/io/gridded.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// Counted from January of the year 0.
int month_of(double time, const std::string& calendar) {
  const Date date = date_of(time, calendar);
  return 12 * date.year + date.month - 1;
}

double start_of_month(int month, const std::string& calendar) {
  return seconds_of({.year = month / 12, .month = month % 12 + 1}, calendar);
}

int months_in(double step, const std::vector<double>& stamps, const std::string& calendar) {
  const int months = step >= 27 * units::day && step <= 32 * units::day     ? 1
                     : step >= 359 * units::day && step <= 367 * units::day ? 12
                                                                            : 0;
  const auto share_one = [&](double a, double b) {
    return month_of(a, calendar) / months == month_of(b, calendar) / months;
  };
  return months > 0 && std::ranges::adjacent_find(stamps, share_one) == stamps.end() ? months : 0;
}

/// Null if the values are instants. A climatology's bounds span all of its years, and so say nothing of one.
const Variable* time_bounds(const Stored& stored, const Variable& time) {
  const bool is_instant = mentions(stored.variable->text("cell_methods"), "time: point");
  return is_instant || !time.attributes.text("bounds") ? nullptr : bounds_of(*stored.source, time);
}

/// ERA5's mean rates on model levels are over the hour before their stamp, and have no bounds to say so.
bool is_mean_of_past_hour(const Variable& variable) {
  return lists("avg_umf avg_dmf avg_udr avg_ddr avg_tdch mumf mdmf mudr mddr", leaf_name(variable.name));
}

}  // namespace

void Gridded::add_times(Part part, bool is_first) {
  const Source& source = *part.stored.source;
  const std::vector<Dimension>& dimensions = part.stored.variable->dimensions;
  const std::size_t count = part.time_axis < 0 ? 1 : dimensions[part.time_axis].size;
  const Variable* time = coordinate_along(source, *part.stored.variable, Direction::time);
  if (count == 0) return;
  if (time == nullptr || !mentions(time->text("units"), " since ")) {
    if (count > 1)
      fail("its ", dimensions[part.time_axis].name, " holds no dates; expected units such as 'hours since 2020-01-01'",
           advice_to_choose(dimensions[part.time_axis]));
    parts_.push_back(part);
    return;
  }
  const Times found = read_times(source, *time);
  if (!is_first && found.calendar != calendar)
    fail("its calendar is ", found.calendar, "; expected ", calendar, ", as in ", origin);
  calendar = found.calendar;
  const Variable* bounds = time_bounds(part.stored, *time);
  const std::vector<double> ends =
      bounds == nullptr ? std::vector<double>{} : read_times(source, *time, bounds).seconds;
  for (; part.index < count; ++part.index) {
    part.stamp = found.seconds.at(part.index);
    const bool has_length = !ends.empty() && ends[2 * part.index] < ends[2 * part.index + 1];
    part.bounds = has_length ? std::optional(Interval{ends[2 * part.index], ends[2 * part.index + 1]}) : std::nullopt;
    if (!has_length && is_mean_of_past_hour(*part.stored.variable))
      part.bounds = Interval{found.seconds[part.index] - units::hour, found.seconds[part.index]};
    parts_.push_back(part);
  }
}

void Gridded::order_times() {
  if (parts_.empty()) fail(origin, " has no times");
  std::ranges::stable_sort(parts_, {},
                           [](const Part& part) { return std::tie(part.stamp, part.stored.source->origin()); });
  // Files often share the time at which they meet.
  const auto repeats = std::ranges::unique(parts_, [&](const Part& a, const Part& b) {
    if (a.stamp != b.stamp) return false;
    if (a.stored.source != b.stored.source && are_same_values(read(a), read(b))) return true;
    if (!a.stamp)
      fail(origin, " differs between ", a.stored.source->origin(), " and ", b.stored.source->origin(),
           ", which give no time; expected a time in each, or one file");
    fail(origin, " has the time ", format_time(*a.stamp, calendar), " twice",
         a.stored.source == b.stored.source
             ? ""
             : concat(", with other values in ", b.stored.source->origin(), " than in ", a.stored.source->origin()));
  });
  parts_.erase(repeats.begin(), repeats.end());
  for (const Part& part : parts_) {
    if (!part.stamp && parts_.size() > 1)
      fail(origin, " has times in some files, but not in ", part.stored.source->origin());
    if (!part.stamp) continue;
    const double time = part.bounds ? ((*part.bounds)[0] + (*part.bounds)[1]) / 2 : *part.stamp;
    if (!times.empty() && time <= times.back())
      fail(origin, " has times whose bounds overlap, at ", format_time(*part.stamp, calendar));
    stamps.push_back(*part.stamp);
    times.push_back(time);
  }
  months_in_step_ = months_in(shortest_step(), stamps, calendar);
}

double Gridded::shortest_step() const {
  double shortest = HUGE_VAL;
  for (std::size_t n = 1; n < times.size(); ++n) shortest = std::min(shortest, times[n] - times[n - 1]);
  return shortest;
}

std::optional<Gridded::Interval> Gridded::period(std::size_t n) const {
  if (parts_.at(n).bounds || months_in_step_ == 0) return parts_[n].bounds;
  const int first = month_of(stamps[n], calendar) / months_in_step_ * months_in_step_;
  return Interval{start_of_month(first, calendar), start_of_month(first + months_in_step_, calendar)};
}

Gridded::Interval Gridded::interval(std::size_t n) const {
  if (const auto known = period(n)) return *known;
  if (is_steady()) return {-HUGE_VAL, HUGE_VAL};
  const double step = n + 1 < times.size() ? std::min(times[n + 1] - times[n], shortest_step()) : shortest_step();
  const bool is_followed = n + 1 < times.size() && times[n + 1] - times[n] <= 1.5 * step;
  // Means over parts of a day are stamped in their middle, as at 01:30 for the first three hours.
  const double lead = step <= units::day && std::abs(std::fmod(times.front(), step)) == step / 2 ? step / 2 : 0;
  return {times[n] - lead, (is_followed ? times[n + 1] : times[n] + step) - lead};
}

std::vector<double> Gridded::at(double time) {
  const std::size_t later = std::ranges::upper_bound(times, time) - times.begin();
  std::vector<double> values = read(std::max<std::size_t>(later, 1) - 1);
  if (later == 0 || later == times.size() || time == times[later - 1]) return values;
  const double share = (time - times[later - 1]) / (times[later] - times[later - 1]);
  std::ranges::transform(values, read(later), values.begin(), [&](double a, double b) { return a + share * (b - a); });
  return values;
}

}  // namespace geokos::io
