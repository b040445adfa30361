"""Terrain on the sphere, normal gravity and projections, against Boule, pyproj and closed forms."""

import csv
from pathlib import Path

import boule
import numpy as np
import pyproj
import pytest
import rasterio
import xarray as xr
from helpers import assert_same_bits, geokos, save, shared
from prisms import refusal, run_gravity

RADIUS = 6_371_008.8
SLAB = 2 * np.pi * 6.6743e-11 * 2670 * 1e5  # [mGal m-1]
FILES = ("input.terrain=dem.nc", "input.stations=s.csv")


def dem(heights, east, north, name="dem.nc", axes=("lon", "lat")):
    values = np.broadcast_to(heights, (len(north), len(east)))
    xr.DataArray(values, {axes[1]: north, axes[0]: east}, name="z").to_netcdf(name)


def stations(*rows, heading="lon,lat,height"):
    np.savetxt("s.csv", rows, delimiter=",", header=heading, comments="")


def test_bushveld_from_its_two_files():
    folder = shared("gravity/public/bushveld")
    keys = (f"input.terrain={folder}/bushveld-topography.nc", f"input.stations={folder}/bushveld-gravity.csv")
    found, report = run_gravity(*keys, "output.table=out.csv")
    expected = np.genfromtxt(folder / "bushveld.expected.csv", delimiter=",", names=True)
    rows = expected["row"].astype(int)
    gravity = np.loadtxt(folder / "bushveld-gravity.csv", delimiter=",", skiprows=1)[rows, 3]
    assert found["g_z"][rows] == pytest.approx(expected["g_z"], abs=2e-4)  # the table has four decimals
    bouguer = gravity - expected["normal_gravity"] - expected["g_z"]
    assert found["bouguer_disturbance"][rows] == pytest.approx(bouguer, abs=2e-4)
    assert report["summary"]["buried_stations"] > 2500
    first = next(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert first["gravity"] == "978681.38" and float(first["disturbance (mGal)"]) == found["disturbance"][0]


@pytest.mark.parametrize("west", [-180, 0])
def test_a_global_grid_is_a_shell_inside_and_out(west):
    dem(1000.0, np.arange(west, west + 361, 5), np.arange(-90, 91, 5))  # with a column twice, and both poles
    heights = np.array([1000, 5000, 300, -200, 1000, 4e5])
    stations(*zip([0, 180, 357.5, -20, 7, 100], [0, 33, -47.5, 89, 90, -60], heights))
    volumes = 4 / 3 * np.pi * ((RADIUS + heights.clip(0, 1000)) ** 3 - RADIUS**3)
    expected = 6.6743e-6 * 2670 * volumes / (RADIUS + heights) ** 2
    assert run_gravity(*FILES)[0]["g_z"] == pytest.approx(expected, abs=1e-6 * expected[0])


def test_a_cap_of_the_standard_radius_exceeds_the_slab_as_lafehr_found():
    dem(1000.0, (np.arange(178, 182, 0.01) + 180) % 360 - 180, np.arange(28, 32, 0.01))  # across 180 degrees
    stations((-179.997, 30.002, 1000), (181, 30, 1000))
    found, report = run_gravity(*FILES, "gravity.terrain_radius=166735")
    assert found["g_z"][0] - 1000 * SLAB == pytest.approx(1.11, abs=0.005)
    assert "1 of 2 stations have a circle" in report["warnings"][0]


@pytest.mark.parametrize(("axes", "unit"), [(("lon", "lat"), 0.01), (("x", "y"), 1000)])
def test_a_finer_grid_replaces_the_coarse_one_where_it_has_values(axes, unit):
    random = np.random.default_rng(0)
    coarse, fine = random.uniform(-50, 500, (8, 10)), random.uniform(0, 500, (5, 7))
    fine[1, 2:4] = np.nan
    dem(coarse, unit * (2 * np.arange(10) + 1), unit * (2 * np.arange(8) + 1), "coarse.nc", axes)
    dem(fine, unit * (np.arange(3, 10) + 0.5), unit * (np.arange(4, 9) + 0.5), "fine.nc", axes)
    merged = np.kron(coarse, np.ones((2, 2)))
    merged[4:9, 3:10] = np.where(np.isnan(fine), merged[4:9, 3:10], fine)
    dem(merged, unit * (np.arange(20) + 0.5), unit * (np.arange(16) + 0.5), axes=axes)
    stations((5.4 * unit, 5.3 * unit, 200), (8.2 * unit, 7.7 * unit, 600), heading=",".join([*axes, "z"]))
    found, _ = run_gravity("input.terrain=['coarse.nc', 'fine.nc']", FILES[1])
    assert found["g_z"] == pytest.approx(run_gravity(*FILES)[0]["g_z"], rel=1e-6)


@pytest.mark.parametrize(("axes", "unit"), [(("lon", "lat"), 0.01), (("x", "y"), 1000)])
def test_levelling_moves_the_stations_own_cell(axes, unit):
    heights, axis = np.random.default_rng(1).uniform(300, 500, (5, 5)), unit * np.arange(5)
    dem(heights, axis, axis, axes=axes)
    stations((1.2 * unit, 2.9 * unit, 250), heading=",".join([*axes, "z"]))
    found, report = run_gravity(*FILES, "gravity.station_cell=level")
    assert report["summary"]["buried_stations"] == 1 and not report["warnings"]
    heights[3, 1] = 250
    dem(heights, axis, axis, axes=axes)
    assert found["g_z"] == pytest.approx(run_gravity(*FILES)[0]["g_z"], rel=1e-6)


def test_tesseroids_have_radii_and_ranks_change_no_bit():
    halves = [[350, 170, -90, 90, RADIUS - 1000, RADIUS], [170, 350, -90, 90, RADIUS - 1000, RADIUS]]
    points = [[east, 10, RADIUS + 10] for east in (0, 90, 200)]
    save("t.h5", {"tesseroids": halves, "density": [2670.0] * 2, "stations": points})
    found, _ = run_gravity("input.file=t.h5")
    assert found["g_z"] == pytest.approx([2000 * SLAB] * 3, rel=2e-4) and found["upward"] == pytest.approx([10] * 3)
    assert_same_bits(run_gravity("input.file=t.h5", ranks=2)[0], found)
    Path("out.nc").rename("earlier.nc")
    assert np.array_equal(run_gravity("input.file=t.h5", "input.stations=earlier.nc")[0]["g_z"], found["g_z"])
    geokos("plot", "out.nc")
    save("t.h5", {"tesseroids": [[0, 1, 0, 1, 0, 1000]], "density": [1.0], "stations": points})
    assert "Add 6371008.8 m to a height" in refusal("input.file=t.h5")


def test_normal_gravity_is_boules():
    dem(0.0, [0, 1], [0, 1])
    rows = np.array([(0, latitude, height, 9.8) for latitude in (-90, -26, 0, 45, 89) for height in (0, 3000, 2e5)])
    stations(*rows, heading="lon,lat,height,g")
    found, _ = run_gravity(*FILES, "input.variables.gravity=g", "input.units=m/s2")
    expected = boule.WGS84.normal_gravity(tuple(rows.T[:3]))
    assert found["normal_gravity"] == pytest.approx(expected, abs=1e-5)
    assert found["bouguer_disturbance"] == pytest.approx(980_000 - expected, abs=1e-5)
    assert "expected absolute gravity" in refusal(*FILES, "input.variables.gravity=g")


@pytest.mark.parametrize(
    ("name", "code"), [("utm", 32735), ("utm:34S", 32734), ("utm:35n", 32635), ("EPSG:3395", 3395)]
)
def test_projections_are_pyprojs(name, code):
    save("m.h5", {"prisms": [[0, 1, 0, 1, 0, 1]], "density": [1.0]})
    rows = np.array([(25.0, -26, 0), (28.5, -24, 0)])
    stations(*rows)
    found, _ = run_gravity("input.file=m.h5", FILES[1], f"input.projection={name}")
    expected = pyproj.Transformer.from_crs(4326, code, always_xy=True).transform(*rows.T[:2])
    assert np.array([found["easting"], found["northing"]]) == pytest.approx(np.array(expected), abs=1e-3)
    assert np.array_equal(found["longitude"], rows[:, 0])


def geotiff(crs, west, north, step):
    options = {"crs": crs, "transform": rasterio.Affine(step, 0, west, 0, -step, north)}
    with rasterio.open("dem.tif", "w", "GTiff", 3, 3, 1, dtype="int16", **options) as file:
        file.write(np.full((3, 3), 100), 1)


def test_a_geotiffs_own_system_is_followed():
    stations((27, -26, 100))
    keys = ("input.terrain=dem.tif", FILES[1])
    for crs, *place in (("EPSG:32735", 4e5, 7.2e6, 5e4), ("EPSG:4326", 26, -25, 0.7)):
        geotiff(crs, *place)
        assert run_gravity(*keys)[0]["g_z"] == pytest.approx([100 * SLAB], rel=0.01)
    assert "expected no input.projection" in refusal(*keys, "input.projection=utm")
    geotiff("EPSG:32735", 4e5, 7.2e6, 5e4)
    assert "expected the grid's own projection" in refusal(*keys, "input.projection=utm:34S")
    geotiff("EPSG:22235", 4e5, 7.2e6, 5e4)
    assert "their datums differ" in run_gravity(*keys, "input.projection=utm")[1]["warnings"][0]
    geotiff("+proj=utm +zone=35 +south +ellps=clrk80", 4e5, 7.2e6, 5e4)
    assert "no way from WGS84 to the datum" in refusal(*keys)
    geotiff("EPSG:4222", 26, -25, 0.7)
    assert 'set input.coordinates = "geographic"' in refusal(*keys)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("output.fields=g_zz", "give g_z alone"),
        ("output.fields=disturbance", "input.variables.gravity"),
        ("input.station_offset=6371008.8", "it seems to hold radii"),
        ("input.projection=utm:35H", "N or S for its hemisphere"),
        ("input.projection=EPSG:4326", "is none that PROJ knows"),
        ("gravity.inversion.lower=0", "an inversion needs a flat model"),
    ],
)
def test_refusals(key, words):
    dem(10.0, [26, 27], [0, 1])
    stations((26, 0, 20))
    assert words in refusal(*FILES, key)
