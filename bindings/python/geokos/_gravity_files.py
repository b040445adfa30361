"""A geophysicist's grids, meshes and surveys, by the command's own readers.

A usual code for no value, such as -99999, is an error unless it is given as `missing_value`. It is then NaN.
"""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import Results, call, plainest_backend
from ._errors import InputError
from ._gravity_scene import COMPUTE, Mesh, Octree, Scene, Terrain
from ._units import convert

File = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Grid:
    """Values as (row, column), with NaN in the gaps. The coordinates have that shape. Rows run from the south."""

    easting: NDArray[Any]
    northing: NDArray[Any]
    values: NDArray[Any]
    units: str
    """Of the values; empty if the file has none."""
    is_geographic: bool | None
    """Whether the coordinates are longitude and latitude; None if the file does not say."""
    system: str
    """Of the coordinates, as `project` takes it; empty if the file has none."""
    heights: NDArray[Any] | None
    """At which an ICGEM grid was computed."""

    def elevation(self) -> Any:
        """The values in metres."""
        return convert("the grid", self.values, self.units, "m")

    def require_metres(self) -> None:
        if self.is_geographic:
            raise InputError("the grid is in degrees; expected metres. `terrain_gravity` and `project` take degrees")

    def terrain(self) -> Terrain:
        """A column round each point of a projected grid of elevation."""
        self.require_metres()
        return terrain_of(self)


def terrain_of(grid: Grid) -> Terrain:
    if np.ptp(grid.easting, axis=0).any() or np.ptp(grid.northing, axis=1).any():
        raise InputError("the grid is rotated; expected rows from west to east")
    return Terrain(edges_round(grid.easting[0]), edges_round(grid.northing[:, 0]), grid.elevation())


def edges_round(centres: NDArray[Any]) -> NDArray[Any]:
    if len(centres) < 2 or not np.all(np.diff(centres) > 0):
        raise InputError(f"the grid's {len(centres)} points along an axis are not in order; expected at least 2")
    middles = (centres[:-1] + centres[1:]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _read(operation: str, path: File, wanted: str, **inputs: float | None) -> Results:
    return call(operation, {"path": os.fspath(path), **inputs}, tuple(wanted.split()), plainest_backend())


def read_grid(path: File, missing_value: float | None = None) -> Grid:
    """A GeoTIFF, Surfer, Esri, Geosoft or ICGEM grid. The first three need the library GDAL."""
    found = _read("gravity_read_grid", path, "values frame heights map_units units system", missing_value=missing_value)
    values = found["values"].T
    row, column = np.indices(values.shape)
    easting, northing = (first + column * along + row * across for first, along, across in found.frame)
    units, system = (found[name].astype(int).astype(np.uint8).tobytes().decode() for name in ("units", "system"))
    heights = np.resize(found.heights, values.shape) if found.heights.size else None
    return Grid(easting, northing, values, units, (None, False, True)[int(found.map_units[0])], system, heights)


def read_mesh(path: File) -> Mesh | Octree:
    """A UBC tensor mesh or octree."""
    found = _read("gravity_read_mesh", path, "prisms x_edges y_edges z_edges")
    return Octree(found.prisms.T) if found.prisms.size else Mesh(found.x_edges, found.y_edges, found.z_edges)


def read_model(path: File, mesh: Mesh | Octree, missing_value: float | None = None) -> NDArray[Any]:
    """A UBC model in the file's own units, with NaN for air. One of vectors has a first axis of east, north and up."""
    cells = Scene(mesh, ([], [], [])).cells
    values = _read(
        "gravity_read_model",
        path,
        "values",
        missing_value=missing_value,
        **dict(zip(("nx", "ny", "nz"), reversed(cells))),
    )["values"]
    if os.fspath(path).lower().endswith(".sus"):
        values[values == -1] = np.nan
    return np.reshape(values, cells if values.size == math.prod(cells) else (3, *cells))


def read_survey(path: File, missing_value: float | None = None) -> Results:
    """UBC observations, or a list of topography: `coordinates`, `observed` and `uncertainties`, as `invert` takes them.

    `main_field` holds the other keywords of a magnetic survey.
    """
    found = _read(
        "gravity_read_survey",
        path,
        "stations directions components values deviations main_field",
        missing_value=missing_value,
    )
    names = [list(COMPUTE.outputs)[int(number)] for number in found.components]
    observed, uncertainties = (
        dict(zip(names, found[name].reshape(len(names), -1))) if found[name].size else {}
        for name in ("values", "deviations")
    )
    field: dict[str, Any] = dict(zip(("inclination", "declination", "field_strength"), map(float, found.main_field)))
    if found.directions.size:
        field["directions"] = tuple(found.directions)
    elif field and tuple(found.main_field[3:]) != tuple(found.main_field[:2]):
        field["directions"] = tuple(found.main_field[3:])
    return Results(coordinates=tuple(found.stations), observed=observed, uncertainties=uncertainties, main_field=field)
