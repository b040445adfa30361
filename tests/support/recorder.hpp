#pragma once

#include <gtest/gtest.h>

#include <atomic>

namespace geokos::test {

extern std::atomic<int> heap_blocks;
extern const std::size_t smallest_counted_block;

/// Counts what happens during its life, on any thread. One at a time.
class Recorder {
 public:
  struct Counts {
    int views, heap_blocks, global_fences;
  };

  Recorder();
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  [[nodiscard]] static Counts counts();
};

/// The first run is not counted, because the first launch of each kernel keeps its label.
void expect_no_allocation_or_global_fence(const auto& run) {
  run();
  const Recorder recorder;
  run();
  const Recorder::Counts counts = Recorder::counts();
  EXPECT_EQ(counts.views, 0);
  EXPECT_EQ(counts.heap_blocks, 0);
  EXPECT_EQ(counts.global_fences, 0);
}

}  // namespace geokos::test
