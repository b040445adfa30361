"""Schemes of one's own, from the module that geokos_add_schemes builds."""

import os
from collections.abc import Callable, Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from . import _core
from ._arrays import is_on_gpu
from ._calls import Backend, plainest_backend
from ._catalogue import Operation, operations
from ._columns import ColumnOperation
from ._completion import Completed
from ._errors import InputError
from ._items import is_dataset, level_order_of


def load(path: str | os.PathLike[str]) -> SimpleNamespace:
    """The schemes of the module at `path`, each as a function under its name.

    A function takes a Dataset, which it completes as the command completes a file, or a mapping of arrays
    (columns..., level). Its keywords are the scheme's keys and inputs, `level_order`, `fields`, `out`, `backend` and
    `threads`. Its docstring lists the inputs, results and keys.
    """
    module = os.path.abspath(path)
    found = operations(module)
    if not found:
        raise InputError(_core.why_unavailable(plainest_backend(), 0, module) or f"{module} has no scheme of its own")
    return SimpleNamespace(**{name: _function_for(operation) for name, operation in found.items()})


def _function_for(operation: Operation) -> Callable[..., Any]:
    required = [name for name, field in operation.inputs.items() if field.is_required]
    with_levels = [name for name in required if len(operation.inputs[name].axes) > 1]
    columns = {name: ColumnOperation(operation, name) for name in with_levels}

    def run(
        state: Mapping[Any, Any] | None = None,
        *,
        fields: str | Iterable[str] = (),
        out: Mapping[str, Any] | None = None,
        backend: Backend = "auto",
        threads: int = 0,
        **keywords: Any,
    ) -> Any:
        if is_dataset(state):
            state = Completed(state, operation.inputs, required, keywords)
        inputs = {name: state[name] for name in operation.inputs if state is not None and name in state} | keywords
        for name in required:
            if inputs.get(name) is None:
                raise InputError(f"{operation.name}: {name} is missing")
        # The input with the most axes gives the shape, because others may be numbers or shared by the columns.
        scheme = columns[
            max(with_levels, key=lambda name: getattr(inputs[name], "ndim", 0) - len(operation.inputs[name].axes))
        ]
        wanted = scheme.wanted(fields, out)
        if isinstance(state, Completed):
            tracers = next((inputs[name] for name in scheme.tracer_arrays if name in inputs), None)
            return scheme.on_dataset(state, state.labels(tracers), inputs, wanted, out, (backend, threads))
        pressure = inputs.get("pressure", inputs.get("interface_pressure"))
        if "level_order" not in inputs and pressure is not None and not is_on_gpu(pressure):
            inputs["level_order"] = level_order_of(pressure)
        return scheme.on_arrays(inputs, wanted, out, (backend, threads))

    run.__name__ = run.__qualname__ = operation.name
    run.__doc__ = f"The scheme {operation.name}; `geokos.load` lists the keywords.\n{operation.describe()}"
    return run
