"""Gravity and magnetics of prisms, with Harmonica's names, signs and units.

Coordinates are (easting, northing, upward): three arrays in metres that broadcast together. A model is a `Mesh`, a
`Terrain`, or an array of prisms (west, east, south, north, bottom, top). Density is in kg/m3 and magnetisation in A/m.

| fields | units |
|---|---|
| potential | J/kg |
| g_e, g_n, g_z (positive down) | mGal |
| g_ee, g_nn, g_zz, g_en, g_ez, g_nz, g_uv | Eotvos |
| b_e, b_n, b_u (positive up), total_field_anomaly | nT |

`method` is "auto", "direct", "nodes", "fft" or "tree". `tolerance` is relative to the largest value of like fields.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse.linalg import LinearOperator

from ._arrays import on_host
from ._calls import Backend, Results, call, names_of, plainest_backend, warn
from ._catalogue import operation
from ._errors import InputError
from ._grids import in_order_of_cells, in_units
from ._plans import Plan

__all__ = ["Mesh", "Operator", "Terrain", "compute", "invert", "prism_gravity", "prism_magnetic"]

Coordinates = Sequence[ArrayLike] | NDArray[Any]
Method = Literal["auto", "direct", "nodes", "fft", "tree"]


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


Model = Mesh | Terrain | ArrayLike
_COMPUTE = operation("gravity_compute")
_ALWAYS_FINITE = ("potential", "g_e", "g_n", "g_z")


class _Scene:
    def __init__(self, model: Model, coordinates: Coordinates) -> None:
        self.inputs: dict[str, Any]
        self.cells: tuple[int, ...]
        if isinstance(model, (Mesh, Terrain)):
            edges = {name: in_units(name, value, "m") for name, value in vars(model).items() if name.endswith("_edges")}
            self.cells = tuple(values.size - 1 for values in reversed(edges.values()))
            self.inputs = edges
            if isinstance(model, Terrain):
                self.inputs |= {
                    name: self.per_cell(name, getattr(model, name), "m") for name in ("surface", "reference")
                }
        else:
            prisms = in_units("prisms", model, "m")
            if prisms.ndim < 2:
                prisms = prisms.reshape((1, -1) if prisms.size else (0, 6))
            self.inputs, self.cells = {"prisms": prisms}, (len(prisms),)
        if len(coordinates) < 3 or (len(coordinates) > 3 and isinstance(coordinates, np.ndarray)):
            raise InputError(f"there are {len(coordinates)} coordinates; expected easting, northing and upward")
        if hasattr(coordinates[0], "dims") or hasattr(coordinates[1], "dims"):
            coordinates = _broadcast_by_name(coordinates)
        self.station_dimensions = getattr(coordinates[0], "dims", None)
        x, y, z = (
            in_units("easting", coordinates[0], "m"),
            in_units("northing", coordinates[1], "m"),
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
        _COMPUTE.require_outputs(wanted)
        self.inputs["method"], self.inputs["tolerance"] = method, tolerance
        results = call(_COMPUTE.name, self.inputs, wanted, backend, threads)
        for name, values in results.items():
            if name not in _ALWAYS_FINITE and (undefined := np.count_nonzero(np.isnan(values))):
                warn(f"{name} is NaN at {undefined} stations, which lie on singular points of a prism", UserWarning)
            results[name] = values.reshape(self.stations)
        return results

    def per_cell(self, name: str, value: Any, units: str = "") -> Any:
        return _flat(name, in_order_of_cells(name, value), self.cells, units)

    def per_station(self, name: str, value: Any) -> Any:
        if hasattr(value, "transpose") and set(getattr(value, "dims", [None])) == set(self.station_dimensions or ()):
            value = value.transpose(*self.station_dimensions or ())
        field = _COMPUTE.outputs.get(name.removesuffix("_uncertainty"))
        return _flat(name, value, self.stations, field.units if field else "")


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


def compute(
    model: Model,
    coordinates: Coordinates,
    fields: str | Iterable[str] = "g_z",
    *,
    density: ArrayLike | None = None,
    magnetization: Sequence[ArrayLike] | None = None,
    inclination: float | None = None,
    declination: float | None = None,
    method: Method = "auto",
    tolerance: float = 1e-10,
    backend: Backend = "auto",
    threads: int = 0,
) -> Results:
    """Any fields in one pass, each shaped as the coordinates.

    `magnetization` is (east, north, up), each a value for every cell. "total_field_anomaly" needs the main field's
    `inclination` and `declination`, in degrees. A field is NaN, with a warning, where it is undefined: on edges and
    vertices, and for magnetics inside a prism too.
    """
    scene = _Scene(model, coordinates)
    scene.inputs.update(
        density=scene.per_cell("density", density, "kg m-3"), inclination=inclination, declination=declination
    )
    if magnetization is not None:
        parts = [scene.per_cell("magnetization", part, "A m-1") for part in magnetization]
        count = math.prod(scene.cells)
        if len(parts) != 3 or any(np.ndim(part) and np.size(part) != count for part in parts):
            raise InputError(
                f"magnetization has parts of the sizes {[np.size(part) for part in parts[:4]]}; "
                f"expected east, north and up, of {count} each"
            )
        scene.inputs["magnetization"] = np.column_stack([np.broadcast_to(part, count) for part in parts])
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

    Without `parallel`, "auto" means "serial". There is no progress bar, and the checks always run.

    >>> prism_gravity(([0], [0], [0]), [-100, 100, -100, 100, -300, -100], 500, "g_z").round(4)
    array([0.6294])
    """
    backend = plainest_backend() if backend == "auto" and not parallel else backend
    scene = _Scene(prisms, coordinates)
    scene.inputs["density"] = in_units("density", density, "kg m-3").ravel()
    return np.asarray(scene.compute((field,), method, tolerance, backend, threads)[field], dtype)


def prism_magnetic(
    coordinates: Coordinates,
    prisms: ArrayLike,
    magnetization: Sequence[ArrayLike],
    field: Literal["b", "b_e", "b_n", "b_u"],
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
    fields = ["b_e", "b_n", "b_u"] if field == "b" else [field]
    found = compute(
        prisms,
        coordinates,
        fields,
        magnetization=magnetization,
        method=method,
        tolerance=tolerance,
        backend=backend,
        threads=threads,
    )
    components = tuple(np.asarray(values, dtype) for values in found.values())
    return components if field == "b" else components[0]


class Operator(LinearOperator):
    """From the density of all cells, flattened, to the fields at all stations, one field after another.

    No matrix is stored, and the adjoint is the exact transpose. Cells where `active` is false have no effect.
    """

    def __init__(
        self,
        model: Model,
        coordinates: Coordinates,
        fields: str | Iterable[str] = "g_z",
        *,
        active: ArrayLike | None = None,
        method: Method = "auto",
        tolerance: float = 1e-10,
        backend: Backend = "auto",
        threads: int = 0,
    ) -> None:
        scene, names = _Scene(model, coordinates), names_of(fields)
        _COMPUTE.require_outputs(names)
        if any(_COMPUTE.outputs[name].units == "nT" for name in names):
            raise InputError(f"the fields are {names}; expected those of gravity, since the operator takes density")
        inputs = scene.inputs | {"fields": ",".join(names), "method": method, "tolerance": tolerance}
        inputs["active"] = scene.per_cell("active", active)
        self._plan, self._fields = Plan("gravity_operator", inputs, backend, threads), len(names)
        shape = (len(names) * len(inputs["stations"]), math.prod(scene.cells))
        super().__init__(np.dtype(np.float64), shape)  # type: ignore[call-arg]

    def dot(self, x: Any) -> Any:
        """SciPy would drop a mask."""
        return super().dot(on_host("density", x) if isinstance(x, np.ma.MaskedArray) else x)

    def _matvec(self, density: NDArray[Any]) -> Any:
        inputs = {"density": on_host("density", density).reshape(-1)}
        return self._plan.call("gravity_forward", inputs, ("values",))["values"].T.ravel()

    def _rmatvec(self, residuals: NDArray[Any]) -> Any:
        inputs = {"residuals": on_host("residuals", residuals).reshape(self._fields, -1).T}
        return self._plan.call("gravity_adjoint", inputs, ("gradient",))["gradient"]


def invert(
    model: Model,
    coordinates: Coordinates,
    observed: Mapping[str, ArrayLike],
    uncertainties: Mapping[str, ArrayLike] | ArrayLike,
    *,
    reference: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    active: ArrayLike | None = None,
    method: Method = "auto",
    tolerance: float = 1e-5,
    backend: Backend = "auto",
    threads: int = 0,
    **settings: float,
) -> Results:
    """The `density` of the cells that fits `observed` fields, with its `misfit` and the number of `iterations`.

    `uncertainties` are standard deviations, by field or for all. `settings` are the other keys of a
    configuration's [gravity.inversion], such as `focusing`. If the target misfit is missed, the best model comes with
    an `ItemsFailedWarning`.
    """
    scene = _Scene(model, coordinates)
    inputs = scene.inputs | {"method": method, "tolerance": tolerance, **settings}
    for name, values in {"reference_density": reference, "lower": lower, "upper": upper, "active": active}.items():
        inputs[name] = scene.per_cell(name, values, "" if name == "active" else "kg m-3")
    inputs |= {name: scene.per_station(name, values) for name, values in observed.items()}
    if not isinstance(uncertainties, Mapping):
        uncertainties = dict.fromkeys(observed, uncertainties)
    inputs |= {f"{name}_uncertainty": scene.per_station(name, values) for name, values in uncertainties.items()}
    found = call("gravity_invert", inputs, ("density", "misfit", "iterations"), backend, threads)
    return Results(
        density=found.density.T.reshape(scene.cells), misfit=float(found.misfit), iterations=int(found.iterations)
    )
