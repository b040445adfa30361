#pragma once
// The outputs of a call as a plain list, to fill them where there is no result.

#include "geokos/core/columns.hpp"
#include "geokos/zm/fields.hpp"

namespace geokos::zm {

/// The capacities are tight because a GPU kernel's arguments must fit in 4 kB.
template <class Real, int MostReals, int MostIntegers = 1>
class Blanks {
 public:
  template <class... Structs>
  explicit Blanks(const Structs&... structs) {
    (Structs::for_each(structs, [this](const FieldInfo& /*info*/, const auto& field) { this->add(field); }), ...);
  }

  /// Sets one row of each real field that has it to 0; in row 0, also the integers to -1.
  template <class T>
  GEOKOS_INLINE void clear_row(const ColumnRun<T> run, int row) const {
    for (int i = 0; i < real_count_; ++i) {
      if (row < reals_[i].rows) run.write(T(0), reals_[i].first + row * reals_[i].stride + run.first);
    }
    for (int i = 0; row == 0 && i < integer_count_; ++i) run.write(T(-1), integers_[i] + run.first);
  }

  /// Marks all results of the failed lanes' columns: NaN and -1.
  template <class Lanes, class Mask>
  GEOKOS_INLINE void spoil(const Lanes& lanes, const Mask& failed) const {
    for (int lane = 0; any(failed) && lane < lanes.count; ++lane) {
      if (failed[lane]) spoil(lanes.column(lane));
    }
  }

 private:
  struct Rows {
    Real* first;
    std::size_t stride;
    int rows;
  };

  template <class View>
  void add(const View& field) {
    if (field.data() == nullptr) return;
    if constexpr (std::is_same_v<typename View::value_type, Real>) {
      if (real_count_ == MostReals) fail("geokos::zm: more real outputs than Blanks has room for");
      reals_[real_count_++] = {field.data(), View::rank > 1 ? field.stride(1) : 0,
                               field.extent_int(1) * field.extent_int(2)};
    } else if constexpr (std::is_same_v<typename View::value_type, int>) {
      if (integer_count_ == MostIntegers) fail("geokos::zm: more integer outputs than Blanks has room for");
      integers_[integer_count_++] = field.data();
    }
  }

  KOKKOS_FUNCTION void spoil(std::size_t column) const {
    for (int i = 0; i < real_count_; ++i) {
      for (int row = 0; row < reals_[i].rows; ++row) reals_[i].first[column + row * reals_[i].stride] = NAN;
    }
    for (int i = 0; i < integer_count_; ++i) integers_[i][column] = -1;
  }

  Rows reals_[MostReals]{};
  int* integers_[MostIntegers]{};
  int real_count_ = 0;
  int integer_count_ = 0;
};

/// For outputs that the caller may have left empty.
template <class Lanes, class T, class View, class... Index>
GEOKOS_INLINE void store_if_wanted(const Lanes& lanes, const T& values, const View& field, Index... index) {
  if (field.data() != nullptr) lanes.store(values, field, index...);
}

}  // namespace geokos::zm
