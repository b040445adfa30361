#pragma once

#include "geokos/c/engine.hpp"
#include "geokos/c/region.hpp"
#include "geokos/core/field_info.hpp"

namespace geokos::c {

/// The memory that a back end's kernels use.
class KernelMemory {
 public:
  virtual ~KernelMemory() = default;
  [[nodiscard]] virtual bool is_host() const = 0;
  /// The nth buffer of a call. It is kept for the next one.
  virtual void* buffer(std::size_t n, std::size_t bytes) = 0;
  /// To or from the host, after the work that is enqueued. It waits.
  virtual void transfer(void* to, const void* from, std::size_t bytes) = 0;
};

/// What a kernel asks of an array.
enum class Fit : std::uint8_t {
  strided,  ///< any strides
  field,    ///< a contiguous first axis
  host,     ///< any strides, in host memory on every back end
};

/// What an operation asks of one array argument.
struct Need {
  std::string_view name;
  int type;
  Fit fit;
  Presence presence = Presence::required;
  Takes takes = Takes::plain;
};

/// Brings a call's arrays to the kernels: in place where they fit, else as copies if the context allows it.
class Operands {
 public:
  Operands(Request& request, Copy copy, KernelMemory& memory, std::vector<Region>& seen);
  ~Operands();
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;

  /// Nothing if it is optional and left out. A number takes the shape given.
  std::optional<Region> input(const Need& need, const Shape& of_number);
  /// `order` is that of a new array.
  std::optional<Region> output(const Need& need, const Shape& shape, Order order = Order::first_axis);
  /// An output that starts with the values that it has.
  Region update(const Need& need, const Shape& shape);
  /// Lets an output that is taken later start where this input does.
  void allow_overwriting(std::string_view name);

  /// Copies outputs back, and hands over the new ones.
  void deliver();

 private:
  [[nodiscard]] const Argument* find(const Need& need) const;
  /// Whether the kernels can use it in place. Throws if no copy could help.
  [[nodiscard]] bool fits(const Region& array, const Need& need) const;
  Region stand_in(const Region& array, const Need& need);
  void copy_in(const Region& to, const Region& from);
  void copy_out(const Region& to, const Region& from);
  Region writable(const Argument& argument, const Need& need, const Shape& shape);
  Region allocate(const Argument& argument, const Need& need, const Shape& shape, Order order);
  Region place_output(const Region& array, const Need& need, bool may_copy);

  Request& request_;
  Copy copy_;
  KernelMemory& memory_;
  std::vector<Region>& seen_;  ///< the context's, so that a call need not allocate
  std::size_t buffers_ = 0;
  std::vector<std::vector<std::byte>> host_copies_;  ///< of arrays that a GPU's operation uses on the host
  std::vector<std::pair<Region, Region>> to_copy_back_;
  std::vector<std::pair<Argument*, Region>> new_arrays_;
};

}  // namespace geokos::c
