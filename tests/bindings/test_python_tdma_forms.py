"""Complex, shifted, pinned and wider systems, against LAPACK and dense solves."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import MPI_ENVIRONMENT, MPIEXEC
from scipy.linalg import lapack

import geokos
from geokos import tdma


def draw(rng, shape, dtype=np.float64):
    values = rng.normal(size=shape)
    return (values + 1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def dense(bands, periodic=False):
    """From (band, row, equation, unknown)."""
    count, rows, size, _ = bands.shape
    matrix = np.zeros((rows, size, rows, size), np.result_type(bands, np.float64))
    for k, i in np.ndindex(count, rows):
        if 0 <= (j := i + k - count // 2) < rows or periodic:
            matrix[i, :, j % rows] += bands[k, i]
    return matrix.reshape(rows * size, -1)


def backward_error(matrix, x, rhs):
    wide = np.result_type(matrix, x, np.longdouble)
    residual = np.abs(matrix.astype(wide) @ x.ravel().astype(wide) - rhs.ravel()).max()
    return residual / (np.abs(matrix).sum(1).max() * np.abs(x).max() + np.abs(rhs).max())


def by_gbsv(matrix, rhs, side):
    stored = np.zeros((3 * side + 1, len(matrix)), rhs.dtype)
    rows, columns = np.nonzero(matrix)
    stored[2 * side + rows - columns, columns] = matrix[rows, columns]
    return lapack.get_lapack_funcs("gbsv", [rhs])(side, side, stored, rhs.ravel())[2]


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("axis", range(4))
def test_complex_sides_on_four_axes_have_the_bits_of_real_solves(dtype, periodic, axis):
    rng = np.random.default_rng(axis)
    rhs = draw(rng, (3, 10, 9, 17), dtype)
    bands = draw(rng, (3, 1, 10, 9, 17), rhs.real.dtype)
    bands[1] += 4 * (rng.random((1, 10, 9, 17)) < 0.98)
    options = {"axis": axis, "periodic": periodic}
    found = tdma.solve(*bands, rhs, **options)
    assert found.dtype == dtype
    assert np.array_equal(found, tdma.solve(*bands, rhs.real, **options) + 1j * tdma.solve(*bands, rhs.imag, **options))
    assert np.array_equal(found, tdma.Factors(*bands, rhs.shape, **options).solve(rhs))
    lines = np.moveaxis(np.broadcast_to(bands, (3, *rhs.shape)), axis + 1, -1)[:, -1, -1, -1]
    x, given = (np.moveaxis(array, axis, -1)[-1, -1, -1] for array in (found, rhs))
    assert backward_error(dense(lines[..., None, None], periodic), x, given) < 4 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("rows", [1, 2, 3, 20])
def test_lapacks_bands(dtype, rows):
    rng = np.random.default_rng(rows)
    lower, upper = draw(rng, (2, 9, rows - 1), dtype)
    diagonal, rhs = draw(rng, (2, 9, rows), dtype)
    gtsv = lapack.get_lapack_funcs("gtsv", [rhs])
    expected = rhs / diagonal if rows == 1 else np.array([gtsv(*one)[3] for one in zip(lower, diagonal, upper, rhs)])
    assert tdma.solve(lower, diagonal, upper, rhs) == pytest.approx(expected, rel=1e-10)
    assert pytest.approx(expected, rel=1e-10) == tdma.solve(lower.T, diagonal.T, upper.T, rhs.T, axis=0).T
    if dtype is np.float64:
        assert tdma.Factors(lower, diagonal, upper, rhs.shape).solve(rhs) == pytest.approx(expected, rel=1e-10)
    if rows > 2:
        with pytest.raises(geokos.InputError, match="lower has extents"):
            tdma.solve(lower, diagonal, upper, rhs, periodic=True)


def test_fewer_axes_follow_numpy_unless_they_fit_the_first():
    rng = np.random.default_rng(0)
    rhs, diagonal = draw(rng, (3, 5, 8)), 3 + rng.random((5, 8))
    assert np.array_equal(tdma.solve(1, diagonal, 1, rhs), tdma.solve(1, diagonal[None], 1, rhs))
    cube, square = rhs[:, :3, :3], diagonal[:3, :3]
    with pytest.warns(UserWarning, match="where NumPy would take the last"):
        assert np.array_equal(tdma.solve(1, square, 1, cube), tdma.solve(1, square[..., None], 1, cube))


@pytest.mark.parametrize("method", ["thomas", "team"])
def test_a_shift_is_added_to_the_diagonal(method):
    rng = np.random.default_rng(0)
    rhs, diagonal, shift = draw(rng, (4, 11, 30)), draw(rng, 30), 4 * rng.random((4, 11))
    conditions = np.empty((2, 4, 11))
    for given in (shift, shift[:, :1], 0.5):
        whole = diagonal + np.broadcast_to(given, (4, 11))[..., None]
        found = tdma.solve(1, diagonal, 1, rhs, shift=given, method=method, condition=conditions[0])
        assert np.array_equal(found, tdma.solve(1, whole, 1, rhs, method=method, condition=conditions[1]))
        assert np.array_equal(*conditions)
    with pytest.raises(geokos.InputError, match=r"shift has extents \(4\)"):
        tdma.solve(1, diagonal, 1, rhs, shift=shift[:, 0])


@pytest.mark.parametrize("periodic", [False, True])
def test_only_a_matrix_that_lacks_its_last_pivot_is_pinned(periodic):
    rng = np.random.default_rng(0)
    faces = np.tile(0.1 + rng.random(13), (3, 1))
    faces[:, 0] = faces[:, -1] = periodic
    faces[2, [3, 7]] = 0  # so it falls into pieces, each with a constant of its own
    lower, upper = faces[:, :-1], faces[:, 1:]
    diagonal = -(lower + upper) - [[0], [1], [0]]
    rhs, status, residual = draw(rng, (3, 12)), np.empty(3, np.int32), np.empty(3)
    factors = pickle.loads(
        pickle.dumps(tdma.Factors(lower, diagonal, upper, rhs.shape, periodic=periodic, singular="pin"))
    )
    with pytest.warns(geokos.ItemsFailedWarning, match="1 of 3 systems failed; system 2"):
        found = tdma.solve(
            lower, diagonal, upper, rhs, periodic=periodic, singular="pin", status=status, residual=residual
        )
        assert np.array_equal(factors.solve(rhs), found, equal_nan=True)
    assert status[:2].tolist() == [4, 0] and found[0, -1] == 0
    matrix = dense(np.array([lower[0], diagonal[0], upper[0]])[..., None, None], periodic)
    assert found[0, :-1] == pytest.approx(np.linalg.solve(matrix[:-1, :-1], rhs[0, :-1]))
    assert residual == pytest.approx([rhs[0].sum(), 0, 0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.complex128])
@pytest.mark.parametrize("dominance", [0, 1, 3])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_wider_bands_are_as_accurate_as_lapack(dtype, dominance, size):
    rng = np.random.default_rng(size)
    bands, rhs = draw(rng, (5 if size == 1 else 3, 50, 24, size, size), dtype), draw(rng, (50, 24, size), dtype)
    bands[len(bands) // 2] += dominance * (size + 2) * np.eye(size)
    found = tdma.solve_pentadiagonal(*bands[..., 0, 0], rhs[..., 0]) if size == 1 else tdma.solve_blocks(*bands, rhs)
    assert found.dtype == dtype
    matrices = [dense(bands[:, n]) for n in range(50)]
    theirs = [by_gbsv(matrix, given, max(2, 2 * size - 1)) for matrix, given in zip(matrices, rhs)]
    assert max(map(backward_error, matrices, found, rhs)) < 4 * max(map(backward_error, matrices, theirs, rhs))


def test_a_periodic_compact_scheme_differentiates_without_pivoting():
    """The tenth-order scheme of Lele (J. Comput. Phys. 103, 16), which is not dominant."""
    step = 2 * np.pi / 64
    wave = np.exp(1j * np.outer([1, 2], step * np.arange(64)))
    rhs = sum(
        weight * (np.roll(wave, -k, 1) - np.roll(wave, k, 1)) / (2 * k * step)
        for k, weight in ((1, 17 / 12), (2, 101 / 150), (3, 1 / 100))
    )
    status = np.empty(2, np.int32)
    for part in (np.real, np.asarray):
        found = tdma.solve_pentadiagonal(0.05, 0.5, 1, 0.5, 0.05, part(rhs), periodic=True, status=status)
        assert found == pytest.approx(part(1j * np.c_[[1, 2]] * wave), abs=1e-11) and not status.any()


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_no_singular_pentadiagonal_system_passes(periodic, transposed):
    rng = np.random.default_rng(0)
    bands = -(2.0 ** rng.integers(0, 11, (5, 500, 40)))
    if not periodic:
        bands[0, :, :2] = bands[1, :, :1] = bands[3, :, -1:] = bands[4, :, -2:] = 0
    bands[2] -= sum(np.roll(band, (k - 2) * transposed, 1) for k, band in enumerate(bands))
    status = np.empty(500, np.int32)
    with pytest.warns(geokos.ItemsFailedWarning):
        tdma.solve_pentadiagonal(*bands, draw(rng, (500, 40)), periodic=periodic, status=status)
    assert set(status) <= {2, 5}


def test_blocks_may_be_shared_and_shifted():
    rng = np.random.default_rng(0)
    bands, rhs, shift = draw(rng, (3, 7, 3, 3)), draw(rng, (2, 7, 3)), np.array([9, 5j])
    expected = [np.linalg.solve(dense(bands, True) + one * np.eye(21), given.ravel()) for one, given in zip(shift, rhs)]
    assert tdma.solve_blocks(*bands, rhs, shift=shift, periodic=True).reshape(2, -1) == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: tdma.solve(0, 1, 0, np.ones((1,) * 5)), "rhs has 5 axes; expected at most 4"),
        (lambda: tdma.solve(np.ones(4), 4, 1, np.ones((5, 4)), axis=0), "fits in two ways"),
        (lambda: tdma.solve(np.ones((4, 4)), 4, 1, np.ones((5, 4, 4)), axis=0), "fits in two ways"),
        (lambda: tdma.solve(np.ones((4, 4)), np.ones((4, 5)), 1, np.ones((4, 4, 5)).tolist()), "fits in two ways"),
        (lambda: tdma.solve(0, 1, 0, np.ones((3, 4, 6)), shift=np.ones(12)), r"one per system: \(3, 4\)"),
        (lambda: tdma.solve(0, 1, 0, [1j], method="team"), "expected thomas for complex"),
        (lambda: tdma.solve(0, 1j, 0, [1], singular="pin"), "expected a real tridiagonal one"),
        (lambda: tdma.solve(0, 1, 0, [1j], out=np.zeros(1)), "expected an array of complex128"),
        (lambda: tdma.solve(0, 1, 0, [1], singular="ignore"), "singular"),
        (lambda: tdma.Factors(0, np.array([1j]), 0, [1]), "expected real numbers"),
        (lambda: tdma.solve_blocks(*np.ones((3, 4, 2, 2)), np.ones((4, 3))), "with blocks of 2 x 2"),
        (lambda: tdma.solve_blocks(*np.ones((3, 4, 6, 6)), np.ones((4, 6))), "expected 1 to 5"),
        (lambda: tdma.solve_pentadiagonal(np.ones(3), 0, 1, 0, 0, np.ones(4)), "second_lower has extents"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(geokos.InputError, match=message):
        attempt()


RANKS = """
import numpy as np, pytest
from mpi4py import MPI
from geokos import InputError, tdma
world = MPI.COMM_WORLD
truth = np.random.default_rng(0).normal(size=(5, 20, 2)) @ [1, 1j]
truth[0] -= truth[0, -1]
shift, status = np.arange(5.0), np.empty(5, np.int32)
own = np.split(np.arange(20), [0, 19])[world.rank]
rhs = ((2 + shift[:, None]) * truth - np.roll(truth, 1, 1) - np.roll(truth, -1, 1))[:, own]
options = dict(periodic=True, singular="pin", backend="serial")
with tdma.Distributed(world, rhs.shape, **options) as plan:
    with pytest.raises(InputError):
        plan.solve(-1, [[2], [2, 2]] if world.rank == 1 else 2, -1, rhs)
    found = plan.solve(-1, 2, -1, rhs, shift=shift, status=status)
assert found == pytest.approx(truth[:, own], abs=1e-12) and status.tolist() == [4, 0, 0, 0, 0]
with tdma.Distributed(world, rhs.shape, matrix=(-1, 2, -1), shift=shift, **options) as plan:
    assert np.array_equal(plan.solve_factored(rhs), found)
rows = (4, 3, 3)[world.rank]
with tdma.Distributed(world, (4, 4, rows), backend="serial") as plan, pytest.raises(InputError, match="last axes"):
    plan.solve(0, np.ones((4, rows)), 0, np.ones((4, 4, rows)).tolist())
"""


@pytest.mark.skipif(not MPIEXEC, reason="built without MPI")
def test_ranks_keep_factors(monkeypatch):
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    subprocess.run([MPIEXEC, "-n", "3", sys.executable, "-m", "mpi4py", "-c", RANKS], check=True, timeout=120)
