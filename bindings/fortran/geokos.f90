!> The Fortran interface of geokos; docs/reference/fortran.md is its guide.
!> Every function returns a code, geokos_ok or another, and `context%message()` then says why. None stops.
module geokos
  use geokos_calls, only: geokos_arrays, geokos_call
  use geokos_contexts, only: geokos_context, geokos_plan
  use geokos_gravity, only: geokos_gravity_adjoint, geokos_gravity_compute, geokos_gravity_forward, &
                            geokos_gravity_invert, geokos_gravity_model, geokos_gravity_operator
  use geokos_library, only: geokos_bad_input, geokos_busy, geokos_finalize, geokos_items_failed, &
                            geokos_machine_failed, geokos_ok
  use geokos_lists, only: geokos_settings
  use geokos_rtm, only: geokos_rtm_adjoint, geokos_rtm_analysis, geokos_rtm_channels, geokos_rtm_create, &
                        geokos_rtm_forward, geokos_rtm_jacobian, geokos_rtm_jacobians, geokos_rtm_profiles, &
                        geokos_rtm_results, geokos_rtm_retrieve, geokos_rtm_tangent_linear, geokos_rtm_variables
  use geokos_tdma, only: geokos_tdma_distribute, geokos_tdma_factor, geokos_tdma_solve
  use geokos_transport, only: geokos_transport_advance, geokos_transport_cells, geokos_transport_create
  use geokos_zm, only: geokos_zm_convect, geokos_zm_evaporate, geokos_zm_momentum, geokos_zm_plume, geokos_zm_tracers
  implicit none(type, external)
  public
end module geokos
