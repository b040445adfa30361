#pragma once
// The variables of transport's result file, and its coordinates.

#include <set>

#include "tracers.hpp"

namespace geokos::driver {

/// In a run of dry air, "air" in a meaning is dry air.
inline constexpr std::array transport_results{
    field_on("time tracer level cell", Role::output, "mixing_ratio", "kg kg-1", "mass of tracer per mass of air"),
    field_on("time level cell", Role::output, "air_mass", "kg", "mass of air in the cell"),
    field_on("time tracer cell", Role::output, "column_mean", "kg kg-1", "mixing ratio of the whole column"),
    field_on("time tracer", Role::output, "tracer_mass", "kg", "mass of the tracer in the atmosphere"),
    field_on("time tracer", Role::output, "emitted", "kg", "mass emitted since the start"),
    field_on("time tracer", Role::output, "decayed", "kg", "mass decayed since the start")};

class ResultLayout {
 public:
  /// `stacked` has an axis of tracers, and three axes of cells on the cube. `by_tracer` is what CDO reads: a variable
  /// for each tracer, one axis of cells on the cube, and the cells' bounds.
  enum class Kind : std::uint8_t { stacked, by_tracer };

  ResultLayout(const io::WindowHeader& run, const std::vector<Tracer>& tracers, std::vector<double> times,
               const std::set<std::string>& fields, Kind kind);

  [[nodiscard]] const io::Header& header() const { return header_; }
  /// The file's names for some fields.
  [[nodiscard]] std::vector<std::string> variables_of(const std::vector<std::string>& fields) const;

  void write_coordinates(io::Sink& sink) const;
  /// A snapshot of the air's field, or of a tracer's. It does nothing if that field is not wanted.
  void write(io::Sink& sink, const std::string& field, std::size_t snapshot, std::optional<std::size_t> tracer,
             const double* values) const;

 private:
  using Dimensions = std::vector<io::Dimension>;

  void add_coordinate(const std::string& name, const Dimensions& dimensions, io::Attributes attributes,
                      std::vector<double> values);
  void add_cells(const transport::Globe& globe);
  void add_bounds(const transport::Globe& globe);
  void add_levels(const io::WindowHeader& run);
  void add_fields(const io::WindowHeader& run, const std::vector<Tracer>& tracers, const std::set<std::string>& fields);

  Kind kind_;
  io::Dimension time_;
  Dimensions cells_;
  io::Header header_;
  std::map<std::size_t, std::vector<double>> coordinates_;     ///< by place in the header
  std::map<std::string, std::vector<std::size_t>> variables_;  ///< of each field, their places in the header
};

}  // namespace geokos::driver
