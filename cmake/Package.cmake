# What find_package(geokos) reads, and the Debian package.

if(GEOKOS_INSTALL_KOKKOS)
  string(REGEX REPLACE "/lib[^/]*(/[^/]+)?/cmake/Kokkos$" "" kokkos_prefix ${Kokkos_DIR})
  install(DIRECTORY ${kokkos_prefix}/ DESTINATION lib/geokos/kokkos USE_SOURCE_PERMISSIONS PATTERN complete EXCLUDE)
  install(FILES ${geokos_cache}/kokkos-3.4.01-source/kokkos/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}
    RENAME LICENSE.kokkos OPTIONAL)
  set(kokkos_hints [[${PACKAGE_PREFIX_DIR}/lib/geokos/kokkos]])
else()
  set(kokkos_hints "${Kokkos_DIR};${KokkosKernels_DIR}")
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/geokos)
configure_package_config_file(cmake/geokosConfig.cmake.in geokosConfig.cmake INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(geokosConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT geokosTargets NAMESPACE geokos:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/geokosConfig.cmake ${PROJECT_BINARY_DIR}/geokosConfigVersion.cmake
  cmake/AddSchemes.cmake bindings/c/module.map DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The geokos developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libudunits2-0)  # loaded at run time, so the scan of shared libraries misses it
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdal-bin, proj-bin, python3-h5py, python3-matplotlib")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "cmake, g++, gfortran, libeccodes-dev, libfftw3-dev, libhdf5-openmpi-dev, libnetcdf-mpi-dev, libopenmpi-dev, make, openmpi-bin")
  include(CPack)
endif()
