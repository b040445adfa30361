#pragma once
// The outputs of a call as a plain list, to fill them where there is no result.

#include "geokos/core/columns.hpp"
#include "geokos/core/field.hpp"

namespace geokos {

namespace detail {
constexpr bool is_real_output(const FieldInfo& row) { return !row.is_input() && row.content == Content::real; }
}  // namespace detail

/// It has just the room that the structs' tables call for, because a GPU kernel's arguments must fit in 4 kB.
template <class Real, class... Structs>
class Blanks {
 public:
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

  /// The lanes whose real results are all finite.
  template <class T>
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> are_finite(const ColumnRun<T>& run) const {
    MaskOf<T> finite(true);
    for (int i = 0; i < real_count_; ++i) {
      for (int row = 0; row < reals_[i].rows; ++row)
        finite = finite && is_finite(run.read(reals_[i].first + row * reals_[i].stride + run.first));
    }
    return finite;
  }

  /// Marks all results of the failed lanes' columns: NaN and -1.
  template <class Lanes, class Mask>
  GEOKOS_INLINE void mark_failed(const Lanes& lanes, const Mask& failed) const {
    for (int lane = 0; any(failed) && lane < lanes.count; ++lane) {
      if (failed[lane]) mark_failed(lanes.column(lane));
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
      reals_[real_count_++] = {field.data(), View::rank > 1 ? field.stride(1) : 0,
                               field.extent_int(1) * field.extent_int(2)};
    } else if constexpr (std::is_same_v<typename View::value_type, int>) {
      integers_[integer_count_++] = field.data();
    }
  }

  KOKKOS_FUNCTION void mark_failed(std::size_t column) const {
    for (int i = 0; i < real_count_; ++i) {
      for (int row = 0; row < reals_[i].rows; ++row) reals_[i].first[column + row * reals_[i].stride] = NAN;
    }
    for (int i = 0; i < integer_count_; ++i) integers_[i][column] = -1;
  }

  Rows reals_[std::max(1, count_fields<Structs...>(detail::is_real_output))]{};
  int* integers_[std::max(1, count_fields<Structs...>(&FieldInfo::is_integer))]{};
  int real_count_ = 0;
  int integer_count_ = 0;
};

}  // namespace geokos
