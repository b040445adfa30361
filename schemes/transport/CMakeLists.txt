geokos_add_library(transport_model)
geokos_add_unit(geokos_transport_model transport_model IN src
  HOT air.cpp boundary_layer.cpp cases.cpp divergent_flow.cpp globe.cpp levels.cpp mixing.cpp regrid.cpp remap.cpp
      shapes.cpp species.cpp)
target_link_libraries(geokos_transport_model PUBLIC geokos::atmosphere)

geokos_add_library(transport src/advection.cpp src/balance.cpp src/columns.cpp src/losses.cpp src/moment_sweep.cpp src/plan.cpp)
target_link_libraries(geokos_transport PUBLIC geokos::core geokos::transport_model PRIVATE geokos::fft geokos::tdma)
geokos_share_headers(geokos_transport APART src/advection.cpp src/moment_sweep.cpp)

geokos_add_library(transport_distributed src/distributed.cpp)
target_link_libraries(geokos_transport_distributed PUBLIC geokos::transport geokos::ranks)
geokos_reuse_parsed_headers(geokos_transport_distributed kokkos)

geokos_add_library(transport_convection src/convection.cpp src/drafts.cpp)
target_link_libraries(geokos_transport_convection PUBLIC geokos::transport PRIVATE geokos::zm)
geokos_share_headers(geokos_transport_convection)

if(TARGET geokos::window_files)
  # In a build for a GPU, its compiler reads all that links Kokkos, so the runs' kernels are a library of their own.
  geokos_add_part(transport_engine runs/correlation.cpp runs/held_state.cpp)
  target_link_libraries(geokos_transport_engine
    PRIVATE geokos::transport_convection geokos::transport_distributed geokos::window_files)
  geokos_share_headers(geokos_transport_engine)
  geokos_add_library(transport_runs)
  geokos_add_unit(geokos_transport_runs transport_runs IN runs
    HOT block_lanczos.cpp carrier.cpp inversion.cpp response.cpp sampler.cpp share.cpp window_layout.cpp windows.cpp)
  target_link_libraries(geokos_transport_runs PUBLIC geokos::ranks geokos::transport_model geokos::window_files
    PRIVATE geokos_transport_engine)
  target_link_libraries(geokos_transport_engine PRIVATE geokos_transport_runs)
  if(TARGET geokos_c_static)
    target_compile_definitions(geokos_c_static PRIVATE GEOKOS_WITH_WINDOW_FILES)
    target_link_libraries(geokos_c_static PRIVATE geokos::transport_runs)
  endif()
endif()

geokos_add_built_in(transport KERNELS geokos::transport_convection MODEL geokos::transport_runs EXAMPLES pack/winds
  HOT emissions.cpp field_levels.cpp footprints.cpp meteorology.cpp packer.cpp results.cpp run.cpp tracers.cpp
  COLD bench.cpp checkpoints.cpp choices.cpp driver.cpp earlier_result.cpp flux_inversion.cpp keys.cpp
       observation_files.cpp observations.cpp open_windows.cpp pack_command.cpp restart.cpp result_layout.cpp
       run_identity.cpp state_file.cpp tracer_files.cpp)
