"""What the tests of gravity share."""

import numpy as np
from helpers import geokos, geokos_json, load, settings

GROUPS = (["potential"], ["g_e", "g_n", "g_z"], ["g_ee", "g_nn", "g_zz", "g_en", "g_ez", "g_nz"], ["b_e", "b_n", "b_u"])
FIELDS = [name for group in GROUPS for name in group]
TEN = FIELDS[:10]


def run_gravity(*assignments, **options):
    """The results, and the report."""
    report = geokos_json("run", *settings("output.file=out.nc", *assignments, scheme="gravity"), **options)
    return load("out.nc"), report


def refusal(*assignments, **options):
    return geokos("run", *settings(*assignments, scheme="gravity"), code=2, **options).stderr


def assert_close(found, expected, names, tolerance, per_station=False):
    """Against the largest value of each field's group."""
    assert names and set(names) <= set(FIELDS)
    for group in GROUPS:
        for name in set(group) & set(names):
            sizes = np.nan_to_num(np.abs([expected[other] for other in group if other in expected]))
            scale = sizes.max(axis=0) if per_station else sizes.max()
            assert np.array_equal(np.isnan(found[name]), np.isnan(expected[name])), name
            error = np.nan_to_num(np.abs(found[name] - expected[name]))
            assert np.all(error <= tolerance * scale), f"{name}: {np.nanmax(error / scale):.2e}"
