"""One call of the library."""

import functools
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import InputError, ItemsFailedWarning

Backend = Literal["auto", "serial", "openmp", "cuda", "hip", "sycl"]


class Results(dict[str, Any]):
    """Arrays by name, as keys and as attributes."""

    settings: Mapping[str, Any] = {}
    """Of ZM's convection, for the processes that follow it."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"there is no result {name!r}; there are {', '.join(self)}")


def backends() -> list[str]:
    """The back ends that work in this process. The last is the one that "auto" takes."""
    on_host = [name for name in ("serial", "openmp") if not _core.why_unavailable(name, 0)]
    return on_host + [name for name in _core.gpu_memories() if _core.has_gpu(name)]


def set_device(number: int) -> None:
    """Chooses the GPU. Call it before the first call on a GPU: a process keeps the one that it uses first.

    Without it, that call takes the GPU of its arrays, else the one in KOKKOS_DEVICE_ID, else the thread's current one.
    """
    if not isinstance(number, int | np.integer) or not 0 <= number < 1024:
        raise InputError(f"the device is {number!r}; expected the number of a GPU, from 0")
    _core.set_device(int(number))


@functools.cache
def plainest_backend() -> Backend:
    """Serial, unless this build's Kokkos lacks it."""
    return "openmp" if _core.why_unavailable("serial", 0) and not _core.why_unavailable("openmp", 0) else "serial"


@functools.cache
def _best_backend(threads: int) -> str:
    _core.why_unavailable("", threads)  # the first call sets how many threads Kokkos has
    found = backends()
    for name in _core.gpu_memories().keys() - found:
        if " is of version " in (reason := _core.why_unavailable(name, 0)):
            warn(reason, RuntimeWarning)
    return (found or ["serial"])[-1]


os.register_at_fork(after_in_child=_best_backend.cache_clear)


@functools.cache
def _best_for_module(best: str, threads: int, module: str) -> str:
    """A module need not have been built for the GPU."""
    reason = _core.why_unavailable(best, threads, module) if best in _core.gpu_memories() else ""
    if " is of version " in reason:
        warn(reason, RuntimeWarning)
    return [name for name in backends() if name not in _core.gpu_memories()][-1] if reason else best


def resolve(backend: str, threads: int, module: str = "") -> str:
    if backend != "auto":
        return backend
    return _best_for_module(_best_backend(threads), threads, module) if module else _best_backend(threads)


def warn(message: str, category: type[Warning]) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def names_of(fields: str | Iterable[str]) -> tuple[str, ...]:
    return (fields,) if isinstance(fields, str) else tuple(dict.fromkeys(fields))


def _refuse_overlaps(outputs: dict[str, Any], inputs: dict[str, Any]) -> None:
    """The library itself decides on arrays that start at one place and lie alike."""
    arrays = [item for item in (*outputs.items(), *inputs.items()) if isinstance(item[1], np.ndarray)]
    for n, (name, array) in enumerate(arrays):
        for other, theirs in arrays[n + 1 :] if name in outputs else ():
            if array is theirs or not np.may_share_memory(array, theirs) or not np.shares_memory(array, theirs):
                continue
            if (array.ctypes.data, array.strides) != (theirs.ctypes.data, theirs.strides):
                raise InputError(f"the output {name} overlaps {other}; expected other memory")


def call(
    operation: str,
    inputs: dict[str, Any],
    wanted: tuple[str, ...],
    backend: str,
    threads: int = 0,
    plan: _core.Plan | None = None,
    out: Mapping[str, Any] | None = None,
    module: str = "",
    is_quiet: bool = False,
) -> Results:
    """The arrays of `out`, and new ones for the rest of `wanted`. Unless `is_quiet`, it warns of items that failed."""
    results, outputs = Results(), {}
    if out is not None:
        if not isinstance(out, Mapping):
            raise InputError(f"out is of type {type(out).__name__}; expected arrays by the results' names")
        outputs = dict(out)
        _refuse_overlaps(outputs, inputs)
        results.update(outputs)
        wanted = tuple(name for name in wanted if name not in outputs)
    failure = _core.call(
        resolve(backend, threads, module), threads, operation, plan, inputs, wanted, outputs, results, module
    )
    if failure and not is_quiet:
        warn(failure, ItemsFailedWarning)
    return results
