#pragma once
// A tracer's fields in other people's files: which variables they are, and their units.

#include "geokos/io/gridded.hpp"
#include "geokos/transport/remap.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// In each file, the variable that the setting names, else the tracer's namesake, else the only field.
std::vector<io::Stored> find_fields(const FieldSetting& field, const std::string& tracer,
                                    std::vector<std::string>& warnings);

/// To kg of the tracer's own gas, upward, for each m2 and s.
io::ToSi to_flux_of(const TracerSettings& tracer);
/// To kg of it for each kg of air.
io::ToSi to_ratio_of(const TracerSettings& tracer);
/// [kg kg-1] One of the tracer's `units`.
double unit_of(const TracerSettings& tracer);
/// [kg kg-1] Of a daughter, for what decays of its parent.
double yield_of(const TracerSettings& parent, const TracerSettings& daughter);

transport::Remap remap_from(const io::Gridded& field, const transport::Globe& globe);

/// The same date and time of day in another calendar. A day that it lacks becomes the start of the next month.
double in_calendar(double time, const std::string& from, const std::string& to, int years_later = 0);

}  // namespace geokos::driver
