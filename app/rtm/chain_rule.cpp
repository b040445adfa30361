#include "chain_rule.hpp"

#include <algorithm>
#include <utility>

namespace geokos::app {
namespace {

using rtm::Input;

constexpr std::size_t jacobian_of(Input input) { return rtm::result_count + static_cast<std::size_t>(input); }

/// One batch's Jacobians, each with a row for every profile and channel. Those that are not computed are null.
class Jacobians {
 public:
  Jacobians(const ProfileInput& input, const ProfilesLayout& layout, ItemRange profiles, std::byte* output)
      : air_(input.air()),
        layout_(layout),
        profiles_(profiles),
        output_(output),
        channels_(layout.outputs[0]->each()) {}

  void add_skin_to_surface_air() const {
    const double* skin = values(Input::skin_temperature);
    double* air = values(Input::surface_air_temperature);
    if (skin == nullptr || air == nullptr || !air_.follows("skin_temperature", "surface_air_temperature")) return;
    for (std::size_t row = 0; row < rows(); ++row) air[row] += skin[row];
  }

  /// The levels below the ground repeat the surface's value, which may repeat the lowest level's.
  void gather_at_the_ground(Input profile, std::optional<Input> surface) const {
    double *const by_level = values(profile), *const by_surface = surface ? values(*surface) : nullptr;
    if (by_level == nullptr) return;
    const bool repeats_lowest = !surface || air_.follows(info(*surface).name, info(profile).name);
    const std::span<const double> above_ground = air_.read_levels_above_ground(profiles_);
    const std::size_t levels = layout_.levels;
    for (std::size_t row = 0; row < rows(); ++row) {
      const auto at = [&](std::size_t k) -> double& {
        return by_level[row * levels + (air_.order == LevelOrder::top_first ? k : levels - 1 - k)];
      };
      if (std::isnan(at(0))) continue;
      const auto lowest = static_cast<std::size_t>(std::max(above_ground[row / channels_], 1.0)) - 1;
      double sum = by_surface != nullptr ? by_surface[row] : 0;
      for (std::size_t k = lowest + 1; k < levels; ++k) sum += std::exchange(at(k), 0);
      if (by_surface != nullptr) by_surface[row] = sum;
      if (repeats_lowest) at(lowest) += sum;
    }
  }

  /// At a given relative humidity, warmer air holds more vapour.
  void add_humidity_to_temperature() const {
    const double* by_humidity = values(Input::specific_humidity);
    double* by_temperature = values(Input::temperature);
    if (by_humidity == nullptr || by_temperature == nullptr || !air_.has("humidity_per_kelvin")) return;
    const std::size_t levels = layout_.levels;
    std::vector<double> slopes(profiles_.count * levels);
    air_.read("humidity_per_kelvin", profiles_, slopes.data(), io::Strides::c_order({levels}));
    for (std::size_t at = 0; at < rows() * levels; ++at) {
      if (by_humidity[at] != 0)
        by_temperature[at] += by_humidity[at] * slopes[at / levels / channels_ * levels + at % levels];
    }
  }

 private:
  [[nodiscard]] std::size_t rows() const { return profiles_.count * channels_; }
  [[nodiscard]] double* values(Input input) const {
    const auto& place = layout_.outputs.at(jacobian_of(input));
    return place ? reinterpret_cast<double*>(output_ + place->offset) : nullptr;
  }

  const io::Atmosphere& air_;
  const ProfilesLayout& layout_;
  ItemRange profiles_;
  std::byte* output_;
  std::size_t channels_;
};

}  // namespace

std::array<bool, output_count> with_derived_jacobians(const ProfileInput& input,
                                                      std::array<bool, output_count> wanted) {
  if (!input.air().is_model_output) return wanted;
  const auto link = [&](Input one, Input other) { wanted.at(jacobian_of(other)) |= wanted.at(jacobian_of(one)); };
  link(Input::temperature, Input::surface_air_temperature);
  link(Input::surface_air_temperature, Input::temperature);
  link(Input::surface_air_temperature, Input::skin_temperature);
  if (input.air().has("humidity_per_kelvin")) link(Input::temperature, Input::specific_humidity);
  link(Input::specific_humidity, Input::surface_specific_humidity);
  link(Input::surface_specific_humidity, Input::specific_humidity);
  return wanted;
}

void apply_chain_rule(const ProfileInput& input, const ProfilesLayout& layout, ItemRange profiles, std::byte* output) {
  const Jacobians jacobians(input, layout, profiles, output);
  jacobians.add_skin_to_surface_air();
  jacobians.gather_at_the_ground(Input::temperature, Input::surface_air_temperature);
  jacobians.gather_at_the_ground(Input::specific_humidity, Input::surface_specific_humidity);
  for (const Input gas : {Input::ozone, Input::carbon_dioxide}) jacobians.gather_at_the_ground(gas, std::nullopt);
  jacobians.add_humidity_to_temperature();
}

}  // namespace geokos::app
