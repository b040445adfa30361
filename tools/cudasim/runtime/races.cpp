#include "races.hpp"

#include "memory.hpp"
#include "report.hpp"

namespace sim {

Now& now = *new Now;

u32 tick() {
  if (++now.clock == 0) fault("simulator", "the clock has run out");
  return now.clock;
}

bool keeps_cells() {
  return settings()[Check::race] != Severity::ignore || settings()[Check::uninitialised] != Severity::ignore;
}

const Unordered* unordered_at(u32 clock) {
  for (const Unordered& other : now.unordered) {
    if (other.first <= clock && clock <= other.last) return &other;
  }
  return nullptr;
}

void touch(u64 address, std::size_t size, bool writes, const std::string& who) {
  const Allocation* const allocation = near(address);
  if (allocation == nullptr || allocation->cells == nullptr) return;
  const u64 first = address - allocation->address, end = first + size;
  bool reported = now.unordered.empty();
  for (u64 word = first & ~3ULL; word < end; word += 4) {
    Cell& cell = allocation->cells[word / 4];
    const u16 bytes = (word < first ? 15 << (first - word) : 15) & (word + 4 > end ? 15 >> (word + 4 - end) : 15);
    for (const Stamp* earlier : {&cell.write, &cell.read}) {
      if (reported || (earlier->bytes & bytes) == 0 || (earlier == &cell.read && !writes)) continue;
      if (const Unordered* const other = unordered_at(earlier->clock)) {
        reported = true;
        report(Check::race, text(who, writes ? " writes " : " reads ", describe(allocation->address + word),
                                 "\n  nothing orders it after ", other->name, ", in another stream"));
      }
    }
    (writes ? cell.write : cell.read) = {now.clock, 0, 0, bytes, 0};
  }
}

}  // namespace sim
