#include "fiber.hpp"

#include <sys/mman.h>

#include <utility>

#include "card.hpp"
#include "report.hpp"

extern "C" void cudasim_switch(void** save, void* restore);
extern "C" void cudasim_begin();

asm(R"(
  .text
cudasim_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
cudasim_begin:
  mov %r15, %rdi
  call *%r14
  ud2
)");

namespace sim {
namespace {

constexpr std::size_t guard_at = card::local_bytes + card::local_bytes / 4;
constexpr std::size_t fiber_bytes = guard_at + (2 << 20);
Fiber* spare = nullptr;

}  // namespace

Fiber::Fiber() {
  void* const memory =
      mmap(nullptr, fiber_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fault("simulator", "the host has no memory for a thread's stack");
  memory_ = static_cast<u8*>(memory);
  mprotect(memory_ + guard_at, 4096, PROT_NONE);
}

Fiber* Fiber::take(void (*body)(void*), void* argument) {
  Fiber* const fiber = spare != nullptr ? std::exchange(spare, spare->next_spare_) : new Fiber;
  void** const frame = reinterpret_cast<void**>(fiber->memory_ + fiber_bytes) - 7;  // what cudasim_switch pops
  frame[0] = argument;
  frame[1] = reinterpret_cast<void*>(body);
  frame[6] = reinterpret_cast<void*>(cudasim_begin);
  fiber->own_stack_ = static_cast<void*>(frame);
  return fiber;
}

void Fiber::give_back() { next_spare_ = std::exchange(spare, this); }
void Fiber::resume() { cudasim_switch(&callers_stack_, own_stack_); }
void Fiber::suspend() { cudasim_switch(&own_stack_, callers_stack_); }

}  // namespace sim
