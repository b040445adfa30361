# An outside project without a C++ compiler or Kokkos.
cmake_minimum_required(VERSION 3.25)
project(geokos_user C)
find_package(geokos 0.1 REQUIRED COMPONENTS c)
add_executable(replay replay.c)
target_link_libraries(replay PRIVATE geokos::c)
set_target_properties(replay PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(replay PRIVATE -Wall -Wextra -Wpedantic -Wcast-qual -Werror)
