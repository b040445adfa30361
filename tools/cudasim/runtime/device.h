// The helpers of translated kernels: where PTX differs from C. This is C.
#pragma once

#include "abi.h"

typedef unsigned __int128 u128;
typedef __int128 s128;

#define INLINE static inline __attribute__((always_inline))
#define SIM_BLOCK(number) \
  if (__builtin_expect(t->counting, 0)) sim_block(t, number)

#define UNALIGNED(type) typedef type __attribute__((aligned(1))) any_##type
UNALIGNED(u8);
UNALIGNED(u16);
UNALIGNED(u32);
UNALIGNED(u64);
UNALIGNED(f32);
UNALIGNED(s8);
UNALIGNED(s16);
UNALIGNED(s32);
UNALIGNED(s64);
UNALIGNED(f64);

typedef union {
  u32 bits;
  f32 value;
} Word32;
typedef union {
  u64 bits;
  f64 value;
} Word64;
#define as_f32(x) ((Word32)(u32)(x)).value
#define as_f64(x) ((Word64)(u64)(x)).value
#define bits_f32(x) ((Word32)(f32)(x)).bits
#define bits_f64(x) ((Word64)(f64)(x)).bits

/// Single-precision arithmetic on the card has one NaN; double precision passes payloads on, as x86 does.
INLINE f32 canonical(f32 x) { return x == x ? x : as_f32(0x7fffffff); }

#define FLOATING(type, smallest)                                                                                 \
  static type flush_##type(type x) { return x > -smallest && x < smallest ? __builtin_copysign(0, x) : x; }      \
  static type saturate_##type(type x) { return x > 1 ? 1 : x > 0 ? x : 0; }                                      \
  static type min_##type(type a, type b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; } \
  static type max_##type(type a, type b) { return b != b || a > b || (a == b && !__builtin_signbit(a)) ? a : b; }
FLOATING(f32, __FLT_MIN__)
FLOATING(f64, __DBL_MIN__)

static s64 clamp_to_s64(f64 x, int size, u64 for_nan) {
  const u64 top = 1ull << (size - 1);
  return x != x ? for_nan : x >= (f64)top ? top - 1 : x <= -(f64)top ? -top : (u64)(s64)x;
}

static u64 clamp_to_u64(f64 x, int size, u64 for_nan) {
  return x != x ? for_nan : x >= 2 * (f64)(1ull << (size - 1)) ? ~0ull >> (64 - size) : x <= 0 ? 0 : (u64)x;
}

#define DIVISION(name, type, by_minus_one, sign)                \
  static type name(SimThread* t, type a, type b, u32 site) {    \
    if (b == 0) return sim_divided_by_zero(t, site), -1;        \
    return (type) - 1 < 0 && b == -1 ? by_minus_one : a sign b; \
  }
DIVISION(div_u64, u64, 0, /)
DIVISION(rem_u64, u64, 0, %)
DIVISION(div_s64, s64, -a, /)
DIVISION(rem_s64, s64, 0, %)

static int top_bit(u64 x) { return x ? 63 - __builtin_clzll(x) : -1; }

static u64 reverse_bits(u64 x) {
  u64 reversed = 0;
  for (int i = 0; i < 64; ++i) reversed |= (x >> i & 1) << (63 - i);
  return reversed;
}

static u64 low_bits(u32 count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

static u64 extract_bits(u64 x, u32 first, u32 count, u32 size, int is_signed) {
  if (count == 0) return 0;
  const u32 end = first + count < size ? first + count : size;
  const u64 mask = first < size ? low_bits(end - first) : 0;
  return (mask ? x >> first & mask : 0) | (is_signed && x >> (end - 1) & 1 ? ~mask : 0);
}

static u64 insert_bits(u64 field, u64 into, u32 first, u32 count) {
  if (first >= 64) return into;
  const u64 mask = low_bits(count) << first;
  return (into & ~mask) | (field << first & mask);
}

static u32 permute_bytes(u32 low, u32 high, u32 choices) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i, choices >>= 4) {
    const u8 byte = ((u64)high << 32 | low) >> 8 * (choices & 7);
    result |= (u32)(choices & 8 ? (u8)((s8)byte >> 7) : byte) << 8 * i;
  }
  return result;
}

static u32 truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

static u32 lanes_with(const SimLanes* lanes, u64 value) {
  u32 found = 0;
  for (int lane = 0; lane < 32; ++lane) found |= (u32)(lanes->value[lane] == value) << lane;
  return found & lanes->present;
}

/// 0 for global memory.
static u64 window_of(u64 address) { return address >= SIM_ARENA && address < SIM_HEAP ? address >> 32 << 32 : 0; }
