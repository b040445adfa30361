#pragma once
// The standard test flows and tracers. After its period each flow has brought every tracer back to where it began.

#include <memory>

#include "geokos/transport/globe.hpp"

namespace geokos::transport {

/// Interfaces lie at the pressures a + b x the surface pressure, from the top.
struct Levels {
  std::vector<double> a{0, 0}, b{0, 1};

  [[nodiscard]] std::size_t count() const { return a.size() - 1; }
  [[nodiscard]] double pressure(std::size_t interface, double surface) const {
    return a[interface] + b[interface] * surface;
  }
  [[nodiscard]] double thickness(std::size_t k, double surface) const {
    return (a[k + 1] - a[k]) + (b[k + 1] - b[k]) * surface;
  }
  bool operator==(const Levels&) const = default;
};

inline constexpr double case_period = 12 * 86'400;  ///< [s]

enum class CaseKind : std::uint8_t {
  cosine_bell,    ///< Williamson and others (1992), case 1
  deformational,  ///< Nair and Lauritzen (2010), case 4
  divergent,      ///< its divergent form, of Lauritzen and others (2012)
  dcmip11,        ///< DCMIP 2012, test 1-1
  dcmip12,        ///< and test 1-2, a Hadley-like overturning
};
inline constexpr std::array<std::string_view, 5> case_names{"cosine_bell", "deformational", "divergent", "dcmip11",
                                                            "dcmip12"};

/// [s] Of the case of this name.
constexpr double period_of(std::string_view name) { return name == "dcmip12" ? case_period / 12 : case_period; }
/// Whether the flow differs among the levels.
constexpr bool is_three_dimensional(CaseKind kind) { return kind == CaseKind::dcmip11 || kind == CaseKind::dcmip12; }

/// The levels of a case.
Levels case_levels(CaseKind kind, std::size_t count);

class DivergentFlow;

/// One standard test flow on a globe, with its initial tracers.
class Case {
 public:
  /// `tilt` [degrees] is of the cosine bell's axis. The flat flows are the same in each level.
  Case(CaseKind kind, const Globe& globe, std::size_t levels, double tilt = 45);
  /// Its arrays hold some `cells` alone.
  Case(CaseKind kind, const Globe& globe, std::size_t levels, double tilt, ItemRange cells);
  Case(Case&&) noexcept;
  ~Case();

  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// [kg] At the start, as (level, cell).
  [[nodiscard]] std::vector<double> air_mass() const;
  /// Between two times, in seconds from the start.
  void find_transfers(double start, double end, Transfers& transfers) const;

 private:
  /// These add, for each face, the areas of the unit sphere that cross it; and the part that DCMIP's `profile` scales
  /// [Pa].
  void add_flow(double time, double seconds, std::vector<double>& swept, std::vector<double>& overturning) const;
  void add_hadley_flow(double time, double seconds, std::vector<double>& swept, std::vector<double>& overturning) const;
  [[nodiscard]] double profile(std::size_t interface) const;

  CaseKind kind_;
  Globe globe_;
  double tilt_;
  Levels levels_;
  ItemRange cells_;
  /// The cells' x faces, their y faces, and those of other cells that lead into them. Transfers are to the right of
  /// each.
  std::vector<std::array<Vector, 2>> faces_;
  std::vector<std::array<int, 2>> inflows_;  ///< of each cell, among the faces; -1 at the south pole
  std::unique_ptr<DivergentFlow> divergent_;
};

inline constexpr std::array<std::string_view, 11> shape_names{
    "uniform", "bell", "bells", "hills", "cylinders", "correlated", "q1", "q2", "q3", "q4", "layer"};

/// The names of a case's own tracers.
std::vector<std::string> shapes_of(CaseKind kind);

/// Means over the cells, as (level, cell).
std::vector<double> initial_ratios(std::string_view shape, const Globe& globe, const Levels& levels);
std::vector<double> initial_ratios(std::string_view shape, const Globe& globe, const Levels& levels, ItemRange own);

/// The shape `correlated` is this function of the shape `bells`.
constexpr double correlated_with(double bells) { return 0.9 - 0.8 * bells * bells; }

}  // namespace geokos::transport
