find_package(fmt REQUIRED GLOBAL)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
# Its CMake target is a shared library on Debian; one file uses it, so the headers do.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

geokos_add_library(driver)
geokos_add_unit(geokos_driver driver IN src
  HOT column_results.cpp column_scheme.cpp columns.cpp comparison.cpp digest.cpp ground_split.cpp
  COLD batches.cpp bench_command.cpp check_command.cpp column_job.cpp common_keys.cpp compare_command.cpp
       describe_command.cpp failures.cpp gpu_build.cpp junit_report.cpp machine.cpp meanings.cpp one_item.cpp
       plot_command.cpp program.cpp run_command.cpp settings.cpp terminal.cpp text_reports.cpp toml_advice.cpp
  UNOPTIMISED config.cpp config_values.cpp json_reports.cpp options.cpp)
target_include_directories(geokos_driver SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
# An outside project needs none of these headers, and of their libraries only fmt's.
if(GEOKOS_PORTABLE)
  set(fmt $<BUILD_INTERFACE:fmt::fmt-header-only>)
else()
  get_target_property(fmt_library fmt::fmt LOCATION)
  set(fmt $<BUILD_INTERFACE:fmt::fmt> $<INSTALL_INTERFACE:${fmt_library}>)
endif()
target_link_libraries(geokos_driver PUBLIC geokos::io ${fmt} PRIVATE $<LINK_ONLY:geokos::core> OpenMP::OpenMP_CXX
  geokos_identity $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

geokos_add_pictures(plot/difference.py plot/draw.py plot/maps.py plot/result_file.py)
