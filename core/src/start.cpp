// Starting Kokkos, whose environment variables count as defaults.

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>

#include "geokos/core/error.hpp"
#include "gpu/vendor.hpp"

namespace geokos {
namespace {

constexpr const char* threads_variable = "KOKKOS_NUM_THREADS";
// Only those that this version of Kokkos reads.
#if KOKKOS_VERSION >= 30700
constexpr std::array device_variables{"KOKKOS_DEVICE_ID", "KOKKOS_VISIBLE_DEVICES", "KOKKOS_MAP_DEVICE_ID_BY"};
#else
constexpr std::array device_variables{"KOKKOS_DEVICE_ID", "KOKKOS_NUM_DEVICES", "KOKKOS_RAND_DEVICES"};
#endif

/// Kokkos refuses a variable that differs from a setting, so the overruled ones are unset while it starts.
class HiddenVariables {
 public:
  HiddenVariables() = default;
  HiddenVariables(const HiddenVariables&) = delete;
  HiddenVariables& operator=(const HiddenVariables&) = delete;
  ~HiddenVariables() {
    for (const auto& [variable, value] : values_) setenv(variable.c_str(), value.c_str(), 1);
  }

  void hide(const char* variable) {
    const char* const value = std::getenv(variable);
    if (value == nullptr) return;
    values_.emplace(variable, value);
    unsetenv(variable);
  }

 private:
  std::map<std::string, std::string> values_;
};

/// While it lasts, standard output goes to standard error. Kokkos 3.4 warns on the first, which may be carrying JSON.
class OutputAsErrors {
 public:
  OutputAsErrors() {
    flush();
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  OutputAsErrors(const OutputAsErrors&) = delete;
  OutputAsErrors& operator=(const OutputAsErrors&) = delete;
  ~OutputAsErrors() {
    flush();
    dup2(output_, STDOUT_FILENO);
    close(output_);
  }

 private:
  static void flush() {
    std::cout.flush();
    std::fflush(stdout);
  }

  int output_ = dup(STDOUT_FILENO);
};

std::optional<int> number_in(const char* variable, int least, int most) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) return std::nullopt;
  const std::string text = value;
  int number = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < least || number > most)
    fail(variable, " is '", text, "'; expected a whole number from ", least, " to ", most);
  return number;
}

}  // namespace

std::optional<int> threads_in_kokkos_variable() { return number_in(threads_variable, 1, 512); }

bool compat::variables_choose_device() {
  return std::ranges::any_of(device_variables, [](const char* variable) { return std::getenv(variable) != nullptr; });
}

// Settings rather than argv: 3.4 throws on options that are not its own.
void compat::initialize(int threads, int device) {
  HiddenVariables overruled;
  overruled.hide(threads_variable);
  for (const char* variable : device_variables) {
    if (device >= 0 || !build_info().gpu) overruled.hide(variable);
  }
  if (const int devices = gpu::device_count(); devices > 0) {
    number_in("KOKKOS_DEVICE_ID", 0, devices - 1);
    for (const char* count : {"KOKKOS_NUM_DEVICES", "KOKKOS_RAND_DEVICES"}) {
      if (device < 0) number_in(count, 1, devices);
    }
  }
  const bool is_quiet = std::getenv("KOKKOS_DISABLE_WARNINGS") == nullptr;
  std::optional<OutputAsErrors> diverted;
  if (!is_quiet) diverted.emplace();
#if KOKKOS_VERSION >= 30700
  auto settings = Kokkos::InitializationSettings().set_num_threads(threads);
  if (is_quiet) settings.set_disable_warnings(true);
  if (device >= 0) settings.set_device_id(device);
#else
  Kokkos::InitArguments settings;
  settings.num_threads = threads;
  settings.device_id = device;
  settings.disable_warnings = is_quiet;
#endif
  Kokkos::initialize(settings);
}

}  // namespace geokos
