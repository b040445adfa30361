!> What the CCPP framework would generate for a host.
module ccpp_kinds
  use, intrinsic :: iso_fortran_env, only: kind_phys => real64
  implicit none(type, external)
  private

  public :: kind_phys
end module ccpp_kinds
