"""Other people's grids, as observations and as terrain."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import xarray as xr
from helpers import save, shared
from prisms import refusal, run_gravity


def keys_for(path, *keys):
    save("m.h5", {"prisms": [[0, 1, 0, 1, -9001, -9000]], "density": [0.0]})
    return "input.file=m.h5", f"input.stations={path}", *keys


def read(path, *keys):
    """With no mass, the residuals are the grid's values."""
    observed = ("input.observed=g_z", "input.units=mGal", "input.height=0")
    found, _ = run_gravity(*keys_for(path, *observed, *keys))
    return found["easting"], found["northing"], found["g_z_residual"]


@pytest.mark.parametrize(
    ("name", "shape", "mean", "gaps"),
    [
        ("olinda_dem_utm25s.tif", (111, 111), 21.665206, 0),
        ("surfer-grid.grd", (182, 222), -26.814633, 0),
        ("vd2.asc", (9, 5), 70.714286, 3),
    ],
)
def test_public_grids(name, shape, mean, gaps):
    path = shared(f"gravity/public/grids/{name}")
    east, north, values = read(path)
    assert values.shape == shape and np.isnan(values).sum() == gaps
    assert np.nanmean(values) == pytest.approx(mean, abs=1e-6)
    with rasterio.open(path) as file:
        assert (east[0], north[0]) == pytest.approx(file.xy(shape[0] - 1, 0), abs=1e-6)
        assert values[::-1] == pytest.approx(
            file.read(1, masked=True).astype(float).filled(np.nan), rel=1e-6, nan_ok=True
        )
    assert (
        run_gravity(f"input.terrain={path}", "input.grid={west=0, east=0, south=0, north=0, spacing=1, upward=500}")[1][
            "summary"
        ]["air_cells"]
        == gaps
    )


@pytest.mark.parametrize(
    ("driver", "options"),
    [("GSBG", {}), ("GS7BG", {}), ("GTiff", {"tiled": True, "compress": "lzw"}), ("GTiff", {"compress": "deflate"})],
)
def test_the_binary_kinds_are_told_by_their_first_bytes(driver, options):
    source = shared("gravity/public/grids/vd2.asc")
    with rasterio.open(source) as file, rasterio.MemoryFile() as memory:
        with memory.open(**file.meta | {"driver": "GTiff", "dtype": "float32"}) as copy:
            copy.write(file.read())
        rasterio.shutil.copy(memory.name, "grid.dat", driver=driver, **options)
    for found, expected in zip(read("grid.dat"), read(source)):
        assert np.array_equal(found, expected, equal_nan=True)
    Path("cut.dat").write_bytes(Path("grid.dat").read_bytes()[:110])
    assert "cut.dat" in refusal(*keys_for("cut.dat", "input.observed=upward"))


@pytest.mark.parametrize("kind", ["byte", "short", "long", "float", "double", "compress", "order", "rotate"])
def test_geosoft_grids(kind):
    folder = shared("gravity/public/grids")
    expected = xr.load_dataarray(folder / "om_expected.nc")
    east, north, values = read(folder / f"om_{kind}.grd")
    step = {"byte": 0.21, "short": 1e-3}.get(kind, 1e-5)  # of the stored integers
    assert values.reshape(49, 50) == pytest.approx(expected.values, abs=step, nan_ok=True)
    if kind == "rotate":
        assert (east[49], north[49]) == pytest.approx((1 + 49 * np.cos(np.pi / 6), -24 - 49 / 2))
    else:
        assert np.array_equal(east, expected.easting) and np.array_equal(north, expected.northing)


@pytest.mark.parametrize(("name", "height"), [("icgem-sample.gdf", 1100), ("icgem-sample-with-height.gdf", 178)])
def test_icgem_grids_have_their_own_heights_and_units(name, height):
    save("t.h5", {"tesseroids": [[0, 1, 0, 1, 6e6, 6.1e6]], "density": [0.0]})
    found, _ = run_gravity(
        "input.file=t.h5", f"input.stations={shared('gravity/public/grids') / name}", "input.observed=g_z"
    )
    assert np.array_equal(found["longitude"], range(150, 165, 2)) and np.array_equal(
        found["latitude"], range(16, 29, 2)
    )
    assert np.array_equal(found["g_z_residual"], np.tile(range(8), (7, 1))) and found["upward"][-1, 0] == height


def test_what_a_grid_does_not_say_is_asked_for():
    folder = shared("gravity/public/grids")
    assert "expected 50 x 49 numbers" in refusal(*keys_for(folder / "incomplete_grid.grd", "input.observed=upward"))
    assert "expected input.units" in refusal(*keys_for(folder / "vd2.asc", "input.observed=g_z"))
    assert "expected input.height" in refusal(*keys_for(folder / "vd2.asc", "input.observed=g_z", "input.units=mGal"))
    Path("small.asc").write_text("ncols 2\nnrows 2\nxllcorner 20\nyllcorner 40\ncellsize 0.1\n1 2\n3 4\n")
    assert "could be degrees or metres" in refusal(*keys_for("small.asc", "input.observed=upward"))
    assert read("small.asc", "input.coordinates=projected")[0] == pytest.approx([20.05, 20.15])


ESRI = "ncols 2\nnrows 2\nxllcorner 1000\nyllcorner 0\ncellsize 100\n1 2\n3 4\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ESRI.replace("3 4", "3 NA"), "g.txt:7: found 'NA'"),
        (ESRI.replace("3 4", "3 1.5D+02"), "g.txt:7: found '1.5D+02'"),
        (ESRI.replace("3 4", "3"), "has 3 values; expected 4"),
        (ESRI.replace("xllcorner", "xllcenter"), "the header is not whole"),
        ("DSAA\n2 2\n0 1000\n0 1000\n0 9\n1,5 2,5\n3,5 4,5\n", "g.txt:6: found '1,5'"),
    ],
)
def test_text_that_gdal_would_misread_is_refused(text, words):
    Path("g.txt").write_text(text)
    assert words in refusal(*keys_for("g.txt", "input.observed=upward"))


def test_an_esri_grid_may_have_decimal_commas_and_nan():
    Path("g.txt").write_text(ESRI.replace("3 4", "3,5 nan"))
    assert np.array_equal(read("g.txt")[2], [[3.5, np.nan], [1, 2]], equal_nan=True)
