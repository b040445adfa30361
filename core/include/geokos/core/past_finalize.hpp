#pragma once

#include <utility>

#include "geokos/core/compat.hpp"

namespace geokos {

/// Holds a View or an instance that may outlive Kokkos, as a host's global objects do. Destroying one after
/// Kokkos::finalize would abort, so it is then left to the end of the process.
template <class Held>
class PastFinalize {
 public:
  PastFinalize() : held_() {}
  explicit PastFinalize(Held held) : held_(std::move(held)) {}
  PastFinalize(const PastFinalize& other) : held_(other.held_) {}
  PastFinalize& operator=(const PastFinalize& other) {
    if (this == &other) return *this;
    release();
    new (&held_) Held(other.held_);
    return *this;
  }
  ~PastFinalize() { release(); }

  const Held& operator*() const { return held_; }
  const Held* operator->() const { return &held_; }

 private:
  void release() {
    if (Kokkos::is_initialized()) held_.~Held();
  }

  union {
    Held held_;
  };
};

namespace detail {
/// Asks Linux for huge pages, if the memory is large. They take fewer faults to fill, and fewer lookups to read.
void prefer_huge_pages(void* memory, std::size_t bytes);
}  // namespace detail

/// Uninitialised memory in a space, which its copies share.
template <class Space>
class Allocation {
 public:
  Allocation() = default;
  [[gnu::noinline]] Allocation(const char* label, std::size_t bytes)
      : view_(View(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing), bytes)) {
    if (std::is_same_v<Space, Kokkos::HostSpace>) detail::prefer_huge_pages(data(), bytes);
  }

  [[nodiscard]] char* data() const { return view_->data(); }
  [[nodiscard]] std::size_t size() const { return view_->size(); }

 private:
  using View = Kokkos::View<char*, Space>;
  PastFinalize<View> view_;
};

}  // namespace geokos
