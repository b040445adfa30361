#pragma once
// The library's calls on a back end that is named. engine.cpp is the only part of the driver that includes Kokkos.

#include "geokos/gravity/inversion.hpp"
#include "geokos/gravity/relief.hpp"

namespace geokos::driver {

struct GravityCall {
  Backend backend;
  const gravity::Model& model;
  std::span<const gravity::Point> stations;
  gravity::Request request;
  gravity::Sharing sharing;

  [[nodiscard]] gravity::Result compute(const gravity::Properties& properties) const;
  [[nodiscard]] gravity::Inversion invert(const gravity::Observations& observed,
                                          const gravity::InversionSettings& settings) const;
};

gravity::Result compute_relief(Backend backend, const gravity::Relief& relief, std::span<const gravity::Point> stations,
                               const gravity::ReliefOptions& options, const gravity::Request& request);

}  // namespace geokos::driver
