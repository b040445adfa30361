geokos_add_library(zm src/convection.cpp src/convection_single.cpp src/evaporation.cpp src/momentum.cpp
  src/params.cpp src/status.cpp src/tracers.cpp)
target_link_libraries(geokos_zm PUBLIC geokos::core)
geokos_share_headers(geokos_zm APART src/convection.cpp src/convection_single.cpp)

geokos_add_built_in(zm KERNELS geokos::zm HOT summary.cpp COLD driver.cpp inputs.cpp)
