find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
# Its CMake target is a shared library on Debian; one file uses it, so the headers do.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

configure_file(version.hpp.in generated/version.hpp @ONLY)

# `geokos init SCHEME` prints configs/SCHEME.toml.
foreach(name gravity pack/winds rtm tdma train/passbands transport zm)
  string(REGEX REPLACE "/.*" "" scheme ${name})
  set(config ${PROJECT_SOURCE_DIR}/configs/${name}.toml)
  file(READ ${config} example)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${config})
  configure_file(example.hpp.in generated/${scheme}_example.hpp @ONLY)
endforeach()

# In a build for a GPU its compiler reads all that links Kokkos, so the engines are a library of their own.
add_library(geokos_engines STATIC gravity/engine.cpp rtm/engine.cpp tdma/engine.cpp transport/air.cpp
  transport/engine.cpp zm/engine.cpp zm/batch_layout.cpp)
target_link_libraries(geokos_engines PUBLIC geokos::gravity_model geokos::io geokos::rtm_model geokos::transport_model
  PRIVATE geokos::gravity_inversion geokos::rtm geokos::tdma_distributed geokos::transport geokos::zm)
geokos_compile_as_one(geokos_engines)

# Inputs and built-in cases, which the kernel tests use too.
add_library(geokos_inputs STATIC)
geokos_add_unit(geokos_inputs zm_inputs IN zm
  HOT columns.cpp dataset_columns.cpp global_columns.cpp sounding_columns.cpp terrain_following.cpp)
target_link_libraries(geokos_inputs PUBLIC geokos_engines geokos::io)

add_executable(geokos_command)
geokos_add_unit(geokos_command general
  HOT comparison.cpp digest.cpp
  COLD batches.cpp check_command.cpp common_keys.cpp failures.cpp gpu_build.cpp machine.cpp main.cpp pack_command.cpp
       plot_command.cpp run_command.cpp schemes.cpp settings.cpp small_commands.cpp terminal.cpp text_reports.cpp
       toml_advice.cpp train_command.cpp
  UNOPTIMISED config.cpp json_reports.cpp options.cpp)

geokos_add_unit(geokos_command gravity IN gravity
  HOT body.cpp doubts.cpp gaps.cpp grids.cpp results.cpp summary.cpp ubc_models.cpp
  COLD driver.cpp exports.cpp fit.cpp keys.cpp station_table.cpp survey.cpp)

geokos_add_unit(geokos_command rtm IN rtm
  HOT atmospheres_case.cpp chain_rule.cpp profiles.cpp results.cpp summary.cpp
  COLD by_lines.cpp driver.cpp instrument.cpp keys.cpp training_file.cpp)

geokos_add_unit(geokos_command tdma IN tdma
  HOT diffusion_case.cpp summary.cpp systems.cpp
  COLD driver.cpp keys.cpp)

geokos_add_unit(geokos_command transport IN transport
  HOT drafts.cpp emissions.cpp field_levels.cpp gridded.cpp meteorology.cpp packer.cpp results.cpp run.cpp tracers.cpp
      windows.cpp
  COLD bench.cpp checkpoints.cpp driver.cpp gridded_times.cpp keys.cpp result_layout.cpp run_identity.cpp
       tracer_files.cpp)

geokos_add_unit(geokos_command zm IN zm
  HOT ground.cpp results.cpp summary.cpp
  COLD bench.cpp driver.cpp keys.cpp)

target_include_directories(geokos_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(geokos_command SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_link_libraries(geokos_command PRIVATE geokos_inputs geokos_contests geokos_identity CLI11::CLI11 nlohmann_json::nlohmann_json
  $<IF:$<BOOL:${GEOKOS_PORTABLE}>,fmt::fmt-header-only,fmt::fmt> OpenMP::OpenMP_CXX)

foreach(target geokos_engines geokos_inputs geokos_command)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
    ${PROJECT_SOURCE_DIR}/solvers/tdma/include ${PROJECT_SOURCE_DIR}/schemes/zm/include)
  geokos_set_options(${target})
endforeach()

if(geokos_gpu)
  set(command_name geokos-${geokos_gpu})
else()
  set(command_name geokos)
endif()
set_target_properties(geokos_command PROPERTIES OUTPUT_NAME ${command_name})
geokos_finish_program(geokos_command)
install(TARGETS geokos_command RUNTIME COMPONENT runtime)

# The command looks for `geokos plot` there, in the build tree too.
install(DIRECTORY plot DESTINATION share/geokos COMPONENT runtime FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/geokos)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/plot ${PROJECT_BINARY_DIR}/share/geokos/plot SYMBOLIC)
