# An outside project in Fortran alone.
cmake_minimum_required(VERSION 3.25)
project(geokos_user Fortran)
find_package(geokos 0.1 REQUIRED COMPONENTS fortran)
find_package(OpenMP REQUIRED)
add_compile_options(-std=f2018 -Wall -Wextra -Werror -fcheck=all -ffpe-trap=zero,overflow -ffree-line-length-120)
add_compile_options(-Wno-uninitialized -Wno-maybe-uninitialized)  # gfortran 12 doubts any assignment that allocates

add_library(raw_arrays OBJECT raw_arrays.f90)
target_link_libraries(raw_arrays PUBLIC geokos::fortran OpenMP::OpenMP_Fortran)
foreach(part zm tdma rtm gravity transport ccpp)
  add_executable(replay_${part} replay_${part}.f90)
  target_link_libraries(replay_${part} PRIVATE raw_arrays)
endforeach()

file(GLOB schemes ${GEOKOS_CCPP_DIR}/*.F90)
target_sources(replay_ccpp PRIVATE ccpp_kinds.f90 ${schemes})

find_package(MPI)
if(MPI_Fortran_FOUND)
  add_executable(replay_ranks replay_ranks.f90)
  target_link_libraries(replay_ranks PRIVATE raw_arrays MPI::MPI_Fortran)
endif()
