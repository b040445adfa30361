"""CRTM's coefficients, the sea, cloud and 1D-Var: against CRTM, RTTOV's published results, and a separate program."""

import h5py
import numpy as np
import pytest
from helpers import ROOT, load, shared
from radiances import jacobian_error, largest_difference, run_rtm

# In K, in transmittance, and of the largest Jacobian. A rounding of ODAS's coefficients moves it by 2e-4 K.
ODPS, ODAS, ON_LEVELS = (1e-6, 1e-8, 1e-5), (2e-3, 1e-4, 1e-3), (1e-5, 0, 0)
CASES = {
    **{
        f"reference/next/{name}": ODPS
        for name in (
            *("crtm_atms", "crtm_atms_netcdf", "crtm_atms_little_endian", "crtm_atms_unclipped", "crtm_abi"),
            *("crtm_hirs", "crtm_hirs_unclipped", "crtm_group1", "liquid_atms", "grey_hirs"),
            *("sea_atms", "sea_ssmis", "sea_amsr2", "sea_amsua_defaults"),
        )
    },
    **{f"reference/next/{name}": ODAS for name in ("crtm_amsua_odas", "crtm_airs_odas", "sea_airs")},
    **{f"reference/next/{name}": ON_LEVELS for name in ("levels_coast_atms", "levels_grey_hirs")},
    # RTTOV ran FASTEM-5.
    **{f"public/cases/next/rttov_sea_{name}": (0.6, 0, 0) for name in ("amsua", "ssmis")},
    "public/cases/next/rttov_grey_hirs": (1e-3, 0, 0),
}
# These are in tests/data, and use built-in coefficients.
OWN = {"sea_atms": ODPS, "grey_hirs": ODPS, "crtm_amsua_odas": ODAS}


def case_file(case, kind):
    name = f"{case}.{kind}.h5"
    return shared(f"rtm/{name}") if "/" in case else ROOT / "tests/data/rtm" / name


def run_case(case, *keys):
    path = case_file(case, "in")
    with h5py.File(path) as file:
        name, channels = file.attrs["coefficient_file"], file.attrs.get("channels")
    built_in = name.rpartition("/")[2].partition(".")[0]
    keys += (f"rtm.coefficients={shared(f'rtm/{name}')}" if "/" in case else f"rtm.instrument={built_in}",)
    keys += () if channels is None else (f"rtm.channels={channels.tolist()}",)
    return run_rtm(f"input.file={path}", "output.fields=all", *keys)[0]


def assert_agrees(case, found, kelvins, transmittance, jacobian):
    expected, inputs = load(case_file(case, "expected")), load(case_file(case, "in"))
    assert "brightness_temperature" in expected
    for name, values in expected.items():
        if name.startswith("jacobian_"):
            assert jacobian_error(name, found[name], values, inputs) <= jacobian, name
        elif name.endswith("radiance"):
            # A radiance changes by under 10% for each K.
            assert largest_difference(found[name] / values, values / values) <= 0.1 * kelvins, name
        else:
            bounds = {"temperature": kelvins, "transmittance": transmittance, "emissivity": 1e-7, "reflectivity": 1e-7}
            assert largest_difference(found[name], values) <= bounds.get(name.rpartition("_")[2], 0), name


@pytest.mark.parametrize("case", CASES | OWN)
def test_both_shapes_agree_with_the_reference_and_in_their_bits(case):
    found = run_case(case)
    assert_agrees(case, found, *(CASES | OWN)[case])
    for name, values in run_case(case, "architecture.launch=gpu").items():
        np.testing.assert_array_equal(values, found[name], name)


@pytest.mark.parametrize("case", ["reference/next/levels_coast_atms", "reference/next/levels_grey_hirs"])
def test_the_sea_and_cloud_in_single_precision(case):
    single, double = run_case(case, "architecture.precision=single"), run_case(case)
    assert 0 < largest_difference(single["brightness_temperature"], double["brightness_temperature"]) <= 1e-3
    for name in filter(lambda name: name.startswith("jacobian_"), double):
        # In the infrared, that of the surface pressure is the small difference of the air's and the skin's radiances.
        bound = 1e-3 if name == "jacobian_surface_pressure" else 2e-4
        assert jacobian_error(name, single[name], double[name], load(case_file(case, "in"))) <= bound, name


def test_retrieval():
    found = run_case("retrieve_atms", "rtm.retrieve=true")
    for name, values in load(case_file("retrieve_atms", "expected")).items():
        is_in_kelvins = name.endswith("temperature") or name == "departure"
        np.testing.assert_allclose(found[name], values, *((0, 0.005) if is_in_kelvins else (1e-3, 1e-12)), err_msg=name)
    assert found["iterations"].max() < 10 and not found["not_converged"].any()
    for name, values in run_case("retrieve_atms", "rtm.retrieve=true", "architecture.launch=gpu").items():
        np.testing.assert_array_equal(values, found[name], name)
