#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <functional>

#include "geokos/core/compat.hpp"

namespace geokos::driver {

/// The least time of each piece of work. They take turns, so that a busy machine slows all alike.
template <class Exec, class... Work>
std::array<double, sizeof...(Work)> best_in_turns(const Exec& exec, int repeats,
                                                  const std::function<void()>& checkpoint, const Work&... work) {
  const std::array<std::function<void()>, sizeof...(Work)> pieces{work...};
  std::array<double, sizeof...(Work)> best;
  best.fill(HUGE_VAL);
  for (std::size_t turn = 0; turn < repeats * best.size(); ++turn) {
    checkpoint();
    const auto start = std::chrono::steady_clock::now();
    pieces.at(turn % best.size())();
    compat::fence(exec, "geokos::bench");
    double& least = best.at(turn % best.size());
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace geokos::driver
