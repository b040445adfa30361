"""From fluxes at the ground to samples of the air, on window files."""

import math
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from ._arrays import on_host
from ._calls import Backend, Results, warn
from ._cf import attribute
from ._errors import InputError
from ._plans import Plan
from ._units import convert

Array = NDArray[np.float64]
_LAYOUT = ("extents", "has_standard_calendar", "diffuses", "in_run", "period_start", "area", "longitude", "latitude")
_POSTERIOR = ("flux_change", "region_change", "region_uncertainty", "prior_region_uncertainty")
_UNITS = {"latitude": "degrees", "longitude": "degrees", "hours": "h", "pressure": "Pa", "height": "m"}
_OTHER_NAMES = {"lat": "latitude", "lon": "longitude", "intake_height": "height"}
_FIGURES = ("offset", "chi_squared", "last_residual", "passes")


class Operator(LinearOperator):
    """From fluxes (kg m-2 s-1) of the shape `flux_shape`, flattened, to mixing ratios (kg/kg) at the observations.

    No matrix is stored, and the adjoint is the exact transpose. The columns of a matrix go through one run together.
    An observation outside the run has a row of zeros.

    Parameters
    ----------
    files
        Window files, in order.
    observations
        Arrays by name, as in a dict, a DataFrame or a Dataset: `time`, `latitude` and `longitude`, and optionally
        `hours`, and `pressure` (Pa) or `height` (m). Times are dates, or seconds since 1970 in the files' calendar.
        Soundings have `pressure_levels` (Pa) and `level_weights`, each (observation, level). The latter are the
        pressure weights times the averaging kernel.
    flux_hours
        The periods in which a flux is one unknown. The default is the whole run.
    loss_rate, deposition_velocity
        1/s as (level, cells...), and m/s as (cells...); or numbers.
    settings
        The command's `start`, `days`, `diffusion`, `diffusivity`, `convection` and `zm_preset`; `decay_rate` (1/s).
    """

    area: Array
    """Of each cell, in m2."""
    longitude: Array
    latitude: Array
    """Of each cell's centre, in degrees."""
    flux_shape: tuple[int, ...]
    """(period, cells...)"""
    period_start: Array
    """In seconds since 1970."""
    in_run: NDArray[np.bool_]
    """Of each observation."""

    def __init__(
        self,
        files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        observations: Mapping[str, Any],
        *,
        flux_hours: float | None = None,
        advection: Literal["upwind", "first_moments", "second_moments"] = "first_moments",
        loss_rate: ArrayLike | None = None,
        deposition_velocity: ArrayLike | None = None,
        precision: Literal["double", "single"] = "double",
        backend: Backend = "auto",
        threads: int = 0,
        **settings: float | str,
    ) -> None:
        paths = [files] if isinstance(files, str | os.PathLike) else files
        places, has_dates = _places(observations)
        inputs = {
            "files": "\n".join(os.path.abspath(os.fspath(path)) for path in paths),
            "flux_hours": flux_hours,
            "advection": advection,
            "precision": precision,
            "loss_rate": _cells_first("loss_rate", loss_rate, 1),
            "deposition_velocity": _cells_first("deposition_velocity", deposition_velocity, 0),
        }
        self._plan = Plan("transport_response", inputs | places | settings, backend, threads)
        layout = self._plan.call("transport_layout", {}, _LAYOUT)
        if has_dates and not layout.has_standard_calendar[0]:
            raise InputError("time holds dates, but the files have another calendar; expected seconds since 1970 in it")
        nx, ny, panels, levels = map(int, layout.extents)
        cells = (ny, nx) if panels == 1 else (panels, ny, nx)
        self.area, self.longitude, self.latitude = (layout[name].reshape(cells) for name in _LAYOUT[-3:])
        self.period_start, self.in_run = layout.period_start, layout.in_run == 1
        self.flux_shape, self._field_shape = (len(self.period_start), *cells), (levels, *cells)
        if levels > 1 and not layout.diffuses[0] and "diffusion" not in settings:
            warn("no diffusion mixes the fluxes upward; give a diffusivity, or diffusion=False", UserWarning)
        if not self.in_run.all():
            warn(f"{np.sum(~self.in_run)} of the {self.in_run.size} observations lie outside the run", UserWarning)
        super().__init__(np.dtype(np.float64), (self.in_run.size, math.prod(self.flux_shape)))  # type: ignore[call-arg]

    def sample(self, flux: ArrayLike = 0.0, initial: ArrayLike | None = None) -> Array:
        """The samples of one run, from an `initial` field (level, cells...) in kg/kg. Those outside it are NaN."""
        inputs = {"flux": self._spread("flux", flux, self.flux_shape)[..., None]}
        if initial is not None:
            inputs["initial"] = self._spread("initial", initial, self._field_shape)[..., None]
        return np.asarray(self._plan.call("transport_sample", inputs, ("sampled",)).sampled[:, 0])

    def sensitivities(self, weights: ArrayLike) -> Results:
        """The `footprint` (period, cells...) and `initial_sensitivity` (level, cells...) of a sum of samples."""
        inputs = {"weights": self._spread("weights", weights, self.in_run.shape)}
        found = self._plan.call("transport_footprint", inputs, ("footprint", "initial_sensitivity"))
        return Results({name: values[..., 0].T.reshape(-1, *self.area.shape) for name, values in found.items()})

    def invert(
        self,
        residual: ArrayLike,
        uncertainty: ArrayLike,
        prior_uncertainty: ArrayLike,
        *,
        correlation_km: float = 0,
        correlation_days: float = 0,
        offset_uncertainty: float = 0,
        regions: ArrayLike | None = None,
        tolerance: float = 1e-3,
        max_iterations: int = 200,
    ) -> Results:
        """The most probable `flux_change`, and `offset` of the initial field.

        `region_change`, `region_uncertainty` and `prior_region_uncertainty` are in kg over the run. Region 0 is the
        globe. There are also `passes`, `last_residual` and `chi_squared`.

        Parameters
        ----------
        residual, uncertainty
            In kg/kg: each observation less the prior's sample, or NaN to leave it out; and its standard deviation.
        prior_uncertainty
            Of the fluxes, in kg m-2 s-1.
        regions
            (cells...): labels from 1, and 0 for none.
        """
        inputs = {
            "residual": self._spread("residual", residual, self.in_run.shape, allows_nan=True)[:, 0],
            "uncertainty": self._spread("uncertainty", uncertainty, self.in_run.shape, allows_nan=True)[:, 0],
            "prior_uncertainty": self._spread("prior_uncertainty", prior_uncertainty, self.flux_shape),
            "regions": None if regions is None else self._spread("regions", regions, (1, *self.area.shape), True)[:, 0],
            "correlation_km": correlation_km,
            "correlation_days": correlation_days,
            "offset_uncertainty": offset_uncertainty,
            "tolerance": tolerance,
            "max_iterations": max_iterations,
        }
        found = self._plan.call("transport_invert", inputs, _POSTERIOR + _FIGURES)
        found.update({name: found[name].item() for name in _FIGURES})
        found["flux_change"] = found.flux_change.T.reshape(self.flux_shape)
        if found.last_residual > tolerance:
            warn(f"the inversion stopped at a residual of {found.last_residual:.2g}; raise max_iterations", UserWarning)
        return found

    def _matmat(self, fluxes: Any) -> Array:
        by_side = np.asarray(fluxes, np.float64).reshape(self.flux_shape[0], self.area.size, -1)
        sampled = self._plan.call("transport_sample", {"flux": by_side.transpose(1, 0, 2)}, ("sampled",)).sampled
        return np.where(self.in_run[:, None], sampled, 0)

    def _rmatmat(self, weights: Any) -> Array:
        inputs = {"weights": np.asarray(weights, np.float64)}
        footprints = self._plan.call("transport_footprint", inputs, ("footprint",)).footprint
        return np.asarray(footprints.transpose(1, 0, 2).reshape(self.shape[1], -1))

    def _rmatvec(self, weights: Any) -> Array:
        return self._rmatmat(np.reshape(weights, (-1, 1)))

    @staticmethod
    def _spread(name: str, values: ArrayLike, shape: tuple[int, ...], allows_nan: bool = False) -> Array:
        """As the library takes it: (cell, first axis), or (observation, 1)."""
        array = np.asarray(on_host(name, values), np.float64)
        if not allows_nan and not np.isfinite(array).all():
            raise InputError(f"{name} holds values that are not finite; expected numbers")
        try:
            whole = array.reshape(shape) if array.shape == (math.prod(shape),) else np.broadcast_to(array, shape)
        except ValueError:
            raise InputError(f"{name} has the shape {array.shape}; expected {shape}") from None
        return whole[:, None] if len(shape) == 1 else whole.reshape(shape[0], -1).T


def _cells_first(name: str, values: ArrayLike | None, other_axes: int) -> Any:
    if values is None or np.ndim(values) == 0:
        return values
    array = np.asarray(on_host(name, values), np.float64)
    return array.reshape(*array.shape[:other_axes], -1).T


def _columns(observations: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
    """By our names, with their units. A heading may be such as "Pressure (hPa)"."""
    found = {}
    for key in getattr(observations, "variables", observations):
        name, _, units = re.sub(r"[])]", "", str(key)).replace("[", "(").partition("(")
        name = name.strip().lower()
        found[_OTHER_NAMES.get(name, name)] = observations[key], units.strip() or attribute(observations[key], "units")
    for name in ("time", "latitude", "longitude"):
        if name not in found:
            raise InputError(f"the observations have no {name}; expected time, latitude and longitude")
    return found


def _places(observations: Mapping[str, Any]) -> tuple[dict[str, Array], bool]:
    """The library's arguments, and whether the times were dates."""
    columns = _columns(observations)

    def numbers(units: dict[str, str]) -> dict[str, Array]:
        given = {name: columns[name] for name in units if name in columns}
        return {
            name: convert(name, np.asarray(values, np.float64), own, units[name])
            for name, (values, own) in given.items()
        }

    time = np.asarray(columns["time"][0])
    has_dates = time.dtype.kind not in "fiu"
    try:
        if has_dates:
            with warnings.catch_warnings(action="ignore"):  # that NumPy turns a time with a zone into UTC
                time = (time.astype("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        places = {"time": np.atleast_1d(time).astype(np.float64)} | numbers(_UNITS)
        places = dict(zip(places, np.broadcast_arrays(*places.values())))
    except ValueError as error:
        raise InputError(f"the observations are not columns of dates and numbers: {error}") from None
    if "hours" in places:
        places["duration"] = 3600 * np.nan_to_num(places.pop("hours"))
    return places | numbers({"pressure_levels": "Pa", "level_weights": "1"}), has_dates
