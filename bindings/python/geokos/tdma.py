"""Many tridiagonal systems at once: lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1] = rhs[i].

The rows lie along one axis of `rhs`, which has up to three. A coefficient has the shape of `rhs`, with the extent 1
along any axis that shares it; or it lies along the rows alone; or it is a number. If all arrays are float32 the solve
is in single precision. Arrays of that precision are used in place, whatever their strides.

A system that is singular or not finite gets NaN, and there is an `ItemsFailedWarning`. `status` is an array of int32,
shaped as `rhs` without its rows, to be filled with 0 (solved), 1 (solved with pivoting), 2 (singular), 3 (not finite)
or 5 (uncertain). An uncertain system gets the warning too, and a solution of which no digit is certain. `out` receives
the solution, and may be `rhs` itself.
"""

import sys
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Literal, Self

from . import _core
from ._calls import Backend, call, resolve
from ._errors import InputError
from ._plans import Plan

__all__ = ["Distributed", "Factors", "solve"]


def _given(**outputs: Any) -> dict[str, Any] | None:
    return {name: array for name, array in outputs.items() if array is not None} or None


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
    out: Any = None,
    status: Any = None,
    condition: Any = None,
    backend: Backend = "auto",
    threads: int = 0,
) -> Any:
    """The solution, shaped as `rhs`.

    With `periodic`, lower[0] multiplies x[-1] and upper[-1] multiplies x[0]; otherwise those two are not read.
    The "team" method is for few long systems on a GPU. `condition` is a real array shaped as `status`, to be filled
    with estimates of the matrices' condition numbers in the 1-norm; they cost far more than the solve.

    >>> solve(-1, 2, -1, [1.0, 0.0, 1.0])
    array([1., 1., 1.])
    """
    inputs = {
        "lower": lower,
        "diagonal": diagonal,
        "upper": upper,
        "rhs": rhs,
        "axis": axis,
        "periodic": periodic,
        "method": method,
    }
    outputs = _given(solution=out, status=status, condition=condition)
    return call("tdma_solve", inputs, ("solution",), backend, threads, None, outputs)["solution"]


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
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        inputs = {
            "lower": lower,
            "diagonal": diagonal,
            "upper": upper,
            "extents": shape,
            "axis": axis,
            "periodic": periodic,
        }
        self._plan = Plan("tdma_factors", inputs, backend, threads)

    def solve(self, rhs: Any, *, out: Any = None, status: Any = None) -> Any:
        """The solution, shaped as `rhs`."""
        return self._plan.call("tdma_solve", {"rhs": rhs}, ("solution",), _given(solution=out, status=status))[
            "solution"
        ]


class Distributed:
    """Systems whose rows are cut across the ranks of an mpi4py communicator, in the order of the ranks.

    `shape` is that of this rank's part. Making it, solving and closing it are collective; a `with` block closes it.
    """

    def __init__(
        self,
        communicator: Any,
        shape: Sequence[int],
        *,
        axis: int = -1,
        periodic: bool = False,
        precision: Literal["double", "single"] = "double",
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        if not hasattr(communicator, "py2f"):
            raise InputError(f"communicator is of type {type(communicator).__name__}; expected one of mpi4py's")
        self._backend, self._threads = _backend_for_mpi(backend, threads), threads
        inputs = {
            "communicator": communicator.py2f(),
            "extents": shape,
            "axis": axis,
            "periodic": periodic,
            "precision": precision,
        }
        self._plan: _core.Plan | None = _core.create(self._backend, threads, "tdma_distributed", inputs)

    def solve(self, lower: Any, diagonal: Any, upper: Any, rhs: Any, *, out: Any = None, status: Any = None) -> Any:
        """This rank's rows of the solution."""
        if self._plan is None:
            raise InputError("the distributed plan is closed")
        inputs = {"lower": lower, "diagonal": diagonal, "upper": upper, "rhs": rhs}
        outputs = _given(solution=out, status=status)
        return call("tdma_solve", inputs, ("solution",), self._backend, self._threads, self._plan, outputs)["solution"]

    def close(self) -> None:
        """Frees its duplicate of the communicator."""
        self._plan = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
