// What a translated kernel and the runtime share. This is C.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
typedef float f32;
typedef double f64;

// Every address that a kernel may use lies in one reserved range: first these windows, of 4 GiB each, then the heap.
#define SIM_ARENA 0x200000000000ull
#define SIM_SHARED_WINDOW SIM_ARENA
#define SIM_LOCAL_WINDOW (SIM_ARENA + (1ull << 32))
#define SIM_PARAM_WINDOW (SIM_ARENA + (2ull << 32))
#define SIM_HEAP (SIM_ARENA + (3ull << 32))
// Shared variables lie far apart, so that an overrun reaches none. Number 0 is the dynamic one.
#define SIM_SHARED(number) (((number) + 1ull) << 20)

typedef struct SimThread {
  u32 tid[3], ntid[3], ctaid[3], nctaid[3];
  u32 rank;  // within its block
  u32 counting;
  const u8* parameters;
  const u64* variables;  // the addresses of the module's variables, in the kernel's order
} SimThread;

typedef struct SimLanes {
  u32 present;
  u64 value[32];
} SimLanes;

enum { SIM_ADD, SIM_SUB, SIM_MUL, SIM_DIV, SIM_FMA, SIM_SQRT };  // NOLINT(performance-enum-size): C reads this too

#ifdef __cplusplus
extern "C" {
#endif

// A `site` indexes the kernel's table of instructions, which has the space and size of an access.
const void* sim_load(SimThread* t, u64 address, u32 site);
void sim_store(SimThread* t, u64 address, u32 site, u64 value);
void sim_store_vector(SimThread* t, u64 address, u32 site, const void* values);
void* sim_atomic(SimThread* t, u64 address, u32 site);
u64 sim_push(SimThread* t, u32 bytes);
void sim_pop(SimThread* t, u64 frame);
void sim_spill(SimThread* t, u64 local_address, const void* from, u32 bytes);

u32 sim_barrier(SimThread* t, u32 vote, u32 site);  // how many voted
const SimLanes* sim_exchange(SimThread* t, u32 mask, u64 value, u32 site);
u64 sim_shuffle(SimThread* t, int mode, u32 value, u32 lane, u32 limits, u32 mask, u32 site);  // bit 32: in range
u32 sim_active_mask(SimThread* t, u32 site);
void sim_exit(SimThread* t);
void sim_block(SimThread* t, u32 block);

void sim_trap(SimThread* t, u32 site);
void sim_unsupported(SimThread* t, u32 site);
void sim_divided_by_zero(SimThread* t, u32 site);
void sim_assert(SimThread* t, u32 site, const u8* message, const u8* file, const u8* line);
void sim_printf(SimThread* t, u32 site, u8* result, const u8* format, const u8* arguments);
u64 sim_clock(void);

// `mode` is z, m or p: toward zero, minus or plus infinity.
f32 sim_rounded_f32(int operation, int mode, f32 a, f32 b, f32 c);
f64 sim_rounded_f64(int operation, int mode, f64 a, f64 b, f64 c);
f32 sim_narrow_f32(int mode, long double value);
f64 sim_narrow_f64(int mode, long double value);

#ifdef __cplusplus
}
#endif
