"""Many tridiagonal systems at once: lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1] = rhs[i].

The rows lie along one axis of `rhs`, which has up to four. A coefficient has the shape of `rhs`, with the extent 1
along any axis that shares it; or it lies along the rows alone; or it is a number. With fewer axes it has the first
ones if it fits there, and else the last, as in NumPy. `lower` and `upper` may leave out their unused corner, as in
LAPACK. If all arrays are float32 or complex64 the solve is in single precision. Arrays of the solve's type are used in
place, whatever their strides.

A system that is singular or not finite gets NaN, and there is an `ItemsFailedWarning`. `status` is an array of int32,
shaped as `rhs` without its rows, to be filled with 0 (solved), 1 (solved with pivoting), 2 (singular), 3 (not finite),
4 (pinned) or 5 (uncertain). An uncertain system gets the warning too, and a solution of which no digit is certain.
`out` receives the solution, and may be `rhs` itself.

`shift` is shaped as `status`, or is a number. It is added to each system's diagonal. With singular="pin", a singular
system drops its last row and has a last unknown of 0. `residual` is shaped as `status`, and gets what that row misses.
"""

import contextlib
import reprlib
import sys
from collections.abc import Callable, Iterator, Sequence
from types import TracebackType
from typing import Any, Literal, Self

import numpy as np

from . import _core
from ._arrays import is_on_gpu, on_host
from ._calls import Backend, call, resolve, warn
from ._errors import InputError
from ._plans import Plan

__all__ = ["Distributed", "Factors", "solve", "solve_blocks", "solve_pentadiagonal"]

Singular = Literal["fail", "pin"]


def _given(**outputs: Any) -> dict[str, Any] | None:
    return {name: array for name, array in outputs.items() if array is not None} or None


def _numbers(**given: Any) -> dict[str, Any]:
    """Real arrays and numbers pass as they are. Anything complex becomes an array that the library can read."""
    arrays = dict(given)
    for name, value in given.items():
        is_plain = type(value) is np.ndarray and value.dtype.kind == "f"
        if is_plain or value is None or isinstance(value, int | float | str) or is_on_gpu(value):
            continue
        array = on_host(name, value, may_be_complex=True)
        if array.dtype.kind != "c":
            arrays[name] = array if isinstance(value, list | tuple) else value
            continue
        # As a real number does, a complex one leaves the precision to the right-hand sides.
        model = array if array.ndim else given.get("rhs")
        is_single = str(getattr(model, "dtype", "")).endswith(("float32", "complex64"))
        array = np.atleast_1d(np.require(array, np.complex64 if is_single else np.complex128, "A"))
        arrays[name] = array.copy() if any(stride % array.itemsize for stride in array.strides) else array
    return arrays


def _warn_of_ambiguity(shape: Any, **coefficients: Any) -> None:
    """Only a coefficient with several axes, but fewer than the right-hand sides, can be taken in two ways."""
    if not isinstance(shape, tuple | list) or len(shape) < 3:
        return
    for name, array in coefficients.items():
        own = tuple(getattr(array, "shape", ()))
        fits_first = all(size in (1, wanted) for size, wanted in zip(own, shape, strict=False))
        pairs = zip(reversed(own), reversed(shape), strict=False)
        fits_both = fits_first and all(size in (1, wanted, wanted - (name != "diagonal")) for size, wanted in pairs)
        if 1 < len(own) < len(shape) and max(own) > 1 and fits_both:
            taken = f"{name} of shape {own} is taken along the first axes of {tuple(shape)}"
            warn(f"{taken}, where NumPy would take the last; give it all axes", UserWarning)


def _backend_for_mpi(backend: str, threads: int) -> str:
    """Only "serial" runs on the caller's thread, which is the only one that some levels of MPI allow."""
    mpi, chosen = sys.modules.get("mpi4py.MPI"), resolve(backend, threads)
    is_confined = (
        mpi is not None
        and mpi.Is_initialized()
        and not mpi.Is_finalized()
        and mpi.Query_thread() < mpi.THREAD_SERIALIZED
    )
    return "serial" if backend == "auto" and chosen == "openmp" and is_confined else chosen


def solve(
    lower: Any,
    diagonal: Any,
    upper: Any,
    rhs: Any,
    *,
    axis: int = -1,
    periodic: bool = False,
    method: Literal["thomas", "team"] = "thomas",
    shift: Any = None,
    singular: Singular = "fail",
    out: Any = None,
    status: Any = None,
    condition: Any = None,
    residual: Any = None,
    backend: Backend = "auto",
    threads: int = 0,
) -> Any:
    """The solution, shaped as `rhs`.

    With `periodic`, lower[0] multiplies x[-1] and upper[-1] multiplies x[0]; otherwise those two are not read.
    The "team" method is for few long systems on a GPU. `condition` is a real array shaped as `status`, to be filled
    with estimates of the matrices' condition numbers in the 1-norm; they cost far more than the solve.

    `rhs` may be complex. The coefficients may be so too, but then not with `method`, `singular` or `condition`.

    >>> solve(-1, 2, -1, [1.0, 0.0, 1.0])
    array([1., 1., 1.])
    """
    _warn_of_ambiguity(getattr(rhs, "shape", None), lower=lower, diagonal=diagonal, upper=upper)
    inputs = _numbers(lower=lower, diagonal=diagonal, upper=upper, shift=shift, rhs=rhs)
    inputs |= {"axis": axis, "periodic": periodic, "method": method, "singular": singular}
    outputs = _given(solution=out, status=status, condition=condition, residual=residual)
    return call("tdma_solve", inputs, ("solution",), backend, threads, None, outputs)["solution"]


def solve_pentadiagonal(
    second_lower: Any,
    lower: Any,
    diagonal: Any,
    upper: Any,
    second_upper: Any,
    rhs: Any,
    *,
    axis: int = -1,
    periodic: bool = False,
    shift: Any = None,
    out: Any = None,
    status: Any = None,
    backend: Backend = "auto",
    threads: int = 0,
) -> Any:
    """As `solve`, where second_lower[i] multiplies x[i-2] and second_upper[i] multiplies x[i+2].

    >>> solve_pentadiagonal(1, 0, 2, 0, 1, [3.0, 2.0, 3.0])
    array([1., 1., 1.])
    """
    bands = {
        "second_lower": second_lower,
        "lower": lower,
        "diagonal": diagonal,
        "upper": upper,
        "second_upper": second_upper,
    }
    _warn_of_ambiguity(getattr(rhs, "shape", None), **bands)
    inputs = _numbers(**bands, shift=shift, rhs=rhs) | {"axis": axis, "periodic": periodic}
    return call("tdma_solve", inputs, ("solution",), backend, threads, None, _given(solution=out, status=status))[
        "solution"
    ]


def solve_blocks(
    lower: Any,
    diagonal: Any,
    upper: Any,
    rhs: Any,
    *,
    periodic: bool = False,
    shift: Any = None,
    out: Any = None,
    status: Any = None,
    backend: Backend = "auto",
    threads: int = 0,
) -> Any:
    """As `solve`, for blocks of up to 5 unknowns. `rhs` is (system, row, unknown), or (row, unknown) for one system.

    A coefficient is (system, row, equation, unknown). It leaves out first axes, or has 1, where it is shared.

    >>> solve_blocks(np.zeros((2, 2)), [[2.0, 0.0], [1.0, 1.0]], np.eye(2), [[3.0, 3.0], [2.0, 2.0]])
    array([[1., 1.],
           [1., 1.]])
    """
    inputs = _numbers(lower=lower, diagonal=diagonal, upper=upper, shift=shift, rhs=rhs)
    rank = len(getattr(inputs["rhs"], "shape", ()))
    if rank not in (2, 3):
        raise InputError(f"rhs has {rank} axes; expected (system, row, unknown) or (row, unknown)")
    for name in ("lower", "diagonal", "upper"):
        axes = len(getattr(inputs[name], "shape", ()))
        if not 2 <= axes <= rank + 1:
            raise InputError(f"{name} has {axes} axes; expected 2 to {rank + 1}, of which the last two are a block's")
        if axes <= rank:
            inputs[name] = inputs[name][(None,) * (rank + 1 - axes)]
    inputs |= {"axis": -2, "block_axis": -1, "periodic": periodic}
    return call("tdma_solve", inputs, ("solution",), backend, threads, None, _given(solution=out, status=status))[
        "solution"
    ]


class Factors:
    """Matrices that are factored once, for many right-hand sides of one `shape`. Give float32 for single precision."""

    def __init__(
        self,
        lower: Any,
        diagonal: Any,
        upper: Any,
        shape: Sequence[int],
        *,
        axis: int = -1,
        periodic: bool = False,
        shift: Any = None,
        singular: Singular = "fail",
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        _warn_of_ambiguity(shape, lower=lower, diagonal=diagonal, upper=upper)
        inputs = {
            "shift": shift,
            "singular": singular,
            "lower": lower,
            "diagonal": diagonal,
            "upper": upper,
            "extents": shape,
            "axis": axis,
            "periodic": periodic,
        }
        self._plan = Plan("tdma_factors", inputs, backend, threads)

    def solve(self, rhs: Any, *, out: Any = None, status: Any = None, residual: Any = None) -> Any:
        """The solution, shaped as `rhs`, which is real or complex."""
        outputs = _given(solution=out, status=status, residual=residual)
        return self._plan.call("tdma_solve", _numbers(rhs=rhs), ("solution",), outputs)["solution"]


@contextlib.contextmanager
def _failing_together(report: Callable[[dict[str, Any]], object]) -> Iterator[None]:
    """If this rank fails before it calls the library, the others wait there. A call with the fault ends their wait."""
    calls_before = _core.library_calls()
    try:
        yield
    except Exception as error:
        if _core.library_calls() == calls_before:
            with contextlib.suppress(InputError):
                report({"fault": ascii(error)})
        raise


class Distributed:
    """Systems whose rows are cut across the ranks of an mpi4py communicator, in the order of the ranks.

    `shape` is that of this rank's part. Making it, solving and closing it are collective; a `with` block closes it.
    With a `matrix`, which is (lower, diagonal, upper), and perhaps a `shift`, it keeps factors for `solve_factored`.
    """

    def __init__(
        self,
        communicator: Any,
        shape: Sequence[int],
        *,
        axis: int = -1,
        periodic: bool = False,
        precision: Literal["double", "single"] = "double",
        singular: Singular = "fail",
        matrix: tuple[Any, Any, Any] | None = None,
        shift: Any = None,
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        if not hasattr(communicator, "py2f"):
            raise InputError(f"communicator is of type {type(communicator).__name__}; expected one of mpi4py's")
        handle = {"communicator": communicator.py2f()}
        with _failing_together(lambda fault: _core.create("serial", 0, "tdma_distributed", handle | fault)):
            self._backend, self._threads = _backend_for_mpi(backend, threads), threads
            inputs = handle | {
                "extents": shape,
                "axis": axis,
                "periodic": periodic,
                "precision": precision,
                "singular": singular,
                "shift": shift,
            }
            self._has_matrix = matrix is not None
            if matrix is not None:
                if not hasattr(matrix, "__len__") or len(matrix) != 3:
                    raise InputError(f"matrix is {reprlib.repr(matrix)}; expected (lower, diagonal, upper)")
                bands = dict(zip(("lower", "diagonal", "upper"), matrix))
                _warn_of_ambiguity(shape, **bands)
                inputs |= bands
            self._plan: _core.Plan | None = _core.create(self._backend, threads, "tdma_distributed", inputs)

    def solve(
        self,
        lower: Any,
        diagonal: Any,
        upper: Any,
        rhs: Any,
        *,
        shift: Any = None,
        out: Any = None,
        status: Any = None,
        residual: Any = None,
    ) -> Any:
        """This rank's rows of the solution."""
        if self._plan is None:
            raise InputError("the distributed plan is closed")
        where = (self._backend, self._threads, self._plan)
        with _failing_together(lambda fault: call("tdma_solve", fault, (), *where)):
            if self._has_matrix and any(given is not None for given in (lower, diagonal, upper, shift)):
                raise InputError("the plan keeps a matrix, but was given coefficients; expected solve_factored(rhs)")
            _warn_of_ambiguity(getattr(rhs, "shape", None), lower=lower, diagonal=diagonal, upper=upper)
            inputs = _numbers(lower=lower, diagonal=diagonal, upper=upper, shift=shift, rhs=rhs)
            outputs = _given(solution=out, status=status, residual=residual)
            return call("tdma_solve", inputs, ("solution",), *where, outputs)["solution"]

    def solve_factored(self, rhs: Any, *, out: Any = None, status: Any = None, residual: Any = None) -> Any:
        """The same with the `matrix` that it keeps. Only right-hand sides are sent."""
        return self.solve(None, None, None, rhs, out=out, status=status, residual=residual)

    def close(self) -> None:
        """Frees its duplicate of the communicator."""
        self._plan = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
