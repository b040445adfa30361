// Packs the chosen channels of a Regression for the kernels.

#include <algorithm>
#include <cmath>

#include "../constants.hpp"
#include "geokos/core/error.hpp"
#include "model.hpp"

namespace geokos::rtm::crtm {
namespace {

/// In the order of the slots.
constexpr std::array<std::string_view, slot::first_free> odps_symbols{"t",  "w",  "o",  "c",  "n",  "k",  "m",  "ps",
                                                                      "s",  "ww", "ow", "cw", "nw", "kw", "mw", "tc",
                                                                      "tu", "wt", "nt", "mt", "1",  "d",  "dd"};

/// From CRTM's number for a fit's variable.
int variable_of(int number, bool is_odps) {
  if (number == 1) return quantity::temperature;
  if (number == 10) return quantity::water;
  if (number == 14 && is_odps) return variable::secant;
  return variable::first_product + number - (number < 10 ? 2 : 3);
}

Derivation derivation_of(int v, bool is_odps) {
  using namespace variable;  // NOLINT(google-build-using-namespace)
  constexpr int temperature = quantity::temperature;
  if (v < secant) return {};
  if (v == secant) return {Derivation::local, 1, {surface_pressure}};
  if (v < end_of_sums) return {Derivation::sum, v < wt ? 1 : 2, {source_of_sum(v), temperature}};
  if (v == layer_amount + 1) return {Derivation::local, 1, {surface_pressure}};
  if (v < amount) {
    return {Derivation::local,
            2,
            {is_odps ? secant : surface_pressure, v == layer_amount ? quantity::water : quantity::ozone}};
  }
  if (v < z) return {Derivation::sum, 1, {v - most_absorbers}};
  if (v < first_product) return {Derivation::local, 2, {v - most_absorbers, v - 2 * most_absorbers}};
  if (v == water_over_t2) return {Derivation::local, 2, {temperature, quantity::water}};
  if (v < first_mean) {
    const int number = v - first_product + 2;
    return {Derivation::local, number == 2 || number == 4 || number == 9 ? 0 : 1, {temperature}};
  }
  const int absorber = (v - first_mean) / 6;
  const bool is_of_temperature = (v - first_mean) % 2 == 0;
  return {Derivation::mean, is_of_temperature ? 3 : 2, {layer_amount + absorber, amount + absorber, temperature}};
}

/// With all that they follow from.
VariableSet with_sources(VariableSet set, const std::vector<Derivation>& derivations) {
  for (int v = variable::count - 1; v >= 0; --v) {
    for (int n = 0; set[v] && n < derivations[v].count; ++n) set.add(derivations[v].sources[n]);
  }
  return set;
}

class ClimateTable {
 public:
  explicit ClimateTable(const Regression& regression)
      : layers_(regression.pressures.size()), values_(climate::rows * (layers_ + 2), 1.0) {
    for (int q = 0; q < quantity::count; ++q) {
      const Climate& given = regression.climates.at(q);
      std::ranges::copy(given.reference, row(climate::reference + q));
      std::ranges::copy(given.least, row(climate::least + q));
      std::ranges::copy(given.greatest, row(climate::greatest + q));
      std::ranges::transform(given.reference, row(climate::scale + q), [](double value) { return 1 / value; });
    }
    add_pressures(regression);
    for (int sum = variable::first_sum; sum < variable::end_of_sums; ++sum) {
      double total = 0;
      for (std::size_t l = 0; l < layers_; ++l) {
        total += (sum == variable::tu ? 1 : row(climate::weight)[l]) * row(climate::reference + source_of_sum(sum))[l] *
                 (sum < variable::wt ? 1 : row(climate::reference)[l]);
        row(climate::scale + sum)[l] = 1 / total;
      }
    }
  }

  std::vector<double> take() { return std::move(values_); }

 private:
  double* row(int which) { return &values_[which * (layers_ + 2) + 1]; }

  void add_pressures(const Regression& regression) {
    const std::vector<double>& p = regression.interfaces;
    const auto logarithm = [](double value) { return std::log(value); };
    std::ranges::copy(p, row(climate::interface));
    std::ranges::copy(regression.pressures, row(climate::pressure));
    std::ranges::transform(p, row(climate::log_interface), logarithm);
    double* const middles = row(climate::log_pressure);
    std::ranges::transform(regression.pressures, middles, logarithm);
    middles[-1] = 2 * middles[0] - middles[1];
    middles[layers_] = 2 * middles[layers_ - 1] - middles[layers_ - 2];
    // CRTM's own molar mass of dry air.
    constexpr double molar_mass = 28.9648, km_per_kelvin = molar_gas_constant / (molar_mass * standard_gravity);
    row(climate::height)[layers_] = 0;
    for (std::size_t l = layers_; l-- > 0;) {
      const double virtual_factor =
          1 + (molar_mass / water_molar_mass - 1) * row(climate::reference + quantity::water)[l] / 1000;
      row(climate::height)[l] = row(climate::height)[l + 1] +
                                km_per_kelvin * row(climate::reference)[l] * virtual_factor * std::log(p[l + 1] / p[l]);
      row(climate::weight)[l] = p[l == 0 ? 0 : l + 1] * (p[l + 1] - p[l]);
    }
  }

  std::size_t layers_;
  std::vector<double> values_;
};

void pack_channel(const Channel& channel, const ChannelRegression& own, bool is_odps, Tables& tables) {
  PackedChannel packed{radiance_to_si * own.planck_c1,
                       own.planck_c2,
                       channel.band_offset,
                       channel.band_slope,
                       own.cosmic_radiance / own.planck_c1,
                       static_cast<int>(tables.fits.size()),
                       0,
                       {}};
  for (const Fit& fit : own.fits) {
    PackedFit& padded = tables.fits.emplace_back(PackedFit{fit.absorber,
                                                           std::max(fit.order, 1),
                                                           static_cast<int>(fit.variables.size()) + 1,
                                                           {},
                                                           tables.fit_values.size()});
    packed.variables.add(variable::z + fit.absorber);
    for (int term = 1; term < padded.used_terms; ++term)
      packed.variables.add(padded.variables[term] = variable_of(fit.variables[term - 1], is_odps));
    for (int power = padded.order; power >= 0; --power) {
      for (int term = 0; term < PackedFit::terms; ++term)
        tables.fit_values.push_back(
            term < padded.used_terms && power <= fit.order ? fit.values[term * (fit.order + 1) + power] : 0);
    }
  }
  packed.end_fit = static_cast<int>(tables.fits.size());
  tables.packed_channels.push_back(packed);
}

/// Packs ODPS's coefficients. A column is a predictor that some channel uses, and the columns keep the file's order. So
/// the zeros that fill a block change no bit.
class BlockPacker {
 public:
  BlockPacker(const Regression& regression, const std::vector<std::size_t>& channels, Tables& tables)
      : regression_(regression), channels_(channels), tables_(tables) {}

  void pack() {
    compile();
    std::size_t size = 0;
    for (std::size_t tile = 0; tile < channels_.size(); tile += tile_width) {
      int stride = 0;
      for (std::size_t c = tile; c < std::min(tile + tile_width, channels_.size()); c += block_width)
        stride += block_width * lay_out(c, size + stride).columns;
      for (Block& block : std::span(tables_.blocks).subspan(tile / block_width)) block.layer_stride = stride;
      size += stride * regression_.pressures.size();
    }
    tables_.values.resize(size);
    for (std::size_t c = 0; c < channels_.size(); ++c) fill(c);
  }

 private:
  struct Origin {
    std::size_t component;
    int predictor;
  };

  [[nodiscard]] const ChannelRegression::Component& part(std::size_t c, const Origin& origin) const {
    return regression_.channels[channels_[c]].components[origin.component];
  }
  [[nodiscard]] bool is_used(const Origin& origin, std::size_t first, std::size_t end) const {
    for (std::size_t c = first; c < std::min(end, channels_.size()); ++c) {
      if (origin.predictor < part(c, origin).predictors) return true;
    }
    return false;
  }

  void compile() {
    const Symbols operands{odps_symbols, UINT8_MAX};
    Compiler compiler(operands, tables_.operations);
    std::vector<Formula> formulas;
    const auto& components = components_of(regression_.group);
    for (Origin origin{0, 0}; origin.component < components.size(); ++origin.component) {
      for (origin.predictor = 0; is_used(origin, 0, channels_.size()); ++origin.predictor) {
        origins_.push_back(origin);
        tables_.predictors.push_back(
            compiler.compile(formulas.emplace_back(operands, components[origin.component].at(origin.predictor))));
      }
    }
    for (int v = 0; v < variable::end_of_sums; ++v) {
      const std::size_t first = tables_.slopes.size();
      for (int column = 0; column < std::ssize(formulas); ++column) {
        const Formula& formula = formulas[column];
        if (formula.quarters[v] == 0 && (v != quantity::temperature || formula.departure == slot::one)) continue;
        tables_.slopes.push_back({column, v, formula.quarters[v] / 4.0, 0});
        tables_.model.of_predictors.add(v);
      }
      for (Slope& slope : std::span(tables_.slopes).subspan(first))
        slope.end_of_run = static_cast<int>(tables_.slopes.size());
    }
  }

  Block& lay_out(std::size_t first_channel, std::size_t first_value) {
    Block block{first_value,
                0,
                static_cast<int>(tables_.block_columns.size()),
                0,
                static_cast<int>(tables_.block_slopes.size()),
                0,
                {}};
    std::vector<int> own_columns(origins_.size(), -1);
    for (std::size_t column = 0; column < origins_.size(); ++column) {
      if (!is_used(origins_[column], first_channel, first_channel + block_width)) continue;
      own_columns[column] = block.columns++;
      tables_.block_columns.push_back(static_cast<std::uint8_t>(column));
    }
    for (std::size_t n = 0; n < tables_.slopes.size(); ++n) {
      const Slope& slope = tables_.slopes[n];
      if (own_columns[slope.column] < 0) continue;
      tables_.block_slopes.push_back({static_cast<std::uint8_t>(own_columns[slope.column]),
                                      static_cast<std::uint8_t>(slope.variable), 0, static_cast<std::uint16_t>(n)});
      block.variables.add(slope.variable);
      ++block.slopes;
    }
    const std::span own = std::span(tables_.block_slopes).subspan(block.first_slope);
    for (std::size_t n = own.size(); n-- > 1;) {
      if (own[n - 1].variable == own[n].variable) own[n - 1].left_in_run = own[n].left_in_run + 1;
    }
    return tables_.blocks.emplace_back(block);
  }

  void fill(std::size_t c) {
    const Block& block = tables_.blocks[c / block_width];
    tables_.packed_channels[c].variables.bits |= block.variables.bits;
    const std::size_t layers = regression_.pressures.size();
    for (int own = 0; own < block.columns; ++own) {
      const Origin& origin = origins_[tables_.block_columns[block.first_column + own]];
      if (origin.predictor >= part(c, origin).predictors) continue;
      const float* const from = &regression_.values[part(c, origin).start + origin.predictor * layers];
      float* const to = &tables_.values[block.first + own * block_width + c % block_width];
      for (std::size_t l = 0; l < layers; ++l) to[l * block.layer_stride] = from[l];
    }
  }

  const Regression& regression_;
  const std::vector<std::size_t>& channels_;
  Tables& tables_;
  std::vector<Origin> origins_;
};

}  // namespace

Tables::Tables(const Coefficients& all, const Options& options) {
  const Regression& regression = *all.crtm;
  const bool is_odps = regression.is_odps();
  for (int v = 0; v < variable::count; ++v) derivations.push_back(derivation_of(v, is_odps));
  for (const std::size_t c : options.channels) pack_channel(all.channels[c], regression.channels[c], is_odps, *this);
  if (is_odps) BlockPacker(regression, options.channels, *this).pack();

  model.variables.add(quantity::temperature);
  model.variables.add(quantity::water);
  for (PackedChannel& channel : packed_channels) {
    channel.variables = with_sources(channel.variables, derivations);
    model.variables.bits |= channel.variables.bits;
  }
  for (int v = 0; v < variable::count; ++v) {
    derivations[v].first_factor = model.factor_lines;
    if (model.variables[v]) model.factor_lines += derivations[v].factor_lines();
  }
  // No bit may depend on the choice among the file's channels.
  model.is_in_microwave = true;
  for (std::size_t c = 0; c < all.channels.size(); ++c)
    model.is_in_microwave &=
        is_in_microwave(regression.channels[c].planck_c2, all.channels[c].band_offset, all.channels[c].band_slope);
  for (int n = 0; n < 3 * most_absorbers; ++n) model.alphas[n / 3][n % 3] = regression.alphas.at(n / 3).at(n % 3);
  model.channels = static_cast<int>(options.channels.size());
  model.layers = static_cast<int>(regression.pressures.size());
  model.clips = options.switches.clip_to_limits;
  model.operation_count = static_cast<int>(operations.size());
  model.columns = static_cast<int>(predictors.size());
  model.slope_count = static_cast<int>(slopes.size());

  model.has_reference_ozone = !is_odps && options.switches.reference_ozone;
  const auto reference = model.has_reference_ozone ? built_in_coefficients("hirs4_n19").crtm : all.crtm;
  model.climate_layers = static_cast<int>(reference->pressures.size());
  if (reference->is_odps()) climates = ClimateTable(*reference).take();
}

}  // namespace geokos::rtm::crtm
