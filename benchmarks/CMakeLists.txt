find_package(OpenMP REQUIRED COMPONENTS CXX)

# The peers' libraries are opened at run time, so only their headers are needed here.
geokos_add_part(peers nvidia/energy.cpp tdma/lapack.cpp tdma/plain_thomas.cpp)
set_source_files_properties(tdma/plain_thomas.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
target_include_directories(geokos_peers PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(geokos_peers PUBLIC geokos::base PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# What `geokos bench` runs beside the peers.
geokos_add_part(contests gravity/contest.cpp machine_limits.cpp rtm/contest.cpp tdma/contest.cpp transport/contest.cpp)
target_include_directories(geokos_contests PRIVATE ${PROJECT_SOURCE_DIR}/driver/include ${PROJECT_SOURCE_DIR}/schemes/gravity)
target_link_libraries(geokos_contests PUBLIC geokos_peers
  PRIVATE geokos::fft geokos::gravity geokos::rtm geokos::tdma geokos::transport)
if(geokos_gpu STREQUAL cuda)
  target_sources(geokos_contests PRIVATE nvidia/peers.cpp)
else()
  target_sources(geokos_contests PRIVATE nvidia/absent.cpp)
endif()
geokos_share_headers(geokos_contests)

if(NOT geokos_gpu)
  add_executable(core_limits limits.cpp)
  target_link_libraries(core_limits PRIVATE geokos::core)
  geokos_set_options(core_limits)
  geokos_finish_program(core_limits)
endif()

if(GEOKOS_WITH_MPI)
  add_executable(tdma_cube tdma/cube.cpp)
  target_link_libraries(tdma_cube PRIVATE geokos::tdma_distributed)
  geokos_set_options(tdma_cube)
  geokos_finish_program(tdma_cube)
endif()

if(TARGET geokos::fortran)
  find_package(OpenMP REQUIRED COMPONENTS Fortran)
  add_executable(zm_chunks bindings/zm_chunks.f90)
  target_link_libraries(zm_chunks PRIVATE geokos::fortran OpenMP::OpenMP_Fortran)
  set_target_properties(zm_chunks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
