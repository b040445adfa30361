"""Gravity's labelled arrays, in the library's order and units."""

from typing import Any

import numpy as np

from ._arrays import on_host
from ._cf import attribute
from ._errors import InputError
from ._units import convert

_AXIS_NAMES = (
    ("easting", "east", "x", "utm_e", "utm_x"),
    ("northing", "north", "y", "utm_n", "utm_y"),
    ("upward", "elevation", "elev", "z", "height", "altitude", "depth"),
)


def _counts_downward(array: Any) -> bool:
    positive = attribute(array, "positive").lower()
    return positive == "down" if positive else "depth" in attribute(array, "standard_name")


def in_units(name: str, array: Any, units: str) -> Any:
    """Heights become upward too."""
    values = on_host(name, array)
    if type(array) is np.ndarray or not units:
        return values
    values = convert(name, values, attribute(array, "units"), units)
    return -values if units == "m" and _counts_downward(array) else values


def in_order_of_cells(name: str, array: Any) -> Any:
    """A DataArray whose dimensions are named for axes, as (z, y, x) and ascending. Any other array stays."""
    names = getattr(array, "dims", ()) if hasattr(array, "transpose") else ()
    axes = {name: axis for name in names for axis, known in enumerate(_AXIS_NAMES) if str(name).lower() in known}
    if len(names) < 2 or len(axes) != len(names):
        return array
    if len(set(axes.values())) != len(names):
        raise InputError(f"{name} has the dimensions {names}; expected one for each axis")
    for dimension in axes.keys() & getattr(array, "coords", {}).keys():
        centres = array[dimension]
        if (centres.values[0] > centres.values[-1]) != (dimension == "depth" or _counts_downward(centres)):
            array = array.isel({dimension: slice(None, None, -1)})
    return array.transpose(*sorted(names, key=lambda dimension: -axes[dimension]))
