"""Against RTTOV's published results, an independent implementation, and line-by-line results."""

import h5py
import numpy as np
import pytest
from helpers import ROOT, load, shared
from radiances import jacobian_error, largest_difference, run_rtm

RTTOV = (
    *("amsua_n15", "amsua_n15_101lev", "ssmis_f18_101lev", "mhs_n18", "mhs_metop2", "hirs_n19", "hirs_n5_refraction"),
    *("modis_101lev", "seviri_v9", "seviri_v9_101lev"),
)
GENERATED = (
    *("amsua", "atms", "mhs", "amsua_low_top", "hirs_v7", "hirs_v7_no_ozone", "hirs_v7_clipped", "hirs_v8"),
    *("ssu_v8_51lev", "seviri_v9", "mwri_v13"),
)
CASES = [*(f"public/cases/rttov_{name}" for name in RTTOV), *(f"reference/{name}" for name in GENERATED)]
# These are in tests/data, and need no coefficient file, so every built-in instrument meets outside truth in any run.
OWN = ("afgl_amsua", "lbl_mhs", "afgl_atms")
LINE_BY_LINE = [
    *OWN,
    *(f"reference/lbl_{name}" for name in ("amsua", "atms")),
    *(f"public/cases/lbl_ecmwf83_{name}" for name in ("amsua", "mhs", "atms")),
]

# A float rounds to 6e-8. Each bound is 4 to 7 times the largest error found. A result that is not named here is
# prepared in double precision, or is a flag, and must not change at all.
SINGLE_PRECISION_BOUNDS = {
    # Relative. The rounding of Planck's exponent is multiplied by that exponent, which reaches 20 in the infrared.
    "radiance": 1e-5,
    # In K. In the microwave it is proportional to the radiance, which adds up the roundings of about 100 layers.
    "brightness_temperature": 1e-3,
    # These are products over those layers, and at most 1.
    "transmittance": 3e-6,
    "surface_transmittance": 3e-6,
    # Relative where it exceeds 1. It is a sum of tens of terms of both signs.
    "layer_optical_depth": 1e-5,
    # Of the largest value. A derivative takes the differences of nearly equal radiances.
    "jacobian": 2e-4,
}


def case_file(case, kind):
    name = f"{case}.{kind}.h5"
    return ROOT / "tests/data/rtm" / name if case in OWN else shared(f"rtm/{name}")


def run_case(case, *keys):
    path = case_file(case, "in")
    with h5py.File(path) as file:
        name = file.attrs.get("coefficient_file")
    source = [f"rtm.coefficients={shared(f'rtm/{name}')}"] if name else []
    return run_rtm(f"input.file={path}", *source, "output.fields=all", *keys)[0]


def errors(found, expected, inputs):
    assert "brightness_temperature" in expected
    for name, values in expected.items():
        if name.startswith("jacobian_"):
            yield name, "jacobian", jacobian_error(name, found[name], values, inputs)
        elif name == "radiance":
            yield name, name, largest_difference(found[name] / values, values / values)
        else:
            yield name, name if name == "brightness_temperature" else "other", largest_difference(found[name], values)


@pytest.mark.parametrize("keys", [(), ("rtm.method=gemv",), ("architecture.launch=gpu",)], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_fast_model(case, keys):
    tolerances = dict(
        zip(
            ("brightness_temperature", "radiance", "other", "jacobian"),
            (1e-3, 1e-5, 1e-6, 2e-5) if "rttov" in case else (1e-6, 1e-7, 1e-9, 1e-6),
        )
    )
    found, expected = run_case(case, *keys), load(case_file(case, "expected"))
    if case in ("reference/mhs", "reference/amsua_low_top"):
        # The reference also flags the levels above the profile's top, which geokos leaves unchecked.
        assert (found["outside_limits"] <= expected.pop("outside_limits")).all()
    for name, kind, error in errors(found, expected, load(case_file(case, "in"))):
        assert error <= tolerances[kind], name


@pytest.mark.parametrize("case", CASES + LINE_BY_LINE)
def test_single_precision_is_near_double(case):
    double, single = run_case(case), run_case(case, "architecture.precision=single")
    assert all(np.isfinite(values).all() for values in double.values())
    size = np.maximum(double["layer_optical_depth"], 1)
    for results in (double, single):
        results["layer_optical_depth"] /= size
    for name, kind, error in errors(single, double, load(case_file(case, "in"))):
        assert error <= SINGLE_PRECISION_BOUNDS.get("jacobian" if kind == "jacobian" else name, 0), name
    assert largest_difference(single["brightness_temperature"], double["brightness_temperature"]) > 0


@pytest.mark.parametrize("case", LINE_BY_LINE)
def test_line_by_line(case):
    for name, kind, error in errors(run_case(case, "rtm.method=line_by_line"), load(case_file(case, "expected")), {}):
        assert error <= (1e-5 if kind == "brightness_temperature" else 1e-8), name


@pytest.mark.parametrize("case", LINE_BY_LINE)
def test_built_in_instruments_are_near_line_by_line(case):
    error = run_case(case)["brightness_temperature"] - load(case_file(case, "expected"))["brightness_temperature"]
    assert np.sqrt(np.mean(error**2, axis=0)).max() <= 0.2 and np.abs(error).max() <= 1
