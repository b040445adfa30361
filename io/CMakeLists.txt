# Text, units and plain files. UDUNITS is loaded when a unit needs it, so nothing else is linked.
geokos_add_library(text)
geokos_add_unit(geokos_text text IN src HOT files.cpp memory.cpp text.cpp COLD formats.cpp udunits.cpp units.cpp)
target_link_libraries(geokos_text PUBLIC geokos::base PRIVATE ${CMAKE_DL_LIBS})
# Named arrays by the CF conventions, and the atmosphere that they hold. It reads no format, so the bindings use it too.
geokos_add_library(cf)
geokos_add_unit(geokos_cf cf IN src
  HOT atmosphere.cpp dataset.cpp derivations.cpp gridded.cpp items.cpp strided.cpp views.cpp
  COLD calendar.cpp cf.cpp column_files.cpp column_variables.cpp coordinates.cpp gridded_times.cpp hybrid.cpp)
target_link_libraries(geokos_cf PUBLIC geokos::atmosphere geokos::text)
# A geophysicist's meshes and grids, and map projections. GDAL, PROJ and zlib are loaded when a file needs them.
geokos_add_library(geo_files)
geokos_add_unit(geokos_geo_files geo_files IN src
  HOT gaps.cpp geosoft_grid.cpp icgem_grid.cpp text_grid.cpp ubc_mesh.cpp ubc_observations.cpp ubc_octree.cpp
  COLD projection.cpp raster.cpp)
target_link_libraries(geokos_geo_files PUBLIC geokos::text PRIVATE ${CMAKE_DL_LIBS})

if(NOT GEOKOS_BUILD_COMMAND)
  return()
endif()

find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# Window files need only the headers of two libraries, so the bindings read them too.
geokos_add_library(window_files)
geokos_add_unit(geokos_window_files window_files IN src
  HOT checksum.cpp window_file.cpp
  COLD pending_file.cpp
  UNOPTIMISED window_header.cpp)
target_include_directories(geokos_window_files SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(geokos_window_files PUBLIC geokos::cf PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(GEOKOS_SANITIZE)  # xxHash's forced inlining does not compile at -Og
  target_compile_definitions(geokos_window_files PRIVATE XXH_NO_INLINE_HINTS=1)
endif()

geokos_add_library(io)
geokos_add_unit(geokos_io formats IN src
  HOT cells.cpp encoding.cpp table.cpp table_numbers.cpp
  COLD arm_sonde.cpp ascent.cpp igra.cpp sounding_table.cpp soundings.cpp sources.cpp table_heading.cpp wyoming.cpp)
target_link_libraries(geokos_io PUBLIC geokos::cf geokos::geo_files geokos::ranks geokos::window_files)

if(GEOKOS_WITH_NETCDF)
  geokos_add_unit(geokos_io netcdf IN src
    HOT hdf5_arrays.cpp netcdf_arrays.cpp netcdf_reader.cpp netcdf_writer.cpp placed_sink.cpp
    COLD classic_layout.cpp hdf5_tree.cpp verbatim.cpp)
  target_include_directories(geokos_io SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR} ${HDF5_C_INCLUDE_DIRS})
  target_link_libraries(geokos_io PRIVATE ${NETCDF_LIBRARY} ${HDF5_C_LIBRARIES})
  if(GEOKOS_WITH_MPI)
    target_link_libraries(geokos_io PRIVATE MPI::MPI_CXX)  # a parallel HDF5's headers include MPI's
  endif()
else()
  target_sources(geokos_io PRIVATE src/netcdf_absent.cpp)
endif()

if(GEOKOS_WITH_ECCODES)
  geokos_add_unit(geokos_io grib IN src COLD grib_file.cpp grib_index.cpp grib_layout.cpp grib_reader.cpp)
  target_include_directories(geokos_io SYSTEM PRIVATE ${ECCODES_INCLUDE_DIR})
  target_link_libraries(geokos_io PRIVATE ${ECCODES_LIBRARY})
else()
  target_sources(geokos_io PRIVATE src/grib_absent.cpp)
endif()
