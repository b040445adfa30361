"""Runs zm_chunks, a Fortran host that calls ZM for chunks of 16 columns on two threads."""

import os
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np

SOURCE = Path(__file__).resolve().parents[1] / "tests/data/zm/global51.in.h5"
COLUMNS = 65_536
PROFILES = ("temperature", "specific_humidity", "pressure", "interface_pressure", "height", "interface_height")
SURFACE = ("surface_geopotential", "boundary_layer_height", "temperature_perturbation", "land_fraction")


def seconds_in_chunks(programs: Path, preset: str, cores: int) -> float:
    """For all of COLUMNS, on one core or two."""
    with h5py.File(SOURCE) as case, tempfile.NamedTemporaryFile() as file:
        columns, levels = case["temperature"].shape
        packed = np.zeros((7, levels + 1, columns))
        planes = [*(case[name][()].T for name in PROFILES), np.array([case[name] for name in SURFACE])]
        for plane, values in zip(packed, planes):
            plane[: len(values)] = values
        packed.tofile(file.name)
        words = [programs / "zm_chunks", file.name, columns, levels, int(case.attrs["top_active_level"]), preset]
        threads = {"OMP_PROC_BIND": "spread"}
        if cores == 1:  # the two threads then take turns, and must not spin
            words = ["taskset", "-c", min(os.sched_getaffinity(0)), *words]
            threads = {"OMP_WAIT_POLICY": "passive"}
        return float(subprocess.check_output(list(map(str, words)), env=os.environ | threads))
