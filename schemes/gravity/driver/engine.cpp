#include "engine.hpp"

#include "geokos/core/dispatch.hpp"
#include "geokos/gravity.hpp"

namespace geokos::driver {

gravity::Result GravityCall::compute(const gravity::Properties& properties) const {
  return with_backend(
      backend, [&](const auto& exec) { return gravity::compute(exec, model, properties, stations, request, sharing); });
}

gravity::Inversion GravityCall::invert(const gravity::Observations& observed,
                                       const gravity::InversionSettings& settings) const {
  return with_backend(backend, [&](const auto& exec) {
    return gravity::invert(exec, model, stations, observed, settings, request, sharing);
  });
}

gravity::Result compute_relief(Backend backend, const gravity::Relief& relief, std::span<const gravity::Point> stations,
                               const gravity::ReliefOptions& options, const gravity::Request& request) {
  return with_backend(backend,
                      [&](const auto& exec) { return gravity::compute(exec, relief, stations, options, request); });
}

}  // namespace geokos::driver
