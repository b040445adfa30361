#pragma once

#include "geokos/rtm/crtm.hpp"

namespace geokos::driver {

struct StoredCoefficients {
  rtm::Coefficients coefficients;
  std::filesystem::path spectrum{};  ///< CRTM's second file
};

/// RTTOV's or CRTM's, in any form, told apart by their content. `spectrum` may be empty.
StoredCoefficients read_coefficients(const std::filesystem::path& path, const std::filesystem::path& spectrum);

}  // namespace geokos::driver
