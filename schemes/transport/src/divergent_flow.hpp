#pragma once
// The divergent flow gives winds, but transfers need the air's density too, which has no closed form.

#include "geokos/transport/globe.hpp"

namespace geokos::transport {

class DivergentFlow {
 public:
  DivergentFlow(const Globe& globe, ItemRange cells);

  /// Adds what crosses each face in this many periods around `time`, as areas of the unit sphere at the first density.
  void add_swept(double time, double periods, std::vector<double>& swept) const;

 private:
  /// A short piece of a face: where it is, and its normal times its length.
  struct Piece {
    double longitude, latitude, sin_longitude, cos_longitude, sin_latitude, cos_latitude, east, north;
  };

  [[nodiscard]] std::vector<double> densities_at(double progress) const;

  int pieces_per_face_;
  std::vector<Piece> pieces_;
  std::vector<double> densities_;
};

}  // namespace geokos::transport
