find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# The kernels come optimised from their libraries; the tests around them need only compile quickly.
set(test_level -Og)
if(geokos_gpu STREQUAL cuda)
  set(test_level -O0)  # nvcc takes only numbers, and optimises the device's code at any of them
endif()
# Any level is replaced, so that CI's unoptimised CUDA build gives the tests the flags that a user's does.
string(REGEX REPLACE "-O[0-3]" ${test_level} CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

function(geokos_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock)
  geokos_set_options(${name})
  geokos_finish_program(${name})
  geokos_compile_as_one(${name})
endfunction()

# Kernel tests need no files, MPI or network, so they also go into the GPU bundle.
function(geokos_add_kernel_tests name)
  geokos_add_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  geokos_reuse_parsed_headers(${name} kokkos)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS kernels SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
  add_dependencies(kernel_tests ${name})
endfunction()
add_custom_target(kernel_tests)

# The test NAME_on_N runs a command on N ranks.
function(geokos_add_mpi_tests name counts)
  foreach(ranks ${counts})
    add_test(NAME ${name}_on_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
    # Lets Open MPI put 4 ranks on fewer cores, and run in a container. It leaks, and binds threads to one core.
    set(environment OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_hwloc_base_binding_policy=none
      ASAN_OPTIONS=detect_leaks=0 OMP_WAIT_POLICY=passive OMP_NUM_THREADS=1 OMP_PROC_BIND=false
      GEOKOS_TEST_THREADS=2 GEOKOS_TEST_RANKS=${ranks})
    set_tests_properties(${name}_on_${ranks} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# The program NAME from examples/, and NAME_RELEASE from each release whose copy differs.
function(geokos_build_example file)
  cmake_path(GET file STEM name)
  file(GLOB copies CONFIGURE_DEPENDS released/*/examples/${file})
  set(current ${PROJECT_SOURCE_DIR}/examples/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${current})
  file(SHA256 ${current} current_digest)
  foreach(source ${current} ${copies})
    file(SHA256 ${source} digest)
    set(program ${name})
    if(source MATCHES "/released/([^/]+)/examples/[^/]+$")
      if(digest STREQUAL current_digest)
        continue()
      endif()
      set(program ${name}_${CMAKE_MATCH_1})
    endif()
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE ${ARGN})
    if(file MATCHES "cpp$")
      geokos_set_options(${program})
    endif()
  endforeach()
endfunction()

function(geokos_add_example file)
  geokos_build_example(${ARGV})
  cmake_path(GET file STEM name)
  add_test(NAME example_${name} COMMAND ${name})
endfunction()

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC geokos::ranks)
geokos_set_options(test_main)

add_library(heap_counter OBJECT support/heap_counter.cpp)
geokos_set_options(heap_counter)
add_library(recorder OBJECT support/recorder.cpp)
target_link_libraries(recorder PUBLIC geokos::core GTest::gtest Threads::Threads)
geokos_set_options(recorder)
if(Kokkos_VERSION VERSION_LESS 3.5)
  target_link_options(recorder INTERFACE -Wl,--wrap=_ZN6Kokkos5fenceEv)
endif()

geokos_add_kernel_tests(core_tests SOURCES core/compensated_sum_test.cpp core/math_test.cpp core/memory_test.cpp
  core/ranks_test.cpp core/ratio_math_test.cpp LIBRARIES geokos::core)

# The flags that a host's build might leave in place of ours.
if(NOT GEOKOS_SANITIZE AND NOT geokos_gpu MATCHES "hip|sycl")
  add_executable(contracted core/contracted.cpp ../core/src/contraction.cpp)
  target_link_libraries(contracted PRIVATE geokos::core)
  target_compile_options(contracted PRIVATE ${cpu_flag} -O2 -ffp-contract=fast)
  add_test(NAME contraction_is_noticed COMMAND contracted)
  set_tests_properties(contraction_is_noticed PROPERTIES LABELS kernels SKIP_RETURN_CODE 77
    PASS_REGULAR_EXPRESSION "contracted a . b . c on the CPU$<$<BOOL:${geokos_gpu}>: and the GPU>,")
endif()

geokos_add_kernel_tests(zm_tests
  SOURCES zm/arrays.cpp zm/bad_input_test.cpp zm/embedding_test.cpp zm/harness.cpp zm/invariance_test.cpp
          zm/physics_test.cpp zm/thermodynamics_test.cpp
  LIBRARIES geokos::zm geokos::atmosphere heap_counter recorder)
target_include_directories(zm_tests PRIVATE ${PROJECT_SOURCE_DIR}/schemes/zm/src)

geokos_add_kernel_tests(gravity_tests SOURCES gravity/fields_test.cpp gravity/inversion_test.cpp gravity/operator_test.cpp
  gravity/relief_test.cpp
  LIBRARIES geokos::gravity_inversion geokos::fft heap_counter recorder)

geokos_add_kernel_tests(rtm_tests
  SOURCES rtm/derivatives_test.cpp rtm/harness.cpp rtm/invariance_test.cpp rtm/physics_test.cpp rtm/reader_test.cpp
          rtm/retrieval_test.cpp
  LIBRARIES geokos::rtm heap_counter recorder)
target_include_directories(rtm_tests PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks ${PROJECT_SOURCE_DIR}/schemes/rtm/src)
add_test(NAME rtm_tests_in_teams_of_8 COMMAND rtm_tests --gtest_filter=Rtm*/OpenMP_gpu.*Adjoint*:Rtm*/OpenMP_gpu.ABad*:Rtm*/OpenMP_gpu.Each*)
set_tests_properties(rtm_tests_in_teams_of_8 PROPERTIES LABELS kernels SKIP_RETURN_CODE 77
  ENVIRONMENT "OMP_WAIT_POLICY=passive;GEOKOS_TEST_THREADS=8")

geokos_add_kernel_tests(transport_tests
  SOURCES transport/distributed_test.cpp transport/moments_test.cpp transport/transport_test.cpp
  LIBRARIES geokos::transport_convection geokos::transport_distributed heap_counter recorder)

add_executable(past_finalize core/past_finalize.cpp)
target_link_libraries(past_finalize PRIVATE geokos::transport_convection)
geokos_set_options(past_finalize)
add_test(NAME objects_outlive_kokkos COMMAND past_finalize)
set_tests_properties(objects_outlive_kokkos PROPERTIES SKIP_RETURN_CODE 77)

geokos_add_kernel_tests(tdma_tests
  SOURCES tdma/cases.cpp tdma/distributed_test.cpp tdma/embedding_test.cpp tdma/harness.cpp tdma/properties_test.cpp
          tdma/pressure_test.cpp tdma/wider_test.cpp
  LIBRARIES geokos::tdma_distributed heap_counter recorder)
if(GEOKOS_WITH_NETCDF)
  target_sources(tdma_tests PRIVATE tdma/reference_test.cpp)
  target_sources(rtm_tests PRIVATE rtm/absorption_test.cpp)
  foreach(target rtm_tests tdma_tests)
    target_compile_definitions(${target} PRIVATE GEOKOS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${target} PRIVATE geokos::io)
  endforeach()
endif()
# Teams as large as a warp show a missing barrier.
add_test(NAME tdma_tests_in_teams_of_32 COMMAND tdma_tests --gtest_filter=Tdma/OpenMP_gpu.*Bits*)
set_tests_properties(tdma_tests_in_teams_of_32 PROPERTIES LABELS kernels SKIP_RETURN_CODE 77
  ENVIRONMENT "OMP_WAIT_POLICY=passive;GEOKOS_TEST_THREADS=32")

if(GEOKOS_WITH_MPI)
  target_sources(tdma_tests PRIVATE tdma/traffic_test.cpp)
  target_link_libraries(tdma_tests PRIVATE MPI::MPI_CXX)
  geokos_add_mpi_tests(ranks_tests "1;2;3;4" $<TARGET_FILE:core_tests> --gtest_filter=Ranks.*)
  geokos_add_mpi_tests(tdma_tests "1;2;3;4" $<TARGET_FILE:tdma_tests> --gtest_filter=TdmaRanks* --gtest_brief=1)
  geokos_add_mpi_tests(transport_tests "2;4;7" $<TARGET_FILE:transport_tests> --gtest_filter=TransportRanks* --gtest_brief=1)
  set_tests_properties(tdma_tests_on_3 transport_tests_on_2 PROPERTIES LABELS kernels RESOURCE_LOCK cores)

  geokos_build_example(heat_adi.cpp geokos::tdma_distributed MPI::MPI_CXX)
  geokos_finish_program(heat_adi)
  geokos_add_mpi_tests(example_heat_adi "1;4;8" $<TARGET_FILE:heat_adi>)
  if(GEOKOS_WITH_FFTW AND NOT geokos_gpu)
    geokos_build_example(channel_pressure.cpp geokos::fft geokos::tdma_distributed MPI::MPI_CXX)
    geokos_finish_program(channel_pressure)
    geokos_add_mpi_tests(example_channel_pressure "1;2;5" $<TARGET_FILE:channel_pressure>)
  endif()
  geokos_add_mpi_tests(tdma_cube "1;2" $<TARGET_FILE:tdma_cube> 37)
endif()

if(TARGET geokos_c_static)
  geokos_add_kernel_tests(c_tests SOURCES bindings/c_test.cpp LIBRARIES geokos::c_static heap_counter recorder)
endif()
geokos_add_example(host_model.cpp geokos::rtm geokos::tdma geokos::transport geokos::zm)

if(geokos_gpu)
  return()  # the rest launches no kernel, or needs a program that starts without a GPU
endif()

geokos_add_test_program(io_tests SOURCES io/io_test.cpp LIBRARIES geokos::io GTest::gtest_main)
add_test(NAME io_tests COMMAND io_tests)

geokos_add_example(one_column.cpp geokos::zm)
geokos_add_example(one_profile.cpp geokos::rtm)
geokos_add_example(buried_prism.cpp geokos::gravity)
set_tests_properties(example_buried_prism PROPERTIES PASS_REGULAR_EXPRESSION "0 m: 0.6294 mGal, 56.52 Eotvos")  # Harmonica's
if(TARGET geokos::c)
  geokos_add_example(rods.c geokos::c m)
endif()
if(TARGET geokos::fortran)
  find_package(OpenMP REQUIRED COMPONENTS Fortran)
  geokos_add_example(single_column.f90 geokos::fortran OpenMP::OpenMP_Fortran)
  add_executable(on_gpu gpu/on_gpu.f90)  # for tests/gpu
  target_link_libraries(on_gpu PRIVATE geokos::fortran)
endif()

# These are built as outside projects, or in other configurations; here the linter learns their flags.
add_library(outside_sources OBJECT EXCLUDE_FROM_ALL fuzz/parsers.cpp own_scheme/host.cpp package/c/replay.c
  package/cpp/replay.cpp ../io/src/grib_absent.cpp ../io/src/netcdf_absent.cpp)
target_include_directories(outside_sources PRIVATE .. ../examples/own_scheme)
target_link_libraries(outside_sources PRIVATE geokos::driver geokos::rtm_model geokos::transport_model geokos::zm $<TARGET_NAME_IF_EXISTS:geokos_c>)

if(GEOKOS_WITH_NETCDF)
  add_library(faults MODULE support/faults.c)
  set_target_properties(faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:geokos_command>)
  set(GEOKOS_PYTEST ${geokos_cache}/python/bin/pytest CACHE FILEPATH "A pytest with the packages of requirements-dev.txt")
  set(environment GEOKOS_COMMAND=$<TARGET_FILE:geokos_command> GEOKOS_BUILD=${PROJECT_BINARY_DIR}
    OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
    GEOKOS_MPIEXEC=$<$<BOOL:${GEOKOS_WITH_MPI}>:${MPIEXEC_EXECUTABLE}>)
  add_test(NAME command_tests COMMAND ${GEOKOS_PYTEST} -q -rs -n auto --dist loadfile tests/command WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(command_tests PROPERTIES RUN_SERIAL ON ENVIRONMENT "${environment}")
  if(GEOKOS_BUILD_PYTHON AND GEOKOS_BUILD_FORTRAN)
    add_test(NAME binding_tests COMMAND ${GEOKOS_PYTEST} -q -rs -n auto --dist loadfile tests/bindings WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(binding_tests PROPERTIES RUN_SERIAL ON
      ENVIRONMENT "${environment};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endif()
endif()
