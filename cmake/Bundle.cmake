# The target `bundle_programs` links the command and the kernel tests again, into bundle/, from the same objects. Stand-ins
# take the place of the readers of netCDF and GRIB, whose libraries would be half of the GPU bundle.

# Their targets were found in other folders, and are not seen from here.
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(absent_readers OBJECT EXCLUDE_FROM_ALL io/src/grib_absent.cpp io/src/netcdf_absent.cpp)
target_link_libraries(absent_readers PRIVATE geokos::io)
geokos_set_options(absent_readers)
# A program that reads no files must drop the stand-ins, since it lacks what they call.
target_compile_options(absent_readers PRIVATE -ffunction-sections)

add_custom_target(bundle_programs)
get_target_property(tests kernel_tests MANUALLY_ADDED_DEPENDENCIES)
foreach(program geokos_command ${tests})
  add_executable(bundled_${program} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:absent_readers> $<TARGET_OBJECTS:${program}>)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  # The standard library is first, or a copy of one of its templates could pull the real readers in.
  target_link_libraries(bundled_${program} PRIVATE stdc++ ${libraries})
  target_link_options(bundled_${program} PRIVATE -s LINKER:--as-needed,--gc-sections)
  set_target_properties(bundled_${program} PROPERTIES OUTPUT_NAME $<TARGET_FILE_BASE_NAME:${program}>
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bundle)
  add_dependencies(bundle_programs bundled_${program})
endforeach()
