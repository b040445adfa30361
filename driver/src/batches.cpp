#include "geokos/driver/batches.hpp"

#include <utility>

#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

/// The `gpu` shape stages its batches on the host too, so that all of a GPU run's path gets tested there.
bool is_staged(const Execution& execution) { return execution.shape == LaunchShape::gpu; }
int streams_of(const Execution& execution) { return is_staged(execution) ? execution.streams : 1; }

}  // namespace

void BatchLayout::make_room(std::size_t items, std::size_t gap) {
  const std::size_t alignment = std::max<std::size_t>(gap, 64);
  input_bytes = output_bytes = 0;
  for (Array& array : arrays) {
    std::size_t& used = array.info.is_input() ? input_bytes : output_bytes;
    const std::size_t bytes = (array.is_shared ? 1 : items) * array.each() * array.element_bytes;
    array.offset = std::exchange(used, used + (bytes + alignment - 1) / alignment * alignment + gap);
  }
}

const BatchLayout::Array* BatchLayout::find(std::string_view name) const {
  const auto found = std::ranges::find(arrays, name, [](const Array& array) { return array.info.name; });
  return found == arrays.end() ? nullptr : &*found;
}

std::size_t choose_batch_size(const Execution& execution, std::size_t items, std::size_t for_files,
                              const std::function<BatchBytes(std::size_t)>& bytes_for) {
  const bool on_gpu = is_gpu(execution.backend);
  const auto in_flight = [&](std::size_t batch) {
    return std::min<std::size_t>(streams_of(execution), (items + batch - 1) / batch);
  };
  const auto kernel_bytes = [&](std::size_t batch) {
    const BatchBytes bytes = bytes_for(batch);
    return static_cast<double>(in_flight(batch) * (bytes.buffers + bytes.workspace));
  };
  const auto host_bytes = [&](std::size_t batch) {
    return (is_staged(execution) ? static_cast<double>(in_flight(batch) * bytes_for(batch).buffers) : 0) +
           (on_gpu ? 0 : kernel_bytes(batch));
  };

  // A GPU needs a thread for each of its lanes; CPU threads need enough blocks to share out, and like them in cache.
  while (for_files > 0 && bytes_for(for_files).buffers > 100'000'000) for_files /= 2;
  const std::size_t preferred =
      on_gpu ? columns_that_fill_device() : std::max(for_files, std::size_t{1024} * execution.threads);
  std::size_t batch = std::max<std::size_t>(std::min(execution.batch > 0 ? execution.batch : preferred, items), 1);
  const double host_budget =
      std::min(0.5 * static_cast<double>(io::available_memory_bytes()) / execution.ranks_on_node, on_gpu ? 4e9 : 5e8);
  const double device_free = on_gpu ? static_cast<double>(free_device_bytes()) : HUGE_VAL;
  const double device_budget = 0.5 * device_free / (on_gpu ? ranks_on_device(execution.ranks_on_node) : 1);
  while (execution.batch == 0 && batch > 1 && (host_bytes(batch) > host_budget || kernel_bytes(batch) > device_budget))
    batch /= 2;

  const std::string what = concat("a batch of ", batch, " (architecture.batch)");
  io::require_memory(host_bytes(batch), what);
  if (kernel_bytes(batch) > device_free) {
    fail_machine(what, " needs ", format_bytes(kernel_bytes(batch)), " on the GPU, but ", format_bytes(device_free),
                 " is free");
  }
  return batch;
}

Timings run_in_batches(const Execution& execution, ItemRange items, BatchPlan plan,
                       const std::function<BatchTimes(const BatchPlan&)>& run) {
  Timings timings;
  Progress progress(items.count);
  plan.items = items;
  plan.staged = is_staged(execution);
  plan.streams = streams_of(execution);
  plan.fill = [&, fill = plan.fill](ItemRange batch, std::byte* input) {
    stop_if_interrupted();
    const Stopwatch watch(timings.read);
    fill(batch, input);
  };
  plan.drain = [&, drain = plan.drain](ItemRange batch, const std::byte* output) {
    const Stopwatch watch(timings.write);
    drain(batch, output);
    progress.advance(batch.count);
  };
  const BatchTimes times = run(plan);
  timings.compute = times.compute_seconds;
  timings.transfer = times.transfer_seconds;
  return timings;
}

}  // namespace geokos::driver
