#pragma once

#include <array>
#include <chrono>

#include "geokos/core/compat.hpp"
#include "geokos/core/simulator.hpp"
#include "geokos/driver/bench_result.hpp"

namespace geokos::driver {

/// A piece of work, under the name of its row.
struct Case {
  std::string name;
  std::function<void()> work;
};

/// The seconds that the work takes, until `exec` has finished it.
template <class Exec>
double time_once(const Exec& exec, const std::function<void()>& work) {
  compat::fence(exec, "geokos::bench");
  const simulator::TimedScope timed;
  const auto start = std::chrono::steady_clock::now();
  work();
  compat::fence(exec, "geokos::bench");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The least time of each case that is wanted, and NaN for the others. They take turns, so that a busy machine slows
/// all alike.
template <class Exec, std::size_t Count>
std::array<double, Count> best_in_turns(const Exec& exec, const Turns& turns, const Case (&cases)[Count]) {
  std::array<double, Count> best;
  best.fill(NAN);
  for (std::size_t turn = 0; turn < turns.repeats * Count; ++turn) {
    turns.checkpoint();
    const std::size_t n = turn % Count;
    if (turns.wants(cases[n].name)) best.at(n) = std::fmin(best.at(n), time_once(exec, cases[n].work));
  }
  return best;
}

}  // namespace geokos::driver
