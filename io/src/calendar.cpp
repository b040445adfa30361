#include "geokos/io/calendar.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

constexpr double seconds_in_day = 86'400;
constexpr double farthest_time = 3e11;  // [s] nearly 10,000 years

double days_before_year(double year, std::string_view calendar) {
  if (calendar == "360_day") return 360 * year;
  if (calendar == "noleap") return 365 * year;
  if (calendar == "all_leap") return 366 * year;
  const double julian = 365 * year + std::ceil(year / 4);
  return calendar == "julian" ? julian : julian - std::ceil(year / 100) + std::ceil(year / 400);
}

/// `month` is from 1 to 12.
double days_before_month(int year, int month, std::string_view calendar) {
  if (calendar == "360_day") return 30 * (month - 1);
  constexpr std::array common_year{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const double leap_days = days_before_year(year + 1, calendar) - days_before_year(year, calendar) - 365;
  return common_year.at(month - 1) + (month > 2 ? leap_days : 0);
}

/// Numbers of at most these sizes, of which only seconds may have a fraction. Those that are left out are `otherwise`.
std::optional<std::array<double, 3>> parse_parts(std::string_view text, std::string_view separator,
                                                 std::array<double, 3> largest, double otherwise) {
  const std::vector<std::string_view> pieces = split(text, separator);
  if (pieces.size() > 3) return std::nullopt;
  std::array<double, 3> parts{otherwise, otherwise, otherwise};
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    const std::optional<double> part = parse_number(pieces[n]);
    if (!(part >= 0 && part <= largest.at(n)) || (largest.at(n) != 60 && *part != std::floor(*part)))
      return std::nullopt;
    parts.at(n) = *part;
  }
  return parts;
}

/// "6", "06:00" or "06:00:00.5".
std::optional<double> parse_clock(std::string_view text) {
  const auto parts = parse_parts(text, ":", {24, 59, 60}, 0);
  return parts ? std::optional(3600 * (*parts)[0] + 60 * (*parts)[1] + (*parts)[2]) : std::nullopt;
}

/// The seconds by which a zone is ahead of UTC: "Z", "UTC", "+6", "-0600" or "-6:00".
std::optional<double> parse_zone(std::string_view text) {
  if (text == "Z" || text == "UTC" || text == "GMT") return 0;
  const double sign = text.starts_with('-') ? -1 : 1;
  std::string digits(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  if (digits.size() > 2 && digits.find(':') == std::string::npos) digits.insert(digits.size() - 2, ":");
  const std::optional<double> ahead = parse_clock(digits);
  return ahead ? std::optional(sign * *ahead) : std::nullopt;
}

struct TimeUnits {
  std::string step;
  std::string_view epoch;
};

std::optional<TimeUnits> split_at_since(std::string_view units) {
  const std::size_t since = to_lower(units).find(" since ");
  if (since == std::string::npos) return std::nullopt;
  return TimeUnits{to_lower(trim(units.substr(0, since))), trim(units.substr(since + 7))};
}

/// 0 for a step of fixed length.
int months_in(std::string_view step) {
  if (step.starts_with("calendar ")) step.remove_prefix(9);
  if (step.ends_with('s')) step.remove_suffix(1);
  return step == "month" ? 1 : step == "year" || step == "yr" ? 12 : 0;
}

/// A fraction of a month is that share of the month in which it falls.
double add_months(Date date, double months, std::string_view calendar) {
  if (!(std::abs(months) < 120'000)) return NAN;
  date.month += static_cast<int>(std::floor(months));
  const double start = seconds_of(date, calendar);
  ++date.month;
  return start + (months - std::floor(months)) * (seconds_of(date, calendar) - start);
}

/// CDO's absolute time, such as 20200131.25.
double from_digits(double value, std::string_view calendar) {
  if (!(value >= 0 && value < 1e8)) return NAN;
  const auto digits = static_cast<int>(value);
  return seconds_of({digits / 10'000, digits / 100 % 100, digits % 100, (value - digits) * seconds_in_day}, calendar);
}

}  // namespace

std::optional<std::string> known_calendar(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower.empty() || lower == "standard" || lower == "gregorian" || lower == "proleptic_gregorian") return "standard";
  if (lower == "noleap" || lower == "no_leap" || lower == "365_day") return "noleap";
  if (lower == "all_leap" || lower == "366_day") return "all_leap";
  return lower == "360_day" || lower == "julian" ? std::optional(lower) : std::nullopt;
}

double seconds_of(Date date, std::string_view calendar) {
  const auto more_years = static_cast<int>(std::floor((date.month - 1) / 12.0));
  const int year = date.year + more_years;
  const double days = days_before_year(year, calendar) - days_before_year(1970, calendar) +
                      days_before_month(year, date.month - 12 * more_years, calendar) + date.day - 1;
  return days * seconds_in_day + date.second;
}

Date date_of(double seconds, std::string_view calendar) {
  if (!(std::abs(seconds) < 10 * farthest_time)) return {.second = seconds};
  const double mean_year = days_before_year(400, calendar) / 400 * seconds_in_day;
  Date date{.year = 1970 + static_cast<int>(std::floor(seconds / mean_year)) + 1};
  while (seconds_of(date, calendar) > seconds) --date.year;
  while (seconds_of({date.year, date.month + 1}, calendar) <= seconds) ++date.month;
  date.day += static_cast<int>((seconds - seconds_of(date, calendar)) / seconds_in_day);
  date.second = seconds - seconds_of(date, calendar);
  return date;
}

std::optional<double> parse_time(std::string_view text, std::string_view calendar) {
  const std::size_t date_end = std::min(text.find_first_of(" TZ+"), text.size());
  const auto parts = parse_parts(text.substr(0, date_end), "-", {9999, 12, 31}, 0);
  if (!parts || text.starts_with('-')) return std::nullopt;
  const Date date{static_cast<int>((*parts)[0]), static_cast<int>((*parts)[1]), static_cast<int>((*parts)[2])};
  const double midnight = seconds_of(date, calendar);
  if (date.month < 1 || date.day < 1 || midnight >= seconds_of({date.year, date.month + 1}, calendar))
    return std::nullopt;

  // A zone starts with a sign or a letter, or follows the clock after a blank, as ARM's "0:00" does.
  const std::string_view rest = trim(text.substr(date_end + (text.substr(date_end).starts_with('T') ? 1 : 0)));
  const std::size_t clock_end = std::min(rest.find_first_not_of("0123456789:."), rest.size());
  const std::optional<double> clock = parse_clock(rest.substr(0, clock_end));
  const std::optional<double> zone = parse_zone(trim(rest.substr(clock_end)));
  return clock && zone ? std::optional(midnight + *clock - *zone) : std::nullopt;
}

std::string format_time(double seconds, std::string_view calendar) {
  if (!(std::abs(seconds) < farthest_time)) return format_number(seconds) + " s after 1970";
  const Date date = date_of(std::round(seconds), calendar);
  const auto clock = static_cast<int>(date.second);
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02d-%02d %02d:%02d:%02d", date.year, date.month, date.day,
                clock / 3600, clock / 60 % 60, clock % 60);
  return text.data();
}

std::optional<Conversion> time_conversion(std::string_view units, std::string_view calendar) {
  const std::optional<TimeUnits> parts = split_at_since(units);
  if (!parts || months_in(parts->step) > 0) return std::nullopt;
  const std::optional<double> epoch = parse_time(parts->epoch, calendar);
  const std::optional<Conversion> step = epoch ? conversion(parts->step, "s") : std::nullopt;
  return step ? std::optional(Conversion{step->scale, *epoch}) : std::nullopt;
}

bool decode_times(std::vector<double>& values, std::string_view units, std::string_view calendar) {
  const std::optional<std::string> known = known_calendar(calendar);
  if (!known) return false;
  const auto apply = [&](const auto& decode) {
    std::ranges::transform(values, values.begin(), decode);
    return true;
  };
  if (units == "day as %Y%m%d.%f") return apply([&](double value) { return from_digits(value, *known); });
  const std::optional<TimeUnits> parts = split_at_since(units);
  const std::optional<double> epoch = parts ? parse_time(parts->epoch, *known) : std::nullopt;
  if (!epoch) return false;
  if (const int months = months_in(parts->step); months > 0)
    return apply([&](double value) { return add_months(date_of(*epoch, *known), value * months, *known); });

  // CF's standard calendar is the Julian one before the reform, where NCEP's "hours since 1-1-1" starts.
  const bool starts_as_julian = *known == "standard" && to_lower(calendar) != "proleptic_gregorian" &&
                                *epoch < seconds_of({1582, 10, 15}, *known);
  std::optional<Conversion> to_seconds = time_conversion(units, starts_as_julian ? "julian" : *known);
  if (to_seconds && starts_as_julian) to_seconds->offset += 13 * seconds_in_day;  // the Julian 1970 began so much later
  return to_seconds && apply(*to_seconds);
}

}  // namespace geokos::io
