"""What the tests of radiative transfer share."""

import numpy as np
from helpers import ROOT, geokos, geokos_json, load, settings

MHS = ROOT / "schemes/rtm/data/mhs.dat"


def run_rtm(*assignments, **options):
    """The results, and the report."""
    report = geokos_json("run", *settings("output.file=out.nc", *assignments, scheme="rtm"), **options)
    return load("out.nc"), report


def refusal(*assignments, **options):
    return geokos("run", *settings(*assignments, scheme="rtm"), code=2, **options).stderr


def jacobian_error(name, found, expected, inputs):
    """Over the largest expected value, with gases in K per unit of their logarithm."""
    variable = name.removeprefix("jacobian_")
    is_gas = variable.endswith(("humidity", "ozone", "oxide", "methane"))
    amount = np.expand_dims(inputs[variable], 1) if is_gas else 1
    scale = np.nanmax(np.abs(expected * amount), initial=0)
    error = largest_difference(found * amount, expected * amount)
    return error / scale if scale > 0 else 0 if error == 0 else np.inf


def largest_difference(found, expected):
    """A NaN that is expected is not compared; one that is found fails, and so does comparing nothing."""
    is_compared = ~np.isnan(expected)
    assert found.shape == expected.shape and is_compared.any()
    return np.abs(found - expected)[is_compared].max()


def mhs_as_datasets():
    """The HDF5 form, built from the format's description: no real one has been tried."""
    text = MHS.read_text()

    def numbers(first, last):
        return np.array(text[text.rindex(first) + len(first) : text.rindex(last)].split(), float)

    channels = numbers("FILTER_FUNCTIONS", "FUNDAMENTAL").reshape(5, 6)
    reference = numbers("REFERENCE_PROFILE", "PROFILE_LIMITS").reshape(2, 101, 3)
    limits = numbers("PROFILE_LIMITS", "FAST_COEFFICIENTS").reshape(3, 101, 3)
    arrays = {
        **{"ID_SENSOR": 2, "ID_COMP_LVL": 12, "FMV_MODEL_VER": 7, "FMV_CHN": 5, "NLEVELS": 101, "FMV_GAS": 2},
        **{"INCZEEMAN": 0, "FMV_GAS_ID": [1, 2], "FMV_VAR": [10, 15], "FMV_COE": [10, 15]},
        **dict(zip(("FF_ORI_CHN", "FF_VAL_CHN", "FF_CWN", "FF_BCO", "FF_BCS", "FF_GAM"), channels.T)),
        **dict(zip(("FC_PLANCK_C1", "FC_PLANCK_C2", "FC_SAT_HEIGHT"), numbers("29979245800", "FASTEM"))),
        **{"REF_PRFL_P": reference[0, :, 0], "REF_PRFL_T": reference[..., 1], "REF_PRFL_MR": reference[..., 2]},
        **{"ENV_PRFL_TMAX": limits[0, :, 1] / 1.1, "ENV_PRFL_TMIN": limits[0, :, 2] / 0.9},
        **{"ENV_PRFL_GMAX": limits[1:, :, 1] / 1.2, "ENV_PRFL_GMIN": limits[1:, :, 2] / 0.8},
        "THERMAL/MIXEDGAS": numbers("Mixed_gases", "Water_vapour").reshape(10, 5, 100),
        "THERMAL/WATERVAPOUR": numbers("Water_vapour", "END").reshape(15, 5, 100),
    }
    return {f"COEF/{name}": values for name, values in arrays.items()}
