"""Models and surveys as people have them."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import geokos_json, save, settings, shared
from prisms import TEN, assert_close, refusal, run_gravity

MESH = "3 2 2\n100 200 0\n2*10 20\n30 40\n5 15\n"
EDGES = {"x_edges": [100.0, 110, 120, 140], "y_edges": [200.0, 230, 270], "z_edges": [-20.0, -5, 0]}
DENSITY = np.arange(1.0, 13).reshape(2, 2, 3) * 125
MODEL = "".join(f"{value / 1000}\n" for value in DENSITY[::-1].transpose(1, 2, 0).ravel())
STATIONS = np.array([[101.5, 203.25, 2], [130, 260, 7.5], [90, 240, 11]])
SURVEY = "3\n" + "".join(f"{x} {y} {z}\n" for x, y, z in STATIONS)
GRID = "input.grid={west=95, east=145, south=200, north=270, spacing=10, upward=4}"


def ubc(mesh=MESH, model=MODEL, stations=SURVEY):
    for name, text in {"m.msh": mesh, "m.den": model, "s.txt": stations}.items():
        Path(name).write_text(text)
    return "input.mesh=m.msh", "input.model=m.den", "input.stations=s.txt"


def stored_mesh(**more):
    return f"input.file={save('mesh.h5', {**EDGES, 'density': DENSITY, 'stations': STATIONS, **more})}"


@pytest.fixture
def exact():
    return run_gravity(stored_mesh(), "output.fields=all")[0]


@pytest.mark.parametrize("widths", ["2*10 20\n30 40\n5 15", "10 10 20 30 40 5 15", "10 10\n20 30\n40 5 15"])
def test_ubc_files_are_the_same_model(exact, widths):
    found, _ = run_gravity(*ubc(mesh=f"3 2 2\n100 200 0\n{widths}"), "output.fields=gravity")
    assert_close(found, exact, TEN, 1e-14)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"mesh": MESH.replace("30 40", "30")}, "m.msh:4: found 1 widths; expected 2"),
        ({"mesh": MESH.replace("3 2 2", "2 3 2")}, "m.msh:3: found 3 widths; expected 2"),
        ({"mesh": MESH + "5\n"}, "m.msh:6: this makes 8 widths; expected 7"),
        ({"mesh": MESH.replace("5 15", "5 -15")}, "m.msh:5: found a width of -15"),
        ({"mesh": "4 4 4\n0 0 0\n10 10 10\n8\n1 1 1 2\n3 1 1 2\n"}, "m.msh:6: the file ends; expected i, j, k"),
        ({"mesh": "4 2 2\n0 0 0\n1 1 1\n2\n1 1 1 2\n1 1 1 2\n"}, "lies in another"),
        ({"mesh": "2\n0 10 1\n20 1\n"}, "m.msh:1: one number begins a 2D mesh"),
        ({"model": MODEL + "1\n"}, "m.den:13: this makes 13 values; expected 12"),
        ({"model": "1\n" * 11}, "m.den:11: the file ends after 11 values"),
        ({"model": "2670\n" * 12}, "set input.model_units"),
        ({"stations": SURVEY.replace("3", "4", 1)}, "s.txt:4: the file ends after 3 stations; expected 4"),
        ({"stations": SURVEY + "1 2 3\n"}, "s.txt:5: this is station 4"),
        ({"stations": "datacomp=xx,kc\n" + SURVEY}, "s.txt:1: found the component 'kc'"),
        ({"stations": "x,y,z\n1,2,3\n1,two,3\n"}, "s.txt:3: found 'two' in the column 'y'"),
        ({"stations": "x,y,z\n1,2,3\n1,2\n"}, "s.txt:3: found 2 cells"),
        ({"stations": "x,y,z\n1,2,-9999\n"}, "set input.missing_value"),
        ({"stations": "lon,lat,z\n1,2,3\n"}, "set input.projection"),
        ({"stations": "x,y,z,gz\n1,2,3,4\n"}, "expected input.units"),
        ({"stations": "id,x,y,z\na,1,2,3\nTotal,1,2,3\n"}, "s.txt:3: found a row of 'Total'"),
        ({"stations": "1\n1 2 3 -99999\n"}, "set input.missing_value"),
        (
            {"stations": "60 0 5e4\n60 0 1\n" + SURVEY, "model": "-99999\n" * 12},
            "holds -99999, which looks like a code",
        ),
    ],
)
def test_a_bad_text_file_is_named_with_its_line(files, message):
    assert message in refusal(*ubc(**files), "output.file=out.nc")
    assert not Path("out.nc").exists()


def test_a_bad_stored_model_is_explained():
    prisms = np.array([[0.0, 1, 0, 1, 0, 1], [0, 1, 3, 2, 0, 1]])
    source = f"input.file={save('in.h5', {'prisms': prisms, 'density': [1.0, 2], 'stations': STATIONS})}"
    assert "in.h5: prism 1" in refusal(source)
    assert "in.h5: prism 1" in refusal(source, "gravity.partition=prisms", ranks=2)
    assert "density has the shape" in refusal(stored_mesh(density=DENSITY.T))
    assert "has no magnetization" in refusal(stored_mesh(), "output.fields=b_u")


def test_a_method_that_does_not_apply_is_refused_with_the_reason():
    assert "the stations are not level" in refusal(stored_mesh(), "gravity.method=fft")
    assert "not evenly spaced in easting" in refusal(stored_mesh(), GRID, "gravity.method=fft")


@pytest.mark.parametrize(
    "layout",
    [
        "easting,northing,upward\n{0},{1},{2}\n{3},{4},{5}\n{6},{7},{8}\n",
        "{0} {1} {2}\n{3} {4} {5}\n{6} {7} {8}",
        "\ufeffSurvey of May\r\n\r\nname;Z;Y;X\r\na;{2};{1};{0}\r\nb;{5};{4};{3}\r\n;;;\r\nc;{8};{7};{6}\r\n",
        "/ XYZ export\n/ X Y Elevation\n/==== ==== ====\nLine 10\n{0} {1} {2}\n{3} {4} {5}\nTie 20\n{6} {7} {8}\n",
    ],
)
def test_station_tables(layout):
    numbers = [str(value).replace(".", "," if ";" in layout else ".") for value in STATIONS.ravel()]
    found, _ = run_gravity(*ubc(stations=layout.format(*numbers)))
    assert np.array_equal(found["stations"], STATIONS)


@pytest.mark.parametrize(
    ("axes", "heading", "signs"),
    [("enu", "gz,gxz,gxx", (-1, -1, 1)), ("end", "Gz,Txz,Txx", (1, 1, 1)), ("ned", "gz,gyz,gyy", (1, 1, 1))],
)
def test_observed_columns_keep_their_axes_and_units(exact, axes, heading, signs):
    values = np.column_stack([1000 * exact["g_z"], exact["g_ez"], exact["g_ee"]]) * signs
    np.savetxt("t.csv", np.hstack([STATIONS, values]), delimiter=",", header=f"easting,northing,upward,{heading}")
    _, report = run_gravity(stored_mesh(), "input.stations=t.csv", f"input.axes={axes}", "input.units=uGal,Eotvos")
    assert all(report["summary"][f"rms_residual_{name}"] < 1e-11 for name in ("g_z", "g_ez", "g_ee"))


def test_each_column_keeps_its_own_units(exact):
    keys = ("input.units=mGal", "input.axes=end")
    row = ",".join(map(str, [*STATIONS[0], exact["g_z"][0] + 0.02, 10]))
    _, report = run_gravity(*ubc(stations=f"x,y,z,g_z (mGal),uncertainty (uGal)\n{row}"), *keys)
    assert report["summary"]["misfit"] == pytest.approx(4)
    assert "is in 'Gal'" in refusal(*ubc(stations=f"x,y,z,g_z (Gal),uncertainty\n{row}"), *keys)


def test_the_misfit_counts_only_what_was_observed(exact):
    observed = exact["g_z"] + [0.3, -0.8, np.nan]
    rows = np.column_stack([STATIONS, observed, [0.1, 0.2, 0.1]])
    found, report = run_gravity(*ubc(stations="3\n" + "\n".join(" ".join(map(str, row)) for row in rows)))
    assert found["g_z_residual"] == pytest.approx([0.3, -0.8, np.nan], nan_ok=True)
    assert report["summary"]["misfit"] == pytest.approx((9 + 16) / 2)


def test_susceptibility_is_magnetised_by_the_main_field():
    inclination, declination = np.radians([60, -20])
    along = np.cos(inclination) * np.array([np.sin(declination), np.cos(declination), -np.tan(inclination)])
    magnetization = DENSITY[..., None] / 1000 * 50000e-9 / 1.25663706212e-6 * along
    vector, _ = run_gravity(stored_mesh(magnetization=magnetization), "output.fields=magnetic")
    found, _ = run_gravity(*ubc(stations="60 -20 50000\n60 -20 1\n" + SURVEY))
    assert found["total_field_anomaly"] == pytest.approx(along @ [vector[f"b_{axis}"] for axis in "enu"], rel=1e-12)
    keys = ("gravity.inclination=60", "gravity.declination=-20")
    down, _ = run_gravity(*ubc(stations="10 0 50000\n90 0 1\n" + SURVEY), *keys)
    assert down["total_field_anomaly"] == pytest.approx(-vector["b_u"], rel=1e-12)


@pytest.mark.parametrize("fields", ["g_z", "tensor"])
def test_written_files_are_read_back(fields):
    air = DENSITY.copy()
    air[1, 0, 2] = np.nan
    outputs = ("output.mesh=w.msh", "output.model=w.den", "output.observations=w.obs", "output.table=w.csv")
    first, _ = run_gravity(stored_mesh(density=air), f"output.fields={fields}", *outputs)
    again, report = run_gravity("input.mesh=w.msh", "input.model=w.den", "input.stations=w.obs")
    assert report["summary"]["air_cells"] == 1 and Path("w.den").read_text().split()[4] == "-100"
    names = sorted(first.keys() & set(TEN), key=TEN.index)
    assert names == {"g_z": ["g_z"], "tensor": TEN[4:]}[fields]
    assert all(np.abs(again[f"{name}_residual"]).max() < 1e-11 for name in names)
    table = np.loadtxt("w.csv", delimiter=",", skiprows=1)
    assert np.array_equal(table, np.column_stack([STATIONS, *(first[name] for name in names)]))


def test_an_export_is_never_an_input():
    assert "which is also an input" in refusal(*ubc(), "output.model=m.den")
    assert Path("m.den").read_text() == MODEL


def test_gridded_results_open_as_grids():
    run_gravity(stored_mesh(), GRID)
    grid = xr.load_dataset("out.nc")
    assert grid.g_z.dims == ("northing", "easting") and grid.g_z.shape == (8, 6) and grid.g_z.units == "mGal"
    points = np.random.default_rng(1).permutation([(x, y, 4.0) for x in grid.easting.data for y in grid.northing.data])
    listed, _ = run_gravity(stored_mesh(stations=points))
    assert listed["g_z"][5] == grid.g_z.sel(easting=points[5, 0], northing=points[5, 1])
    assert np.array_equal(run_gravity(stored_mesh(stations=points), "output.grid=true")[0]["g_z"], grid.g_z)
    assert "one station at each point" in refusal(stored_mesh(), "output.grid=true")


@pytest.mark.parametrize(
    "arrange",
    [
        lambda grid: grid,
        lambda grid: grid.T,
        lambda grid: grid[::-1],
        lambda grid: (grid / 1e3).assign_attrs(units="km"),
    ],
)
def test_terrain_is_its_columns(arrange):
    heights = np.array([[30.0, -20, 5], [np.nan, 12, 0]])
    grid = xr.DataArray(heights, {"y": [220.0, 260], "x": [100.0, 120, 140]}, name="Band1")
    arrange(grid).to_netcdf("dem.nc")
    columns = [(x, y, h) for y, row in zip(grid.y.data, heights) for x, h in zip(grid.x.data, row) if np.isfinite(h)]
    prisms = [(x - 10, x + 10, y - 20, y + 20, min(h, 0), max(h, 0)) for x, y, h in columns]
    model = {"prisms": prisms, "density": [2670.0 if h > 0 else -1640.0 for *_, h in columns], "stations": STATIONS}
    expected, _ = run_gravity(f"input.file={save('in.h5', model)}", "output.fields=gravity")
    keys = ("input.terrain=dem.nc", "input.density_below=-1640", "input.stations=in.h5", "output.fields=gravity")
    assert_close(run_gravity(*keys)[0], expected, TEN, 1e-13)


def test_voids_in_terrain_must_be_declared():
    xr.DataArray([[5, -32768], [7, 9]], {"y": [220.0, 260], "x": [100.0, 120]}, name="z").to_netcdf("dem.nc")
    assert "set input.missing_value" in refusal("input.terrain=dem.nc", GRID)
    assert run_gravity("input.terrain=dem.nc", GRID, "input.missing_value=-32768")[1]["summary"]["air_cells"] == 1


def test_terrain_in_degrees_is_refused_beside_stations_in_metres():
    xr.DataArray(np.full((2, 2), 300), {"y": [38.1, 38.2], "x": [-122.2, -122.1]}, name="z").to_netcdf("dem.nc")
    assert "seems to be in degrees" in refusal("input.terrain=dem.nc", GRID)
    xr.DataArray(np.ones((2, 2)), {"lat": [1.0, 2], "lon": [1.0, 2]}, name="z").to_netcdf("dem.nc")
    assert "expected longitude and latitude" in refusal("input.terrain=dem.nc", GRID)


@pytest.mark.parametrize("name", ["GRAV_noisydata.obs", "MAG_noisydata.obs"])
def test_tli_kwi_cho(name):
    folder = shared("gravity/public/tli_kwi_cho")
    keys = (*ubc(model="0\n" * 81 * 81 * 60), f"input.mesh={folder}/mesh_inverse_ubc.msh")
    found, _ = run_gravity(*keys, f"input.stations={folder / name}")
    rows = np.loadtxt(folder / name, skiprows=1 if "GRAV" in name else 3)
    assert np.array_equal(found["stations"], rows[:, :3])
    assert np.array_equal(found["g_z_residual" if "GRAV" in name else "total_field_anomaly_residual"], rows[:, 3])


def test_clear_lake():
    path = shared("gravity/public/clear_lake/groundGrav_Combined_zEllipsoid_Full.csv")
    names = "input.variables={easting='xWGS84_UTM10N', northing='yWGS84_UTM10N', upward='zWGS84', g_z='ISO'}"
    found, _ = run_gravity(stored_mesh(), f"input.stations={path}", names, "input.units=mGal", "input.axes=end")
    rows = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(4, 5, 6, 12))
    assert np.array_equal(found["stations"], rows[:, :3])
    assert found["g_z"] + found["g_z_residual"] == pytest.approx(rows[:, 3])


@pytest.mark.parametrize("method", ["direct", "nodes", "fft", "tree"])
@pytest.mark.parametrize("partition", ["stations", "prisms"])
def test_ranks_share_the_work(method, partition):
    keys = ("input.case=salt_dome", "input.coarsening=12", "output.fields=gravity", f"gravity.method={method}")
    expected, _ = run_gravity(*keys)
    found, _ = run_gravity(*keys, f"gravity.partition={partition}", ranks=3)
    assert_close(found, expected, TEN, 0 if partition == "stations" and method in ("direct", "nodes") else 1e-10)


def test_ranks_may_outnumber_prisms_and_stations(exact):
    for partition in ("stations", "prisms"):
        found, _ = run_gravity(stored_mesh(), "output.fields=gravity", f"gravity.partition={partition}", ranks=4)
        assert_close(found, exact, TEN, 1e-14)


def test_auto_says_what_it_took_and_check_allows_its_tolerance():
    keys = ("input.case=salt_dome", "input.coarsening=5", "gravity.tolerance=1e-4")
    for draped, method in (("false", "fft"), ("true", "tree")):
        assert run_gravity(*keys, f"input.draped={draped}")[1]["method"] == method
    assert geokos_json("check", *settings(*keys, scheme="gravity"))["passed"]
