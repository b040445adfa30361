// Fields, the workspace, and batches streaming through it.

#include <numeric>

#include "geokos/core/batching.hpp"
#include "geokos/core/launch.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"

namespace geokos::test {
namespace {

template <class Exec>
struct Square {
  Field<const double*, Exec> input;
  Field<double*, Exec> scratch, output;
  KOKKOS_FUNCTION void operator()(int i) const {
    scratch(i) = input(i);
    output(i) = scratch(i) * input(i);
  }
};

GEOKOS_KERNEL_SUITE(Memory, EveryBackend);

TYPED_TEST(Memory, ThisBuildDoesNotContract) { EXPECT_FALSE(warn_of_contraction()); }

TYPED_TEST(Memory, PaddedFieldKeepsItsLeadingDimension) {
  using Exec = typename TypeParam::Exec;
  std::vector<double> memory(std::size_t{8} * 3 * 2);
  const auto field = padded_field<double***, Exec>(memory.data(), 5, 8, 3, 2);
  EXPECT_EQ(field.extent(0), 5U);
  EXPECT_EQ(field.stride(1), 8U);
  EXPECT_EQ(field.stride(2), 24U);
  EXPECT_ERROR((padded_field<double**, Exec>(memory.data(), 9, 8, 3)), "9 columns exceed the leading dimension 8");
}

TYPED_TEST(Memory, FramesHandOutAlignedDisjointScratchAndTakeItBack) {
  using Exec = typename TypeParam::Exec;
  using Frame = typename Workspace<Exec>::Frame;
  const std::size_t bytes = footprint<char>(3) + footprint<double>(70);
  Workspace<Exec> workspace(Exec(), bytes);
  Frame outer(workspace);
  const char* const first = outer.template take<char*>("first", 3).data();
  const double* second = nullptr;
  {
    Frame inner(workspace);
    second = inner.template take<double**>("second", 10, 7).data();
    EXPECT_ERROR(inner.template take<char*>("third", 1), "third needs");
  }
  EXPECT_GT(static_cast<const void*>(second), static_cast<const void*>(first + 3));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(second) % 256, 0U);
  EXPECT_EQ(Frame(workspace).template take<double*>("again", 70).data(), second);
  EXPECT_EQ(workspace.peak_bytes(), bytes);
}

#ifdef __SANITIZE_ADDRESS__
TEST(MemoryDeathTest, SanitizedBuildSeesOverrunsWithinTheWorkspace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Workspace<Kokkos::Serial> workspace(Kokkos::Serial(), 4096);
  Workspace<Kokkos::Serial>::Frame frame(workspace);
  const auto field = frame.take<double*>("field", 32);
  EXPECT_DEATH(*static_cast<volatile double*>(field.data() + 32) = 1, "use-after-poison");
  EXPECT_DEATH([&]() noexcept { field(32) = 1; }(), "bounds");  // Kokkos 3.4 throws where later ones abort
}
#endif

template <class Exec>
std::vector<double> squares_in_batches(ItemRange items, std::size_t batch_items, int streams, bool staged) {
  std::vector<double> results;
  const BatchPlan plan{.items = items,
                       .batch_items = batch_items,
                       .input_bytes = batch_items * sizeof(double),
                       .output_bytes = batch_items * sizeof(double),
                       .streams = streams,
                       .staged = staged,
                       .fill =
                           [](ItemRange batch, std::byte* input) {
                             auto* values = reinterpret_cast<double*>(input);
                             std::iota(values, values + batch.count, batch.first);
                           },
                       .drain =
                           [&](ItemRange batch, const std::byte* output) {
                             EXPECT_EQ(batch.first, items.first + results.size());
                             const auto* values = reinterpret_cast<const double*>(output);
                             results.insert(results.end(), values, values + batch.count);
                           }};
  const auto compute = [](const Exec& exec, ItemRange batch, std::byte* input, std::byte* output,
                          Workspace<Exec>& workspace) {
    typename Workspace<Exec>::Frame frame(workspace);
    const Square<Exec> kernel{Field<const double*, Exec>(reinterpret_cast<double*>(input), batch.count),
                              frame.template take<double*>("scratch", batch.count),
                              Field<double*, Exec>(reinterpret_cast<double*>(output), batch.count)};
    for_each_item("test", exec, static_cast<int>(batch.count), kernel);
  };
  run_batches<Exec>(plan, footprint<double>(batch_items), compute);
  return results;
}

TYPED_TEST(Memory, BatchesArriveWholeAndInOrder) {
  using Exec = typename TypeParam::Exec;
  for (const std::size_t count : {0, 1, 100}) {
    std::vector<double> expected;
    for (std::size_t i = 5; i < 5 + count; ++i) expected.push_back(static_cast<double>(i * i));
    for (const std::size_t batch : {1, 7, 100, 128}) {
      for (const int streams : {1, 2, 3}) {
        EXPECT_EQ(squares_in_batches<Exec>({5, count}, batch, streams, false), expected);
        EXPECT_EQ(squares_in_batches<Exec>({5, count}, batch, streams, true), expected);
      }
    }
  }
  EXPECT_ERROR(squares_in_batches<Exec>({0, 1}, 0, 1, false), "expected at least 1");
}

}  // namespace
}  // namespace geokos::test
