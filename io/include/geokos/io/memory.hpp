#pragma once
// The memory that the process has to work with, so that sizes can be checked before they are allocated.

#include <filesystem>
#include <string>

namespace geokos::io {

/// What can still be allocated, under the system's, the container's and the process's limits.
std::size_t available_memory_bytes();
std::size_t peak_memory_bytes();
/// The least limit of the process's control groups and of those above them, in either version; infinite for none.
double control_group_limit(const std::filesystem::path& root = "/");

/// Throws, with the size, unless that much is available.
void require_memory(double bytes, const std::string& what);

/// Of a file such as /proc/meminfo: the rest of the first line that begins with `label`, after any colon.
std::string system_entry(const char* path, std::string_view label = "");

}  // namespace geokos::io
