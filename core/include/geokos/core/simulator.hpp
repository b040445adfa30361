#pragma once
// What geokos tells the simulator of a GPU. On a card these do nothing.

#include <cstddef>

namespace geokos::simulator {

/// Makes a GPU's memory inaccessible, and accessible again.
void forbid(void* memory, std::size_t bytes);
void allow(void* memory, std::size_t bytes);

/// The kernels that are enqueued during its life can be counted apart from all others.
class TimedScope {
 public:
  TimedScope();
  ~TimedScope();
  TimedScope(const TimedScope&) = delete;
  TimedScope& operator=(const TimedScope&) = delete;
};

}  // namespace geokos::simulator
