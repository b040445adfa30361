#pragma once
// The variables of transport's result file, and its coordinates.

#include <set>

#include "observations.hpp"

namespace geokos::driver {

/// A result that a run writes only with observations, or if it is named.
constexpr FieldInfo further_result(std::string_view axes, std::string_view name, std::string_view units,
                                   std::string_view meaning) {
  FieldInfo row = field_on(axes, Role::output, name, units, meaning);
  row.is_main = !name.ends_with("footprint") && !name.ends_with("sensitivity");
  return row;
}

/// In a run of dry air, "air" in a meaning is dry air. A tracer's own units take the place of kg kg-1.
inline constexpr std::array transport_results{
    field_on("time tracer level cell", Role::output, "mixing_ratio", "kg kg-1", "mass of tracer per mass of air"),
    field_on("time level cell", Role::output, "air_mass", "kg", "mass of air in the cell"),
    field_on("time tracer cell", Role::output, "column_mean", "kg kg-1", "mixing ratio of the whole column"),
    field_on("time tracer", Role::output, "tracer_mass", "kg", "mass of the tracer in the atmosphere"),
    field_on("time tracer", Role::output, "emitted", "kg", "mass emitted since the start"),
    field_on("time tracer", Role::output, "decayed", "kg", "mass decayed since the start"),
    further_result("tracer observation", "sampled", "kg kg-1", "the model at each observation"),
    further_result("observation period cell", "footprint", "kg kg-1 / (kg m-2 s-1)",
                   "change of the sample for each unit of flux"),
    further_result("observation level cell", "initial_sensitivity", "1",
                   "change of the sample for each unit of the initial field"),
    further_result("observation", "prior_sampled", "kg kg-1", "the samples before an inversion"),
    further_result("period cell", "flux_change", "kg m-2 s-1", "what an inversion adds to the emissions"),
    further_result("region", "region_total", "kg", "emissions during the run, after an inversion"),
    further_result("region", "region_uncertainty", "kg", "standard deviation of region_total"),
    further_result("region", "prior_region_total", "kg", "emissions during the run, before an inversion"),
    further_result("region", "prior_region_uncertainty", "kg", "standard deviation of prior_region_total")};

class ResultLayout {
 public:
  /// `stacked` has an axis of tracers, and three axes of cells on the cube. `by_tracer` is what CDO reads: a variable
  /// for each tracer, one axis of cells on the cube, and the cells' bounds.
  enum class Kind : std::uint8_t { stacked, by_tracer };

  /// What a result file is to hold.
  struct Contents {
    Kind kind;
    std::set<std::string> fields;
    std::size_t snapshot_period;  ///< in windows; both ends have a snapshot too
    bool are_means = false;
    const Observations* observations = nullptr;
    std::size_t flux_period = 0;  ///< in windows
    std::vector<int> regions{};   ///< of each cell
  };

  ResultLayout(const io::WindowHeader& run, const std::vector<Tracer>& tracers, const Contents& contents);

  [[nodiscard]] bool has(const std::string& field) const { return variables_.contains(field); }
  [[nodiscard]] const io::Header& header() const { return header_; }
  /// The file's names for some fields.
  [[nodiscard]] std::vector<std::string> variables_of(const std::vector<std::string>& fields) const;

  void write_coordinates(io::Sink& sink) const;
  /// The part of a field at an `index` of its first axes, but for that of the tracers. Fields of cells are given on
  /// those of the share. It does nothing if the field is not wanted.
  void write(io::Sink& sink, const std::string& field, io::Shape index, std::optional<std::size_t> tracer,
             const double* values, const Share& share) const;

 private:
  using Dimensions = std::vector<io::Dimension>;

  void add_coordinate(const std::string& name, const Dimensions& dimensions, io::Attributes attributes,
                      std::vector<double> values);
  void add_cells(const transport::Globe& globe);
  void add_bounds(const transport::Globe& globe);
  void add_levels(const io::WindowHeader& run);
  void add_times(const std::string& name, const io::WindowHeader& run, const std::string& meaning,
                 const std::string& axis, std::vector<double> seconds);
  void add_snapshots(const io::WindowHeader& run, const Contents& contents);
  void add_observations(const io::WindowHeader& run, const std::vector<Tracer>& tracers, const Contents& contents);
  void add_field(const FieldInfo& row, const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                 const Contents& contents);

  Kind kind_;
  std::map<std::string, std::size_t, std::less<>> sizes_;  ///< of the axes, but for the cells'
  Dimensions cells_;
  io::Header header_;
  std::map<std::size_t, std::vector<double>> coordinates_;     ///< by place in the header
  std::map<std::string, std::vector<std::size_t>> variables_;  ///< of each field, their places in the header
};

}  // namespace geokos::driver
