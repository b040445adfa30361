"""Plans that can go to another process."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import is_on_gpu, on_host
from ._calls import Results, call, resolve
from ._errors import InputError


def _own_copy(name: str, value: Any) -> Any:
    """The caller may change an array later. Axes along which it only repeats stay so."""
    if value is None or isinstance(value, str | bool | int | float):
        return value
    array = on_host(name, value)
    distinct = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return distinct.copy("K") if distinct.shape == array.shape else np.broadcast_to(distinct.copy("K"), array.shape)


class Plan:
    """It keeps its arguments, and is made again when it has been pickled, or when a fork changes what "auto" means."""

    def __init__(self, kind: str, inputs: dict[str, Any], backend: str, threads: int) -> None:
        self._kind, self._backend, self._threads = kind, backend, threads
        chosen = resolve(backend, threads)
        self._made = {chosen: _core.create(chosen, threads, kind, inputs)}
        is_on_host = not any(map(is_on_gpu, inputs.values()))
        self._inputs = {name: _own_copy(name, value) for name, value in inputs.items()} if is_on_host else None

    def call(self, operation: str, inputs: dict[str, Any], wanted: tuple[str, ...], out: Any = None) -> Results:
        chosen = resolve(self._backend, self._threads)
        if chosen not in self._made:
            self._made[chosen] = _core.create(chosen, self._threads, self._kind, self._arguments())
        return call(operation, inputs, wanted, chosen, self._threads, self._made[chosen], out)

    def _arguments(self) -> dict[str, Any]:
        if self._inputs is None:
            raise InputError("the plan was made from arrays on a GPU; expected arrays on the host, to make it again")
        return self._inputs

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made": {}, "_inputs": self._arguments()}
