#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>

#include "geokos/core/backend.hpp"
#include "world.hpp"

namespace {
geokos::Ranks all_ranks;

int setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoi(text);
}
}  // namespace

const geokos::Ranks& geokos::test::world() { return all_ranks; }

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  constexpr int skipped = 77;
  const geokos::MpiSession mpi;
  all_ranks = mpi.ranks();
  if (all_ranks.size() != setting("GEOKOS_TEST_RANKS", all_ranks.size())) return 1;
  const int threads = setting("GEOKOS_TEST_THREADS", 3);  // an odd number, so that work does not divide evenly
  std::optional<geokos::Runtime> runtime;
  if (geokos::why_unavailable(geokos::Backend::serial).empty()) runtime.emplace(threads, all_ranks.rank_on_node());
  const int failed = RUN_ALL_TESTS();
  const bool requires_gpu = setting("GEOKOS_REQUIRE_GPU", 0) != 0;
  // A filter that matches nothing is a mistake, but for that of a GPU's tests, which some programs lack.
  if (runtime && !requires_gpu && !::testing::GTEST_FLAG(list_tests) &&
      ::testing::UnitTest::GetInstance()->test_to_run_count() == 0)
    return 1;
  if (requires_gpu && !(runtime && geokos::build_info().gpu)) return 1;
  return failed != 0 || runtime ? failed : skipped;
}
