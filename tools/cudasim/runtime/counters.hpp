#pragma once
// Each thread leaves a trace of its basic blocks and addresses. When a warp has ended, the traces are replayed in
// step, as the card would issue them, which gives its requests and how many lanes took part.

#include <array>
#include <istream>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "abi.h"

namespace sim {

// The translator counts these in each basic block. They are totalled over lanes, and over warps.
// clang-format off: it does not settle on a layout for these lists
#define SIM_OPERATIONS(X)                                  \
  X(instructions) X(integer_div)                           \
  X(f64_add) X(f64_fma) X(f64_div) X(f64_sqrt) X(f64_other) \
  X(f32_add) X(f32_fma) X(f32_div) X(f32_sqrt) X(f32_other)
#define SIM_TOTALS(X)                                                               \
  X(launches) X(blocks) X(threads) X(warps) X(thread_barriers)                      \
  X(global_load_requests) X(global_load_bytes) X(global_load_sectors)               \
  X(global_store_requests) X(global_store_bytes) X(global_store_sectors)            \
  X(atomic_requests) X(ideal_sectors) X(distinct_sectors_read) X(distinct_sectors_written) \
  X(local_requests) X(local_bytes) X(local_sectors) X(shared_requests) X(shared_passes) \
  X(constant_requests) X(constant_passes) X(longest_warp_instructions) X(longest_warp_loads)
// clang-format on
#define SIM_NAME(name) name,
enum Operation : u8 { SIM_OPERATIONS(SIM_NAME) operation_count };
enum Total : u8 { SIM_TOTALS(SIM_NAME) total_count };
#undef SIM_NAME

struct KernelCounters {
  struct BasicBlock {
    u32 rank, rank_again;
    std::array<u32, operation_count> operations;
    std::vector<std::pair<std::string, u32>> origins;  // chains of source lines, each with its instructions
    u64 lanes, warps;                                  // how often it ran
  };
  std::vector<BasicBlock> basic_blocks;
  std::array<u64, total_count> totals{};
  std::vector<u64> wasted_sectors;          // for each site
  u32 block_threads = 0, shared_bytes = 0;  // of the last launch

  void add_block(std::istream& line);
};

inline constexpr u64 block_flag = 1ULL << 63;
inline constexpr int address_bits = 42;
inline u64 block_event(u32 block) { return block_flag | block; }
inline u64 access_event(u32 site, u64 address) { return u64{site} << address_bits | (address - SIM_ARENA); }

struct Launch;
struct Thread;
bool is_counting();
void count_launch(const Launch& launch);
void count_warp(std::span<Thread> warp);
/// Calls, copies and their bytes.
void count_host(const char* what, u64 amount = 1);
void write_counters();

}  // namespace sim
