#include <gtest/gtest.h>

#include <optional>

#include "geokos/core/backend.hpp"

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  constexpr int threads = 3;  // an odd number, so that work does not divide evenly
  constexpr int skipped = 77;
  std::optional<geokos::Runtime> runtime;
  if (geokos::why_unavailable(geokos::Backend::serial).empty()) runtime.emplace(threads);
  const int failed = RUN_ALL_TESTS();
  return failed != 0 || runtime ? failed : skipped;
}
