#pragma once
// From meteorology on latitudes and longitudes to a Globe's cells and faces.

#include <optional>

#include "geokos/atmosphere/grid_axis.hpp"
#include "geokos/transport/remap.hpp"

namespace geokos::transport {

using atmosphere::edges_around;
using atmosphere::GridAxis;
using atmosphere::latitude_edges_around;

/// Arrays are (level, latitude, longitude) on the points, and (level, cell) on the globe.
class Regrid {
 public:
  /// Without a `target`, even points become the corners or the centres of the cells, and other points, such as Gaussian
  /// ones, give even cells of the same count. Throws unless the points cover the globe.
  Regrid(const GridAxis& longitudes, const GridAxis& latitudes, const std::optional<Globe>& target = std::nullopt);

  [[nodiscard]] const Globe& globe() const { return globe_; }
  /// Whether the cells are others than the points' own.
  [[nodiscard]] bool remaps() const { return remap_.has_value(); }

  /// Over each cell, by area.
  [[nodiscard]] std::vector<double> means(const std::vector<double>& values) const;
  /// [kg] Of a positive mass per area. Each level keeps its total.
  [[nodiscard]] std::vector<double> masses(const std::vector<double>& per_area) const;
  /// What crosses the faces in that many seconds, of the mass per area times each wind [kg m-1 s-1]. `z` stays empty.
  [[nodiscard]] Transfers transfers(const std::vector<double>& eastward, const std::vector<double>& northward,
                                    double seconds) const;

 private:
  /// What a point's two components add to the integral along a face [m].
  struct Weight {
    std::size_t point;
    double eastward, northward;
  };
  class Interpolation;

  void weigh_faces(const GridAxis& longitudes, const GridAxis& latitudes);
  [[nodiscard]] std::vector<double> averaged(const std::vector<double>& values, bool to_east, bool to_north) const;

  Globe globe_;
  std::size_t rows_, points_;
  bool points_are_corners_ = false;
  std::optional<Remap> remap_;
  std::vector<double> areas_, covered_;
  std::vector<Weight> weights_;
  std::vector<std::size_t> first_weights_;  ///< of each x face, each y face, and the end
};

}  // namespace geokos::transport
