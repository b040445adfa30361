"""Runs an operation on columns, for ZM and for a scheme of one's own."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._arrays import anywhere, permuted
from ._calls import Results, call, names_of, warn
from ._catalogue import Field, Operation
from ._completion import Completed
from ._errors import ItemsFailedWarning
from ._items import Labels, flatten, unflatten
from ._units import convert_units


class ColumnOperation:
    def __init__(self, operation: Operation, layers: str, status: str = "status") -> None:
        """`layers` is the input whose shape is that of the columns."""
        self.operation, self.layers, self.status = operation, layers, status
        outputs = operation.outputs
        required = (name for name, field in outputs.items() if field.is_required)
        self.main_results = names_of([*required, *(name for name, field in outputs.items() if field.is_main), status])
        self.tracer_arrays = [name for name, field in (operation.inputs | outputs).items() if len(field.axes) == 3]
        self.profiles = [name for name, field in operation.inputs.items() if len(field.axes) == 2]

    def wanted(self, fields: str | Iterable[str], out: Mapping[str, Any] | None) -> tuple[str, ...]:
        if not fields and not out:
            return self.main_results
        named = tuple(self.operation.outputs) if fields == "all" else names_of(fields)
        self.operation.require_outputs(named + (tuple(out) if isinstance(out, Mapping) else ()))
        return names_of(self.main_results + named)

    def on_arrays(
        self, inputs: dict[str, Any], wanted: tuple[str, ...], out: Mapping[str, Any] | None, where: tuple[str, int]
    ) -> Results:
        """Tracers are the first axis here, and the last in the library. `where` is the back end and its threads."""
        convert_units(inputs, self.operation)
        results = self._compute(self._tracers_last(inputs), wanted, out, where)
        for name in self.tracer_arrays:
            if name in results:
                results[name] = permuted(results[name], (results[name].ndim - 1, *range(results[name].ndim - 1)))
        return results

    def on_dataset(
        self,
        state: Any,
        labels: Labels,
        inputs: dict[str, Any],
        wanted: tuple[str, ...],
        out: Mapping[str, Any] | None,
        where: tuple[str, int],
    ) -> Any:
        for name in self.operation.inputs.keys() & inputs.keys():
            inputs[name] = labels.take(self.operation.inputs[name], inputs[name])
        if not isinstance(state, Completed):
            return labels.label(self._compute(inputs, wanted, out, where), self.operation)
        inputs.setdefault("level_order", state.level_order)
        above = state.per_column("levels_above_ground") if state.air.has_levels_below_ground else None
        results = labels.label(self._compute(inputs, wanted, out, where, above), self.operation)
        return results.assign_attrs(geokos_derived="; ".join(state.air.derived))

    def prepare(self, inputs: dict[str, Any]) -> None:
        """For a scheme that adds to the arguments of each call."""

    def _tracers_last(self, arrays: dict[str, Any]) -> dict[str, Any]:
        for name in self.tracer_arrays:
            array = arrays.get(name)
            if array is not None and not np.isscalar(array):
                array = array if name in self.operation.outputs else anywhere(name, array)
                if getattr(array, "ndim", 0) > 1:
                    arrays[name] = permuted(array, (*range(1, array.ndim), 0))
        return arrays

    def _compute(
        self,
        inputs: dict[str, Any],
        wanted: tuple[str, ...],
        out: Mapping[str, Any] | None,
        where: tuple[str, int],
        above_ground: Any = None,
    ) -> Results:
        layers = inputs[self.layers] = anywhere(self.layers, inputs[self.layers])
        items = tuple(layers.shape[: 1 - len(self.operation.inputs[self.layers].axes)])
        if len(items) != 1 or 1 in [getattr(inputs.get(name), "ndim", 2) for name in self.profiles]:
            flatten(inputs, self.operation, items, out)
        if above_ground is None or not above_ground.size:
            self.prepare(inputs)
            outputs = out and self._tracers_last(dict(out))
            results = call(self.operation.name, inputs, wanted, *where, None, outputs, self.operation.module)
        else:
            results = self._compute_above_ground(inputs, wanted, where, above_ground.astype(int))
            for name, array in (out or {}).items():
                array[...] = results[name]
        if len(items) != 1:
            unflatten(results, items)
        return results

    def _compute_above_ground(
        self, inputs: dict[str, Any], wanted: tuple[str, ...], where: tuple[str, int], above: Any
    ) -> Results:
        """A call takes one number of levels, so columns go in groups that have as many above the ground."""
        levels = inputs[self.layers].shape[1] - ("interface" in self.operation.inputs[self.layers].axes)
        above[above == 0] = levels  # such a column fails
        counts, sizes = np.unique(above, return_counts=True)
        results = Results()
        added: dict[str, Any] = {}
        for count in counts[np.argsort(-sizes, kind="stable")]:
            columns = np.flatnonzero(above == count)
            first = levels - count if inputs["level_order"] == "ground_first" else 0

            part = inputs | added
            for name, field in self.operation.inputs.items():
                if field.axes[0] == "column" and np.ndim(inputs.get(name, 0)):
                    part[name] = _shifted(field, np.asarray(inputs[name])[_place(field, columns, first, count)], -first)
            self.prepare(part)
            added = {name: value for name, value in part.items() if name not in inputs}
            found = call(self.operation.name, part, wanted, *where, module=self.operation.module, is_quiet=True)
            for name, array in found.items():
                field = self.operation.outputs[name]
                shape = (len(above), *(size + levels - count for size in array.shape[1:2]), *array.shape[2:])
                if name not in results:
                    results[name] = np.full(shape, field.value, array.dtype)
                results[name][_place(field, columns, first, count)] = _shifted(field, array, first)
        if failed := np.count_nonzero(results[self.status]):
            warn(
                f"{self.operation.name}: {failed} of {len(above)} columns failed; {self.status} says why",
                ItemsFailedWarning,
            )
        return results


def _place(field: Field, columns: Any, first: int, count: int) -> tuple[Any, ...]:
    return (columns, slice(first, first + count + ("interface" in field.axes)))[: len(field.axes)]


def _shifted(field: Field, values: Any, by: int) -> Any:
    return np.where(values < 0, values, values + by) if field.is_level_index else values
