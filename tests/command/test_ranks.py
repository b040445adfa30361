"""Ranks have one job, share their node, and fail together."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import COMMAND, MPI_ENVIRONMENT, MPIEXEC, assert_same_bits, geokos, load, save, settings, start
from soak import soak

pytestmark = pytest.mark.skipif(not MPIEXEC, reason="built without MPI")
QUICK_TO_END = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


@pytest.fixture(autouse=True)
def quick_to_end(monkeypatch):
    for name, value in QUICK_TO_END.items():
        monkeypatch.setenv(name, value)


def member(n, systems=2, folder="."):
    save(f"{folder}/member{n}.h5", {"lower": [0.0], "diagonal": [1.0], "upper": [0.0], "rhs": [[1.0 + n]] * systems})
    Path(folder, f"member{n}.toml").write_text(f"scheme='tdma'\ninput.file='member{n}.h5'\noutput.file='member{n}.nc'")
    return [COMMAND, "run", f"member{n}.toml"]


def launch(first, second, code=0):
    return start(MPIEXEC, "-n", 1, *first, ":", "-n", 1, *second, code=code)


def test_an_ensemble_is_refused_unless_each_rank_is_to_run_alone():
    for other, difference in [(member(1, 5), "input.file is"), ([*member(0), "--repeat", 2], "--repeat is 2")]:
        said = launch(member(0), other, code=2).stderr
        assert said.count("geokos: ") == 1 and difference in said and "--no-mpi" in said
    assert not list(Path().glob("*.nc"))
    launch([*member(0), "--no-mpi"], [*member(1), "--no-mpi"])
    assert [load(f"member{n}.nc")["solution"].ravel().tolist() for n in (0, 1)] == [[1, 1], [2, 2]]


def test_ranks_may_differ_in_how_they_run():
    launch([*member(0), "--backend", "serial"], [*member(0), "--threads", 2, "--set", "architecture.batch=1"])
    assert load("member0.nc")["solution"].ravel().tolist() == [1, 1]


def test_only_run_starts_mpi():
    script = f"{COMMAND} init zm > z.toml && {COMMAND} check z.toml $0 && {COMMAND} run z.toml $0"
    assert "wrote" in start(MPIEXEC, "-n", 1, "sh", "-c", script, "--set=input.latitudes=2").stdout
    assert launch([COMMAND, "--version"], ["true"]).stdout.startswith("geokos ")


@pytest.mark.parametrize("variables", [{"PMI_SIZE": "2", "PMI_RANK": "1"}, {"SLURM_STEP_NUM_TASKS": "2"}])
def test_a_launcher_that_mpi_did_not_join_is_refused(variables):
    said = geokos(*member(0)[1:], code=2, environment=variables).stderr
    assert "started 2 processes" in said and "joined 1" in said and not Path("member0.nc").exists()
    geokos(*member(0)[1:], "--no-mpi", environment=variables)


def test_each_core_is_shared_among_the_ranks_that_may_use_it(monkeypatch):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("this machine has one core")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    both = ["taskset", "-c", ",".join(map(str, cores)), "env", f"LD_PRELOAD={COMMAND.parent / 'faults.so'}"]
    words = [*both, "GEOKOS_FAULT=half_node", *member(0), "--backend", "openmp", "--json"]
    threads = [json.loads(start(MPIEXEC, "--bind-to", "none", "-n", n, *words).stdout)["threads"] for n in (1, 2)]
    assert threads == [2, 1]


@pytest.mark.parametrize("scheme", ["tdma", "rtm"])
def test_a_limit_on_the_files_size_ends_all_ranks_with_one_message(scheme):
    keys = (
        ("input.case=diffusion",)
        if scheme == "tdma"
        else ("input.case=atmospheres", "rtm.instrument=atms", "output.fields=all")
    )
    Path("out.nc").write_text("old")
    said = geokos(
        "run",
        *settings(*keys, "output.file=out.nc", scheme=scheme),
        ranks=2,
        code=4,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000_000, 30_000_000)),
    ).stderr
    assert said.count("geokos: ") == 1 and "out.nc: writing failed" in said and "Segmentation" not in said
    assert Path("out.nc").read_text() == "old" and not list(Path().glob(".geokos-*"))


def test_the_other_ranks_remove_the_file_of_a_first_rank_that_is_killed():
    words = [COMMAND, "run", *settings("input.case=diffusion", "output.file=out.nc", scheme="tdma")]
    killed = ["env", f"LD_PRELOAD={COMMAND.parent / 'faults.so'}", "GEOKOS_FAULT=kill", "GEOKOS_FAULT_BYTES=3000000"]
    patient = os.environ | MPI_ENVIRONMENT | {"OMPI_MCA_odls_base_sigkill_timeout": "1"}
    subprocess.run(
        [MPIEXEC, "-n", "1", *killed, *words, ":", "-n", "1", *words], env=patient, capture_output=True, timeout=60
    )
    assert [path.name for path in Path().iterdir()] == ["tdma.toml"]


def test_ranks_write_records_in_several_chunks():
    """Rows longer than a chunk, which ranks and batches cut at other places."""
    rhs = xr.DataArray(np.ones((2, 400_001, 3)), {"time": [0, 1]}, ("time", "cell", "row")).cumsum("cell")
    matrix = {name: ("row", [value] * 3) for name, value in (("lower", -1.0), ("diagonal", 3.0), ("upper", -1.0))}
    xr.Dataset({"rhs": rhs, **matrix}).to_netcdf("in.nc", unlimited_dims=["time"])
    found = []
    for ranks in (None, 3):
        geokos("run", *settings("input.file=in.nc", "output.file=out.nc", scheme="tdma"), ranks=ranks)
        found.append(load("out.nc"))
    assert_same_bits(*found)


def test_a_short_soak():
    tally = soak(25, seed=1)
    assert any("code 4" in outcome for outcome in tally) and tally["(damaged checkpoints)"]
