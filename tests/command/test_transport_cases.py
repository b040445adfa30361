"""The standard test cases and real winds. docs/science/transport.md has the published errors that bound these."""

import numpy as np
import pytest
import xarray as xr
from helpers import assert_same_bits, geokos, settings, shared
from windows import files, pack, read_windows, run_transport

PHYSICS = (
    "transport.diffusivity=40",
    "tracers.a.initial=q3",
    "tracers.b.emissions=1e-12",
    "tracers.b.half_life_days=3.8",
    "tracers.c.initial=hills",
)


def assert_promises(found):
    """From the fields themselves, not from the run's own budget."""
    ratios, air = found["mixing_ratio"], found["air_mass"]
    masses = (ratios * air[:, None]).astype(np.longdouble).reshape(*ratios.shape[:2], -1).sum(axis=2)
    assert np.abs(masses / masses[0] - 1).max() < 1e-13
    assert found["tracer_mass"] == pytest.approx(masses.astype(float), rel=1e-14)
    for tracer in ratios.swapaxes(0, 1):
        assert tracer[0].min() - 1e-12 <= tracer.min() and tracer.max() <= tracer[0].max() + 1e-12
    assert (ratios[:, -1] == 1).all() and np.abs(ratios[1, 0] - ratios[0, 0]).max() > 0.1


def l2(found, tracer=0):
    first, last = found["mixing_ratio"][[0, -1], tracer]
    return np.sqrt((found["air_mass"][-1] * (last - first) ** 2).sum() / (found["air_mass"][-1] * first**2).sum())


@pytest.mark.parametrize("case, name, bound", [("cosine_bell", "bell", 0.014), ("deformational", "bells", 0.091)])
def test_ppm_at_c96_is_as_accurate_as_atmostransport(case, name, bound):
    found, summary = run_transport(f"input.case={case}", "transport.resolution=96", "output.every_hours=72")
    assert_promises(found)
    assert l2(found) <= bound and summary[f"{name}_l2"] == pytest.approx(l2(found))


@pytest.mark.parametrize("grid", ["latlon", "cubed_sphere"])
@pytest.mark.parametrize("advection", ["upwind", "slopes", "ppm"])
@pytest.mark.parametrize("case", ["cosine_bell", "deformational", "divergent", "dcmip11"])
def test_promises_hold(case, advection, grid):
    keys = (
        f"input.case={case}",
        f"transport.grid={grid}",
        f"transport.advection={advection}",
        "transport.resolution=18",
    )
    levels = ("transport.levels=12", "transport.window_hours=6") if case == "dcmip11" else ("transport.window_hours=3",)
    assert_promises(run_transport(*keys, *levels, "output.every_hours=72")[0])


@pytest.mark.parametrize("grid, tilt", [("latlon", 90), ("cubed_sphere", 45), ("cubed_sphere", 0)])
def test_the_bell_is_where_the_rotation_puts_it(grid, tilt):
    found, _ = run_transport(
        "input.case=cosine_bell", f"transport.grid={grid}", f"transport.tilt={tilt}", "transport.days=3"
    )
    east, north = np.radians(
        (found["longitude"], found["latitude"])
        if grid == "cubed_sphere"
        else np.meshgrid(found["longitude"], found["latitude"])
    )
    points = np.array([np.cos(east) * np.cos(north), np.sin(east) * np.cos(north), np.sin(north)]).reshape(3, -1)
    centre = points @ (found["mixing_ratio"][-1, 0, 0] * found["cell_area"]).ravel()
    assert centre / np.linalg.norm(centre) == pytest.approx(
        [np.cos(np.radians(tilt)), 0, np.sin(np.radians(tilt))], abs=0.01
    )


def test_the_divergent_flow_compresses_the_air_and_both_return():
    coarse, fine = (
        run_transport("input.case=divergent", f"transport.resolution={n}", "output.every_hours=144")[0]
        for n in (24, 48)
    )
    change = fine["air_mass"] / fine["air_mass"][0]
    assert change[1].max() > 3 and np.abs(change[2] - 1).max() < 0.02
    assert l2(fine, 1) < l2(coarse, 1) / 2.5


def test_dcmip_lifts_its_tracers_and_converges():
    keys = ("input.case=dcmip11", "tracers.q1.initial=q1", "transport.window_hours=3", "output.every_hours=72")
    coarse, fine = (run_transport(*keys, f"transport.resolution={n}", f"transport.levels={n}")[0] for n in (15, 30))
    profiles = (fine["mixing_ratio"][:, 0] * fine["air_mass"]).sum(axis=(2, 3, 4))
    assert np.abs(profiles[1] - profiles[0]).sum() > 2 * np.abs(profiles[-1] - profiles[0]).sum()
    assert l2(fine) < 0.8 * l2(coarse)


def test_single_precision_follows_double():
    keys = ("input.case=deformational", "transport.resolution=24")
    double, (single, summary) = run_transport(*keys)[0], run_transport(*keys, "architecture.precision=single")
    assert np.abs(single["mixing_ratio"] - double["mixing_ratio"]).max() < 1e-3
    assert summary["bells_mass_error"] < 4e-6 and summary["uniform_overshoot"] == 0


@pytest.mark.parametrize("grid", ["latlon", "cubed_sphere"])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_the_same_bits_on_any_back_end_shape_threads_and_ranks(grid, precision):
    keys = (
        "input.case=dcmip11",
        f"transport.grid={grid}",
        "transport.resolution=11",
        "transport.levels=7",
        "transport.days=1",
        f"architecture.precision={precision}",
        *PHYSICS,
    )
    geokos("check", *settings(*keys, "architecture.threads=3", scheme="transport"))
    expected, summary = run_transport(*keys, "architecture.backend=serial")
    found, shared_summary = run_transport(*keys, "architecture.threads=1", ranks=2 if grid == "latlon" else 4)
    assert_same_bits(found, expected)
    assert shared_summary == summary


def test_a_packed_case_gives_the_cases_bits():
    keys = ("input.case=dcmip11", "transport.resolution=6", "transport.levels=4", "transport.window_hours=12")
    pack(*keys)
    assert_same_bits(run_transport("input.file=winds.gkw")[0], run_transport(*keys)[0])
    opened = xr.load_dataset("out.nc")
    assert (
        opened.mixing_ratio.dims == ("time", "tracer", "level", "panel", "y", "x")
        and opened.tracer_names == "q1,q2,q3,q4,uniform"
    )
    assert opened.time[-1] == np.datetime64("1970-01-13")


def test_real_winds_for_thirty_days():
    winds = [shared(f"transport/public/{name}_mean.nc") for name in ("uwnd", "vwnd")]
    report = pack(files(*winds), "transport.days=30")
    assert (report["nx"], report["ny"], report["windows"]) == (144, 72, 120) and 0.07 < report["mean_correction"] < 0.1
    found, summary = run_transport("input.file=winds.gkw", "output.every_hours=120")
    assert_promises(found)
    assert summary["air_mass_drift"] < 1e-12

    # The correction has no zonal mean, so the jets must be the file's, the right way up.
    u = xr.load_dataset(winds[0]).uwnd[0].mean("longitude").values[::-1]
    transfers = read_windows()[1]["x_transfer"][0].reshape(72, 144).mean(axis=1)
    assert transfers * 9.80616 / (1e5 * 6 * 3600 * 6.37122e6 * np.pi / 72) == pytest.approx(
        (u[1:] + u[:-1]) / 2, abs=0.05
    )
