# geokos::identity is the version and a digest of the sources. The builds for the CPU and for a GPU must have the same.

if(CMAKE_SCRIPT_MODE_FILE)
  include(${LIST})
  set(digests "")
  foreach(source ${sources})
    file(SHA256 ${source} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING ${digest} 0 8 digest)
  file(WRITE ${OUTPUT} "namespace geokos {\nextern const char* const identity;\n"
    "const char* const identity = \"${VERSION} (sources ${digest})\";\n}  // namespace geokos\n")
  return()
endif()

set(patterns "")
foreach(folder app atmosphere bindings/c core driver io schemes solvers)
  list(APPEND patterns ${folder}/*.cpp ${folder}/*.h ${folder}/*.hpp ${folder}/*.dat)
endforeach()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
set(folder ${PROJECT_BINARY_DIR}/identity)
file(CONFIGURE OUTPUT ${folder}/sources.cmake CONTENT "set(sources [[${sources}]])\n")
add_custom_command(OUTPUT ${folder}/identity.cpp DEPENDS ${sources} ${folder}/sources.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DLIST=${folder}/sources.cmake -DOUTPUT=${folder}/identity.cpp -DVERSION=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_LIST_FILE})
add_library(geokos_identity STATIC ${folder}/identity.cpp)
set_target_properties(geokos_identity PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME identity)
install(TARGETS geokos_identity EXPORT geokosTargets)
