# The air's science on plain arrays, with no files and no Kokkos.
geokos_add_library(atmosphere)
geokos_add_unit(geokos_atmosphere atmosphere IN src
  HOT diagnostics.cpp global_case.cpp grid_axis.cpp humidity.cpp interpolation.cpp model_column.cpp published_levels.cpp
      quantities.cpp sounding.cpp)
target_link_libraries(geokos_atmosphere PUBLIC geokos::base)
