// All that a scheme of columns includes. docs/reference/schemes.md is its guide.
//
// A scheme is a struct with a `name`, the tables `Keys` and `Fields`, and a static `compute`. It may also have a
// template `Scratch<T>`, a struct of Profile<T>, which `compute` then takes as its last argument.
#pragma once

#include "geokos/core/blanks.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/core/expm1.hpp"
#include "geokos/core/launch.hpp"
#include "geokos/core/math.hpp"
#include "geokos/core/screen.hpp"
#include "geokos/core/trig.hpp"

namespace geokos {

/// The rows of a scheme's fields.
template <class Scheme>
inline constexpr const auto& fields_of = Scheme::template Fields<void>::field_table;

namespace detail {

template <class Scheme>
concept HasScratch = requires { typename Scheme::template Scratch<ScalarPack<double>>; };

template <class Scheme>
constexpr int scratch_profiles() {
  if constexpr (HasScratch<Scheme>) return profile_count<Scheme::template Scratch>;
  return 1;  // a tile cannot be empty
}

constexpr bool gives_the_levels(const FieldInfo& row) { return row.is_input() && row.is_required() && row.rank() > 1; }
constexpr bool is_level_index(const FieldInfo& row) { return row.content == Content::level_index; }
constexpr bool has_name_of_status(const FieldInfo& row) {
  return row.name == status_fields::fault.name || row.name == status_fields::input.name ||
         row.name == status_fields::level.name;
}

/// Whether the name is a word in lower case, as TOML, Fortran and Python all take it.
constexpr bool is_plain_name(std::string_view name) {
  return !name.empty() && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

/// An input as the kernel checks it.
struct ScreenedInput {
  const double* first;
  std::size_t stride;
  int rank, rows, planes;
  double lowest, highest;
};

template <class T>
struct RangeCheck {
  T value;
  double lowest, highest;
  std::uint8_t input;

  [[nodiscard]] GEOKOS_INLINE MaskOf<T> in_range() const {
    return value >= lowest && value <= highest && is_finite(value);
  }
  [[nodiscard]] GEOKOS_INLINE MaskOf<T> passes() const { return in_range(); }
};

/// Checks the inputs, clears the outputs, calls the scheme, and marks the columns that have failed.
template <class Scheme, class Exec>
class SchemeKernel {
 public:
  using Keys = typename Scheme::Keys;
  using Fields = typename Scheme::template Fields<Exec>;
  static constexpr int profiles = scratch_profiles<Scheme>();

  static_assert(is_plain_name(Scheme::name), "a scheme's name must be a word of lower-case letters, digits and _");
  static_assert(count_fields<Fields>(gives_the_levels) > 0, "a scheme needs a required input that has levels");
  static_assert(count_fields<Fields>(&FieldInfo::is_input) < Fields::field_table.size(), "a scheme needs an output");
  static_assert(count_fields<Fields>(has_name_of_status) == 0,
                "the fields status, status_field and status_level are added to every scheme; choose another name");

  SchemeKernel(const Keys& keys, const Fields& fields, const Field<SchemeStatus*, Exec>& status, const Grid& grid)
      : keys_(keys), fields_(fields), status_(status), blanks_(fields), grid_(grid) {
    int input = 0, index = 0;
    Fields::for_each(fields, [&]<class View>(const FieldInfo& row, const View& field) {
      if constexpr (std::is_same_v<typename View::value_type, const double>) {
        inputs_[input++] = ScreenedInput{field.data(),        View::rank > 1 ? field.stride(1) : 0,
                                         View::rank,          field.extent_int(1),
                                         field.extent_int(2), row.lowest,
                                         row.highest};
      } else if constexpr (std::is_same_v<typename View::value_type, int>) {
        if (is_level_index(row)) level_indices_[index++] = field.data();
      }
    });
  }

  template <class T>
  KOKKOS_FUNCTION void operator()(const ColumnRun<T>& run, [[maybe_unused]] Tile<T> tile) const {
    const int levels = static_cast<int>(grid_.levels);
    Screen<T> screen(run.element.order, levels);
    for (int n = 0; n < input_count; ++n) screen_input(run, n, screen);
    for (int row = 0; row <= levels || row < levels * static_cast<int>(grid_.tracers); ++row)
      blanks_.clear_row(run, row);

    if constexpr (HasScratch<Scheme>) {
      Scheme::compute(keys_, fields_, run, levels, tile.template take<Scheme::template Scratch>());
    } else {
      Scheme::compute(keys_, fields_, run, levels);
    }

    for (int* const indices : level_indices_) {
      if (indices == nullptr || run.element.order == LevelOrder::top_first) continue;
      const T from_top = run.read(indices + run.first);
      run.write(select(from_top < 0, from_top, (levels - 1) - from_top), indices + run.first);
    }
    const auto not_finite = !screen.failed() && !blanks_.are_finite(run);
    for (int lane = 0; any(not_finite) && lane < T::size; ++lane) {
      if (not_finite[lane]) screen.status(lane).fault = ColumnFault::no_finite_result;
    }
    screen.store(run, status_);
    blanks_.mark_failed(run, screen.failed() || not_finite);
  }

 private:
  static constexpr int input_count = count_fields<Fields>(&FieldInfo::is_input);

  template <class T>
  GEOKOS_INLINE void screen_input(const ColumnRun<T>& run, int n, Screen<T>& screen) const {
    const ScreenedInput& input = inputs_[n];
    for (int row = 0; input.first != nullptr && row < input.rows * input.planes; ++row) {
      const double* const values = input.first + row * input.stride + run.first;
      if constexpr (T::size > 1) prefetch_pack<sizeof(T)>(reinterpret_cast<std::uintptr_t>(values) + sizeof(T));
      screen.require(input.rank > 1 ? row % input.rows : -1, input.rank > 2 ? row / input.rows : -1,
                     RangeCheck<T>{run.read(values), input.lowest, input.highest, static_cast<std::uint8_t>(n + 1)});
    }
  }

  Keys keys_;
  Fields fields_;
  Field<SchemeStatus*, Exec> status_;
  Blanks<double, Fields> blanks_;
  Grid grid_;
  ScreenedInput inputs_[std::max(1, input_count)]{};
  int* level_indices_[std::max(1, count_fields<Fields>(is_level_index))]{};
};

}  // namespace detail

/// The workspace that `run` needs for up to this many columns.
template <class Scheme, class Exec>
std::size_t workspace_bytes(const Exec& exec, std::size_t columns, std::size_t levels, const Launch& launch = {}) {
  return column_workspace_bytes<double>(exec, launch, {columns, levels}, detail::scratch_profiles<Scheme>());
}

/// Enqueues the scheme on `exec` and returns. It throws geokos::Error if a key is out of range or a shape is wrong.
/// A column with a bad input, or with a result that is not finite, gets NaN and a `status` that says why.
template <class Scheme, class Exec>
void run(const Exec& exec, const typename Scheme::Keys& keys, const typename Scheme::template Fields<Exec>& fields,
         const std::type_identity_t<Field<SchemeStatus*, Exec>>& status, Workspace<Exec>& workspace,
         LevelOrder order = LevelOrder::top_first, const Launch& launch = {}) {
  const DefaultFloatingPoint environment;
  Grid grid{status.size()};
  fields.for_each(fields, [&](const FieldInfo& row, const auto& field) {
    if (grid.levels == 0 && detail::gives_the_levels(row) && field.extent(1) > 0)
      grid.levels = field.extent(1) - (row.extent == Extent::interfaces ? 1 : 0);
    if (grid.tracers == 0 && row.rank() == 3) grid.tracers = field.extent(2);
  });
  static const std::string label = concat("geokos::", Scheme::name);
  check_keys(label, keys);
  check_levels(label, grid.levels);
  check_extents(label, fields, grid);
  if (grid.columns == 0) return;
  for_each_column<double>(label.c_str(), exec, launch, grid, order, workspace,
                          detail::SchemeKernel<Scheme, Exec>(keys, fields, status, grid));
}

}  // namespace geokos
