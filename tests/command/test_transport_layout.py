"""Transport's results with a variable for each tracer, as CDO needs them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import geokos, geokos_json, load, settings
from windows import RADIUS, run_transport

RUN = (
    "input.case=dcmip11",
    "transport.resolution=6",
    "transport.levels=3",
    "transport.days=0.125",
    "tracers.a.initial=hills",
    "tracers.222-Rn.emissions=1e-12",
    "tracers.222-Rn.half_life_days=3.8",
)
OF_TRACERS = ("mixing_ratio", "column_mean", "tracer_mass", "emitted", "decayed")
GRIDS = pytest.mark.parametrize("grid", ["cubed_sphere", "latlon"])


def cdo(*words):
    if not shutil.which("cdo"):
        pytest.skip("cdo is not installed")
    return subprocess.run(["cdo", "-s", *words], capture_output=True, text=True, check=True).stdout.split()


@GRIDS
def test_both_layouts_hold_the_same_values(grid):
    stacked, _ = run_transport(*RUN, f"transport.grid={grid}")
    found, _ = run_transport(*RUN, f"transport.grid={grid}", "output.layout=by_tracer")
    for name, values in stacked.items():
        for tracer, suffix in enumerate(["_222-Rn", "_a"] if name in OF_TRACERS else [""]):
            assert np.array_equal(found[name + suffix].ravel(), (values[:, tracer] if suffix else values).ravel())
    assert found["mixing_ratio_a"].shape == ((2, 3, 216) if grid == "cubed_sphere" else (2, 3, 6, 12))


def test_the_cubes_corners_run_anticlockwise_around_each_area():
    found, _ = run_transport(*RUN, "output.layout=by_tracer")
    east, north = np.radians(found["longitude_bounds"]), np.radians(found["latitude_bounds"])
    corners = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1).swapaxes(0, 1)

    def signed_area(a, b, c):  # Van Oosterom and Strackee's solid angle of a triangle
        return 2 * np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1))

    area = signed_area(*corners[[0, 1, 2]]) + signed_area(*corners[[0, 2, 3]])
    assert area * RADIUS**2 == pytest.approx(found["cell_area"], rel=1e-10)


@GRIDS
def test_cdo_reads_each_field_and_remaps_with_its_mean_kept(grid):
    found, _ = run_transport(*RUN, f"transport.grid={grid}", "output.layout=by_tracer")
    assert {"air_mass", *(f"{name}_a" for name in OF_TRACERS)} <= set(cdo("showname", "out.nc"))
    mean = np.average(found["column_mean_a"][-1], weights=found["cell_area"])
    last = ("-seltimestep,2", "-selname,column_mean_a", "out.nc")
    assert float(*cdo("outputf,%.17g", "-fldmean", *last)) == pytest.approx(mean, rel=1e-12)
    assert float(*cdo("outputf,%.17g", "-fldmean", "-remapcon,r72x36", *last)) == pytest.approx(mean, rel=1e-3)


def test_check_and_plot_take_it():
    keys = (*RUN, "output.layout=by_tracer", "output.fields=mixing_ratio,air_mass")
    run_transport(*keys)
    arguments = (*settings(*keys, scheme="transport"), "--backends", "serial", "--reference", "out.nc")
    assert "mixing_ratio_a" in str(geokos_json("check", *arguments)) and "column_mean_a" not in load("out.nc")
    geokos("plot", "out.nc")
    assert Path("out.png").stat().st_size > 10_000
