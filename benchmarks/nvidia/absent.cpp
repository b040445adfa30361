#include "peers.hpp"

namespace geokos::driver {

std::vector<Peer> gpu_solver_peers(const PeerArrays& /*arrays*/, std::string& library) {
  library = "a library of solvers for this back end";
  return {};
}

std::function<void()> gpu_product_peer(const LayerProducts& /*matrices*/, std::string& library) {
  library = "a BLAS for this back end";
  return {};
}

std::string gpu_pci_address() { return ""; }

}  // namespace geokos::driver
