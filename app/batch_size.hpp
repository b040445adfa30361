#pragma once

#include "scheme.hpp"

namespace geokos::app {

struct BatchBytes {
  std::size_t buffers, workspace;
};

/// The configured batch size, or else one that keeps the back end busy and fits the memory at hand.
/// Throws, with the size, if the memory does not suffice.
std::size_t choose_batch_size(const Execution& execution, std::size_t items,
                              const std::function<BatchBytes(std::size_t)>& bytes_for);

/// The `gpu` shape stages its batches on the host too, so that all of a GPU run's path gets tested there.
BatchPlan plan_batches(const Execution& execution, ItemRange items, std::size_t batch_items);

}  // namespace geokos::app
