#pragma once
// Runs the model on plain arrays. engine.cpp is the only part of the driver that includes Kokkos.

#include <memory>

#include "geokos/rtm/training.hpp"
#include "keys.hpp"

namespace geokos::driver {

/// A batch of profiles. Each array is in C order, with the profile first.
struct ProfilesLayout : BatchLayout {
  std::size_t levels = 0;
  bool has_jacobians = false;
};

class RtmEngine {
 public:
  /// With the errors of a `retrieval`, each batch gets one.
  static std::unique_ptr<RtmEngine> make(Backend backend, const rtm::Coefficients& coefficients,
                                         const rtm::Options& options,
                                         const std::optional<rtm::BackgroundErrors>& retrieval);
  virtual ~RtmEngine() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes(const ProfilesLayout& layout, std::size_t profiles) const = 0;
  [[nodiscard]] virtual BatchTimes run(const ProfilesLayout& layout, const BatchPlan& batches) const = 0;
};

rtm::LineByLine run_line_by_line(Backend backend, const Launch& launch, std::span<const rtm::Passband> passbands,
                                 const rtm::Atmospheres& atmospheres, const rtm::Views& views);

rtm::Trained run_training(Backend backend, std::span<const rtm::Passband> passbands,
                          const rtm::TrainingOptions& options);
rtm::Trained run_training(Backend backend, const rtm::TrainingSet& set, const rtm::TrainingOptions& options);

}  // namespace geokos::driver
