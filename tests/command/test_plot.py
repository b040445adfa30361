"""`geokos plot`. Pictures are written as SVG, which keeps their text."""

import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from atmospheres import as_cam, clean
from helpers import DATA, ROOT, geokos, load, run_zm, settings


def plot(*arguments, **options):
    return geokos("plot", *arguments, environment={"GEOKOS_PYTHON": sys.executable}, **options)


def drawn(*arguments):
    plot("out.nc", "-o", "out.svg", *arguments)
    return Path("out.svg").read_text()


def run(scheme, *keys):
    geokos("run", *settings("output.file=out.nc", *keys, scheme=scheme))


def test_a_sounding_is_a_skew_t_and_its_name_stays_text():
    run("zm", f"input.file={ROOT / 'configs/synthetic_sounding.html'}")
    with h5py.File("out.nc", "r+") as file:
        file.attrs["column_names"] = r"costs $\bad{$"
    picture = drawn()
    assert all(text in picture for text in ("dew point", "parcel", "updraft", r"costs $\bad{$; CAPE"))


def test_a_grid_is_a_rain_map_unless_a_column_is_named():
    run("zm", "input.case=global", "input.latitudes=8", "input.longitudes=16")
    assert "Surface precipitation" in drawn()
    assert "For a skew-T" in drawn("--item", 70)
    assert "it has 128 columns; expected --item from 0 to 127" in plot("out.nc", "--item", 128, code=2).stderr


def test_a_list_of_columns_with_places_is_a_rain_map():
    as_cam(clean()).stack(ncol=("lat", "lon")).reset_index("ncol").to_netcdf("in.nc")
    run("zm", "input.file=in.nc")
    assert "lon (degrees_east)" in drawn() and "Convective precipitation, first time" in drawn()


def test_skew_t_repeats_a_files_state():
    found = run_zm(DATA / "coarse16.in.h5", "output.fields=skew_t", "architecture.batch=7")
    for name in ("pressure", "temperature", "specific_humidity"):
        assert np.array_equal(found[name], load(DATA / "coarse16.in.h5")[name])
    assert f"Column {found['surface_precipitation'].argmax()};" in drawn()


@pytest.mark.parametrize(
    "scheme, keys, texts",
    [
        (
            "rtm",
            ["input.case=atmospheres", "input.profiles=9", "rtm.instrument=mhs", "output.fields=all"],
            ["weighting function", "Jacobian"],
        ),
        (
            "rtm",
            ["input.case=atmospheres", "input.profiles=9", "rtm.instrument=abi_gr", "output.fields=all"],
            ["weighting function", "Jacobian"],
        ),
        (
            "rtm",
            [f"input.file={ROOT}/tests/data/rtm/retrieve_atms.in.h5", "rtm.instrument=atms_npp", "rtm.retrieve=true"],
            ["observed minus background", "degrees of freedom", "standard deviation"],
        ),
        ("gravity", ["input.case=salt_dome", "input.coarsening=8", "output.fields=tensor"], ["g_ee", "g_nz", "Eotvos"]),
        ("transport", ["input.case=cosine_bell", "transport.resolution=6"], ["bell, day 0", "uniform, day 12"]),
        ("transport", ["input.case=divergent", "transport.resolution=6", "transport.grid=latlon"], ["hills, day 12"]),
        ("tdma", ["input.case=diffusion", "input.systems=9"], ["9 of 9 systems"]),
    ],
)
def test_each_scheme(scheme, keys, texts):
    run(scheme, *keys)
    picture = drawn()
    assert all(text in picture for text in texts)


def test_names_and_refusals():
    run("tdma", "input.case=diffusion", "input.systems=1")
    shutil.copy("out.nc", "-ü x.nc")
    assert plot("./-ü x.nc").stdout == "wrote -ü x.png\n" and Path("-ü x.png").read_bytes().startswith(b"\x89PNG")
    assert "no attribute geokos_scheme" in plot(DATA / "coarse16.in.h5", code=2).stderr
    assert "not netCDF-4" in plot("tdma.toml", code=2).stderr
    assert "expected a name that ends in .png" in plot("out.nc", "-o", "out.nc", code=2).stderr
    assert "GEOKOS_PYTHON" in geokos("plot", "out.nc", environment={"GEOKOS_PYTHON": "absent"}, code=2).stderr
