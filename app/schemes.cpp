// The schemes of the command. Each is defined in its own folder's driver/.
#include "geokos/core/identity.hpp"
#include "geokos/driver/scheme.hpp"
#include "machine_limits.hpp"

namespace geokos::driver {

Scheme zm_scheme();
Scheme tdma_scheme();
Scheme gravity_scheme();
Scheme rtm_scheme();
Scheme transport_scheme();

Program built_in_program() {
  return {"geokos",
          identity,
          {zm_scheme(), tdma_scheme(), gravity_scheme(), rtm_scheme(), transport_scheme()},
          measure_limits};
}

}  // namespace geokos::driver
