"""The solver's verdicts, against exact arithmetic and LAPACK."""

import warnings

import numpy as np
import pytest
from scipy.linalg import lapack

from geokos import ItemsFailedWarning, tdma

SINGULAR, UNCERTAIN = 2, 5
PRECISIONS = pytest.mark.parametrize("real", [np.float64, np.float32])
WAYS = pytest.mark.parametrize("way", ["thomas", "team", "factors"])


def solve(*arrays, real=np.float64, way="thomas", **options):
    *matrix, rhs = (np.atleast_2d(np.asarray(array, real)) for array in arrays)
    status = np.empty(len(rhs), np.int32)
    with warnings.catch_warnings(action="ignore", category=ItemsFailedWarning):
        if way == "factors":
            return tdma.Factors(*matrix, rhs.shape, **options).solve(rhs, status=status), status
        return tdma.solve(*matrix, rhs, method=way, status=status, **options), status


def conserving(family, periodic, count=1500, rows=64, smooth=False):
    """Whole couplings up to 1,024, so that the rows or the columns sum to exactly zero."""
    random = np.random.default_rng(rows)
    exponents = random.uniform(0, 10, (2, count, rows))
    if smooth:  # so that more of them pass the other guards
        exponents = 5 + random.uniform(-0.3, 0.3, (2, count, 1)) + exponents / 50
    lower, upper = -np.round(2**exponents)
    if not periodic:
        lower[:, 0] = upper[:, -1] = 0
    diagonal = -lower - upper if family == "rows" else -np.roll(lower, -1, 1) - np.roll(upper, 1, 1)
    return lower, diagonal, upper, random.normal(size=(count, rows))


@PRECISIONS
@WAYS
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("family", ["rows", "columns"])
def test_no_singular_system_passes(family, periodic, way, real):
    for rows, smooth in [(5, False), (64, False), (64, True), (300, True), (3000, True)]:
        *matrix, rhs = conserving(family, periodic, min(1500, 300_000 // rows), rows, smooth)
        rhs[::2] = 0
        x, status = solve(*matrix, rhs, real=real, way=way, periodic=periodic)
        assert (status == SINGULAR).all() and np.isnan(x).all()


@WAYS
def test_a_singular_block_within_a_system_is_found(way):
    block, regular = conserving("columns", False, rows=30), np.ones((1500, 9))
    matrix = [np.hstack([side * regular, part, side * regular]) for side, part in zip((-1, 3, -1, 1), block)]
    assert (solve(*matrix, way=way)[1] == SINGULAR).all()


@WAYS
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("family", ["rows", "columns"])
def test_a_system_that_only_rounding_keeps_from_singular_is_not_solved(family, periodic, way):
    *matrix, rhs = conserving(family, periodic)
    scales = np.random.default_rng(1).uniform(1, 2, rhs.shape)
    status = solve(*(scales * part for part in matrix), rhs, way=way, periodic=periodic)[1]
    assert (status >= SINGULAR).all() and (status == UNCERTAIN).any()


@WAYS
def test_dorrs_matrix_gets_a_solution_and_a_warning(way):
    rows, theta = 512, 1e-4
    step, place = 1 / (rows + 1), np.arange(1, rows + 1)
    drift = (0.5 - place * step) / step
    lower, upper = -theta / step**2 + np.minimum(drift, 0), -theta / step**2 - np.maximum(drift, 0)
    diagonal = -lower - upper
    lower[0] = upper[-1] = 0
    x, status = solve(lower, diagonal, upper, lower + diagonal + upper, way=way)
    assert status == UNCERTAIN and np.isfinite(x).all()
    with pytest.warns(ItemsFailedWarning, match="no digit of its solution is certain"):
        tdma.solve(lower, diagonal, upper, np.ones(rows))


def channel_modes(wavenumbers, rows=256):
    """The pressure's equation between two walls, on faces at tanh(2 s) / tanh 2."""
    faces = np.tanh(2 * np.linspace(-1, 1, rows + 1)) / np.tanh(2)
    centres = (faces[1:] + faces[:-1]) / 2
    link = np.r_[0, 1 / np.diff(centres), 0]
    lower, upper = link[:-1] / np.diff(faces), link[1:] / np.diff(faces)
    return np.broadcast_arrays(lower, -lower - upper - np.square(wavenumbers)[:, None], upper, 1 + centres)


@WAYS
def test_whatever_lapack_solves_in_single_precision_is_solved(way):
    systems = np.float32(channel_modes(2 ** np.arange(-6, 3, 0.25)))
    x, status = solve(*systems, real=np.float32, way=way)
    useful = 0
    for n, (lower, diagonal, upper, rhs) in enumerate(systems.transpose(1, 0, 2)):
        exact, theirs = (routine(lower[1:], diagonal, upper[:-1], rhs)[3] for routine in (lapack.dgtsv, lapack.sgtsv))
        error, their_error = (np.abs(found - exact).max() / np.abs(exact).max() for found in (x[n], theirs))
        useful += their_error < 1e-2
        assert their_error >= 1e-2 or error < 0.1
        assert status[n] > 1 or error < 0.25
    assert useful > 15 and (status[20:] <= 1).all() and status[0] == UNCERTAIN


def test_the_scales_of_the_unknowns_do_not_matter():
    x, status = solve([0, 1, 1e16, 1], [0, 1e16, 3, 2], [1e16, 1, 1, 0], [1, 3, 5, 3])
    assert status == 1 and x[0] == pytest.approx([1, 1e-16, 1, 1], rel=1e-14, abs=0)


@PRECISIONS
@pytest.mark.parametrize("periodic", [False, True])
def test_well_conditioned_systems_that_need_pivots_are_not_doubted(periodic, real):
    arrays = np.random.default_rng(2).normal(size=(4, 300, 200)).astype(real)
    arrays[0, :100] = arrays[2, :100] = 1  # indefinite Helmholtz equations
    arrays[1, :100] = np.linspace(-1.9, 1.9, 100)[:, None]
    condition = np.empty(300, real)
    status = solve(*arrays, real=real, periodic=periodic, condition=condition)[1]
    is_clear = condition * np.finfo(real).eps < 0.01
    assert is_clear.sum() > 250 and (status[is_clear] <= 1).all()


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 3, 40])
def test_the_condition_number(rows, periodic):
    arrays = np.random.default_rng(rows).normal(size=(4, 200, rows))
    arrays[:3, 0], arrays[1, 1] = 0, np.nan
    found = np.empty(200)
    solve(*arrays, periodic=periodic, condition=found)
    assert found[0] == np.inf and np.isnan(found[1])
    shares, lapacks = [], []
    for (lower, diagonal, upper, _), estimate in zip(arrays.transpose(1, 0, 2)[2:], found[2:]):
        if not periodic:
            lower[0] = upper[-1] = 0
        dense = np.diag(diagonal) + np.roll(np.diag(lower), -1, 1) + np.roll(np.diag(upper), 1, 1)
        shares.append(estimate / np.linalg.cond(dense, 1))
        if rows > 2 and not periodic:
            factors = lapack.dgttrf(lower[1:], diagonal, upper[:-1])[:5]
            lapacks.append(estimate * lapack.dgtcon(*factors, np.linalg.norm(dense, 1))[0])
    assert min(shares) > 0.1 and max(shares) < 1 + 1e-9 and np.median(shares) > 0.999
    assert lapacks == pytest.approx([1] * len(lapacks))
