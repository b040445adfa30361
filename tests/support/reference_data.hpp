#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace geokos::test {

inline std::filesystem::path own_data() { return std::filesystem::path(GEOKOS_SOURCE_DIR) / "tests/data"; }

/// The cases that are not in the repository.
inline std::filesystem::path reference_data() {
  const char* const given = std::getenv("GEOKOS_REFERENCE_DATA");
  return given != nullptr ? given : GEOKOS_SOURCE_DIR "/../shared";
}

/// Whether a test must fail, and not skip, without those cases.
inline bool requires_reference_data() {
  const char* const given = std::getenv("GEOKOS_REQUIRE_REFERENCE_DATA");
  return given != nullptr && std::string_view(given) == "1";
}

}  // namespace geokos::test
