#pragma once
// How the lanes of a pack reach their columns: in the caller's fields, and in scratch.
// Kernels always count levels from the top; the caller's order is mapped here, without a copy.

#include <cstddef>
#include <utility>

#include "geokos/core/backend.hpp"
#include "geokos/core/compat.hpp"
#include "geokos/core/pack.hpp"

namespace geokos {

/// One scratch value per level. A CPU thread has its levels side by side; GPU threads have their columns side by side.
template <class T>
class Profile {
 public:
  GEOKOS_INLINE Profile(T* top, int stride, int rows) : top_(top), stride_(stride), rows_(rows) {}

  GEOKOS_INLINE T& operator[](int level) const {
#if defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK) || defined(GEOKOS_CHECK_INDICES)
    if (level < 0 || level >= rows_) Kokkos::abort("geokos::Profile: level out of bounds");
#endif
    return top_[T::size == 1 ? std::ptrdiff_t{level} * stride_ : level];
  }

  /// Each lane's value at its own level.
  [[nodiscard]] GEOKOS_INLINE T at(const T& level) const {
    T values;
    for (int lane = 0; lane < T::size; ++lane) values.set(lane, (*this)[static_cast<int>(level[lane])][lane]);
    return values;
  }

 private:
  T* top_;
  int stride_;
  [[maybe_unused]] int rows_;
};

/// How many profiles a struct that holds nothing else has.
template <template <class> class Profiles>
inline constexpr int profile_count = sizeof(Profiles<ScalarPack<double>>) / sizeof(Profile<ScalarPack<double>>);

/// The scratch of one pack of columns, from which structs of profiles are taken in turn.
template <class T>
class Tile {
 public:
  GEOKOS_INLINE Tile(T* first, int stride, int rows) : next_(first), stride_(stride), rows_(rows) {}

  template <template <class> class Profiles>
  GEOKOS_INLINE Profiles<T> take() {
    return take<Profiles>(std::make_integer_sequence<int, profile_count<Profiles>>());
  }

  /// The same, for packs that are no wider. Only the `cpu` shape has those.
  template <class Narrow, template <class> class Profiles>
  Profiles<Narrow> take_as() {
    static_assert(sizeof(Narrow) <= sizeof(T));
    Tile<Narrow> narrow(reinterpret_cast<Narrow*>(next_), stride_, rows_);
    take<Profiles>();
    return narrow.template take<Profiles>();
  }

 private:
  template <template <class> class Profiles, int... Index>
  GEOKOS_INLINE Profiles<T> take(std::integer_sequence<int, Index...> /*members*/) {
    const std::ptrdiff_t length = std::ptrdiff_t{rows_} * stride_;
    T* const first = next_;
    next_ += length * static_cast<int>(sizeof...(Index));
    return {Profile<T>(first + Index * length, stride_, rows_)...};
  }

  T* next_;
  int stride_;
  int rows_;
};

/// Room for the interfaces too, and odd, so that profiles do not compete for the same cache sets.
constexpr int tile_rows(int levels) { return (levels + 1) | 1; }

/// Finds a level, counted from the top, in a field of either order.
struct LevelMap {
  LevelOrder order;

  template <class View, class... Tracer>
  GEOKOS_INLINE auto& operator()(const View& field, std::size_t column, int level, Tracer... tracer) const {
#ifdef GEOKOS_CHECK_INDICES
    if (level < 0 || level >= field.extent_int(1) || (... || (tracer < 0 || tracer >= field.extent_int(2))))
      Kokkos::abort(
          "geokos: a scheme loads or stores beyond a field; layers need k < levels, and interfaces k <= levels\n");
#endif
    return field(column, order == LevelOrder::top_first ? level : field.extent_int(1) - 1 - level, tracer...);
  }
  template <class View>
  GEOKOS_INLINE auto& operator()(const View& field, std::size_t column) const {
    return field(column);
  }
};

/// Counts from the pack's end: if it is not aligned, its first line has come with the pack before.
template <std::size_t Bytes>
GEOKOS_INLINE void prefetch_pack(std::uintptr_t address) {
  for (std::size_t line = 0; line < Bytes; line += 64) simd::prefetch(address + Bytes - 1 - line);
}

/// Neighbouring columns, one per lane. A short run repeats its last column, so all lanes hold real data.
/// `index` is nothing, a level, or a level and a tracer, as the field's rank demands.
template <class T>
struct ColumnRun {
  using Real = typename T::Real;
  std::size_t first;
  int count;
  LevelMap element;

  [[nodiscard]] GEOKOS_INLINE std::size_t column(int lane) const { return first + (lane < count ? lane : count - 1); }

  template <class View, class... Index>
  GEOKOS_INLINE T load(const View& field, Index... index) const {
    static_assert(View::rank == 1 + sizeof...(Index),
                  "give no index for a column, k for levels, and k, tracer for tracers");
#ifdef GEOKOS_CHECK_INDICES
    if (field.data() == nullptr)
      Kokkos::abort("geokos: a scheme loads an optional field that was left out; use load_or\n");
#endif
    return read(&element(field, first, index...));
  }

  /// For an optional input: `otherwise` if the caller left it out.
  template <class View, class... Index>
  GEOKOS_INLINE T load_or(const T& otherwise, const View& field, Index... index) const {
    static_assert(View::rank == 1 + sizeof...(Index),
                  "give no index for a column, k for levels, and k, tracer for tracers");
    return field.data() == nullptr ? otherwise : load(field, index...);
  }

  /// Does nothing if the caller left the output out.
  template <class View, class... Index>
  GEOKOS_INLINE void store(const T& values, const View& field, Index... index) const {
    static_assert(View::rank == 1 + sizeof...(Index),
                  "give no index for a column, k for levels, and k, tracer for tracers");
    static_assert(!std::is_const_v<typename View::value_type>,
                  "this field is an input, so nothing can be stored in it");
    if (field.data() != nullptr) write(values, &element(field, first, index...));
  }

  /// `memory` holds the first lane's value.
  template <class Value>
  GEOKOS_INLINE T read(const Value* memory) const {
    if constexpr (std::is_same_v<Value, Real>) {
      if (count == T::size) return T::load(memory);
    } else if (count == T::size) {
      Real converted[T::size];
      for (int lane = 0; lane < T::size; ++lane) converted[lane] = static_cast<Real>(memory[lane]);
      return T::load(converted);
    }
    T values;
    for (int lane = 0; lane < T::size; ++lane) values.set(lane, static_cast<Real>(memory[column(lane) - first]));
    return values;
  }

  /// `memory` is where the first lane belongs.
  template <class Value>
  GEOKOS_INLINE void write(const T& values, Value* memory) const {
    if constexpr (std::is_same_v<Value, Real>) {
      if (count == T::size) return values.store(memory);
    } else if (count == T::size) {
      Real lanes[T::size];
      values.store(lanes);
      for (int lane = 0; lane < T::size; ++lane) memory[lane] = static_cast<Value>(lanes[lane]);
      return;
    }
    for (int lane = 0; lane < T::size && lane < count; ++lane) memory[lane] = static_cast<Value>(values[lane]);
  }

  /// Fetches the next run's part of the row. Hardware prefetchers cannot follow a stream for every level of every
  /// field.
  template <class View, class... Index>
  GEOKOS_INLINE void prefetch(const View& field, Index... index) const {
    if constexpr (T::size > 1)
      prefetch_pack<sizeof(T)>(reinterpret_cast<std::uintptr_t>(&element(field, first, index...)) + sizeof(T));
  }

  /// Loads this run's values and prefetches the next run's.
  template <class View, class... Index>
  GEOKOS_INLINE T stream(const View& field, Index... index) const {
    prefetch(field, index...);
    return load(field, index...);
  }
};

/// Any columns, one per lane, as compaction leaves them. Lanes from `count` on are not stored.
template <class T>
struct ColumnList {
  std::size_t columns[T::size];
  int count;
  LevelMap element;

  [[nodiscard]] GEOKOS_INLINE std::size_t column(int lane) const { return columns[lane]; }

  template <class View, class... Index>
  GEOKOS_INLINE void store(const T& values, const View& field, Index... index) const {
    if (field.data() == nullptr) return;
    auto* row = &element(field, 0, index...);
    GEOKOS_UNROLL
    for (int lane = 0; lane < T::size; ++lane) {
      if (lane < count) row[columns[lane]] = static_cast<typename View::value_type>(values[lane]);
    }
  }
};

}  // namespace geokos
