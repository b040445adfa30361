// The schemes of the C library. Each is defined in its own folder's operations.cpp.
#include "geokos/c/call.hpp"

namespace geokos::c {

// NOLINTBEGIN(misc-use-internal-linkage): it is only the build that joins these files
Operations zm_operations();
Operations tdma_operations();
Operations gravity_operations();
Operations rtm_operations();
Operations transport_operations();
Operations transport_response_operations();
// NOLINTEND(misc-use-internal-linkage)

namespace {

Operations built_in_operations() {
  Operations all;
  for (const Operations& part : {zm_operations(), tdma_operations(), rtm_operations(), gravity_operations(),
                                 transport_operations(), transport_response_operations()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace
}  // namespace geokos::c

const geokos::c::Engines* geokos_own_engines() {
  // With parentheses in place of the braces, nvcc crashes.
  static const auto* const engines = new geokos::c::Engines{geokos::c::engines_with(geokos::c::built_in_operations())};
  return engines;
}
