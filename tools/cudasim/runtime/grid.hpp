#pragma once
// Runs a grid: one block at a time, and each of its threads until it has to wait.

#include <array>
#include <vector>

#include "fiber.hpp"
#include "module.hpp"
#include "settings.hpp"

namespace sim {

struct Launch {
  Kernel* kernel;
  std::array<u32, 3> grid, block;
  u32 dynamic_shared_bytes;
  std::vector<u8> parameters;
  int device;
  Gaps gaps;  // as they were at the launch
};

enum class State : u8 { ready, at_barrier, at_exchange, at_active_mask, done };

struct SharedRegion {
  u32 size;
  u8* bytes;
  Cell* cells;
};

/// What the threads of the running block have in common.
struct Block {
  const Launch* launch;
  std::vector<SharedRegion> shared;
};

inline constexpr u32 first_local_address = 256;

struct Thread : SimThread {
  Block* block;
  Site* sites;
  Fiber* fiber;
  u8* local;
  u32 local_end;
  u32 warp_clock;
  u32 polls;
  State state;
  u32 site, mask;  // of the wait
  u64 value;
  SimLanes lanes;
  std::vector<u64> trace;

  void wait(State reason) {
    state = reason;
    fiber->suspend();
  }
  [[nodiscard]] Kernel& kernel() const { return *block->launch->kernel; }
};

inline Thread& thread_of(SimThread* t) { return *static_cast<Thread*>(t); }

void run_grid(const Launch& launch);

/// Lines that name the kernel, the thread and the instruction.
std::string where(const Thread& thread, u32 site);
/// Whether this is the first time that the check has failed at the site.
bool is_news(Thread& thread, u32 site, Check check);

}  // namespace sim
