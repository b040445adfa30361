#include "energy.hpp"

namespace geokos::driver {

// The toolkit may lack nvml.h. These functions return 0 on success.
EnergyMeter::EnergyMeter(const std::string& pci_address) {
  if (pci_address.empty()) return;
  const SharedLibrary nvml{"libnvidia-ml.so.1"};
  if (!nvml || nvml.function<int()>("nvmlInit_v2")() != 0) return;
  read_ = nvml.function<int(void*, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption");
  void* device = nullptr;
  unsigned long long millijoules = 0;
  const auto find = nvml.function<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  if (find(pci_address.c_str(), &device) == 0 && read_(device, &millijoules) == 0) device_ = device;
}

double EnergyMeter::joules() const {
  unsigned long long millijoules = 0;
  if (read_(device_, &millijoules) != 0) fail_machine("NVML failed to read the GPU's energy");
  return 1e-3 * static_cast<double>(millijoules);
}

}  // namespace geokos::driver
