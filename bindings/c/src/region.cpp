#include "geokos/c/region.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "geokos/core/error.hpp"

namespace geokos::c {
namespace {

template <class Value>
constexpr bool has_parts = !std::is_arithmetic_v<Value>;

template <class To, class From>
To converted(From value, std::string_view name) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    if (!(std::abs(value) < 2e9 && value == std::floor(value)))
      fail(name, " holds ", value, "; expected whole numbers");
  }
  if constexpr (has_parts<To> && !has_parts<From>) {
    return static_cast<typename To::value_type>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// In blocks of the first axis, so that a transposition stays in cache.
template <class To, class From>
void copy_as(const Region& to, const Region& from) {
  constexpr std::ptrdiff_t block = 32;
  const auto extent = [&](int axis) { return static_cast<std::ptrdiff_t>(from.shape.extent(axis)); };
  for (std::ptrdiff_t first = 0; first < extent(0); first += block) {
    for (std::ptrdiff_t outer = 0; outer < extent(2) * extent(3); ++outer) {
      const std::ptrdiff_t k = outer % extent(2), l = outer / extent(2);
      for (std::ptrdiff_t j = 0; j < extent(1); ++j) {
        To* const target = static_cast<To*>(to.data) + j * to.strides[1] + k * to.strides[2] + l * to.fourth_stride;
        const From* const source =
            static_cast<const From*>(from.data) + j * from.strides[1] + k * from.strides[2] + l * from.fourth_stride;
        for (std::ptrdiff_t i = first; i < std::min(first + block, extent(0)); ++i)
          target[i * to.strides[0]] = converted<To>(source[i * from.strides[0]], from.name);
      }
    }
  }
}

void with_element(int type, const auto& body) {
  if (is_complex(type)) return type == GEOKOS_COMPLEX128 ? body(std::complex<double>()) : body(std::complex<float>());
  type == GEOKOS_FLOAT64 ? body(double{}) : type == GEOKOS_FLOAT32 ? body(float{}) : body(std::int32_t{});
}

}  // namespace

std::string format(const Shape& shape) {
  std::string text;
  for (int axis = 0; axis < shape.rank; ++axis) text += concat(axis > 0 ? ", " : "", shape.extent(axis));
  return concat('(', text, ')');
}

Region Region::of(const Argument& argument, const Shape& of_number, Takes takes) {
  const std::string_view name = name_of(argument);
  if (argument.type == GEOKOS_NUMBER) return {name, GEOKOS_FLOAT64, const_cast<double*>(&argument.number), of_number};
  if (!is_array(argument)) fail(name, " is ", describe_type(argument.type), "; expected an array");
  if (is_complex(argument.type) && takes == Takes::plain)
    fail(name, " holds ", argument.type == GEOKOS_COMPLEX128 ? "complex128" : "complex64", "; expected real numbers");
  const int most_axes = takes == Takes::any ? GEOKOS_MAX_RANK : 3;
  if (argument.rank < 0 || argument.rank > most_axes)
    fail(name, " has ", argument.rank, " axes; expected at most ", most_axes);
  if (argument.memory != GEOKOS_HOST && argument.memory != GEOKOS_DEVICE)
    fail(name, " is in memory ", argument.memory, "; expected GEOKOS_HOST or GEOKOS_DEVICE");
  Region region{
      name, argument.type, argument.data, Shape::of_rank(argument.rank), {}, argument.memory == GEOKOS_DEVICE};
  double count = 1;
  for (int axis = 0; axis < argument.rank; ++axis) {
    const std::int64_t extent = argument.extents[axis];
    count *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    if (extent < 0 || count > 1e15) fail(name, " has the extent ", extent, "; expected 0 to 1e15 elements in all");
    region.shape.extent(axis) = extent;
    region.stride(axis) = extent > 1 ? argument.strides[axis] : 0;
  }
  if (region.shape.count() == 0) return region;
  if (region.data == nullptr) fail(name, " is a null pointer");
  const std::size_t alignment = region.element_bytes() / (is_complex(region.type) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(region.data) % alignment != 0)
    fail(name, " starts at ", region.data, "; expected a multiple of ", alignment);
  return region;
}

Region Region::dense(std::string_view name, int type, void* data, const Shape& shape, Order order) {
  Region region{name, type, data, shape};
  std::size_t stride = 1;
  for (int n = 0; n < shape.rank; ++n) {
    const int axis = order == Order::first_axis ? n : shape.rank - 1 - n;
    region.stride(axis) = static_cast<std::ptrdiff_t>(stride);
    stride *= shape.extent(axis);
  }
  return region;
}

std::size_t Region::span_bytes() const {
  std::size_t last = 0;
  for (int axis = 0; axis < shape.rank; ++axis) last += (shape.extent(axis) - 1) * stride(axis);
  return shape.count() == 0 ? 0 : (last + 1) * element_bytes();
}

Order Region::nearest_order() const {
  return shape.rank > 1 && std::abs(strides[0]) == 1 ? Order::first_axis : Order::last_axis;
}

void Region::require_shape(const Shape& expected) const {
  if (shape != expected) fail(name, " has extents ", format(shape), "; expected ", format(expected));
}

void Region::require_rank(int rank) const {
  if (shape.rank != rank)
    fail(name, " has extents ", format(shape), "; expected ", rank, rank == 1 ? " axis" : " axes");
}

void copy_elements(const Region& to, const Region& from) {
  if (from.on_device) fail(from.name, " is on the device; expected host memory");
  with_element(to.type, [&](auto target) {
    with_element(from.type, [&](auto source) {
      if constexpr (has_parts<decltype(source)> && !has_parts<decltype(target)>) {
        fail(from.name, " is ", describe_type(from.type), "; expected real numbers");
      } else {
        copy_as<decltype(target), decltype(source)>(to, from);
      }
    });
  });
}

}  // namespace geokos::c
