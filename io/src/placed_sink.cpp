#include "placed_sink.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "geokos/core/error.hpp"
#include "geokos/io/strided.hpp"

namespace geokos::io {
namespace {

Shape counts_of_pieces(Shape shape, const Shape& piece) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = shape[axis] == 0 ? 0 : (shape[axis] + piece[axis] - 1) / piece[axis];
  return shape;
}

}  // namespace

std::vector<Shape> corners_of_pieces(const Shape& shape, const Shape& piece) {
  const Shape counts = counts_of_pieces(shape, piece);
  std::vector<Shape> corners(element_count(counts));
  for (std::size_t n = 0; n < corners.size(); ++n) {
    corners[n] = unravel(n, counts);
    std::ranges::transform(corners[n], piece, corners[n].begin(), std::multiplies<>());
  }
  return corners;
}

PlacedSink::PlacedSink(std::string name, const std::filesystem::path& path)
    : name_(std::move(name)), descriptor_(::open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to_write();
}

PlacedSink::~PlacedSink() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::span<const std::uint64_t> PlacedSink::add(const Variable& variable, const Shape& piece,
                                               std::span<const std::uint64_t> places) {
  const Shape counts = counts_of_pieces(variable.shape(), piece);
  variables_[variable.name] = {piece, counts, places.first(element_count(counts))};
  return places.subspan(element_count(counts));
}

void PlacedSink::write(const Variable& variable, const Box& box, const double* values) {
  const Pieces& pieces = variables_.at(variable.name);
  const std::size_t total = element_count(box.count), rank = box.count.size();
  const bool is_integer = variable.storage == Storage::int32;
  const std::vector<std::int32_t> integers(values, is_integer ? values + total : values);
  const auto bytes = is_integer ? std::as_bytes(std::span(integers)) : std::as_bytes(std::span(values, total));
  const std::size_t size = is_integer ? sizeof(std::int32_t) : sizeof(double);

  // Rows of the box, or their parts within a piece, are joined while they follow each other in the file.
  std::size_t written = 0;
  std::uint64_t start = 0;
  for (std::size_t done = 0; done < total;) {
    std::size_t piece = 0, within = 0, length = 1;
    for (std::size_t axis = 0, below = total; axis < rank; ++axis) {
      below /= box.count[axis];
      const std::size_t in_box = done / below % box.count[axis], index = box.start[axis] + in_box;
      piece = piece * pieces.counts[axis] + index / pieces.shape[axis];
      within = within * pieces.shape[axis] + index % pieces.shape[axis];
      length = std::min(box.count[axis] - in_box, pieces.shape[axis] - index % pieces.shape[axis]);
    }
    if (const std::uint64_t place = pieces.places[piece] + within * size; place != start + (done - written) * size) {
      write_bytes(bytes.subspan(written * size, (done - written) * size), start);
      written = done;
      start = place;
    }
    done += length;
  }
  write_bytes(bytes.subspan(written * size), start);
}

void PlacedSink::write_bytes(std::span<const std::byte> bytes, std::uint64_t place) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place));
    if (count <= 0) fail_to_write();
    bytes = bytes.subspan(count);
    place += count;
  }
}

void PlacedSink::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
}

void PlacedSink::fail_to_write() const {
  fail_machine(name_, ": writing failed (is the disk full?): ", std::strerror(errno));
}

}  // namespace geokos::io
