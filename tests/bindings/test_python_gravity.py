import mpmath
import numpy as np
import pytest
import xarray as xr
from cases import GRAVITY, GRAVITY_FILE, assert_bits_of, command
from helpers import ROOT, load, shared
from prisms import FIELDS, assert_close
from scipy.optimize import lsq_linear
from scipy.sparse.linalg import LinearOperator

import geokos
from geokos import gravity

MESH_FILE = ROOT / "tests/data/gravity/mesh_surface.mesh.h5"
CUBE = [-100, 100, -100, 100, -300, -100]


@pytest.mark.parametrize("backend", ["serial", "openmp"])
def test_prisms_give_the_commands_bits_and_the_truth(backend):
    found = gravity.compute(
        GRAVITY["prisms"],
        GRAVITY["stations"].T,
        FIELDS,
        density=GRAVITY["density"],
        magnetization=GRAVITY["magnetization"].T,
        backend=backend,
    )
    assert_bits_of(found, command("gravity", GRAVITY_FILE, f"output.fields={','.join(FIELDS)}"))
    assert_close(found, load(ROOT / "tests/data/gravity/utm.expected.h5"), FIELDS, 1e-10)


def test_a_mesh_and_its_operator():
    case = load(MESH_FILE)
    mesh, stations = gravity.Mesh(case["x_edges"], case["y_edges"], case["z_edges"]), case["stations"].T
    found = gravity.compute(mesh, stations, ["g_e", "g_z"], density=case["density"])
    assert_bits_of(found, command("gravity", MESH_FILE, "output.fields=g_e,g_z"))
    operator = gravity.Operator(mesh, stations, ["g_e", "g_z"])
    assert isinstance(operator, LinearOperator) and operator.shape == (2 * 272, 120)
    assert operator @ case["density"].ravel() == pytest.approx(np.concatenate([found.g_e, found.g_z]), abs=1e-9)
    matrix = operator @ np.eye(120)
    assert operator.T @ np.arange(544) == pytest.approx(matrix.T @ np.arange(544), rel=1e-9, abs=1e-12)
    with pytest.raises(geokos.InputError, match=r"density has the shape \(6, 5, 4\); expected \(4, 5, 6\)"):
        gravity.compute(mesh, stations, density=case["density"].T)


def test_terrain_is_its_columns():
    surface = np.array([[10.0, 20, 30], [40, 50, 60]])
    columns = [[10 * i, 10 * i + 10, 5 * j, 5 * j + 5, 0, surface[j, i]] for j in range(2) for i in range(3)]
    found = gravity.compute(gravity.Terrain([0, 10, 20, 30], [0, 5, 10], surface), (3, 4, 100), density=2670)
    assert found.g_z == pytest.approx(gravity.prism_gravity((3, 4, 100), columns, [2670] * 6, "g_z"), rel=1e-12)


def test_harmonicas_arguments():
    coordinates = (np.zeros((2, 3)), np.zeros((2, 3)), 0)
    g_z = gravity.prism_gravity(coordinates, CUBE, 500, field="g_z", parallel=False, dtype="float32", progressbar=False)
    assert g_z.shape == (2, 3) and g_z.dtype == np.float32 and g_z == pytest.approx(0.6294, abs=1e-4)  # Harmonica's
    expected = load(ROOT / "tests/data/gravity/utm.expected.h5")
    b = gravity.prism_magnetic(GRAVITY["stations"].T, GRAVITY["prisms"], GRAVITY["magnetization"].T, "b")
    assert_close(dict(zip(FIELDS[-3:], b)), expected, FIELDS[-3:], 1e-10)
    with pytest.warns(UserWarning, match="singular"):
        assert np.isnan(gravity.prism_gravity((100, 100, -100), CUBE, 500, "g_zz"))
    for message, arguments in {
        "no result 'gz'": (CUBE, 500, "gz"),
        "density has extents": ([CUBE, CUBE], [1, 2, 3], "g_z"),
        "west": ([100, -100, -100, 100, -300, -100], 1, "g_z"),
    }.items():
        with pytest.raises(ValueError, match=message):
            gravity.prism_gravity(coordinates, *arguments)


def test_an_inversion_keeps_the_meshs_order_and_warns_of_a_missed_target():
    mesh = gravity.Mesh(np.arange(0, 801, 100), np.arange(0, 601, 100), [-300, -200, -100, 0])
    coordinates = (*np.meshgrid(np.arange(50, 800, 100), np.arange(50, 600, 100)), 10)
    g_z = gravity.prism_gravity(coordinates, [600, 700, 100, 200, -100, 0], 500, "g_z")
    found = gravity.invert(mesh, coordinates, {"g_z": g_z}, {"g_z": 0.005})
    assert found.misfit <= 1 and np.unravel_index(found.density.argmax(), (3, 6, 8)) == (2, 1, 6)
    with pytest.warns(geokos.ItemsFailedWarning, match="The best model is returned"):
        assert gravity.invert(mesh, coordinates, {"g_z": g_z}, {"g_z": 0.005}, max_iterations=1).iterations == 1


def test_coordinates_by_name_and_in_the_wrong_order():
    easting, northing = xr.DataArray([0.0, 50, 200], dims="x"), xr.DataArray([0.0, 100, 300], dims="y")
    expected = gravity.compute(CUBE, (*np.meshgrid(easting, northing), 0), density=1).g_z
    assert np.array_equal(gravity.compute(CUBE, (easting, northing, 0), density=1).g_z, expected)
    with pytest.raises(geokos.InputError, match="there are 67 coordinates"):
        gravity.compute(CUBE, GRAVITY["stations"], density=1)
    with pytest.raises(geokos.InputError, match="expected those of gravity"):
        gravity.Operator(CUBE, (0, 0, 0), ["g_z", "b_u"])


FIELD = {"inclination": 60, "declination": 10, "field_strength": 5e4}
SMALL_MESH = gravity.Mesh(np.arange(0, 251, 50), np.arange(0, 201, 50), [-150, -100, -50, 0])
OVER_IT = (*np.meshgrid(np.arange(25, 250, 50), np.arange(25, 200, 50)), 10)


def test_a_progress_bar_changes_no_value(capfd):
    coordinates = (np.arange(600.0).reshape(20, 30), 0, 0)
    found = gravity.prism_gravity(coordinates, CUBE, 500, "g_z", progressbar=True, disable_checks=True)
    assert "100%" in capfd.readouterr().err
    assert np.array_equal(found, gravity.prism_gravity(coordinates, CUBE, 500, "g_z"))


@pytest.mark.parametrize(
    "at", [(30, -70, 20), (100, 20, -150), (100, 100, 50), (4e3, 9e3, -200), (2e4, -2e4, 3e3), (1e7, 2e6, 0)]
)
def test_magnetic_gradients_are_derivatives_of_the_corner_formula(at):
    def potential(*station):
        total = 0
        for corner in np.ndindex(2, 2, 2):
            x, y, z = (CUBE[2 * axis + side] - station[axis] for axis, side in enumerate(corner))
            r = mpmath.sqrt(x * x + y * y + z * z)
            for a, b, c in ((x, y, z), (y, z, x), (z, x, y)):
                total -= (-1) ** sum(corner) * (a * b * mpmath.log(c + r) - a * a / 2 * mpmath.atan(b * c / (a * r)))
        return total

    moment, pairs = (1.0, -2, 3), ["ee", "nn", "uu", "en", "eu", "nu"]
    with mpmath.workdps(60):
        beside = [mpmath.mpf(value) + mpmath.mpf(10) ** -20 for value in at]  # outside a face, and off an edge's line
        derivative = lambda axes: float(mpmath.diff(potential, beside, [axes.count(axis) for axis in "enu"]))  # noqa: E731
        expected = [
            100.000000055 * sum(m * derivative(pair + axis) for m, axis in zip(moment, "enu")) for pair in pairs
        ]
    found = gravity.compute(CUBE, at, [f"b_{pair}" for pair in pairs], magnetization=moment)
    assert list(map(float, found.values())) == pytest.approx(expected, abs=5e-9 * np.abs(expected).max())


def test_magnetic_gradients_are_undefined_inside_and_on_edges():
    with pytest.warns(UserWarning, match="2 stations"):
        found = gravity.compute(
            CUBE, ([0, 100, 0], [0, 100, 0], [-200, -200, 0]), ["b_u", "b_uu"], magnetization=(0, 0, 1)
        )
    assert np.isnan(found.b_uu).tolist() == [True, True, False]


@pytest.mark.parametrize("method", ["direct", "nodes", "fft", "tree"])
@pytest.mark.parametrize("strength", [None, 5e4])
def test_a_magnetic_operator_and_its_transpose(method, strength):
    names, field = ["b_e", "total_field_anomaly"], FIELD | {"field_strength": strength}
    operator = gravity.Operator(SMALL_MESH, OVER_IT, names, method=method, **field)
    model, data = (np.random.default_rng(size).normal(size=size) for size in operator.shape[::-1])
    source = {"susceptibility": model} if strength else {"magnetization": model.reshape(3, -1)}
    expected = np.ravel(list(gravity.compute(SMALL_MESH, OVER_IT, names, **source, **field).values()))
    assert operator @ model == pytest.approx(expected, abs=1e-8 * np.abs(expected).max())
    assert (operator.T @ data) @ model == pytest.approx(data @ (operator @ model), rel=1e-10)


@pytest.mark.parametrize(("method", "is_octree"), [("matrix", False), ("matrix", True), ("nodes", False)])
def test_a_bounded_fit_at_a_fixed_beta_is_scipys(method, is_octree):
    matrix = gravity.Operator(SMALL_MESH, OVER_IT) @ np.eye(60)
    data = matrix @ np.where(np.arange(60) % 13 == 2, 900, 0)
    weights = 50**3 * np.repeat([160.0, 110, 60], 20) ** -2  # of the manual's penalty
    cells, rows = np.arange(60).reshape(3, 4, 5), list(np.diag(np.sqrt(weights)))
    for axis, length in enumerate((0.5, 1, 2)):
        for i, j in zip(np.delete(cells, 0, axis).ravel(), np.delete(cells, -1, axis).ravel()):
            rows.append(length * np.sqrt((weights[i] + weights[j]) / 2) * (np.eye(60)[i] - np.eye(60)[j]))
    system = np.vstack([matrix / 0.01, np.sqrt(1e-6) * np.array(rows)])
    expected = lsq_linear(system, np.r_[data / 0.01, np.zeros(len(rows))], (0, 300), "bvls").x
    assert expected.min() < 1e-9 and expected.max() > 300 - 1e-9
    boxes = [[50 * i, 50 * i + 50, 50 * j, 50 * j + 50, 50 * k - 150, 50 * k - 100] for k, j, i in np.ndindex(3, 4, 5)]
    settings = {"lower": 0, "upper": 300, "beta": 1e-6, "smoothness": [2, 1, 0.5], "method": method}
    found = gravity.invert(gravity.Octree(boxes) if is_octree else SMALL_MESH, OVER_IT, {"g_z": data}, 0.01, **settings)
    assert found.density.ravel() == pytest.approx(expected, abs=0.03)  # 1e-4 of the range
    assert found.predicted.g_z.ravel() == pytest.approx(matrix @ found.density.ravel())
    assert found.stages.norm[-1] == pytest.approx(np.sum((rows @ expected) ** 2), rel=1e-4)


def test_a_magnetic_survey_from_ubcs_files():
    folder = shared("gravity/public/raglan")
    mesh, survey = gravity.read_mesh(folder / "mesh.msh"), gravity.read_survey(folder / "obs.mag")
    published = gravity.read_model(folder / "maginv3d.sus", mesh)
    name = "total_field_anomaly"
    predicted = gravity.compute(mesh, survey.coordinates, name, susceptibility=published, **survey.main_field)[name]
    misfit = np.mean(((predicted - survey.observed[name]) / survey.uncertainties[name]) ** 2)
    assert misfit == pytest.approx(26.92, abs=0.01)  # SimPEG's


def test_a_made_mesh_a_trend_and_vectors():
    observed = gravity.compute([100, 150, 50, 100, -100, -50], OVER_IT, ["b_e", "b_uu"], magnetization=(1, 0, 2))
    observed["b_e"] += 500
    mesh = gravity.mesh_round(OVER_IT, 50, 150, top=0)
    assert all(np.array_equal(edges, getattr(SMALL_MESH, name)) for name, edges in vars(mesh).items())
    noise = {"b_e": 0.1, "b_uu": 0.005}
    found = gravity.invert(
        mesh, OVER_IT, observed, noise, property="magnetization", regional="constant", lower=(0, -9, 0)
    )
    assert (
        found.magnetization.shape == (3, 3, 4, 5) and found.magnetization[::2].min() == 0 > found.magnetization[1].min()
    )
    assert found.predicted.b_e + found.regional.b_e == pytest.approx(observed.b_e, abs=0.5)


def test_bushveld_and_grids():
    folder = shared("gravity/public")
    expected = np.genfromtxt(folder / "bushveld/bushveld.expected.csv", delimiter=",", names=True)
    at = (expected["longitude"], expected["latitude"], expected["elevation"])
    with pytest.warns(UserWarning, match="stations"):
        found = gravity.bouguer(xr.load_dataarray(folder / "bushveld/bushveld-topography.nc"), at, np.full(97, 978e3))
    assert found.bouguer_disturbance == pytest.approx(978e3 - expected["normal_gravity"] - expected["g_z"], abs=2e-4)
    assert gravity.project(27, 0, "utm") == pytest.approx((5e5, 0), abs=1e-6)
    grid = gravity.read_grid(folder / "grids/olinda_dem_utm25s.tif")
    assert (grid.easting[0, 0], grid.northing[0, 0]) == pytest.approx((288821.247, 9110816.406), abs=1e-3)
    station = (grid.easting[50, 50], grid.northing[50, 50], 200)
    flat = gravity.compute(grid.terrain(), station, density=2670 * np.sign(grid.values)).g_z
    assert gravity.terrain_gravity(grid, station, geographic=False) == pytest.approx(flat, rel=1e-6)
    with pytest.raises(geokos.InputError, match="expected geographic=False"):
        gravity.terrain_gravity(grid, station)
    inside = gravity.tesseroid_gravity((0, 0, 3e6), [-180, 180, -90, 90, 0, 6e6], 5000)
    assert inside == pytest.approx(4 / 3 * np.pi * 6.6743e-6 * 5000 * 3e6, rel=1e-6)


def test_python_has_the_commands_guards():
    axes = {name: (name, [0.0, 30, 60], {"units": "m"}) for name in "yx"}
    dem = xr.DataArray([[5.0, 6, 7], [5, 6, 7], [5, 6, -32768]], axes, ("y", "x"))
    with pytest.raises(geokos.InputError, match="expected geographic=False"):
        gravity.terrain_gravity(dem, (30, 30, 10))
    with pytest.raises(geokos.InputError, match="looks like a code"):
        gravity.terrain_gravity(dem, (30, 30, 10), geographic=False)
    found = gravity.terrain_gravity(dem, (30, 30, 10), geographic=False, missing_value=-32768)
    assert found == gravity.terrain_gravity(dem.where(dem > 0), (30, 30, 10), geographic=False)
