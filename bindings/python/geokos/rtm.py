"""Clear-sky satellite radiances and their derivatives.

Profiles are an xarray Dataset, or any mapping from the inputs' names to arrays. Those that do not say their units are
in SI, so with angles in radians. Arrays are (profiles..., level), (profiles..., channel) or (profiles...), with levels
from the top or from the ground. One that leaves out the profiles' axes is shared, as is a number. Arrays of float64
are used in place, whatever their strides. A Dataset may have its dimensions in any order, and gives a Dataset back.
For `forward` and `jacobian`, a Dataset that lacks an input is completed as the command completes a file.

Every method of `Instrument` takes these keywords:

fields
    Optional results to add to the brightness temperatures, `status` and the flags.
out
    Arrays to write results into, by name.
backend, threads
    Where to run, if not where the instrument says.
any input's name
    An array in place of that in `profiles`.

A profile that fails holds NaN, `status` says why, and there is an `ItemsFailedWarning`.
"""

import copy
import inspect
import os
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import anywhere
from ._calls import Backend, Results, call, names_of, plainest_backend, resolve, warn
from ._catalogue import Operation, operation
from ._cf import with_our_names
from ._completion import Completed, lacks_any
from ._errors import InputError
from ._items import Labels, flatten, is_dataset, level_order_of, unflatten
from ._units import convert_units

if TYPE_CHECKING:
    from xarray import Dataset

__all__ = ["Instrument"]

Profiles = Mapping[Any, Any]
Names = str | Iterable[str]

_FORWARD, _JACOBIAN, _TANGENT_LINEAR, _ADJOINT = (
    operation(f"rtm_{name}") for name in ("forward", "jacobian", "tangent_linear", "adjoint")
)
_VARIABLES = tuple(name.removeprefix("jacobian_") for name in _JACOBIAN.outputs if name.startswith("jacobian_"))
_MAIN_RESULTS = ("brightness_temperature", *(name for name, field in _FORWARD.outputs.items() if len(field.axes) == 1))
_REQUIRED = [name for name, field in _FORWARD.inputs.items() if field.is_required]
_GASES = ("ozone", "carbon_dioxide")


class Instrument:
    """An instrument's coefficients, ready for any number of calls from any threads.

    Parameters
    ----------
    name
        "amsua", "mhs" or "atms".
    coefficients
        In its place, an RTTOV coefficient file, ASCII or HDF5.
    channel_numbers
        The instrument's own numbers for the channels. By default all that are not solar.
    channel_positions, channels
        In their place, positions among the coefficients' channels, from 1.
    precision
        Of the work for each channel. Arrays are float64 either way.
    level_order
        By default each call finds it from the pressures, unless they are on a GPU.
    switches
        Those of a configuration's [rtm], such as `refraction=False`.
    """

    channel: NDArray[np.int32]
    """The channels' positions among the coefficients', from 1."""
    channel_number: NDArray[np.int32]
    """The instrument's own numbers for them."""
    wavenumber: NDArray[np.float64]
    """In m-1."""

    def __init__(
        self,
        name: str | None = None,
        *,
        coefficients: str | os.PathLike[str] | None = None,
        channel_numbers: ArrayLike | None = None,
        channel_positions: ArrayLike | None = None,
        channels: ArrayLike | None = None,
        precision: Literal["double", "single"] = "double",
        level_order: Literal["top_first", "ground_first"] | None = None,
        backend: Backend = "auto",
        threads: int = 0,
        **switches: bool,
    ) -> None:
        if channels is not None and channel_positions is not None:
            raise ValueError("channels is given beside channel_positions; expected one of them")
        self._settings: dict[str, Any] = {
            "instrument": name,
            "channel_numbers": copy.deepcopy(channel_numbers),
            "channel_positions": copy.deepcopy(channel_positions if channels is None else channels),
            "precision": precision,
            **switches,
        }
        if coefficients is not None:
            self._settings |= _coefficient_arguments(os.path.abspath(coefficients))
        self._level_order, self._backend, self._threads = level_order, backend, threads
        self._plans: dict[tuple[str, int, str], _core.Plan] = {}
        chosen = resolve(backend, threads)
        plan = self._plan(chosen, threads, level_order or "top_first")
        names = ("channel", "channel_number", "wavenumber", "could_be_number")
        listed = call("rtm_channels", {}, names, chosen, threads, plan)
        self.channel, self.channel_number, self.wavenumber, could_be_number = listed.values()
        if channels is not None and could_be_number.all():
            warn(
                f"channels holds positions, and so takes the channels numbered {self.channel_number.tolist()}; "
                "channel_numbers or channel_positions says which is meant",
                UserWarning,
            )

    @overload
    def forward(self, profiles: "Dataset", **keywords: Any) -> "Dataset": ...
    @overload
    def forward(self, profiles: Profiles = ..., **keywords: Any) -> Results: ...
    def forward(self, profiles: Profiles | None = None, **keywords: Any) -> Any:
        """Brightness temperatures."""
        return self._run(_FORWARD, profiles, (), **keywords)

    @overload
    def jacobian(self, profiles: "Dataset", variables: Names | None = None, **keywords: Any) -> "Dataset": ...
    @overload
    def jacobian(self, profiles: Profiles = ..., variables: Names | None = None, **keywords: Any) -> Results: ...
    def jacobian(self, profiles: Profiles | None = None, variables: Names | None = None, **keywords: Any) -> Any:
        """Also `jacobian_NAME`, their derivative by each of `variables`; by default by all that are given."""
        return self._run(_JACOBIAN, profiles, _derivatives("jacobian_", variables, profiles, keywords), **keywords)

    @overload
    def tangent_linear(self, profiles: "Dataset", increments: Profiles, **keywords: Any) -> "Dataset": ...
    @overload
    def tangent_linear(self, profiles: Profiles, increments: Profiles, **keywords: Any) -> Results: ...
    def tangent_linear(self, profiles: Profiles, increments: Profiles, **keywords: Any) -> Any:
        """Also `change`: the Jacobian times `increments`, which are named as their variables."""
        named = {f"increment_{name}": increments[name] for name in getattr(increments, "data_vars", increments)}
        return self._run(_TANGENT_LINEAR, profiles, ("change",), **named, **keywords)

    @overload
    def adjoint(
        self, profiles: "Dataset", weights: Any, variables: Names | None = None, **keywords: Any
    ) -> "Dataset": ...
    @overload
    def adjoint(self, profiles: Profiles, weights: Any, variables: Names | None = None, **keywords: Any) -> Results: ...
    def adjoint(self, profiles: Profiles, weights: Any, variables: Names | None = None, **keywords: Any) -> Any:
        """Also `gradient_NAME`: the transposed Jacobian times `weights` (profiles..., channel)."""
        return self._run(
            _ADJOINT, profiles, _derivatives("gradient_", variables, profiles, keywords), weights=weights, **keywords
        )

    def __getstate__(self) -> dict[str, Any]:
        """The plans are made again where they are needed."""
        return vars(self) | {"_plans": {}}

    def _plan(self, backend: str, threads: int, level_order: str) -> _core.Plan:
        key = (backend, threads, level_order)
        if key not in self._plans:
            self._plans[key] = _core.create(backend, threads, "rtm", self._settings | {"level_order": level_order})
        return self._plans[key]

    def _run(
        self,
        product: Operation,
        profiles: Profiles | None,
        derivatives: tuple[str, ...],
        *,
        fields: Names = (),
        out: Mapping[str, Any] | None = None,
        backend: Backend | None = None,
        threads: int | None = None,
        **arrays: Any,
    ) -> Any:
        if is_dataset(profiles):
            renamed = with_our_names(profiles, _FORWARD.inputs)
            if product in (_FORWARD, _JACOBIAN) and lacks_any(renamed, _REQUIRED, arrays):
                profiles = Completed(profiles, _FORWARD.inputs, _REQUIRED, arrays, filled=True)
            else:
                profiles = renamed
        inputs = {} if profiles is None else {name: profiles[name] for name in _FORWARD.inputs if name in profiles}
        inputs.update(arrays)
        for name in ("temperature", "pressure"):
            if inputs.get(name) is None:
                raise InputError(f"{product.name}: {name} is missing")
        wanted = _MAIN_RESULTS + derivatives
        if fields or derivatives:
            wanted = names_of(wanted + names_of(fields))
            product.require_outputs(wanted)
        completed = profiles if isinstance(profiles, Completed) else None
        is_chained = completed is not None and completed.air.is_model_output and product is _JACOBIAN
        computed = names_of(wanted + _derivatives("jacobian_", None, inputs, {})) if is_chained else wanted

        labels = self._take_labels(profiles, product, inputs) if completed is not None or is_dataset(profiles) else None
        convert_units(inputs, product)
        temperature = inputs["temperature"] = anywhere("temperature", inputs["temperature"])
        items = tuple(temperature.shape[:-1])
        if len(items) != 1:
            flatten(inputs, product, items, out)
        threads = self._threads if threads is None else threads
        chosen = resolve(backend or self._backend, threads)
        plan = self._plan(chosen, threads, self._level_order or level_order_of(inputs["pressure"]))
        results = call(product.name, inputs, computed, chosen, threads, plan, out)
        if completed is not None and is_chained:
            _apply_chain_rule(completed, results)
            results = Results({name: array for name, array in results.items() if name in wanted or name in (out or ())})
        if len(items) != 1:
            unflatten(results, items)
        if labels is None:
            return results
        return labels.label(results, product).assign_coords(
            channel=self.channel,
            channel_number=("channel", self.channel_number),
            wavenumber=("channel", self.wavenumber, {"units": "m-1"}),
        )

    def _take_labels(self, profiles: Any, product: Operation, inputs: dict[str, Any]) -> Labels:
        if not getattr(inputs["temperature"], "dims", ()):
            raise InputError(
                "temperature has no dimensions' names; expected a DataArray, since the profiles are a Dataset"
            )
        if isinstance(profiles, Completed):
            labels = Labels(profiles.dataset.drop_dims("channel", errors="ignore"), profiles.order, profiles.axes)
        else:
            profiles = profiles.assign(temperature=inputs["temperature"]).drop_dims("channel", errors="ignore")
            labels = Labels(profiles, inputs["temperature"].dims, {"level": _level_dimension(inputs)})
        for name in product.inputs.keys() & inputs.keys():
            value = inputs[name]
            if "channel" in getattr(value, "indexes", ()):
                if missing := set(self.channel.tolist()) - set(value.indexes["channel"]):
                    raise InputError(f"{name} has no value for the channel at position {min(missing)}")
                value = value.sel(channel=self.channel)
            inputs[name] = labels.take(product.inputs[name], value)
        return labels


Instrument.forward.__doc__ = f"{inspect.getdoc(Instrument.forward)}\n{_FORWARD.describe()}"


def _derivatives(
    prefix: str, variables: Names | None, profiles: Profiles | None, keywords: dict[str, Any]
) -> tuple[str, ...]:
    if variables is None:
        variables = [name for name in _VARIABLES if name not in _GASES or name in keywords or name in (profiles or ())]
    return tuple(prefix + name for name in names_of(variables))


def _apply_chain_rule(profiles: Completed, results: Results) -> None:
    """Adds the Jacobians by the inputs that were derived to those by their sources."""
    air = profiles.air
    derivations = {
        "level_order": profiles.level_order,
        "levels_above_ground": profiles.per_column("levels_above_ground"),
        "humidity_per_kelvin": profiles.per_column("humidity_per_kelvin") if air.has("humidity_per_kelvin") else None,
        "skin_is_surface_air": air.follows("skin_temperature", "surface_air_temperature"),
        "surface_air_is_lowest_level": air.follows("surface_air_temperature", "temperature"),
        "surface_humidity_is_lowest_level": air.follows("surface_specific_humidity", "specific_humidity"),
    }
    jacobians = {name: array for name, array in results.items() if name.startswith("jacobian_")}
    call("rtm_chain_rule", derivations, (), plainest_backend(), out=jacobians)


def _level_dimension(inputs: dict[str, Any]) -> Hashable:
    """Of the temperature's that no value of the surface has, the one along which the pressure changes most."""
    surface = [inputs.get(name) for name, field in _FORWARD.inputs.items() if len(field.axes) == 1]
    taken = {dimension for value in surface for dimension in getattr(value, "dims", ())}
    dimensions: tuple[Hashable, ...] = inputs["temperature"].dims
    found = [
        name for name in dimensions if name in getattr(inputs["pressure"], "dims", dimensions) and name not in taken
    ]
    if not found:
        raise InputError(f"temperature has the dimensions {dimensions}; expected one of levels, which pressure has too")
    pressure = inputs["pressure"]
    if len(found) == 1 or not hasattr(pressure, "dims") or pressure.size == 0:
        return found[-1]
    return max(
        reversed(found), key=lambda name: float(abs(pressure.isel({name: -1}) - pressure.isel({name: 0})).mean())
    )


def _coefficient_arguments(path: str) -> dict[str, Any]:
    """The library links no HDF5, so that form goes to it as arrays."""
    arguments: dict[str, Any] = {"coefficients": path}
    try:
        with open(path, "rb") as stream:
            if stream.read(4) != b"\x89HDF":
                return arguments
        import h5py

        def keep(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu":
                arguments[f"/COEF/{name}"] = item[()]

        with h5py.File(path) as file:
            file["COEF"].visititems(keep)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} cannot be read as coefficients: {error}") from None
    return arguments
