#pragma once
// A thread's large array. A GPU's driver sets the largest stack aside for every thread that the GPU can hold, which for
// these would take gigabytes. So the `gpu` shape keeps them in the workspace.

#include "geokos/core/tasks.hpp"

namespace geokos::gravity {

/// Acts as a pointer to one thread's values, where neighbouring threads' values alternate.
template <class T>
struct Interleaved {
  T* first;
  std::ptrdiff_t stride;

  GEOKOS_INLINE T& operator[](int n) const { return first[n * stride]; }
  GEOKOS_INLINE Interleaved operator+(int n) const { return {first + n * stride, stride}; }
};

/// Calls use(memory), which acts as a pointer: to row `item` of the table for a scalar, else to `Most` packs on the
/// stack.
template <class T, int Most, class Use>
GEOKOS_INLINE void with_scratch(const Table<double>& table, std::size_t item, const Use& use) {
  if constexpr (std::is_same_v<T, ScalarPack<double>>) {
    use(Interleaved<T>{reinterpret_cast<T*>(&table(item)), static_cast<std::ptrdiff_t>(table.leading)});
  } else {
    T memory[Most];
    use(&memory[0]);
  }
}

}  // namespace geokos::gravity
