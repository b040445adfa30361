"""Every method against high-precision results, and against real survey files."""

import h5py
import numpy as np
import pytest
from helpers import ROOT, load, shared
from prisms import FIELDS, TEN, assert_close, run_gravity

OWN = ("singular_points", "near_singular", "far_field_flat", "touching_and_null", "utm", "mesh_surface")
MESHES = ("salt_mesh", "regular_mesh", "regular_mesh_offset", "mesh_surface")
OTHERS = ("seed_prism", "seed_cell", "random_prisms", "above_edge", "far_field", "wide_slab", "topography")
RUNS = [
    *((case, "in", method) for case in sorted({*OWN, *MESHES, *OTHERS}) for method in ("auto", "direct", "tree")),
    *((case, "mesh", method) for case in MESHES for method in ("auto", "direct", "nodes", "tree")),
    ("regular_mesh", "mesh", "fft"),
    ("regular_mesh_offset", "mesh", "fft"),
]


def reference(case, kind):
    name = f"{case}.{kind}.h5"
    return ROOT / "tests/data/gravity" / name if case in OWN else shared(f"gravity/reference/{name}")


def assert_passes(found, path, names, tolerance=None):
    with h5py.File(path) as file:
        tolerance, scale = tolerance or file.attrs["tolerance"], file.attrs["scale"]
    assert_close(found, load(path), names, tolerance, per_station=scale == "station")


@pytest.mark.parametrize(("case", "kind", "method"), RUNS)
def test_reference_case(case, kind, method):
    found, report = run_gravity(f"input.file={reference(case, kind)}", f"gravity.method={method}", "output.fields=all")
    assert method in ("auto", report["method"])
    assert_passes(found, reference(case, "expected"), FIELDS)
    undefined = np.isnan([found[name] for name in FIELDS]).any(axis=0).sum()
    assert report["summary"]["undefined_stations"] == undefined
    assert any(f"at {undefined} stations" in warning for warning in report["warnings"]) == (undefined > 0)


@pytest.mark.parametrize("case", ["singular_points", "near_singular", "far_field_flat", "mesh_surface"])
def test_each_field_alone(case):
    """Few fields take another path through the formulas than all of them."""
    source = (f"input.file={reference(case, 'mesh')}", "gravity.method=nodes") if case in MESHES else ()
    found = {}
    for name in FIELDS:
        one, _ = run_gravity(*(source or [f"input.file={reference(case, 'in')}"]), f"output.fields={name}")
        assert one.keys() & set(FIELDS) == {name}
        found[name] = one[name]
    assert_passes(found, reference(case, "expected"), FIELDS)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4, 1e-6, 1e-8])
@pytest.mark.parametrize(
    ("case", "kind", "method"),
    [
        ("random_prisms", "in", "tree"),
        ("topography", "in", "tree"),
        ("salt_mesh", "mesh", "tree"),
        ("far_field_flat", "in", "tree"),
        ("regular_mesh", "mesh", "fft"),
    ],
)
def test_a_users_tolerance_holds_at_every_station(case, kind, method, tolerance):
    keys = (f"input.file={reference(case, kind)}", f"gravity.method={method}", f"gravity.tolerance={tolerance}")
    found, report = run_gravity(*keys, "output.fields=all")
    assert_passes(found, reference(case, "expected"), FIELDS, tolerance)
    assert report["summary"]["checked_error"] <= tolerance


def ubc_keys(folder, mesh, model, stations):
    folder = shared(f"gravity/public/{folder}")
    return f"input.mesh={folder / mesh}", f"input.model={folder / model}", f"input.stations={folder / stations}"


@pytest.mark.parametrize("method", ["auto", "direct", "nodes", "tree"])
def test_block_and_sphere(method):
    keys = ubc_keys("block_sphere", "Mesh_10m.msh", "Block_sphere_model.den", "gzfor3d.dat")
    found, _ = run_gravity(*keys, f"gravity.method={method}", "output.fields=gravity")
    assert_passes(found, shared("gravity/public/block_sphere/block_sphere.expected.h5"), TEN)
    theirs = found["g_z"] + found["g_z_residual"]
    assert np.abs(theirs * 6.6743 / 6.672 - found["g_z"]).max() < 1e-5 * found["g_z"].max()  # they have 7 digits


@pytest.mark.parametrize("method", ["auto", "direct", "nodes", "tree"])
def test_laguna_del_maule(method):
    keys = ubc_keys("laguna_del_maule", "craig_chile.msh", "Lpout.mod", "LdM_grav_obs.grv")
    found, report = run_gravity(*keys, f"gravity.method={method}", "output.fields=gravity")
    assert_passes(found, shared("gravity/public/laguna_del_maule/laguna_del_maule.expected.h5"), TEN)
    assert report["summary"]["air_cells"] == 30735
    assert report["summary"]["rms_residual_g_z"] == pytest.approx(np.sqrt(np.mean(found["g_z_residual"] ** 2)))
    assert report["summary"]["rms_residual_g_z"] <= 0.06


@pytest.mark.parametrize("method", ["direct", "nodes", "fft", "tree"])
@pytest.mark.parametrize(("stations", "names"), [("gz.grv", ["g_z"]), ("tensor.gg", TEN[4:])])
def test_dialects(stations, names, method):
    found, _ = run_gravity(*ubc_keys("dialects", "mesh.msh", "model.den", stations), f"gravity.method={method}")
    expected = reference("regular_mesh_offset", "expected")
    assert_passes(found, expected, names)
    assert_passes({name: found[name] + found[f"{name}_residual"] for name in names}, expected, names)
