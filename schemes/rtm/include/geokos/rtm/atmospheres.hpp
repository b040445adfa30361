#pragma once
// Generated atmospheres, for training and for trials.

#include <cstdint>
#include <span>
#include <vector>

namespace geokos::rtm {

/// Each array is (profile, level), from the top.
struct Atmospheres {
  std::size_t levels = 0;
  std::vector<double> pressure{}, temperature{};     ///< [Pa], [K]
  std::vector<double> specific_humidity{}, ozone{};  ///< [kg kg-1]; there may be no ozone

  [[nodiscard]] std::size_t count() const { return levels == 0 ? 0 : temperature.size() / levels; }
};

/// [Pa] 101 levels from 0.005 to 1100 hPa.
std::vector<double> training_levels();

/// Random mixtures of the six AFGL atmospheres, much perturbed, all on the training levels. A seed gives the same
/// ones everywhere.
Atmospheres training_atmospheres(std::size_t count, std::uint64_t seed);

/// The same kind, each on 101 levels of its own that end at a surface between 700 and 1050 hPa.
Atmospheres terrain_following_atmospheres(std::size_t count, std::uint64_t seed);

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  double uniform(double low, double high) {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return low + (high - low) * 0x1p-53 * static_cast<double>((z ^ (z >> 31)) >> 11);
  }

 private:
  std::uint64_t state_;
};

}  // namespace geokos::rtm
