geokos_add_library(transport_model)
geokos_add_unit(geokos_transport_model transport_model IN src
  HOT air.cpp cases.cpp divergent_flow.cpp globe.cpp levels.cpp regrid.cpp remap.cpp shapes.cpp species.cpp)
target_link_libraries(geokos_transport_model PUBLIC geokos::atmosphere)

geokos_add_library(transport src/advection.cpp src/balance.cpp src/columns.cpp src/moment_sweep.cpp src/plan.cpp)
target_link_libraries(geokos_transport PUBLIC geokos::core geokos::transport_model PRIVATE geokos::fft geokos::tdma)
geokos_share_headers(geokos_transport)

geokos_add_library(transport_convection src/convection.cpp src/drafts.cpp)
target_link_libraries(geokos_transport_convection PUBLIC geokos::transport PRIVATE geokos::zm)
geokos_compile_as_one(geokos_transport_convection)

geokos_add_built_in(transport KERNELS geokos::transport_convection MODEL geokos::transport_model EXAMPLES pack/winds
  HOT emissions.cpp field_levels.cpp meteorology.cpp packer.cpp results.cpp run.cpp tracers.cpp windows.cpp
  COLD bench.cpp checkpoints.cpp driver.cpp earlier_result.cpp keys.cpp pack_command.cpp restart.cpp result_layout.cpp
       run_identity.cpp state_file.cpp tracer_files.cpp window_layout.cpp)
