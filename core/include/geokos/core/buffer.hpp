#pragma once

#include <span>
#include <vector>

#include "geokos/core/past_finalize.hpp"
#include "geokos/core/stream.hpp"

namespace geokos {

/// An array that a plan or a whole job owns, in the memory of `Exec`. The copies wait for the instance.
template <class Value, class Exec>
class Buffer {
 public:
  Buffer() = default;
  /// Uninitialised.
  explicit Buffer(std::size_t size) : bytes_("geokos::Buffer", size * sizeof(Value)) {}
  Buffer(const Exec& exec, std::span<const Value> values) : Buffer(values.size()) { upload(exec, values); }

  [[nodiscard]] Value* data() const { return reinterpret_cast<Value*>(bytes_.data()); }
  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(Value); }

  void upload(const Exec& exec, std::span<const Value> values) const {
    enqueue_copy(exec, data(), values.data(), values.size_bytes());
    compat::fence(exec, "geokos::Buffer::upload");
  }

  [[nodiscard]] std::vector<Value> download(const Exec& exec) const {
    std::vector<Value> values(size());
    enqueue_copy(exec, values.data(), data(), bytes_.size());
    compat::fence(exec, "geokos::Buffer::download");
    return values;
  }

 private:
  Allocation<typename Exec::memory_space> bytes_;
};

/// Copies of host arrays that live as long as a plan.
template <class Exec>
class Uploads {
 public:
  template <class Value>
  const Value* add(const Exec& exec, std::span<const Value> values) {
    return reinterpret_cast<const Value*>(add_bytes(exec, std::as_bytes(values)));
  }
  template <class Value>
  const Value* add(const Exec& exec, const std::vector<Value>& values) {
    return add(exec, std::span(values));
  }

 private:
  // It is compiled once for all types of values.
  [[gnu::noinline]] const std::byte* add_bytes(const Exec& exec, std::span<const std::byte> bytes) {
    return buffers_.emplace_back(exec, bytes).data();
  }

  std::vector<Buffer<std::byte, Exec>> buffers_;
};

}  // namespace geokos
