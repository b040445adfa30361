"""A result file, read in the parts that a picture needs."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Refusal(Exception):
    """Why the file cannot be drawn."""


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value if isinstance(value, str) else ""


class ResultFile:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise Refusal("there is no such file")
        try:
            self._file = h5py.File(path, locking=False)
        except OSError:
            raise Refusal("it is not netCDF-4, or is cut short; expected a result of 'geokos run'") from None
        self.name = path.name
        self.scheme = self.attribute("geokos_scheme")
        if not self.scheme:
            raise Refusal("it has no attribute geokos_scheme; expected a result of 'geokos run'")

    def __contains__(self, name: str) -> bool:
        return name in self._file and "not a netCDF variable" not in self.attribute("NAME", name)

    def __getitem__(self, name: str) -> Array:
        return self.read(name, {})

    def names(self) -> list[str]:
        return [name for name in self._file if name in self]

    def attribute(self, name: str, variable: str = "/") -> str:
        return _text(self._file[variable].attrs.get(name))

    def label(self, name: str) -> str:
        units = self.attribute("units", name)
        return name if units in ("", "1") else f"{name} ({units})"

    def sizes(self, name: str) -> dict[str, int]:
        if name not in self:
            raise Refusal(f"it has no {name}; expected that among output.fields")
        variable = self._file[name]
        names = [axis[0].name[1:] if len(axis) else name for axis in variable.dims]
        return dict(zip(names, variable.shape))

    def read(self, name: str, place: dict[str, int | slice]) -> Array:
        """The part at `place`, along those of its dimensions that the variable has."""
        index = tuple(place.get(dimension, slice(None)) for dimension in self.sizes(name))
        return np.asarray(self._file[name][index], np.float64)

    def first_of(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if name in self), None)

    def coordinate(self, dimension: str, size: int) -> Array:
        return self[dimension] if dimension in self else np.arange(size, dtype=np.float64)

    def place_of(self, item: int, what: str) -> dict[str, int | slice]:
        """Items count from 0 in C order, as in the command's messages."""
        sizes = self.sizes("status")
        count = math.prod(sizes.values())
        if not 0 <= item < count:
            raise Refusal(
                f"it has {count} {what}; expected --item from 0 to {count - 1}" if count else f"it has no {what}"
            )
        return dict(zip(sizes, map(int, np.unravel_index(item, tuple(sizes.values()))))) if sizes else {}

    def first_sound(self, sound: Sequence[int] = (0,)) -> int:
        is_sound = np.isin(self["status"], sound)
        return int(is_sound.argmax()) if is_sound.size else 0
