#include "geokos/io/window_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "geokos/core/error.hpp"
#include "geokos/io/checksum.hpp"
#include "geokos/io/files.hpp"
#include "window_header.hpp"

namespace geokos::io {
namespace {

std::size_t rounded_up(std::size_t bytes, std::size_t multiple) { return (bytes + multiple - 1) / multiple * multiple; }

/// Sets the sections' offsets, and returns a window's size.
std::size_t place_sections(WindowHeader& header) {
  std::size_t end = 0;
  for (WindowSection& section : header.sections) {
    section.offset = end;
    end = rounded_up(end + section_bytes(header, section), 64);
  }
  if (static_cast<double>(end) * static_cast<double>(header.windows) > 1e17)
    fail("the window file would have over 1e17 bytes");
  return rounded_up(end, window_alignment);
}

}  // namespace

const WindowSection* WindowHeader::find(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &WindowSection::name);
  return found == sections.end() ? nullptr : &*found;
}

bool is_window_file(const std::filesystem::path& path) { return read_start(path, window_magic.size()) == window_magic; }

WindowFile::WindowFile(const std::filesystem::path& path) : origin_(path.string()), path_(path) {
  WindowLayout layout = read_window_start(path);
  header_ = std::move(layout.header);
  checksums_ = std::move(layout.checksums);
  header_bytes_ = layout.header_bytes;
  window_bytes_ = layout.window_bytes;
  file_bytes_ = file_bytes(header_, header_bytes_, window_bytes_);
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const memory = mmap(nullptr, file_bytes_, PROT_READ, MAP_SHARED, file, 0);
  const int error = errno;
  ::close(file);
  if (memory == MAP_FAILED) fail_machine(origin_, ": cannot be mapped into memory: ", std::strerror(error));
  memory_ = static_cast<std::byte*>(memory);
}

WindowFile::~WindowFile() { munmap(memory_, file_bytes_); }

Reals WindowFile::section(std::size_t window, std::string_view name) const {
  const WindowSection* found = header_.find(name);
  if (found == nullptr) return {};
  if (window >= header_.windows + (name == "air_mass" ? 1 : 0)) fail(origin_, ": it has no window ", window);
  return {memory_ + place_of(window) + found->offset, found->rows * header_.cells(), found->is_single};
}

void WindowFile::fetch(std::size_t window) const {
  std::error_code gone;  // then the mapping still holds the old contents
  if (const std::size_t size = std::filesystem::file_size(path_, gone); !gone && size < file_bytes_)
    fail(origin_, ": it has been cut to ", size, " bytes since it was opened; expected ", file_bytes_);
  std::byte* const start = memory_ + place_of(window);
  const std::size_t bytes = window_bytes_ + section_bytes(header_, header_.sections.front());
  constexpr int populate_read = 22;  // MADV_POPULATE_READ, which reports what would be a bus error; from Linux 5.14
  if (madvise(start, bytes, populate_read) != 0) {
    if (errno == EFAULT || errno == EIO) fail_machine(origin_, ": window ", window, " cannot be read");
    madvise(start, bytes, MADV_WILLNEED);
  }
  verify(window);
  if (window + 1 == header_.windows) verify(header_.windows);
}

void WindowFile::read_bytes(std::size_t place, std::span<std::byte> bytes) const {
  std::ifstream file(path_, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(place)).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    fail_machine(origin_, ": reading failed; has it been cut or removed since it was opened?");
}

Reals WindowFile::read(std::size_t window, std::string_view name, ItemRange cells,
                       std::vector<std::byte>& buffer) const {
  const Reals whole = section(window, name);
  const std::size_t rows = whole.size / header_.cells(), size = whole.is_single ? sizeof(float) : sizeof(double);
  buffer.resize(rows * cells.count * size);
  for (std::size_t row = 0; row < rows; ++row)
    read_bytes(static_cast<const std::byte*>(whole.data) - memory_ + (row * header_.cells() + cells.first) * size,
               std::span(buffer).subspan(row * cells.count * size, cells.count * size));
  return {buffer.data(), rows * cells.count, whole.is_single};
}

void WindowFile::verify(std::size_t window) const {
  require_checksum(window, [&](const WindowSection& section) {
    return checksum({memory_ + place_of(window) + section.offset, section_bytes(header_, section)}, section.offset);
  });
}

void WindowFile::verify_by_reading(std::size_t window) const {
  std::vector<std::byte> buffer(std::size_t{1} << 18U);
  require_checksum(window, [&](const WindowSection& section) {
    const std::size_t bytes = section_bytes(header_, section);
    const auto piece = [&](std::size_t n) {
      const std::span part = std::span(buffer).first(std::min(buffer.size(), bytes - n * buffer.size()));
      read_bytes(place_of(window) + section.offset + n * buffer.size(), part);
      return part;
    };
    return checksum_of_pieces((bytes + buffer.size() - 1) / buffer.size(), piece, section.offset);
  });
}

void WindowFile::require_checksum(std::size_t window,
                                  const std::function<std::uint64_t(const WindowSection&)>& of_section) const {
  if (window >= checksums_.size()) return;
  std::uint64_t sum = 0;
  for (const WindowSection& section :
       std::span(header_.sections).first(window < header_.windows ? header_.sections.size() : 1))
    sum += of_section(section);
  if (sum != checksums_[window])
    fail(origin_, ": ", window < header_.windows ? concat("window ", window) : "its last air mass",
         " does not have its checksum, so the file is damaged; copy or pack it again");
}

void WindowFile::release(std::size_t window) const {
  const std::size_t start = std::min(place_of(window), file_bytes_);  // after the last window there is only its air
  madvise(memory_ + start, std::min(window_bytes_, file_bytes_ - start), MADV_DONTNEED);
}

WindowWriter::WindowWriter(const std::filesystem::path& path, WindowHeader header)
    : origin_(path.string()),
      header_(std::move(header)),
      window_bytes_(place_sections(header_)),
      checksums_(std::min(header_.windows + 1, most_checksums)),
      header_bytes_(format_window_start(header_, window_bytes_, checksums_).size()),
      file_(path, file_bytes(header_, header_bytes_, window_bytes_)),
      stream_(file_.temporary(), std::ios::binary) {}

void WindowWriter::write(std::size_t window, std::string_view name, std::span<const double> values) {
  const WindowSection* section = header_.find(name);
  if (section == nullptr || values.size() != section->rows * header_.cells())
    fail(origin_, ": it has no section ", name, " of ", values.size(), " values");
  const std::vector<float> singles(values.begin(), section->is_single ? values.end() : values.begin());
  const auto bytes = section->is_single ? std::as_bytes(std::span(singles)) : std::as_bytes(values);
  if (window < checksums_.size()) checksums_[window] += checksum(bytes, section->offset);
  stream_.seekp(static_cast<std::streamoff>(header_bytes_ + window * window_bytes_ + section->offset));
  stream_.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  if (!stream_) fail_machine(origin_, ": writing failed (is the disk full?)");
}

std::size_t WindowWriter::finish() {
  if (stream_.is_open()) {
    stream_.seekp(0) << format_window_start(header_, window_bytes_, checksums_);
    stream_.close();
  }
  if (!stream_) fail_machine(origin_, ": writing failed (is the disk full?)");
  return file_bytes(header_, header_bytes_, window_bytes_);
}

std::size_t WindowWriter::publish() {
  const std::size_t bytes = finish();
  file_.publish();
  return bytes;
}

}  // namespace geokos::io
