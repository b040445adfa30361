#pragma once
// Where the profiles come from: a file, or the built-in case.

#include <memory>

#include "geokos/io/atmosphere.hpp"
#include "instrument.hpp"

namespace geokos::driver {

/// Generated profiles: a few hundred different ones, repeated.
std::shared_ptr<const io::Source> atmospheres_case(std::size_t profiles);

class ProfileInput {
 public:
  /// Soundings lack what a model's output lacks, and it is assumed likewise.
  ProfileInput(io::Sources sources, bool are_soundings, const RtmSettings& settings, const Instrument& instrument);

  [[nodiscard]] const io::Atmosphere& air() const { return air_; }
  [[nodiscard]] const std::string& origin() const { return air_.files.origin; }
  [[nodiscard]] std::size_t profiles() const { return air_.files.axes.layers.items(); }
  [[nodiscard]] std::vector<io::Dimension> item_dimensions() const { return air_.files.axes.layers.of_items(); }
  [[nodiscard]] const io::Dimension& level_dimension() const { return air_.files.axes.level(); }
  /// The values that a profile has of an input; 0 if it is left out.
  [[nodiscard]] std::size_t width(rtm::Input input) const;
  /// Whether the files have it.
  [[nodiscard]] bool is_stored(rtm::Input input) const;

  /// In SI, as (profile, width) in C order.
  void read(rtm::Input input, ItemRange profiles, double* values) const;

 private:
  bool bind_spectral_emissivity(const Instrument& instrument);

  io::Atmosphere air_;
  std::optional<io::BoundVariable> spectral_emissivity_;
  std::vector<std::size_t> emissivity_columns_;
  std::vector<double> given_emissivities_;
};

}  // namespace geokos::driver
