# A project of its own, because libFuzzer needs clang and the parsers need no Kokkos. `make fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(geokos_fuzz LANGUAGES CXX)
find_package(nlohmann_json REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(io ascent calendar cells checksum classic_layout dataset files formats geosoft_grid icgem_grid igra memory
  pending_file sounding_table strided table table_heading table_numbers text text_grid ubc_mesh ubc_observations ubc_octree
  udunits units window_file window_header wyoming)
set(rtm coefficient_arrays coefficient_reader coefficients crtm/binary_file crtm/coefficients crtm/tables formulas
  predictor_tables program sections)
list(TRANSFORM io REPLACE .+ ${root}/io/src/\\0.cpp)
list(TRANSFORM rtm REPLACE .+ ${root}/schemes/rtm/src/\\0.cpp)

add_executable(fuzz parsers.cpp ${root}/core/src/error.cpp ${root}/atmosphere/src/humidity.cpp
  ${root}/driver/src/config.cpp ${root}/driver/src/config_values.cpp
  ${root}/driver/src/toml_advice.cpp ${root}/schemes/transport/driver/run_identity.cpp
  ${root}/schemes/transport/src/species.cpp ${io} ${rtm})
foreach(part atmosphere core driver io schemes/rtm schemes/transport)
  target_include_directories(fuzz PRIVATE ${root}/${part}/include)
endforeach()
target_include_directories(fuzz PRIVATE ${root})
target_link_libraries(fuzz PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(fuzz PRIVATE cxx_std_20)
target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(fuzz PRIVATE ${sanitizers})
