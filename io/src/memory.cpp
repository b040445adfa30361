#include "geokos/io/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

double leading_number(const std::string& text, double otherwise) {
  return parse_number(text.substr(0, text.find(' '))).value_or(otherwise);
}

}  // namespace

std::string system_entry(const char* path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

double control_group_limit(const std::filesystem::path& root) {
  const std::filesystem::path mount = root / "sys/fs/cgroup";
  double least = leading_number(system_entry((mount / "memory.max").c_str()), HUGE_VAL);
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "number:controllers:path", and version 2 names no controllers.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), "memory") == 0) continue;
    std::filesystem::path folder = mount / controllers;
    for (const std::filesystem::path& step : std::filesystem::path("." + path)) {
      folder /= step;
      const auto limit = folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes");
      least = std::min(least, leading_number(system_entry(limit.c_str()), HUGE_VAL));
    }
  }
  return least;
}

std::size_t available_memory_bytes() {
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const auto kilobytes = [](const char* path, const char* label, double otherwise) {
    return 1024 * leading_number(system_entry(path, label), otherwise / 1024);
  };
  double bytes = std::min(kilobytes("/proc/meminfo", "MemAvailable", physical),
                          control_group_limit() - kilobytes("/proc/self/status", "VmRSS", 0));
  for (const auto& [resource, in_use] : {std::pair{RLIMIT_AS, "VmSize"}, {RLIMIT_DATA, "VmData"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - kilobytes("/proc/self/status", in_use, 0));
  }
  return static_cast<std::size_t>(std::max(bytes, 0.0));
}

// Not getrusage, whose peak starts at that of the process that started this one.
std::size_t peak_memory_bytes() {
  return static_cast<std::size_t>(1024 * leading_number(system_entry("/proc/self/status", "VmHWM"), 0));
}

void require_memory(double bytes, const std::string& what) {
  if (bytes < 1e6) return;  // asking would cost more
  const auto available = static_cast<double>(available_memory_bytes());
  if (bytes > available)
    fail_machine(what, " needs ", format_bytes(bytes), " of memory, but ", format_bytes(available), " is available");
}

}  // namespace geokos::io
