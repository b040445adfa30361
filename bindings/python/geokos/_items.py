"""The library takes one axis of columns or profiles; arrays and Datasets may have any number."""

import math
import sys
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from ._arrays import on_host
from ._calls import Results
from ._catalogue import Field, Operation
from ._errors import InputError
from ._units import in_si

if TYPE_CHECKING:
    from xarray import Dataset

_ITEM_AXES = ("column", "profile")


def is_dataset(value: object) -> "TypeGuard[Dataset]":
    xarray = sys.modules.get("xarray")  # nobody can have a Dataset without it
    return xarray is not None and isinstance(value, xarray.Dataset)


def flatten(inputs: dict[str, Any], operation: Operation, items: tuple[int, ...], out: object) -> None:
    """Gives each array of (items..., own axes) one axis of items."""
    if out and len(items) != 1:
        raise InputError(f"out is given for items of the shape {items}; expected one axis of items, or no out")
    for name, field in operation.inputs.items():
        if inputs.get(name) is None or field.axes[0] not in _ITEM_AXES:
            continue
        array = on_host(name, inputs[name])
        if array.ndim == 0:
            continue
        own = array.shape[max(array.ndim - len(field.axes) + 1, 0) :]
        try:
            inputs[name] = np.broadcast_to(array, items + own).reshape(math.prod(items), *own)
        except ValueError:
            raise InputError(f"{operation.name}: {name} has the shape {array.shape}; expected {items + own}") from None


def unflatten(results: Results, items: tuple[int, ...]) -> None:
    for name, array in results.items():
        results[name] = array.reshape(items + array.shape[1:])


def level_order_of(pressure: Any) -> str:
    """By a vote, so that no bad profile decides."""
    values = on_host("pressure, from which level_order is found,", pressure)
    if values.size == 0 or values.ndim == 0:
        return "top_first"
    values = values if values.ndim == 2 else values.reshape(-1, values.shape[-1])
    sample = values[:: len(values) // 15 + 1]
    ends = sample[:, :: max(sample.shape[1] - 1, 1)].tolist()
    votes = sum((row[0] > row[-1]) - (row[0] < row[-1]) for row in ends)
    return "ground_first" if votes > 0 else "top_first"


def check_coordinates(name: str, value: Any, dataset: "Dataset") -> None:
    for dimension, index in getattr(value, "indexes", {}).items():
        if dimension in dataset.indexes and not index.equals(dataset.indexes[dimension]):
            raise InputError(f"{name} has other coordinates along {dimension} than the Dataset")


class Labels:
    """Takes arrays in SI from a Dataset, and makes one of results.

    `order` has the dimensions of a field of layers, and `axes` maps the library's axes to dimensions.
    """

    def __init__(self, dataset: "Dataset", order: tuple[Hashable, ...], axes: Mapping[str, Hashable]) -> None:
        self.dataset = dataset
        self.axes = dict(axes)
        self.order = order
        self.items = tuple(dimension for dimension in self.order if dimension not in self.axes.values())

    def dimensions(self, field: Field) -> tuple[Hashable, ...]:
        own = tuple(self.axes.get(axis, axis) for axis in field.axes if axis not in _ITEM_AXES)
        return self.items + own if field.axes[0] in _ITEM_AXES else own

    def take(self, field: Field, value: Any) -> Any:
        """A DataArray's values in the library's order, repeated along the axes that it lacks. Others stay."""
        if not hasattr(value, "dims"):
            return value
        expected = self.dimensions(field)
        if not set(value.dims) <= set(expected):
            raise InputError(f"{field.name} has the dimensions {value.dims}; expected some of {expected}")
        check_coordinates(field.name, value, self.dataset)
        variable = getattr(value, "variable", value)
        if variable.ndim == 0:
            return float(in_si(field, variable))
        sizes = {name: value.sizes.get(name, self.dataset.sizes.get(name, 1)) for name in expected}
        return variable.copy(data=in_si(field, variable), deep=False).set_dims(sizes).transpose(*expected).values

    def label(self, results: Results, operation: Operation) -> "Dataset":
        import xarray

        variables = {}
        for name, array in results.items():
            field = operation.outputs[name]
            variable = xarray.Variable(
                self.dimensions(field), array, {"units": field.units, "long_name": field.long_name}
            )
            variables[name] = variable.transpose(*sorted(variable.dims, key=self._place))
        used = {dimension for variable in variables.values() for dimension in variable.dims}
        coordinates = {
            name: values
            for name, values in self.dataset.coords.items()
            if set(values.dims) <= used and name not in variables
        }
        return xarray.Dataset(variables, coordinates)

    def _place(self, dimension: Hashable) -> float:
        """Results keep the input's order. Tracers come first; other new axes come last, or before last levels."""
        dimension = self.axes["level"] if dimension == self.axes.get("interface") else dimension
        if dimension in self.order:
            return self.order.index(dimension)
        if dimension == self.axes.get("tracer"):
            return -1
        last = len(self.order) - 1
        return last - 0.5 if self.order[last] == self.axes["level"] else last + 1
