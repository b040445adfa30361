#pragma once

#include "geokos/core/shared_library.hpp"

namespace geokos::driver {

/// A GPU's energy counter, through NVML, which comes with NVIDIA's driver.
class EnergyMeter {
 public:
  /// For the GPU at this PCI address; with an empty one it is not available.
  explicit EnergyMeter(const std::string& pci_address);

  explicit operator bool() const { return device_ != nullptr; }
  /// Since the driver was loaded. It advances about every 0.1 s.
  [[nodiscard]] double joules() const;

 private:
  int (*read_)(void* device, unsigned long long* millijoules) = nullptr;
  void* device_ = nullptr;
};

}  // namespace geokos::driver
