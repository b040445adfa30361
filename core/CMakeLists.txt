# What configuration and file code need. It includes no Kokkos, so nvcc never sees its users.
geokos_add_library(base src/backend.cpp src/error.cpp src/status.cpp)

if(geokos_gpu MATCHES "cuda|hip")
  set(vendor cuda_or_hip)
elseif(geokos_gpu)
  set(vendor ${geokos_gpu})
else()
  set(vendor none)
endif()
geokos_add_library(core src/contraction.cpp src/field.cpp src/gpu/${vendor}.cpp src/guest.cpp src/runtime.cpp
  src/simulator.cpp src/start.cpp src/workspace.cpp)
# A test replaces this object by one that is compiled wrongly.
set_property(SOURCE src/contraction.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(geokos_core PUBLIC geokos::base Kokkos::kokkos PRIVATE ${CMAKE_DL_LIBS})
geokos_compile_as_one(geokos_core)

geokos_add_library(fft src/fft.cpp)
target_link_libraries(geokos_fft PUBLIC geokos::core PRIVATE ${CMAKE_DL_LIBS})
geokos_reuse_parsed_headers(geokos_fft kokkos)
if(GEOKOS_WITH_FFTW)
  target_compile_definitions(geokos_fft PRIVATE GEOKOS_WITH_FFTW)
  target_include_directories(geokos_fft SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(geokos_fft PRIVATE ${FFTW_LIBRARY})
endif()

geokos_add_library(ranks src/ranks.cpp)
target_link_libraries(geokos_ranks PUBLIC geokos::base)
if(GEOKOS_WITH_MPI)
  target_compile_definitions(geokos_ranks PRIVATE GEOKOS_WITH_MPI)
  target_link_libraries(geokos_ranks PRIVATE MPI::MPI_CXX)
endif()

if(cpu_flag STREQUAL -march=x86-64-v3)
  add_library(geokos_cpu_check OBJECT src/cpu_check.cpp)
  set_target_properties(geokos_cpu_check PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

# For an outside project's kernels: core, with the flags that keep the bits. Without a build type they are optimised.
add_library(geokos_scheme INTERFACE)
add_library(geokos::scheme ALIAS geokos_scheme)
target_link_libraries(geokos_scheme INTERFACE geokos::core)
target_compile_options(geokos_scheme INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${exact_flags};${exact_device_flags};$<$<CONFIG:>:-O3>>")
target_compile_definitions(geokos_scheme INTERFACE GEOKOS_CHECK_INDICES)  # else a wrong level spoils other results
target_link_options(geokos_scheme INTERFACE ${exact_link_flags})
set_target_properties(geokos_scheme PROPERTIES EXPORT_NAME scheme GEOKOS_SUFFIX "${gpu_suffix}" EXPORT_PROPERTIES GEOKOS_SUFFIX)
install(TARGETS geokos_scheme EXPORT geokosTargets)
