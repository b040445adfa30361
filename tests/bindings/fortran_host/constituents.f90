!> What the schemes use of the framework's description of a constituent.
module ccpp_constituent_prop_mod
  implicit none(type, external)
  private

  type, public :: ccpp_constituent_prop_ptr_t
    character(len=64) :: name
    logical :: water, dry
  contains
    procedure :: standard_name, is_water_species, is_dry
  end type ccpp_constituent_prop_ptr_t

contains

  subroutine standard_name(this, answer, code, message)
    class(ccpp_constituent_prop_ptr_t), intent(in) :: this
    character(len=*), intent(out) :: answer
    integer, intent(out) :: code
    character(len=*), intent(out) :: message

    answer = this%name
    code = 0
    message = ""
  end subroutine standard_name

  subroutine is_water_species(this, answer, code, message)
    class(ccpp_constituent_prop_ptr_t), intent(in) :: this
    logical, intent(out) :: answer
    integer, intent(out) :: code
    character(len=*), intent(out) :: message

    answer = this%water
    code = 0
    message = ""
  end subroutine is_water_species

  subroutine is_dry(this, answer, code, message)
    class(ccpp_constituent_prop_ptr_t), intent(in) :: this
    logical, intent(out) :: answer
    integer, intent(out) :: code
    character(len=*), intent(out) :: message

    answer = this%dry
    code = 0
    message = ""
  end subroutine is_dry
end module ccpp_constituent_prop_mod
