"""Whole jobs on public surveys, beside SimPEG and Harmonica, on one core and in turns.

geokos's time is that of its whole process, from files to files. A peer's excludes its import, compiling and files.
Usage: jobs.py GEOKOS. The surveys are in the folder that GEOKOS_REFERENCE_DATA names.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import h5py
import harmonica
import numpy as np
import simpeg
from discretize import TensorMesh
from numpy.typing import NDArray
from ratios import record
from simpeg.potential_fields import gravity, magnetics

Array = NDArray[np.float64]
PUBLIC = Path(os.environ.get("GEOKOS_REFERENCE_DATA", "../shared")).resolve() / "gravity/public"
RADIUS = 6_371_008.8
TURNS = 3


def by_geokos(command: str, *keys: str) -> tuple[float, dict[str, Any]]:
    Path("job.toml").write_text('scheme = "gravity"\noutput.file = "out.nc"\n')
    words = [command, "run", "job.toml", "--backend=serial", "--json", *(f"--set={key}" for key in keys)]
    start = time.perf_counter()
    output = subprocess.run(words, check=True, capture_output=True).stdout
    return time.perf_counter() - start, json.loads(output)["summary"]


def by_simpeg(
    mesh: TensorMesh, active: NDArray[np.bool_], rows: Array, is_magnetic: bool, target: float
) -> tuple[float, float, Array]:
    """A smooth inversion, with the best of three schedules for beta. Returns seconds, misfit and model."""
    start, count = time.perf_counter(), int(active.sum())
    common = {"active_cells": active, "engine": "choclo", "numba_parallel": False}
    if is_magnetic:
        source = magnetics.UniformBackgroundField([magnetics.Point(rows[:, :3], components="tmi")], 60_000, 83, -32)
        survey = magnetics.Survey(source)
        simulation = magnetics.Simulation3DIntegral(mesh, survey=survey, chiMap=simpeg.maps.IdentityMap(), **common)
    else:
        survey = gravity.Survey(gravity.SourceField([gravity.Point(rows[:, :3], components="gz")]))
        simulation = gravity.Simulation3DIntegral(mesh, survey=survey, rhoMap=simpeg.maps.IdentityMap(), **common)
    data = simpeg.data.Data(survey, dobs=rows[:, 3] * (1 if is_magnetic else -1), standard_deviation=rows[:, 4])
    misfit = simpeg.data_misfit.L2DataMisfit(data=data, simulation=simulation)
    penalty = simpeg.regularization.WeightedLeastSquares(mesh, active_cells=active, reference_model=np.zeros(count))
    search = simpeg.optimization.ProjectedGNCG(
        maxIter=30, lower=0 if is_magnetic else -np.inf, cg_maxiter=20, cg_rtol=1e-3, cg_atol=0
    )
    steps = [
        simpeg.directives.UpdateSensitivityWeights(every_iteration=False),
        simpeg.directives.UpdatePreconditioner(),
        simpeg.directives.BetaEstimate_ByEig(beta0_ratio=1, random_seed=0),
        simpeg.directives.BetaSchedule(coolingFactor=5, coolingRate=1),
        simpeg.directives.TargetMisfit(chifact=target),
    ]
    problem = simpeg.inverse_problem.BaseInvProblem(misfit, penalty, search)
    with contextlib.redirect_stdout(io.StringIO()):
        model = simpeg.inversion.BaseInversion(problem, steps).run(np.full(count, 1e-4))
    return time.perf_counter() - start, float(misfit(model)) / len(rows), model


def inversion(command: str, name: str, mesh_file: str, survey: str, published_file: str, target: float) -> None:
    folder, is_magnetic = PUBLIC / name, survey.endswith(".mag")
    mesh = TensorMesh.read_UBC(str(folder / mesh_file))
    published = mesh.read_model_UBC(str(folder / published_file))
    active = ~np.isnan(published)
    mesh.write_model_UBC("active.mod", active.astype(float))
    rows = np.loadtxt(folder / survey, skiprows=3 if is_magnetic else 1)
    keys = (f"input.mesh={folder / mesh_file}", f"input.stations={folder / survey}", "output.model=found.mod")
    ours = theirs = np.inf
    for _ in range(TURNS):  # SimPEG's first turn compiles
        seconds, misfit, model = by_simpeg(mesh, active, rows, is_magnetic, target)
        theirs = min(theirs, seconds)
        seconds, summary = by_geokos(
            command, *keys, f"gravity.inversion={{active='active.mod', target_misfit={target}}}"
        )
        ours = min(ours, seconds)
    found = mesh.read_model_UBC("found.mod")[active]
    for who, seconds, reached, values in (
        ("geokos", ours, summary["misfit"], found),
        ("SimPEG", theirs, misfit, model),
    ):
        correlation = np.corrcoef(values, published[active])[0, 1]
        print(f"  {name:<18} {who:<9} {seconds:7.2f} s, misfit {reached:5.2f}, correlation {correlation:.2f}")
    record("gravity", f"inversion, {name}", ours, ("SimPEG", theirs))


def bushveld(command: str) -> None:
    """Harmonica refuses stations inside a tesseroid, so its stations are raised above all, and are a sample."""
    folder = PUBLIC / "bushveld"
    keys = (f"input.terrain={folder}/bushveld-topography.nc", f"input.stations={folder}/bushveld-gravity.csv")
    ours = min(by_geokos(command, *keys)[0] for _ in range(TURNS))
    expected = np.genfromtxt(folder / "bushveld.expected.csv", delimiter=",", names=True)
    with h5py.File("out.nc") as file:
        g_z = file["g_z"][()]
    error = np.abs(g_z[expected["row"].astype(int)] - expected["g_z"]).max()
    with h5py.File(folder / "bushveld-topography.nc") as grid:
        east, north = (axis.ravel() for axis in np.meshgrid(grid["longitude"], grid["latitude"]))
        tops, half = RADIUS + grid["bedrock"][()].ravel(), 1 / 120
    tesseroids = np.column_stack(
        [east - half, east + half, north - half, north + half, np.minimum(tops, RADIUS), np.maximum(tops, RADIUS)]
    )
    at = (expected["longitude"], expected["latitude"], np.full(len(expected), tops.max() + 1))
    density = 2670 * np.sign(tops - RADIUS)
    harmonica.tesseroid_gravity(tuple(axis[:1] for axis in at), tesseroids, density, "g_z", parallel=False)
    start = time.perf_counter()
    harmonica.tesseroid_gravity(at, tesseroids, density, "g_z", parallel=False, disable_checks=True)
    theirs = (time.perf_counter() - start) * len(g_z) / len(expected)
    print(f"  {'bushveld':<18} {'geokos':<9} {ours:7.2f} s, within {error:.1e} mGal")
    print(f"  {'bushveld':<18} {'Harmonica':<9} {theirs:7.0f} s, scaled from {len(expected)} stations")
    record("gravity", "Bouguer disturbance, bushveld", ours, ("Harmonica", theirs))


def main() -> None:
    command = str(Path(sys.argv[1]).resolve())
    print("gravity's whole jobs on one core" if PUBLIC.is_dir() else f"{PUBLIC} is missing, so no survey is timed")
    simpeg.utils.get_logger().setLevel("WARNING")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        if PUBLIC.is_dir():
            inversion(command, "laguna_del_maule", "craig_chile.msh", "LdM_grav_obs.grv", "Lpout.mod", 1)
            inversion(command, "raglan", "mesh.msh", "obs.mag", "maginv3d.sus", 27)
            bushveld(command)


if __name__ == "__main__":
    main()
