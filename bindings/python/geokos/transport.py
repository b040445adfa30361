"""Many tracers, carried by given transfers of air.

Arrays are (level, cells...) or (tracer, level, cells...), as in a result file. The cells are (latitude, longitude) from
the south, or (panel, y, x), or one axis over all. Contiguous arrays of the grid's precision are used in place.
"""

import contextlib
import importlib
import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import anywhere, is_on_gpu, on_host, permuted
from ._calls import Backend, Results, warn
from ._errors import InputError
from ._plans import Plan

if TYPE_CHECKING:
    from ._transport_operator import Operator

__all__ = ["Grid", "Operator"]


def __getattr__(name: str) -> Any:
    if name == "Operator":  # it imports SciPy, which takes long
        return importlib.import_module("._transport_operator", __package__).Operator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class Grid:
    """A grid and a scheme, ready for any number of windows.

    Parameters
    ----------
    resolution
        Cells along a panel's edge, or from pole to pole.
    settings
        For "latlon", `longitudes` (by default twice the resolution) and `west`, the first edge in degrees. Also
        `radius`, and `level_order` ("top_first" or "ground_first"), which says where the emissions go.
    """

    area: NDArray[np.float64]
    """Of each cell, in m2."""
    longitude: NDArray[np.float64]
    latitude: NDArray[np.float64]
    """Of each cell's centre, in degrees."""

    def __init__(
        self,
        grid: Literal["latlon", "cubed_sphere"],
        resolution: int,
        levels: int = 1,
        *,
        advection: Literal["upwind", "slopes", "ppm", "first_moments", "second_moments"] = "ppm",
        precision: Literal["double", "single"] = "double",
        backend: Backend = "auto",
        threads: int = 0,
        **settings: float | str,
    ) -> None:
        inputs = {
            "grid": grid,
            "resolution": resolution,
            "levels": levels,
            "advection": advection,
            "precision": precision,
        }
        self._plan = Plan("transport", inputs | settings, backend, threads)
        self._ground = 0 if settings.get("level_order") == "ground_first" else -1
        self._is_single = precision == "single"
        cells = self._plan.call("transport_cells", {}, ("area", "longitude", "latitude"))
        shape = (int(resolution), -1) if grid == "latlon" else (6, int(resolution), -1)
        self.area, self.longitude, self.latitude = (values.reshape(shape) for values in cells.values())

    def advance(
        self,
        air_mass: Any,
        mixing_ratio: Any,
        x_transfer: Any,
        y_transfer: Any,
        z_transfer: Any = None,
        *,
        duration: float | None = None,
        exchange: Any = None,
        emissions: Any = None,
        decay_rate: Any = None,
        decayed: Any = None,
        updraft_mass_flux: Any = None,
        downdraft_mass_flux: Any = None,
        updraft_detrainment: Any = None,
        remainder: Any = None,
        moments: Any = None,
        loss_rate: Any = None,
        loses_to: Any = None,
        yields: Any = None,
    ) -> int:
        """Carries `air_mass` (kg) and `mixing_ratio` through one window, in place. Returns the number of steps.

        Parameters
        ----------
        x_transfer, y_transfer, z_transfer
            The air (kg) that crosses each cell's faces towards higher x, y and level during the whole window.
        duration
            Of the window, in seconds. The rest need it.
        exchange
            (level, cells...), kg/s: density x diffusivity x area / distance, to the next level.
        emissions
            (tracer, cells...), kg/s, into the lowest level.
        decay_rate
            (tracer), 1/s.
        decayed
            (tracer, cells...), kg: what decays is added to it.
        updraft_mass_flux, downdraft_mass_flux, updraft_detrainment
            (level, cells...), kg m-2 s-1: convection through each layer's bottom, and detrainment in the layer.
        remainder
            In single precision: float32 like `mixing_ratio`, at first zeros, which keeps what rounding leaves out of
            it. Without one, small emissions and slow decay are lost.
        moments
            For "first_moments" and "second_moments": (3 or 9 x tracers, level, cells...), at first zeros.
        loss_rate
            (tracer, level, cells...), 1/s. What it takes is added to `decayed`.
        loses_to, yields
            (tracer): the tracer that gains each one's loss, or -1; and how many kg it gains for each kg.
        """
        given = {
            "loss_rate": loss_rate,
            "x_transfer": x_transfer,
            "y_transfer": y_transfer,
            "z_transfer": z_transfer,
            "exchange": exchange,
            "emissions": emissions,
            "updraft_mass_flux": updraft_mass_flux,
            "downdraft_mass_flux": downdraft_mass_flux,
            "updraft_detrainment": updraft_detrainment,
        }
        state = {"air_mass": air_mass, "mixing_ratio": mixing_ratio, "decayed": decayed, "remainder": remainder}
        inputs, out = self._arrays(given, state | {"moments": moments})
        inputs |= {"duration": duration, "decay_rate": decay_rate, "loses_to": loses_to, "yields": yields}
        _check_values(mixing_ratio, exchange)
        if self._is_single and remainder is None and duration:
            self._check_sources(out["air_mass"], out["mixing_ratio"], inputs)
        return int(self._plan.call("transport_advance", inputs, ("steps",), out).steps)

    def advance_back(
        self,
        air_mass: Any,
        sensitivity: Any,
        x_transfer: Any,
        y_transfer: Any,
        z_transfer: Any = None,
        *,
        steps: int,
        moments: Any = None,
        emission_sensitivity: Any = None,
        duration: float | None = None,
        decay_rate: Any = None,
        loses_to: Any = None,
        yields: Any = None,
        **physics: Any,
    ) -> None:
        """The adjoint of `advance`, in place. It takes `air_mass` from the window's end back to its start.

        Parameters
        ----------
        sensitivity
            Like `mixing_ratio`: the change of a result for each kg of tracer in a cell.
        steps
            What `advance` returned for this window.
        moments
            Those of the sensitivity, at first zeros.
        emission_sensitivity
            (tracer, cells...): the change of the result for each kg/s of emissions in this window is added to it.
        physics
            `exchange`, `loss_rate` and convection's fluxes, as in `advance`. Convection also needs
            `first_air_mass`, which is the air at the window's start.
        """
        given = {"x_transfer": x_transfer, "y_transfer": y_transfer, "z_transfer": z_transfer, **physics}
        state = {"air_mass": air_mass, "mixing_ratio": sensitivity, "moments": moments}
        inputs, out = self._arrays(given, state | {"emission_sensitivity": emission_sensitivity})
        inputs |= {
            "steps": steps,
            "duration": duration,
            "decay_rate": decay_rate,
            "loses_to": loses_to,
            "yields": yields,
        }
        self._plan.call("transport_advance_back", inputs, (), out)

    def balance(self, x_transfer: Any, y_transfer: Any, mass_change: Any, hybrid_b: Any) -> Results:
        """New `x_transfer`, `y_transfer` and `z_transfer` (kg) that bring about `mass_change`, as in `geokos pack`.

        The change must add up to 0. The least flow that is needed is shared among the levels as the interfaces'
        `hybrid_b` is, from the top. `correction` is its rms speed over that of the given transfers.
        """
        given = {"x_transfer": x_transfer, "y_transfer": y_transfer}
        found = {name: np.array(on_host(name, array), np.float64, order="C") for name, array in given.items()}
        found["z_transfer"] = np.empty_like(found["x_transfer"])
        inputs = {
            "mass_change": self._cells_first("mass_change", on_host("mass_change", mass_change)),
            "hybrid_b": hybrid_b,
        }
        out = {name: self._cells_first(name, array) for name, array in found.items()}
        size = self._plan.call("transport_balance", inputs, ("correction",), out)
        return Results(found, correction=float(size.correction))

    def _arrays(self, given: dict[str, Any], state: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The inputs and the arrays that change, as the library takes them."""
        inputs = {
            name: self._cells_first(name, anywhere(name, each)) for name, each in given.items() if each is not None
        }
        return inputs, {name: self._writable(name, array) for name, array in state.items() if array is not None}

    def _check_sources(self, air_mass: Any, mixing_ratio: Any, inputs: dict[str, Any]) -> None:
        """The arrays have their cells first. The library refuses those of other shapes."""
        sources = [inputs.get("emissions"), inputs["decay_rate"]]
        if any(map(is_on_gpu, [air_mass, mixing_ratio, *sources])) or (air_mass.ndim, mixing_ratio.ndim) != (2, 3):
            return
        emissions, rate = (np.abs(0.0 if each is None else each) for each in sources)
        with contextlib.suppress(ValueError, IndexError), np.errstate(all="ignore"):
            at_ground = air_mass[:, self._ground] @ np.abs(mixing_ratio[:, self._ground])
            emitted = np.broadcast_to(emissions, (len(air_mass), len(at_ground))).sum(axis=0)
            shares = inputs["duration"] * np.array(np.broadcast_arrays(emitted / at_ground, rate))
            if ((shares > 0) & (shares < 1e-4)).any():
                warn("single precision loses emissions or decay as small as these; give a remainder", UserWarning)

    def _writable(self, name: str, array: Any) -> Any:
        if not hasattr(array, "__dlpack__") and not is_on_gpu(array):
            raise InputError(f"{name} is of type {type(array).__name__}; expected an array, to be changed in place")
        if is_on_gpu(array) and not hasattr(array, "reshape"):
            raise InputError(f"{name} is on the GPU, and has no reshape; expected an array such as CuPy's or PyTorch's")
        viewed = self._cells_first(name, array if hasattr(array, "reshape") else np.from_dlpack(array))
        is_whole = (
            np.may_share_memory(viewed, array) or array.size == 0
            if isinstance(array, np.ndarray)
            else _is_contiguous(array)
        )
        if not is_whole:
            raise InputError(f"{name} has gaps between its cells; expected them to be contiguous")
        return viewed

    def _cells_first(self, name: str, array: Any) -> Any:
        shape, cells = tuple(array.shape), self.area.shape
        if not shape:
            return array
        if shape[-len(cells) :] == cells:
            array = array.reshape((*shape[: -len(cells)], math.prod(cells)))
        elif shape[-1] != math.prod(cells):
            raise InputError(f"{name} has the shape {shape}; expected it to end in {cells} or in {math.prod(cells)}")
        return permuted(array, tuple(reversed(range(array.ndim))))


def _check_values(mixing_ratio: Any, exchange: Any) -> None:
    """Arrays on the GPU are not looked at, since that would wait for it."""
    if isinstance(exchange, np.ndarray | float | int) and np.min(exchange, initial=0) < 0:
        raise InputError(f"exchange goes down to {np.min(exchange):g}; expected none below 0")
    if isinstance(mixing_ratio, np.ndarray) and not np.isfinite(mixing_ratio.sum()):
        warn("mixing_ratio holds values that are not finite, and they spread to all that they touch", UserWarning)


def _is_contiguous(array: Any) -> bool:
    """As PyTorch and CuPy say it. Reshaping any other array of theirs would make a copy."""
    if hasattr(array, "is_contiguous"):
        return bool(array.is_contiguous())
    return bool((array if hasattr(array, "flags") else np.from_dlpack(array)).flags.c_contiguous)
