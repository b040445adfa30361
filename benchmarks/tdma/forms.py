"""Times the solver's other forms on one core, each beside what a user would do without it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from ratios import record
from scipy.linalg import lapack

from geokos import tdma

ROWS = 64
# LAPACK gets this many systems a call, as one band: few enough for its caches, and enough to hide Python's overhead.
SYSTEMS_A_CALL = 16
rng = np.random.default_rng(0)


def compare(
    case: str, unknowns: int, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any], note: str = ""
) -> None:
    """The arrays are far larger than the caches. A rival that returns a number has timed itself."""
    best = [np.inf, np.inf]
    for _ in range(5):
        for n, work in enumerate((ours, theirs)):
            start = time.perf_counter()
            own = work()
            best[n] = min(best[n], (own if isinstance(own, float) else time.perf_counter() - start) / unknowns)
    print(f"  {case:<36} {1e9 * best[0]:7.2f}   {peer} {1e9 * best[1]:.2f}{note}", flush=True)
    record("tdma", case, best[0], (peer, best[1]))


def complex_sides(name: str, order: Any, systems: int = 65_536) -> None:
    lower, diagonal, upper, real, imaginary, out = (
        np.array(rng.random((systems, ROWS)), order=order) for _ in range(6)
    )
    diagonal += 3
    rhs = np.array(real + 1j * imaginary, order=order)
    solution = np.ones_like(rhs)
    solve = partial(tdma.solve, lower, diagonal, upper, backend="serial")
    compare(
        f"complex sides, {name}",
        rhs.size,
        lambda: solve(rhs, out=solution),
        "two real solves",
        lambda: [solve(part, out=out) for part in (real, imaginary)],
    )
    shift, shared = diagonal[:, 0].copy(), rng.random(ROWS)
    solve = partial(tdma.solve, shared, upper=shared, rhs=real, out=out, backend="serial")
    compare(f"shifts, {name}", rhs.size, lambda: solve(shared, shift=shift), "whole diagonals", lambda: solve(diagonal))


def pivoted_factors(systems: int = 4096) -> None:
    lower, diagonal, upper, rhs, out = rng.normal(size=(5, systems, ROWS))
    factors = tdma.Factors(lower, diagonal, upper, rhs.shape, backend="serial")
    compare(
        "factors of pivoted matrices",
        rhs.size,
        lambda: factors.solve(rhs, out=out),
        "no factors",
        lambda: tdma.solve(lower, diagonal, upper, rhs, out=out, backend="serial"),
    )


def backward_error(bands: Any, x: Any, rhs: Any) -> float:
    """The largest of the first systems', in the maximum norm."""
    bands, x, rhs = (
        array.astype(np.result_type(array, np.longdouble)) for array in (bands[:, :256], x[:256], rhs[:256])
    )
    product = sum(np.einsum("srij,srj->sri", band, np.roll(x, len(bands) // 2 - k, 1)) for k, band in enumerate(bands))
    scale = np.abs(bands).sum((0, 4)).max((1, 2)) * np.abs(x).max((1, 2)) + np.abs(rhs).max((1, 2))
    return float((np.abs(product - rhs).max((1, 2)) / scale).max())


def wider(name: str, reach: int, size: int, factor: complex = 1) -> None:
    systems = 32_768 // size**2 // SYSTEMS_A_CALL * SYSTEMS_A_CALL
    bands = factor * rng.uniform(-1, 1, (2 * reach + 1, systems, ROWS, size, size))
    bands[reach] += (2 * reach + 1) * size * np.eye(size)
    for k in range(1, reach + 1):
        bands[reach - k, :, :k] = bands[reach + k, :, -k:] = 0
    rhs = factor * rng.random((systems, ROWS, size))
    ours, theirs = np.ones_like(rhs), np.ones_like(rhs)
    side = (reach + 1) * size - 1
    stored = np.zeros((systems * ROWS, size, 3 * side + 1), rhs.dtype)
    for k, i, j in np.ndindex(2 * reach + 1, size, size):
        stored[:, j, 2 * side + i - j - (k - reach) * size] = np.roll(bands[k, :, :, i, j].ravel(), k - reach)
    is_tridiagonal = side == 1
    routine: Any = lapack.get_lapack_funcs("gtsv" if is_tridiagonal else "gbsv", [rhs])

    def by_lapack() -> float:
        calls = systems // SYSTEMS_A_CALL
        matrices = (
            bands.reshape(3, calls, -1).swapaxes(0, 1).copy()
            if is_tridiagonal
            else stored.reshape(calls, -1, 3 * side + 1).copy()
        )
        theirs[...] = rhs
        start = time.perf_counter()
        for matrix, x in zip(matrices, theirs.reshape(calls, -1), strict=True):
            if is_tridiagonal:
                routine(matrix[0, 1:], matrix[1], matrix[2, :-1], x, True, True, True, True)
            else:
                routine(side, side, matrix.T, x, True, True)
        return time.perf_counter() - start

    def by_geokos() -> None:
        if size > 1:
            tdma.solve_blocks(bands[0], bands[1], bands[2], rhs, out=ours, backend="serial")
        else:
            solve: Any = tdma.solve if is_tridiagonal else tdma.solve_pentadiagonal
            solve(*bands[..., 0, 0], rhs[..., 0], out=ours[..., 0], backend="serial")

    by_geokos()
    by_lapack()
    errors = f"; backward errors {backward_error(bands, ours, rhs):.1e} and {backward_error(bands, theirs, rhs):.1e}"
    compare(name, rhs.size, by_geokos, routine.typecode + ("gtsv" if is_tridiagonal else "gbsv"), by_lapack, errors)


if __name__ == "__main__":
    print(f"tdma from Python, systems of {ROWS} rows; best of 5, ns for each unknown")
    complex_sides("contiguous", "C")
    complex_sides("interleaved", "F")
    pivoted_factors()
    wider("complex coefficients", 1, 1, 0.8 + 0.6j)
    wider("pentadiagonal", 2, 1)
    for block in range(2, 6):
        wider(f"blocks of {block}", 1, block)
