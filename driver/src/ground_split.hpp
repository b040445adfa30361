#pragma once
// On pressure levels, columns differ in how many levels they have above the ground, but a call of the scheme takes one
// number of levels. So a batch is split into parts of columns that are alike, with just those levels.

#include <span>

#include "geokos/driver/columns.hpp"

namespace geokos::driver {

class GroundSplit {
 public:
  /// A column with fewer than `fewest_levels` above the ground keeps all of its levels.
  GroundSplit(const ColumnLayout& whole, LevelOrder order, std::span<const double> levels_above_ground,
              std::size_t fewest_levels);

  /// How much more room than the whole the parts can take, in either buffer.
  static std::size_t spare_bytes(const ColumnLayout& whole);

  /// Empty if all columns have all levels.
  [[nodiscard]] const std::vector<ColumnLayout>& parts() const { return parts_; }

  /// Rearranges a batch's input into the parts'.
  void split(std::byte* input, std::vector<std::byte>& scratch) const;
  /// The whole's output, in `scratch`. Below the ground, each result holds what its row says.
  const std::byte* join(const std::byte* output, std::vector<std::byte>& scratch) const;

 private:
  /// visit(place in the part's array, place in the whole's) for each element.
  template <class Visit>
  void for_each_element(std::size_t part, Extent extent, const Visit& visit) const;
  [[nodiscard]] std::size_t first_level(const ColumnLayout& part) const;

  const ColumnLayout& whole_;
  LevelOrder order_;
  std::vector<ColumnLayout> parts_;
  std::vector<std::vector<std::size_t>> columns_;  ///< of each part
};

}  // namespace geokos::driver
