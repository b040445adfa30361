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

  /// (state, state); empty if the files have none.
  [[nodiscard]] std::vector<double> read_background_covariance() const;

  /// In SI, as (profile, width) in C order.
  void read(rtm::Input input, ItemRange profiles, double* values) const;

 private:
  /// An input that has a value for each channel in the files.
  struct ByChannel {
    io::BoundVariable stored;
    std::vector<std::size_t> columns{};  ///< of the chosen channels
  };

  void find(rtm::Input input, const RtmSettings& settings, const Instrument& instrument);
  bool bind_channels(rtm::Input input, const Instrument& instrument);
  [[nodiscard]] bool is_named(std::string_view name) const;

  io::Atmosphere air_;
  std::set<rtm::Input> taken_;  ///< from `air_`
  std::map<rtm::Input, ByChannel> by_channel_;
  std::vector<double> given_emissivities_;
};

}  // namespace geokos::driver
