#pragma once
// Arranges a GRIB file's parameters as variables with CF's axes.

#include "grib_index.hpp"

namespace geokos::io {

/// A parameter as an array. Its axes are those of `outer_axes`, and then the grid's one or two.
struct GribArray {
  struct Axis {
    double GribPosition::* coordinate;
    std::vector<double> values;
  };
  GribParameter parameter;
  std::vector<Axis> outer_axes;
};

struct GribLayout {
  Header header;                             ///< the arrays' variables, and then the coordinates
  std::map<std::string, GribArray> arrays;   ///< by their variables' names
  MemoryDataset coordinates{"a GRIB file"};  ///< with the hybrid coefficients
};

GribLayout lay_out_grib(std::vector<GribParameter> parameters);

}  // namespace geokos::io
