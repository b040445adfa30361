#pragma once
// Meteorology, or a test case, into a window file.

#include "keys.hpp"
#include "meteorology.hpp"

namespace geokos::driver {

struct PackSettings {
  FlowSettings flow;
  MeteorologyKeys meteorology;
  bool single_precision;
  std::optional<std::string> start, air;
  std::optional<Config::Names> physics;
  std::filesystem::path continues, output;
  double largest_correction;
  std::optional<transport::Globe> target;  ///< of files, if it is not their own grid
  std::optional<std::vector<double>> interfaces;
  bool derives_diffusivity;

  explicit PackSettings(Config& config);
  /// Throws unless the keys suit each other.
  void check(Config& config) const;
};

struct PackRecord {
  io::WindowHeader header;
  std::string levels_note;
  std::vector<std::string> physics{}, steady{};        ///< the processes that it serves; the inputs that have one time
  double mean_correction = 0, largest_correction = 0;  ///< over the windows, relative to the winds
  double largest_shift = 0;                            ///< [Pa] of the surface pressure
  std::filesystem::path output{};
  std::size_t bytes = 0;
  std::shared_ptr<io::WindowWriter> writer{};  ///< has the whole file, which is still to be published
};

std::string as_text(const PackRecord& packed);
std::string as_json(const PackRecord& packed);

/// Kokkos must be running.
PackRecord pack(const PackSettings& settings, const Config& config);

}  // namespace geokos::driver
