#include "geokos/io/projection.hpp"

#include <cmath>
#include <memory>
#include <numbers>

#include "geokos/core/shared_library.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

class Proj {
 public:
  Proj() {
    if (!library_) fail_machine("a projection needs the library PROJ, which is missing; install proj-bin or proj");
    context_ = own(library_.call<void*>("proj_context_create"), "proj_context_destroy");
    library_.call<int>("proj_log_level", context_.get(), 0);
  }

  /// `source` is WGS84 or a projection.
  void project(std::span<std::array<double, 3>> points, const std::string& source, const std::string& system,
               bool may_ignore_datum) const {
    const Owned from = create(source);
    const Owned to = create(system);
    if (!from) fail_machine("PROJ cannot read its database; set PROJ_DATA to the folder of proj.db");
    const double metres = to ? metres_in_unit(to) : 0;
    if (metres == 0)
      fail("the projection ", quote(system),
           R"( is none that PROJ knows; expected "utm", "utm:35S" or a code such as "EPSG:32735")");
    const std::array<const char*, 2> options{may_ignore_datum ? "ALLOW_BALLPARK=YES" : "ALLOW_BALLPARK=NO", nullptr};
    const Owned way = make("proj_create_crs_to_crs_from_pj", from.get(), to.get(), nullptr, options.data());
    const Owned east_first = way ? make("proj_normalize_for_visualization", way.get()) : own(nullptr);
    if (!east_first)
      fail("PROJ knows no way from WGS84 to the datum of ", quote(system),
           R"(; expected a projection on a known datum, such as "utm")");
    const double metres_before = metres_in_unit(from), unit = metres_before > 0 ? metres_before : 1;
    for (std::size_t n = 0; n < points.size(); ++n) {
      auto& [east, north, height] = points[n];
      const auto found = library_.call<Coordinates>("proj_trans", east_first.get(), 1,
                                                    Coordinates{east / unit, north / unit, 0, HUGE_VAL});
      if (!std::isfinite(found[0] + found[1]))
        fail("point ", n, ", at ", east, " east and ", north, " north, is outside the projection ", quote(system));
      east = metres * found[0], north = metres * found[1];
    }
  }

 private:
  using Owned = std::shared_ptr<void>;
  using Coordinates = std::array<double, 4>;

  [[nodiscard]] Owned own(void* object, const char* deleter = "proj_destroy") const {
    return {object, library_.function<void(void*)>(deleter)};
  }
  template <class... Arguments>
  [[nodiscard]] Owned make(const char* name, Arguments... arguments) const {
    return own(library_.call<void*>(name, context_.get(), arguments...));
  }

  [[nodiscard]] Owned create(const std::string& system) const {
    return make("proj_create",
                (system.starts_with('+') && !mentions(system, "type=crs") ? system + " +type=crs" : system).c_str());
  }

  /// 0 unless the system is a projection, perhaps with heights or with the way to its datum.
  [[nodiscard]] double metres_in_unit(Owned system) const {
    constexpr int projected = 15, compound = 16, bound = 19;
    const auto type = [&] { return library_.call<int>("proj_get_type", system.get()); };
    while (system && (type() == compound || type() == bound))
      system =
          type() == bound ? make("proj_get_source_crs", system.get()) : make("proj_crs_get_sub_crs", system.get(), 0);
    double factor = 0;
    if (system && type() == projected)
      library_.call<int>("proj_cs_get_axis_info", context_.get(),
                         make("proj_crs_get_coordinate_system", system.get()).get(), 0, nullptr, nullptr, nullptr,
                         &factor, nullptr, nullptr, nullptr);
    return factor;
  }

  SharedLibrary library_{"libproj.so", "libproj.so.25", "libproj.so.22", "libproj.so.19", "libproj.dylib"};
  Owned context_;
};

}  // namespace

std::string projection_named(const std::string& name, std::span<const std::array<double, 3>> points) {
  const std::string lower = to_lower(name);
  if (!lower.starts_with("utm")) return name;
  double east = 0, north = 0, latitudes = 0;  // a mean of directions holds across 180 degrees too
  for (const auto& [longitude, latitude, height] : points)
    east += std::sin(longitude * std::numbers::pi / 180), north += std::cos(longitude * std::numbers::pi / 180),
        latitudes += latitude;
  const bool is_chosen = lower == "utm";
  const double zone = is_chosen ? std::fmod(std::floor(std::atan2(east, north) * 30 / std::numbers::pi + 30), 60) + 1
                                : parse_number(lower.substr(4, lower.size() - 5)).value_or(0);
  if (!(zone >= 1 && zone <= 60 && zone == std::floor(zone)) ||
      (!is_chosen && (lower[3] != ':' || !mentions("ns", lower.substr(lower.size() - 1)))))
    fail("the projection is ", quote(name),
         R"(; expected "utm", or a zone and N or S for its hemisphere, as in "utm:35S")");
  const double middle = 6 * zone - 183;
  for (const auto& [longitude, latitude, height] : points) {
    if (std::abs(std::remainder(longitude - middle, 360)) > 30)
      fail("the longitude ", longitude, " is far from UTM's zone ", zone, "; expected one within 30 degrees of ",
           middle);
  }
  return concat("EPSG:", (is_chosen ? latitudes < 0 : lower.back() == 's') ? 32'700 + zone : 32'600 + zone);
}

void project(std::span<std::array<double, 3>> points, const std::string& system) {
  Proj().project(points, "EPSG:4326", system, false);
}

double shift_between(const std::array<double, 3>& point, const std::string& from, const std::string& to) {
  std::array moved = point;
  Proj().project({&moved, 1}, from, to, true);
  return std::hypot(moved[0] - point[0], moved[1] - point[1]);
}

}  // namespace geokos::io
