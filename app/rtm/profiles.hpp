#pragma once
// Where the profiles come from: a file, or the built-in case.

#include <memory>

#include "geokos/core/batch_plan.hpp"
#include "geokos/io/dataset.hpp"
#include "geokos/io/units.hpp"
#include "keys.hpp"

namespace geokos::app {

/// Generated profiles: a few hundred different ones, repeated.
std::shared_ptr<const io::Source> atmospheres_case(std::size_t profiles);

/// The source's `channel`, as positions from 0; nothing if it has none.
std::optional<std::vector<std::size_t>> stored_channels(const io::Source& source, std::size_t available);

/// The temperature's last axis is the levels, and those before it count the profiles, in C order.
class ProfileInput {
 public:
  /// `channels` are the run's, as positions among the `available` ones.
  ProfileInput(std::shared_ptr<const io::Source> source, const RtmSettings& settings,
               const std::vector<std::size_t>& channels, std::size_t available);

  [[nodiscard]] const io::Source& source() const { return *source_; }
  [[nodiscard]] std::size_t profiles() const { return io::element_count(item_shape_); }
  [[nodiscard]] const std::vector<io::Dimension>& item_dimensions() const { return items_; }
  [[nodiscard]] const io::Dimension& level_dimension() const { return level_; }
  [[nodiscard]] LevelOrder level_order() const { return order_; }
  /// The values that a profile has of an input; 0 if it is left out.
  [[nodiscard]] std::size_t width(rtm::Input input) const;

  /// In SI, as (profile, width) in C order.
  void read(rtm::Input input, ItemRange profiles, double* values) const;

 private:
  struct Stored {
    const io::Variable* variable = nullptr;
    std::optional<double> constant;
    io::Conversion to_si;
    bool has_items = false, has_own_axis = false;
  };

  void open(rtm::Input input, const RtmSettings& settings);
  void find_axes(rtm::Input input, Stored& stored) const;
  void find_emissivity_columns(const std::vector<std::size_t>& channels, std::size_t available);
  void find_level_order();
  [[nodiscard]] const Stored& operator[](rtm::Input input) const { return stored_.at(static_cast<std::size_t>(input)); }

  std::shared_ptr<const io::Source> source_;
  std::vector<io::Dimension> items_;
  io::Shape item_shape_;
  io::Dimension level_;
  std::array<Stored, rtm::input_count> stored_;
  std::vector<std::size_t> emissivity_columns_;
  LevelOrder order_ = LevelOrder::top_first;
};

}  // namespace geokos::app
