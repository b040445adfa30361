// The manual's cost model against what MPI is really asked to do, seen through its profiling interface.

#include <mpi.h>

#include "harness.hpp"
#include "support/backends.hpp"
#include "support/world.hpp"

namespace {
struct Counts {
  std::size_t exchanges, messages, bytes, reductions, reduced_numbers;
} counts;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int MPI_Alltoallv(const void* sent, const int* sent_counts, const int* sent_offsets, MPI_Datatype sent_type,
                             void* received, const int* received_counts, const int* received_offsets,
                             MPI_Datatype received_type, MPI_Comm communicator) {
  int size = 0, own = 0, bytes = 0;
  PMPI_Comm_size(communicator, &size);
  PMPI_Comm_rank(communicator, &own);
  PMPI_Type_size(sent_type, &bytes);
  ++counts.exchanges;
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own || sent_counts[rank] == 0) continue;
    ++counts.messages;
    counts.bytes += std::size_t{1} * sent_counts[rank] * bytes;
  }
  return PMPI_Alltoallv(sent, sent_counts, sent_offsets, sent_type, received, received_counts, received_offsets,
                        received_type, communicator);
}

extern "C" int MPI_Allreduce(const void* sent, void* received, int count, MPI_Datatype type, MPI_Op operation,
                             MPI_Comm communicator) {
  ++counts.reductions;
  counts.reduced_numbers += count;
  return PMPI_Allreduce(sent, received, count, type, operation, communicator);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace geokos::test {
namespace {

using TdmaRanksTraffic = KernelTest<void>;

TEST_F(TdmaRanksTraffic, FollowsTheCostModel) {
  const std::size_t ranks = world().size();
  Random random(1);
  for (const std::size_t systems : {1200, 1001}) {
    for (const std::size_t rows : {2, 50}) {
      const bool single = rows == 2;
      const auto prepared = prepare(Kokkos::Serial(), random_case(random, {systems, 1}, rows, true, 0),
                                    {.single_precision = single, .ranks = world()});
      counts = {};
      prepared->run();
      const Counts seen = counts;
      EXPECT_EQ(seen.exchanges, ranks > 1 ? 2U : 0U);
      EXPECT_EQ(seen.messages, 2 * (ranks - 1));
      EXPECT_EQ(seen.bytes, 10 * (single ? 4 : 8) * ((systems + ranks - 1) / ranks) * (ranks - 1));
      EXPECT_EQ(seen.reductions, ranks > 1 ? 6U : 0U);
      EXPECT_EQ(seen.reduced_numbers, seen.reductions);
      EXPECT_EQ(prepared->result().traffic.messages, seen.messages);
      EXPECT_EQ(prepared->result().traffic.bytes, seen.bytes);
    }
  }
}

TEST_F(TdmaRanksTraffic, StaysWithinItsOwnCommunicator) {
  if (world().size() == 1) GTEST_SKIP() << "there is one rank";
  const int colour = world().rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, -world().rank(), &half);
  const Ranks ranks(MPI_Comm_c2f(half));
  Random random(colour);
  for (int solves = 0; solves <= colour; ++solves) {
    const Case given = random_case(random, {9U + colour, 2}, 30, colour == 0);
    const auto solve_part = [&](const Case& part) { return solve<SerialCpu>(part, {.ranks = ranks}); };
    EXPECT_TRUE(is_right(given, solve_cut(given, even_cuts(given.rows, ranks.size()), ranks, solve_part), 0x1p-53));
  }
  MPI_Comm_free(&half);
}

}  // namespace
}  // namespace geokos::test
