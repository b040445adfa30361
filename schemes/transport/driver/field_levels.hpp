#pragma once
// Where the levels of a tracer's file lie in the run's columns.

#include "geokos/io/gridded.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// The file's levels follow the run's ground, whatever their own model's was.
class FieldLevels {
 public:
  /// Throws if the file does not say where they are.
  FieldLevels(const io::Gridded& field, const io::WindowHeader& run);

  /// `values` are (the file's level, cell), `air` is (level, cell) in kg, and so are the results. The cells are the
  /// share's. Missing values are passed over.
  [[nodiscard]] std::vector<double> interpolate(const std::vector<double>& values, std::span<const double> air,
                                                const Share& share) const;
  /// Each column keeps its total.
  [[nodiscard]] std::vector<double> spread(const std::vector<double>& amounts, std::span<const double> air,
                                           const Share& share) const;

 private:
  void find_places(const io::Gridded& field, bool is_test_case);
  /// The file's index of the kth level from the top.
  [[nodiscard]] std::size_t stored(std::size_t k) const { return is_from_ground_ ? count_ - 1 - k : k; }
  [[nodiscard]] std::vector<double> from_top(const std::vector<double>& values) const;

  transport::Air air_;
  std::size_t count_;
  bool is_from_ground_;
  /// The file's interfaces or its points, from the top. Without either, its levels are the run's own.
  std::optional<transport::Levels> layers_, points_;
};

}  // namespace geokos::driver
