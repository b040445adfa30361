geokos_add_library(gravity_model src/components.cpp src/model.cpp src/salt_dome.cpp)
target_link_libraries(geokos_gravity_model PUBLIC geokos::base)

geokos_add_library(gravity src/choice.cpp src/compute.cpp src/convolution.cpp src/direct.cpp src/hierarchy.cpp
  src/lattice.cpp src/nodes.cpp src/operator.cpp src/self_check.cpp src/tree.cpp)
target_link_libraries(geokos_gravity PUBLIC geokos::core geokos::gravity_model PRIVATE geokos::fft)
geokos_share_headers(geokos_gravity)
if(geokos_gpu STREQUAL hip)
  # Otherwise the polynomials' many constants are kept in registers across the loops, and the tree's near field spills.
  target_compile_options(geokos_gravity PRIVATE "SHELL:-Xarch_device -mllvm=-disable-machine-licm")
endif()

geokos_add_library(gravity_inversion src/inversion.cpp src/regulariser.cpp)
target_link_libraries(geokos_gravity_inversion PUBLIC geokos::gravity)
geokos_share_headers(geokos_gravity_inversion)

geokos_add_built_in(gravity KERNELS geokos::gravity_inversion MODEL geokos::gravity_model
  HOT body.cpp doubts.cpp gaps.cpp grids.cpp results.cpp summary.cpp ubc_models.cpp
  COLD driver.cpp exports.cpp fit.cpp keys.cpp station_table.cpp survey.cpp)
