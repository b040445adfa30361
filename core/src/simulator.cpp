#include "geokos/core/simulator.hpp"

#include <dlfcn.h>

namespace geokos::simulator {
namespace {

/// Only the simulator's CUDA runtime has these functions. Elsewhere, the result does nothing.
template <class... Arguments>
auto look_up(const char* name) {
  const auto function = reinterpret_cast<void (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr ? function : +[](Arguments...) {};
}

}  // namespace

void forbid(void* memory, std::size_t bytes) {
  static const auto function = look_up<void*, std::size_t>("sim_forbid");
  function(memory, bytes);
}

void allow(void* memory, std::size_t bytes) {
  static const auto function = look_up<void*, std::size_t>("sim_allow");
  function(memory, bytes);
}

TimedScope::TimedScope() { look_up<bool>("sim_timed")(true); }
TimedScope::~TimedScope() { look_up<bool>("sim_timed")(false); }

}  // namespace geokos::simulator
