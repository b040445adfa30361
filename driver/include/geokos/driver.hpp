// All that a scheme's driver uses. It includes no Kokkos, so a GPU's compiler need not read a driver.
#pragma once

#include "geokos/core/constants.hpp"
#include "geokos/driver/batches.hpp"
#include "geokos/driver/common_keys.hpp"
#include "geokos/driver/digest.hpp"
#include "geokos/driver/failures.hpp"
#include "geokos/driver/machine.hpp"
#include "geokos/driver/reports.hpp"
#include "geokos/driver/settings.hpp"
#include "geokos/driver/terminal.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/sources.hpp"
#include "geokos/io/text.hpp"

namespace geokos::driver {
using units::day, units::hour;  // NOLINT(misc-unused-using-decls)
}  // namespace geokos::driver
