#pragma once

#include "geokos/rtm/coefficients.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// The coefficients, channels and switches of a run: from its keys, else from its input.
struct Instrument {
  std::string built_in;  ///< its name, if it is
  rtm::Coefficients coefficients;
  rtm::Options options;
  /// The channels that the input lists, as positions from 0, or `absent`; none if it lists none.
  std::vector<std::size_t> listed;
  static constexpr std::size_t absent = SIZE_MAX;
  std::vector<std::string> warnings;

  Instrument(const RtmSettings& settings, const io::Source& source, Config& config);

 private:
  void choose_channels(const RtmSettings& settings, const io::Source& source, const Config& config);
};

}  // namespace geokos::driver
