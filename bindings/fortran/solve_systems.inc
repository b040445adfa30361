! All of geokos_tdma_solve's list but the three bands, for each type of number.
integer, intent(in), optional :: axis, block_axis
logical, intent(in), optional :: periodic
character(len=*), intent(in), optional, target :: method, singular
integer(c_int32_t), intent(inout), optional, target :: status(..)
type(geokos_plan), intent(in), optional :: plan
type(argument_list) :: list

call start_problem(list, context, axis, periodic, singular)
call list%add_text("method", method)
if (present(block_axis)) call list%add_number("block_axis", real(block_axis, c_double))
if (present(second_lower)) call list%add("second_lower", second_lower)
if (present(second_upper)) call list%add("second_upper", second_upper)
if (present(shift)) call list%add("shift", shift)
if (present(residual)) call list%add("residual", residual)
if (present(rhs)) call list%add("rhs", rhs)
if (present(status)) call list%add("status", status)
if (present(condition)) call list%add("condition", condition)
call list%add("solution", x)
