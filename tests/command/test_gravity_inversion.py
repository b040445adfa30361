"""Density from generated and from real observations."""

from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_bits, save, shared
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
    assert np.corrcoef(np.loadtxt("found.mod")[ground], values[ground])[0, 1] > 0.9
    assert -1000 < np.nanmin(found["density"]) < -100
