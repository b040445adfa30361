// A netCDF or HDF5 file as a Source: its values are checked to be there, and decoded.

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <list>

#include "array_file.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/coordinates.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/netcdf.hpp"

namespace geokos::io {
namespace {

class NetcdfSource final : public Source {
 public:
  // The path is made absolute, so that the library cannot take it for a URL.
  NetcdfSource(const std::filesystem::path& path, decltype(&open_with_netcdf) open_with, bool decodes = true)
      : origin_(path.string()),
        path_(std::filesystem::canonical(path)),
        file_bytes_(static_cast<double>(std::filesystem::file_size(path))),
        changed_(std::filesystem::last_write_time(path)),
        open_with_(open_with),
        decodes_(decodes) {
    Listing listing = naming(origin_, [&] { return list(); });
    header_ = {{}, std::move(listing.attributes), std::move(listing.left_out)};
    for (StoredArray& stored : listing.arrays) {
      stored.variable.is_chunked = !stored.chunk.empty();
      Encoding encoding(stored.variable, stored.type, stored.has_real_range);
      header_.variables.push_back(stored.variable);
      arrays_.emplace(header_.variables.back().name, Array{std::move(stored), std::move(encoding)});
    }
    supply_units_of_levels(*this, header_);
  }

  NetcdfSource(const NetcdfSource&) = delete;
  NetcdfSource& operator=(const NetcdfSource&) = delete;
  ~NetcdfSource() override { close(); }

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const Header& header() const override { return header_; }

  void read(const Variable& variable, const Box& box, double* values) const override {
    const Array& array = arrays_.at(variable.name);
    const std::size_t count = element_count(box.count);
    if (count == 0) return;
    naming(origin_, [&] {
      if (!array.is_checked) check_values_exist(array.stored);
      array.is_checked = true;
      read_stored(array.stored, box, values);
      if (decodes_) array.encoding.decode({values, count});
    });
  }

  void read_remainders(const Variable& variable, const Box& box, double* remainders) const override {
    Source::read_remainders(variable, box, remainders);
    if (variable.integer_bytes != 8) return;
    const StoredArray& array = arrays_.at(variable.name).stored;
    std::vector<std::uint64_t> words(element_count(box.count));
    naming(origin_, [&] { open().file->read_words(array, box, words.data()); });
    std::ranges::transform(words, remainders, [&](std::uint64_t word) {
      // Each of these two parts is exact as a double, so their sum's rounding can be found.
      const std::uint64_t low = word & 0xffffffffU;
      const double high = array.type.kind == NumberType::Kind::signed_integer
                              ? static_cast<double>(static_cast<std::int64_t>(word - low))
                              : static_cast<double>(word - low);
      return static_cast<double>(low) - ((high + static_cast<double>(low)) - high);
    });
  }

 private:
  struct Array {
    StoredArray stored;
    Encoding encoding;
    mutable bool is_checked = false;
  };

  struct OpenFile {
    const NetcdfSource* owner;
    std::unique_ptr<ArrayFile> file;
    std::map<std::string, std::size_t> cached_chunks{};
  };

  /// The files that were read last, the latest first. A job may list thousands, and each open one holds megabytes.
  static std::list<OpenFile>& open_files() {
    static auto& files = *new std::list<OpenFile>;  // it outlives any static Source
    return files;
  }

  OpenFile& open() const {
    constexpr std::size_t most_open = 16;
    std::list<OpenFile>& files = open_files();
    if (const auto found = std::ranges::find(files, this, &OpenFile::owner); found != files.end()) {
      files.splice(files.begin(), files, found);
      return files.front();
    }
    if (std::error_code gone; std::filesystem::last_write_time(path_, gone) != changed_)
      fail("the file has changed since the job began; expected it to stay as it is");
    if (files.size() >= most_open) files.pop_back();
    return files.emplace_front(OpenFile{this, open_with_(path_)});
  }

  void close() const {
    std::erase_if(open_files(), [&](const OpenFile& file) { return file.owner == this; });
  }

  Listing list() {
    const bool is_classic = read_start(path_, 3) == "CDF";
    if (is_classic) {
      std::ifstream file(path_, std::ios::binary);
      if (const double needed = classic_file_bytes(file); file_bytes_ < needed)
        fail("the file is truncated: it has ", std::fixed, std::setprecision(0), file_bytes_, " bytes; expected ",
             needed);
    }
    try {
      return open_with_(path_)->list();
    } catch (const Error&) {
      if (is_classic || open_with_ != open_with_netcdf) throw;
    }
    open_with_ = open_with_hdf5;
    return open_with_(path_)->list();
  }

  /// HDF5 gives fill values for what was never written, however much that is. Deflate packs by at most 1032 to 1.
  void check_values_exist(const StoredArray& array) const {
    if (array.is_virtual) {
      check_virtual_sources(path_, array);
      return;
    }
    const Variable& variable = array.variable;
    const double claimed = static_cast<double>(element_count(variable.shape())) * static_cast<double>(array.type.bytes);
    if (claimed < 1e9 || claimed < 10'000 * file_bytes_) return;
    fail(variable.name, " has the shape ", format_dimensions(variable.dimensions), ", which needs ",
         format_bytes(claimed), ", but the file has ", format_bytes(file_bytes_),
         "; expected its values to be written");
  }

  void read_stored(const StoredArray& array, const Box& box, double* values) const {
    OpenFile& file = open();
    try {
      if (!array.chunk.empty()) cache_chunks(file, array, box);
      file.file->read(array, box, values);
    } catch (const Error&) {
      close();
      check_filters(path_, array);
      throw;
    }
  }

  /// Makes room for all chunks under a box. The next batch mostly needs the same, and would decompress them again.
  static void cache_chunks(OpenFile& file, const StoredArray& array, const Box& box) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    std::size_t chunks = 1;
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
      const std::size_t size = array.chunk[axis];
      chunks *= (box.start[axis] + box.count[axis] - 1) / size - box.start[axis] / size + 1;
    }
    if (chunks <= file.cached_chunks[array.path]) return;
    file.cached_chunks[array.path] = chunks;
    const std::size_t slots = std::min<std::size_t>(100 * chunks, 1'000'000) + 1;  // few collisions in HDF5's hash
    file.file->cache(array, std::min(chunks * element_count(array.chunk) * array.type.bytes, most_bytes), slots);
  }

  std::string origin_;
  std::filesystem::path path_;
  double file_bytes_;
  std::filesystem::file_time_type changed_;
  decltype(&open_with_netcdf) open_with_;
  bool decodes_;
  Header header_;
  std::map<std::string, Array> arrays_;
};

}  // namespace

std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path) {
  if (is_hdf5_or_netcdf(path)) return std::make_unique<NetcdfSource>(path, open_with_netcdf);
  const std::optional<std::string> format = foreign_format(path);
  fail(path.string(), ": this is ", format ? *format + ", and " : "", "neither an HDF5 nor a netCDF file",
       advice_on_format(path));
}

std::unique_ptr<Source> open_undecoded(const std::filesystem::path& path) {
  if (!is_hdf5_or_netcdf(path)) return open_netcdf(path);
  return std::make_unique<NetcdfSource>(path, open_with_netcdf, false);
}

std::unique_ptr<Source> open_without_axes(const std::filesystem::path& path) {
  if (!is_hdf5_or_netcdf(path)) fail(path.string(), ": this is not an HDF5 file");
  return std::make_unique<NetcdfSource>(path, open_with_hdf5_without_axes);
}

}  // namespace geokos::io
