"""Codes, axes and units in every reader of gravity. The values are Choclo's, for the prisms that were meant."""

import csv
import struct
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import geokos, refusal_of, run_config, sets, use_inputs


@pytest.fixture(autouse=True)
def _inputs():
    use_inputs("gravity")


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("reference_down", "g_z", 0.700520),
        ("reference_xyz", "g_z", 0.700520),
        ("depth", "g_z", -9.66227),
        ("code_model", "g_z", 0.077407),
        ("code_density", "g_z", 9.80331),
        ("code_feet", "g_z", 1.10107),
        ("code_float", "g_z", 14.2292),
        ("code_surfer", "g_z", 14.2292),
        ("code_32767", "g_z", 14.2292),
        ("susceptibility", "total_field_anomaly", 123.233),
        ("datacomp", "g_zz", 99.2235),
        ("active_minus1", "g_z", 0.497719),
        ("borehole", "total_field_anomaly", -23.2290),
        ("band", "g_z", 15.7307),
    ],
)
def test_values(name, field, value):
    found, said = run_config(f"{name}.toml")
    assert found[field].ravel()[0] == pytest.approx(value, rel=1e-5)
    assert "warning" not in said


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("counts", "widths"),
        ("active_0", "Flag them -1"),
        ("degrees", "no station is near"),
        ("lowland", "not in degrees or kilometres"),
        ("buried", "1 of 1 stations are under the top of their column of terrain, and station 0 is 20 m under it"),
        ("grams", "for g/cm3, write 2670"),
        ("dummy", "skipped 1 row without a position"),
    ],
)
def test_what_can_hardly_be_meant_gets_a_warning(name, words):
    assert words in geokos("run", f"{name}.toml").stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [("minus100", "input.missing_value"), ("code_height", "a code for no value"), ("lonlat", "set input.projection")],
)
def test_refusals(name, words):
    assert words in refusal_of(f"{name}.toml")


def test_minus_100_is_a_density_once_another_code_is_declared_and_air_above_the_ground():
    assert run_config("minus100.toml", "input.missing_value=-99999")[0]["g_z"] == pytest.approx([-0.165906], rel=1e-5)
    Path("air.den").write_text("-100\n300\n")
    found, said = run_config("minus100.toml", "input.model=air.den")
    assert found["g_z"] == pytest.approx([0.077407], rel=1e-5) and "-100 is taken as air" in said


def test_survey_feet_and_heights_above_sea_level_are_converted():
    terrain = xr.load_dataset("survey_feet.nc")
    terrain.elevation.attrs["units"] = "m a.s.l."
    terrain.assign_coords(x=[0, 100, 200], y=[0, 100, 200]).to_netcdf("metres.nc")
    expected = run_config("survey_feet.toml", "input.terrain=metres.nc")[0]["g_z"]
    assert run_config("survey_feet.toml")[0]["g_z"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("name", "words", "stations"), [("names", "3 such rows", 4), ("names_blank", "1 such row", 2)])
def test_names_that_look_like_comments_are_counted_or_read(name, words, stations):
    assert words in run_config(f"{name}.toml")[1]
    assert run_config(f"{name}.toml", 'input.comment_marks=""')[0]["g_z"].size == stations


def test_a_table_keeps_its_other_columns():
    geokos("run", "names.toml", *sets("output.table=out.csv", 'input.comment_marks=""'))
    assert [row["name"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == ["A", "/B", "%C", "!D"]


def test_a_geosoft_grid_is_named():
    Path("grid.grd").write_bytes(struct.pack("<5i5d", 4, 2, 3, 3, 1, 10, 10, 0, 0, 0).ljust(548, b"\0"))
    assert "Geosoft grid" in refusal_of("names.toml", "input.stations=grid.grd")


def test_gdals_code_can_be_declared_as_it_is_printed():
    terrain = xr.load_dataset("code_float.nc")
    terrain.where(terrain > -999, np.finfo("f4").min).astype("f4").to_netcdf("gdal.nc")
    found = run_config("code_float.toml", "input.terrain=gdal.nc", "input.missing_value=-3.40282347e+38")[0]
    assert found["g_z"] == pytest.approx([14.2292], rel=1e-5)


def test_a_position_may_be_a_small_code_but_not_a_large_one():
    Path("near.csv").write_text("x,y,z\n-100,-100,10\n")
    assert run_config("names.toml", "input.stations=near.csv", "input.missing_value=-100")[0]["easting"] == [-100]
    Path("coded.csv").write_text("x,y,z\n-99999,-99999,10\n")
    assert "a code for no value" in refusal_of("names.toml", "input.stations=coded.csv")


def test_ubc_files_may_have_comments_after_a_hash():
    for name in ("two.msh", "two.den"):
        Path(name).write_text("# a remark\n" + Path(name).read_text())
    assert run_config("names.toml", "input.stations=one.csv")[0]["g_z"] == pytest.approx([0.497719], rel=1e-5)


def test_a_downward_magnetic_column_is_turned_and_kept_in_the_table():
    Path("down.csv").write_text("x,y,z,Bz,b_e\n0,0,10,7,1\n")
    keys = (
        "input.stations=down.csv",
        "input.variables.b_u=Bz",
        "input.units=nT",
        "input.axes=ned",
        "output.table=t.csv",
    )
    found, _ = run_config("susceptibility.toml", *keys)
    assert found["b_u"] + found["b_u_residual"] == pytest.approx([-7])
    row = next(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert (row["Bz"], row["b_e_input"]) == ("7", "1")
