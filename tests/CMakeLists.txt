find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# The kernels come optimised from their libraries; the tests around them need only compile quickly.
string(REPLACE -O3 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

function(geokos_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock)
  geokos_set_options(${name})
  geokos_finish_program(${name})
endfunction()

# Kernel tests need no files, MPI or network, so they also go into the GPU bundle.
function(geokos_add_kernel_tests name)
  geokos_add_test_program(${name} ${ARGN})
  target_sources(${name} PRIVATE support/main.cpp)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS kernels SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
  add_dependencies(kernel_tests ${name})
endfunction()
add_custom_target(kernel_tests)

geokos_add_kernel_tests(core_tests SOURCES core/math_test.cpp core/memory_test.cpp LIBRARIES geokos::core)

add_library(heap_counter OBJECT support/heap_counter.cpp)
geokos_set_options(heap_counter)
geokos_add_kernel_tests(zm_tests
  SOURCES support/recorder.cpp zm/arrays.cpp zm/bad_input_test.cpp zm/embedding_test.cpp zm/harness.cpp
          zm/invariance_test.cpp zm/physics_test.cpp zm/thermodynamics_test.cpp
  LIBRARIES geokos::zm geokos_inputs heap_counter Threads::Threads)
target_include_directories(zm_tests PRIVATE ${PROJECT_SOURCE_DIR}/schemes/zm/src)
if(Kokkos_VERSION VERSION_LESS 3.5)
  target_link_options(zm_tests PRIVATE -Wl,--wrap=_ZN6Kokkos5fenceEv)
endif()

if("CUDA" IN_LIST Kokkos_DEVICES)
  return()  # the rest launches no kernel, or needs a program that starts without a GPU
endif()

geokos_add_test_program(io_tests SOURCES io/io_test.cpp LIBRARIES geokos::io GTest::gtest_main)
add_test(NAME io_tests COMMAND io_tests)

geokos_add_test_program(ranks_tests SOURCES core/ranks_test.cpp LIBRARIES geokos::ranks)
add_test(NAME ranks_tests COMMAND ranks_tests)
if(GEOKOS_WITH_MPI)
  # Lets Open MPI put 4 ranks on fewer cores, and run in a container.
  set(mpi_environment OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  foreach(ranks 1 2 3 4)
    add_test(NAME ranks_tests_on_${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:ranks_tests> ${ranks})
    set_tests_properties(ranks_tests_on_${ranks} PROPERTIES ENVIRONMENT "${mpi_environment}")
  endforeach()
endif()

add_executable(one_column ../examples/one_column.cpp)
target_link_libraries(one_column PRIVATE geokos::zm)
geokos_set_options(one_column)
add_test(NAME example_one_column COMMAND one_column)

set(package ${CMAKE_CURRENT_BINARY_DIR}/package)
add_test(NAME package_install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${package}/prefix)
add_test(NAME package_use COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/package ${package}/build
  --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${package}/prefix --test-command one_column)
set_tests_properties(package_install PROPERTIES FIXTURES_SETUP package)
set_tests_properties(package_use PROPERTIES FIXTURES_REQUIRED package)

if(GEOKOS_WITH_NETCDF)
  set(GEOKOS_PYTEST ${geokos_cache}/python/bin/pytest CACHE FILEPATH "A pytest with the packages of requirements-dev.txt")
  add_test(NAME command_tests COMMAND ${GEOKOS_PYTEST} -q -rs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(command_tests PROPERTIES ENVIRONMENT
    "GEOKOS_COMMAND=$<TARGET_FILE:geokos_command>;GEOKOS_MPIEXEC=$<$<BOOL:${GEOKOS_WITH_MPI}>:${MPIEXEC_EXECUTABLE}>")
endif()
