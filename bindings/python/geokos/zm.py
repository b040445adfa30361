"""Zhang-McFarlane deep convection, as CAM and E3SM compute it.

A state is an xarray Dataset, or any mapping from the inputs' names to arrays, in SI unless they say their units.
Arrays are (columns..., level), from the top or from the ground, and tracers (tracer, columns..., level); a number
stands for an array that holds it everywhere. An array of float64 whose columns are contiguous, such as the transpose
of a (level, column) one, is used in place. A Dataset may have its dimensions in any order, and gives a Dataset back.
If a Dataset lacks an input, it is completed as the command completes a file: CAM's or ERA5's will do.

Every function takes these keywords:

fields
    Optional results to add to the main ones, or "all".
out
    Arrays to write results into, by name. Each must be fit to be used in place.
backend, threads
    Where to run.
any input's name
    An array in place of the state's.
any other name
    A setting: `time_step` in seconds, which the state's attribute of that name may give instead; `preset` ("cam6",
    "cam3", "cam7", "e3sm2" or "e3sm3_no_microphysics") and the keys of a configuration's [zm]; `level_order`
    ("top_first" or "ground_first"); `precision` ("double" or "single"), of convection's arithmetic; or one of the
    host's constants, such as `gravity`. Those given to `convect` hold for the processes that take its plume.

Some inputs and results belong to a setting, such as `previous_temperature` to `trigger="dcape"`. Without the setting,
they are left out.

A column that fails holds NaN, `status` says why, and there is an `ItemsFailedWarning`.
"""

import dataclasses
import functools
import inspect
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, overload

import numpy as np

from ._calls import Backend, Results, call, names_of, plainest_backend, warn
from ._catalogue import operation
from ._cf import with_our_names
from ._columns import ColumnOperation
from ._completion import Completed, lacks_any
from ._errors import InputError
from ._items import Labels, is_dataset

if TYPE_CHECKING:
    from xarray import Dataset

__all__ = ["convect", "evaporate", "run", "transport_momentum", "transport_tracers"]

State = Mapping[Any, Any]
Fields = str | Iterable[str]


class _Process(ColumnOperation):
    def __init__(self, name: str, layers: str, status: str, unused: frozenset[str] = frozenset()) -> None:
        """It lacks the optional fields that are `unused`."""
        whole = operation(name)
        inputs, outputs = (
            {key: field for key, field in fields.items() if field.is_required or key not in unused}
            for fields in (whole.inputs, whole.outputs)
        )
        super().__init__(dataclasses.replace(whole, inputs=inputs, outputs=outputs), layers, status)
        self.every_input = whole.inputs
        self.from_plume = tuple(name for name in inputs if name in operation("zm_convect").outputs)
        self.from_state = tuple(name for name in inputs if name not in self.from_plume)
        self.required = [name for name in self.from_state if inputs[name].is_required]
        self.profiles = [name for name in self.profiles if name in self.from_state]

    def under(self, plume: State | None, arguments: Mapping[str, Any]) -> "_Process":
        """With only the fields that the settings use."""
        unused = _unused_fields(_settings({}, plume, arguments, self.every_input))
        return _narrowed(self.operation.name, self.layers, self.status, unused)

    def __call__(
        self,
        state: State,
        plume: State | None,
        fields: Fields,
        out: Mapping[str, Any] | None,
        where: tuple[str, int],
        arguments: dict[str, Any],
    ) -> Any:
        state = _with_inputs(state, [self], arguments)
        settings = _settings(state, plume, arguments, self.every_input)
        inputs = {name: state[name] for name in self.from_state if name in state}
        if plume is not None:
            inputs.update({name: plume[name] for name in self.from_plume if name in plume})
        inputs.update(arguments)
        for name in (self.layers, "interface_pressure"):
            if inputs.get(name) is None:
                raise InputError(f"{self.operation.name}: {name} is missing")
        wanted = self.wanted(fields, out)

        if isinstance(state, Completed):
            labels = state.labels(inputs[self.layers])
        elif is_dataset(state):
            labels = self._labels(state, inputs)
        else:
            results = self.on_arrays(settings | inputs, wanted, out, where)
            results.settings = settings
            return results
        return self.on_dataset(state, labels, settings | inputs, wanted, out, where).assign_attrs(
            geokos_settings=json.dumps(settings, default=lambda value: np.asarray(value).tolist())
        )

    def prepare(self, inputs: dict[str, Any]) -> None:
        inputs.setdefault("reference_interface_pressure", inputs["interface_pressure"])

    def _labels(self, state: "Dataset", inputs: dict[str, Any]) -> Labels:
        for name in (self.layers, "interface_pressure"):
            if not hasattr(inputs[name], "dims"):
                raise InputError(f"{name} has no dimensions' names; expected a DataArray, since the state is a Dataset")
        layers, interfaces = inputs[self.layers].sizes, inputs["interface_pressure"].sizes
        pairs = [
            (level, interface)
            for interface in interfaces
            for level in layers
            if interface not in layers and level not in interfaces and interfaces[interface] == layers[level] + 1
        ]
        if not pairs or (len(pairs) > 1 and not self.tracer_arrays):
            raise InputError(
                f"{self.layers} has the sizes {dict(layers)} and interface_pressure {dict(interfaces)}; "
                "expected one dimension of levels, and one of interfaces that is longer by 1"
            )
        level, interface = pairs[-1]  # as many tracers as levels would come first
        axes = {"level": level, "interface": interface}
        if self.tracer_arrays:
            others = [name for name in layers if name not in interfaces and name != level]
            if not others:
                raise InputError(f"{self.layers} has the dimensions {tuple(layers)}; expected one of tracers too")
            axes["tracer"] = others[0]
        return Labels(state.assign({self.layers: inputs[self.layers]}), inputs[self.layers].dims, axes)


_narrowed = functools.cache(_Process)


def _unused_fields(settings: Mapping[str, Any]) -> frozenset[str]:
    keys = operation("zm_convect").keys
    chosen = {name: value for name, value in settings.items() if name in keys or name == "preset"} | {"time_step": 1}
    try:
        return _unused_with(
            *((name, value if isinstance(value, str) else float(value)) for name, value in chosen.items())
        )
    except (InputError, TypeError, ValueError):  # the process itself says what is wrong with a setting
        return frozenset()


@functools.lru_cache
def _unused_with(*settings: tuple[str, Any]) -> frozenset[str]:
    uses = call("zm_uses", dict(settings), tuple(operation("zm_uses").outputs), plainest_backend())
    return frozenset(name for name, is_used in uses.items() if not is_used)


def _with_inputs(state: State, processes: list[_Process], arguments: dict[str, Any]) -> State:
    """A Dataset that has all that the first process needs is used as it is. Any other is completed."""
    if not is_dataset(state):
        return state
    fields = {name: each.operation.inputs[name] for each in reversed(processes) for name in each.from_state}
    renamed = with_our_names(state, fields)
    if not lacks_any(renamed, processes[0].required, arguments):
        return renamed
    completed = Completed(state, fields, processes[0].required, arguments)
    if "time_step" in completed.attrs or "time_step" in arguments or processes[0].from_plume:
        return completed
    if "mdt" in state and state["mdt"].size == 1:  # CAM's
        completed.attrs["time_step"] = state["mdt"].item()
    elif completed.air.is_model_output:
        completed.attrs["time_step"] = usual = processes[0].operation.keys["time_step"].value
        warn(f"assumed a time step of {usual:g} s; time_step sets another", UserWarning)
    return completed


def _settings(
    state: State, plume: State | None, arguments: Mapping[str, Any], inputs: Mapping[str, Any]
) -> dict[str, Any]:
    """The keywords' settings, over the plume's, over the state's attributes."""
    attributes = getattr(state, "attrs", {})
    settings = {
        name: np.asarray(attributes[name]).item() for name in ("time_step", "top_active_level") if name in attributes
    }
    if plume is not None:
        kept = (
            plume.settings
            if isinstance(plume, Results)
            else json.loads(getattr(plume, "attrs", {}).get("geokos_settings", "{}"))
        )
        if not kept and "preset" not in arguments:
            raise InputError(
                "the plume has lost the settings that convect returned it with; give preset, and any others"
            )
        settings.update(kept)
    settings.update({name: value for name, value in arguments.items() if name not in inputs and value is not None})
    return settings


_convection = _Process("zm_convect", "temperature", "status")
_followers = {
    "evaporation": _Process("zm_evaporate", "temperature", "evaporation_status"),
    "momentum": _Process("zm_momentum", "eastward_wind", "momentum_status"),
    "tracers": _Process("zm_tracers", "tracer_mixing_ratio", "tracer_status"),
}


class _Follower(Protocol):
    @overload
    def __call__(
        self,
        state: "Dataset",
        plume: State,
        *,
        fields: Fields = (),
        backend: Backend = "auto",
        threads: int = 0,
        **arguments: Any,
    ) -> "Dataset": ...
    @overload
    def __call__(
        self,
        state: State,
        plume: State,
        *,
        fields: Fields = (),
        out: Mapping[str, Any] | None = None,
        backend: Backend = "auto",
        threads: int = 0,
        **arguments: Any,
    ) -> Results: ...


def _follower(name: str, process: _Process, summary: str) -> _Follower:
    def follow(
        state: State,
        plume: State,
        *,
        fields: Fields = (),
        out: Mapping[str, Any] | None = None,
        backend: Backend = "auto",
        threads: int = 0,
        **arguments: Any,
    ) -> Any:
        return process.under(plume, arguments)(state, plume, fields, out, (backend, threads), arguments)

    follow.__name__ = follow.__qualname__ = name
    advice = "`plume` is what `convect` returned. The module lists the keywords."
    follow.__doc__ = f"{summary}\n\n{advice}\n{process.operation.describe()}"
    return follow


evaporate = _follower(
    "evaporate", _followers["evaporation"], "Evaporates the plume's rain, in the state that `convect` was given."
)
transport_momentum = _follower("transport_momentum", _followers["momentum"], "Moves horizontal momentum by the plume.")
transport_tracers = _follower("transport_tracers", _followers["tracers"], "Moves tracers by the plume.")


@overload
def convect(
    state: "Dataset", *, fields: Fields = (), backend: Backend = "auto", threads: int = 0, **arguments: Any
) -> "Dataset": ...
@overload
def convect(
    state: State = ...,
    *,
    fields: Fields = (),
    out: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
    threads: int = 0,
    **arguments: Any,
) -> Results: ...
def convect(
    state: State | None = None,
    *,
    fields: Fields = (),
    out: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
    threads: int = 0,
    **arguments: Any,
) -> Any:
    """The tendencies of heat and moisture, and the plume that the other processes take.

    The module lists the keywords.
    """
    process = _convection.under(None, arguments)
    return process({} if state is None else state, None, fields, out, (backend, threads), arguments)


convect.__doc__ = f"{inspect.getdoc(convect)}\n{_convection.operation.describe()}"


@overload
def run(
    state: "Dataset", *, fields: Fields = (), backend: Backend = "auto", threads: int = 0, **settings: Any
) -> "Dataset": ...
@overload
def run(
    state: State, *, fields: Fields = (), backend: Backend = "auto", threads: int = 0, **settings: Any
) -> Results: ...
def run(state: State, *, fields: Fields = (), backend: Backend = "auto", threads: int = 0, **settings: Any) -> Any:
    """Convection, then every other process of whose own inputs the state has any, as `geokos run` does."""
    if "out" in settings:
        raise InputError("run takes no out; call the processes one by one")
    fields = fields if isinstance(fields, str) else tuple(fields)
    own_names = set(state)
    every_name = {name for each in (_convection, *_followers.values()) for name in each.every_input}
    keys = {name: value for name, value in settings.items() if name not in every_name}
    convection, *followers = (each.under(None, keys) for each in (_convection, *_followers.values()))
    state = _with_inputs(state, [convection, *followers], settings)
    given = {*state, *settings}
    common = {*convection.from_state, *_convection.operation.outputs}

    def is_asked_for(process: _Process) -> bool:
        """An input under our own name asks for its process, even if others are missing."""
        own = process.operation.inputs.keys() - common
        return bool(own & {*own_names, *settings}) or given >= set(process.required)

    processes = [convection, *filter(is_asked_for, followers)]
    every_input = {name for process in processes for name in process.from_state}
    unclaimed = set() if fields == "all" else set(names_of(fields))
    results: Any = None
    for process in processes:
        own = "all" if fields == "all" else [name for name in names_of(fields) if name in process.operation.outputs]
        arguments = {
            name: value for name, value in settings.items() if name in process.from_state or name not in every_input
        }
        unclaimed -= process.operation.outputs.keys()
        found = process(state, results, own, None, (backend, threads), arguments)
        if results is None:
            results = found
        else:
            results.update(found)
    convection.operation.require_outputs(tuple(unclaimed))
    return results
