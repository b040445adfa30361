# What runs any operation. An outside project's module links it too.
geokos_add_library(c_engine src/arguments.cpp src/engine.cpp src/general_operations.cpp src/operands.cpp src/region.cpp)
target_link_libraries(geokos_c_engine PUBLIC geokos::core PRIVATE geokos::cf geokos_identity)
geokos_share_headers(geokos_c_engine)

# geokos::c_static shares the Kokkos of the program that it is linked into. Each scheme's folder adds its operations.
geokos_add_library(c_static src/api.cpp src/modules.cpp ${PROJECT_SOURCE_DIR}/app/operations.cpp)
target_link_libraries(geokos_c_static PRIVATE geokos::c_engine geokos_identity ${CMAKE_DL_LIBS})
target_compile_definitions(geokos_c_static PRIVATE GEOKOS_VERSION="${PROJECT_VERSION}")
geokos_share_headers(geokos_c_static)

if(NOT PROJECT_IS_TOP_LEVEL OR GEOKOS_PORTABLE OR GEOKOS_SANITIZE)
  add_library(geokos::c ALIAS geokos_c_static)
  return()
endif()

# The shared library hides a Kokkos of its own. In a build for a GPU it is the module that the other one loads.
if(geokos_gpu)
  add_library(geokos_c MODULE $<TARGET_OBJECTS:geokos_c_static>)
  set_target_properties(geokos_c PROPERTIES OUTPUT_NAME geokos-${geokos_gpu})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/module.map)
  add_library(geokos::c ALIAS geokos_c_static)
  install(TARGETS geokos_c LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
else()
  add_library(geokos_c SHARED $<TARGET_OBJECTS:geokos_c_static>)
  set_target_properties(geokos_c PROPERTIES OUTPUT_NAME geokos EXPORT_NAME c)
  if(NOT SKBUILD)  # a wheel holds no links
    set_target_properties(geokos_c PROPERTIES SOVERSION 1)
  endif()
  target_include_directories(geokos_c INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/geokos.map)
  add_library(geokos::c ALIAS geokos_c)
  install(TARGETS geokos_c EXPORT geokosTargets LIBRARY COMPONENT runtime)
endif()
target_link_libraries(geokos_c PRIVATE geokos_c_static Kokkos::kokkos $<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:geokos_cpu_check>>)
target_link_options(geokos_c PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(geokos_c PROPERTIES LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
