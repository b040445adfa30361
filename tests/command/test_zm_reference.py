"""ZM against CAM's Fortran, and the budgets that its columns must close. docs/science/zm.md defines the tolerances."""

import h5py
import numpy as np
import pytest
from helpers import DATA, load, run_zm, shared

GENERATED = ["global51", "global32", "coarse16", "edge51", "rough51", "rough16"]
OWN = ["coarse16", "edge51", "rough16"]  # those in tests/data, which must never be skipped
OBSERVED = ["twpice39", "arm97_34", "hail51", "wyoming51"]
EXECUTIONS = [(backend, launch) for backend in ("serial", "openmp") for launch in ("cpu", "gpu")]
SNOW_SCALES = {"snow_flux": "precipitation_flux", "surface_snow": "surface_precipitation"}
GRAVITY, LATENT, FUSION = 9.80616, 2.501e6, 3.337e5

# The scheme limits the snow flux at 0 without correcting the heating, so in these columns energy is not conserved.
OPEN_ENERGY_BUDGETS = {("rough51", "cam3"): [1, 3, 12, 37, 44], ("rough51", "cam6"): [1, 3, 20, 44]}


def locate(case, suffix):
    name = f"{case}.{suffix}.h5"
    if case in OWN and suffix != "cam6.expected" or name in ("global51.in.h5", "coarse16.cam6.expected.h5"):
        return DATA / name
    return shared(f"zm/{'public' if case in OBSERVED else 'reference'}/{name}")


def is_index(name):
    return name.endswith("_level") or name == "triggered"


def scaled_error(found, expected, scale):
    """The largest error over (the column's largest value + 1e-3 of the file's), each tracer on its own."""
    if expected.ndim == 3:
        # NumPy's max keeps a NaN, which Python's drops unless it comes first.
        return np.max([scaled_error(*arrays) for arrays in zip(found, expected, scale, strict=True)])
    size = np.abs(scale).reshape(len(scale), -1).max(axis=1)
    error = np.abs(found - expected).reshape(len(scale), -1).max(axis=1)
    return np.max(error / np.maximum(size + 1e-3 * size.max(), np.finfo(float).tiny))


@pytest.mark.parametrize("backend, launch", EXECUTIONS)
@pytest.mark.parametrize("preset, reference", [("cam3", "cam3"), ("cam6", "cam6_converged")])
@pytest.mark.parametrize("case", GENERATED + OBSERVED)
def test_matches_cam(case, preset, reference, backend, launch):
    expected = load(locate(case, f"{reference}.expected"))
    found = run_zm(
        locate(case, "in"), f"zm.preset={preset}", f"architecture.backend={backend}", f"architecture.launch={launch}"
    )
    assert len(expected) == 46 and not found["status"].any()
    for name, values in expected.items():
        if is_index(name):
            np.testing.assert_array_equal(found[name], values, name)
        else:
            assert scaled_error(found[name], values, expected[SNOW_SCALES.get(name, name)]) <= 1e-6, name


@pytest.mark.parametrize("case", GENERATED + OBSERVED)
def test_is_near_cam_with_its_loose_root_finder(case):
    bounds = {
        "parcel_temperature": 2e-3,
        "parcel_buoyancy": 2e-3,
        "lcl_temperature": 2e-3,
        "lcl_pressure": 3,
        "cape": 0.15,
    }
    expected = load(locate(case, "cam6.expected"))
    found = run_zm(locate(case, "in"))
    assert len(expected) == 46
    for name, values in expected.items():
        bound = 0 if is_index(name) else bounds.get(name, 2e-3 * np.abs(expected[SNOW_SCALES.get(name, name)]).max())
        assert np.abs(found[name] - values).max() <= bound, name


@pytest.mark.parametrize("preset, reference", [("cam3", "cam3"), ("cam6", "cam6_converged")])
@pytest.mark.parametrize("case", GENERATED + OBSERVED)
def test_single_precision_is_near_cam_and_keeps_the_water(case, preset, reference):
    bounds = {
        "parcel_temperature": 2e-3,
        "parcel_buoyancy": 2e-3,
        "lcl_temperature": 2e-3,
        "lcl_pressure": 3,
        "cape": 0.5,
    }
    expected = load(locate(case, f"{reference}.expected"))
    found = run_zm(locate(case, "in"), f"zm.preset={preset}", "architecture.precision=single")
    assert np.array_equal(found["cape"], found["cape"].astype("f4"))
    assert len(expected) == 46
    for name, values in expected.items():
        bound = 0 if is_index(name) else bounds.get(name, 2e-3 * np.abs(expected[SNOW_SCALES.get(name, name)]).max())
        assert np.abs(found[name] - values).max() <= bound, name
    mass = np.diff(load(locate(case, "in"))["interface_pressure"]) / GRAVITY
    lost = found["convective_precipitation"] + found["column_condensate_detrainment"]
    assert np.abs((mass * found["convective_moistening"]).sum(axis=1) + lost).max() <= 1e-5 * lost.max()


@pytest.mark.parametrize("preset", ["cam3", "cam6"])
@pytest.mark.parametrize("case", GENERATED + OBSERVED)
def test_budgets_close(case, preset):
    given = load(locate(case, "in"))
    with h5py.File(locate(case, "in")) as file:
        step = file.attrs["time_step"]
    found = run_zm(locate(case, "in"), f"zm.preset={preset}")
    mass = np.diff(given["interface_pressure"]) / GRAVITY

    def total(values):
        return (mass * values).sum(axis=-1)

    def assert_closed(residual, bound):
        assert np.abs(residual).max() <= bound

    # Each bound is about ten times the round-off that CAM's own results leave.
    rain, reaching, detrained = (
        found[name] for name in ("convective_precipitation", "surface_precipitation", "column_condensate_detrainment")
    )
    heating, moistening = found["convective_heating"], found["convective_moistening"]
    assert rain.max() > 1e-5
    assert_closed(total(moistening) + rain + detrained, 3e-17)
    assert_closed(total(found["precipitation_production"]) - rain, 3e-17)
    assert_closed(total(heating + LATENT * moistening), 1e-11)
    assert_closed(total(moistening + found["evaporation_moistening"]) + reaching + detrained, 2e-17)
    energy = (
        total(heating + found["evaporation_heating"]) - LATENT * (reaching + detrained) - FUSION * found["surface_snow"]
    )
    assert_closed(np.delete(energy, OPEN_ENERGY_BUDGETS.get((case, preset), [])), 6e-11)
    assert_closed(energy, 1.9)

    work = 0
    for wind in ("eastward_wind", "northward_wind"):
        tendency = found[f"{wind}_tendency"]
        assert_closed(total(tendency), 4e-15)
        work += tendency * (given[wind] + step * tendency / 2)
    assert_closed(total(found["dissipation_heating"] + work), 8e-13)

    for ratio, tendency, dry in zip(
        given["tracer_mixing_ratio"], found["tracer_tendency"], given["tracer_is_dry"], strict=True
    ):
        air = 1 - dry * given["specific_humidity"]
        assert (step * np.abs(total(air * tendency)) <= 3e-12 * total(air * np.abs(ratio))).all()
