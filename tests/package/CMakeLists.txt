# An outside project, which finds the installed package.
cmake_minimum_required(VERSION 3.25)
project(geokos_user C CXX)
find_package(geokos 0.1 REQUIRED)
add_executable(one_column ../../examples/one_column.cpp)
target_link_libraries(one_column PRIVATE geokos::zm)

# Each installed header must compile on its own.
get_target_property(include_dir geokos::base INTERFACE_INCLUDE_DIRECTORIES)
list(GET include_dir 0 include_dir)
file(GLOB_RECURSE headers RELATIVE ${include_dir} ${include_dir}/geokos/*.hpp)
add_library(headers OBJECT)
target_link_libraries(headers PRIVATE geokos::zm)
foreach(header ${headers})
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()
