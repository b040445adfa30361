import subprocess
import sys

import numpy as np
import pytest
from cases import TDMA, TDMA_FILE, assert_bits_of, command
from helpers import MPI_ENVIRONMENT, MPIEXEC

import geokos
from geokos import tdma


class Tensor:
    """An array of some other library."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("backend", ["serial", "openmp"])
@pytest.mark.parametrize("precision, dtype", [("double", np.float64), ("single", np.float32)])
def test_gives_the_commands_bits(backend, precision, dtype):
    status = np.full(6, -1, np.int32)
    arrays = {name: values.astype(dtype) for name, values in TDMA.items()}
    solution = tdma.solve(**arrays, periodic=True, status=status, backend=backend)
    assert solution.dtype == dtype
    assert_bits_of(
        {"solution": solution, "status": status}, command("tdma", TDMA_FILE, f"architecture.precision={precision}")
    )


def test_factors_axes_and_solving_in_place():
    rhs = np.random.default_rng(0).normal(size=(4, 9, 3))
    dense = 3 * np.eye(9) - np.eye(9, k=1) - np.eye(9, k=-1)
    expected = np.linalg.solve(dense, rhs)
    assert tdma.Factors(-1, [3] * 9, -1, rhs.shape, axis=1).solve(rhs) == pytest.approx(expected)
    assert tdma.solve(-1, 3, -1, rhs[::-1, ::-1], axis=1)[::-1, ::-1] == pytest.approx(expected)
    assert tdma.solve(-1, 3, -1, rhs, axis=1, out=rhs) is rhs and rhs == pytest.approx(expected)


def test_dlpack_arrays_are_read_and_written_in_place():
    rhs, out = np.array([[1.0, 0, 1]] * 2), np.zeros((3, 2))
    tdma.solve(-1, Tensor(np.full(3, 2)), -1, Tensor(rhs), out=Tensor(out.T))
    assert out == pytest.approx(1)


@pytest.mark.parametrize(
    "rhs",
    [
        [1, 0, 1],
        np.array([1, 0, 1], ">f8"),
        np.array([True, False, True]),
        np.frombuffer(b"\0" + np.array([1.0, 0, 1]).tobytes(), offset=1),
    ],
)
def test_other_inputs_are_copied(rhs):
    assert tdma.solve(np.int8(-1), np.array(2), -1, rhs) == pytest.approx([1, 1, 1])


def test_failures():
    with pytest.warns(geokos.ItemsFailedWarning, match="1 of 2 systems failed; system 1 is singular"):
        found = tdma.solve(0, [[2], [0]], 0, np.ones((2, 3)))
    assert (found[0] == 0.5).all() and np.isnan(found[1]).all()
    with pytest.raises(geokos.InputError, match="diagonal"):
        tdma.solve(0, np.ones(4), 0, np.ones(3))
    with pytest.raises(geokos.InputError, match="the output status is of type ndarray with int64"):
        tdma.solve(0, 1, 0, np.ones((2, 3)), status=np.zeros(2, np.int64))
    rows = np.ones((4, 3))
    with pytest.raises(geokos.InputError, match="solution overlaps rhs"):
        tdma.solve(0, 1, 0, rows[:-1], out=rows[1:])
    diagonal = np.ones(3)
    with pytest.raises(geokos.InputError, match="starts where diagonal does"):
        tdma.solve(0, diagonal, 0, np.ones(3), out=diagonal)


RANKS = """
import os, numpy as np, pytest
from mpi4py import MPI
import geokos
world = MPI.COMM_WORLD
truth = np.random.default_rng(0).normal(size=(5, 20))
rhs = 3 * truth - np.roll(truth, 1, 1) - np.roll(truth, -1, 1)
own = np.array_split(np.arange(20), world.size)[world.rank]
told = None if world.rank == 1 else "rank 1: (Input|Type|Value)Error"
with geokos.tdma.Distributed(world, (5, len(own)), periodic=True, backend="serial") as plan:
    with pytest.raises(geokos.InputError, match="rank 1"):
        plan.solve(-1, 3, -1, rhs[: 4 if world.rank == 1 else 5, own])
    for fault in ({"out": "text"}, {"status": [0]}, {"shift": object()}):
        with pytest.raises((geokos.InputError, TypeError), match=told):
            plan.solve(-1, 3, -1, rhs[:, own], **(fault if world.rank == 1 else {}))
    assert plan.solve(-1, 3, -1, rhs[:, own]) == pytest.approx(truth[:, own])
for fault in ({"matrix": (1, 2)}, {"shift": object()}, {"backend": "abacus"}):
    with pytest.raises((geokos.InputError, TypeError, ValueError), match=told):
        geokos.tdma.Distributed(world, (5, len(own)), **{"backend": "serial"} | (fault if world.rank == 1 else {}))
with pytest.raises(geokos.InputError, match=r"matrix is \\(1, 2\\); expected"):
    geokos.tdma.Distributed(world, (5, len(own)), matrix=(1, 2), backend="serial")
with geokos.tdma.Distributed(world, (5, len(own)), matrix=(-1, 3, -1), backend="serial") as plan:
    with pytest.raises(geokos.InputError, match="expected solve_factored"):
        plan.solve(-1, 3, -1, rhs[:, own])
for backend in ("auto", "openmp"):
    has_own_thread = backend == "openmp" or "GEOKOS_REQUIRE_GPU" in os.environ
    if has_own_thread and MPI.Query_thread() < MPI.THREAD_SERIALIZED:
        with pytest.raises(geokos.InputError, match="not the thread that started MPI"):
            geokos.tdma.Distributed(world, (5, len(own)), backend=backend)
        continue
    with geokos.tdma.Distributed(world, (5, len(own)), periodic=True, backend=backend) as plan:
        assert plan.solve(-1, 3, -1, rhs[:, own]) == pytest.approx(truth[:, own])
"""


@pytest.mark.skipif(not MPIEXEC, reason="built without MPI")
@pytest.mark.parametrize("level", ["single", "funneled", "serialized"])
def test_distributed_ranks_agree_on_a_failure_and_then_solve(monkeypatch, level):
    monkeypatch.setenv("MPI4PY_RC_THREAD_LEVEL", level)
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    subprocess.run([MPIEXEC, "-n", "3", sys.executable, "-m", "mpi4py", "-c", RANKS], check=True, timeout=120)
