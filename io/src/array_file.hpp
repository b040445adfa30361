#pragma once
// An open file of arrays, as one library sees it. What its numbers mean is left to `open_netcdf`.

#include <filesystem>
#include <memory>

#include "geokos/io/encoding.hpp"

namespace geokos::io {

struct StoredArray {
  Variable variable;  ///< with all of its attributes
  std::string path;   ///< in the file: "/group/name"
  NumberType type;
  bool has_real_range = false;
  Shape chunk{};  ///< empty unless it is stored in chunks
  bool is_virtual = false;
};

struct Listing {
  std::vector<StoredArray> arrays;
  Attributes attributes;
  std::vector<std::string> left_out;
};

/// Its errors do not name the file.
class ArrayFile {
 public:
  virtual ~ArrayFile() = default;
  [[nodiscard]] virtual Listing list() const = 0;
  /// Lets the library keep this many of the array's chunks.
  virtual void cache(const StoredArray& array, std::size_t bytes, std::size_t slots) = 0;
  virtual void read(const StoredArray& array, const Box& box, double* values) = 0;
  /// The bits of an array of 64-bit integers.
  virtual void read_words(const StoredArray& array, const Box& box, std::uint64_t* words) = 0;
};

std::unique_ptr<ArrayFile> open_with_netcdf(const std::filesystem::path& path);
/// For the sound HDF5 files that netCDF cannot list: those with a dangling link, a matrix as an attribute, or an array
/// with dimension scales on only some axes.
std::unique_ptr<ArrayFile> open_with_hdf5(const std::filesystem::path& path);
std::unique_ptr<ArrayFile> open_with_hdf5_without_axes(const std::filesystem::path& path);

/// The bytes that a classic netCDF file (CDF-1, 2 or 5) needs for all of its values, by its header's offsets. The
/// library gives no offsets, and reads zeros beyond the end of a truncated file.
double classic_file_bytes(std::istream& file);
/// Throws if the array has a filter that this HDF5 lacks.
void check_filters(const std::filesystem::path& path, const StoredArray& array);
/// Throws if a virtual array maps something that is gone, for which HDF5 would give fill values.
void check_virtual_sources(const std::filesystem::path& path, const StoredArray& array);

}  // namespace geokos::io
