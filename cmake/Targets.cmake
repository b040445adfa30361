# Options are set per target; nothing here touches a host project's flags.

if(GEOKOS_PORTABLE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(cpu_flag -march=x86-64-v3)
  # -fopenmp takes the first libgomp on the link path, so offer it a folder that holds only the static one.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.a
    OUTPUT_VARIABLE static_gomp OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(COPY ${static_gomp} DESTINATION ${PROJECT_BINARY_DIR}/static)
  set(OpenMP_gomp_LIBRARY ${static_gomp} CACHE FILEPATH "")
  if(TARGET CUDA::cudart)  # Kokkos names the shared one
    get_target_property(shared_cudart CUDA::cudart IMPORTED_LOCATION)
    cmake_path(REPLACE_FILENAME shared_cudart libcudart_static.a OUTPUT_VARIABLE static_cudart)
    set_target_properties(CUDA::cudart PROPERTIES IMPORTED_LOCATION ${static_cudart})
  endif()
elseif(GEOKOS_CPU AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ppc64" AND GEOKOS_CPU STREQUAL native)
  set(cpu_flag -mcpu=native)
elseif(GEOKOS_CPU)
  set(cpu_flag -march=${GEOKOS_CPU})
endif()

# The flags that keep the bits: no contraction but explicit fused multiply-adds, and no fast-math from the host's flags.
set(exact_flags ${cpu_flag} -fno-fast-math -ffp-contract=off -fno-math-errno -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND exact_flags -fno-tree-ter)  # expression replacement undoes the interleaving of a pack's registers
elseif(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  # Grids and cases are set up with the C library's sine and logarithm. Intel's own round differently.
  list(APPEND exact_flags -no-intel-lib)
  set(exact_link_flags -no-intel-lib=libimf)
endif()
if(geokos_gpu STREQUAL sycl AND CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  # Division and roots in single precision are otherwise approximate on the device.
  set(exact_device_flags -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)
  set(device_link_flags ${exact_device_flags})
elseif(geokos_gpu STREQUAL cuda AND NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # With the lines, the simulator and compute-sanitizer say where a fault is. The code stays the same.
  set(exact_device_flags --fmad=false -lineinfo)
endif()

function(geokos_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${GEOKOS_WARNINGS_ARE_ERRORS})
  set(uses_kokkos $<IN_LIST:KOKKOS_DEPENDENCE,$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>>)
  # g++ 12 imagines overlaps in std::string.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-braces $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    ${exact_flags} "$<${uses_kokkos}:${exact_device_flags}>")
  target_link_options(${target} PRIVATE ${exact_link_flags} PUBLIC ${device_link_flags})
  if(GEOKOS_SANITIZE)
    target_compile_definitions(${target} PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK _GLIBCXX_ASSERTIONS)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# geokos::NAME, the same in the tree and installed. Its public headers are those in ./include.
function(geokos_add_library name)
  add_library(geokos_${name} STATIC ${ARGN})
  add_library(geokos::${name} ALIAS geokos_${name})
  set_target_properties(geokos_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(geokos_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  geokos_set_options(geokos_${name})
  install(TARGETS geokos_${name} EXPORT geokosTargets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# A library without headers of its own, which the installed package has because others link it.
function(geokos_add_part name)
  add_library(geokos_${name} STATIC ${ARGN})
  set_target_properties(geokos_${name} PROPERTIES EXPORT_NAME ${name})
  geokos_set_options(geokos_${name})
  install(TARGETS geokos_${name} EXPORT geokosTargets)
endfunction()

# Parses the headers of a KIND, `standard` or `kokkos`, once for all targets. The builds that join their files need not.
function(geokos_reuse_parsed_headers target kind)
  if(GEOKOS_FEW_UNITS OR GEOKOS_SANITIZE OR geokos_gpu OR NOT PROJECT_IS_TOP_LEVEL OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    return()
  endif()
  set(parsed geokos_${kind}_headers)
  if(NOT TARGET ${parsed})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${parsed} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    geokos_set_options(${parsed})
    target_precompile_headers(${parsed} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
      <numeric> <optional> <span> <sstream> <vector>)
    if(kind STREQUAL kokkos)
      target_link_libraries(${parsed} PRIVATE Kokkos::kokkos)
      target_precompile_headers(${parsed} PRIVATE <Kokkos_Core.hpp>)
    endif()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${parsed})
  target_compile_options(${target} PRIVATE --param=ggc-min-heapsize=600000)  # in kB; g++ would collect garbage at 128 MB
  # A file with other flags parses the headers itself, which is only slower.
  set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
endfunction()

# geokos_add_unit(TARGET NAME [IN folder] [HOT file...] [COLD file...] [UNOPTIMISED file...])
# Compiles each list as one file, so that headers are read and templates compiled once. Names in unnamed namespaces must
# therefore differ. HOT code loops over data, and is fully optimised. COLD code runs a few times, and gets -O1.
# UNOPTIMISED is for cold code whose libraries' templates take long to optimise.
function(geokos_add_unit target name)
  cmake_parse_arguments(PARSE_ARGV 2 unit "" IN "HOT;COLD;UNOPTIMISED")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  if(CMAKE_CXX_FLAGS_${build_type} MATCHES "-O[23]")
    set(level_COLD -O1)
  endif()
  set(level_UNOPTIMISED -O0)
  geokos_reuse_parsed_headers(${target} standard)
  foreach(kind HOT COLD UNOPTIMISED)
    if(NOT unit_${kind})
      continue()
    endif()
    set(lines "")
    foreach(file ${unit_${kind}})
      cmake_path(APPEND CMAKE_CURRENT_SOURCE_DIR ${unit_IN} ${file} OUTPUT_VARIABLE path)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(APPEND lines "#include \"${path}\"\n")
    endforeach()
    string(TOLOWER ${name}_${kind} stem)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/units/${stem}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${lines}")
    target_sources(${target} PRIVATE ${unit})
    # g++ takes each file for a header, whose types should not be in an unnamed namespace.
    set_property(SOURCE ${unit} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS ${level_${kind}} $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    set_property(SOURCE ${unit} TARGET_DIRECTORY ${target} PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
    if(kind STREQUAL UNOPTIMISED)
      set_property(SOURCE ${unit} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(geokos_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # g++ then takes each file for a header, whose types should not be in an unnamed namespace.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# geokos_share_headers(TARGET [APART file...])
# Compiles a library that includes Kokkos as one file. The files APART hold its hottest kernels, and each keeps its own
# inlining budget, except in the builds where Kokkos's headers take longest.
function(geokos_share_headers target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" APART)
  geokos_compile_as_one(${target})
  geokos_reuse_parsed_headers(${target} kokkos)
  if(NOT (GEOKOS_FEW_UNITS OR GEOKOS_SANITIZE OR geokos_gpu))
    set_property(SOURCE ${given_APART} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

function(geokos_finish_program target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:geokos_cpu_check>)
  if(GEOKOS_PORTABLE)
    target_link_directories(${target} BEFORE PRIVATE ${PROJECT_BINARY_DIR}/static)
  endif()
endfunction()
