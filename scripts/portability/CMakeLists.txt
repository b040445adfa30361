# Builds geokos against a Kokkos that is only unpacked, and whose own CMake files would look for it in /usr.
cmake_minimum_required(VERSION 3.25)
project(geokos_with_unpacked_kokkos C CXX)

add_library(Kokkos::kokkos INTERFACE IMPORTED)
separate_arguments(KOKKOS_FLAGS)
set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${KOKKOS_HEADERS}"
  INTERFACE_COMPILE_DEFINITIONS KOKKOS_DEPENDENCE INTERFACE_COMPILE_OPTIONS "${KOKKOS_FLAGS}"
  INTERFACE_LINK_LIBRARIES "${KOKKOS_LIBRARIES}")
if(KOKKOS_KERNELS_HEADERS)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_include_directories(Kokkos::kokkoskernels INTERFACE ${KOKKOS_KERNELS_HEADERS})
else()
  set(CMAKE_DISABLE_FIND_PACKAGE_KokkosKernels ON)
endif()

add_subdirectory(../.. geokos)
