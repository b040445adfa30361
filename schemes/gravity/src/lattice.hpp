#pragma once
// How a regular mesh and level stations make a convolution. All of it is planned on the host.

#include <string>

#include "geokos/core/fft.hpp"
#include "summation.hpp"

namespace geokos::gravity {

/// Where a phase takes its kernel from. The stations of two phases may be mirror images of each other among the nodes.
struct KernelSource {
  int phase;
  bool is_mirrored = false;
  std::size_t shift = 0;  ///< added to a station's place in the plane, round its length
};

/// Stations lie on a grid that is `phases` times finer than the mesh. Those of one phase have the mesh's spacing.
struct LatticeAxis {
  int phases = 1;
  std::size_t length = 0;             ///< of the transform
  std::vector<std::size_t> steps;     ///< each station's place on the fine grid
  std::vector<double> offsets;        ///< (index, phase): node less station, wrapped as the convolution needs
  std::vector<KernelSource> kernels;  ///< by phase
};

struct Lattice {
  std::string refusal;  ///< why there is none; empty if there is
  std::array<LatticeAxis, 2> axes{};
  std::size_t used_phases = 0;   ///< pairs of an x and a y phase that have stations
  std::size_t used_kernels = 0;  ///< the same, without mirror images
  /// Above the stations. Deep planes of nodes are replaced by fewer, between which their kernels are interpolated.
  std::vector<double> plane_heights{};
  std::vector<double> mixture{};  ///< (plane of nodes, plane)

  static Lattice fit(const Problem& problem);

  [[nodiscard]] FftPlane plane() const { return {axes[0].length, axes[1].length}; }
  [[nodiscard]] std::size_t phase(std::size_t station) const {
    return axes[0].steps[station] % axes[0].phases + axes[0].phases * (axes[1].steps[station] % axes[1].phases);
  }
  /// The phase whose kernel the station's phase uses.
  [[nodiscard]] std::size_t kernel(std::size_t station) const {
    const auto along = [&](const LatticeAxis& axis) { return axis.kernels[axis.steps[station] % axis.phases].phase; };
    return along(axes[0]) + axes[0].phases * along(axes[1]);
  }
  /// What the kernels' spectra take, if they are kept between products.
  [[nodiscard]] std::size_t spectra_size(const Sums& sums) const {
    return used_kernels * plane_heights.size() * sums.terms.size() * plane().stride();
  }
  [[nodiscard]] bool keeps_spectra(const Problem& problem) const {
    return problem.options.reused && sizeof(double) * spectra_size(problem.sums) <= problem.options.keep_bytes;
  }
};

}  // namespace geokos::gravity
