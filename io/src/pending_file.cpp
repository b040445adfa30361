#include "geokos/io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

namespace fs = std::filesystem;

std::array<std::atomic<const char*>, 16> temporaries{};

/// Locks need not reach other machines, so a temporary name tells which one it is from.
std::string name_prefix() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return concat(".geokos-", std::hex, static_cast<std::uint32_t>(std::hash<std::string_view>()(host.data())), '-');
}

/// A writer holds this from before its first byte until it ends, however it ends. It lies beyond all data.
struct flock sign_of_life() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = off_t{1} << 62, .l_len = 1, .l_pid = 0};
}

std::vector<fs::path> temporaries_in(const fs::path& folder, bool of_this_machine) {
  std::vector<fs::path> found;
  std::error_code error, ignored;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with(".geokos-") && name.ends_with(".partial") &&
        name.starts_with(name_prefix()) == of_this_machine && entry->is_regular_file(ignored))
      found.push_back(entry->path());
  }
  return found;
}

void remove_abandoned(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : temporaries_in(folder, true)) {
    if (fs::file_size(path, ignored) == 0) continue;
    const int file = ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) continue;
    if (auto lock = sign_of_life(); fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
      fs::remove(path, ignored);
    ::close(file);
  }
}

[[noreturn]] void refuse_to_write(const fs::path& path) {
  const bool users_choice = errno == EACCES || errno == EROFS || errno == EPERM || errno == ENOENT;
  throw Error(concat(path.string(), ": cannot be written: ", std::strerror(errno)),
              users_choice ? Error::Cause::input : Error::Cause::machine);
}

/// A rename fails for these two, and would do so only after all the work.
void require_replaceable(const fs::path& path, const fs::path& target, const struct stat& file) {
  struct statx about{};
  if (statx(AT_FDCWD, target.c_str(), 0, 0, &about) == 0 && (about.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)
    fail(path.string(), ": it is a mount point, which cannot be replaced; expected its folder to be mounted instead");
  struct stat folder{};
  const uid_t user = geteuid();
  if (::stat(target.parent_path().c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0 && user != 0 &&
      user != file.st_uid && user != folder.st_uid)
    fail(path.string(), ": it is another user's, in a folder where only its owner can replace it");
}

/// Some file systems cannot sync, which is no failure.
bool syncs(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOSYS; }

}  // namespace

PendingFile::PendingFile(const fs::path& path, std::size_t bytes) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path), error);  // through links, so that the rename keeps them
  if (error) fail(path.string(), ": cannot be written: ", error.message());
  const fs::path folder = target_.parent_path();
  if (!fs::is_directory(folder)) fail(path.string(), ": the folder ", folder.string(), " does not exist");
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) fail(path.string(), ": exists, and is not a regular file");
  if (replaces && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) refuse_to_write(path);
  if (replaces) require_replaceable(path, target_, old);
  remove_abandoned(folder);
  if (const auto space = fs::space(folder, error); !error && space.capacity > 0 && space.available < bytes) {
    fail_machine(path.string(), ": needs ", format_bytes(static_cast<double>(bytes)), ", but its file system has ",
                 format_bytes(static_cast<double>(space.available)), " free");
  }
  temporary_ = folder / concat(name_prefix(), std::hex, std::random_device()(), ".partial");
  descriptor_ = ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_to_write(path);
  if (replaces) fchmod(descriptor_, (old.st_mode & 0777U) | S_IRUSR | S_IWUSR);
  auto lock = sign_of_life();
  fcntl(descriptor_, F_OFD_SETLK, &lock);  // without locks, nothing is ever taken as abandoned
  enlist();
}

PendingFile::PendingFile(const fs::path& path, const fs::path& temporary)
    : target_(path), temporary_(temporary), descriptor_(::open(temporary.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0 && errno == ENOENT) fail(path.string(), ": its folder is not shared by all ranks");
  if (descriptor_ < 0) refuse_to_write(path);
  enlist();
}

void PendingFile::enlist() const {
  for (auto& slot : temporaries) {
    if (const char* empty = nullptr; slot.compare_exchange_strong(empty, temporary_.c_str())) break;
  }
}

PendingFile::~PendingFile() {
  ::unlink(temporary_.c_str());
  ::close(descriptor_);
  for (auto& slot : temporaries) {
    if (slot == temporary_.c_str()) slot = nullptr;
  }
}

void PendingFile::discard_all() {
  for (const auto& slot : temporaries) {
    if (const char* name = slot) ::unlink(name);
  }
}

std::vector<fs::path> PendingFile::of_other_machines(const fs::path& path) {
  std::error_code ignored;
  return temporaries_in(fs::weakly_canonical(fs::absolute(path), ignored).parent_path(), false);
}

void PendingFile::reserve(std::size_t bytes) const {
  fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));  // if it cannot, writing will tell
}

void PendingFile::write(std::string_view contents) const {
  std::ofstream file(temporary_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) fail_machine(target_.string(), ": writing failed (is the disk full?)");
}

void PendingFile::sync() {
  if (!syncs(descriptor_))
    fail_machine(target_.string(), ": writing failed (is the disk full?): ", std::strerror(errno));
  is_synced_ = true;
}

void PendingFile::publish() {
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) fail_machine(target_.string(), ": cannot be written: ", error.message());
  if (const int folder = is_synced_ ? ::open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC) : -1; folder >= 0) {
    fsync(folder);
    ::close(folder);
  }
}

FolderLock::FolderLock(const fs::path& folder) : path_(folder / ".lock") {
  descriptor_ = ::open(path_.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_to_write(folder);
  auto lock = sign_of_life();
  const bool is_held = fcntl(descriptor_, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES);
  struct stat about{};  // the last holder may have removed the file since it was opened here
  if (!is_held && fstat(descriptor_, &about) == 0 && about.st_nlink > 0) return;
  ::close(descriptor_);
  fail("the folder ", folder.string(), " is in use by another run; expected a folder for each run");
}

FolderLock::~FolderLock() {
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

}  // namespace geokos::io
