#pragma once
// HDF5 and netCDF in; netCDF-4 out. In a build without netCDF these functions say so.

#include <filesystem>
#include <functional>
#include <memory>

#include "geokos/core/ranks.hpp"
#include "geokos/io/dataset.hpp"
#include "geokos/io/pending_file.hpp"
#include "geokos/io/sources.hpp"

namespace geokos::io {

/// The numeric arrays of an HDF5, netCDF-4 or classic netCDF file. Those in groups are named "group/name".
std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path);

/// Likewise, but values arrive as they are stored: none is unpacked, and none stands for a missing one.
std::unique_ptr<Source> open_undecoded(const std::filesystem::path& path);

/// The arrays of an HDF5 file, without the names of their axes. HDF5 keeps those without a checksum, and can loop for
/// ever if they are damaged.
std::unique_ptr<Source> open_without_axes(const std::filesystem::path& path);

/// The files from which an HDF5 file takes values, by links, virtual datasets or external storage, at any depth.
std::vector<std::filesystem::path> linked_files(const std::filesystem::path& path);

/// Collective. Creates the variables of `header`, lets each rank write its share in `fill`, and then gives the file
/// its name. If anything fails on any rank, all ranks throw, and a file that had that name is unchanged.
void write_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                  const std::function<void(Sink&)>& fill);
/// The same, but the file is left for the first rank to publish. The others must keep theirs until it has.
std::unique_ptr<PendingFile> prepare_netcdf(const std::filesystem::path& path, const Header& header, const Ranks& ranks,
                                            const std::function<void(Sink&)>& fill);

/// Call it before MPI starts. MPI's end would otherwise end HDF5, which crashes on a file that it could not close.
void start_hdf5();

/// Of the dataset at a path such as "/COEF/NLEVELS"; nothing if there is none. These two errors do not name the file.
std::optional<Shape> hdf5_shape(const std::filesystem::path& path, const std::string& name);
std::vector<double> read_hdf5_array(const std::filesystem::path& path, const std::string& name);

/// The library's version; empty in a build without it.
std::string netcdf_library();

}  // namespace geokos::io
