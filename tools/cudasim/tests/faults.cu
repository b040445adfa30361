// Programs with one planted fault each. selftest lists what the simulator must say of them.

#include <dlfcn.h>

#include <cassert>

#include "support.cuh"

__global__ void fill(int* values, int value) { values[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }

CASE(host_reads_device) { EXPECT(*static_cast<volatile int*>(device<int>(8)) == 0); }
CASE(kernel_writes_pageable) { fill<<<1, 8>>>(new int[8], 1); }
CASE(null_pointer) { fill<<<1, 8>>>(nullptr, 1); }
CASE(past_the_end) { fill<<<1, 9>>>(device<int>(8), 1); }
CASE(before_the_start) { fill<<<1, 1>>>(device<int>(8) - 1, 1); }
CASE(misaligned) { fill<<<1, 1>>>(reinterpret_cast<int*>(device<char>(8) + 2), 1); }
CASE(uninitialised) { copy<<<1, 8>>>(device<int>(8), device<int>(8)); }
CASE(copy_too_long) { download(device<int>(8), 9); }
CASE(unimplemented_call) { cudaGraphCreate(new cudaGraph_t, 0); }

CASE(other_device) {
  int* const values = device<int>(8);
  cudaSetDevice(1);
  fill<<<1, 8>>>(values, 1);
}

CASE(into_a_gap) {
  int* const values = device<int>(16);
  reinterpret_cast<void (*)(void*, size_t)>(dlsym(RTLD_DEFAULT, "sim_forbid"))(values + 8, 16);
  fill<<<1, 9>>>(values, 1);
}

CASE(after_free) {
  int* const values = device<int>(8);
  cudaFree(values);
  fill<<<1, 8>>>(values, 1);
}

CASE(result_before_fence) {
  int* const host = pinned<int>(4096);
  cudaMemcpyAsync(host, upload(std::vector<int>(4096)), 4096 * sizeof(int), cudaMemcpyDefault);
  EXPECT(*static_cast<volatile int*>(host) == 0);
}

CASE(buffer_reused_before_fence) {
  int* const host = pinned<int>(4096);
  cudaMemcpyAsync(device<int>(4096), host, 4096 * sizeof(int), cudaMemcpyDefault);
  *static_cast<volatile int*>(host) = 1;
}

CASE(streams_unordered) {
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  int* const values = device<int>(8);
  fill<<<1, 8, 0, first>>>(values, 1);
  copy<<<1, 8, 0, second>>>(device<int>(8), values);
}

CASE(copy_unordered) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int* const values = device<int>(8);
  fill<<<1, 8, 0, stream>>>(values, 1);
  cudaMemset(values, 0, 8);
}

CASE(stream_destroyed) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  fill<<<1, 8, 0, stream>>>(device<int>(8), 1);
}

__global__ void through_shared(int* out, int step, bool wait) {
  __shared__ int box[64];
  box[threadIdx.x] = threadIdx.x;
  if (wait) __syncthreads();
  out[threadIdx.x] = box[threadIdx.x + (threadIdx.x == 63 ? step : 0)];
}

CASE(shared_overrun) { through_shared<<<1, 64>>>(device<int>(64), 1, true); }
CASE(barrier_missing) { through_shared<<<1, 64>>>(device<int>(64), -63, false); }

__global__ void increment(int* value) { *value += 1; }
CASE(blocks_race) { increment<<<2, 1>>>(upload(std::vector{0})); }

__global__ void shift(int* values) { values[threadIdx.x] = values[threadIdx.x + 1] + 1; }
CASE(write_after_read) { shift<<<1, 8>>>(upload(std::vector<int>(9))); }

__global__ void aliased(int* __restrict__ to, const int* __restrict__ from, int count) {
  for (int i = 1; i < count; ++i) to[i] = from[i - 1] + 1;
}
CASE(restrict_is_false) {
  int* const values = upload(std::vector<int>(4));
  aliased<<<1, 1>>>(values, values, 4);
}

__global__ void through_local(int* out, int count) {
  int box[16];
  for (int i = 0; i < count; ++i) box[i] = out[0] + i;
  out[0] = box[out[0]];
}
CASE(local_overrun) { through_local<<<1, 1>>>(upload(std::vector{0}), 17); }
CASE(local_uninitialised) { through_local<<<1, 1>>>(upload(std::vector{5}), 5); }

__global__ void leave_early(int* out) {
  if (threadIdx.x >= 40) return;
  __syncthreads();
  out[threadIdx.x] = 0;
}
CASE(barrier_after_return) { leave_early<<<1, 64>>>(device<int>(64)); }

__global__ void two_barriers(int* out) {
  if (threadIdx.x % 2 == 0) {
    out[threadIdx.x] = __syncthreads_count(1);
  } else {
    __syncthreads();
  }
}
CASE(barriers_differ) { two_barriers<<<1, 64>>>(device<int>(64)); }

__global__ void half_shuffle(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_sync(~0U, 1, 0);
  __syncthreads();
}
CASE(shuffle_lacks_lanes) { half_shuffle<<<1, 32>>>(device<int>(32)); }

__global__ void __launch_bounds__(128) bounded() {}
CASE(too_many_threads) { fill<<<1, dim3(64, 32)>>>(nullptr, 1); }
CASE(empty_grid) { fill<<<0, 1>>>(nullptr, 1); }
CASE(grid_too_tall) { fill<<<dim3(1, 65536), 1>>>(nullptr, 1); }
CASE(too_much_shared) { fill<<<1, 1, 48 * 1024 + 1>>>(nullptr, 1); }
CASE(beyond_launch_bound) { bounded<<<1, 129>>>(); }

__global__ void hungry(volatile double* values) {
  double held[48];
  for (int i = 0; i < 48; ++i) held[i] = values[i];
  for (int i = 0; i < 48; ++i) values[47 - i] = held[i];
}
CASE(too_many_registers) { hungry<<<1, 1024>>>(nullptr); }

__global__ void deep(int* out) {
  int box[100'000];
  for (int i = 0; i < out[0]; ++i) box[i] = i;
  out[0] = box[out[1]];
}
CASE(too_much_local) { deep<<<1, 1>>>(nullptr); }

__global__ void divide(int* out, int by) { *out = 7 / by; }
CASE(division_by_zero) { divide<<<1, 1>>>(device<int>(1), 0); }

__global__ void insist(int value) { assert(value == 1); }
CASE(assertion) { insist<<<1, 1>>>(0); }

__global__ void approximate(float* out, float x) { *out = __sinf(x); }
CASE(approximate_instruction) { approximate<<<1, 1>>>(device<float>(1), 1); }

__global__ void fusable(double* out, double x) {
  asm("{ .reg .f64 product; mul.f64 product, %1, %1; add.f64 %0, product, %1; }" : "=d"(*out) : "d"(x));
}
CASE(fusable_instructions) { fusable<<<1, 1>>>(device<double>(1), 1); }

__global__ void nap() { __nanosleep(1); }
CASE(unimplemented_instruction) { nap<<<1, 1>>>(); }
