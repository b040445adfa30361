geokos_add_library(tdma src/arrangement.cpp src/banded_plan.cpp src/local.cpp src/placement.cpp src/plan.cpp)
target_link_libraries(geokos_tdma PUBLIC geokos::core)

geokos_add_library(tdma_distributed src/distributed.cpp src/exchange.cpp)
target_link_libraries(geokos_tdma_distributed PUBLIC geokos::tdma geokos::ranks)
geokos_share_headers(geokos_tdma APART src/banded_plan.cpp src/local.cpp src/plan.cpp)
geokos_share_headers(geokos_tdma_distributed APART src/distributed.cpp)

geokos_add_built_in(tdma KERNELS geokos::tdma_distributed HOT summary.cpp systems.cpp COLD driver.cpp keys.cpp)
