// What a kernel calls besides memory: waits, printing, traps and directed rounding.

#include <cfenv>
#include <cmath>
#include <cstring>

#include "access.hpp"
#include "report.hpp"

using namespace sim;

namespace {

template <class T>
T value_at(const u8* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

std::string string_at(Thread& thread, u64 address, u32 site) {
  std::string found;
  while (const char c = static_cast<char>(*peek(thread, address++, 1, site))) found += c;
  return found;
}

template <class T>
T next_argument(Thread& thread, u64& address, u32 site) {
  address = (address + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
  return value_at<T>(peek(thread, address - sizeof(T), sizeof(T), site));
}

template <class Compute>
auto with_rounding(int mode, const Compute& compute) {
  const int before = std::fegetround();
  std::fesetround(mode == 'z' ? FE_TOWARDZERO : mode == 'm' ? FE_DOWNWARD : FE_UPWARD);
  const volatile auto result = compute();
  std::fesetround(before);
  return result;
}

template <class T>
T rounded(int operation, int mode, volatile T& a, T b, T c) {
  return with_rounding(mode, [&]() -> T {
    switch (operation) {
      case SIM_ADD: return a + b;
      case SIM_SUB: return a - b;
      case SIM_MUL: return a * b;
      case SIM_DIV: return a / b;
      case SIM_FMA: return std::fma(T{a}, b, c);
      default: return std::sqrt(T{a});
    }
  });
}

template <class T>
T narrowed(int mode, volatile long double& value) {
  return with_rounding(mode, [&] { return static_cast<T>(value); });
}

}  // namespace

u32 sim_barrier(SimThread* t, u32 vote, u32 site) {
  Thread& thread = thread_of(t);
  thread.site = site;
  thread.value = vote;
  thread.kernel().counters.totals[thread_barriers] += thread.counting;
  thread.wait(State::at_barrier);
  return thread.value;
}

const SimLanes* sim_exchange(SimThread* t, u32 mask, u64 value, u32 site) {
  Thread& thread = thread_of(t);
  if ((mask >> thread.rank % 32 & 1) == 0)
    fault("divergence", text("the mask ", hex(mask), " lacks the calling lane", where(thread, site)));
  thread.site = site;
  thread.mask = mask;
  thread.value = value;
  thread.wait(State::at_exchange);
  return &thread.lanes;
}

u64 sim_shuffle(SimThread* t, int mode, u32 value, u32 lane, u32 limits, u32 mask, u32 site) {
  const SimLanes& lanes = *sim_exchange(t, mask, value, site);
  const int own = t->rank % 32, step = lane & 31, segment = limits >> 8 & 31;
  const int limit = (own & segment) | (limits & 31 & ~segment);
  const int wanted = mode == 'u'   ? own - step
                     : mode == 'd' ? own + step
                     : mode == 'b' ? own ^ step
                                   : (own & segment) | (step & ~segment);
  const bool in_range = mode == 'u' ? wanted >= limit : wanted <= limit;
  const int source = in_range ? wanted : own;
  const u32 found = (lanes.present >> source & 1) != 0 ? lanes.value[source] : settings().poison * 0x01010101U;
  return u64{in_range} << 32 | found;
}

u32 sim_active_mask(SimThread* t, u32 site) {
  thread_of(t).site = site;
  thread_of(t).wait(State::at_active_mask);
  return thread_of(t).value;
}

void sim_exit(SimThread* t) { thread_of(t).wait(State::done); }

void sim_block(SimThread* t, u32 block) { thread_of(t).trace.push_back(block_event(block)); }

void sim_trap(SimThread* t, u32 site) { fault("trap", "the kernel aborts" + where(thread_of(t), site)); }

void sim_unsupported(SimThread* t, u32 site) {
  fault("unsupported", "the simulator does not implement this instruction" + where(thread_of(t), site));
}

void sim_divided_by_zero(SimThread* t, u32 site) {
  if (!is_news(thread_of(t), site, Check::division)) return;
  report(Check::division, "an integer is divided by zero, which gives any value" + where(thread_of(t), site));
}

void sim_assert(SimThread* t, u32 site, const u8* message, const u8* file, const u8* line) {
  Thread& thread = thread_of(t);
  fault("trap", text(string_at(thread, value_at<u64>(file), site), ":", value_at<u32>(line),
                     ": assertion failed: ", string_at(thread, value_at<u64>(message), site), where(thread, site)));
}

void sim_printf(SimThread* t, u32 site, u8* result, const u8* format_pointer, const u8* arguments) {
  Thread& thread = thread_of(t);
  const std::string format = string_at(thread, value_at<u64>(format_pointer), site);
  u64 next = value_at<u64>(arguments);
  int count = 0;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%' || format[at + 1] == '%') {
      std::putchar(format[at += format[at] == '%' ? 1 : 0]);
      continue;
    }
    const std::size_t end = format.find_first_of("cdiouxXpeEfFgGaAs*", at);
    if (end == std::string::npos || format[end] == '*') sim_unsupported(t, site);
    const std::string one = format.substr(at, end + 1 - at);
    if (format[end] == 's') {
      std::printf(one.c_str(), string_at(thread, next_argument<u64>(thread, next, site), site).c_str());
    } else if (std::strchr("eEfFgGaA", format[end]) != nullptr) {
      std::printf(one.c_str(), next_argument<double>(thread, next, site));
    } else if (one.find_first_of("lpz") != std::string::npos) {
      std::printf(one.c_str(), next_argument<u64>(thread, next, site));
    } else {
      std::printf(one.c_str(), next_argument<u32>(thread, next, site));
    }
    at = end;
    ++count;
  }
  std::memcpy(result, &count, sizeof count);
}

u64 sim_clock() {
  static u64 cycles = 0;
  return cycles += 100;
}

f32 sim_rounded_f32(int operation, int mode, f32 a, f32 b, f32 c) { return rounded<f32>(operation, mode, a, b, c); }
f64 sim_rounded_f64(int operation, int mode, f64 a, f64 b, f64 c) { return rounded<f64>(operation, mode, a, b, c); }
f32 sim_narrow_f32(int mode, long double value) { return narrowed<f32>(mode, value); }
f64 sim_narrow_f64(int mode, long double value) { return narrowed<f64>(mode, value); }
