#pragma once

#include "geokos/c/arguments.hpp"
#include "geokos/rtm/crtm.hpp"

namespace geokos::c {

/// A built-in `instrument`, or the file `coefficients`. The library links no HDF5 or netCDF, so files of those forms
/// come as arrays: RTTOV's named /COEF/..., and CRTM's named TauCoeff/... and SpcCoeff/....
rtm::Coefficients read_coefficients(Arguments& arguments);

}  // namespace geokos::c
