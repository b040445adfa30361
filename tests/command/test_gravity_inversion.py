"""Density and magnetisation from generated and from real observations."""

from pathlib import Path

import discretize
import numpy as np
import pytest
from helpers import assert_same_bits, geokos, geokos_json, load, save, shared, use_inputs
from prisms import TEN, refusal, run_gravity

TENSOR = TEN[4:]
EDGES = {"x_edges": np.linspace(0, 1000, 21), "y_edges": np.linspace(0, 1000, 21), "z_edges": np.linspace(-500, 0, 11)}
BLOCK = [380.0, 620, 330, 570, -280, -110]  # its faces are not those of the cells


@pytest.fixture
def survey():
    """Tensor data of the block, with 2 Eotvos of noise, on 11 lines that follow a hill."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1000, 41), np.linspace(10, 990, 11)))
    stations = np.column_stack([x, y + 8 * np.sin(x / 90), 50 + 30 * np.sin(x / 250) * np.cos(y / 300)])
    truth = save("truth.h5", {"prisms": [BLOCK], "density": [500.0], "stations": stations})
    exact, _ = run_gravity(f"input.file={truth}", "output.fields=tensor")
    random = np.random.default_rng(1)
    observed = {name: exact[name] + random.normal(0, 2, len(x)) for name in TENSOR}
    save("survey.h5", {**EDGES, "stations": stations, **observed}, dict.fromkeys(TENSOR, "Eotvos"))
    return "input.file=survey.h5", *(f"input.uncertainty.{name}=2" for name in TENSOR)


@pytest.mark.parametrize("method", ["nodes", "tree"])
def test_a_buried_block_is_recovered_from_draped_tensor_data(survey, method):
    keys = (*survey, "gravity.inversion={lower=0, upper=500}", f"gravity.method={method}")
    smooth = run_gravity(*keys)[0]["density"]
    found, report = run_gravity(*keys, "gravity.inversion.focusing=4")
    assert report["summary"]["converged"] and report["summary"]["misfit"] == pytest.approx(1, abs=0.01)
    density = found["density"]
    low, high = np.reshape(BLOCK, (3, 2)).T
    centres = np.stack(np.meshgrid(found["z"], found["y"], found["x"], indexing="ij")[::-1], axis=-1)
    inside = ((centres > low) & (centres < high)).all(axis=-1)
    assert inside.flat[smooth.argmax()]
    assert density[inside].mean() > 450 and density[inside].mean() > 20 * density[~inside].mean()
    assert np.average(centres.reshape(-1, 3), 0, density.ravel()) == pytest.approx((low + high) / 2, abs=50)  # a cell
    assert density.sum() * 50**3 == pytest.approx(500 * np.prod(high - low), rel=0.25)
    assert density.min() == 0 and density.max() <= 500


def test_threads_change_no_bit_and_ranks_little(survey):
    keys = (*survey, "gravity.inversion={components=['g_zz'], lower=0}", "gravity.method=nodes")
    serial, _ = run_gravity(*keys, "architecture.backend=serial")
    assert_same_bits(run_gravity(*keys, "architecture.backend=openmp", "architecture.threads=3")[0], serial)
    assert run_gravity(*keys, ranks=2)[0]["density"] == pytest.approx(serial["density"], abs=1)


def test_reference_bounds_and_active_cells_come_from_files(survey):
    active = np.ones((10, 20, 20))
    active[-1] = 0
    upper = np.full(active.shape, 800.0)
    upper[:, 8, 9] = 7
    save("prior.h5", {"active": active, "upper": upper, "reference": np.full(active.shape, 3.0)})
    files = (f"gravity.inversion.{name}=prior.h5" for name in ("active", "upper", "reference"))
    found, report = run_gravity(*survey, *files, "gravity.inversion.components=g_zz,g_en", "output.model=found.den")
    assert report["summary"]["converged"] and np.array_equal(np.isnan(found["density"]), active == 0)
    assert np.nanmax(found["density"][:, 8, 9]) == 7
    assert np.loadtxt("found.den")[1] == pytest.approx(found["density"][-2, 0, 0] / 1000)


def test_a_miss_is_reported(survey):
    _, report = run_gravity(*survey, "gravity.inversion.max_iterations=2")
    assert not report["summary"]["converged"] and "raise gravity.inversion.max_iterations" in report["warnings"][0]
    _, report = run_gravity(*survey, "gravity.inversion={max_iterations=40, focusing=20, components=['g_zz']}")
    assert report["summary"]["converged"] and "of 20 passes of focusing" in report["warnings"][0]
    assert "g_ee at station 0 has no uncertainty" in refusal(survey[0], "gravity.inversion.lower=0")


def test_laguna_del_maule_is_fitted_to_its_noise_from_a_zero_model():
    folder = shared("gravity/public/laguna_del_maule")
    values = np.loadtxt(folder / "Lpout.mod")
    Path("ground.mod").write_text("\n".join(np.where(np.isnan(values), "0", "1")))
    keys = (f"input.mesh={folder}/craig_chile.msh", f"input.stations={folder}/LdM_grav_obs.grv")
    found, report = run_gravity(*keys, "gravity.inversion.active=ground.mod", "output.model=found.mod")
    assert report["summary"]["converged"] and report["summary"]["rms_residual_g_z"] == pytest.approx(0.05, abs=1e-3)
    # The published model is a light body under the lake.
    ground = ~np.isnan(values)
    assert np.corrcoef(np.loadtxt("found.mod")[ground], values[ground])[0, 1] > 0.91
    assert report["summary"]["iterations"] < 30
    assert -1000 < np.nanmin(found["density"]) < -100


def test_laguna_del_maule_on_an_octree_gives_a_model_that_discretize_reads():
    folder, stations = shared("gravity/public/octree"), shared("gravity/public/laguna_del_maule/LdM_grav_obs.grv")
    keys = (f"input.mesh={folder}/octree.msh", f"input.stations={stations}")
    expected = load(folder / "octree.expected.h5")["g_z"]
    found, _ = run_gravity(*keys, f"input.model={folder}/octree.den")
    assert found["g_z"] == pytest.approx(expected, abs=1e-10 * np.abs(expected).max())
    np.savetxt("ground.txt", np.loadtxt(stations, skiprows=1)[:, :3], header="191", comments="")
    found, report = run_gravity(
        *keys, "gravity.inversion={}", "input.topography=ground.txt", "output.model=m.den", "output.mesh=m.msh"
    )
    assert report["summary"]["converged"] and 0.95 < report["summary"]["misfit"] <= 1.001
    mesh = discretize.TreeMesh.read_UBC("m.msh")
    model = mesh.read_model_UBC("m.den")
    lightest = np.nanargmin(found["density"])
    assert model[mesh.get_containing_cells(found["prisms"][lightest].reshape(3, 2).mean(1))] == pytest.approx(
        found["density"][lightest] / 1000
    )
    geokos("plot", "out.nc")


def test_raglan_is_as_ubc_found_it():
    folder = shared("gravity/public/raglan")
    keys = (f"input.mesh={folder}/mesh.msh", f"input.stations={folder}/obs.mag", "gravity.inversion.target_misfit=27")
    found, report = run_gravity(*keys, "output.model=found.sus")
    assert report["summary"]["converged"] and found["susceptibility"].min() == 0
    assert np.corrcoef(np.loadtxt("found.sus"), np.loadtxt(folder / "maginv3d.sus"))[0, 1] > 0.8
    last = np.flatnonzero(~np.isnan(found["stage_misfit"]))[-1]
    assert found["stage_misfit"][last] == pytest.approx(report["summary"]["misfit"], rel=1e-4)
    assert np.all(np.diff(found["stage_beta"][: last + 1]) <= 0) and np.all(
        np.diff(found["stage_norm"][: last + 1]) > 0
    )


def test_tight_bounds_and_low_noise_do_not_stall():
    use_inputs("gravity")
    summary = geokos_json("run", "stall.toml")["summary"]
    assert summary["converged"] and summary["iterations"] < 300


@pytest.fixture
def remanent():
    """The block, magnetised against the main field, under a trend."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1000, 15), np.linspace(0, 1000, 15)))
    stations = np.column_stack([x, y, 30 + 0.02 * x])
    save("truth.h5", {"prisms": [BLOCK], "magnetization": [[2.0, 0, 1]], "stations": stations})
    field = ("gravity.inclination=60", "gravity.declination=10", "gravity.field_strength=50000")
    anomaly = run_gravity("input.file=truth.h5", *field[:2])[0]["total_field_anomaly"] + 40 + 0.03 * (y - 500)
    np.savetxt("s.csv", np.c_[stations, anomaly], delimiter=",", header="x,y,z,total_field_anomaly", comments="")
    return (
        "input.stations=s.csv",
        "input.units=nT",
        "input.uncertainty.total_field_anomaly={floor=1, percent=1}",
        *field,
    )


def test_vectors_on_a_mesh_that_is_made_go_through_ubcs_files(remanent):
    keys = (
        "input.mesh={cell=100, depth=500, padding=100}",
        "gravity.inversion={property='magnetization', regional='plane', focusing=5}",
    )
    found, report = run_gravity(*remanent, *keys, "output.mesh=m.msh", "output.model=m.fld")
    summary = report["summary"]
    assert not report["warnings"]  # no station is lost inside a cell
    assert summary["converged"] and summary["regional_total_field_anomaly"] == pytest.approx(40, abs=10)
    assert summary["regional_total_field_anomaly_north_slope"] == pytest.approx(0.03, abs=0.02)
    assert found["x_edges"] == pytest.approx([-180, *range(-50, 1051, 100), 1180]) and found["z_edges"][-1] == 50
    vectors = np.nan_to_num(found["magnetization"]).reshape(-1, 3)
    volumes = np.einsum("i,j,k", *(np.diff(found[f"{axis}_edges"]) for axis in "zyx"))
    truth = np.array([2.0, 0, 1]) * np.prod(np.diff(np.reshape(BLOCK, (3, 2))))
    assert volumes.ravel() @ vectors == pytest.approx(truth, abs=0.2 * truth[0])
    geokos("plot", "out.nc")
    mesh = discretize.TensorMesh.read_UBC("m.msh")
    np.savetxt("down.mod", np.loadtxt("m.fld")[:, 2])
    down = mesh.read_model_UBC("down.mod")
    assert np.where(down == -100, 0, -down) * 50000e-9 / (4e-7 * np.pi) == pytest.approx(vectors[:, 2], rel=1e-8)
    again, _ = run_gravity(*remanent, "input.mesh=m.msh", "input.model=m.fld")
    assert again["total_field_anomaly"] == pytest.approx(found["total_field_anomaly"], abs=1e-7)


@pytest.mark.parametrize("method", ["matrix", "nodes"])
def test_ranks_fit_the_same_trend_and_weights(remanent, method):
    keys = (*remanent, "input.mesh={cell=200, depth=400}", f"gravity.method={method}")
    keys += (
        "gravity.inversion={property='magnetization', regional='constant', weighting='sensitivity', target_misfit=300}",
    )
    one, two = (run_gravity(*keys, ranks=ranks)[0] for ranks in (None, 2))
    assert two["magnetization"] == pytest.approx(
        one["magnetization"], abs=0 if method == "matrix" else 1e-3, nan_ok=True
    )


def test_borehole_data_inside_the_mesh_find_a_body_beside_the_hole():
    Path("m.msh").write_text("8 8 8\n0 0 0\n8*50\n8*50\n8*50\n")
    truth = np.zeros((8, 8, 8))
    truth[3, 4, 5] = 0.1
    np.savetxt("m.sus", truth.ravel())
    holes = ((110, 120), (310, 130), (190, 280))
    rows = [f"{x} {y} {z} {angles}" for x, y in holes for z in range(-390, 0, 30) for angles in ("0 90", "0 0", "90 0")]
    Path("s.mag").write_text(f"60 10 50000\n60 10 0\n{len(rows)}\n" + "\n".join(rows))
    run_gravity("input.mesh=m.msh", "input.model=m.sus", "input.stations=s.mag", "output.observations=o.mag")
    keys = ("input.mesh=m.msh", "input.stations=o.mag", "input.uncertainty.total_field_anomaly=0.05")
    _, report = run_gravity(
        *keys, "gravity.inversion={weighting='sensitivity', norms=[0, 2, 2, 2], smoothness=0}", "output.model=found.sus"
    )
    assert report["summary"]["converged"] and not report["warnings"]
    assert np.loadtxt("found.sus") == pytest.approx(truth.ravel(), abs=0.01)
    assert "needs the method 'matrix'" in refusal(*keys, "gravity.inversion={}", "gravity.method=tree")


def test_fixed_cells_keep_the_reference_and_topography_makes_air(survey):
    fixed = np.zeros((10, 20, 20))
    fixed[0] = 1
    save("prior.h5", {"fixed": fixed})
    Path("ground.asc").write_text("ncols 2\nnrows 2\nxllcorner -500\nyllcorner -500\ncellsize 1000\n0 -60\n0 -60\n")
    keys = "gravity.inversion={fixed='prior.h5', reference=3, components=['g_zz'], smoothness=[2, 2, 0]}"
    density = run_gravity(*survey, keys, "input.topography=ground.asc")[0]["density"]
    assert np.all(density[0] == 3) and np.all(density[1] != 3)
    assert np.isnan(density[-1, :, 10:]).all() and np.isnan(density).sum() == 200
