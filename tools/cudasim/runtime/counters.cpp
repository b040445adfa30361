#include "counters.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "grid.hpp"
#include "report.hpp"

namespace sim {
namespace {

#define SIM_NAME(name) #name,
constexpr std::array operation_names{SIM_OPERATIONS(SIM_NAME)};
constexpr std::array total_names{SIM_TOTALS(SIM_NAME)};

auto& host_counts = *new std::map<std::string, u64>;
bool is_timed = false;
u32 launch_number = 0;
u64 most_instructions = 0, most_loads = 0;  // of a warp of this launch

/// A few numbers, of which the different ones are counted.
class Distinct {
 public:
  void add(u64 value) {
    if ((count_ == 0 || values_[count_ - 1] != value) && std::ranges::find(*this, value) == end())
      values_[count_++] = value;
  }
  [[nodiscard]] const u64* begin() const { return values_; }
  [[nodiscard]] const u64* end() const { return values_ + count_; }
  [[nodiscard]] u64 size() const { return count_; }

 private:
  u64 values_[32 * 8];
  u32 count_ = 0;
};

struct Access {
  u32 lane;
  u64 address;
};

void count_global(Kernel& kernel, u32 site, std::span<const Access> accesses) {
  const Site& kind = kernel.sites[site];
  auto& totals = kernel.counters.totals;
  Distinct sectors, addresses;
  for (const Access& access : accesses) {
    sectors.add(access.address / 32);
    addresses.add(access.address);
  }
  const u64 ideal = (addresses.size() * kind.size + 31) / 32;
  totals[kind.writes ? global_store_requests : global_load_requests] += 1;
  totals[kind.writes ? global_store_bytes : global_load_bytes] += accesses.size() * kind.size;
  totals[kind.writes ? global_store_sectors : global_load_sectors] += sectors.size();
  if (kind.atomic && kind.writes) ++totals[atomic_requests];
  totals[ideal_sectors] += ideal;
  kernel.counters.wasted_sectors[site] += sectors.size() - ideal;
  for (const u64 sector : sectors) {
    const Allocation& in = *near(sector * 32);
    u32* const last = in.last_use + 2 * (sector - in.address / 32);
    const bool written_here = last[1] == launch_number;
    if (std::exchange(last[kind.writes], launch_number) == launch_number) continue;
    if (kind.writes || !written_here) ++totals[kind.writes ? distinct_sectors_written : distinct_sectors_read];
  }
}

/// One instruction of a warp. Its lanes are taken to be in the space of the first.
void count_request(Kernel& kernel, u32 site, std::span<const Access> accesses) {
  const u32 size = kernel.sites[site].size;
  auto& totals = kernel.counters.totals;
  const u64 first = accesses.front().address, window = first >> 32 << 32;
  Distinct distinct;
  if (window == SIM_LOCAL_WINDOW) {  // the card interleaves the lanes' words
    for (const Access& access : accesses) distinct.add(access.address / 4 * 4 + access.lane / 8);
    totals[local_requests] += 1;
    totals[local_bytes] += accesses.size() * size;
    totals[local_sectors] += distinct.size() * ((size + 3) / 4);
  } else if (window == SIM_SHARED_WINDOW) {
    for (const Access& access : accesses) distinct.add(access.address / 4);
    std::array<u32, 32> banks{};
    for (const u64 word : distinct) {
      for (u32 i = 0; i < (size + 3) / 4; ++i) ++banks[(word + i) % 32];
    }
    totals[shared_requests] += 1;
    totals[shared_passes] += std::ranges::max(banks);
  } else if (window == SIM_PARAM_WINDOW || near(first)->kind == Kind::constant) {
    for (const Access& access : accesses) distinct.add(access.address);
    totals[constant_requests] += 1;
    totals[constant_passes] += distinct.size();
  } else {
    Access global[32];
    count_global(
        kernel, site,
        {global, std::ranges::copy_if(accesses, global, [](const Access& a) { return a.address >= SIM_HEAP; }).out});
  }
}

struct Lane {
  const u64 *next, *end;
  u32 rank;  // of its last block

  [[nodiscard]] bool at_access() const { return next != end && (*next & block_flag) == 0; }
};

/// The accesses of the lanes in `active`, up to their next block.
void replay_accesses(Kernel& kernel, std::span<Lane> lanes, u32 active) {
  for (;;) {
    u64 site = ~0ULL;
    for (u32 i = 0; i < lanes.size(); ++i) {
      if ((active >> i & 1) != 0 && lanes[i].at_access()) site = std::min(site, *lanes[i].next >> address_bits);
    }
    if (site == ~0ULL) return;
    Access accesses[32];
    u32 count = 0;
    for (u32 i = 0; i < lanes.size(); ++i) {
      if ((active >> i & 1) == 0 || !lanes[i].at_access() || *lanes[i].next >> address_bits != site) continue;
      accesses[count++] = {i, SIM_ARENA + *lanes[i].next++ % (1ULL << address_bits)};
    }
    count_request(kernel, site, {accesses, count});
  }
}

/// For each chain of source lines: its instructions by warp and by lane, and the sectors that it touched needlessly.
void write_origins(std::ostream& out, const Kernel& kernel) {
  std::map<std::string, std::array<u64, 3>> origins;
  for (const auto& block : kernel.counters.basic_blocks) {
    for (const auto& [origin, count] : block.origins) {
      if (block.warps > 0) origins[origin][0] += count * block.warps, origins[origin][1] += count * block.lanes;
    }
  }
  for (std::size_t site = 0; site < kernel.counters.wasted_sectors.size(); ++site) {
    const std::string& text = kernel.site_texts[site];
    const std::size_t start = text.rfind("' at ");
    if (const u64 wasted = kernel.counters.wasted_sectors[site]; wasted > 0)
      origins[start == std::string::npos ? "?" : text.substr(start + 5)][2] += wasted;
  }
  out << ",\n   \"origins\": {";
  for (const char* comma = ""; const auto& [origin, counts] : origins)
    out << std::exchange(comma, ", ") << std::quoted(origin)
        << text(": [", counts[0], ", ", counts[1], ", ", counts[2], "]");
  out << "}";
}

void write_kernel(std::ostream& out, const Kernel& kernel) {
  const KernelCounters& counters = kernel.counters;
  out << "  {\"name\": " << std::quoted(kernel.name) << ", \"registers\": " << kernel.registers
      << ", \"stack_bytes\": " << kernel.stack_bytes << ", \"block_threads\": " << counters.block_threads
      << ", \"shared_bytes\": " << counters.shared_bytes;
  for (int total = 0; total < total_count; ++total)
    out << ", \"" << total_names[total] << "\": " << counters.totals[total];
  for (const bool by_lane : {true, false}) {
    out << ",\n   \"" << (by_lane ? "by_lane" : "by_warp") << "\": {";
    for (int operation = 0; operation < operation_count; ++operation) {
      u64 sum = 0;
      for (const auto& block : counters.basic_blocks)
        sum += block.operations[operation] * (by_lane ? block.lanes : block.warps);
      out << (operation > 0 ? ", \"" : "\"") << operation_names[operation] << "\": " << sum;
    }
    out << "}";
  }
  write_origins(out, kernel);
  out << ",\n   \"basic_blocks_run\": \"";
  for (const auto& block : counters.basic_blocks) out << (block.warps > 0);
  out << "\",\n   \"hazards\": [";
  for (const char* comma = ""; const std::string& hazard : kernel.hazards)
    out << std::exchange(comma, ", ") << std::quoted(hazard);
  const auto worst = std::ranges::max_element(counters.wasted_sectors);
  const bool wastes = worst != counters.wasted_sectors.end() && *worst > 0;
  out << "], \"worst_access\": "
      << std::quoted(wastes ? kernel.site_texts[worst - counters.wasted_sectors.begin()] : "") << "}";
}

}  // namespace

void KernelCounters::add_block(std::istream& line) {
  BasicBlock& block = basic_blocks.emplace_back();
  line >> block.rank >> block.rank_again;
  for (std::string name; line >> name;)
    line >> block.operations.at(std::ranges::find(operation_names, name) - operation_names.begin());
}

bool is_counting() { return !settings().counters.empty() && (is_timed || settings().timed == Timed::ignore); }

void count_launch(const Launch& launch) {
  KernelCounters& counters = launch.kernel->counters;
  const u64 grid = u64{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  counters.block_threads = launch.block[0] * launch.block[1] * launch.block[2];
  counters.shared_bytes = launch.dynamic_shared_bytes + launch.kernel->static_shared_bytes();
  counters.wasted_sectors.resize(launch.kernel->sites.size());
  counters.totals[launches] += 1;
  counters.totals[blocks] += grid;
  counters.totals[threads] += grid * counters.block_threads;
  ++launch_number;
  most_instructions = most_loads = 0;
}

void count_warp(std::span<Thread> warp) {
  Kernel& kernel = warp.front().kernel();
  KernelCounters& counters = kernel.counters;
  std::array<Lane, 32> storage{};
  const std::span lanes(storage.data(), warp.size());
  for (std::size_t i = 0; i < warp.size(); ++i)
    lanes[i] = {warp[i].trace.data(), warp[i].trace.data() + warp[i].trace.size(), 0};
  const u64 loads_before = counters.totals[global_load_requests];
  u64 issued = 0;
  for (;;) {
    u32 best = ~0U, active = 0, number = 0;
    for (u32 i = 0; i < lanes.size(); ++i) {
      if (lanes[i].next == lanes[i].end) continue;
      const auto& block = counters.basic_blocks[static_cast<u32>(*lanes[i].next)];
      const u32 turn = lanes[i].rank >= block.rank ? block.rank_again : block.rank;
      if (turn < best) best = turn, active = 0, number = *lanes[i].next;
      if (turn == best) active |= 1U << i;
    }
    if (active == 0) break;
    auto& block = counters.basic_blocks[number];
    block.warps += 1;
    block.lanes += __builtin_popcount(active);
    issued += block.operations[instructions];
    for (u32 i = 0; i < lanes.size(); ++i) {
      if ((active >> i & 1) != 0) ++lanes[i].next, lanes[i].rank = block.rank;
    }
    replay_accesses(kernel, lanes, active);
  }
  const auto raise = [](u64& most, u64 value, u64& total) {
    total += value > most ? value - std::exchange(most, value) : 0;
  };
  raise(most_instructions, issued, counters.totals[longest_warp_instructions]);
  raise(most_loads, counters.totals[global_load_requests] - loads_before, counters.totals[longest_warp_loads]);
  counters.totals[warps] += 1;
  for (Thread& thread : warp) thread.trace = std::vector<u64>();
}

void count_host(const char* what, u64 amount) {
  if (is_counting()) host_counts[what] += amount;
}

void write_counters() {
  if (settings().counters.empty() || launch_number == 0) return;
  std::ofstream out(settings().counters);
  out << R"({"host": {"peak_device_bytes": )" << peak_device_bytes();
  for (const auto& [name, count] : host_counts) out << ", \"" << name << "\": " << count;
  out << "},\n \"kernels\": [";
  for (const char* comma = "\n"; const Kernel* kernel : kernels_used()) {
    if (kernel->counters.totals[launches] > 0) write_kernel(out << std::exchange(comma, ",\n"), *kernel);
  }
  if (!(out << "]}\n" << std::flush)) fault("simulator", "cannot write " + settings().counters);
}

}  // namespace sim

/// A benchmark calls this before and after what it times, with no work pending.
extern "C" void sim_timed(bool begins) {
  static bool has_ended = false;
  sim::is_timed = begins && !has_ended;
  has_ended = has_ended || !begins;
  if (begins || sim::settings().timed != sim::Timed::survey) return;
  sim::write_counters();
  std::_Exit(0);  // no kernel has run, so nothing that follows would be sound
}
