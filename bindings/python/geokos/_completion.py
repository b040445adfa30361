"""Completes a Dataset as the command completes a file: the same code finds, converts and derives the inputs."""

from collections.abc import Collection, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import on_host
from ._calls import warn
from ._catalogue import Field
from ._cf import quantities
from ._errors import InputError
from ._items import Labels, check_coordinates

if TYPE_CHECKING:
    from xarray import Dataset

_EXTENTS = {(): 0, ("level",): 1, ("interface",): 2}


class Completed(dict[str, Any]):
    """A Dataset's inputs under our names. Each keyword that is an input, or that inputs follow from, overrides it."""

    def __init__(
        self,
        dataset: "Dataset",
        fields: Mapping[str, Field],
        required: Collection[str],
        keywords: dict[str, Any],
        filled: bool = False,
        has_sea: bool = False,
    ) -> None:
        """Takes the keywords that are no inputs out of `keywords`.

        With `filled`, see Atmosphere::read_filled. With `has_sea`, see Atmosphere::watch_the_sea.
        """
        import xarray

        given = {
            name: value
            for name, value in keywords.items()
            if value is not None and (name in fields or name in quantities())
        }
        for name in given.keys() - fields.keys():
            del keywords[name]
        self.dataset = dataset
        self.attrs = dict(dataset.attrs)
        # Arrays with axes of their own, such as tracers or channels, are taken as they are.
        own_axes = {
            name for name, field in fields.items() if field.axes[0] == "tracer" or field.axes[1:] not in _EXTENTS
        }
        self.update({name: dataset[name] for name in own_axes if name in dataset and name not in given})
        may_be_assumed = {*required, "emissivity"}
        sought = [
            name
            for name in fields
            if name not in self and name not in given and (name not in own_axes or name in may_be_assumed)
        ]
        try:
            self.air = _open(dataset, {name: value for name, value in given.items() if name not in own_axes})
            if has_sea:
                self.air.watch_the_sea()
            units = {
                name: self.air.provide(
                    name, fields[name].units, _EXTENTS.get(fields[name].axes[1:], 0), name in required
                )
                for name in sought
                if "tracer" not in fields[name].axes
            }
            self.air.watch_the_ground(filled)
            values = {name: np.frombuffer(self.air.read(name, filled)) for name in units if units[name]}
        except InputError as error:
            raise InputError(_with_keywords(str(error))) from None
        for warning in self.air.warnings():
            if " is not used, because this run" not in warning:
                warn(_with_keywords(warning), UserWarning)

        order, level, interface = self.air.axes()
        self.order: tuple[Hashable, ...] = tuple(order)
        self.axes: dict[str, Hashable] = {"level": level, "interface": interface}
        self.level_order = "ground_first" if self.air.is_ground_first else "top_first"
        items = {name: dataset.sizes[name] for name in order if name != level}
        for name, array in values.items():
            own = {
                self.axes[axis]: dataset.sizes[level] + (axis == "interface")
                for axis in fields[name].axes[1:]
                if axis in self.axes
            }
            sizes = items | own if filled else own | items
            self[name] = xarray.Variable(tuple(sizes), array.reshape(tuple(sizes.values())), {"units": units[name]})

    def labels(self, tracers: Any = None) -> Labels:
        """The axis of `tracers` is the first that the layers lack."""
        own = [name for name in getattr(tracers, "dims", ()) if name not in self.order]
        return Labels(self.dataset, self.order, self.axes | ({"tracer": own[0]} if own else {}))

    def per_column(self, name: str) -> Any:
        """One of the reader's own quantities, as (column, level) or (column)."""
        values = np.frombuffer(self.air.read(name, False))
        return values.reshape(self.dataset.sizes[self.axes["level"]], -1).T if name == "humidity_per_kelvin" else values


def lacks_any(dataset: "Dataset", required: Collection[str], keywords: Mapping[str, Any]) -> bool:
    return any(name not in dataset and name not in keywords for name in required)


def _with_keywords(message: str) -> str:
    for key, keyword in (
        ("[input.constants] sets", "keywords set"),
        ("input.constants.", "the keyword "),
        ("input.variables.", "a DataArray for the keyword "),
    ):
        message = message.replace(key, keyword)
    return message


def _attributes(attributes: Mapping[Hashable, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in attributes.items():
        if isinstance(value, str | bytes):
            found[str(name)] = value.decode(errors="replace") if isinstance(value, bytes) else value
        elif np.asarray(value).dtype.kind in "fiub":
            found[str(name)] = np.ravel(value).astype(float).tolist()
    return found


def _open(dataset: "Dataset", given: Mapping[str, Any]) -> _core.Atmosphere:
    import xarray

    variables = {}
    labelled = {name: getattr(value, "variable", value) for name, value in given.items() if hasattr(value, "dims")}
    for key, value in given.items():
        if key not in labelled and np.ndim(value):
            raise InputError(f"{key} has no dimensions by name; expected a DataArray or a number beside this Dataset")
        check_coordinates(key, value, dataset)
    for name, variable in (dict(dataset.variables) | labelled).items():
        if variable.dtype.kind in "fiub":
            variables[str(name)] = variable
        elif variable.dims == (name,) and (variable.dtype.kind == "M" or "calendar" in variable.encoding):
            variables[str(name)] = xarray.Variable(name, np.arange(variable.size), {"units": "days since 1970-01-01"})

    def read(name: str, start: list[int], count: list[int]) -> bytes:
        box = variables[name][tuple(slice(first, first + size) for first, size in zip(start, count))]
        return np.asarray(on_host(name, box), np.float64).tobytes()

    # xarray may have moved these two from the attributes.
    links = ("formula_terms", "bounds")
    header = [
        (
            name,
            list(map(str, each.dims)),
            each.shape,
            _attributes({link: each.encoding[link] for link in links if link in each.encoding} | each.attrs),
            bool(each.dtype == np.float32),
        )
        for name, each in variables.items()
    ]
    constants = {name: float(value) for name, value in given.items() if name not in labelled}
    return _core.Atmosphere(header, _attributes(dataset.attrs), read, constants)
