! The body of geokos_tdma_solve, for either kind of real.
integer, intent(in), optional :: axis
logical, intent(in), optional :: periodic
character(len=*), intent(in), optional, target :: method
integer(c_int32_t), intent(inout), optional, target :: status(..)
type(geokos_plan), intent(in), optional :: plan
type(argument_list) :: list

call start_problem(list, context, axis, periodic, method)
if (present(lower)) call list%add("lower", lower)
if (present(diagonal)) call list%add("diagonal", diagonal)
if (present(upper)) call list%add("upper", upper)
if (present(rhs)) call list%add("rhs", rhs)
if (present(status)) call list%add("status", status)
if (present(condition)) call list%add("condition", condition)
call list%add("solution", x)
code = perform(context, "tdma_solve", list, plan)
