#pragma once
// One call with RTTOV's kind of coefficients, and the record of a profile that its first stage leaves for the channels.

#include "arrays.hpp"
#include "model.hpp"
#include "sea.hpp"

namespace geokos::rtm {

struct Call : Arrays {
  Model model;

  /// Whether the profile gives the quantity, and the coefficients use it.
  [[nodiscard]] GEOKOS_INLINE bool varies(int q) const { return inputs[q] && model.uses(q); }
};

/// The interpolation loads packs of this many values, and so reads that far beyond a row's end.
inline constexpr int row_padding = 4;

/// A matrix whose rows each have one run of entries.
struct Band {
  struct Row {
    int first, count, start;
  };
  Row* rows;
  double* weights;
};

/// What depends on the caller's pressures alone.
struct Operators {
  double* pressure;
  Band to_levels;  ///< from the caller's levels to the coefficients'
  Band
      to_layers;  ///< from the coefficients' optical depths to those of the caller's layers, and last of all above them
};

/// Rows of a Record. Those that come in sets are numbered by their first.
namespace row {
// On the caller's levels.
inline constexpr int pressure = 0, log_pressure = 1, kept_pressure = 2, inverse_temperature = 3, moist_per_dry = 4;
inline constexpr int given = 5;
// On the coefficients' levels and layers.
inline constexpr int level = given + quantity::count, unclipped = level + quantity::count;
inline constexpr int volume = unclipped + quantity::count, refractive_index = volume + 1, geopotential = volume + 2;
inline constexpr int variables = geopotential + 1, forward_count = variables + variable::count;
// Derivatives. Those of the refractive index are of its logarithm.
inline constexpr int volume_by = forward_count, index_by = volume_by + 2;
inline constexpr int secant_by_geopotential = index_by + quantity::count, secant_by_index = secant_by_geopotential + 1;
// The tangent linear's changes.
inline constexpr int given_change = secant_by_index + 1, level_change = given_change + quantity::count;
inline constexpr int changes = level_change + quantity::count, count = changes + variable::count;
}  // namespace row

/// Its top lies between two nodes: the caller's levels above the surface, and then the surface.
struct GreyCloud {
  int upper_node;
  double fraction, lower_share;
  double share_by_top, share_by_surface;  ///< [Pa-1]
};

struct Summary {
  Status status;
  Operators operators;  ///< this record's own, or an earlier one's
  bool is_suspect;
  int surface_level;                ///< the first of the coefficients' at or below the surface, or their last
  int surface_layer;                ///< the caller's layer that holds the surface, or the last
  int full_layers;                  ///< of the caller's, above the surface
  double partial_share;             ///< of `surface_layer`'s optical depth, between those and the surface
  double partial_share_by_surface;  ///< [Pa-1]
  double air_temperature, air_water, air_moist_per_dry;
  double ground[ground::count];
  GreyCloud cloud;
};

class Record {
 public:
  struct Size {
    int length, rows;

    Size(const Model& model, std::size_t levels, Product product)
        : length(row_length(std::max<std::size_t>(levels, model.levels))),
          rows(product == Product::forward          ? row::forward_count
               : product == Product::tangent_linear ? row::count
                                                    : row::given_change) {}
    /// A band's rows and weights together take no more than `band_rows` rows.
    [[nodiscard]] GEOKOS_INLINE std::size_t doubles() const {
      return summary_doubles + static_cast<std::size_t>(rows + 3 * band_rows) * length;
    }
  };

  GEOKOS_INLINE Record(double* memory, const Size& size) : memory_(memory), size_(size) {}

  GEOKOS_INLINE Summary* operator->() const { return reinterpret_cast<Summary*>(memory_); }
  GEOKOS_INLINE double* operator[](int row) const {
    return memory_ + summary_doubles + row * size_.length + row_margin;
  }

  [[nodiscard]] GEOKOS_INLINE Operators own_operators() const {
    return {(*this)[row::kept_pressure], band(0), band(1)};
  }
  [[nodiscard]] GEOKOS_INLINE Band spare_band() const { return band(2); }
  /// One of 6 rows that are not needed until the operators are made.
  [[nodiscard]] GEOKOS_INLINE double* spare_row(int index) const { return (*this)[row::level + index]; }

 private:
  static constexpr int summary_doubles = 40, band_rows = 14;
  static_assert(sizeof(Summary) <= summary_doubles * sizeof(double));

  [[nodiscard]] GEOKOS_INLINE Band band(int index) const {
    double* const start = (*this)[size_.rows + index * band_rows] - row_margin;
    return {reinterpret_cast<Band::Row*>(start), start + 2 * size_.length};
  }

  double* memory_;
  Size size_;
};

/// Predictors are stored as (group, block of layers, column, profile of the group, layer of the block). For
/// derivatives, their slopes follow as further columns.
inline constexpr int layer_block = 8;

/// One layer's predictors or slopes, from one profile of a group on.
template <class Real, int Group>
struct Predictors {
  struct Column {
    const Real* first;
    GEOKOS_INLINE Real operator[](int profile) const { return first[profile * layer_block]; }
  };
  const Real* first;
  GEOKOS_INLINE Column operator[](std::ptrdiff_t column) const { return {first + column * Group * layer_block}; }
};

/// The profiles that are in flight.
struct Chunk {
  std::size_t first;
  int count, group_size;
  int columns;  ///< with any slopes
  Record::Size record_size;
  double* records;
  void* predictors;
  void* sums;  ///< (channel, profile, segment, layer), if the method is `gemv`; then room for a copy of the predictors
  /// For each group: the tangent linear's changes of the predictors, which lie as the predictors do; or the adjoint's
  /// sums.
  void* linear;
  int linear_size;  ///< for a profile

  [[nodiscard]] GEOKOS_INLINE Record record(int i) const { return {records + i * record_size.doubles(), record_size}; }
  [[nodiscard]] GEOKOS_INLINE int groups() const { return (count + group_size - 1) / group_size; }

  [[nodiscard]] GEOKOS_INLINE int column_stride() const { return group_size * layer_block; }
  /// Of the first column.
  [[nodiscard]] GEOKOS_INLINE std::size_t predictor_place(const Model& model, int i, int layer) const {
    const std::size_t blocks = (model.layers() + layer_block - 1) / layer_block;
    return (i / group_size * blocks + layer / layer_block) * columns * column_stride() + i % group_size * layer_block +
           layer % layer_block;
  }
  template <class Real, int Group>
  [[nodiscard]] GEOKOS_INLINE Predictors<Real, Group> predictors_of(const Model& model, int i, int layer) const {
    return {static_cast<const Real*>(predictors) + predictor_place(model, i, layer)};
  }
  template <class Real, int Group>
  [[nodiscard]] GEOKOS_INLINE Predictors<Real, Group> slopes_of(const Model& model, int i, int layer) const {
    return {predictors_of<Real, Group>(model, i, layer).first + model.columns * Group * layer_block};
  }
  /// Of the group that has the chunk's profile `i`.
  template <class Real>
  [[nodiscard]] GEOKOS_INLINE Real* linear_of(int i) const {
    return static_cast<Real*>(linear) + static_cast<std::size_t>(i - i % group_size) * linear_size;
  }
  template <class Real>
  [[nodiscard]] GEOKOS_INLINE Real* changes_of(const Model& model, int i, int layer) const {
    return linear_of<Real>(i) + layer / layer_block * model.columns * column_stride() + i % group_size * layer_block +
           layer % layer_block;
  }
  [[nodiscard]] GEOKOS_INLINE std::size_t sum_place(const Model& model, int i, int layer, int segment) const {
    return ((static_cast<std::size_t>(layer) * model.segment_count + segment) * count + i) * model.padded_channels;
  }
};

/// A team's steps on one profile, with levels in its lanes. Each ends when all of the team have done their part.
template <class Lanes, class Team>
struct ProfileTeam {
  using T = Lanes;
  using Few = std::conditional_t<T::size == 1, T, Pack<double, 8>>;  ///< for steps that have many operands
  const Team& team;

  template <class Body>
  GEOKOS_INLINE void each(int count, const Body& body) const {
    for (int i = team.rank(); i < count; i += team.size()) body(i);
    team.barrier();
  }
  template <class Step = T, class Body>
  GEOKOS_INLINE void packs(int count, const Body& body) const {
    for (int i = team.rank() * Step::size; i < count; i += team.size() * Step::size) body(i);
    team.barrier();
  }
  template <class Body>
  GEOKOS_INLINE void once(const Body& body) const {
    if (team.rank() == 0) body();
    team.barrier();
  }
  /// Lets all read a shared value before any changes it.
  [[nodiscard]] GEOKOS_INLINE bool agree(bool value) const {
    team.barrier();
    return value;
  }
};

}  // namespace geokos::rtm
