#pragma once

#include <vector>

#include "geokos/c/arguments.hpp"
#include "geokos/core/layout.hpp"

namespace geokos::c {

template <class Value>
inline constexpr int type_code = std::is_same_v<std::remove_const_t<Value>, double>  ? GEOKOS_FLOAT64
                                 : std::is_same_v<std::remove_const_t<Value>, float> ? GEOKOS_FLOAT32
                                                                                     : GEOKOS_INT32;

/// The rank and the extents of an array.
struct Shape {
  int rank = 0;
  Extents extents{1};
  std::size_t fourth_extent = 1;

  Shape() = default;

  Shape(std::initializer_list<std::size_t> sizes) {
    for (const std::size_t size : sizes) extents.at(rank++) = size;
  }

  static Shape of_rank(int rank, const Extents& extents = 1) {
    Shape shape;
    shape.rank = rank;
    shape.extents = extents;
    return shape;
  }

  [[nodiscard]] std::size_t extent(int axis) const { return axis == 3 ? fourth_extent : extents.at(axis); }
  std::size_t& extent(int axis) { return axis == 3 ? fourth_extent : extents.at(axis); }
  [[nodiscard]] std::size_t count() const { return extents[0] * extents[1] * extents[2] * fourth_extent; }
  bool operator==(const Shape&) const = default;
};
/// "(16, 51)".
std::string format(const Shape& shape);

/// Which axis of a dense array is contiguous.
enum class Order : std::uint8_t { first_axis, last_axis };

/// The arrays that an operation knows.
enum class Takes : std::uint8_t {
  plain,  ///< real, with up to three axes
  any,    ///< also complex, or with four axes
};

/// A caller's array, once its description has been checked.
struct Region {
  std::string_view name;
  int type = GEOKOS_FLOAT64;
  void* data = nullptr;
  Shape shape{};
  Strides strides{};
  bool on_device = false;
  std::ptrdiff_t fourth_stride = 0;

  /// Throws unless the argument describes an array. A number becomes one of the shape given.
  static Region of(const Argument& argument, const Shape& of_number = {}, Takes takes = Takes::plain);
  static Region dense(std::string_view name, int type, void* data, const Shape& shape, Order order);

  [[nodiscard]] std::ptrdiff_t stride(int axis) const { return axis == 3 ? fourth_stride : strides.at(axis); }
  std::ptrdiff_t& stride(int axis) { return axis == 3 ? fourth_stride : strides.at(axis); }
  [[nodiscard]] std::size_t element_bytes() const {
    return type == GEOKOS_COMPLEX128 ? 16 : type == GEOKOS_FLOAT64 || type == GEOKOS_COMPLEX64 ? 8 : 4;
  }
  /// From the first element to past the last, if no stride is negative.
  [[nodiscard]] std::size_t span_bytes() const;
  /// The leading dimension if this is a Field: a contiguous first axis, perhaps padded, and no other gap.
  [[nodiscard]] std::optional<std::size_t> leading() const {
    const auto items = static_cast<std::ptrdiff_t>(shape.extents[0]);
    const auto rows = static_cast<std::ptrdiff_t>(shape.extents[1]);
    const bool has_planes = shape.extents[2] > 1;
    if (shape.count() == 0) return items;
    const std::ptrdiff_t step = rows > 1 ? strides[1] : has_planes ? strides[2] : items;
    const bool fits = (items == 1 || strides[0] == 1) && step >= items && (!has_planes || strides[2] == step * rows);
    return fits ? std::optional<std::size_t>(step) : std::nullopt;
  }
  /// The order of a dense array that is quickest to copy to.
  [[nodiscard]] Order nearest_order() const;
  [[nodiscard]] Layout layout() const {
    return {data, shape.rank, shape.extents, strides, shape.fourth_extent, fourth_stride};
  }

  void require_shape(const Shape& expected) const;
  void require_rank(int rank) const;
};

/// Between host arrays of one shape and any types. Throws if an integer is wanted and the value is none.
void copy_elements(const Region& to, const Region& from);

/// The values of a host array. `Item` is a number, or with `Order::last_axis` an array of them that holds a row.
template <class Item, class Value = Item>
std::vector<Item> gather(const Region& from, Order order = Order::first_axis) {
  std::vector<Item> items(from.shape.count() * sizeof(Value) / sizeof(Item));
  copy_elements(Region::dense(from.name, type_code<Value>, items.data(), from.shape, order), from);
  return items;
}

/// The reverse, for an output that may have been left out. The values have the first axis contiguous.
template <class Value>
void scatter(const std::optional<Region>& to, const Value* values) {
  if (to)
    copy_elements(*to,
                  Region::dense(to->name, type_code<Value>, const_cast<Value*>(values), to->shape, Order::first_axis));
}

}  // namespace geokos::c
