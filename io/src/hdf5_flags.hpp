#pragma once

#include <filesystem>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// The root's attributes that hold one enumerated value, as numbers. h5py stores True and False so, and netCDF hides
/// them. Empty for a file that is not HDF5.
Attributes read_hdf5_flags(const std::filesystem::path& path);

}  // namespace geokos::io
