#pragma once

#include "geokos/io/dataset.hpp"
#include "geokos/rtm/coefficients.hpp"
#include "keys.hpp"

namespace geokos::app {

/// The coefficients, channels and switches of a run: from its keys, else from its input.
struct Instrument {
  std::string built_in;  ///< its name, if it is
  rtm::Coefficients coefficients;
  rtm::Options options;

  Instrument(const RtmSettings& settings, const io::Source& source, Config& config);
};

}  // namespace geokos::app
