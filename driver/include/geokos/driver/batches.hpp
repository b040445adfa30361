#pragma once
// How the drivers stream a job through bounded memory.

#include "geokos/driver/scheme.hpp"
#include "geokos/io/items.hpp"

namespace geokos::driver {

/// Where each array of a batch lies, in the batch's buffer of inputs or in that of outputs.
struct BatchLayout {
  /// One array of a batch.
  struct Array {
    FieldInfo info;
    io::Shape extents;  ///< of one item's values
    std::size_t element_bytes = sizeof(double);
    bool is_shared = false;  ///< by all items, so that it is stored once
    std::size_t offset = 0;  ///< in bytes

    [[nodiscard]] std::size_t each() const { return io::element_count(extents); }
  };

  std::vector<Array> arrays{};
  std::size_t input_bytes = 0, output_bytes = 0;

  /// Sets the offsets and the sizes. With a `gap` between them, long arrays do not compete for the same cache sets.
  void make_room(std::size_t items, std::size_t gap = 256);

  /// Null if there is none of that name.
  [[nodiscard]] const Array* find(std::string_view name) const;

  /// The array's values in the buffer that holds it; null if there is none of that name.
  template <class Value, class Byte>
  [[nodiscard]] Value* values(Byte* buffer, std::string_view name) const {
    const Array* array = find(name);
    return array == nullptr ? nullptr : reinterpret_cast<Value*>(buffer + array->offset);
  }
};

/// The memory that one batch needs.
struct BatchBytes {
  std::size_t buffers, workspace;
};

/// A file whose items come last has a piece for each batch and level, and pieces under 64 kB are slow to read and
/// write.
inline std::size_t batch_for_files(const io::ItemAxes& axes, std::size_t otherwise) {
  return axes.is_own(axes.dimensions.size() - 1) ? otherwise : 8192;
}

/// The configured batch size, or else one that keeps the back end busy, suits the files and fits the memory at hand.
/// Throws, with the size, if the memory does not suffice.
std::size_t choose_batch_size(const Execution& execution, std::size_t items, std::size_t for_files,
                              const std::function<BatchBytes(std::size_t)>& bytes_for);

/// Gives `run` the plan for these items, whose `fill` and `drain` are then timed, show progress and heed interrupts.
Timings run_in_batches(const Execution& execution, ItemRange items, BatchPlan plan,
                       const std::function<BatchTimes(const BatchPlan&)>& run);

}  // namespace geokos::driver
