# An outside project: the example, a scheme that uses all other parts of a table, and hosts in C, C++ and Fortran.
cmake_minimum_required(VERSION 3.25)
project(own_scheme_tests C CXX Fortran)
find_package(geokos REQUIRED COMPONENTS c driver fortran)
add_subdirectory(../../examples/own_scheme example)
geokos_add_schemes(probes HEADER probe.hpp TYPES Probe Burden)

add_executable(from_c ../package/c/replay.c)
target_link_libraries(from_c PRIVATE geokos::c)
add_executable(from_cpp host.cpp)
target_link_libraries(from_cpp PRIVATE my_physics::schemes)
add_executable(from_fortran host.f90)
target_link_libraries(from_fortran PRIVATE geokos::fortran)
