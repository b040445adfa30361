# Configures only if the site already has a Kokkos with the back end in BACKEND, and Kokkos Kernels.
cmake_minimum_required(VERSION 3.25)
project(geokos_probe CXX)
find_package(Kokkos 3.4 REQUIRED)
find_package(KokkosKernels REQUIRED)
if(NOT BACKEND IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "Kokkos at ${Kokkos_DIR} lacks ${BACKEND}")
endif()
