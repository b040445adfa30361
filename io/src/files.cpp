#include "geokos/io/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "geokos/core/error.hpp"

namespace geokos::io {

namespace fs = std::filesystem;

std::string read_start(const fs::path& path, std::size_t most_bytes) {
  std::error_code error;
  if (!fs::exists(path, error)) fail(path.string(), ": ", error ? error.message() : "no such file");
  if (!fs::is_regular_file(path)) fail(path.string(), ": this is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path.string(), ": cannot be read: ", std::strerror(errno));
  std::string bytes(std::min<std::size_t>(most_bytes, fs::file_size(path)), '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    fail_machine(path.string(), ": reading failed");
  return bytes;
}

std::string read_text(const fs::path& path, std::size_t most_bytes) {
  if (std::error_code missing; fs::file_size(path, missing) > most_bytes && !missing)
    fail(path.string(), ": over ", format_bytes(static_cast<double>(most_bytes)), " is too large for a text file");
  std::string text = read_start(path, most_bytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail(path.string(), ": the text is UTF-16; save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

bool is_hdf5_or_netcdf(const fs::path& path) {
  const std::string start = read_start(path, 8192);
  // An HDF5 file may begin with a user block whose size is a power of two.
  for (std::size_t offset = 0; offset < start.size(); offset = std::max<std::size_t>(2 * offset, 512)) {
    if (start.compare(offset, 4, "\x89HDF") == 0) return true;
  }
  return start.starts_with("CDF\x01") || start.starts_with("CDF\x02") || start.starts_with("CDF\x05");
}

PendingFile::PendingFile(const fs::path& path, std::size_t bytes) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path), error);  // through links, so that the rename keeps them
  if (error) fail(path.string(), ": cannot be written: ", error.message());
  const fs::path folder = target_.parent_path();
  if (!fs::is_directory(folder)) fail(path.string(), ": the folder ", folder.string(), " does not exist");
  if (fs::exists(target_) && !fs::is_regular_file(target_)) fail(path.string(), ": exists, and is not a regular file");
  if (const auto space = fs::space(folder, error); !error && space.available < bytes) {
    fail_machine(path.string(), ": needs ", format_bytes(static_cast<double>(bytes)), ", but its file system has ",
                 format_bytes(static_cast<double>(space.available)), " free");
  }
  temporary_ = folder / concat(".geokos-", std::hex, std::random_device()(), ".partial");
  const int file = ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0666);
  if (file < 0) {
    const bool users_choice = errno == EACCES || errno == EROFS || errno == EPERM || errno == ENOENT;
    throw Error(concat(path.string(), ": cannot be written: ", std::strerror(errno)),
                users_choice ? Error::Cause::input : Error::Cause::machine);
  }
  ::close(file);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void PendingFile::write(std::string_view contents) const {
  std::ofstream file(temporary_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) fail_machine(target_.string(), ": writing failed (is the disk full?)");
}

void PendingFile::publish() {
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) fail_machine(target_.string(), ": cannot be written: ", error.message());
}

}  // namespace geokos::io
