#pragma once
// CF's times, as seconds since 1970-01-01 in the same calendar.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geokos/io/units.hpp"

namespace geokos::io {

/// "standard", "julian", "noleap", "all_leap" or "360_day", for any of CF's names for those; else nothing.
std::optional<std::string> known_calendar(std::string_view name);

/// A day and a time of day, in any calendar.
struct Date {
  int year = 1970, month = 1, day = 1;
  double second = 0;  ///< of the day
};

Date date_of(double seconds, std::string_view calendar);
/// The month and the day may run over: month 13 is the next January.
double seconds_of(Date date, std::string_view calendar);

/// "2020-01-31", "2020-01-31 06:00", "2020-01-31T06:00:00Z" or "2020-01-31 00:00 -6:00".
std::optional<double> parse_time(std::string_view text, std::string_view calendar);
std::string format_time(double seconds, std::string_view calendar);

/// From values in units such as "hours since 1900-01-01". Months and years have no one length, and give nothing.
std::optional<Conversion> time_conversion(std::string_view units, std::string_view calendar);

/// Turns values in these units into seconds; returns false if the units are no time. `calendar` is as the file has it.
/// Months and years are the calendar's own.
bool decode_times(std::vector<double>& values, std::string_view units, std::string_view calendar);

class Source;
struct Variable;

/// The values of a time coordinate.
struct Times {
  std::vector<double> seconds;
  std::string calendar;  ///< as known_calendar names it
};

/// The values of a time coordinate, or those of its bounds in `values`. Throws unless they are all times.
Times read_times(const Source& source, const Variable& time, const Variable* values = nullptr);

}  // namespace geokos::io
