#pragma once
// Writes values straight to their places in a file that has been laid out. Any number of processes may do so at once.

#include <filesystem>

#include "geokos/io/dataset.hpp"

namespace geokos::io {

/// The first index of each block of the shape `piece` that covers an array, in C order.
std::vector<Shape> corners_of_pieces(const Shape& shape, const Shape& piece);

class PlacedSink final : public Sink {
 public:
  /// `name` is for messages.
  PlacedSink(std::string name, const std::filesystem::path& path);
  ~PlacedSink() override;
  PlacedSink(const PlacedSink&) = delete;
  PlacedSink& operator=(const PlacedSink&) = delete;

  /// Takes the offsets of the variable's pieces from the start of `places`, and returns the rest.
  std::span<const std::uint64_t> add(const Variable& variable, const Shape& piece,
                                     std::span<const std::uint64_t> places);
  void write(const Variable& variable, const Box& box, const double* values) override;
  /// A file system over a network may report a failure only now.
  void close();

 private:
  struct Pieces {
    Shape shape, counts;
    std::span<const std::uint64_t> places;
  };

  void write_bytes(std::span<const std::byte> bytes, std::uint64_t place) const;
  [[noreturn]] void fail_to_write() const;

  std::string name_;
  int descriptor_;
  std::map<std::string, Pieces> variables_;
};

}  // namespace geokos::io
