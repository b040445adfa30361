"""Gravity's models and stations, as the library takes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._calls import Results, call, warn
from ._catalogue import operation
from ._errors import InputError
from ._grids import in_order_of_cells, in_units

Coordinates = Sequence[ArrayLike] | NDArray[Any]
Method = Literal["auto", "direct", "nodes", "fft", "tree", "matrix"]


@dataclass(frozen=True, eq=False)
class Mesh:
    """A tensor mesh, by its ascending edges. Values of its cells are (z, y, x), or those flattened."""

    x_edges: ArrayLike
    y_edges: ArrayLike
    z_edges: ArrayLike


@dataclass(frozen=True, eq=False)
class Terrain:
    """A column from `reference` to `surface` in each cell of a grid. Values of its cells are (y, x), or flat."""

    x_edges: ArrayLike
    y_edges: ArrayLike
    surface: ArrayLike
    reference: ArrayLike = 0.0


@dataclass(frozen=True, eq=False)
class Octree:
    """Prisms (west, east, south, north, bottom, top) that an inversion smooths across the faces that they share."""

    prisms: ArrayLike


Model = Mesh | Terrain | Octree | ArrayLike
COMPUTE = operation("gravity_compute")
VACUUM_PERMEABILITY = 1.25663706212e-6
_ALWAYS_FINITE = ("potential", "g_e", "g_n", "g_z")


class Scene:
    def __init__(self, model: Model, coordinates: Coordinates, is_geographic: bool = False) -> None:
        on_map = "" if is_geographic else "m"
        self.inputs: dict[str, Any]
        self.cells: tuple[int, ...]
        if isinstance(model, (Mesh, Terrain)):
            edges = {
                name: in_units(name, value, on_map) for name, value in vars(model).items() if name.endswith("_edges")
            }
            self.cells = tuple(values.size - 1 for values in reversed(edges.values()))
            self.inputs = edges
            if isinstance(model, Terrain):
                self.inputs |= {
                    name: self.per_cell(name, getattr(model, name), "m") for name in ("surface", "reference")
                }
        else:
            prisms = in_units("prisms", model.prisms if isinstance(model, Octree) else model, "m")
            if prisms.ndim < 2:
                prisms = prisms.reshape((1, -1) if prisms.size else (0, 6))
            self.inputs, self.cells = {"prisms": prisms}, (len(prisms),)
        if len(coordinates) < 3 or (len(coordinates) > 3 and isinstance(coordinates, np.ndarray)):
            raise InputError(f"there are {len(coordinates)} coordinates; expected easting, northing and upward")
        if hasattr(coordinates[0], "dims") or hasattr(coordinates[1], "dims"):
            coordinates = _broadcast_by_name(coordinates)
        self.station_dimensions = getattr(coordinates[0], "dims", None)
        x, y, z = (
            in_units("easting", coordinates[0], on_map),
            in_units("northing", coordinates[1], on_map),
            in_units("upward", coordinates[2], "m"),
        )
        if not x.shape == y.shape == z.shape:
            try:
                x, y, z = np.broadcast_arrays(x, y, z)
            except ValueError:
                raise InputError(
                    f"the coordinates are {x.shape}, {y.shape} and {z.shape}; expected shapes that broadcast"
                ) from None
        self.stations = x.shape
        self.inputs["stations"] = np.array((x, y, z), np.float64).reshape(3, -1).T

    def compute(self, wanted: tuple[str, ...], method: str, tolerance: float, backend: str, threads: int) -> Results:
        COMPUTE.require_outputs(wanted)
        self.inputs["method"], self.inputs["tolerance"] = method, tolerance
        results = call(COMPUTE.name, self.inputs, wanted, backend, threads)
        for name, values in results.items():
            if name not in _ALWAYS_FINITE and (undefined := np.count_nonzero(np.isnan(values))):
                warn(f"{name} is NaN at {undefined} stations, which lie on singular points of a prism", UserWarning)
            results[name] = values.reshape(self.stations)
        return results

    def set_directions(self, directions: Sequence[ArrayLike] | None) -> None:
        """From each station's inclination and declination."""
        if directions is not None:
            if len(directions) != 2:
                raise InputError(f"directions has {len(directions)} parts; expected inclination and declination")
            angles = (self.per_station("directions", part) for part in directions)
            self.inputs["directions"] = unit_vectors(*(np.broadcast_to(a, math.prod(self.stations)) for a in angles))

    def vectors(self, name: str, value: Any) -> NDArray[Any]:
        """As (cell, 3), from east, north and up."""
        parts = [self.per_cell(name, part, "A m-1") for part in value]
        count = math.prod(self.cells)
        if len(parts) != 3 or any(np.ndim(part) and np.size(part) != count for part in parts):
            raise InputError(
                f"{name} has parts of the sizes {[np.size(part) for part in parts[:4]]}; "
                f"expected east, north and up, of {count} each"
            )
        return np.column_stack([np.broadcast_to(part, count) for part in parts])

    def per_cell(self, name: str, value: Any, units: str = "") -> Any:
        return _flat(name, in_order_of_cells(name, value), self.cells, units)

    def per_station(self, name: str, value: Any) -> Any:
        if hasattr(value, "transpose") and set(getattr(value, "dims", [None])) == set(self.station_dimensions or ()):
            value = value.transpose(*self.station_dimensions or ())
        field = COMPUTE.outputs.get(name.removesuffix("_uncertainty"))
        return _flat(name, value, self.stations, field.units if field else "")


def points_of(coordinates: Coordinates) -> NDArray[Any]:
    """As (point, 3), without the points that have no height."""
    points: NDArray[Any] = Scene([], coordinates).inputs["stations"]
    return np.compress(~np.isnan(points[:, 2]), points, axis=0)


def unit_vectors(inclination: Any, declination: Any) -> NDArray[Any]:
    """With the last axis east, north and up."""
    down, east = np.radians(inclination), np.radians(declination)
    return np.stack([np.cos(down) * np.sin(east), np.cos(down) * np.cos(east), -np.sin(down)], axis=-1)


def induced(inclination: float | None, declination: float | None, field_strength: float) -> Any:
    """The magnetisation of a susceptibility of 1."""
    if inclination is None or declination is None:
        raise InputError(
            "field_strength is given without the main field's direction; expected inclination and declination"
        )
    return unit_vectors(inclination, declination) * (field_strength * 1e-9 / VACUUM_PERMEABILITY)


def is_magnetic(field: str) -> bool:
    return COMPUTE.outputs[field].units.startswith("nT")


def _broadcast_by_name(coordinates: Coordinates) -> list[Any]:
    import xarray

    named = [axis for axis in coordinates[:3] if isinstance(axis, xarray.DataArray)]
    widest = sorted(reversed(named), key=lambda axis: -axis.ndim)  # so that a grid is (northing, easting)
    like = xarray.broadcast(*widest)[0]
    return [
        axis.broadcast_like(like).transpose(*like.dims) if isinstance(axis, xarray.DataArray) else axis
        for axis in coordinates[:3]
    ]


def _flat(name: str, value: Any, shape: tuple[int, ...], units: str) -> Any:
    if value is None:
        return None
    array = in_units(name, value, units)
    if array.ndim > 1 and array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}; expected {shape}, or that flattened")
    return array.ravel() if array.ndim else float(array)
