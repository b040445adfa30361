// A window's convective plumes, on the host. The target is geokos::transport_convection.
#pragma once

#include "geokos/core/backend.hpp"
#include "geokos/transport/air.hpp"

namespace geokos::transport {

/// Plumes that conserve air. Arrays are (level, cell) from the top, in kg m-2 s-1.
struct Drafts {
  Drafts(std::size_t cells, std::size_t levels);

  std::vector<double> up, down;  ///< through each layer's top, and the ground
  std::vector<double> up_entrainment, up_detrainment, down_entrainment;
  std::vector<int> top, base;   ///< the layers that each column's updraft spans; -1 without one
  double fastest_turnover = 0;  ///< [s-1] of any layer's air

  /// The fluxes are through each layer's bottom. An empty array is 0. Throws for a flux that cannot be.
  void set_fluxes(Values updraft, Values downdraft, Values detrainment);

  /// Once the fluxes are set: finds the entrainment that makes them conserve air. `mass` is in kg, and `areas` in m2.
  void complete(Values areas, Values mass);

 private:
  void complete_column(std::size_t cell, double area, Values mass);
};

/// What ZM needs of a window, in SI. The last two are per cell, and may be empty.
struct WindowWeather {
  bool is_dry;  ///< whether `mass` leaves the vapour out
  Values mass, temperature, specific_humidity, boundary_layer_height, land_fraction;
};

/// Sets the fluxes from Zhang and McFarlane's convection, with one of CAM's presets. It allocates and waits.
template <class Exec>
void find_fluxes_by_zm(const Exec& exec, const Launch& launch, std::string_view preset, const Air& air,
                       const WindowWeather& weather, Drafts& drafts);

}  // namespace geokos::transport
