"""A made-up ODPS file of IASI's size: the time to load it, the cost of each product, and the memory of whole runs.

Usage: hyperspectral.py GEOKOS
"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from odps_file import IASI_CHANNELS, write_odps
from ratios import record
from whole_runs import Runner

import geokos.rtm

PROFILES = 32


def products(path: Path) -> None:
    seconds = timeit.repeat(lambda: geokos.rtm.Instrument(coefficients=path, backend="serial"), number=1, repeat=3)
    print(f"ODPS with {IASI_CHANNELS} channels: {path.stat().st_size / 1e6:.0f} MB load in {min(seconds):.2f} s")
    instrument = geokos.rtm.Instrument(coefficients=path, backend="serial")
    pressure = np.tile(np.linspace(1, 1e5**0.28, 100) ** (1 / 0.28), (PROFILES, 1))
    air = {
        "temperature": np.maximum(220, 288 * (pressure / 1e5) ** 0.19),
        "specific_humidity": 3e-6 + 8e-3 * (pressure / 1e5) ** 3.5,
        "ozone": 1e-7 + 1e-5 * np.exp(-((np.log(pressure / 700) / 2.2) ** 2)),
    }
    surface = {"surface_pressure": 101_000, "skin_temperature": 289, "emissivity": 0.97, "zenith_angle": 0.3}
    profiles = {"pressure": pressure, "surface_altitude": 0, "latitude": 0, **air, **surface}
    weights = np.ones((PROFILES, IASI_CHANNELS))
    work = {
        "forward": lambda: instrument.forward(profiles),
        "tangent linear": lambda: instrument.tangent_linear(profiles, air),
        "adjoint": lambda: instrument.adjoint(profiles, weights, list(air)),
    }
    turns = [[timeit.timeit(each, number=1) for each in work.values()] for _ in range(5)]
    times = dict(zip(work, np.min(turns, axis=0) / PROFILES))
    for name, each in times.items():
        print(f"  {name:<15} {1e3 * each:6.2f} ms for a profile")
        if name != "forward":
            record("rtm", f"ODPS of IASI's size, {name}", each, limit=("forward", times["forward"]))


def memory(runner: Runner, path: Path) -> None:
    for count in (1000, 4000):
        report = runner.run("rtm", "input.case=atmospheres", f"input.profiles={count}", f"rtm.coefficients={path}")
        print(f"  a run of {count} profiles takes {report['peak_memory_bytes'] / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        coefficients = write_odps(Path(scratch))
        memory(Runner(sys.argv[1], Path(scratch)), coefficients)
        products(coefficients)
