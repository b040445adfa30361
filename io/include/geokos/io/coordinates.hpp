#pragma once
// What a file's dimensions mean, and the coordinates that results inherit.

#include <memory>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// The variable that labels the dimension, if there is one.
const Variable* coordinate_of(const Source& source, const Dimension& dimension);

enum class Direction : std::uint8_t { longitude, latitude, time, vertical, unknown };
/// By the dimension's name, or its coordinate's attributes.
Direction direction_of(const Source& source, const Dimension& dimension);
/// Archives derived from ERA5 leave out the units of its levels, which are uneven and end at 1000. `header` is the
/// source's.
void supply_units_of_levels(const Source& source, Header& header);

/// The variable's coordinate in a direction: an axis, or the lone value that is left where one was picked.
const Variable* coordinate_along(const Source& source, const Variable& variable, Direction direction);

/// Whether two files' coordinates hold the same places or times, whatever their units.
bool are_same_coordinates(const Source& source, const Variable& coordinate, const Source& other_source,
                          const Variable& other);

/// For each value of a coordinate, the index of the same place or time in another; nothing if one is not there.
std::optional<Shape> places_among(const Source& source, const Variable& coordinate, const Source& other_source,
                                  const Variable& other);

/// Variables of inputs that go into the results as they are.
class Coordinates {
 public:
  /// `dimensions` are those that it has in the results.
  void add(std::shared_ptr<const Source> source, const Variable& stored, std::vector<Dimension> dimensions);
  void add(Variable variable, std::vector<double> values);
  /// Those that label one of these dimensions.
  void add_axes(const std::shared_ptr<const Source>& source, const std::vector<Dimension>& dimensions);

  void drop_along(const std::string& dimension);

  [[nodiscard]] const Header& header() const { return header_; }
  /// Gives a result CF's `coordinates`: those that lie along its dimensions without being one of them.
  void label(Variable& result) const;
  void write(Sink& sink) const;

 private:
  Header header_;
  std::vector<std::pair<std::shared_ptr<const Source>, Variable>> stored_;
};

}  // namespace geokos::io
