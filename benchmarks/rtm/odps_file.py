"""Writes made-up coefficients in CRTM's binary form: ODPS of group 1, by default of IASI's size.

The optical depths span those of a real spectrum, but describe no instrument.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

IASI_CHANNELS = 8461
INFRARED = 2
# For each component: its predictors, the one that is the slant amount, and the share of the channels that have it.
COMPONENTS = (
    (7, 0, 1.0),
    (18, 0, 0.9),
    (7, 0, 1.0),
    (11, 0, 0.7),
    (11, 5, 0.8),
    (14, 4, 0.5),
    (10, 0, 0.2),
    (11, 3, 0.5),
)
WATER_LINES = 1


def integers(*values: ArrayLike) -> bytes:
    return b"".join(np.asarray(value, ">i4").tobytes() for value in values)


def doubles(*values: ArrayLike) -> bytes:
    return b"".join(np.asarray(value, ">f8").tobytes() for value in values)


def write_records(path: Path, *records: bytes) -> None:
    with path.open("wb") as file:
        for record in (integers(123456789), *records):
            file.writelines((integers(len(record)), record, integers(len(record))))


def write_spectrum(path: Path, name: bytes, channels: int) -> None:
    wavenumber = np.linspace(645, 2760, channels)
    zeros, ones = np.zeros(channels), np.ones(channels)
    planck = (1.191042722543248e-5 * wavenumber**3, 1.4387752460651961 * wavenumber)
    facts = integers(np.arange(1, channels + 1), ones, zeros)
    facts += doubles(29.9792458 * wavenumber, wavenumber, *planck, zeros, ones, zeros, zeros)
    write_records(path, integers(8, 1), integers(channels), name + integers(INFRARED, 0, 0), facts, integers(0))


def reference_profile(interfaces: NDArray[np.float64]) -> bytes:
    pressure = np.diff(interfaces) / np.diff(np.log(interfaces))
    water, ozone = 0.003 + 10 * (pressure / 1000) ** 3.5, 0.05 + 7 * np.exp(-((np.log(pressure / 7) / 2.2) ** 2))
    gases = np.array(np.broadcast_arrays(water, ozone, 400, 0.3, 0.1, 1.8))
    return doubles(interfaces, pressure, np.full_like(pressure, 250), gases, gases / 1e3, gases * 1e2)


def write_odps(folder: Path, channels: int = IASI_CHANNELS, layers: int = 100) -> Path:
    """Returns the TauCoeff file. A quarter of the channels have a fit in place of the lines of water vapour."""
    random = np.random.default_rng(1)
    name = b"made_up".ljust(20)
    interfaces = np.linspace(0.005**0.28, 1100**0.28, layers + 1) ** (1 / 0.28)
    sizes, amounts, shares = np.transpose(COMPONENTS)
    counts = np.where(random.uniform(size=(channels, len(sizes))) < shares, sizes, 0).astype(int)
    has_fit = (np.arange(channels) % 4 == 0) & (counts[:, WATER_LINES] > 0)
    stored = counts.copy()
    stored[has_fit, WATER_LINES] = 0
    starts = (np.cumsum(stored) - stored.ravel()).reshape(counts.shape)
    weights = random.uniform(-1e-7, 1e-7, stored.sum())
    weights[(starts + amounts.astype(int))[stored > 0]] = 1
    weights *= np.repeat(10 ** random.uniform(-4, 1, stored.size), stored.ravel())
    values = np.outer(weights.astype(np.float32), np.diff(interfaces).astype(np.float32) / 1100).astype(">f4")

    order, variables = 2, (6, 1, 2, 10, 12, 13, 14)
    fits = random.uniform(-1e-4, 1e-4, (channels, len(variables), order + 1))
    fits[:, 0, 0] = random.uniform(-6, 2, channels)
    lists = integers(has_fit, np.full(channels, order), np.tile(variables, channels))
    lists += integers(1 + fits[0].size * np.arange(channels))

    path = folder / "made_up.TauCoeff.bin"
    write_spectrum(folder / "made_up.SpcCoeff.bin", name, channels)
    write_records(
        path,
        *(integers(2, 1), integers(2), integers(layers, len(sizes), 6, channels, values.size, 6, fits.size)),
        *(integers(1), name + integers(0, 0, INFRARED), integers(np.arange(1, channels + 1))),
        *(integers(7, 101, 15, 114, 121, 120, 119, 118), integers(1, 3, 2, 4, 5, 6), reference_profile(interfaces)),
        *(integers(counts, 1 + starts * layers), values.tobytes()),
        lists + doubles(fits, 17, 1e-6, -1e-6) + integers(1 + WATER_LINES),
    )
    return path


if __name__ == "__main__":
    print(write_odps(Path(sys.argv[1])))
