geokos_add_library(transport_model)
geokos_add_unit(geokos_transport_model transport_model IN src
  HOT cases.cpp divergent_flow.cpp globe.cpp levels.cpp regrid.cpp remap.cpp shapes.cpp species.cpp)
target_link_libraries(geokos_transport_model PUBLIC geokos::base)

geokos_add_library(transport src/advection.cpp src/balance.cpp src/columns.cpp src/plan.cpp)
target_link_libraries(geokos_transport PUBLIC geokos::core geokos::transport_model PRIVATE geokos::fft geokos::tdma)
geokos_share_headers(geokos_transport)
