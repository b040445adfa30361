geokos_add_library(gravity_model src/components.cpp src/model.cpp)
target_link_libraries(geokos_gravity_model PUBLIC geokos::base)

geokos_add_library(gravity src/choice.cpp src/compute.cpp src/convolution.cpp src/direct.cpp src/hierarchy.cpp
  src/lattice.cpp src/nodes.cpp src/operator.cpp src/self_check.cpp src/tree.cpp)
target_link_libraries(geokos_gravity PUBLIC geokos::core geokos::gravity_model PRIVATE geokos::fft)
geokos_share_headers(geokos_gravity)

if(TARGET Kokkos::kokkoskernels)
  geokos_add_library(gravity_inversion src/inversion.cpp src/regulariser.cpp)
  target_link_libraries(geokos_gravity_inversion PUBLIC geokos::gravity PRIVATE Kokkos::kokkoskernels)
  geokos_share_headers(geokos_gravity_inversion)
endif()
