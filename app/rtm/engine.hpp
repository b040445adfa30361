#pragma once
// Runs the model on plain arrays. engine.cpp is the only part of the driver that includes Kokkos.

#include <memory>

#include "geokos/core/batch_plan.hpp"
#include "geokos/rtm/training.hpp"
#include "keys.hpp"

namespace geokos::app {

/// Where a batch's arrays lie in its two buffers, each in C order. The statuses come first in the output.
struct ProfilesLayout {
  struct Place {
    std::vector<std::size_t> extents;  ///< after the profile's
    std::size_t offset = 0;            ///< in bytes

    [[nodiscard]] std::size_t each() const {
      return extents.empty() ? 1 : extents[0] * (extents.size() > 1 ? extents[1] : 1);
    }
  };
  std::size_t levels;
  std::array<std::optional<Place>, rtm::input_count> inputs{};
  std::array<std::optional<Place>, output_count> outputs{};
  std::size_t input_bytes = 0, output_bytes = 0;

  /// Sets the offsets and the sizes.
  void make_room(std::size_t profiles);
  [[nodiscard]] bool has_jacobians() const;
};

class RtmEngine {
 public:
  static std::unique_ptr<RtmEngine> make(Backend backend, const rtm::Coefficients& coefficients,
                                         const rtm::Options& options);
  virtual ~RtmEngine() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes(const ProfilesLayout& layout, std::size_t profiles) const = 0;
  [[nodiscard]] virtual BatchTimes run(const ProfilesLayout& layout, const BatchPlan& batches) const = 0;
};

rtm::LineByLine run_line_by_line(Backend backend, const Launch& launch, std::span<const rtm::Passband> passbands,
                                 const rtm::Atmospheres& atmospheres, const rtm::Views& views);

rtm::Trained run_training(Backend backend, std::span<const rtm::Passband> passbands,
                          const rtm::TrainingOptions& options);
rtm::Trained run_training(Backend backend, const rtm::TrainingSet& set, const rtm::TrainingOptions& options);

}  // namespace geokos::app
