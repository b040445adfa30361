"""Writes GRIB of edition 2 by the WMO's Manual on Codes (FM 92), without ecCodes."""

import struct

import numpy as np

# Discipline, category and number in code table 4.2.
PARAMETERS = {
    "t": (0, 0, 0),
    "q": (0, 1, 0),
    "u": (0, 2, 2),
    "v": (0, 2, 3),
    "sp": (0, 3, 0),
    "z": (0, 3, 4),
    "lnsp": (0, 3, 25),
    "unknown": (0, 1, 191),
}
# Code table 4.5.
SURFACE, TROPOPAUSE, PRESSURE, HYBRID = 1, 7, 100, 105
MISSING = 0xFFFFFFFF


def section(number, body):
    return struct.pack(">IB", len(body) + 5, number) + body


def microdegrees(angle):
    return round(abs(angle) * 1e6) | (1 << 31 if angle < 0 else 0)


def grid_section(latitudes, longitudes, gaussian=0, row_lengths=None, scanning=0):
    """Template 3.0; or 3.40, with `gaussian` rows between the equator and a pole."""
    first, last = ([microdegrees(latitudes[i]), microdegrees(longitudes[i] % 360)] for i in (0, -1))
    columns = MISSING if row_lengths else len(longitudes)
    step = MISSING if row_lengths else microdegrees(longitudes[1] - longitudes[0])
    points = sum(row_lengths) if row_lengths else len(latitudes) * len(longitudes)
    body = struct.pack(">BIBBH", 0, points, 2 * bool(row_lengths), bool(row_lengths), 40 if gaussian else 0)
    body += b"\x06" + b"\xff" * 15 + struct.pack(">6I", columns, len(latitudes), 0, MISSING, *first)
    body += struct.pack(">B3I", 0 if row_lengths else 48, *last, step)
    body += struct.pack(">I", gaussian or microdegrees(abs(latitudes[1] - latitudes[0])))
    body += bytes([scanning | (64 if latitudes[1] > latitudes[0] else 0)])
    return section(3, body + np.array(row_lengths or [], ">u2").tobytes())


def spectral_section(truncation):
    count = (truncation + 1) * (truncation + 2)
    return section(3, struct.pack(">BIBBH3IBB", 0, count, 0, 0, 50, *[truncation] * 3, 1, 1))


def field(name, values, surface=SURFACE, level=0, step=0, pv=(), member=None):
    """Sections 4 to 7, with the values as IEEE doubles, and a bitmap for NaN. `level` is in Pa or a level's number."""
    values = np.ravel(values)
    product = struct.pack(">HH5BHBBI", len(pv), member is not None, *PARAMETERS[name][1:], 2, 0, 0, 0, 0, 1, step)
    product += struct.pack(">BBIBBI", surface, 0, level, 255, 255, MISSING)
    product += b"" if member is None else bytes([3, member, 10])
    present = ~np.isnan(values)
    return (
        section(4, product + np.array(pv, ">f4").tobytes())
        + section(5, struct.pack(">IHB", present.sum(), 4, 2))
        + section(6, b"\xff" if present.all() else b"\x00" + np.packbits(present).tobytes())
        + section(7, values[present].astype(">f8").tobytes())
    )


def message(grid, *fields, hour=0):
    """From ECMWF, for a forecast that starts at that hour of 2020-01-01."""
    body = section(1, struct.pack(">HHBBBH7B", 98, 0, 5, 0, 1, 2020, 1, 1, hour, 0, 0, 0, 1)) + grid + b"".join(fields)
    return b"GRIB\xff\xff\x00\x02" + struct.pack(">Q", len(body) + 20) + body + b"7777"
