#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace geokos::io {

/// A file that is written under a temporary name, and takes its own only when it is whole.
class PendingFile {
 public:
  /// Throws unless `path` can be written and its file system has room for `bytes`. Removes what killed programs of this
  /// machine have left in its folder.
  PendingFile(const std::filesystem::path& path, std::size_t bytes);
  /// Joins the one that another rank has made, so that either can remove it. Only that rank publishes it.
  PendingFile(const std::filesystem::path& path, const std::filesystem::path& temporary);
  /// Removes the temporary file, if it is still there.
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  /// Asks the file system for the room in one piece, which is then faster to write in any order.
  void reserve(std::size_t bytes) const;
  void write(std::string_view contents) const;
  /// Waits until the disk has what this machine wrote. `publish` then waits for the name too.
  void sync();
  void publish();

  /// Removes all temporary files. A signal handler may call it.
  static void discard_all();
  /// The temporary files of other machines in the folder of `path`. Only those machines can tell whether they are in
  /// use.
  static std::vector<std::filesystem::path> of_other_machines(const std::filesystem::path& path);

 private:
  void enlist() const;

  std::filesystem::path target_, temporary_;
  int descriptor_ = -1;
  bool is_synced_ = false;
};

/// Keeps other programs out of a folder while it lives, and however its program ends. It does nothing on a file system
/// without locks.
class FolderLock {
 public:
  /// Throws if another program holds the folder.
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace geokos::io
