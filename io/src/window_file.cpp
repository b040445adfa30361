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

void WindowFile::require_size() const {
  std::error_code gone;  // then the mapping still holds the old contents
  if (const std::size_t size = std::filesystem::file_size(path_, gone); !gone && size < file_bytes_)
    fail(origin_, ": it has been cut to ", size, " bytes since it was opened; expected ", file_bytes_);
}

int WindowFile::advise(std::size_t place, std::size_t bytes, int advice) const {
  const std::size_t before = place % static_cast<std::size_t>(getpagesize());
  return madvise(memory_ + place - before, before + bytes, advice);
}

void WindowFile::populate(std::size_t window, std::size_t place, std::size_t bytes) const {
  constexpr int populate_read = 22;  // MADV_POPULATE_READ, which reports what would be a bus error; from Linux 5.14
  if (advise(place, bytes, populate_read) == 0) return;
  if (errno == EFAULT || errno == EIO) fail_machine(origin_, ": window ", window, " cannot be read");
  advise(place, bytes, MADV_WILLNEED);
}

void WindowFile::fetch(std::size_t window) const {
  require_size();
  populate(window, place_of(window), window_bytes_ + section_bytes(header_, header_.sections.front()));
  verify(window);
  if (window + 1 == header_.windows) verify(header_.windows);
}

void WindowFile::read_ahead(std::size_t window, std::string_view name, ItemRange cells) const {
  require_size();
  const Reals whole = section(window, name);
  const std::size_t size = whole.is_single ? sizeof(float) : sizeof(double);
  for (std::size_t first = cells.first; first < whole.size; first += header_.cells())
    advise(static_cast<const std::byte*>(whole.data) - memory_ + first * size, cells.count * size, MADV_WILLNEED);
}

void WindowFile::verify(std::size_t window) const {
  require_checksum(window, [&](const WindowSection& section) {
    return checksum({memory_ + place_of(window) + section.offset, section_bytes(header_, section)}, section.offset);
  });
}

void WindowFile::verify_in_pieces(std::size_t window) const {
  constexpr std::size_t longest = std::size_t{1} << 22U;
  require_size();
  require_checksum(window, [&](const WindowSection& section) {
    const std::size_t bytes = section_bytes(header_, section);
    const auto piece = [&](std::size_t n) {
      release(window);
      const std::size_t place = place_of(window) + section.offset + n * longest,
                        count = std::min(longest, bytes - n * longest);
      populate(window, place, count);
      return std::span(memory_ + place, count);
    };
    return checksum_of_pieces((bytes + longest - 1) / longest, piece, section.offset);
  });
  release(window);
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
