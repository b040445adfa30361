# The command's schemes. Each scheme's folder adds its driver to these two targets. In a build for a GPU, its compiler
# reads all that links Kokkos, so the engines are a library of their own.
geokos_add_part(engines)
geokos_share_headers(geokos_engines)
target_link_libraries(geokos_engines PRIVATE geokos::driver)
geokos_add_part(schemes schemes.cpp)
target_link_libraries(geokos_schemes PUBLIC geokos::driver PRIVATE geokos_contests geokos_engines geokos_identity)

add_executable(geokos_command main.cpp)
target_link_libraries(geokos_command PRIVATE geokos_schemes)
set_target_properties(geokos_command PROPERTIES OUTPUT_NAME geokos${gpu_suffix})
geokos_set_options(geokos_command)
geokos_finish_program(geokos_command)
install(TARGETS geokos_command RUNTIME COMPONENT runtime)
