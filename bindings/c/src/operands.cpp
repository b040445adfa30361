#include "geokos/c/operands.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "geokos/core/error.hpp"

namespace geokos::c {
namespace {

void add_time(double& seconds, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool lie_alike(const Region& a, const Region& b) {
  return a.type == b.type && a.strides == b.strides && a.fourth_stride == b.fourth_stride;
}

/// The same array, laid out on the host as it is on the device.
Region mirror(const Region& device, std::vector<std::byte>& storage) {
  storage.resize(device.span_bytes());
  return {device.name, device.type, storage.data(), device.shape, device.strides, false, device.fourth_stride};
}

/// Why the kernels cannot use it in place.
std::string why_impossible(const Region& array, const Need& need) {
  if (array.type != need.type)
    return concat(" is ", describe_type(array.type), "; expected ", describe_type(need.type));
  if (need.fit != Fit::field || array.leading()) return " is on the host; expected device memory";
  return concat(" has extents ", format(array.shape), " and strides (", array.strides[0],
                array.shape.rank > 1 ? concat(", ", array.strides[1]) : "",
                array.shape.rank > 2 ? concat(", ", array.strides[2]) : "",
                "); expected the first axis to be contiguous, and no other to be padded or reversed");
}

}  // namespace

Operands::Operands(Request& request, Copy copy, KernelMemory& memory, std::vector<Region>& seen)
    : request_(request), copy_(copy), memory_(memory), seen_(seen) {
  seen_.clear();
}

Operands::~Operands() {
  for (const auto& [result, array] : new_arrays_) std::free(array.data);
}

const Argument* Operands::find(const Need& need) const {
  return need.presence == Presence::required ? &request_.arguments.require(need.name)
                                             : request_.arguments.find(need.name);
}

bool Operands::fits(const Region& array, const Need& need) const {
  const bool wants_host = memory_.is_host() || need.fit == Fit::host;
  if (array.on_device && wants_host) fail(array.name, " is on the device; expected host memory");
  if (array.on_device && array.shape.count() > 0 && !guest::is_device_address(array.data))
    fail(array.name, " is said to be on the device, but ", array.data, " is no address of the GPU in use");
  const bool is_laid_out = array.type == need.type && (need.fit != Fit::field || array.leading());
  if (array.on_device && !is_laid_out) fail(array.name, why_impossible(array, need));
  return is_laid_out && (array.on_device || wants_host);
}

Region Operands::stand_in(const Region& array, const Need& need) {
  Shape stored = array.shape;
  const bool is_field = need.fit == Fit::field;
  if (is_field && memory_.is_host() && stored.extents[0] > 64) stored.extents[0] = padded_leading(stored.extents[0]);
  Region copy =
      Region::dense(array.name, need.type, nullptr, stored, is_field ? Order::first_axis : array.nearest_order());
  copy.shape = array.shape;
  copy.on_device = !memory_.is_host() && need.fit != Fit::host;
  copy.data = copy.on_device || memory_.is_host() ? memory_.buffer(buffers_++, copy.span_bytes())
                                                  : host_copies_.emplace_back(copy.span_bytes()).data();
  return copy;
}

void Operands::copy_in(const Region& to, const Region& from) {
  add_time(request_.copy_seconds, [&] {
    std::vector<std::byte> storage;
    if (!to.on_device) {
      copy_elements(to, from);
    } else if (lie_alike(to, from)) {
      memory_.transfer(to.data, from.data, to.span_bytes());
    } else {
      copy_elements(mirror(to, storage), from);
      memory_.transfer(to.data, storage.data(), storage.size());
    }
  });
}

void Operands::copy_out(const Region& to, const Region& from) {
  add_time(request_.copy_seconds, [&] {
    std::vector<std::byte> storage;
    if (!from.on_device) {
      copy_elements(to, from);
    } else if (lie_alike(to, from)) {
      memory_.transfer(to.data, from.data, from.span_bytes());
    } else {
      const Region on_host = mirror(from, storage);
      memory_.transfer(storage.data(), from.data, storage.size());
      copy_elements(to, on_host);
    }
  });
}

std::optional<Region> Operands::input(const Need& need, const Shape& of_number) {
  const Argument* argument = find(need);
  if (argument == nullptr) return std::nullopt;
  Region array = Region::of(*argument, of_number, need.takes);
  const bool is_number = argument->type == GEOKOS_NUMBER || argument->rank == 0;
  if (is_number) array.shape = of_number;
  seen_.push_back(array);
  if (fits(array, need)) return array;
  if (copy_ == Copy::never && !is_number)
    fail(array.name, why_impossible(array, need), ", or a context with copy = 'inputs'");
  const Region copy = stand_in(array, need);
  copy_in(copy, array);
  return copy;
}

void Operands::allow_overwriting(std::string_view name) {
  std::erase_if(seen_, [&](const Region& array) { return array.name == name; });
}

Region Operands::writable(const Argument& argument, const Need& need, const Shape& shape) {
  if (argument.type != need.type)
    fail("the output ", need.name, " is ", describe_type(argument.type), "; expected ", describe_type(need.type));
  if (argument.read_only != 0) fail(need.name, " is an output, but is given as read-only");
  const Region array = Region::of(argument, {}, need.takes);
  array.require_shape(shape);
  if (shape.count() == 0) return array;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape.extent(axis) > 1 && array.stride(axis) == 0)
      fail("the output ", need.name, " has the stride 0; expected elements that lie apart");
  }
  const auto other = std::ranges::find(seen_, array.data, &Region::data);
  if (other != seen_.end())
    fail("the output ", need.name, " starts where ", other->name, " does; expected other memory");
  seen_.push_back(array);
  return array;
}

Region Operands::allocate(const Argument& argument, const Need& need, const Shape& shape, Order order) {
  if (argument.data == nullptr) fail("the new array ", need.name, " has a null pointer for its description");
  new_arrays_.reserve(32);
  Region& array = new_arrays_
                      .emplace_back(static_cast<Argument*>(argument.data),
                                    Region::dense(need.name, need.type, nullptr, shape, order))
                      .second;
  array.data = std::malloc(std::max<std::size_t>(array.span_bytes(), 1));
  if (array.data == nullptr)
    fail_machine("out of memory: ", need.name, " needs ", format_bytes(static_cast<double>(array.span_bytes())));
  return array;
}

Region Operands::place_output(const Region& array, const Need& need, bool may_copy) {
  if (fits(array, need)) return array;
  if (!may_copy) fail("the output ", array.name, why_impossible(array, need));
  return to_copy_back_.emplace_back(array, stand_in(array, need)).second;
}

std::optional<Region> Operands::output(const Need& need, const Shape& shape, Order order) {
  const Argument* argument = find(need);
  if (argument == nullptr) return std::nullopt;
  if (argument->type == GEOKOS_NEW) return place_output(allocate(*argument, need, shape, order), need, true);
  return place_output(writable(*argument, need, shape), need, copy_ == Copy::all);
}

Region Operands::update(const Need& need, const Shape& shape) {
  const Region array = writable(*find(need), need, shape);
  const Region placed = place_output(array, need, copy_ == Copy::all);
  if (placed.data != array.data) copy_in(placed, array);
  return placed;
}

void Operands::deliver() {
  for (const auto& [array, copy] : to_copy_back_) copy_out(array, copy);
  for (const auto& [result, array] : new_arrays_) {
    *result = geokos_array("", array.type, array.data, 0, nullptr, nullptr);
    std::ranges::copy(array.name, result->name);
    result->rank = array.shape.rank;
    for (int axis = 0; axis < GEOKOS_MAX_RANK; ++axis) {
      result->extents[axis] = static_cast<std::int64_t>(array.shape.extent(axis));
      result->strides[axis] = array.stride(axis);
    }
  }
  new_arrays_.clear();
}

}  // namespace geokos::c
