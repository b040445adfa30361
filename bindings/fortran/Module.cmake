# Defines geokos::fortran, in the source tree and for find_package alike.
set(geokos_modules geokos geokos_calls geokos_contexts geokos_gravity geokos_library geokos_lists geokos_rtm
  geokos_tdma geokos_transport geokos_zm)
list(TRANSFORM geokos_modules REPLACE ".+" ${CMAKE_CURRENT_LIST_DIR}/\\0.f90)
add_library(geokos_fortran STATIC EXCLUDE_FROM_ALL ${geokos_modules})
add_library(geokos::fortran ALIAS geokos_fortran)
set_target_properties(geokos_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
  Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/geokos_modules)
target_include_directories(geokos_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/geokos_modules PRIVATE ${CMAKE_CURRENT_LIST_DIR})
target_link_libraries(geokos_fortran PUBLIC geokos::c)
set(GEOKOS_CCPP_DIR ${CMAKE_CURRENT_LIST_DIR}/ccpp CACHE INTERNAL "The CCPP schemes and their .meta files")
