"""Satellite radiances, their derivatives, and retrievals.

Profiles are an xarray Dataset, or any mapping from the inputs' names to arrays. Those that do not say their units are
in SI, so with angles in radians. Arrays are (profiles..., level), (profiles..., channel) or (profiles...), with levels
from the top or from the ground. One that leaves out the profiles' axes is shared, as is a number. Arrays of float64
are used in place, whatever their strides. A Dataset may have its dimensions in any order, and gives a Dataset back.
For `forward`, `jacobian` and `retrieve`, a Dataset that lacks an input is completed as the command completes a file.
With CRTM's coefficients the levels are layers, and `transmittance` and `overcast_radiance` lie on their interfaces.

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
import dataclasses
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
from ._coefficients import coefficient_arguments
from ._completion import Completed, lacks_any
from ._errors import InputError
from ._items import Labels, flatten, is_dataset, level_order_of, unflatten
from ._units import convert_units

if TYPE_CHECKING:
    from xarray import Dataset

__all__ = ["Instrument"]

Profiles = Mapping[Any, Any]
Names = str | Iterable[str]

_FORWARD, _JACOBIAN, _TANGENT_LINEAR, _ADJOINT, _RETRIEVE = (
    operation(f"rtm_{name}") for name in ("forward", "jacobian", "tangent_linear", "adjoint", "retrieve")
)
_VARIABLES = tuple(name.removeprefix("jacobian_") for name in _JACOBIAN.outputs if name.startswith("jacobian_"))
_MAIN_RESULTS = ("brightness_temperature", *(name for name, field in _FORWARD.outputs.items() if len(field.axes) == 1))
_ANALYSIS = tuple(name for name in _RETRIEVE.outputs if name not in _FORWARD.outputs)
_BACKGROUND_KEYS = (
    "temperature_error",
    "humidity_error",
    "skin_temperature_error",
    "correlation_length",
    "humidity_top",
)
_UNUSED, _OPTIONAL, _REQUIRED = range(3)


class Instrument:
    """An instrument's coefficients, ready for any number of calls from any threads.

    Parameters
    ----------
    name
        A built-in instrument: "amsua", "mhs", "atms", or one of CRTM's such as "atms_npp" or "airs281_aqua".
    coefficients
        In its place, a file: RTTOV's, ASCII or HDF5; or CRTM's NAME.TauCoeff, binary or netCDF.
    spectral_coefficients
        CRTM's NAME.SpcCoeff, if it is not beside that.
    channel_numbers
        The instrument's own numbers for the channels. By default all that are not solar.
    channel_positions, channels
        In their place, positions among the coefficients' channels, from 1.
    precision
        Of the work for each channel. Arrays are float64 either way. CRTM's coefficients always run in double.
    level_order
        By default each call finds it from the pressures, unless they are on a GPU.
    switches
        Those of a configuration's [rtm], such as `sea_surface=True`.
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
        spectral_coefficients: str | os.PathLike[str] | None = None,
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
        self._settings |= coefficient_arguments(coefficients, spectral_coefficients)
        self._level_order, self._backend, self._threads = level_order, backend, threads
        self._plans: dict[tuple[str, int, str], _core.Plan] = {}
        chosen = resolve(backend, threads)
        plan = self._plan(chosen, threads, level_order or "top_first")
        names = ("channel", "channel_number", "wavenumber")
        facts = ("could_be_number", "has_zeeman_splitting", "is_crtms", "input_use")
        listed = call("rtm_channels", {}, names + facts, chosen, threads, plan)
        self.channel, self.channel_number, self.wavenumber = (listed[name] for name in names)
        self._is_crtms = bool(listed["is_crtms"])
        self._uses: dict[str, int] = dict(zip(_FORWARD.inputs, listed["input_use"].tolist()))
        if self._is_crtms and precision == "single":
            warn("precision is not used: CRTM's fits need double precision", UserWarning)
        if split := self.channel_number[listed["has_zeeman_splitting"] == 1].tolist():
            warn(f"Zeeman splitting is not modelled, and matters for the channels numbered {split}", UserWarning)
        if channels is not None and listed["could_be_number"].all():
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
        """Brightness temperatures, and their `departure` from any observations."""
        return self._run(_FORWARD, profiles, (), **keywords)

    @overload
    def jacobian(self, profiles: "Dataset", variables: Names | None = None, **keywords: Any) -> "Dataset": ...
    @overload
    def jacobian(self, profiles: Profiles = ..., variables: Names | None = None, **keywords: Any) -> Results: ...
    def jacobian(self, profiles: Profiles | None = None, variables: Names | None = None, **keywords: Any) -> Any:
        """Also `jacobian_NAME`, their derivative by each of `variables`; by default by all that are given."""
        return self._run(_JACOBIAN, profiles, _derivatives("jacobian_", variables), **keywords)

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
        return self._run(_ADJOINT, profiles, _derivatives("gradient_", variables), weights=weights, **keywords)

    @overload
    def retrieve(self, profiles: "Dataset", **keywords: Any) -> "Dataset": ...
    @overload
    def retrieve(self, profiles: Profiles = ..., **keywords: Any) -> Results: ...
    def retrieve(self, profiles: Profiles | None = None, **keywords: Any) -> Any:
        """Also the analysis of a 1D-Var, from `observed_brightness_temperature` and `observation_error`.

        The background's errors are the keywords `temperature_error`, `humidity_error`, `skin_temperature_error`,
        `correlation_length` and `humidity_top`, as in a configuration; or else the input `background_covariance`.
        """
        name = "background_covariance"
        covariance = keywords.get(name, profiles[name] if profiles is not None and name in profiles else None)
        if covariance is not None:
            keywords[name] = np.asarray(covariance, np.float64)
            if unused := [key for key in _BACKGROUND_KEYS if key in keywords]:
                warn(f"{name} replaces {', '.join(unused)}", UserWarning)
        return self._run(_RETRIEVE, profiles, _ANALYSIS, **keywords)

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
        extras: tuple[str, ...] | str,
        *,
        fields: Names = (),
        out: Mapping[str, Any] | None = None,
        backend: Backend | None = None,
        threads: int | None = None,
        **arrays: Any,
    ) -> Any:
        """`extras` are results, or the prefix of a derivative by each variable that is given."""
        if is_dataset(profiles):
            profiles = self._find_inputs(profiles, product, arrays)
        inputs = {} if profiles is None else {name: profiles[name] for name in self._usable() if name in profiles}
        inputs.update(arrays)
        for name in ("temperature", "pressure"):
            if inputs.get(name) is None:
                raise InputError(f"{product.name}: {name} is missing")
        wanted = _MAIN_RESULTS + (self._of_all_given(extras, inputs) if isinstance(extras, str) else extras)
        if inputs.get("observed_brightness_temperature") is not None:
            wanted += ("departure",)
        if fields or extras:
            wanted = names_of(wanted + names_of(fields))
            product.require_outputs(wanted)
        completed = profiles if isinstance(profiles, Completed) else None
        is_chained = completed is not None and completed.air.is_model_output and product is _JACOBIAN
        computed = wanted
        if is_chained:
            computed = names_of((*wanted, *self._of_all_given("jacobian_", inputs), "jacobian_surface_air_temperature"))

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
        return labels.label(results, _on_interfaces(product) if self._is_crtms else product).assign_coords(
            channel=self.channel,
            channel_number=("channel", self.channel_number),
            wavenumber=("channel", self.wavenumber, {"units": "m-1"}),
        )

    def _usable(self) -> list[str]:
        return [name for name, use in self._uses.items() if use != _UNUSED]

    def _of_all_given(self, prefix: str, inputs: Mapping[str, Any]) -> tuple[str, ...]:
        given = (name for name in _VARIABLES if self._uses[name] != _UNUSED and inputs.get(name) is not None)
        return tuple(prefix + name for name in given)

    def _find_inputs(self, dataset: "Dataset", product: Operation, arrays: dict[str, Any]) -> Profiles:
        required = [name for name, use in self._uses.items() if use == _REQUIRED]
        # A model's output has clouds whether or not the user wants them, so they count only under our own names.
        unnamed = {"cloud_liquid_water", "cloud_top_pressure"} - {*required, *dataset.variables, *arrays}
        fields = {name: _FORWARD.inputs[name] for name in self._usable() if name not in unnamed}
        renamed, has_sea = with_our_names(dataset, fields), bool(self._settings.get("sea_surface"))
        needed = required if "interface_pressure" in dataset else [*required, "surface_pressure"]
        if product in (_TANGENT_LINEAR, _ADJOINT) or not lacks_any(dataset if has_sea else renamed, needed, arrays):
            return renamed
        return Completed(dataset, fields, required, arrays, filled=True, has_sea=has_sea)

    def _take_labels(self, profiles: Any, product: Operation, inputs: dict[str, Any]) -> Labels:
        if not getattr(inputs["temperature"], "dims", ()):
            raise InputError(
                "temperature has no dimensions' names; expected a DataArray, since the profiles are a Dataset"
            )
        numbers = (profiles.dataset if isinstance(profiles, Completed) else profiles).get("channel_number")
        if isinstance(profiles, Completed):
            labels = Labels(profiles.dataset.drop_dims("channel", errors="ignore"), profiles.order, profiles.axes)
        else:
            profiles = profiles.assign(temperature=inputs["temperature"]).drop_dims("channel", errors="ignore")
            layers = inputs["temperature"].dims
            own = [name for name in getattr(inputs.get("interface_pressure"), "dims", ()) if name not in layers]
            labels = Labels(profiles, layers, {"level": _level_dimension(inputs), "interface": [*own, "interface"][0]})
        for name in product.inputs.keys() & inputs.keys():
            inputs[name] = labels.take(product.inputs[name], self._select_channels(name, inputs[name], numbers))
        return labels

    def _select_channels(self, name: str, value: Any, numbers: Any) -> Any:
        """By `channel_number`, the array's own or else the Dataset's; or by the positions in `channel`."""
        if "channel" not in getattr(value, "dims", ()):
            return value
        numbers = value.coords.get("channel_number", numbers)
        if numbers is not None and np.array_equal(numbers["channel"], value["channel"]):
            value, wanted, kind = value.assign_coords(channel=numbers.values), self.channel_number, "numbered"
        elif "channel" in value.indexes:
            wanted, kind = self.channel, "at position"
            if set(self.channel_number) <= set(value.indexes["channel"]) and (self.channel_number != wanted).any():
                warn(f"the channel of {name} is read as positions; name it channel_number if it is not", UserWarning)
        else:
            return value
        if missing := set(wanted.tolist()) - set(value.indexes["channel"]):
            raise InputError(f"{name} has no value for the channel {kind} {min(missing)}")
        return value.sel(channel=wanted)


Instrument.forward.__doc__ = f"{inspect.getdoc(Instrument.forward)}\n{_FORWARD.describe()}"


def _derivatives(prefix: str, variables: Names | None) -> tuple[str, ...] | str:
    return prefix if variables is None else tuple(prefix + name for name in names_of(variables))


def _on_interfaces(product: Operation) -> Operation:
    moved = {
        name: dataclasses.replace(field, axes=(*field.axes[:2], "interface"))
        for name, field in _FORWARD.outputs.items()
        if field.axes[2:] == ("level",)
    }
    return dataclasses.replace(product, outputs=product.outputs | moved)


def _apply_chain_rule(profiles: Completed, results: Results) -> None:
    """Adds the Jacobians by the inputs that were derived to those by their sources."""
    air = profiles.air
    derivations = {
        "level_order": profiles.level_order,
        "levels_above_ground": profiles.per_column("levels_above_ground"),
        "humidity_per_kelvin": profiles.per_column("humidity_per_kelvin") if air.has("humidity_per_kelvin") else None,
        "skin_share_of_air": profiles.per_column("skin_share_of_air") if air.has("skin_share_of_air") else None,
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
