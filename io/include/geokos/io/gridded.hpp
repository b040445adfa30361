#pragma once

#include <array>
#include <functional>
#include <list>

#include "geokos/atmosphere/grid_axis.hpp"
#include "geokos/io/cf.hpp"
#include "geokos/io/units.hpp"

namespace geokos::io {

/// How a variable's values become SI. It throws if they cannot.
using ToSi = std::function<Conversion(const Variable&)>;
/// A variable without units is taken to have these.
ToSi to_units(std::string_view units);

/// The variables of a name that a key gives. Throws, with the nearest name, if there is none.
std::vector<Stored> require_named(const Sources& sources, const std::string& name);

/// A sentence to end a refusal.
std::string advice_to_choose(const Dimension& dimension);

/// Whether it has latitudes and longitudes, and whether it has an axis besides those and time.
bool is_gridded(const Stored& stored);
bool has_levels(const Stored& stored);

/// A variable on latitudes and longitudes, perhaps with levels and times, from any number of files.
class Gridded {
 public:
  using Interval = std::array<double, 2>;

  /// The same quantity in one or more files, which may come in any order.
  Gridded(const std::vector<Stored>& files, const ToSi& to_si);

  std::string origin;  ///< "winds.nc: u"
  atmosphere::GridAxis longitudes, latitudes;
  std::size_t levels = 1;
  std::vector<double> level_values;  ///< in the file's order; empty without a coordinate
  std::string level_units;
  std::optional<bool> is_from_ground;  ///< if the coordinate tells
  /// [s] since 1970, ascending; empty if it has none. Stamps are as the files write them, and times are those that the
  /// values stand for: the middle of a mean.
  std::vector<double> stamps, times;
  std::string calendar = "standard";

  [[nodiscard]] std::size_t points() const { return longitudes.points.size() * latitudes.points.size(); }
  [[nodiscard]] bool is_steady() const { return parts_.size() == 1; }
  [[nodiscard]] const Stored& stored() const { return parts_.front().stored; }
  /// Null if it has no levels.
  [[nodiscard]] const Dimension* level_dimension() const;
  /// Whether the file says that they lie above one another, and are no months or members.
  [[nodiscard]] bool has_vertical_levels() const;
  /// In the file's order; empty unless the levels' units convert to these.
  [[nodiscard]] std::vector<double> levels_in(std::string_view units) const;
  /// By the coordinate, else by `otherwise`, else if the levels' numbers fall.
  [[nodiscard]] bool starts_at_ground(std::optional<bool> otherwise = std::nullopt) const;
  /// The least step between the times; one that is half as long again is a gap.
  [[nodiscard]] double shortest_step() const;
  /// When the nth time holds, if the file says so: by its bounds, or as a calendar month or year.
  [[nodiscard]] std::optional<Interval> period(std::size_t n) const;
  /// That period; else always, for a lone time; else the step around or after its stamp.
  [[nodiscard]] Interval interval(std::size_t n) const;
  [[nodiscard]] bool has_grid_of(const Gridded& other) const;
  [[nodiscard]] bool has_levels_of(const Gridded& other) const;
  /// "level 3, latitude 10, longitude 20".
  [[nodiscard]] std::string describe_place(std::size_t index) const;

  /// The nth time, as (level, latitude, longitude). It lasts until two others have been read.
  const std::vector<double>& read(std::size_t n);
  /// Linear between the times, and constant beyond them.
  std::vector<double> at(double time);

 private:
  /// One time in one file. Axes are -1 if it lacks them.
  struct Part {
    Stored stored;
    Conversion to_si{};
    int time_axis = -1, level_axis = -1, latitude_axis = -1, longitude_axis = -1;
    bool latitudes_fall = false, longitudes_fall = false;
    std::size_t index = 0;
    std::optional<double> stamp{};
    std::optional<Interval> bounds{};
  };

  static void find_axes(Part& part);
  void add(Part part);
  void add_times(Part part, bool is_first);
  void order_times();
  [[nodiscard]] std::vector<double> read(const Part& part) const;

  std::vector<Part> parts_;
  int months_in_step_ = 0;  ///< 1 or 12 if each stamp stands for a calendar month or year
  std::list<std::pair<std::size_t, std::vector<double>>> recent_;
};

/// Equal, but for what packing into 16 bits may change.
bool are_same_values(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace geokos::io
