#pragma once
// The windows that a configuration asks for.

#include "keys.hpp"

namespace geokos::driver {

/// Gives the time at which a run starts, from the first file's header. The key that said so is for messages.
struct RunStart {
  std::string key;
  std::function<double(const io::WindowHeader&)> time;
};

/// By default they start with the first file.
Windows open_windows(const FlowSettings& settings, const Config& config,
                     const std::optional<RunStart>& start = std::nullopt);

}  // namespace geokos::driver
