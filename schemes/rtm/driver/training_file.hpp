#pragma once

#include <filesystem>

#include "geokos/rtm/training.hpp"

namespace geokos::driver {

/// A user's line-by-line transmittances, with their profiles and channels.
rtm::TrainingSet read_training_set(const std::filesystem::path& path);

}  // namespace geokos::driver
