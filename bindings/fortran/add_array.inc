! The body of each add_TYPE. Strides come from the addresses of neighbours, so no element is copied or even read.
! The bounds should start at 1, but gfortran's do not for an expression.
type(c_ptr) :: places(0:4)
integer(c_int64_t) :: first(4), step(15)

places = c_null_ptr
step(:rank(array)) = min(shape(array, c_int64_t) - 1, 1_c_int64_t)
if (size(array, kind=c_int64_t) > 0) then
  select rank (array)
  rank (0)
    places(0) = c_loc(array)
  rank (1)
    first(:1) = lbound(array, kind=c_int64_t)
    places(0) = c_loc(array(first(1)))
    places(1) = c_loc(array(first(1) + step(1)))
  rank (2)
    first(:2) = lbound(array, kind=c_int64_t)
    places(0) = c_loc(array(first(1), first(2)))
    places(1) = c_loc(array(first(1) + step(1), first(2)))
    places(2) = c_loc(array(first(1), first(2) + step(2)))
  rank (3)
    first(:3) = lbound(array, kind=c_int64_t)
    places(0) = c_loc(array(first(1), first(2), first(3)))
    places(1) = c_loc(array(first(1) + step(1), first(2), first(3)))
    places(2) = c_loc(array(first(1), first(2) + step(2), first(3)))
    places(3) = c_loc(array(first(1), first(2), first(3) + step(3)))
  rank (4)
    first = lbound(array, kind=c_int64_t)
    places(0) = c_loc(array(first(1), first(2), first(3), first(4)))
    places(1) = c_loc(array(first(1) + step(1), first(2), first(3), first(4)))
    places(2) = c_loc(array(first(1), first(2) + step(2), first(3), first(4)))
    places(3) = c_loc(array(first(1), first(2), first(3) + step(3), first(4)))
    places(4) = c_loc(array(first(1), first(2), first(3), first(4) + step(4)))
  end select
end if
call append_array(list, name, element, storage_size(array)/8, shape(array, c_int64_t), places, items)
