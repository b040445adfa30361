find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

nanobind_add_module(geokos_python NOMINSIZE NB_SUPPRESS_WARNINGS src/arguments.cpp src/atmosphere.cpp src/contexts.cpp
  src/module.cpp)
target_link_libraries(geokos_python PRIVATE geokos::c geokos::cf Python::NumPy Threads::Threads)
# Debian's NumPy 1 puts its headers among Python's, where they would hide those of this Python's NumPy.
target_include_directories(geokos_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_features(geokos_python PRIVATE cxx_std_20)
target_compile_options(geokos_python PRIVATE -Wall -Wextra)

# With this folder's parent on PYTHONPATH, the package runs from the build tree.
set(package ${PROJECT_BINARY_DIR}/python/geokos)
set_target_properties(geokos_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR} COMPILE_WARNING_AS_ERROR ${GEOKOS_WARNINGS_ARE_ERRORS})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS geokos/*.py)
foreach(source ${sources} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS geokos_python LIBRARY DESTINATION . COMPONENT runtime)
endif()
