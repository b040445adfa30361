"""Gravity and magnetics of prisms, with Harmonica's names, signs and units.

Coordinates are (easting, northing, upward): three arrays in metres that broadcast together. A model is a `Mesh`, a
`Terrain`, an `Octree`, or an array of prisms (west, east, south, north, bottom, top). Density is in kg/m3 and
magnetisation in A/m.

| fields | units |
|---|---|
| potential | J/kg |
| g_e, g_n, g_z (positive down) | mGal |
| g_ee, g_nn, g_zz, g_en, g_ez, g_nz, g_uv | Eotvos |
| b_e, b_n, b_u (positive up), total_field_anomaly | nT |
| b_ee, b_nn, b_uu, b_en, b_eu, b_nu | nT/m |

`method` is "auto", "direct", "nodes", "fft" or "tree". `tolerance` is relative to the largest value of like fields.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse.linalg import LinearOperator

from ._arrays import on_host
from ._calls import Backend, Results, call, names_of, plainest_backend
from ._errors import InputError
from ._gravity_files import Grid, read_grid, read_mesh, read_model, read_survey
from ._gravity_scene import (
    COMPUTE,
    Coordinates,
    Mesh,
    Method,
    Model,
    Octree,
    Scene,
    Terrain,
    induced,
    is_magnetic,
    points_of,
)
from ._gravity_sphere import bouguer, normal_gravity, project, terrain_gravity, tesseroid_gravity
from ._grids import in_units
from ._plans import Plan

__all__ = [
    "Coordinates",
    "Grid",
    "Mesh",
    "Method",
    "Model",
    "Octree",
    "Operator",
    "Terrain",
    "bouguer",
    "compute",
    "invert",
    "mesh_round",
    "normal_gravity",
    "prism_gravity",
    "prism_magnetic",
    "project",
    "read_grid",
    "read_mesh",
    "read_model",
    "read_survey",
    "terrain_gravity",
    "tesseroid_gravity",
]


def compute(
    model: Model,
    coordinates: Coordinates,
    fields: str | Iterable[str] = "g_z",
    *,
    density: ArrayLike | None = None,
    magnetization: Sequence[ArrayLike] | None = None,
    inclination: float | None = None,
    declination: float | None = None,
    susceptibility: ArrayLike | None = None,
    field_strength: float | None = None,
    directions: Sequence[ArrayLike] | None = None,
    progressbar: bool = False,
    method: Method = "auto",
    tolerance: float = 1e-10,
    backend: Backend = "auto",
    threads: int = 0,
) -> Results:
    """Any fields in one pass, each shaped as the coordinates.

    `magnetization` is (east, north, up), each a value for every cell. "total_field_anomaly" needs the main field's
    `inclination` and `declination`, in degrees. A `susceptibility` needs those and the `field_strength` in nT. For
    borehole data, `directions` are each station's own (inclination, declination) of that anomaly.

    A field is NaN, with a warning, where it is undefined: on edges and vertices, and for magnetics inside a prism too.
    """
    scene = Scene(model, coordinates)
    scene.inputs.update(
        density=scene.per_cell("density", density, "kg m-3"), inclination=inclination, declination=declination
    )
    if magnetization is not None:
        scene.inputs["magnetization"] = scene.vectors("magnetization", magnetization)
    if susceptibility is not None:
        if field_strength is None:
            raise InputError("susceptibility is given without field_strength; expected the main field, in nT")
        values = scene.per_cell("susceptibility", susceptibility)
        parts = scene.vectors(
            "susceptibility", [values * part for part in induced(inclination, declination, field_strength)]
        )
        scene.inputs["magnetization"] = parts + scene.inputs.get("magnetization", 0)
    scene.set_directions(directions)
    scene.inputs["progressbar"] = progressbar or None
    return scene.compute(names_of(fields), method, tolerance, backend, threads)


def prism_gravity(
    coordinates: Coordinates,
    prisms: ArrayLike,
    density: ArrayLike,
    field: str,
    parallel: bool = True,
    dtype: DTypeLike = "float64",
    progressbar: bool = False,
    disable_checks: bool = False,
    *,
    method: Method = "auto",
    tolerance: float = 1e-10,
    backend: Backend = "auto",
    threads: int = 0,
) -> NDArray[Any]:
    """One gravity field of prisms, as `harmonica.prism_gravity` gives it.

    Without `parallel`, "auto" means "serial". The checks cost little, and run even with `disable_checks`.

    >>> prism_gravity(([0], [0], [0]), [-100, 100, -100, 100, -300, -100], 500, "g_z").round(4)
    array([0.6294])
    """
    backend = plainest_backend() if backend == "auto" and not parallel else backend
    scene = Scene(prisms, coordinates)
    scene.inputs["density"] = in_units("density", density, "kg m-3").ravel()
    scene.inputs["progressbar"] = progressbar or None
    return np.asarray(scene.compute((field,), method, tolerance, backend, threads)[field], dtype)


def prism_magnetic(
    coordinates: Coordinates,
    prisms: ArrayLike,
    magnetization: Sequence[ArrayLike],
    field: str,
    parallel: bool = True,
    dtype: DTypeLike = "float64",
    progressbar: bool = False,
    disable_checks: bool = False,
    *,
    method: Method = "auto",
    tolerance: float = 1e-10,
    backend: Backend = "auto",
    threads: int = 0,
) -> Any:
    """The magnetic field of prisms, as `harmonica.prism_magnetic` gives it: one component, or for "b" all three."""
    backend = plainest_backend() if backend == "auto" and not parallel else backend
    scene = Scene(prisms, coordinates)
    scene.inputs["magnetization"] = scene.vectors("magnetization", magnetization)
    fields = ("b_e", "b_n", "b_u") if field == "b" else (field,)
    scene.inputs["progressbar"] = progressbar or None
    found = scene.compute(fields, method, tolerance, backend, threads)
    components = tuple(np.asarray(values, dtype) for values in found.values())
    return components if field == "b" else components[0]


class Operator(LinearOperator):
    """From the density of all cells, flattened, to the fields at all stations, one field after another.

    For magnetic fields it takes susceptibility, if `field_strength` is given with `inclination` and `declination`.
    Otherwise it takes all cells' eastward magnetisation, then northward, then upward.

    No matrix is stored, and the adjoint is the exact transpose. Cells where `active` is false have no effect.
    """

    def __init__(
        self,
        model: Model,
        coordinates: Coordinates,
        fields: str | Iterable[str] = "g_z",
        *,
        active: ArrayLike | None = None,
        inclination: float | None = None,
        declination: float | None = None,
        field_strength: float | None = None,
        method: Method = "auto",
        tolerance: float = 1e-10,
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        scene, names = Scene(model, coordinates), names_of(fields)
        COMPUTE.require_outputs(names)
        if len(set(map(is_magnetic, names))) > 1:
            raise InputError(f"the fields are {names}; expected those of gravity or magnetic ones, but not both")
        self._magnetizations = None  # of one unit of each of a cell's values
        if any(map(is_magnetic, names)):
            self._magnetizations = (
                np.eye(3) if field_strength is None else induced(inclination, declination, field_strength)[None]
            )
        inputs = scene.inputs | {"fields": ",".join(names), "method": method, "tolerance": tolerance}
        inputs |= {"inclination": inclination, "declination": declination}
        inputs["active"] = scene.per_cell("active", active)
        self._plan, self._fields = Plan("gravity_operator", inputs, backend, threads), len(names)
        per_cell = 1 if self._magnetizations is None else len(self._magnetizations)
        shape = (len(names) * len(inputs["stations"]), per_cell * math.prod(scene.cells))
        super().__init__(np.dtype(np.float64), shape)  # type: ignore[call-arg]

    def dot(self, x: Any) -> Any:
        """SciPy would drop a mask."""
        return super().dot(on_host("density", x) if isinstance(x, np.ma.MaskedArray) else x)

    def _matvec(self, density: NDArray[Any]) -> Any:
        inputs = {"density": on_host("density", density).reshape(-1)}
        if self._magnetizations is not None:
            inputs = {
                "magnetization": inputs["density"].reshape(len(self._magnetizations), -1).T @ self._magnetizations
            }
        return self._plan.call("gravity_forward", inputs, ("values",))["values"].T.ravel()

    def _rmatvec(self, residuals: NDArray[Any]) -> Any:
        inputs = {"residuals": on_host("residuals", residuals).reshape(self._fields, -1).T}
        parts = [None] if self._magnetizations is None else self._magnetizations
        return np.concatenate(
            [self._plan.call("gravity_adjoint", inputs | {"along": along}, ("gradient",)).gradient for along in parts]
        )


def _ground_of(topography: Coordinates | Grid) -> NDArray[Any]:
    if not isinstance(topography, Grid):
        return points_of(topography)
    topography.require_metres()
    return points_of((topography.easting, topography.northing, topography.elevation()))


def mesh_round(
    coordinates: Coordinates,
    cell: float | Sequence[float],
    depth: float,
    padding: float = 0,
    *,
    top: float | None = None,
    topography: Coordinates | Grid | None = None,
) -> Mesh:
    """A mesh round the stations, as the command's table `input.mesh` makes it.

    Give `invert` the same `topography`. Without that or `top`, give it `below_stations=True`, as the command does.
    """
    inputs = {
        "stations": points_of(coordinates),
        "cell": np.ravel(cell).astype(float),
        "depth": depth,
        "padding": padding,
        "top": top,
    }
    if topography is not None:
        inputs["topography"] = _ground_of(topography)
    return Mesh(**call("gravity_mesh_round", inputs, ("x_edges", "y_edges", "z_edges"), plainest_backend()))


def _has_three_parts(values: Any, scene: Scene) -> bool:
    shape: tuple[int, ...] = np.shape(values)
    return shape[:1] == (3,) and shape != scene.cells


def invert(
    model: Model,
    coordinates: Coordinates,
    observed: Mapping[str, ArrayLike],
    uncertainties: Mapping[str, ArrayLike] | ArrayLike,
    *,
    property: Literal["density", "susceptibility", "magnetization"] | None = None,
    reference: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    active: ArrayLike | None = None,
    fixed: ArrayLike | None = None,
    topography: Coordinates | Grid | None = None,
    directions: Sequence[ArrayLike] | None = None,
    progressbar: bool = False,
    method: Method = "auto",
    tolerance: float = 1e-5,
    backend: Backend = "auto",
    threads: int = 0,
    **settings: Any,
) -> Results:
    """The `density`, `susceptibility` or `magnetization` of the cells that fits `observed` fields.

    The result also has the `misfit`, the `iterations`, the `active` cells, and `beta`, `misfit` and `norm` in `stages`.
    `predicted` has each field of that model, and `regional` has any trend, which adds to it.

    `uncertainties` are standard deviations, by field or for all. A magnetic survey needs `inclination`, `declination`
    and `field_strength`, as in `compute`. `topography` is a `Grid`, or the ground's coordinates. A magnetization,
    and perhaps its reference and bounds, has a first axis of east, north and up. `settings` are the other keys of a
    configuration's [gravity.inversion], such as `norms`. If the target misfit is missed, the best model comes with an
    `ItemsFailedWarning`.
    """
    scene = Scene(model, coordinates)
    scene.set_directions(directions)
    scene.inputs["progressbar"] = progressbar or None
    names = [name for name in COMPUTE.outputs if name in observed]
    found_name = property or ("susceptibility" if names and is_magnetic(names[0]) else "density")
    units = {"density": "kg m-3", "magnetization": "A m-1"}.get(found_name, "")
    inputs = scene.inputs | {"method": method, "tolerance": tolerance, "property": found_name}
    if "components" in settings:
        raise InputError("components is given; expected only the fields to fit in `observed`")
    inputs |= settings | {
        name: np.ravel(settings[name]).astype(float) for name in {"smoothness", "norms"} & settings.keys()
    }
    for name, values in {"reference_density": reference, "lower": lower, "upper": upper}.items():
        has_vectors = found_name == "magnetization" and _has_three_parts(values, scene)
        inputs[name] = scene.vectors(name, values) if has_vectors else scene.per_cell(name, values, units)
    inputs |= {"active": scene.per_cell("active", active), "fixed": scene.per_cell("fixed", fixed)}
    if isinstance(model, Octree):
        inputs["couples_prisms"] = True
    if topography is not None:
        inputs["topography"] = _ground_of(topography)
    inputs |= {name: scene.per_station(name, values) for name, values in observed.items()}
    if not isinstance(uncertainties, Mapping):
        uncertainties = dict.fromkeys(observed, uncertainties)
    inputs |= {f"{name}_uncertainty": scene.per_station(name, values) for name, values in uncertainties.items()}
    found = call(
        "gravity_invert",
        inputs,
        (found_name, "misfit", "iterations", "found_active", "trends", "stages"),
        backend,
        threads,
    )

    values = found[found_name].T.reshape((3, *scene.cells) if found_name == "magnetization" else scene.cells)
    field = {name: settings.get(name) for name in ("inclination", "declination", "field_strength")}
    sources: dict[str, Any] = {found_name: values, "directions": directions, **field}
    return Results(
        {found_name: values},
        misfit=float(found.misfit),
        iterations=int(found.iterations),
        active=found.found_active.reshape(scene.cells) > 0,
        stages=Results(zip(("beta", "misfit", "norm"), found.stages)),
        predicted=compute(model, coordinates, names, **sources, backend=backend, threads=threads),
        regional=Results(zip(names, found.trends.T.reshape(-1, *scene.stations))),
    )
