#pragma once
// CRTM's regression as the kernels see it. Unlike RTTOV's it is sparse: each channel has its own predictors, variables
// and orders. So these kernels have profiles in their lanes, where all lanes want the same coefficient.

#include "../formulas.hpp"
#include "regression.hpp"

namespace geokos::rtm::crtm {

/// What a layer's optical depth depends on. Each follows from earlier ones, and the first are the quantities.
namespace variable {
inline constexpr int surface_pressure = quantity::count, secant = 8;
/// Weighted sums from the top: of each gas; of T; of T without weights; and of T times water, N2O and CH4.
inline constexpr int first_sum = 9, tc = 15, tu = 16, wt = 17, nt = 18, mt = 19, end_of_sums = 20;
/// For each absorber: its amount along the path in the layer, that amount from the top, and z.
inline constexpr int layer_amount = 20, amount = 23, z = 26;
/// CRTM's variables 2 to 9 and 11, which are products of T, p and water. Its 1 and 10 are quantities.
inline constexpr int first_product = 29, water_over_t2 = 37;
/// Its variables 12 to 29: six means over the amounts of each absorber.
inline constexpr int first_mean = 38, count = 56;
}  // namespace variable

/// A bit for each variable.
struct VariableSet {
  std::uint64_t bits = 0;

  constexpr bool operator[](int v) const { return ((bits >> v) & 1U) != 0; }
  constexpr void add(int v) { bits |= std::uint64_t{1} << v; }
  /// How many of the set come before a variable.
  [[nodiscard]] constexpr int place_of(int v) const {
    int place = 0;
    for (std::uint64_t rest = bits & ((std::uint64_t{1} << v) - 1); rest != 0; rest &= rest - 1) ++place;
    return place;
  }
};

/// How a variable follows from up to three others. With f the factors that the profile's stage has left, a change of
/// source x changes the variable, in layer l, by:
struct Derivation {
  enum Kind : std::uint8_t {
    local,  ///< f_l x_l
    sum,    ///< the sum of f_k x_k over the layers down to l
    mean,   ///< f_l x_l, plus the `carry` of l times the sum of `passed`_k x_k over the layers above
  } kind = local;
  int count = 0;
  int sources[3]{};
  int first_factor = 0;  ///< a line for each source; a mean then has one more for each, and its carry

  [[nodiscard]] constexpr int factor_lines() const { return kind == mean ? 2 * count + 1 : count; }
};

/// Operands of the predictors: the variables up to the sums, over their references, and then these.
namespace slot {
inline constexpr int one = variable::end_of_sums, d = one + 1, d_squared = d + 1, first_free = d_squared + 1;
}

/// Rows of the reference profile's table. Those that come in sets are numbered by their first.
namespace climate {
inline constexpr int interface = 0, log_interface = 1, height = 2;  ///< one more than the layers; heights are in km
inline constexpr int pressure = 3, log_pressure = 4, weight = 5;    ///< `log_pressure` has a mirrored one at each end
inline constexpr int reference = 6, least = reference + quantity::count, greatest = least + quantity::count;
inline constexpr int scale = greatest + quantity::count;  ///< 1 over the reference, for each variable up to the sums
inline constexpr int rows = scale + variable::end_of_sums;
}  // namespace climate

/// A Fit, with zeros that fill it up to `terms` polynomials of at least the first order.
struct PackedFit {
  static constexpr int terms = most_fit_variables + 1;
  int absorber, order, used_terms;
  int variables[terms];  ///< what each polynomial but the first multiplies
  std::size_t first;     ///< of its coefficients, as (power from the highest, term)
};

struct PackedChannel {
  double radiance_scale, photon_temperature, band_offset, band_slope;
  double background;  ///< over Planck's c1, as all radiances in the kernels are
  int first_fit, end_fit;
  VariableSet variables;  ///< all that it depends on
};

/// ODPS's channels come in tiles, which share each layer's predictors, and a tile's in blocks, which share each load
/// of one. The adjoint sums tile by tile, so no launch shape may choose another width.
inline constexpr int tile_width = 64, block_width = 8, most_columns = 96;

struct Block {
  std::size_t first;          ///< of its coefficients, as (layer, own column, channel)
  int layer_stride;           ///< because the blocks of a tile lie together for each layer
  int first_column, columns;  ///< in `block_columns`
  int first_slope, slopes;    ///< in `block_slopes`
  VariableSet variables;      ///< of those slopes
};

struct BlockSlope {
  std::uint8_t own_column, variable;
  std::uint8_t left_in_run;  ///< how many more follow for the same variable
  std::uint16_t slope;
};

struct Model {
  int channels;
  int layers;  ///< of the file; 0 for ODAS, which takes the caller's
  bool is_in_microwave, clips, has_reference_ozone;
  VariableSet variables, of_predictors;  ///< that are used; the second are what the predictors are made of
  int operation_count, columns, slope_count, factor_lines;
  double alphas[most_absorbers][3];

  const Derivation* derivations;
  const double* climates;  ///< (row, layer); for ODAS, the rows of a reference profile of ozone
  int climate_layers;
  const PackedChannel* packed_channels;
  const PackedFit* fits;
  const double* fit_values;
  const Operation* operations;
  const Predictor* predictors;
  const Slope* slopes;
  const Block* blocks;
  const std::uint8_t* block_columns;
  const BlockSlope* block_slopes;
  const float* values;

  [[nodiscard]] constexpr bool is_odps() const { return layers > 0; }
  [[nodiscard]] constexpr const double* row(int which) const { return climates + which * (climate_layers + 2) + 1; }
};

/// The host's side of a Model, for its owner to upload.
struct Tables {
  Model model{};  ///< without its pointers
  std::vector<Derivation> derivations;
  std::vector<double> climates, fit_values;
  std::vector<PackedChannel> packed_channels;
  std::vector<PackedFit> fits;
  std::vector<Operation> operations;
  std::vector<Predictor> predictors;
  std::vector<Slope> slopes;
  std::vector<Block> blocks;
  std::vector<std::uint8_t> block_columns;
  std::vector<BlockSlope> block_slopes;
  std::vector<float> values;

  /// `options.channels` must be chosen.
  Tables(const Coefficients& all, const Options& options);
};

/// The gas that a sum adds up, or the temperature. The last three are times the temperature too.
constexpr int source_of_sum(int sum) {
  return sum < variable::tc    ? quantity::water + sum - variable::first_sum
         : sum == variable::wt ? quantity::water
         : sum == variable::nt ? quantity::nitrous_oxide
         : sum == variable::mt ? quantity::methane
                               : quantity::temperature;
}

}  // namespace geokos::rtm::crtm
