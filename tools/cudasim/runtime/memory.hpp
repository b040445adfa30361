#pragma once
// Allocations. A device pointer leads to pages that the host cannot touch; the bytes are kept elsewhere.

#include <cstddef>
#include <map>
#include <string>

#include "abi.h"
#include "races.hpp"

namespace sim {

enum class Kind : u8 { device, constant, pinned, managed };

struct Allocation {
  u64 address;
  std::size_t size;
  Kind kind;
  bool freed = false;
  std::string name;  // of a module's variable; else empty until it is freed
  int device = 0;
  u8* bytes = nullptr;
  Cell* cells = nullptr;    // null if neither races nor uninitialised reads are looked for
  u32* last_use = nullptr;  // for the counters: the last launch to read, and to write, each sector

  [[nodiscard]] bool on_host() const { return kind == Kind::pinned || kind == Kind::managed; }
  [[nodiscard]] bool holds(u64 at, std::size_t count) const {
    return !freed && at - address <= size && count <= size - (at - address);
  }
};

inline constexpr int granule_bits = 20;
inline constexpr u64 arena_bytes = 1ULL << 42;
extern Allocation** allocation_of_granule;

/// The allocation at or near an address, even a freed one: addresses are never used twice. Null for the host's own.
inline Allocation* near(u64 address) {
  return address - SIM_ARENA < arena_bytes ? allocation_of_granule[(address - SIM_ARENA) >> granule_bits] : nullptr;
}
inline Allocation* near(const void* pointer) { return near(reinterpret_cast<u64>(pointer)); }

/// Parts of allocations that the program has forbidden to its next kernels: each one's end, and its start.
using Gaps = std::map<u64, u64>;
Gaps& gaps();

void reserve_arena();
/// Poisoned. Null if the card is full.
Allocation* allocate(std::size_t size, Kind kind);
void release(Allocation& allocation);
/// The driver keeps the largest stack so far for every thread that the card can hold. False if there is no room.
bool reserve_stacks(std::size_t bytes_each);
std::size_t device_bytes_in_use();
std::size_t peak_device_bytes();

/// Such as "8 bytes past the end of the device allocation 'x' of 800 bytes".
std::string describe(u64 address);

}  // namespace sim
