// A kernel's loads and stores: bounds, alignment, races and uninitialised reads.

#include "access.hpp"

#include <cstring>
#include <set>

#include "card.hpp"
#include "report.hpp"

namespace sim {
namespace {

/// After this many atomic or volatile accesses a thread lets the others run, in case it waits for one of them.
constexpr u32 polls_per_turn = 256;
constexpr u32 most_polls = 50'000'000;

struct Place {
  u8* bytes;
  Cell* cells;  // null where there is nothing to check
  bool host_writes_too;
};

u8* written_flags(const Thread& thread, u32 local_address) {
  return thread.local + card::local_bytes + local_address / 4;
}

[[gnu::cold]] void report_uninitialised(Thread& thread, u64 address, u32 site);

std::string describe_in(const Thread& thread, u64 address) {
  const u32 offset = address;
  if (address - offset == SIM_LOCAL_WINDOW) {
    return text("byte ", static_cast<int>(offset - first_local_address), " of local memory, which has ",
                thread.local_end - first_local_address);
  }
  if (address - offset == SIM_PARAM_WINDOW) return text("byte ", offset, " of the kernel's parameters");
  if (address - offset != SIM_SHARED_WINDOW) return describe(address);
  const u32 number = ((offset + (1 << 19)) >> 20) - 1;
  if (number >= thread.block->shared.size()) return text("the wild shared address ", hex(offset));
  return text("byte ", static_cast<int>(offset - SIM_SHARED(number)), " of ",
              number == 0 ? "the dynamic shared memory" : "the shared " + thread.kernel().shared[number - 1].name,
              ", which has ", thread.block->shared[number].size);
}

[[noreturn, gnu::cold]] void refuse(const Thread& thread, u64 address, u32 site, const char* kind) {
  const Site& access = thread.sites[site];
  fault(kind, text(access.writes ? "a write of " : "a read of ", +access.size, " bytes at ",
                   describe_in(thread, address), where(thread, site)));
}

[[gnu::always_inline]] inline Place locate_in_allocation(Thread& thread, u64 address, u32 size, u32 site) {
  const Site& access = thread.sites[site];
  const Allocation* const in = near(address);
  if (in == nullptr) refuse(thread, address, site, "bad-address");
  if (!in->holds(address, size)) refuse(thread, address, site, in->freed ? "use-after-free" : "out-of-bounds");
  const Gaps& forbidden = thread.block->launch->gaps;
  if (const auto gap = forbidden.upper_bound(address); gap != forbidden.end() && gap->second < address + size)
    refuse(thread, address, site, "in-gap");
  // A module's variables have names, and exist on every device.
  if (in->device != thread.block->launch->device && !in->on_host() && in->name.empty())
    refuse(thread, address, site, "other-device");
  const bool is_constant = in->kind == Kind::constant;
  if (is_constant ? access.writes || access.space == Space::global
                  : access.space != Space::global && access.space != Space::generic) {
    refuse(thread, address, site, "wrong-space");
  }
  const u64 at = address - in->address;
  return {in->bytes + at, in->cells != nullptr ? in->cells + at / 4 : nullptr, in->on_host()};
}

[[gnu::always_inline]] inline Place locate(Thread& thread, u64 address, u32 size, u32 site) {
  const Site& access = thread.sites[site];
  const u32 offset = address;
  const u64 window = address - offset;
  if (address >= SIM_HEAP || window < SIM_ARENA) return locate_in_allocation(thread, address, size, site);
  if (access.space == Space::global || access.space == Space::constant) refuse(thread, address, site, "wrong-space");
  if (window == SIM_SHARED_WINDOW) {
    const u32 number = (offset >> 20) - 1, at = offset & 0xfffff;
    const auto& regions = thread.block->shared;
    if (number >= regions.size() || at + size > regions[number].size) refuse(thread, address, site, "out-of-bounds");
    return {regions[number].bytes + at, regions[number].cells != nullptr ? regions[number].cells + at / 4 : nullptr,
            false};
  }
  if (window == SIM_LOCAL_WINDOW) {
    if (offset < first_local_address || u64{offset} + size > thread.local_end)
      refuse(thread, address, site, "out-of-bounds");
    u8* const written = written_flags(thread, offset);
    for (u32 word = 0; word < (size + 3) / 4; ++word) {
      if (access.writes) written[word] = 1;
      if (written[word] == 0) report_uninitialised(thread, address, site);
    }
    return {thread.local + offset, nullptr, false};
  }
  if (access.writes || u64{offset} + size > thread.block->launch->parameters.size())
    refuse(thread, address, site, "out-of-bounds");
  return {const_cast<u8*>(thread.parameters) + offset, nullptr, false};
}

/// Makes `address` generic, and checks and counts the access.
[[gnu::always_inline]] inline Place resolve(Thread& thread, u64& address, u32 site) {
  constexpr u64 windows[]{0, 0, 0, 0, SIM_SHARED_WINDOW, SIM_LOCAL_WINDOW, SIM_PARAM_WINDOW};
  const Site& access = thread.sites[site];
  if (access.atomic && ++thread.polls % polls_per_turn == 0) {
    if (thread.polls > most_polls)
      fault("spin", "a thread seems to wait for another block, which CUDA need not start" + where(thread, site));
    thread.wait(State::ready);
  }
  address += windows[static_cast<int>(access.space)];
  const Place place = locate(thread, address, access.size, site);
  if ((address & (access.size - 1)) != 0) refuse(thread, address, site, "misaligned");
  if (thread.counting != 0) thread.trace.push_back(access_event(site, address));
  return place;
}

[[gnu::cold]] void report_race(Thread& thread, u64 address, u32 site, const Stamp& earlier, const char* deed) {
  if (!is_news(thread, site, Check::race)) return;
  const std::string other =
      earlier.clock < now.operation
          ? text(unordered_at(earlier.clock)->name, ", in another stream")
          : text("thread ", earlier.thread, earlier.clock < now.block ? " of another block" : " of this block", ": ",
                 earlier.site == 0xffff ? "" : thread.kernel().site_texts[earlier.site]);
  report(Check::race, text(thread.sites[site].writes ? "a write of " : "a read of ", describe_in(thread, address),
                           where(thread, site), "\n  ", deed, " ", other));
}

[[gnu::cold]] void report_uninitialised(Thread& thread, u64 address, u32 site) {
  static auto& lines = *new std::set<std::string>;  // an unrolled loop has many sites
  if (!is_news(thread, site, Check::uninitialised)) return;
  const std::string& instruction = thread.kernel().site_texts[site];
  const std::size_t position = instruction.find("' at ");
  if (position != std::string::npos && !lines.insert(instruction.substr(position)).second) return;
  report(Check::uninitialised, text("nothing has written ", describe_in(thread, address), where(thread, site)));
}

/// `reads` and `writes` both hold for an atomic.
template <bool reads, bool writes>
[[gnu::always_inline]] inline void stamp(Thread& thread, const Place& place, u64 address, u32 site) {
  const Site& access = thread.sites[site];
  const u16 bytes = access.size >= 4 ? 15 : ((1 << access.size) - 1) << address % 4;
  const Stamp own{now.clock, static_cast<u16>(std::min(site, 0xffffU)), static_cast<u16>(thread.rank), bytes,
                  access.atomic};
  const auto clashes = [&](const Stamp& earlier) {
    return is_concurrent(earlier, thread.rank, thread.warp_clock) && (earlier.bytes & bytes) != 0 &&
           !(earlier.atomic && access.atomic);
  };
  for (Cell* cell = place.cells; cell < place.cells + (access.size + 3) / 4; ++cell) {
    if (reads && cell->write.clock == 0 && !place.host_writes_too) report_uninitialised(thread, address, site);
    if (clashes(cell->write)) report_race(thread, address, site, cell->write, "nothing orders it after the write by");
    if (access.read_only && cell->write.clock >= now.operation && (cell->write.bytes & bytes) != 0) {
      report_race(thread, address, site, cell->write, "it goes through the read-only cache, which misses the write by");
    }
    if constexpr (writes) {
      if (clashes(cell->read)) report_race(thread, address, site, cell->read, "nothing orders it after the read by");
      cell->write = own;
    } else if (cell->read.clock < now.operation || !is_concurrent(cell->read, thread.rank, thread.warp_clock)) {
      cell->read = own;  // else the older reader is kept, since this one may be about to write
    }
  }
}

template <class Value>
[[gnu::always_inline]] inline bool replace(void* bytes, u64 value) {
  return std::exchange(*static_cast<Value*>(bytes), static_cast<Value>(value)) != static_cast<Value>(value);
}

/// Storing the value that is there already races with nothing.
[[gnu::always_inline]] inline void stamp_store(Thread& thread, const Place& place, u64 address, u32 site,
                                               bool changed) {
  if (place.cells == nullptr) return;
  const bool is_first =
      place.cells[0].write.clock == 0 || place.cells[(thread.sites[site].size - 1) / 4].write.clock == 0;
  if (changed || is_first) stamp<false, true>(thread, place, address, site);
}

}  // namespace

const u8* peek(Thread& thread, u64 address, u32 size, u32 site) {
  const Site original =
      std::exchange(thread.sites[site], Site{Space::generic, static_cast<u8>(size), false, false, false, false, 0});
  const u8* const bytes = locate(thread, address, size, site).bytes;
  thread.sites[site] = original;
  return bytes;
}

}  // namespace sim

using namespace sim;

const void* sim_load(SimThread* t, u64 address, u32 site) {
  const Place place = resolve(thread_of(t), address, site);
  if (place.cells != nullptr) stamp<true, false>(thread_of(t), place, address, site);
  return place.bytes;
}

void sim_store(SimThread* t, u64 address, u32 site, u64 value) {
  const Place place = resolve(thread_of(t), address, site);
  const u32 size = thread_of(t).sites[site].size;
  const bool changed = size == 8   ? replace<u64>(place.bytes, value)
                       : size == 4 ? replace<u32>(place.bytes, value)
                       : size == 2 ? replace<u16>(place.bytes, value)
                                   : replace<u8>(place.bytes, value);
  stamp_store(thread_of(t), place, address, site, changed);
}

void sim_store_vector(SimThread* t, u64 address, u32 site, const void* values) {
  const Place place = resolve(thread_of(t), address, site);
  const u32 size = thread_of(t).sites[site].size;
  const bool changed = std::memcmp(place.bytes, values, size) != 0;
  std::memcpy(place.bytes, values, size);
  stamp_store(thread_of(t), place, address, site, changed);
}

void* sim_atomic(SimThread* t, u64 address, u32 site) {
  const Place place = resolve(thread_of(t), address, site);
  if (address >> 32 == SIM_LOCAL_WINDOW >> 32) refuse(thread_of(t), address, site, "wrong-space");
  if (place.cells != nullptr) stamp<true, true>(thread_of(t), place, address, site);
  return place.bytes;
}

u64 sim_push(SimThread* t, u32 bytes) {
  Thread& thread = thread_of(t);
  const u32 frame = (thread.local_end + 63) / 64 * 64;
  if (frame + bytes > card::local_bytes) fault("out-of-bounds", "local memory is used up in " + thread.kernel().name);
  std::memset(thread.local + frame, settings().poison, bytes);
  std::memset(written_flags(thread, frame), 0, (bytes + 3) / 4);
  thread.local_end = frame + bytes;
  return frame;
}

void sim_pop(SimThread* t, u64 frame) { thread_of(t).local_end = frame; }

void sim_spill(SimThread* t, u64 local_address, const void* from, u32 bytes) {
  std::memcpy(thread_of(t).local + local_address, from, bytes);
  std::memset(written_flags(thread_of(t), local_address), 1, (bytes + 3) / 4);
}
