#pragma once
// All calls to ecCodes: a file's fields one after another, and the keys of each.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

struct grib_handle;

namespace geokos::io {

/// One field of a message. Its errors do not name the file.
class GribField {
 public:
  explicit GribField(grib_handle* handle);

  /// Empty if the key is absent or ecCodes does not know its value.
  [[nodiscard]] std::string text(const char* key) const;
  /// Zero if the key is absent.
  [[nodiscard]] long integer(const char* key) const;
  /// Zero if the key is absent.
  [[nodiscard]] double number(const char* key) const;
  /// Empty if the key is absent.
  [[nodiscard]] std::vector<double> numbers(const char* key) const;
  /// Decodes them, with NaN for those that are missing.
  [[nodiscard]] std::vector<double> values() const;

 private:
  std::unique_ptr<grib_handle, int (*)(grib_handle*)> handle_;
};

/// Only one is open at a time, since ecCodes keeps a file's state in a list that all threads share.
class GribFile {
 public:
  /// `offset` is the byte at which a message begins.
  explicit GribFile(const std::filesystem::path& path, long offset = 0);
  GribFile(const GribFile&) = delete;
  GribFile& operator=(const GribFile&) = delete;
  ~GribFile();

  /// Nothing at the file's end. A message of edition 2 may hold several fields.
  std::optional<GribField> next();

 private:
  std::unique_lock<std::mutex> lock_;
  std::FILE* file_;
};

}  // namespace geokos::io
