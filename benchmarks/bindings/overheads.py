"""What the bindings cost: Fortran's chunks against the library's own batch, and whole Python calls on tiny inputs.

Usage: overheads.py FOLDER, which holds the programs geokos and zm_chunks.
"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from chunks import COLUMNS, PROFILES, SOURCE, SURFACE, seconds_in_chunks

import geokos

DATA = Path(__file__).resolve().parents[2] / "tests/data"


def load(path: Path) -> dict[str, Any]:
    with h5py.File(path) as file:
        return {name: values[()] for name, values in file.items()} | dict(file.attrs)


def time_chunks(programs: Path) -> None:
    bench = [str(programs / "geokos"), "bench", "zm", "--backend=serial", "--repeat=5", "--json", f"--input={SOURCE}"]
    own = {"cam6": np.inf, "cam3": np.inf}
    chunked = dict(own)
    for _ in range(2):
        for preset in own:
            report = json.loads(subprocess.check_output([*bench, f"--only=convection, {preset}"]))
            own[preset] = min(own[preset], report["results"][0]["seconds"])
            chunked[preset] = min(chunked[preset], 2 * seconds_in_chunks(programs, preset, 2))
    for preset in own:
        print(
            f"Fortran, {preset}, chunks of 16 on two cores: {1e6 * chunked[preset] / COLUMNS:.2f} us a column; "
            f"the library alone {1e6 * own[preset] / COLUMNS:.2f}: {own[preset] / chunked[preset]:.0%} of its speed"
        )


def time_python() -> None:
    """With no items a call is all overhead, that of the C library included."""
    zm, profiles = load(DATA / "zm/coarse16.in.h5"), load(DATA / "rtm/lbl_mhs.in.h5")
    no_columns = {name: zm[name][:0] for name in PROFILES + SURFACE}
    no_profiles = {name: values[:0] for name, values in profiles.items() if np.ndim(values)}
    mhs = geokos.rtm.Instrument("mhs", backend="serial")
    off, diagonal, rhs = np.full(4, -1.0), np.full(4, 3.0), np.ones(4)
    prism, station = np.array([[0.0, 1, 0, 1, -2, -1]]), (np.zeros(1),) * 3
    operator = geokos.gravity.Operator(prism, station, backend="serial")
    calls: dict[str, Callable[[], object]] = {
        "tdma.solve, 4 rows": lambda: geokos.tdma.solve(off, diagonal, off, rhs, backend="serial"),
        "zm.convect, no columns": lambda: geokos.zm.convect(no_columns, time_step=1800, backend="serial"),
        "Instrument.forward, no profiles": lambda: mhs.forward(no_profiles),
        "Operator.matvec, one prism": lambda: operator.matvec(rhs[:1]),
        "prism_gravity, one prism": lambda: geokos.gravity.prism_gravity(
            station, prism, rhs[:1], "g_z", backend="serial"
        ),
    }
    for name, call in calls.items():
        print(f"Python, {name}: {1e3 * min(timeit.repeat(call, number=1000, repeat=20)):.1f} us for the whole call")


if __name__ == "__main__":
    time_python()
    time_chunks(Path(sys.argv[1]))
