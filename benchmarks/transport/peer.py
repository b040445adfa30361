"""Times geokos's PPM beside the same scheme in numba, on one core and in turns.

The peer has the easiest case: one sweep across contiguous lanes, with its Courant numbers given and no air to move.
Usage: peer.py GEOKOS
"""

import json
import subprocess
import sys
import time

import numba
import numpy as np
from numpy.typing import NDArray
from ratios import record

Array = NDArray[np.float64]
TRACERS, LEVELS, CELLS, LANES = 16, 72, 360, 135  # as many values as C90 has
HALO = 3
TURNS = 3


@numba.njit(inline="always")
def half_slope(before: float, here: float, after: float) -> float:
    sign = np.copysign(1.0, here - before)
    behind, ahead = abs(here - before), max(0.0, sign * (after - here))
    return float(sign * min(behind, ahead, 0.25 * (behind + ahead)))


@numba.njit(inline="always")
def carried(mean: float, near: float, far: float, courant: float) -> float:
    """The mean of what leaves a cell, whose parabola rises by `near` to that face and by `far` from the other."""
    sign = np.copysign(1.0, near)
    near, far = abs(near), max(0.0, sign * far)
    limited = min(2 * far, near)
    return float(mean + sign * (1 - courant) * (limited + courant * (min(2 * near, far) - limited)))


@numba.njit(fastmath=True, error_model="numpy")
def sweep(ratios: Array, courants: Array) -> None:
    """In place, along the last axis but one. The halo's cells keep their values."""
    slopes, faces = np.empty((CELLS, LANES)), np.empty((CELLS, LANES))
    values = np.empty((CELLS, LANES))
    for level in range(LEVELS):
        c = courants[level]
        for tracer in range(TRACERS):
            q = ratios[tracer, level]
            for i in range(1, CELLS - 1):
                for j in range(LANES):
                    slopes[i, j] = half_slope(q[i - 1, j], q[i, j], q[i + 1, j])
            for i in range(1, CELLS - 2):
                for j in range(LANES):
                    faces[i, j] = 0.5 * (q[i, j] + q[i + 1, j]) + (slopes[i, j] - slopes[i + 1, j]) * (1 / 3)
            for i in range(2, CELLS - HALO):
                for j in range(LANES):
                    left, right, before, after = q[i, j], q[i + 1, j], faces[i - 1, j], faces[i + 1, j]
                    mean, back = (left, before) if c[i, j] > 0 else (right, after)
                    values[i, j] = carried(mean, faces[i, j] - mean, mean - back, abs(c[i, j]))
            for i in range(HALO, CELLS - HALO):
                for j in range(LANES):
                    q[i, j] += c[i - 1, j] * (values[i - 1, j] - q[i, j]) - c[i, j] * (values[i, j] - q[i, j])


def hills(shifts: Array) -> Array:
    return np.exp(-(((np.arange(CELLS)[:, None] - CELLS / 2 - shifts) / 20) ** 2))


def main(command: str) -> None:
    shifts = np.linspace(-0.9, 0.9, LANES)
    courants = np.broadcast_to(shifts, (LEVELS, CELLS, LANES)).copy()
    ratios = np.broadcast_to(hills(0 * shifts), (TRACERS, LEVELS, CELLS, LANES)).copy()
    sweep(ratios, courants)
    ours = theirs = np.inf
    for _ in range(TURNS):
        start = time.perf_counter()
        sweep(ratios, courants)
        theirs = min(theirs, (time.perf_counter() - start) / ratios.size)
        words = ["bench", "transport", "--backend=serial", "--repeat=2", "--json", "--only=ppm, 16 tracers"]
        ours = min(ours, 1 / json.loads(subprocess.check_output([command, *words]))["results"][0]["items_per_second"])
    error = np.abs(ratios[-1, -1] - hills((TURNS + 1) * shifts)).max()
    if not error < 2e-3:
        sys.exit(f"the numba PPM moved a hill wrongly, by {error:.1e}")
    print(f"PPM, 16 tracers: {1e9 * ours:.2f} ns an update; in numba {numba.__version__}, {1e9 * theirs:.2f}")
    record("transport", "ppm, 16 tracers", ours, ("numba", theirs))


if __name__ == "__main__":
    main(sys.argv[1])
