#pragma once
// Between a file's arrays and a batch's. In a batch the items (columns) are contiguous: (item, level, tracer) in
// Fortran order. In a file they may span several axes, such as (latitude, longitude), with the level axis anywhere.

#include "geokos/core/batch_plan.hpp"
#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// Which of a variable's axes are not items; -1 for none. Items are numbered in C order over the other axes.
struct Axes {
  int level = -1;
  int tracer = -1;
};

/// The few boxes that cover a range of an array's elements, in order.
std::vector<Box> boxes_covering(const Shape& shape, ItemRange range);

/// visit(box, offset) for the boxes of these items, each with all of the `inner` axes that follow theirs. The offset is
/// that of the box among all the values, in C order.
void for_each_box(const Shape& shape, ItemRange items, const Shape& inner,
                  const std::function<void(const Box&, std::size_t)>& visit);

/// Copies an array of `shape` between two layouts, given by their strides in elements.
void copy_strided(const Shape& shape, const double* from, const Shape& from_strides, double* to,
                  const Shape& to_strides);
Shape c_order_strides(const Shape& shape);

/// `leading` is the distance between the batch's levels.
void read_items(const Source& source, const Variable& variable, Axes axes, ItemRange items, double* batch,
                std::size_t leading);
void write_items(Sink& sink, const Variable& variable, Axes axes, ItemRange items, const double* batch,
                 std::size_t leading);

}  // namespace geokos::io
