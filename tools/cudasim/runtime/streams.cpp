#include "streams.hpp"

#include <sys/mman.h>
#include <xmmintrin.h>

#include <algorithm>
#include <list>
#include <set>

#include "races.hpp"
#include "settings.hpp"

namespace sim {
namespace {

struct Operation {
  u64 stream, serial;
  Frontier after;
  u32 enqueued, first_tick, last_tick;
  std::string name;
  std::function<void()> work;
  Guard guard;
};

auto& streams = *new std::set<Stream*>;
auto& pending = *new std::list<Operation>;
auto& recent = *new std::list<Operation>;  // those that ran after a pending one was enqueued
u64 streams_made = 0, operations_made = 0;

bool covers(const Frontier& frontier, const Operation& operation) {
  const auto found = frontier.find(operation.stream);
  return found != frontier.end() && operation.serial <= found->second;
}

/// Only the pages that lie wholly inside.
void protect(const Guard& guard, int access) {
  const u64 first = (guard.address + 4095) & ~4095ULL, end = (guard.address + guard.size) & ~4095ULL;
  if (first < end) mprotect(reinterpret_cast<void*>(first), end - first, access);
}

void raise_guards() {
  for (const bool readable : {true, false}) {
    for (const Operation& operation : pending) {
      if (operation.guard.host_may_read == readable) protect(operation.guard, readable ? PROT_READ : PROT_NONE);
    }
  }
}

void run(Operation& operation) {
  now.unordered.clear();
  for (const Operation& other : recent) {
    if (other.first_tick > operation.enqueued && !covers(operation.after, other)) {
      now.unordered.push_back({other.first_tick, other.last_tick, other.name});
    }
  }
  now.operation = now.block = now.barrier = operation.first_tick = tick();
  now.ordered_before = now.unordered.empty() ? now.operation : now.unordered.front().first;
  const unsigned host_mode = _mm_getcsr();
  _mm_setcsr(0x1f80);  // the card knows nothing of the host's rounding, flushing or traps
  operation.work();
  _mm_setcsr(host_mode);
  operation.last_tick = now.clock;
  operation.work = nullptr;
}

template <class Wanted>
void finish_those(const Wanted& wanted) {
  if (std::ranges::none_of(pending, wanted)) return;
  for (const Operation& operation : pending) protect(operation.guard, PROT_READ | PROT_WRITE);
  const bool one_stream =
      std::ranges::all_of(pending, [](const Operation& o) { return o.stream == pending.front().stream; });
  for (auto next = pending.begin(); next != pending.end();) {
    const auto operation = next++;
    if (!wanted(*operation)) continue;
    run(*operation);
    if (one_stream) {
      pending.erase(operation);
    } else {
      recent.splice(recent.end(), pending, operation);
    }
  }
  recent.remove_if([](const Operation& o) { return pending.empty() || o.first_tick <= pending.front().enqueued; });
  if (pending.empty()) {
    default_stream().frontier.clear();
    for (Stream* stream : streams) stream->frontier.clear();
  }
  raise_guards();
}

}  // namespace

Stream& default_stream() {
  static Stream& stream = *new Stream{0, true, {}};
  return stream;
}

Stream* create_stream(bool blocking) { return *streams.insert(new Stream{++streams_made, blocking, {}}).first; }

Stream* find_stream(const void* handle) {
  if (reinterpret_cast<u64>(handle) <= 1) return &default_stream();  // 1 is cudaStreamLegacy
  const auto found = streams.find(static_cast<Stream*>(const_cast<void*>(handle)));
  return found == streams.end() ? nullptr : *found;
}

void destroy_stream(Stream* stream) {
  if (stream->blocking) merge(default_stream().frontier, stream->frontier);
  streams.erase(stream);  // not deleted, so that no later stream has its handle
}

void merge(Frontier& into, const Frontier& other) {
  for (const auto& [stream, serial] : other) into[stream] = std::max(into[stream], serial);
}

Frontier before_next(const Stream& stream) {
  Frontier frontier = stream.frontier;
  if (stream.blocking) merge(frontier, default_stream().frontier);
  if (&stream == &default_stream()) {
    for (const Stream* other : streams) {
      if (other->blocking) merge(frontier, other->frontier);
    }
  }
  return frontier;
}

void enqueue(Stream& stream, std::string name, std::function<void()> work, Guard guard) {
  stream.frontier = before_next(stream);
  pending.push_back(
      {stream.number, ++operations_made, stream.frontier, now.clock, 0, 0, std::move(name), std::move(work), guard});
  stream.frontier[stream.number] = operations_made;
  if (settings().eager) {
    finish_all();
    return;
  }
  if (guard.size > 0) raise_guards();
}

bool is_done(const Frontier& frontier) {
  return std::ranges::none_of(pending, [&](const Operation& operation) { return covers(frontier, operation); });
}

void finish(const Frontier& frontier) {
  finish_those([frontier](const Operation& operation) { return covers(frontier, operation); });
}

void finish_all() {
  finish_those([](const Operation&) { return true; });
}

}  // namespace sim
