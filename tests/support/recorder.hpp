#pragma once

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

}  // namespace geokos::test
