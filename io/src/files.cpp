#include "geokos/io/files.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "geokos/core/error.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::io {

namespace fs = std::filesystem;

namespace {

std::string from_utf16(std::string bytes, const fs::path& path) {
  std::string text(2 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);
  }
  if (unread > 0)
    fail(path.string(), ": its UTF-16 cannot be read at byte ", bytes.size() - unread, "; save it as UTF-8");
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string read_start(const fs::path& path, std::size_t most_bytes) {
  std::error_code error;
  if (!fs::exists(path, error)) fail(path.string(), ": ", error ? error.message() : "no such file");
  if (!fs::is_regular_file(path)) fail(path.string(), ": this is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path.string(), ": cannot be read: ", std::strerror(errno));
  const std::size_t size = std::min<std::size_t>(most_bytes, fs::file_size(path));
  require_memory(3 * static_cast<double>(size), path.string());  // with what is made of it
  std::string bytes(size, '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    fail_machine(path.string(), ": reading failed");
  return bytes;
}

std::string read_text(const fs::path& path, std::size_t most_bytes) {
  if (std::error_code missing; fs::file_size(path, missing) > most_bytes && !missing)
    fail(path.string(), ": over ", format_bytes(static_cast<double>(most_bytes)), " is too large for a text file");
  if (const auto format = fs::is_regular_file(path) ? foreign_format(path) : std::nullopt)
    fail(path.string(), ": this is ", *format, ", which cannot serve here", advice_on_format(path));
  std::string text = read_start(path, most_bytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return from_utf16(std::move(text), path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace geokos::io
