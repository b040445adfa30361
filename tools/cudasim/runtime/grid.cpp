#include "grid.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <span>

#include "card.hpp"
#include "report.hpp"

namespace sim {
namespace {

using Threads = std::span<Thread>;

auto& all_threads = *new std::array<Thread, card::threads_per_block>;
auto& shared_bytes = *new std::array<u8, 2 * card::shared_bytes_on_request>;
auto& shared_cells = *new std::array<Cell, 2 * card::shared_bytes_on_request / 4>;

/// The numbers below `count` in the order that the settings ask for, without a table of them.
class Sequence {
 public:
  explicit Sequence(u64 count) : count_(count) {
    static std::mt19937_64 random(settings().seed);
    if (settings().order == Order::reverse) first_ = step_ = count - 1;
    if (settings().order == Order::shuffle) {
      first_ = random() % count;
      do step_ = random() % count + 1;
      while (std::gcd(step_, count) != 1);
    }
  }
  u64 operator[](u64 i) const {
    return step_ == 1 && first_ == 0 ? i : (first_ + static_cast<__uint128_t>(i) * step_) % count_;
  }

 private:
  u64 count_, first_ = 0, step_ = 1;
};

void set_coordinates(u32* into, u64 number, const std::array<u32, 3>& extents) {
  into[0] = number % extents[0];
  into[1] = number / extents[0] % extents[1];
  into[2] = number / extents[0] / extents[1];
}

Threads warp_of(Threads threads, u32 rank) {
  const u32 first = rank / 32 * 32;
  return threads.subspan(first, std::min<std::size_t>(32, threads.size() - first));
}

template <class Test>
u32 lanes_where(Threads warp, const Test& test) {
  u32 mask = 0;
  for (const Thread& thread : warp) mask |= static_cast<u32>(test(thread)) << thread.rank % 32;
  return mask;
}

void thread_body(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  thread.kernel().entry(&thread);
  thread.wait(State::done);
}

void advance(Threads threads, Thread& thread) {
  if (thread.fiber == nullptr) {
    thread.fiber = Fiber::take(thread_body, &thread);
    thread.local = thread.fiber->local_memory();
  }
  thread.fiber->resume();
  if (thread.state != State::done) return;
  thread.fiber->give_back();
  if (thread.counting == 0) return;
  const Threads warp = warp_of(threads, thread.rank);
  if (lanes_where(warp, [](const Thread& t) { return t.state != State::done; }) == 0) count_warp(warp);
}

/// Shuffles, votes and __syncwarp go on when all the living lanes of their mask have come with that mask.
bool release_exchanges(Threads threads) {
  bool any = false;
  for (Thread& first : threads) {
    if (first.state != State::at_exchange) continue;
    const Threads warp = warp_of(threads, first.rank);
    const u32 mask = first.mask;
    const u32 living = lanes_where(warp, [](const Thread& t) { return t.state != State::done; });
    SimLanes lanes{lanes_where(warp, [&](const Thread& t) { return t.state == State::at_exchange && t.mask == mask; }),
                   {}};
    if (lanes.present != (mask & living)) continue;
    for (const Thread& thread : warp) lanes.value[thread.rank % 32] = thread.value;
    const u32 clock = first.sites[first.site].orders_memory ? tick() : 0;
    for (Thread& thread : warp) {
      if ((lanes.present >> thread.rank % 32 & 1) == 0) continue;
      thread.lanes = lanes;
      thread.warp_clock = std::max(thread.warp_clock, clock);
      thread.state = State::ready;
    }
    any = true;
  }
  return any;
}

/// The lanes that have come to the same instruction count as converged.
bool release_active_masks(Threads threads) {
  bool any = false;
  for (Thread& first : threads) {
    if (first.state != State::at_active_mask) continue;
    const Threads warp = warp_of(threads, first.rank);
    const u32 mask =
        lanes_where(warp, [&](const Thread& t) { return t.state == State::at_active_mask && t.site == first.site; });
    for (Thread& thread : warp) {
      if ((mask >> thread.rank % 32 & 1) == 0) continue;
      thread.value = mask;
      thread.state = State::ready;
    }
    any = true;
  }
  return any;
}

void release_barrier(Threads threads, Thread& first) {
  u32 votes = 0;
  for (const Thread& thread : threads) {
    if (thread.state == State::at_exchange) {
      fault("divergence", text("a lane waits for others that never come; its mask is ", hex(thread.mask),
                               where(thread, thread.site)));
    } else if (thread.state == State::done) {
      if (is_news(first, first.site, Check::barrier)) {
        report(Check::barrier,
               text("thread ", thread.rank, " has ended while others wait at a barrier", where(first, first.site)));
      }
    } else if (thread.site != first.site && first.state == State::at_barrier) {
      fault("divergence",
            text("threads wait at different barriers", where(first, first.site), where(thread, thread.site)));
    } else {
      votes += thread.value;
    }
  }
  now.barrier = tick();
  for (Thread& thread : threads) {
    if (thread.state == State::done) continue;
    thread.value = votes;
    thread.state = State::ready;
  }
}

void run_block(Threads threads) {
  const auto is_ready = [](const Thread& t) { return t.state == State::ready; };
  for (;;) {
    const Sequence order(threads.size());
    for (u64 i = 0; i < threads.size(); ++i) {
      if (is_ready(threads[order[i]])) advance(threads, threads[order[i]]);
    }
    const auto waiting = std::ranges::find_if(threads, [](const Thread& t) { return t.state != State::done; });
    if (waiting == threads.end()) return;
    if (release_exchanges(threads) || release_active_masks(threads) || std::ranges::any_of(threads, is_ready)) continue;
    release_barrier(threads, *waiting);
  }
}

/// Returns the bytes that the regions span.
u32 lay_out_shared(Block& block) {
  u32 end = 0;
  const auto add = [&](u32 size) {
    block.shared.push_back({size, &shared_bytes[end], keeps_cells() ? &shared_cells[end / 4] : nullptr});
    end += (size + 15) / 16 * 16;
  };
  add(block.launch->dynamic_shared_bytes);
  for (const SharedVariable& variable : block.launch->kernel->shared) add(variable.size);
  return end;
}

}  // namespace

void run_grid(const Launch& launch) {
  Kernel& kernel = *launch.kernel;
  Block block{&launch, {}};
  const u32 shared_size = lay_out_shared(block);
  const Threads threads(all_threads.data(), launch.block[0] * launch.block[1] * launch.block[2]);
  const bool counting = is_counting();
  for (u32 rank = 0; Thread & thread : threads) {
    set_coordinates(thread.tid, rank, launch.block);
    std::ranges::copy(launch.block, thread.ntid);
    std::ranges::copy(launch.grid, thread.nctaid);
    thread.rank = rank++;
    thread.counting = counting ? 1 : 0;
    thread.parameters = launch.parameters.data();
    thread.variables = kernel.variables.data();
    thread.block = &block;
    thread.sites = kernel.sites.data();
  }
  now.blocks_may_talk = kernel.has_fence;
  const u64 blocks = u64{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  if (counting) count_launch(launch);
  // Programs start with small kernels that ask about the card.
  if (settings().timed == Timed::survey && blocks > 1) return;
  const Sequence order(blocks);
  for (u64 i = 0; i < blocks; ++i) {
    now.block = now.barrier = tick();
    std::memset(shared_bytes.data(), settings().poison, shared_size);
    std::fill_n(shared_cells.data(), shared_size / 4, Cell{});
    u32 coordinates[3];
    set_coordinates(coordinates, order[i], launch.grid);
    for (Thread& thread : threads) {
      std::ranges::copy(coordinates, thread.ctaid);
      thread.fiber = nullptr;
      thread.local_end = first_local_address;
      thread.warp_clock = thread.polls = 0;
      thread.state = State::ready;
    }
    run_block(threads);
  }
}

std::string where(const Thread& thread, u32 site) {
  const auto triple = [](const u32* v) { return text("(", v[0], ",", v[1], ",", v[2], ")"); };
  return text("\n  kernel ", thread.kernel().name, "\n  thread ", triple(thread.tid), " of ", triple(thread.ntid),
              ", block ", triple(thread.ctaid), " of ", triple(thread.nctaid), "\n  ",
              thread.kernel().site_texts[site]);
}

bool is_news(Thread& thread, u32 site, Check check) {
  const u8 bit = 1 << static_cast<int>(check);
  return (std::exchange(thread.sites[site].reported, thread.sites[site].reported | bit) & bit) == 0;
}

}  // namespace sim
