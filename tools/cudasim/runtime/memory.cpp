#include "memory.hpp"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "card.hpp"
#include "report.hpp"

namespace sim {

Allocation** allocation_of_granule = nullptr;

namespace {

constexpr u64 granule = 1ULL << granule_bits;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

u64 next_address = SIM_HEAP;
std::size_t in_use = 0, peak = 0, in_stacks = 0;
struct sigaction earlier_handler;

/// Mapped rather than allocated, since tests count the heap's large blocks.
template <class T>
T* zeros(std::size_t count) {
  void* const memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, anonymous, -1, 0);
  if (memory == MAP_FAILED) fault("simulator", text("the host has no memory for ", count * sizeof(T), " bytes more"));
  return static_cast<T*>(memory);
}

std::size_t cell_count(const Allocation& allocation) { return allocation.size / 4 + 1; }
std::size_t use_count(const Allocation& allocation) { return 2 * (allocation.size / 32 + 1); }

/// Kokkos begins an allocation with a pointer and then the label.
std::string label(const Allocation& allocation) {
  if (!allocation.name.empty() || allocation.freed || allocation.size < 128) return allocation.name;
  if (allocation.on_host()) mprotect(allocation.bytes, 128, PROT_READ | PROT_WRITE);
  const auto* const first = reinterpret_cast<const char*>(allocation.bytes) + 8;
  const std::string_view found(first, strnlen(first, 120));
  return std::ranges::all_of(found, [](unsigned char c) { return std::isprint(c); }) ? std::string(found) : "";
}

void on_bad_access(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<u64>(info->si_addr);
  if (const Allocation* const allocation = near(address)) {
    if (allocation->on_host() && allocation->holds(address, 1)) {
      fault("missing-fence",
            text("the host touches memory that a copy still in a stream uses: ", describe(address), host_stack()));
    }
    fault("host-access", text("the host touches ", describe(address), host_stack()));
  }
  sigaction(SIGSEGV, &earlier_handler, nullptr);  // the access is repeated, and fails as it would have
}

}  // namespace

void reserve_arena() {
  void* const wanted = reinterpret_cast<void*>(SIM_ARENA);
  if (mmap(wanted, arena_bytes, PROT_NONE, anonymous | MAP_FIXED_NOREPLACE, -1, 0) != wanted) {
    fault("simulator", "cannot reserve the device's addresses; is `ulimit -v` set?");
  }
  allocation_of_granule = zeros<Allocation*>(arena_bytes / granule);
  struct sigaction handler{};
  handler.sa_sigaction = on_bad_access;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

Allocation* allocate(std::size_t size, Kind kind) {
  if (size > settings().memory_bytes - (kind == Kind::pinned ? 0 : in_use)) return nullptr;
  // A survey runs no large kernel, so its large arrays are left untouched, and take none of the host's memory.
  const bool is_survey = settings().timed == Timed::survey;
  if (!is_survey && in_use - in_stacks + size > sysconf(_SC_PHYS_PAGES) * 4096ULL / (keeps_cells() ? 6 : 2)) {
    fault("simulator", "the job is too large for this host; make it smaller, or set CUDASIM_IGNORE=race,uninitialised");
  }
  const u64 span = (size / granule + 3) * granule;
  if (next_address + span > SIM_ARENA + arena_bytes) fault("simulator", "the device's addresses are used up");
  auto* const allocation = new Allocation{next_address + granule, size, kind, false, ""};
  std::fill_n(allocation_of_granule + (next_address - SIM_ARENA) / granule, span / granule, allocation);
  next_address += span;
  if (allocation->on_host()) {
    allocation->bytes = reinterpret_cast<u8*>(allocation->address);
    mprotect(allocation->bytes, size, PROT_READ | PROT_WRITE);
  } else {
    allocation->address += 256;  // all the alignment that CUDA promises
    allocation->bytes = zeros<u8>(size);
  }
  if (!is_survey || size < (1U << 28)) std::memset(allocation->bytes, settings().poison, size);
  if (keeps_cells()) allocation->cells = zeros<Cell>(cell_count(*allocation));
  if (!settings().counters.empty()) allocation->last_use = zeros<u32>(use_count(*allocation));
  if (kind != Kind::pinned) peak = std::max(peak, in_use += size);
  return allocation;
}

Gaps& gaps() {
  static auto& all = *new Gaps;
  return all;
}

void release(Allocation& allocation) {
  allocation.name = label(allocation);
  allocation.freed = true;
  if (allocation.on_host()) {
    if (mmap(allocation.bytes, allocation.size, PROT_NONE, anonymous | MAP_FIXED, -1, 0) == MAP_FAILED)
      fault("memory", "freed memory cannot be unmapped");
  } else {
    munmap(allocation.bytes, allocation.size);
  }
  if (allocation.cells != nullptr) munmap(allocation.cells, cell_count(allocation) * sizeof(Cell));
  if (allocation.last_use != nullptr) munmap(allocation.last_use, use_count(allocation) * sizeof(u32));
  if (allocation.kind != Kind::pinned) in_use -= allocation.size;
}

bool reserve_stacks(std::size_t bytes_each) {
  const std::size_t wanted = bytes_each * settings().multiprocessors * card::threads_per_multiprocessor;
  if (wanted <= in_stacks) return true;
  if (wanted - in_stacks > settings().memory_bytes - in_use) return false;
  in_use += wanted - in_stacks;
  in_stacks = wanted;
  peak = std::max(peak, in_use);
  return true;
}

std::size_t device_bytes_in_use() { return in_use; }
std::size_t peak_device_bytes() { return peak; }

std::string describe(u64 address) {
  const Allocation* const allocation = near(address);
  if (allocation == nullptr) {
    const bool plausible = address >= granule && address < 1ULL << 47 && address - SIM_ARENA >= arena_bytes;
    return text(hex(address),
                plausible ? ", which is pageable host memory or a wild pointer" : ", a null or wild pointer");
  }
  constexpr const char* kinds[]{"device", "constant", "pinned", "managed"};
  const u64 offset = address - allocation->address;
  const std::string place = address < allocation->address ? text(-offset, " bytes before")
                            : offset >= allocation->size  ? text(offset - allocation->size, " bytes past the end of")
                                                          : text("byte ", offset, " of");
  const std::string name = label(*allocation);
  return text(place, " the ", allocation->freed ? "FREED " : "", kinds[static_cast<int>(allocation->kind)],
              " allocation ", name.empty() ? "" : "'" + name + "' ", "of ", allocation->size, " bytes");
}

}  // namespace sim
