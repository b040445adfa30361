#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <utility>

namespace geokos {

/// While it lives, this thread calls `checkpoint` between the blocks of a launch on the host. If that throws, the
/// launch is abandoned, and throws the same.
class CheckpointScope {
 public:
  explicit CheckpointScope(const std::function<void()>& checkpoint) : outer_(std::exchange(current(), &checkpoint)) {}
  ~CheckpointScope() { current() = outer_; }
  CheckpointScope(const CheckpointScope&) = delete;
  CheckpointScope& operator=(const CheckpointScope&) = delete;

 private:
  friend class TaskQueue;
  static const std::function<void()>*& current() {
    static thread_local const std::function<void()>* checkpoint = nullptr;
    return checkpoint;
  }

  const std::function<void()>* outer_;
};

/// The tasks of one launch, from which the host's threads take blocks until none is left.
class TaskQueue {
 public:
  TaskQueue(std::size_t tasks, std::size_t block) : tasks_(tasks), block_(block) {}

  /// Calls body(first, end) for each block that falls to this thread.
  template <class Body>
  void take_blocks(const Body& body) {
    for (std::size_t first = next_.fetch_add(block_); first < tasks_; first = next_.fetch_add(block_)) {
      body(first, std::min(first + block_, tasks_));
      if (CheckpointScope::current() != nullptr) pass_checkpoint();
    }
  }

  /// After the launch, since no exception may leave a parallel region.
  void throw_if_stopped() const {
    if (stop_) std::rethrow_exception(stop_);
  }

 private:
  [[gnu::noinline]] void pass_checkpoint() {
    try {
      (*CheckpointScope::current())();
    } catch (...) {
      stop_ = std::current_exception();
      next_ = tasks_;
    }
  }

  std::atomic<std::size_t> next_ = 0;
  std::size_t tasks_, block_;
  std::exception_ptr stop_;
};

}  // namespace geokos
