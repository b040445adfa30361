// Kokkos's callbacks miss std::vector and std::string. This file must not go through nvcc, which would compile these
// operators for the device too.

#include <algorithm>
#include <cstdlib>
#include <new>

#include "recorder.hpp"

std::atomic<int> geokos::test::heap_blocks;

void* operator new(std::size_t bytes) {
  if (bytes >= geokos::test::smallest_counted_block) ++geokos::test::heap_blocks;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (bytes >= geokos::test::smallest_counted_block) ++geokos::test::heap_blocks;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}
__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
__attribute__((noinline)) void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
