# geokos_add_schemes(NAME HEADER header... TYPES type...)
# Makes the command NAME, which is geokos with these schemes more, and the module libNAME.so for C, Fortran and Python.
# Against a geokos for a GPU they are NAME-cuda and libNAME-cuda.so, or likewise for hip and sycl. Both are installed.
# A program that calls geokos::run itself links NAME::schemes.
function(geokos_add_schemes name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADER;TYPES")
  if(NOT given_HEADER OR NOT given_TYPES OR given_UNPARSED_ARGUMENTS OR NOT TARGET geokos::schemes)
    message(FATAL_ERROR "Expected geokos_add_schemes(NAME HEADER header... TYPES type...), after "
      "find_package(geokos REQUIRED COMPONENTS driver).")
  endif()
  foreach(header ${given_HEADER})
    cmake_path(ABSOLUTE_PATH header)
    string(APPEND includes "#include \"${header}\"\n")
    file(SHA256 ${header} digest)
    string(SUBSTRING ${digest} 0 8 digest)
    string(APPEND digests ${digest})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  endforeach()
  list(JOIN given_TYPES ", " types)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_sources)
  file(CONFIGURE OUTPUT ${folder}/main.cpp CONTENT "${includes}#include <geokos/driver/own_scheme.hpp>
int main(int argc, char** argv) {
  return geokos::driver::run_program_with<${types}>(\"${name}\", \"${digests}\", \"${geokos_data_dir}\", argc, argv);\n}\n")
  file(CONFIGURE OUTPUT ${folder}/module.cpp CONTENT "${includes}#include <geokos/c/own_scheme.hpp>
const geokos::c::Engines* geokos_own_engines() { return geokos::c::module_engines<${types}>(\"${digests}\"); }\n")

  add_library(${name}_schemes INTERFACE)
  add_library(${name}::schemes ALIAS ${name}_schemes)
  target_link_libraries(${name}_schemes INTERFACE geokos::scheme)
  target_include_directories(${name}_schemes INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

  get_target_property(suffix geokos::scheme GEOKOS_SUFFIX)
  add_executable(${name} ${folder}/main.cpp)
  add_library(${name}_module MODULE ${folder}/module.cpp)
  target_link_libraries(${name} PRIVATE ${name}::schemes geokos::schemes)
  target_link_libraries(${name}_module PRIVATE ${name}::schemes geokos::c_engine)
  target_link_options(${name}_module PRIVATE LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.map)
  set_target_properties(${name} ${name}_module PROPERTIES OUTPUT_NAME ${name}${suffix} CXX_EXTENSIONS OFF)
  add_dependencies(${name} ${name}_module)  # so that a mistake in a scheme is reported once
  foreach(target ${name} ${name}_module)
    # The first error names the mistake. Those that follow from it, and the steps of the macros, would bury it.
    target_compile_options(${target} PRIVATE -Wfatal-errors $<$<CXX_COMPILER_ID:GNU>:-ftrack-macro-expansion=0>
      $<$<CXX_COMPILER_ID:GNU>:-ftemplate-backtrace-limit=2>)
    # With no build type CMake optimises nothing, and a scheme would be many times slower.
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  endforeach()
  install(TARGETS ${name} ${name}_module LIBRARY DESTINATION lib)
endfunction()
