#pragma once
// From longitude and latitude on WGS84 to a map, by PROJ.

#include <array>
#include <span>
#include <string>

namespace geokos::io {

/// The system that a user's name stands for. "utm" is the zone of the points' centre, and "utm:35S" is that zone south
/// of the equator. Other names, such as "EPSG:32735", are PROJ's own.
std::string projection_named(const std::string& name, std::span<const std::array<double, 3>> points);

/// Replaces longitude and latitude by easting and northing in metres. Throws if the system is no projection, if PROJ is
/// not installed, or if the way from WGS84 to its datum is not known.
void project(std::span<std::array<double, 3>> points, const std::string& system);

/// [m] By how much a point's coordinates differ in another projection. A datum that PROJ does not know has no shift.
double shift_between(const std::array<double, 3>& point, const std::string& from, const std::string& to);

}  // namespace geokos::io
