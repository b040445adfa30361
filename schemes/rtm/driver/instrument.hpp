#pragma once

#include "geokos/rtm/crtm.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// The coefficients, channels and switches of a run: from its keys, else from its input.
struct Instrument {
  std::string built_in;  ///< its name, if it is
  rtm::Coefficients coefficients;
  std::filesystem::path spectrum_file;  ///< if the coefficients are CRTM's files
  rtm::Options options;
  rtm::Uses uses{};
  /// The channels that the input lists, as positions from 0, or `absent`; none if it lists none.
  std::vector<std::size_t> listed;
  static constexpr std::size_t absent = SIZE_MAX;
  std::vector<std::string> warnings;

  Instrument(const RtmSettings& settings, const io::Sources& sources, Config& config);

  [[nodiscard]] rtm::Use use_of(rtm::Input input) const { return uses.at(static_cast<std::size_t>(input)); }

 private:
  [[nodiscard]] std::vector<std::size_t> read_list(const RtmSettings& settings, const io::Source& source);
  void choose_channels(const RtmSettings& settings, const io::Sources& sources, const Config& config);
};

}  // namespace geokos::driver
