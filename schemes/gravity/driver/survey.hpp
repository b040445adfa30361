#pragma once
// The stations of a gravity run, and what was observed there.

#include "keys.hpp"

namespace geokos::driver {

/// In the component's own units and sign.
struct Observed {
  std::vector<double> values;           ///< NaN where there is none
  std::vector<double> uncertainties{};  ///< empty if they are not known
};

struct Survey {
  std::string origin;
  std::vector<gravity::Point> stations{};
  /// If there are any, the stations are their grid, with easting varying fastest.
  std::vector<double> eastings{}, northings{};
  std::map<gravity::Component, Observed> observed{};
  std::optional<io::MainField> main_field{};  ///< its strength may be NaN
  bool is_magnetic = false;
  std::vector<std::string> declared_components{};  ///< those that the file asks for
  /// A table's other columns, with their headings, if output.table is to keep them.
  std::vector<std::pair<io::Heading, std::vector<std::string>>> other_columns{};

  [[nodiscard]] bool is_grid() const { return !eastings.empty(); }
  [[nodiscard]] std::vector<io::Dimension> dimensions() const;
  /// Keeps only these stations, in this order, each with all that is known of it. None may be named twice.
  void keep(const std::vector<std::size_t>& rows);
};

Survey open_survey(const GravitySettings& settings);

/// A CSV or XYZ table.
Survey read_station_table(std::string text, const GravitySettings& settings);

}  // namespace geokos::driver
