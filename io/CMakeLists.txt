# Text, units and plain files, with no outside library.
geokos_add_library(text)
geokos_add_unit(geokos_text text IN src HOT files.cpp memory.cpp text.cpp units.cpp)
target_link_libraries(geokos_text PUBLIC geokos::base)
if(NOT GEOKOS_BUILD_COMMAND)
  return()
endif()

find_package(nlohmann_json REQUIRED)
geokos_add_library(io)
geokos_add_unit(geokos_io datasets IN src
  HOT dataset.cpp items.cpp strided.cpp
  COLD calendar.cpp coordinates.cpp pending_file.cpp)
geokos_add_unit(geokos_io formats IN src
  HOT cells.cpp table.cpp ubc_mesh.cpp ubc_observations.cpp window_file.cpp
  COLD sounding_table.cpp wyoming.cpp
  UNOPTIMISED window_header.cpp)
target_link_libraries(geokos_io PUBLIC geokos::ranks geokos::text PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(GEOKOS_WITH_NETCDF)
  geokos_add_unit(geokos_io netcdf IN src HOT hdf5_arrays.cpp hdf5_file.cpp netcdf_reader.cpp netcdf_writer.cpp)
  target_include_directories(geokos_io SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR} ${HDF5_C_INCLUDE_DIRS})
  target_link_libraries(geokos_io PRIVATE ${NETCDF_LIBRARY} ${HDF5_C_LIBRARIES})
  if(GEOKOS_WITH_MPI AND GEOKOS_PARALLEL_NETCDF)
    target_compile_definitions(geokos_io PRIVATE GEOKOS_PARALLEL_NETCDF)
    target_link_libraries(geokos_io PRIVATE MPI::MPI_CXX)
  endif()
else()
  target_sources(geokos_io PRIVATE src/netcdf_absent.cpp)
endif()
