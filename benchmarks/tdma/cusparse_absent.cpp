#include "peers.hpp"

namespace geokos::app {

std::vector<Peer> cusparse_peers(const PeerArrays& /*arrays*/, std::string& /*library*/) { return {}; }
std::string gpu_pci_address() { return ""; }

}  // namespace geokos::app
