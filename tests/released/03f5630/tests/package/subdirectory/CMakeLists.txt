# A host with its own Kokkos, which builds one part of geokos from its sources.
cmake_minimum_required(VERSION 3.25)
project(geokos_host CXX)
find_package(Kokkos REQUIRED)
add_subdirectory(../../.. geokos EXCLUDE_FROM_ALL)
add_executable(one_column ../../../examples/one_column.cpp)
target_link_libraries(one_column PRIVATE geokos::zm)
