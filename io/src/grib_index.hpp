#pragma once
// What a GRIB file holds and where, from one pass over its messages.

#include <filesystem>
#include <memory>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

struct GribGrid {
  enum class Kind : std::uint8_t {
    regular,   ///< rows of latitude, all with the same longitudes; the latitudes may be Gaussian
    points,    ///< a list of points: a reduced, rotated or projected grid
    spectral,  ///< coefficients
  };
  Kind kind = Kind::points;
  std::size_t size = 0;
  std::vector<double> latitudes{}, longitudes{};  ///< [degrees] of the rows and columns, or of each point if known
  std::string fault{};                            ///< why fields on it cannot be read; empty if they can
};

/// Where a field lies among its parameter's.
struct GribPosition {
  double member = 0;  ///< of an ensemble
  double time = 0;    ///< [s since 1970] at which it is valid
  double level = 0;   ///< pressures are in hPa

  auto operator<=>(const GribPosition&) const = default;
};

/// Where a field lies in the file.
struct GribAddress {
  long offset = 0;        ///< of its message
  std::size_t field = 0;  ///< within its message
};

/// The fields of one parameter on one type of level, with one kind of statistic over time.
struct GribParameter {
  std::string name;
  std::string level_type;  ///< ecCodes' typeOfLevel
  std::string step_type;   ///< ecCodes' stepType: "instant", "avg", "accum"...
  Attributes attributes;
  std::shared_ptr<const GribGrid> grid;
  std::vector<double> hybrid_coefficients;  ///< a [Pa] at each of the model's interfaces, then b
  std::string fault;                        ///< why it cannot be read; empty if it can
  std::multimap<GribPosition, GribAddress> fields{};

  /// The values that it has along one axis, rising.
  [[nodiscard]] std::vector<double> along(double GribPosition::* axis) const;
};

struct GribIndex {
  std::vector<GribParameter> parameters;          ///< in the order of the file
  std::map<long, std::size_t> fields_in_message;  ///< by the message's offset
};

/// Its errors do not name the file.
GribIndex index_grib(const std::filesystem::path& path);

/// Whether two lists of latitudes or longitudes agree to the thousandth of a degree that edition 1 stores.
bool are_same_degrees(const std::vector<double>& some, const std::vector<double>& others);

}  // namespace geokos::io
