geokos_add_library(gravity_model src/components.cpp src/inversion_settings.cpp src/model.cpp src/relief.cpp
  src/salt_dome.cpp)
target_link_libraries(geokos_gravity_model PUBLIC geokos::base)
geokos_compile_as_one(geokos_gravity_model)
geokos_reuse_parsed_headers(geokos_gravity_model standard)

geokos_add_library(gravity src/choice.cpp src/compute.cpp src/convolution.cpp src/direct.cpp src/hierarchy.cpp
  src/lattice.cpp src/magnetics.cpp src/nodes.cpp src/operator.cpp src/relief_sum.cpp src/relief_tree.cpp
  src/self_check.cpp src/tree.cpp)
target_link_libraries(geokos_gravity PUBLIC geokos::core geokos::gravity_model PRIVATE geokos::fft)
geokos_share_headers(geokos_gravity APART src/direct.cpp src/nodes.cpp src/tree.cpp)
if(geokos_gpu STREQUAL hip)
  # Otherwise the polynomials' many constants are kept in registers across the loops, and the tree's near field spills.
  target_compile_options(geokos_gravity PRIVATE "SHELL:-Xarch_device -mllvm=-disable-machine-licm")
endif()

geokos_add_library(gravity_inversion src/inversion.cpp src/matrix.cpp src/matrix_entries.cpp src/regulariser.cpp
  src/symmetric.cpp src/unknowns.cpp)
target_link_libraries(geokos_gravity_inversion PUBLIC geokos::gravity)
geokos_share_headers(geokos_gravity_inversion APART src/matrix_entries.cpp)

if(TARGET geokos_c_static)
  target_link_libraries(geokos_c_static PRIVATE geokos::geo_files)
endif()
geokos_add_built_in(gravity KERNELS geokos::gravity_inversion MODEL geokos::gravity_model
  HOT body.cpp doubts.cpp grids.cpp results.cpp summary.cpp terrain.cpp ubc_models.cpp
  COLD coordinates.cpp driver.cpp exports.cpp fit.cpp keys.cpp station_grid.cpp station_table.cpp survey.cpp)
