#pragma once
// What a configuration leaves open until the input is known. Each choice is checked against it, and recorded.

#include "open_windows.hpp"
#include "restart.hpp"

namespace geokos::driver {

bool choose_diffusion(const TransportSettings& settings, const Windows& windows, Config& config);
transport::Convection choose_convection(const TransportSettings& settings, const Windows& windows, Config& config);
std::set<std::string> choose_fields(const TransportSettings& settings, Config& config);
ResultLayout::Kind choose_layout(const TransportSettings& settings, const std::vector<Tracer>& tracers, Config& config);
std::size_t windows_in(const std::optional<double>& seconds, const std::string& key, const Windows& windows,
                       const Config& config);
std::optional<RunStart> choose_start(const TransportSettings& settings, const std::optional<Restart>& restart,
                                     const Config& config);

}  // namespace geokos::driver
