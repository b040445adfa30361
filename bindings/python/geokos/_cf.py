"""What labelled arrays say of themselves by the CF conventions, with the command's own table of quantities."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._catalogue import Field

if TYPE_CHECKING:
    from xarray import Dataset


@dataclass(frozen=True)
class Quantity:
    standard_names: list[str]
    others: list[str]
    molar_mass: float


@functools.cache
def quantities() -> dict[str, Quantity]:
    return {
        name: Quantity(standard.split(), others.split(), molar_mass)
        for name, standard, others, molar_mass in _core.quantities()
    }


def attribute(array: Any, name: str) -> str:
    """Of xarray's, h5py's or netCDF4's arrays; empty if there is none."""
    if hasattr(array, "attrs"):
        value = array.attrs.get(name, "")
    else:
        value = getattr(array, name, "") if hasattr(array, "ncattrs") else ""
    return value.decode() if isinstance(value, bytes) else str(value)


def with_our_names(dataset: "Dataset", fields: Mapping[str, Field]) -> "Dataset":
    """Adds the inputs that the Dataset has by a standard name, or by a name that models and archives use."""
    lacking = [name for name in fields if name not in dataset and name in quantities()]
    layers = dataset["temperature"] if "temperature" in dataset else _find(dataset, "temperature", None)
    if layers is None or not lacking:
        return dataset
    found = {}
    for name in lacking:
        axes = fields[name].axes
        array = None if "interface" in axes else _find(dataset, name, (layers.dims, "level" in axes))
        if array is not None:
            found[name] = array.variable.to_base_variable()
    return dataset.assign(found)


def _find(dataset: "Dataset", name: str, within: tuple[tuple[Any, ...], bool] | None) -> Any:
    """`within` has the temperature's dimensions, and whether the quantity has levels too."""
    wanted = quantities()[name]
    standard_names = wanted.standard_names + (["humidity_mixing_ratio"] if name == "specific_humidity" else [])
    known = [other.lower() for other in wanted.others]
    ranked = []
    for key in dataset.variables:
        array, standard = dataset[key], attribute(dataset[key], "standard_name")
        if standard not in standard_names and (standard or str(key).lower() not in known):
            continue
        if within is not None:
            dimensions, has_levels = within
            is_whole = array.ndim == len(dimensions) or (name == "pressure" and array.ndim == 1)
            if not set(array.dims) <= set(dimensions) or is_whole != has_levels:
                continue
        ranked.append((array.ndim, key in wanted.others, standard in wanted.standard_names, str(key)))
    return dataset[max(ranked)[-1]] if ranked else None
