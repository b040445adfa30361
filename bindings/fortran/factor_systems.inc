! The body of geokos_tdma_factor, for either kind of real.
type(geokos_context), intent(in) :: context
type(geokos_plan), intent(inout) :: plan
integer(c_int32_t), intent(in), target :: extents(:)
integer, intent(in), optional :: axis
logical, intent(in), optional :: periodic
character(len=*), intent(in), optional, target :: singular
integer, intent(in), optional :: communicator
type(argument_list) :: list

call start_problem(list, context, axis, periodic, singular)
call list%add("lower", lower)
call list%add("diagonal", diagonal)
call list%add("upper", upper)
if (present(shift)) call list%add("shift", shift)
list%memory = host_memory
call list%add("extents", extents)
if (present(communicator)) then
  call list%add_number("communicator", real(communicator, c_double))
  call list%add_text("precision", precision_names(merge(1, 2, kind(diagonal) == c_double)))
  code = make_plan(context, "tdma_distributed", list, plan)
else
  code = make_plan(context, "tdma_factors", list, plan)
end if
