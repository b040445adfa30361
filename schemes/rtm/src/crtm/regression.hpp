#pragma once
// CRTM's regressions for optical depth, checked, in the units of its files: hPa, and g of water or ppmv of another gas
// for each kg or mole of dry air. docs/science/rtm-crtm.md has the equations.

#include <span>

#include "geokos/rtm/crtm.hpp"
#include "geokos/rtm/fields.hpp"

namespace geokos::rtm::crtm {

/// What a profile gives for each layer.
namespace quantity {
inline constexpr int temperature = 0, water = 1, ozone = 2, carbon_dioxide = 3;
inline constexpr int nitrous_oxide = 4, carbon_monoxide = 5, methane = 6, count = 7;
}  // namespace quantity

/// Between a quantity and its Input, whose first four have the same numbers.
inline constexpr int later_gases = static_cast<int>(Input::nitrous_oxide) - quantity::nitrous_oxide;
constexpr int quantity_of(Input gas) { return static_cast<int>(gas) - (gas < Input::nitrous_oxide ? 0 : later_gases); }

inline constexpr int most_absorbers = 3, most_fit_variables = 6;

/// The logarithm of an absorption coefficient: a polynomial in z, plus one more times each of some variables.
struct Fit {
  int absorber, order;
  std::vector<int> variables;  ///< CRTM's numbers for them, from 1
  std::vector<double> values;  ///< (polynomial, power)
};

struct ChannelRegression {
  double frequency = 0;                                      ///< [GHz]
  double planck_c1 = 0, planck_c2 = 0, cosmic_radiance = 0;  ///< [mW m-2 sr-1 cm], [K], [mW m-2 sr-1 cm]
  bool has_zeeman_splitting = false;
  std::vector<Fit> fits{};

  /// A run of `values`, as (predictor, layer).
  struct Component {
    int predictors;
    std::size_t start;
  };
  std::vector<Component> components{};
};

struct Regression {
  int group = 0;  ///< of ODPS's components, from 1 to 3; 0 for ODAS
  std::vector<ChannelRegression> channels{};
  /// For each absorber, z = ln((amount - alpha[2]) / alpha[1]) / alpha[0].
  std::array<std::array<double, 3>, most_absorbers> alphas{};

  // ODPS alone has these.
  std::vector<double> interfaces{}, pressures{};
  std::array<Climate, quantity::count> climates{};  ///< empty for a gas that the group lacks; temperature has no limits
  std::vector<float> values{};

  [[nodiscard]] bool is_odps() const { return group > 0; }
  [[nodiscard]] bool absorbs(int gas) const;
  /// Whether one of these channels of ODAS depends on ozone.
  [[nodiscard]] bool needs_ozone(std::span<const std::size_t> chosen) const;
};

/// The predictors of each of a group's components.
const std::vector<std::vector<std::string_view>>& components_of(int group);

}  // namespace geokos::rtm::crtm
