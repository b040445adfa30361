#pragma once

#include <algorithm>
#include <deque>

#include "geokos/core/batch_plan.hpp"
#include "geokos/core/stream.hpp"
#include "geokos/core/workspace.hpp"

namespace geokos {

namespace detail {

/// All that one batch in flight needs.
template <class Exec>
class BatchSlot {
 public:
  BatchSlot(const BatchPlan& plan, std::size_t workspace_bytes)
      : plan_(plan),
        output_offset_(footprint<char>(plan.input_bytes)),
        buffer_(uninitialised("geokos::batch"), output_offset_ + plan.output_bytes),
        staging_(uninitialised("geokos::staging"), staged() ? buffer_.size() : 0),
        workspace_(stream_.exec(), workspace_bytes) {}

  template <class Compute>
  void start(ItemRange batch, const Compute& compute) {
    auto* const input = reinterpret_cast<std::byte*>(buffer_.data());
    auto* const output = input + output_offset_;
    plan_.step([&] {
      plan_.fill(batch, on_host());
      stream_.mark(0);
      if (staged()) enqueue_copy(stream_.exec(), input, on_host(), plan_.input_bytes);
      stream_.mark(1);
    });
    batch_ = batch;
    compute(stream_.exec(), batch, input, output, workspace_);
    plan_.step([&] {
      stream_.mark(2);
      const auto download = [&](ItemRange bytes) {
        if (staged())
          enqueue_copy(stream_.exec(), on_host() + output_offset_ + bytes.first, output + bytes.first, bytes.count);
      };
      if (plan_.wanted_output.empty()) download({0, plan_.output_bytes});
      std::ranges::for_each(plan_.wanted_output, download);
      stream_.mark(3);
    });
  }

  /// Waits for this slot's stream alone.
  void finish(BatchTimes& times) {
    if (batch_.count == 0) return;
    stream_.wait();
    times.compute_seconds += stream_.seconds_after(1);
    times.fastest_batch_seconds = std::min(times.fastest_batch_seconds, stream_.seconds_after(1));
    if (staged()) times.transfer_seconds += stream_.seconds_after(0) + stream_.seconds_after(2);
    plan_.drain(std::exchange(batch_, {}), on_host() + output_offset_);
  }

 private:
  static auto uninitialised(const std::string& label) { return Kokkos::view_alloc(label, Kokkos::WithoutInitializing); }
  [[nodiscard]] bool staged() const { return plan_.staged || !runs_on_host<Exec>; }
  [[nodiscard]] std::byte* on_host() const {
    return reinterpret_cast<std::byte*>(staged() ? staging_.data() : buffer_.data());
  }

  const BatchPlan& plan_;
  std::size_t output_offset_;
  Stream<Exec> stream_;
  Kokkos::View<char*, typename Exec::memory_space> buffer_;
  Kokkos::View<char*, typename Stream<Exec>::StagingSpace> staging_;
  Workspace<Exec> workspace_;
  ItemRange batch_;
};

}  // namespace detail

/// Runs compute(exec, batch, input, output, workspace), which only enqueues kernels, on each batch.
/// On a GPU the buffers are pinned, and one stream's copies overlap another's kernels and the host's reading and
/// writing.
template <class Exec, class Compute>
BatchTimes run_batches(const BatchPlan& plan, std::size_t workspace_bytes, const Compute& compute) {
  if (plan.batch_items == 0 || plan.streams < 1) {
    fail("geokos::run_batches: batches of ", plan.batch_items, " on ", plan.streams,
         " streams; expected at least 1 of each");
  }
  const std::size_t batches = (plan.items.count + plan.batch_items - 1) / plan.batch_items;
  std::deque<detail::BatchSlot<Exec>> slots;
  plan.step([&] {
    while (slots.size() < std::min<std::size_t>(plan.streams, batches)) slots.emplace_back(plan, workspace_bytes);
  });

  BatchTimes times;
  for (std::size_t turn = 0; turn < batches + slots.size(); ++turn) {
    auto& slot = slots[turn % slots.size()];
    plan.step([&] { slot.finish(times); });
    if (turn >= batches) continue;
    const std::size_t first = plan.items.first + turn * plan.batch_items;
    slot.start({first, std::min(plan.batch_items, plan.items.end() - first)}, compute);
  }
  return times;
}

}  // namespace geokos
