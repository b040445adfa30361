#pragma once

#include <gmock/gmock.h>

#include <cstring>

#include "rtm/trial.hpp"
#include "support/backends.hpp"

namespace geokos::test {

using rtm::Input;
using rtm::Scenes;
using Values = std::vector<double>;

/// Small random coefficients of every gas that the version has, on 26 levels.
rtm::Coefficients made_up_coefficients(int version, std::size_t channels);
/// One channel, in which each layer has this optical depth at nadir, whatever the air.
rtm::Coefficients grey_coefficients(double layer_depth);
/// With carbon dioxide, and with surfaces above, on and below the last level.
Scenes varied_scenes(std::size_t count);
/// Those on a fifth of the levels, with every input of a coast, both kinds of cloud and the other gases.
Scenes cloudy_coasts(std::size_t count);
/// CRTM's ODPS with all eight components, on HIRS's layers and with small random coefficients.
rtm::Coefficients made_up_hyperspectral_odps(std::size_t channels);

/// Coefficients, with what to run them on.
struct Setting {
  rtm::Coefficients coefficients;
  Scenes scenes;
  rtm::Options options{};
};
/// Cloudy coasts for each kind of coefficients, in the microwave and the infrared.
std::vector<Setting> coastal_settings(std::size_t profiles);

/// All that a call with Jacobians gives.
struct Outcome {
  Values temperatures, transmittances, surface_transmittances;
  std::array<Values, rtm::variable_count> jacobians;
  std::vector<rtm::Status> statuses;

  [[nodiscard]] bool has_bits_of(const Outcome& other) const;
};

inline bool equal_bits(const Values& a, const Values& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

template <class Where>
struct Trial : driver::RtmTrial<typename Where::Exec> {
  Trial(const rtm::Coefficients& coefficients, const Scenes& scenes, rtm::Options options = {})
      : driver::RtmTrial<typename Where::Exec>({}, coefficients, scenes, (options.launch = {Where::shape}, options)),
        is_crtms_(coefficients.crtm != nullptr) {}

  explicit Trial(const Setting& setting) : Trial(setting.coefficients, setting.scenes, setting.options) {}

  /// Jacobians, or else gradients, for every variable. Those of an input that is not used are 0.
  auto all_derivatives(bool are_jacobians) {
    std::array<Input, rtm::variable_count> inputs{};
    for (std::size_t n = 0; n < inputs.size(); ++n) inputs.at(n) = static_cast<Input>(n);
    return this->derivatives(are_jacobians, inputs);
  }

  Values temperatures() {
    this->plan.forward(this->exec, this->batch, this->workspace);
    return this->download(this->batch.results.brightness_temperature);
  }

  Outcome outcome() {
    auto& results = this->batch.results;
    results.transmittance = this->allocate(this->channels, this->levels + (is_crtms_ ? 1 : 0));
    results.surface_transmittance = this->allocate(this->channels);
    const auto jacobians = all_derivatives(true);
    this->plan.jacobian(this->exec, this->batch, jacobians, this->workspace);
    return {this->download(results.brightness_temperature), this->download(results.transmittance),
            this->download(results.surface_transmittance), download_all(jacobians), this->status.download(this->exec)};
  }

  std::array<Values, rtm::variable_count> download_all(const auto& arrays) const {
    std::array<Values, rtm::variable_count> all;
    for (std::size_t n = 0; n < all.size(); ++n) all.at(n) = this->download(nth(arrays, n));
    return all;
  }

 private:
  bool is_crtms_;
};

inline Values& values_of(Scenes& scenes, Input input) { return nth(scenes.arrays, static_cast<std::size_t>(input)); }

}  // namespace geokos::test
