# An outside project, which finds the installed package.
cmake_minimum_required(VERSION 3.25)
project(geokos_user CXX)
find_package(geokos 0.1 REQUIRED COMPONENTS zm)
add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE geokos::zm)

# Each installed header must compile on its own.
get_target_property(include_dir geokos::base INTERFACE_INCLUDE_DIRECTORIES)
list(GET include_dir 0 include_dir)
file(GLOB_RECURSE headers RELATIVE ${include_dir} ${include_dir}/geokos/*.hpp)
add_library(headers OBJECT)
target_link_libraries(headers PRIVATE geokos::zm)
target_compile_options(headers PRIVATE -O0)
foreach(header ${headers})
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()
