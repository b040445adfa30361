#pragma once
// Physics is written once, over a pack of independent items. A pack is several SIMD registers on the CPU and a single
// number on the GPU. Every operation is an IEEE one, lane by lane, so a lane's bits never depend on the width.

#include "geokos/core/register.hpp"

namespace geokos {

// A statement for each register `r`. A macro, because a lambda would have to be inlined by force.
#define GEOKOS_EACH_REGISTER GEOKOS_UNROLL for (int r = 0; r < registers; ++r)

template <class Real, int Size, int RegisterBytes = simd::native_bytes>
struct Pack;

/// A truth value per lane. It never converts to bool: ask `any` or `all`, or `select`.
template <class Real, int Size, int RegisterBytes>
struct Mask {
  using Register = simd::Register<Real, RegisterBytes>;
  using Values = Pack<Real, Size, RegisterBytes>;
  static constexpr int registers = Size / Register::lanes;
  typename Register::Flags flags[registers];

  Mask() = default;
  // NOLINTBEGIN(modernize-use-equals-default, bugprone-unhandled-self-assignment): as in Pack
  GEOKOS_INLINE Mask(const Mask& other) { GEOKOS_EACH_REGISTER flags[r] = other.flags[r]; }
  GEOKOS_INLINE Mask& operator=(const Mask& other) {
    GEOKOS_EACH_REGISTER flags[r] = other.flags[r];
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default, bugprone-unhandled-self-assignment)
  ~Mask() = default;

  GEOKOS_INLINE explicit Mask(bool value) {
    GEOKOS_EACH_REGISTER flags[r] = Register::broadcast(value ? 1 : 0) > Register::broadcast(0);
  }

  /// Bit i tells whether lane i is set.
  [[nodiscard]] GEOKOS_INLINE std::uint64_t bitset() const {
    std::uint64_t bits = 0;
    GEOKOS_EACH_REGISTER bits |= std::uint64_t{Register::to_bitset(flags[r])} << (r * Register::lanes);
    return bits;
  }
  GEOKOS_INLINE bool operator[](int lane) const { return ((bitset() >> lane) & 1U) != 0; }

  GEOKOS_INLINE friend Mask operator&&(const Mask& a, const Mask& b) {
    Mask both;
    GEOKOS_EACH_REGISTER both.flags[r] = a.flags[r] & b.flags[r];
    return both;
  }
  GEOKOS_INLINE friend Mask operator||(const Mask& a, const Mask& b) {
    Mask either;
    GEOKOS_EACH_REGISTER either.flags[r] = a.flags[r] | b.flags[r];
    return either;
  }
  GEOKOS_INLINE friend Mask operator^(const Mask& a, const Mask& b) {
    Mask different;
    GEOKOS_EACH_REGISTER different.flags[r] = a.flags[r] ^ b.flags[r];
    return different;
  }
  GEOKOS_INLINE friend Mask operator!(const Mask& a) {
    Mask inverse;
    GEOKOS_EACH_REGISTER inverse.flags[r] = Register::invert(a.flags[r]);
    return inverse;
  }
  /// Both sides are evaluated. Select, never multiply by a mask: an unused lane may hold NaN.
  GEOKOS_INLINE friend Values select(const Mask& mask, const Values& a, const Values& b) {
    Values chosen;
    GEOKOS_EACH_REGISTER chosen.values[r] = Register::select(mask.flags[r], a.values[r], b.values[r]);
    return chosen;
  }
  GEOKOS_INLINE friend bool any(const Mask& mask) {
    auto merged = mask.flags[0];
    GEOKOS_EACH_REGISTER merged |= mask.flags[r];
    return Register::to_bitset(merged) != 0;
  }
  GEOKOS_INLINE friend bool all(const Mask& mask) {
    auto merged = mask.flags[0];
    GEOKOS_EACH_REGISTER merged &= mask.flags[r];
    return Register::to_bitset(merged) == (1U << Register::lanes) - 1;
  }
};

/// `Size` numbers, held in registers of `RegisterBytes`. Plain numbers convert to a pack, and are rounded to `Real`.
template <class RealType, int Size, int RegisterBytes>
struct alignas(RegisterBytes) Pack {
  using Real = RealType;
  using Mask = geokos::Mask<Real, Size, RegisterBytes>;
  using Register = simd::Register<Real, RegisterBytes>;
  static constexpr int size = Size;
  static constexpr int registers = Size / Register::lanes;
  static_assert(Size * sizeof(Real) % RegisterBytes == 0, "a pack is a whole number of registers");
  typename Register::Values values[registers];

  Pack() = default;
  // Spelled out, or g++ copies structs of packs through memory, in pieces that the next load cannot forward from.
  // NOLINTBEGIN(modernize-use-equals-default, bugprone-unhandled-self-assignment)
  GEOKOS_INLINE Pack(const Pack& other) { GEOKOS_EACH_REGISTER values[r] = other.values[r]; }
  GEOKOS_INLINE Pack& operator=(const Pack& other) {
    GEOKOS_EACH_REGISTER values[r] = other.values[r];
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default, bugprone-unhandled-self-assignment)
  ~Pack() = default;

  GEOKOS_INLINE Pack(double value) {  // NOLINT(google-explicit-constructor): lets formulas mix packs and numbers
    GEOKOS_EACH_REGISTER values[r] = Register::broadcast(static_cast<Real>(value));
  }

  GEOKOS_INLINE static Pack broadcast(Real value) {
    Pack pack;
    GEOKOS_EACH_REGISTER pack.values[r] = Register::broadcast(value);
    return pack;
  }

  /// `memory` needs no alignment.
  GEOKOS_INLINE static Pack load(const Real* memory) {
    Pack pack;
    GEOKOS_EACH_REGISTER pack.values[r] = Register::load(memory + r * Register::lanes);
    return pack;
  }
  GEOKOS_INLINE void store(Real* memory) const {
    GEOKOS_EACH_REGISTER Register::store(values[r], memory + r * Register::lanes);
  }

  /// Fills register `r` of `Size` packs from runs of memory: lane j of packs[i] is memory[j * stride + i].
  GEOKOS_INLINE static void load_transposed(const Real* memory, std::ptrdiff_t stride, int r, Pack* packs) {
    constexpr int lanes = Register::lanes;
    const Real* runs[lanes]{memory + r * lanes * stride};
    GEOKOS_UNROLL for (int j = 1; j < lanes; ++j) {
      runs[j] = runs[j - 1] + stride;
      simd::keep_address(runs[j]);
    }
    GEOKOS_UNROLL for (int first = 0; first < Size; first += lanes) {
      typename Register::Values square[lanes];
      Register::load_transposed(runs, first, square);
      GEOKOS_UNROLL for (int i = 0; i < lanes; ++i) packs[first + i].values[r] = square[i];
    }
  }
  /// The reverse, for all registers of as many packs as a register has lanes.
  GEOKOS_INLINE static void store_transposed(const Pack* packs, Real* memory, std::ptrdiff_t stride) {
    constexpr int lanes = Register::lanes;
    GEOKOS_EACH_REGISTER {
      typename Register::Values square[lanes];
      GEOKOS_UNROLL for (int i = 0; i < lanes; ++i) square[i] = packs[i].values[r];
      Register::store_transposed(square, memory + r * lanes * stride, stride);
    }
  }

  GEOKOS_INLINE Real operator[](int lane) const { return reinterpret_cast<const Real*>(values)[lane]; }
  GEOKOS_INLINE void set(int lane, Real value) { reinterpret_cast<Real*>(values)[lane] = value; }

#define GEOKOS_LANEWISE(Result, member, signature, expression) \
  GEOKOS_INLINE friend Result signature {                      \
    Result result;                                             \
    GEOKOS_EACH_REGISTER result.member[r] = (expression);      \
    return result;                                             \
  }
  // clang-format off
  GEOKOS_LANEWISE(Pack, values, operator-(const Pack& a), -a.values[r])
  GEOKOS_LANEWISE(Pack, values, operator+(const Pack& a, const Pack& b), a.values[r] + b.values[r])
  GEOKOS_LANEWISE(Pack, values, operator-(const Pack& a, const Pack& b), a.values[r] - b.values[r])
  GEOKOS_LANEWISE(Pack, values, operator*(const Pack& a, const Pack& b), a.values[r] * b.values[r])
  GEOKOS_LANEWISE(Pack, values, operator/(const Pack& a, const Pack& b), a.values[r] / b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator<(const Pack& a, const Pack& b), a.values[r] < b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator<=(const Pack& a, const Pack& b), a.values[r] <= b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator>(const Pack& a, const Pack& b), a.values[r] > b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator>=(const Pack& a, const Pack& b), a.values[r] >= b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator==(const Pack& a, const Pack& b), a.values[r] == b.values[r])
  GEOKOS_LANEWISE(Mask, flags, operator!=(const Pack& a, const Pack& b), a.values[r] != b.values[r])
  GEOKOS_LANEWISE(Pack, values, sqrt(const Pack& a), Register::sqrt(a.values[r]))
  /// a b + c with one rounding. The compiler is forbidden to contract, so this is the only way to get one.
  GEOKOS_LANEWISE(Pack, values, fma(const Pack& a, const Pack& b, const Pack& c),
                  Register::fma(a.values[r], b.values[r], c.values[r]))
  /// If either is NaN, min and max return `b`.
  GEOKOS_LANEWISE(Pack, values, min(const Pack& a, const Pack& b), Register::min(a.values[r], b.values[r]))
  GEOKOS_LANEWISE(Pack, values, max(const Pack& a, const Pack& b), Register::max(a.values[r], b.values[r]))
  /// Whether `a` is negative or -0. A `select` by it needs no comparison.
  GEOKOS_LANEWISE(Mask, flags, has_sign(const Pack& a), Register::has_sign(a.values[r]))
  // clang-format on
#undef GEOKOS_LANEWISE

  GEOKOS_INLINE Pack& operator+=(const Pack& other) { return *this = *this + other; }
  GEOKOS_INLINE Pack& operator-=(const Pack& other) { return *this = *this - other; }
  GEOKOS_INLINE Pack& operator*=(const Pack& other) { return *this = *this * other; }
  GEOKOS_INLINE Pack& operator/=(const Pack& other) { return *this = *this / other; }

  /// Applies `((bits << left >> right) & keep) + add` to each lane's representation.
  template <int Left, int Right>
  [[nodiscard]] GEOKOS_INLINE Pack rework_bits(simd::Unsigned<Real> keep, simd::Unsigned<Real> add) const {
    Pack result;
    GEOKOS_EACH_REGISTER {
      const auto bits = simd::bit_cast<typename Register::Bits>(values[r]);
      result.values[r] = simd::bit_cast<typename Register::Values>((((bits << Left) >> Right) & keep) + add);
    }
    return result;
  }

  /// Integer arithmetic on each lane's representation.
#define GEOKOS_ON_BITS(name, operation)                                                 \
  GEOKOS_INLINE friend Pack name(const Pack& a, const Pack& b) {                        \
    using Bits = typename Register::Bits;                                               \
    Pack result;                                                                        \
    GEOKOS_EACH_REGISTER result.values[r] = simd::bit_cast<typename Register::Values>(  \
        simd::bit_cast<Bits>(a.values[r]) operation simd::bit_cast<Bits>(b.values[r])); \
    return result;                                                                      \
  }
  GEOKOS_ON_BITS(add_bits, +)
  GEOKOS_ON_BITS(subtract_bits, -)
  GEOKOS_ON_BITS(toggle_bits, ^)
  GEOKOS_ON_BITS(merge_bits, |)
#undef GEOKOS_ON_BITS

  /// `a`, negated where `sign` is negative or -0.
  GEOKOS_INLINE friend Pack flip_sign(const Pack& a, const Pack& sign) {
    return toggle_bits(a, sign.rework_bits<0, 0>(~(~simd::Unsigned<Real>{0} >> 1), 0));
  }
  GEOKOS_INLINE friend Pack abs(const Pack& a) { return a.rework_bits<0, 0>(~simd::Unsigned<Real>{0} >> 1, 0); }
  GEOKOS_INLINE friend Pack clamp(const Pack& a, const Pack& low, const Pack& high) { return min(high, max(low, a)); }
  GEOKOS_INLINE friend Pack square(const Pack& a) { return a * a; }
  GEOKOS_INLINE friend Mask is_finite(const Pack& a) { return abs(a) < HUGE_VAL; }

  /// The extremes over the lanes, for loop bounds.
  GEOKOS_INLINE friend Real smallest(const Pack& a) {
    Real extreme = a[0];
    for (int lane = 1; lane < Size; ++lane) extreme = a[lane] < extreme ? a[lane] : extreme;
    return extreme;
  }
  GEOKOS_INLINE friend Real largest(const Pack& a) { return -smallest(-a); }
};

#undef GEOKOS_EACH_REGISTER

/// The value type of the `gpu` launch shape.
template <class Real>
using ScalarPack = Pack<Real, 1, sizeof(Real)>;

/// The value type of the `cpu` launch shape. Several registers give the processor independent work to overlap.
template <class Real>
using NativePack = Pack<Real, (simd::native_bytes < 32 ? 64 : 128) / sizeof(Real)>;

template <class T>
using MaskOf = typename T::Mask;

/// packs[index] = change(packs[index]). A GPU keeps an array in registers only if every index is known when it is
/// compiled.
template <class T, int Count, class Change>
GEOKOS_INLINE void change_at(T (&packs)[Count], int index, const Change& change) {
  if constexpr (T::size == 1) {
    GEOKOS_UNROLL for (int i = 0; i < Count; ++i) packs[i] = i == index ? change(packs[i]) : packs[i];
  } else {
    packs[index] = change(packs[index]);
  }
}

}  // namespace geokos
