#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>

#include "geokos/core/field.hpp"
#include "geokos/core/past_finalize.hpp"
#include "geokos/core/simulator.hpp"

namespace geokos {

namespace detail {
/// Make host memory inaccessible, and accessible again, under AddressSanitizer; otherwise nothing.
void poison(void* memory, std::size_t bytes);
void unpoison(void* memory, std::size_t bytes);
inline constexpr std::size_t workspace_alignment = 256;
}  // namespace detail

/// The workspace that `count` values of type T use up: their size, alignment, and a gap that exposes overruns.
template <class T>
constexpr std::size_t footprint(std::size_t count) {
  return (count * sizeof(T) / detail::workspace_alignment + 3) * detail::workspace_alignment;
}

/// One allocation from which all scratch is carved. Schemes say beforehand how much they need (`workspace_bytes`).
/// It serves one execution-space instance at a time: give each host thread or stream its own.
template <class Exec>
class Workspace {
 public:
  Workspace(const Exec& /*exec*/, std::size_t bytes)
      : owned_("geokos::Workspace", bytes), memory_(owned_.data()), capacity_(bytes) {}

  /// Borrows the caller's memory, which `Exec` must be able to access.
  Workspace(void* memory, std::size_t bytes) : memory_(static_cast<char*>(memory)), capacity_(bytes) {
    if (memory == nullptr && bytes > 0) fail("geokos::Workspace: the memory is a null pointer");
  }

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() = default;

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_; }

  /// Whether the address is in this workspace, but in no frame.
  [[nodiscard]] bool is_free(const void* address) const {
    return !std::less<>()(address, memory_ + used_) && std::less<>()(address, memory_ + capacity_);
  }

  /// Throws unless this much is free, so that a call with several steps can fail before the first.
  void require(const char* what, std::size_t bytes) const {
    if (bytes <= capacity_ - used_) return;
    fail("geokos::Workspace: ", what, " needs ", used_ + bytes, " bytes in all, but the workspace has ", capacity_,
         "; size it with the scheme's workspace_bytes()");
  }

  /// Hands out scratch and takes it back when it ends. Frames nest; only the innermost may take.
  /// Work already enqueued may go on using the memory, because later work on the instance runs after it.
  class Frame {
   public:
    explicit Frame(Workspace& workspace) : workspace_(workspace), start_(workspace.used_) {}
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() {
      (runs_on_host<Exec> ? detail::unpoison : simulator::allow)(workspace_.memory_ + start_,
                                                                 workspace_.used_ - start_);
      workspace_.used_ = start_;
    }

    [[nodiscard]] Workspace& workspace() const { return workspace_; }

    /// An uninitialised field, for example `take<double**>("fluxes", columns, levels)`.
    template <class Data, class... Extents>
    Field<Data, Exec> take(const char* what, Extents... extents) {
      using Value = typename Field<Data, Exec>::value_type;
      const std::size_t count = (std::size_t{1} * ... * static_cast<std::size_t>(extents));
      void* memory = workspace_.carve(what, count * sizeof(Value), footprint<Value>(count));
      return Field<Data, Exec>(static_cast<Value*>(memory), static_cast<std::size_t>(extents)...);
    }

   private:
    Workspace& workspace_;
    std::size_t start_;
  };

 private:
  // A copy in each of its many callers would only lengthen the build.
  [[gnu::noinline]] void* carve(const char* what, std::size_t bytes, std::size_t reserved) {
    require(what, reserved);
    void* start = memory_ + used_;
    std::size_t room = reserved;
    std::align(detail::workspace_alignment, bytes, start, room);
    (runs_on_host<Exec> ? detail::poison : simulator::forbid)(static_cast<char*>(start) + bytes, room - bytes);
    used_ += reserved;
    peak_ = std::max(peak_, used_);
    return start;
  }

  Allocation<typename Exec::memory_space> owned_;
  char* memory_;
  std::size_t capacity_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace geokos
