"""Gravity from longitude and latitude: terrain on the sphere, normal gravity and projections."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._calls import Backend, Results, call, plainest_backend, warn
from ._cf import attribute
from ._errors import InputError
from ._gravity_files import Grid, edges_round, terrain_of
from ._gravity_scene import Coordinates, Method, Scene, Terrain
from ._grids import in_order_of_cells, in_units

Layer = Any
"""A `Terrain`, a `Grid`, or a DataArray of elevation."""


def project(longitude: ArrayLike, latitude: ArrayLike, projection: str = "utm") -> tuple[NDArray[Any], NDArray[Any]]:
    """Easting and northing from WGS84, by the library PROJ. `projection` is as "utm", "utm:35S" or "EPSG:32735"."""
    scene = Scene([], (longitude, latitude, 0), True)
    inputs = {"stations": scene.inputs["stations"], "projection": projection}
    east, north, _ = call("gravity_project", inputs, ("projected",), plainest_backend()).projected
    return east.reshape(scene.stations), north.reshape(scene.stations)


def normal_gravity(latitude: ArrayLike, height: ArrayLike) -> NDArray[Any]:
    """In mGal, of the WGS84 ellipsoid, at a geodetic latitude in degrees and a height in metres.

    >>> normal_gravity([0, 90], 0).round(3)
    array([978032.534, 983218.494])
    """
    scene = Scene([], (0, latitude, height), True)
    found = call("gravity_normal", {"stations": scene.inputs["stations"]}, ("normal_gravity",), plainest_backend())
    return np.reshape(found.normal_gravity, scene.stations)


def _as_terrain(layer: Layer, is_geographic: bool, reference: float | None) -> Terrain:
    says_geographic = None
    if isinstance(layer, Grid):
        says_geographic, layer = layer.is_geographic, terrain_of(layer)
    elif not isinstance(layer, Terrain):
        if len(getattr(layer, "dims", ())) != 2:
            raise InputError("a terrain has no two named axes; expected a Terrain, a Grid, or a DataArray of elevation")
        in_degrees = {
            name: "x" if "lon" in str(name).lower() else "y"
            for name in layer.dims
            if str(name).lower()[:3] in ("lon", "lat")
        }
        says_geographic = True if in_degrees else False if "easting" in layer.dims else None
        if units := attribute(layer[layer.dims[0]], "units"):
            says_geographic = units.lower().startswith("deg")
        layer = layer.rename(in_degrees)
        if is_geographic and "x" in layer.coords:
            layer = layer.assign_coords(x=np.unwrap(layer.x.values, period=360))
        layer = in_order_of_cells("the terrain", layer)
        y, x = (edges_round(in_units(str(name), layer[name], "" if is_geographic else "m")) for name in layer.dims)
        layer = Terrain(x, y, in_units("the terrain", layer, "m"))
    if says_geographic not in (None, is_geographic):
        raise InputError(
            f"a terrain is in {'degrees' if says_geographic else 'metres'}; expected geographic={says_geographic}"
        )
    return Terrain(layer.x_edges, layer.y_edges, layer.surface, layer.reference if reference is None else reference)


def terrain_gravity(
    terrain: Layer | Sequence[Layer],
    coordinates: Coordinates,
    *,
    geographic: bool = True,
    density: float = 2670,
    density_below: float | None = None,
    reference: float | None = None,
    radius: float | None = None,
    station_cell: Literal["keep", "level"] = "keep",
    missing_value: float | None = None,
    progressbar: bool = False,
    method: Method = "auto",
    backend: Backend = "auto",
    threads: int = 0,
) -> NDArray[Any]:
    """g_z of the rock between the `reference` and a terrain, at (longitude, latitude, height), inside the rock too.

    A terrain is a `Terrain`, a `Grid` or a DataArray; or a list of those, from coarse to fine. Without `geographic`,
    all is in metres on a plane. The other keywords are as the command's keys.
    """
    if station_cell not in ("keep", "level"):
        raise InputError(f"station_cell is {station_cell!r}; expected 'keep' or 'level'")
    inputs: dict[str, Any] = {"prisms": np.empty((0, 6)), "density": np.empty(0), "geographic": geographic}
    for layer in terrain if isinstance(terrain, list | tuple) else [terrain]:
        grid = Scene(_as_terrain(layer, geographic, reference), ([], [], []), geographic).inputs
        del grid["stations"]
        rock = {"rock": density, "below": density_below, "missing_value": missing_value}
        found = call("gravity_overlay", inputs | grid | rock, ("columns", "densities"), plainest_backend())
        inputs |= {"prisms": found.columns.T, "density": found.densities}
    scene = Scene([], coordinates, geographic)
    if 0 < abs(density) < 25:
        warn(f"density is {density}, and its unit is kg/m3", UserWarning)
    if np.any(np.abs(scene.inputs["stations"][:, 2] - 6.371e6) < 5e4):
        raise InputError("the stations seem to have radii; expected heights")
    inputs["progressbar"] = progressbar or None
    inputs |= {
        "stations": scene.inputs["stations"],
        "radius": radius,
        "level": station_cell == "level",
        "method": method,
    }
    found = call("gravity_relief", inputs, ("g_z", "burial"), backend, threads)
    if outside := np.count_nonzero(np.isnan(found.burial)):
        warn(f"{outside} of {found.g_z.size} stations have no terrain under them", UserWarning)
    if station_cell == "keep" and (buried := np.count_nonzero(found.burial > 0.01)):
        warn(f"{buried} of {found.g_z.size} stations are under the top of their column of terrain", UserWarning)
    return np.reshape(found.g_z, scene.stations)


def bouguer(terrain: Layer | Sequence[Layer], coordinates: Coordinates, gravity: ArrayLike, **keywords: Any) -> Results:
    """`normal_gravity`, `disturbance`, `g_z` and `bouguer_disturbance`, from absolute `gravity` in mGal.

    The coordinates are (longitude, latitude, height). The keywords are those of `terrain_gravity`.
    """
    if not keywords.get("geographic", True):
        raise InputError("geographic is false; expected longitude and latitude, which normal gravity needs")
    scene = Scene([], coordinates, True)
    observed = np.reshape(scene.per_station("g_z", gravity), scene.stations)
    if np.any((observed < 9e5) | (observed > 1e6)):
        raise InputError(
            f"gravity reaches from {np.nanmin(observed)} to {np.nanmax(observed)}; expected near 980000 mGal"
        )
    normal = normal_gravity(*scene.inputs["stations"].T[1:]).reshape(scene.stations)
    g_z = terrain_gravity(terrain, coordinates, **keywords)
    disturbance = observed - normal
    return Results(normal_gravity=normal, disturbance=disturbance, g_z=g_z, bouguer_disturbance=disturbance - g_z)


def tesseroid_gravity(
    coordinates: Coordinates,
    tesseroids: ArrayLike,
    density: ArrayLike,
    field: Literal["g_z"] = "g_z",
    *,
    method: Method = "auto",
    backend: Backend = "auto",
    threads: int = 0,
) -> NDArray[Any]:
    """As `harmonica.tesseroid_gravity` gives it, with radii for all heights. A station may be inside a tesseroid."""
    if field != "g_z":
        raise InputError(f"the field is {field!r}; expected 'g_z', the only one on the sphere")
    scene = Scene(tesseroids, coordinates, True)
    densities = in_units("density", density, "kg m-3")
    inputs = {"density": np.full(scene.cells, densities) if densities.ndim == 0 else densities.ravel()}
    found = call(
        "gravity_relief", scene.inputs | inputs | {"radii": True, "method": method}, ("g_z",), backend, threads
    )
    return np.reshape(found.g_z, scene.stations)
