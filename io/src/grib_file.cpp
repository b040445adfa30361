#include "grib_file.hpp"

#include <eccodes.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <utility>

#include "geokos/core/error.hpp"
#include "geokos/io/grib.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

std::mutex eccodes_mutex;
thread_local std::string eccodes_complaint;

[[noreturn]] void refuse_damaged_message(const char* reason) {
  fail("a message is damaged; ecCodes says ", quote(trim(reason)));
}

/// Keeps ecCodes from printing, and from aborting the process on a damaged message.
void set_up_eccodes() {
  codes_context* context = codes_context_get_default();
  codes_grib_multi_support_on(context);
  codes_set_codes_assertion_failed_proc(refuse_damaged_message);
  codes_context_set_logging_proc(context, [](const codes_context* /*context*/, int level, const char* text) {
    if (level == CODES_LOG_FATAL) refuse_damaged_message(text);
    if (level == CODES_LOG_ERROR && eccodes_complaint.empty()) eccodes_complaint = text;
  });
}

void check_eccodes(int code, std::string_view what) {
  const std::string complaint = std::exchange(eccodes_complaint, "");
  if (code == CODES_SUCCESS) return;
  fail("cannot read ", what, ": ", codes_get_error_message(code), complaint.empty() ? "" : "; ", trim(complaint));
}

}  // namespace

GribField::GribField(grib_handle* handle) : handle_(handle, codes_handle_delete) {}

std::string GribField::text(const char* key) const {
  std::array<char, 1024> letters{};
  std::size_t length = letters.size();
  if (codes_get_string(handle_.get(), key, letters.data(), &length) != CODES_SUCCESS) return "";
  const std::string found = letters.data();
  return found == "unknown" || found == "~" ? "" : found;
}

long GribField::integer(const char* key) const {
  long value = 0;
  return codes_get_long(handle_.get(), key, &value) == CODES_SUCCESS ? value : 0;
}

double GribField::number(const char* key) const {
  double value = 0;
  return codes_get_double(handle_.get(), key, &value) == CODES_SUCCESS ? value : 0;
}

std::vector<double> GribField::numbers(const char* key) const {
  if (codes_is_defined(handle_.get(), key) == 0) return {};
  const std::string what = concat("the key '", key, "'");
  std::size_t count = 0;
  check_eccodes(codes_get_size(handle_.get(), key, &count), what);
  constexpr std::size_t worth_checking = 1U << 24U;
  if (count > worth_checking) require_memory(2.0 * sizeof(double) * static_cast<double>(count), what);
  std::vector<double> found(count);
  if (count > 0) check_eccodes(codes_get_double_array(handle_.get(), key, found.data(), &count), what);
  found.resize(count);
  return found;
}

std::vector<double> GribField::values() const {
  constexpr double missing = -1e100;  // ecCodes' own 9999 can be a height or a pressure
  check_eccodes(codes_set_double(handle_.get(), "missingValue", missing), "the missing values");
  std::vector<double> decoded = numbers("values");
  std::ranges::replace(decoded, missing, double{NAN});
  return decoded;
}

GribFile::GribFile(const std::filesystem::path& path, long offset)
    : lock_(eccodes_mutex), file_(std::fopen(path.c_str(), "rb")) {
  if (file_ == nullptr) fail("cannot be read: ", std::strerror(errno));
  std::fseek(file_, offset, SEEK_SET);
  set_up_eccodes();
}

GribFile::~GribFile() { std::fclose(file_); }

std::optional<GribField> GribFile::next() {
  const long position = std::ftell(file_);
  int code = CODES_SUCCESS;
  if (codes_handle* handle = codes_handle_new_from_file(nullptr, file_, PRODUCT_GRIB, &code)) return GribField(handle);
  if (code != CODES_SUCCESS) codes_grib_multi_support_reset_file(nullptr, file_);
  if (code == CODES_PREMATURE_END_OF_FILE)
    fail("the file is truncated: it ends within the message after byte ", position, "; download or copy it again");
  check_eccodes(code, concat("the message after byte ", position));
  return std::nullopt;
}

std::string grib_library() {
  const long version = codes_get_api_version();
  return concat(version / 10'000, ".", version / 100 % 100, ".", version % 100);
}

}  // namespace geokos::io
