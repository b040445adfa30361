"""What the tests of radiative transfer share."""

import numpy as np
from helpers import geokos, geokos_json, load, settings


def run_rtm(*assignments, **options):
    """The results, and the report."""
    report = geokos_json("run", *settings("output.file=out.nc", *assignments, scheme="rtm"), **options)
    return load("out.nc"), report


def refusal(*assignments, **options):
    return geokos("run", *settings(*assignments, scheme="rtm"), code=2, **options).stderr


def jacobian_error(name, found, expected, inputs):
    """Over the largest expected value, with gases in K per unit of their logarithm."""
    variable = name.removeprefix("jacobian_")
    is_gas = "temperature" not in variable and variable != "emissivity"
    amount = np.expand_dims(inputs[variable], 1) if is_gas else 1
    scale = np.nanmax(np.abs(expected * amount), initial=0)
    error = largest_difference(found * amount, expected * amount)
    return error / scale if scale > 0 else np.inf if error > 0 else 0


def largest_difference(found, expected):
    """A NaN that is expected is not compared; one that is found fails."""
    assert found.shape == expected.shape
    return np.abs(found - expected)[~np.isnan(expected)].max(initial=0)
