#pragma once

#include "geokos/core/register.hpp"

namespace geokos {

/// A struct for each thread of a GPU. Neighbouring threads' words lie side by side, so that their accesses coalesce,
/// and a kernel loads only the words that it uses.
template <class Value>
struct ByMember {
  using Word = std::conditional_t<alignof(Value) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int words = sizeof(Value) / sizeof(Word);
  Word* memory;
  std::size_t threads;

  GEOKOS_INLINE Value operator[](std::size_t i) const {
    Word own[words];
    GEOKOS_UNROLL for (int n = 0; n < words; ++n) own[n] = memory[n * threads + i];
    Value value;
    memcpy(static_cast<void*>(&value), own, sizeof value);
    return value;
  }
  GEOKOS_INLINE void set(std::size_t i, const Value& value) const {
    Word own[words];
    memcpy(own, static_cast<const void*>(&value), sizeof value);
    GEOKOS_UNROLL for (int n = 0; n < words; ++n) memory[n * threads + i] = own[n];
  }
};

}  // namespace geokos
