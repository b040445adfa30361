#pragma once
// One SIMD register, and the few operations on it that C++ operators cannot express.
// This is the only file that knows instruction sets.

#include <Kokkos_Macros.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

// A GPU's compiler reads each file twice: for the device, and for the host.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define GEOKOS_DEVICE_PASS
#endif
#if defined(__CUDACC__) || defined(__HIPCC__) || defined(SYCL_LANGUAGE_VERSION)
#define GEOKOS_GPU_COMPILER
#endif

#if !defined(GEOKOS_DEVICE_PASS) && defined(__AVX2__)
#include <immintrin.h>
#elif !defined(GEOKOS_DEVICE_PASS) && defined(__aarch64__)
#include <arm_neon.h>
#endif

/// For the smallest operations, which must vanish into their callers.
#ifdef GEOKOS_GPU_COMPILER
#if defined(__CUDACC__)
#define GEOKOS_INLINE __host__ __device__ __forceinline__
#elif defined(__HIPCC__)
#define GEOKOS_INLINE __attribute__((host, device, always_inline)) inline
#else
#define GEOKOS_INLINE __attribute__((always_inline)) inline
#endif
#ifdef GEOKOS_DEVICE_PASS
#define GEOKOS_UNROLL _Pragma("unroll")
#define GEOKOS_NO_UNROLL _Pragma("unroll 1")
#else
#define GEOKOS_UNROLL
#define GEOKOS_NO_UNROLL
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define GEOKOS_INLINE inline  // inlining all the instrumentation would take many minutes to compile
#define GEOKOS_UNROLL
#define GEOKOS_NO_UNROLL
#else
#define GEOKOS_INLINE __attribute__((always_inline)) inline
#define GEOKOS_UNROLL _Pragma("GCC unroll 16")
#define GEOKOS_NO_UNROLL _Pragma("GCC unroll 1")
#endif

/// For a hot loop of the `cpu` shape that passes values from one iteration to the next.
#if defined(GEOKOS_GPU_COMPILER) || defined(__SANITIZE_ADDRESS__)
#define GEOKOS_UNROLL_TWICE
#else
#define GEOKOS_UNROLL_TWICE _Pragma("GCC unroll 2")
#endif

/// For a short loop, in which a GPU would spend as many instructions on addresses as on arithmetic.
#ifdef GEOKOS_DEVICE_PASS
#define GEOKOS_UNROLL_ON_GPU _Pragma("unroll 2")
#else
#define GEOKOS_UNROLL_ON_GPU GEOKOS_NO_UNROLL
#endif

/// For a loop of the `gpu` shape alone. The host only tests that shape, and would take long to compile the copies.
#ifdef GEOKOS_DEVICE_PASS
#define GEOKOS_UNROLL_ONLY_ON_GPU GEOKOS_UNROLL
#else
#define GEOKOS_UNROLL_ONLY_ON_GPU GEOKOS_NO_UNROLL
#endif

/// For a large body, which the host should compile once. A GPU inlines it, to keep its arrays in registers.
#ifdef GEOKOS_DEVICE_PASS
#define GEOKOS_OUTLINE GEOKOS_INLINE
#elif defined(GEOKOS_GPU_COMPILER) || defined(__SANITIZE_ADDRESS__)
#define GEOKOS_OUTLINE KOKKOS_FUNCTION
#else
#define GEOKOS_OUTLINE __attribute__((noinline, flatten))
#endif

// The same for the host alone. Under the sanitizers, a function with all its calls inlined takes minutes to compile.
#if defined(__SANITIZE_ADDRESS__)
#define GEOKOS_HOST_OUTLINE __attribute__((noinline))
#else
#define GEOKOS_HOST_OUTLINE __attribute__((noinline, flatten))
#endif

/// As GEOKOS_INLINE, for code that only the `cpu` shape runs.
#ifdef GEOKOS_GPU_COMPILER
#define GEOKOS_HOST_INLINE inline
#else
#define GEOKOS_HOST_INLINE GEOKOS_INLINE
#endif

namespace geokos::simd {

#if defined(__AVX512F__) && defined(__AVX512DQ__)
inline constexpr int native_bytes = 64;
inline constexpr const char* instruction_set = "AVX-512";
#elif defined(__AVX2__) && defined(__FMA__)
inline constexpr int native_bytes = 32;
inline constexpr const char* instruction_set = "AVX2";
#elif defined(__aarch64__)
inline constexpr int native_bytes = 16;
inline constexpr const char* instruction_set = "NEON";
#else
inline constexpr int native_bytes = 16;
inline constexpr const char* instruction_set = "generic";
#endif

template <class Real>
using Unsigned = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

template <class To, class From>
GEOKOS_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// A register of one lane: a plain number. It is all that a GPU thread needs.
template <class Real>
struct ScalarRegister {
  static constexpr int lanes = 1;
  using Values = Real;
  using Bits = Unsigned<Real>;
  using Flags = bool;

  // Not memcpy, which nvcc turns into single bytes.
  GEOKOS_INLINE static Values load(const Real* memory) { return *memory; }
  GEOKOS_INLINE static void store(Values values, Real* memory) { *memory = values; }
  template <class Other>
  GEOKOS_INLINE static void store_as(Values values, Other* memory) {
    *memory = static_cast<Other>(values);
  }
  GEOKOS_INLINE static Values gather(const Real* memory, std::ptrdiff_t /*stride*/, int /*last*/) { return *memory; }
  GEOKOS_INLINE static Values reverse(Values values) { return values; }
  GEOKOS_INLINE static void unzip(Values& /*a*/, Values& /*b*/) {}
  GEOKOS_INLINE static void zip(Values& /*a*/, Values& /*b*/) {}
  template <class... Others>
  GEOKOS_INLINE static Values of(Real first, Others... /*others*/) {
    return first;
  }
  GEOKOS_INLINE static Values broadcast(Real value) { return value; }
  GEOKOS_INLINE static Real lane(Values values, int /*lane*/) { return values; }
  GEOKOS_INLINE static Values fma(Values a, Values b, Values c) { return std::fma(a, b, c); }
  GEOKOS_INLINE static Values sqrt(Values a) { return std::sqrt(a); }
  GEOKOS_INLINE static Values min(Values a, Values b) { return a < b ? a : b; }
  GEOKOS_INLINE static Values max(Values a, Values b) { return a > b ? a : b; }
  GEOKOS_INLINE static Values select(Flags flags, Values a, Values b) { return flags ? a : b; }
  GEOKOS_INLINE static Flags invert(Flags flags) { return !flags; }
  GEOKOS_INLINE static Flags has_sign(Values values) { return bit_cast<std::make_signed_t<Bits>>(values) < 0; }
  GEOKOS_INLINE static unsigned to_bitset(Flags flags) { return flags ? 1 : 0; }
  GEOKOS_INLINE static void transpose(Values (& /*square*/)[1]) {}
  GEOKOS_INLINE static void load_transposed(const Real* const* runs, int first, Values (&square)[1]) {
    square[0] = runs[0][first];
  }
  GEOKOS_INLINE static void store_transposed(Values (&square)[1], Real* memory, std::ptrdiff_t /*stride*/) {
    *memory = square[0];
  }
};

#ifdef GEOKOS_DEVICE_PASS
// Device code has no vector types. Packs never run there, but the compiler must still be able to parse them.
template <class Real, int Bytes>
using Register = ScalarRegister<Real>;
#else

/// One SIMD register of `Bytes` bytes.
template <class Real, int Bytes>
struct VectorRegister {
  static constexpr int lanes = Bytes / sizeof(Real);
  // NOLINTBEGIN(modernize-use-using): g++ drops the attribute from a dependent alias
  typedef Real Values __attribute__((vector_size(Bytes)));
  typedef Real Unaligned __attribute__((vector_size(Bytes), aligned(sizeof(Real))));
  typedef Unsigned<Real> Bits __attribute__((vector_size(Bytes)));
  typedef std::make_signed_t<Unsigned<Real>> Flags __attribute__((vector_size(Bytes)));
  // NOLINTEND(modernize-use-using)

  template <class OtherReal, int OtherBytes>
  static constexpr bool is = std::is_same_v<Real, OtherReal> && Bytes == OtherBytes;

  GEOKOS_INLINE static Values load(const Real* memory) { return *reinterpret_cast<const Unaligned*>(memory); }
  GEOKOS_INLINE static void store(Values values, Real* memory) { *reinterpret_cast<Unaligned*>(memory) = values; }
  /// Rounds each lane to another type.
  template <class Other>
  GEOKOS_INLINE static void store_as(Values values, Other* memory) {
    using Converted = VectorRegister<Other, lanes * sizeof(Other)>;
    Converted::store(__builtin_convertvector(values, typename Converted::Values), memory);
  }
  GEOKOS_INLINE static Values broadcast(Real value) { return value - Values{}; }  // adding would lose the sign of -0
  GEOKOS_INLINE static Real lane(Values values, int lane) { return values[lane]; }
  GEOKOS_INLINE static Values select(Flags flags, Values a, Values b) { return flags < 0 ? a : b; }
  GEOKOS_INLINE static Flags invert(Flags flags) { return ~flags; }
  GEOKOS_INLINE static Flags has_sign(Values values) {
    return bit_cast<Flags>(values);
  }  // only the sign of a flag counts

  template <class... Lanes>
  GEOKOS_INLINE static Values of(Lanes... values) {
    return Values{values...};
  }

  /// Lanes after `last` repeat it.
  GEOKOS_INLINE static Values gather(const Real* memory, std::ptrdiff_t stride, int last) {
    return gather(memory, stride, last, std::make_integer_sequence<int, lanes>());
  }
  template <int... Lane>
  GEOKOS_INLINE static Values gather(const Real* memory, std::ptrdiff_t stride, int last,
                                     std::integer_sequence<int, Lane...> /*lanes*/) {
    return Values{memory[(Lane < last ? Lane : last) * stride]...};
  }

  GEOKOS_INLINE static Values reverse(Values values) {
    return reverse(values, std::make_integer_sequence<int, lanes>());
  }
  template <int... Lane>
  GEOKOS_INLINE static Values reverse(Values values, std::integer_sequence<int, Lane...> /*lanes*/) {
    return Values{values[lanes - 1 - Lane]...};
  }

  /// Of the lanes of both, `a` gets the even ones and `b` the odd ones. `zip` undoes that.
  GEOKOS_INLINE static void unzip(Values& a, Values& b) {
    regroup<false>(a, b, std::make_integer_sequence<int, lanes>());
  }
  GEOKOS_INLINE static void zip(Values& a, Values& b) { regroup<true>(a, b, std::make_integer_sequence<int, lanes>()); }
  template <bool Zips, int... Lane>
  GEOKOS_INLINE static void regroup(Values& a, Values& b, std::integer_sequence<int, Lane...> /*lanes*/) {
    const Values first = shuffle<(Zips ? Lane / 2 + Lane % 2 * lanes : 2 * Lane)...>(a, b);
    b = shuffle<(Zips ? (lanes + Lane) / 2 + Lane % 2 * lanes : 2 * Lane + 1)...>(a, b);
    a = first;
  }

  /// The lanes of `b` are counted on from those of `a`.
  template <int... Source>
  GEOKOS_INLINE static Values shuffle(Values a, Values b) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Source...);
#else
    return __builtin_shuffle(a, b, Flags{Source...});
#endif
  }

  GEOKOS_INLINE static Values fma(Values a, Values b, Values c) {
#if defined(__AVX512F__)
    if constexpr (is<double, 64>) return _mm512_fmadd_pd(a, b, c);
    if constexpr (is<float, 64>) return _mm512_fmadd_ps(a, b, c);
#endif
#if defined(__AVX2__) && defined(__FMA__)
    if constexpr (is<double, 32>) return _mm256_fmadd_pd(a, b, c);
    if constexpr (is<float, 32>) return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    if constexpr (is<double, 16>) return vfmaq_f64(c, a, b);
    if constexpr (is<float, 16>) return vfmaq_f32(c, a, b);
#endif
    for (int i = 0; i < lanes; ++i) c[i] = std::fma(a[i], b[i], c[i]);
    return c;
  }

  /// Left to itself, g++ spends two instructions on a minimum or a maximum with a constant.
  GEOKOS_INLINE static Values min(Values a, Values b) {
#if defined(__AVX512F__)
    if constexpr (is<double, 64>) return _mm512_maskz_min_pd(0xff, a, b);
    if constexpr (is<float, 64>) return _mm512_maskz_min_ps(0xffff, a, b);
#endif
#if defined(__AVX2__)
    if constexpr (is<double, 32>) return _mm256_min_pd(a, b);
    if constexpr (is<float, 32>) return _mm256_min_ps(a, b);
#endif
    return a < b ? a : b;
  }

  GEOKOS_INLINE static Values max(Values a, Values b) {
#if defined(__AVX512F__)
    if constexpr (is<double, 64>) return _mm512_maskz_max_pd(0xff, a, b);
    if constexpr (is<float, 64>) return _mm512_maskz_max_ps(0xffff, a, b);
#endif
#if defined(__AVX2__)
    if constexpr (is<double, 32>) return _mm256_max_pd(a, b);
    if constexpr (is<float, 32>) return _mm256_max_ps(a, b);
#endif
    return a > b ? a : b;
  }

  GEOKOS_INLINE static Values sqrt(Values a) {
#if defined(__AVX512F__)
    if constexpr (is<double, 64>) return _mm512_maskz_sqrt_pd(0xff, a);
    if constexpr (is<float, 64>) return _mm512_maskz_sqrt_ps(0xffff, a);
#endif
#if defined(__AVX2__)
    if constexpr (is<double, 32>) return _mm256_sqrt_pd(a);
    if constexpr (is<float, 32>) return _mm256_sqrt_ps(a);
#elif defined(__aarch64__)
    if constexpr (is<double, 16>) return vsqrtq_f64(a);
    if constexpr (is<float, 16>) return vsqrtq_f32(a);
#endif
    for (int i = 0; i < lanes; ++i) a[i] = std::sqrt(a[i]);
    return a;
  }

  /// Bit i tells whether lane i is set.
  GEOKOS_INLINE static unsigned to_bitset(Flags flags) {
#if defined(__AVX512DQ__)
    if constexpr (is<double, 64>) return _mm512_movepi64_mask(bit_cast<__m512i>(flags));
    if constexpr (is<float, 64>) return _mm512_movepi32_mask(bit_cast<__m512i>(flags));
#endif
#if defined(__AVX2__)
    if constexpr (is<double, 32>) return _mm256_movemask_pd(bit_cast<Values>(flags));
    if constexpr (is<float, 32>) return _mm256_movemask_ps(bit_cast<Values>(flags));
#endif
    unsigned bits = 0;
    for (int i = 0; i < lanes; ++i) bits |= (flags[i] < 0 ? 1U : 0U) << i;
    return bits;
  }

  /// Lane j of square[i] is runs[j][first + i].
  GEOKOS_INLINE static void load_transposed(const Real* const* runs, int first, Values (&square)[lanes]) {
#if defined(__AVX2__)
    if constexpr (Bytes == 32) {  // loading halves does the costliest step of the transposition
      constexpr int half = lanes / 2;
      GEOKOS_UNROLL for (int j = 0; j < lanes; ++j) {
        const auto part = [&](int run) { return reinterpret_cast<const double*>(runs[run] + first + j / half * half); };
        square[j] = bit_cast<Values>(_mm256_loadu2_m128d(part(j % half + half), part(j % half)));
      }
      return transpose<1, half>(square);
    }
#endif
    GEOKOS_UNROLL for (int j = 0; j < lanes; ++j) square[j] = load(runs[j] + first);
    transpose(square);
  }

  /// The reverse. It spoils `square`.
  GEOKOS_INLINE static void store_transposed(Values (&square)[lanes], Real* memory, std::ptrdiff_t stride) {
    transpose(square);
    GEOKOS_UNROLL for (int j = 0; j < lanes; ++j) store(square[j], memory + j * stride);
  }

  /// Swaps the off-diagonal blocks of `Block` lanes, then those twice as large, and so on below `End`.
  template <int Block = 1, int End = lanes>
  GEOKOS_INLINE static void transpose(Values (&square)[lanes]) {
    GEOKOS_UNROLL for (int i = 0; i < lanes; ++i) {
      if ((i & Block) == 0) swap_blocks<Block>(square[i], square[i | Block], std::make_integer_sequence<int, lanes>());
    }
    if constexpr (2 * Block < End) transpose<2 * Block, End>(square);
  }

  template <int Block, int... Lane>
  GEOKOS_INLINE static void swap_blocks(Values& a, Values& b, std::integer_sequence<int, Lane...> /*lanes*/) {
    const Values low = shuffle<((Lane & Block) == 0 ? Lane : lanes + Lane - Block)...>(a, b);
    b = shuffle<((Lane & Block) == 0 ? Lane + Block : lanes + Lane)...>(a, b);
    a = low;
  }
};

template <class Real, int Bytes>
using Register = std::conditional_t<Bytes == sizeof(Real), ScalarRegister<Real>, VectorRegister<Real, Bytes>>;
#endif

/// Makes the compiler load a value once. Short of registers, g++ would rather read it again for each use.
template <class Values>
GEOKOS_INLINE void keep_in_register([[maybe_unused]] Values& values) {
#if defined(__AVX2__) && !defined(GEOKOS_GPU_COMPILER) && !defined(__SANITIZE_ADDRESS__)
  asm("" : "+v"(values));
#endif
}

/// The same for an address, from which g++ would rather work out each of its neighbours anew.
template <class Value>
GEOKOS_INLINE void keep_address([[maybe_unused]] Value*& address) {
#if defined(__x86_64__) && !defined(GEOKOS_GPU_COMPILER)
  asm("" : "+r"(address));
#endif
}

/// `once` is for data that should not push others out of the caches.
enum class Cache : std::uint8_t { once = 0, second = 2, first = 3 };

/// Asks the CPU to bring a cache line nearer. Any address will do: a prefetch cannot fault.
template <Cache Level = Cache::second>
GEOKOS_INLINE void prefetch([[maybe_unused]] std::uintptr_t address) {
#ifndef GEOKOS_DEVICE_PASS
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(Level));
#endif
}

/// The same for each cache line of an object.
template <Cache Level = Cache::second, class Object>
GEOKOS_INLINE void prefetch_object(const Object* object) {
  GEOKOS_UNROLL for (std::size_t byte = 0; byte < sizeof(Object); byte += 64)
      prefetch<Level>(reinterpret_cast<std::uintptr_t>(object) + byte);
}

}  // namespace geokos::simd
