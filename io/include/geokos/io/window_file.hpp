#pragma once
// Window files: transfers of air and other meteorology, laid out as the kernels read them.
// docs/reference/window-files.md has the format.

#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "geokos/core/batch_plan.hpp"
#include "geokos/io/pending_file.hpp"

namespace geokos::io {

inline constexpr int window_format_version = 1;

/// An array of (row, cell) in each window.
struct WindowSection {
  std::string name, units;
  std::size_t rows = 0;
  bool is_single = false;
  std::size_t offset = 0;  ///< from the window's start; the writer sets it

  bool operator==(const WindowSection&) const = default;
};

/// What a window file says of its grid, levels and times.
struct WindowHeader {
  std::string grid;
  int panels = 1, nx = 0, ny = 0;
  double west = 0, radius = 0, gravity = 0;
  std::vector<double> hybrid_a{}, hybrid_b{};
  bool is_dry = false;
  std::string calendar = "standard";
  double start = 0, duration = 0;  ///< [s] since 1970; and of one window
  std::size_t windows = 0;
  std::string case_name{}, provenance{};
  std::vector<WindowSection> sections{};  ///< the first is air_mass, which is also stored after the last window

  [[nodiscard]] std::size_t cells() const { return std::size_t{1} * panels * nx * ny; }
  [[nodiscard]] std::size_t levels() const { return hybrid_a.size() - 1; }
  [[nodiscard]] double end() const { return start + duration * static_cast<double>(windows); }
  [[nodiscard]] const WindowSection* find(std::string_view name) const;
};

/// Borrowed numbers of either precision.
struct Reals {
  const void* data = nullptr;
  std::size_t size = 0;
  bool is_single = false;

  static Reals of(std::span<const double> values) { return {values.data(), values.size()}; }
  [[nodiscard]] std::vector<double> as_doubles() const {
    std::vector<double> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = (*this)[i];
    return values;
  }
  double operator[](std::size_t i) const {
    return is_single ? static_cast<const float*>(data)[i] : static_cast<const double*>(data)[i];
  }
};

bool is_window_file(const std::filesystem::path& path);

/// A file mapped into memory, once its header and size have been checked.
class WindowFile {
 public:
  explicit WindowFile(const std::filesystem::path& path);
  WindowFile(const WindowFile&) = delete;
  WindowFile& operator=(const WindowFile&) = delete;
  ~WindowFile();

  [[nodiscard]] const WindowHeader& header() const { return header_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }

  /// Empty if the file has no such section. `air_mass` may be asked of the window after the last.
  [[nodiscard]] Reals section(std::size_t window, std::string_view name) const;

  /// Asks the system to read some cells of each row. They are mapped only when they are used, since the system maps
  /// whole blocks of the file. Throws if the file has shrunk.
  void read_ahead(std::size_t window, std::string_view name, ItemRange cells) const;
  /// Brings a window and the next air mass into memory. Throws if the file has shrunk, cannot be read or is damaged.
  void fetch(std::size_t window) const;
  /// Throws unless a window has its checksum, if the file stores one. After the last window comes its air alone.
  void verify(std::size_t window) const;
  /// The same, with only a small piece of it in memory at a time.
  void verify_in_pieces(std::size_t window) const;
  /// How many of the file's first bytes stand for all of it: the header's, if that has every checksum.
  [[nodiscard]] std::size_t identifying_bytes() const {
    return checksums_.size() > header_.windows ? header_bytes_ : file_bytes_;
  }
  /// Lets the system take a window's memory back.
  void release(std::size_t window) const;

 private:
  [[nodiscard]] std::size_t place_of(std::size_t window) const { return header_bytes_ + window * window_bytes_; }
  void require_checksum(std::size_t window, const std::function<std::uint64_t(const WindowSection&)>& of_section) const;
  void require_size() const;
  int advise(std::size_t place, std::size_t bytes, int advice) const;
  void populate(std::size_t window, std::size_t place, std::size_t bytes) const;

  std::string origin_;
  std::filesystem::path path_;
  WindowHeader header_;
  std::vector<std::uint64_t> checksums_;
  std::size_t header_bytes_ = 0, window_bytes_ = 0, file_bytes_ = 0;
  std::byte* memory_ = nullptr;
};

/// The file takes its name only when it is whole.
class WindowWriter {
 public:
  WindowWriter(const std::filesystem::path& path, WindowHeader header);

  /// Each section of each window is to be written once.
  void write(std::size_t window, std::string_view name, std::span<const double> values);
  /// Completes the file, but does not yet name it. Returns its size.
  std::size_t finish();
  /// Finishes it, if that is still to do, and names it. Returns its size.
  std::size_t publish();

 private:
  std::string origin_;
  WindowHeader header_;
  std::size_t window_bytes_;
  std::vector<std::uint64_t> checksums_;
  std::size_t header_bytes_;
  PendingFile file_;
  std::ofstream stream_;
};

}  // namespace geokos::io
