"""Arrays as the outside projects' programs read and write them: raw, in Fortran's order, in the working folder."""

from pathlib import Path

import numpy as np


def write(arrays):
    for name, values in arrays.items():
        values.T.tofile(f"{name}.in")


def read(expected, integers=False):
    """All arrays that a program wrote and that the command has too."""
    found = {}
    for name in expected.keys() & {path.stem for path in Path().glob("*.out")}:
        is_integer = integers and expected[name].dtype.kind == "i"
        values = np.fromfile(f"{name}.out", np.int32 if is_integer else np.float64)
        found[name] = values.reshape(expected[name].shape, order="F")
    return found


def c_inputs(arrays):
    write(arrays)
    return [word for name, values in arrays.items() for word in ("in", name, values.ndim, *values.shape)]


def c_outputs(*names):
    return [word for name in names for word in ("out", name)]
