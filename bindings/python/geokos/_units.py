"""Arrays that say their units, as xarray's, h5py's and netCDF4's do, are converted as the command converts a file's."""

from typing import Any

import numpy as np

from ._arrays import on_host
from ._calls import call, plainest_backend
from ._catalogue import Field, Operation
from ._cf import attribute, quantities
from ._errors import InputError

# In SI, a whole atmosphere has a larger value than this.
_LEAST_PEAKS = {"pressure": 2000, "interface_pressure": 2000, "height": 100, "interface_height": 100}
_DRY_AIR = 28.9644  # g mol-1


def convert_units(inputs: dict[str, Any], operation: Operation) -> None:
    for name, value in inputs.items():
        if type(value) is np.ndarray:
            # The ends of the array nearly always settle it, which spares a pass over the rest.
            least = _LEAST_PEAKS.get(name) if value.size and value.dtype.kind in "fiu" else None
            if least and max(value.item(0), value.item(-1)) < least and name in operation.inputs:
                _refuse_other_units(operation.inputs[name], value)
        elif name in operation.inputs and (hasattr(value, "attrs") or hasattr(value, "ncattrs")):
            inputs[name] = in_si(operation.inputs[name], value)


def convert(name: str, values: Any, units: str, wanted: str) -> Any:
    if units in ("", wanted):
        return values
    try:
        found = call("convert_units", {"from": units, "to": wanted}, ("scale", "offset"), plainest_backend())
    except InputError as error:
        raise InputError(str(error).replace("convert_units", name, 1)) from None
    offset = 0 if name.startswith("increment_") else found.offset  # a degree warmer is a kelvin warmer
    return values if (found.scale, offset) == (1, 0) else values.astype(np.float64) * found.scale + offset


def in_si(field: Field, array: Any) -> Any:
    values, units = on_host(field.name, array), attribute(array, "units")
    if not units:
        _refuse_other_units(field, values)
    if field.name == "weights":  # those have whatever units the cost has
        return values
    standard_name = attribute(array, "standard_name")
    gas = quantities().get(field.name)
    if (
        gas
        and gas.molar_mass
        and (standard_name.startswith("mole_fraction") or units.lower().startswith(("pp", "mol")))
    ):
        return convert(field.name, values, units, "mol mol-1") * (gas.molar_mass / _DRY_AIR)
    values = convert(field.name, values, units, field.units)
    is_mixing_ratio = field.name.endswith("specific_humidity") and standard_name == "humidity_mixing_ratio"
    return values / (1 + values) if is_mixing_ratio else values


def _refuse_other_units(field: Field, values: Any) -> None:
    if field.units == "rad":  # a small angle in degrees would pass for one in radians
        raise InputError(f"{field.name} has no units; expected the attribute units, 'rad' or 'degrees'")
    is_in_si = field.name in _LEAST_PEAKS and field.units in ("Pa", "m")
    peak = np.fmax.reduce(values, axis=None, initial=0) if is_in_si else 0
    if 0 < peak < _LEAST_PEAKS.get(field.name, 0):
        raise InputError(
            f"{field.name} has no units, so it must be in {field.units}, but it peaks at {peak:g}; give it its units"
        )
