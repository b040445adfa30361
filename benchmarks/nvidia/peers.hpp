#pragma once
// NVIDIA's libraries as peers. They are opened at run time. In a build without CUDA there are none.

#include "tdma/peers.hpp"

namespace geokos::driver {

/// cuSPARSE's solvers, or none if `library` is not installed.
std::vector<Peer> gpu_solver_peers(const PeerArrays& arrays, std::string& library);

/// Matrices in single precision, in the GPU's memory and in Fortran's order: for each layer, products = left right.
struct LayerProducts {
  const float *left, *right;
  float* products;  ///< of one layer; each overwrites the last
  int rows, inner, columns, layers;
};

/// Enqueues cuBLAS's sgemm for each layer on the default stream. Empty if `library` is not installed.
std::function<void()> gpu_product_peer(const LayerProducts& matrices, std::string& library);

/// Of the current GPU; empty without one.
std::string gpu_pci_address();

}  // namespace geokos::driver
