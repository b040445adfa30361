foreach(instrument amsua atms mhs)
  file(READ data/${instrument}.dat ${instrument})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${instrument}.dat)
endforeach()
configure_file(src/built_in.cpp.in built_in.cpp @ONLY)
file(GLOB crtm_files CONFIGURE_DEPENDS data/crtm/*.bin)
add_custom_command(OUTPUT crtm_files.inc DEPENDS ${crtm_files} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${crtm_files}" -DOUTPUT=crtm_files.inc -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

geokos_add_library(rtm_model ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp crtm_files.inc)
geokos_add_unit(geokos_rtm_model rtm_model IN src
  HOT atmospheres.cpp chain_rule.cpp coefficient_arrays.cpp coefficient_reader.cpp coefficients.cpp program.cpp
      scenes.cpp sections.cpp crtm/binary_file.cpp crtm/coefficients.cpp crtm/tables.cpp
  COLD channels.cpp coefficient_writer.cpp formulas.cpp input_uses.cpp names.cpp passbands.cpp predictor_tables.cpp
       sea_tables.cpp status.cpp)
target_link_libraries(geokos_rtm_model PUBLIC geokos::text)

geokos_add_library(rtm src/arguments.cpp src/cpu_stages.cpp src/gemv.cpp src/launch.cpp src/line_by_line.cpp src/model.cpp
  src/plan.cpp src/retrieval.cpp src/crtm/launch.cpp src/training.cpp src/training_set.cpp)
target_link_libraries(geokos_rtm PUBLIC geokos::core geokos::rtm_model)
geokos_share_headers(geokos_rtm APART src/cpu_stages.cpp src/crtm/launch.cpp src/gemv.cpp src/launch.cpp)
if(TARGET Kokkos::kokkoskernels)
  target_compile_definitions(geokos_rtm PRIVATE GEOKOS_WITH_KOKKOS_KERNELS)
  target_link_libraries(geokos_rtm PRIVATE Kokkos::kokkoskernels)
endif()

geokos_add_built_in(rtm KERNELS geokos::rtm MODEL geokos::rtm_model EXAMPLES train/passbands
  HOT profiles.cpp results.cpp summary.cpp
  COLD by_lines.cpp coefficient_files.cpp driver.cpp instrument.cpp keys.cpp train_command.cpp training_file.cpp)
