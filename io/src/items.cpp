#include "geokos/io/items.hpp"

#include <algorithm>
#include <memory>

namespace geokos::io {
namespace {

/// A run of items as a box of the variable, and where its elements lie in the batch.
struct Block {
  Box box;
  std::size_t batch_offset;
  Shape batch_strides;
};

std::vector<Block> blocks_of(const Variable& variable, Axes axes, ItemRange items, std::size_t leading) {
  const Shape shape = variable.shape();
  const int rank = static_cast<int>(shape.size());
  const auto is_item = [&](int axis) { return axis != axes.level && axis != axes.tracer; };
  Shape item_shape;
  for (int axis = 0; axis < rank; ++axis) {
    if (is_item(axis)) item_shape.push_back(shape[axis]);
  }
  const Shape item_strides = c_order_strides(item_shape);

  std::vector<Block> blocks;
  std::size_t offset = 0;
  for (const Box& run : boxes_covering(item_shape, items)) {
    Block& block = blocks.emplace_back(Block{{Shape(rank, 0), shape}, offset, Shape(rank, leading)});
    if (axes.tracer >= 0) block.batch_strides[axes.tracer] = leading * shape[axes.level];
    for (int axis = 0, item_axis = 0; axis < rank; ++axis) {
      if (!is_item(axis)) continue;
      block.box.start[axis] = run.start[item_axis];
      block.box.count[axis] = run.count[item_axis];
      block.batch_strides[axis] = item_strides[item_axis++];
    }
    offset += element_count(run.count);
  }
  return blocks;
}

/// Kept between calls: a fresh buffer of this size would be paged in each time.
double* scratch(std::size_t count) {
  thread_local std::vector<double> buffer;
  if (buffer.size() < count) buffer.resize(count);
  return buffer.data();
}

}  // namespace

Shape c_order_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::vector<Box> boxes_covering(const Shape& shape, ItemRange range) {
  if (shape.empty()) return std::vector<Box>(range.count);
  const Shape strides = c_order_strides(shape);
  std::vector<Box> boxes;
  for (std::size_t next = range.first; next < range.end();) {
    // Step along the outermost axis on which a whole step starts here and fits.
    std::size_t axis = 0;
    while (next % strides[axis] != 0 || strides[axis] > range.end() - next) ++axis;
    Box box{Shape(shape.size()), shape};
    for (std::size_t i = 0; i < shape.size(); ++i) box.start[i] = next / strides[i] % shape[i];
    std::fill_n(box.count.begin(), axis, 1);
    box.count[axis] = std::min((range.end() - next) / strides[axis], shape[axis] - box.start[axis]);
    next += box.count[axis] * strides[axis];
    boxes.push_back(std::move(box));
  }
  return boxes;
}

void for_each_box(const Shape& shape, ItemRange items, const Shape& inner,
                  const std::function<void(const Box&, std::size_t)>& visit) {
  std::size_t offset = 0;
  for (Box& box : boxes_covering(shape, items)) {
    box.start.resize(shape.size() + inner.size());
    box.count.insert(box.count.end(), inner.begin(), inner.end());
    visit(box, offset);
    offset += element_count(box.count);
  }
}

void copy_strided(const Shape& shape, const double* from, const Shape& from_strides, double* to,
                  const Shape& to_strides) {
  if (shape.empty()) {
    *to = *from;
    return;
  }
  const std::size_t length = shape.back();
  const std::size_t from_step = from_strides.back();
  const std::size_t to_step = to_strides.back();
  Shape index(shape.size() - 1, 0);
  for (std::size_t copied = 0, count = element_count(shape); copied < count; copied += length) {
    std::size_t from_offset = 0;
    std::size_t to_offset = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      from_offset += index[axis] * from_strides[axis];
      to_offset += index[axis] * to_strides[axis];
    }
    for (std::size_t i = 0; i < length; ++i) to[to_offset + i * to_step] = from[from_offset + i * from_step];
    for (std::size_t axis = index.size(); axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis) index[axis - 1] = 0;
  }
}

void read_items(const Source& source, const Variable& variable, Axes axes, ItemRange items, double* batch,
                std::size_t leading) {
  for (const Block& block : blocks_of(variable, axes, items, leading)) {
    double* const values = scratch(element_count(block.box.count));
    source.read(variable, block.box, values);
    copy_strided(block.box.count, values, c_order_strides(block.box.count), batch + block.batch_offset,
                 block.batch_strides);
  }
}

void write_items(Sink& sink, const Variable& variable, Axes axes, ItemRange items, const double* batch,
                 std::size_t leading) {
  for (const Block& block : blocks_of(variable, axes, items, leading)) {
    double* const values = scratch(element_count(block.box.count));
    copy_strided(block.box.count, batch + block.batch_offset, block.batch_strides, values,
                 c_order_strides(block.box.count));
    sink.write(variable, block.box, values);
  }
}

}  // namespace geokos::io
