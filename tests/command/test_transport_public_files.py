"""Other people's winds, fluxes and initial values, unedited, against what xarray finds in them."""

import shutil
import subprocess

import numpy as np
import pytest
import xarray as xr
from helpers import geokos_json, shared
from windows import eastward_wind, files, pack, read_windows, run_transport


def public(name):
    return shared(f"transport/public/{name}")


def mean_eastward(packed):
    """Of the first window, by area, for each level."""
    weights = np.cos(np.radians(np.linspace(-90, 90, 2 * packed[0]["ny"] + 1)[1::2]))
    return np.average(eastward_wind(*packed)[0].mean(axis=-1), axis=-1, weights=weights)


def mean_of(wind):
    latitude, longitude = (next(name for name in wind.dims if name.startswith(start)) for start in ("lat", "lon"))
    return wind.weighted(np.cos(np.radians(wind[latitude]))).mean([latitude, longitude]).values


def assert_carries_tracers():
    found = run_transport("input.file=winds.gkw")[0]
    assert found["tracer_mass"][-1] == pytest.approx(found["tracer_mass"][0], rel=1e-12)


@pytest.mark.parametrize(
    ("names", "wind"),
    [
        (["941110_UV.cdf"], "u"),
        (["uwnd_mean.nc", "vwnd_mean.nc"], "uwnd"),
        (["uas_rectilinear_grid_2D.nc", "vas_rectilinear_grid_2D.nc"], "uas"),
    ],
)
def test_one_level_of_winds(names, wind):
    pack(files(*map(public, names)), "transport.days=1")
    given = xr.load_dataset(public(names[0]), decode_times=False)[wind]
    expected = mean_of(given.isel(time=0, missing_dims="ignore"))
    assert mean_eastward(read_windows()) == pytest.approx([float(expected)], abs=0.02 * float(given.std()))
    assert_carries_tracers()


@pytest.mark.parametrize(
    ("name", "wind", "axis"),
    [("era5_tl31_19590102T00.nc", "u_component_of_wind", "level"), ("NCEP_06_climo.nc", "U", "lev")],
)
def test_winds_on_pressure_levels(name, wind, axis):
    pack(files(public(name)), "transport.days=0.5")
    given = xr.load_dataset(public(name), decode_times=False)[wind].squeeze().sortby(axis)
    header = read_windows()[0]
    interfaces = np.array(header["hybrid_a"]) / 100 + 1000 * np.array(header["hybrid_b"])
    centres = (interfaces[1:] + interfaces[:-1]) / 2
    aloft = centres < 400  # lower layers follow the ground
    expected = np.interp(centres[aloft], given[axis], mean_of(given))
    assert mean_eastward(read_windows())[aloft] == pytest.approx(expected, abs=0.2)
    assert_carries_tracers()


def test_grib():
    if geokos_json("info")["eccodes"] == "not built in" or not shutil.which("cdo"):
        pytest.skip("it needs ecCodes and CDO")
    pack(files(public("pl_regular_ll.grib")))
    header = read_windows()[0]
    assert header["start"] == "2024-06-03 00:00:00"
    subprocess.run(
        ["cdo", "-s", "--eccodes", "-f", "nc4", "copy", "-selname,u", public("pl_regular_ll.grib"), "cdo.nc"],
        check=True,
    )
    given = xr.load_dataset("cdo.nc").u.isel(time=[0, 1]).mean("time").sortby("plev")
    assert mean_eastward(read_windows())[1:-1] == pytest.approx(mean_of(given)[1:-1], abs=0.7)
    assert_carries_tracers()


@pytest.mark.parametrize(
    ("gas", "name", "rate"),
    [("ch4", "ch4-anthro_EUROPE_2012.nc", 2345.15), ("co2", "co2-gpp-cardamom_EUROPE_2012.nc", -989_400)],
)
@pytest.mark.parametrize("grid", ["latlon", "cubed_sphere"])
def test_regional_fluxes_keep_their_total(gas, name, rate, grid):
    keys = ("input.case=deformational", f"transport.grid={grid}", "transport.resolution=12", "transport.days=1")
    found = run_transport(*keys, f"tracers.{gas}.emissions={public(name)}")[0]
    assert found["tracer_mass"][-1, 0] / 86400 == pytest.approx(rate, rel=3e-4)


def test_geos_chems_methane_on_era5s_levels():
    path = public("GEOSChem.SpeciesConc.20150101_0000z_reduced.nc4")
    pack(files(public("era5_tl31_19590102T00.nc")), "transport.days=0.25")
    found = run_transport("input.file=winds.gkw", f"tracers.ch4.initial={path}", "output.fields=all")[0]
    given = xr.load_dataset(path, decode_times=False).squeeze()
    by_level = given.SpeciesConc_CH4.weighted(given.AREA).mean(["lat", "lon"]).values * 16.043 / 28.965
    ratios, air = found["mixing_ratio"][0, 0], found["air_mass"][0]
    assert np.average(ratios[-1], weights=air[-1]) == pytest.approx(by_level[0], rel=0.01)
    thickness = -np.diff(given.hyai + 1000 * given.hybi)
    assert np.average(ratios, weights=air) == pytest.approx(np.average(by_level, weights=thickness), rel=0.002)
