! The body of geokos_transport_advance, for either kind of real.
type(geokos_context), intent(in) :: context
type(geokos_plan), intent(in) :: plan
real(wp), intent(inout), target :: air_mass(:, :), mixing_ratio(:, :, :)
real(wp), intent(in), target :: x_transfer(:, :), y_transfer(:, :)
real(wp), intent(in), optional, target :: z_transfer(:, :), duration, exchange(:, :), emissions(:, :), decay_rate(:)
real(wp), intent(inout), optional, target :: decayed(:, :), remainder(:, :, :), moments(:, :, :)
integer(c_int32_t), intent(inout), optional, target :: steps
type(argument_list) :: list

call start_list(list, context)
call list%add("air_mass", air_mass)
call list%add("mixing_ratio", mixing_ratio)
call list%add("x_transfer", x_transfer)
call list%add("y_transfer", y_transfer)
if (present(z_transfer)) call list%add("z_transfer", z_transfer)
if (present(duration)) call list%add_number("duration", real(duration, c_double))
if (present(exchange)) call list%add("exchange", exchange)
if (present(emissions)) call list%add("emissions", emissions)
if (present(decay_rate)) call list%add("decay_rate", decay_rate)
if (present(decayed)) call list%add("decayed", decayed)
if (present(remainder)) call list%add("remainder", remainder)
if (present(moments)) call list%add("moments", moments)
list%memory = host_memory
if (present(steps)) call list%add("steps", steps)
code = perform(context, "transport_advance", list, plan)
