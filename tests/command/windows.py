"""What the tests of transport share: runs, a reader written from the manual, and made-up weather."""

import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from helpers import geokos, geokos_json, load, settings

RADIUS, GRAVITY = 6.37122e6, 9.80616
HYBRID_A = np.array([100.0, 3000, 9000, 15000, 17000, 14000, 8000, 3000, 600, 0])
HYBRID_B = np.array([0, 0, 0, 0.05, 0.2, 0.42, 0.68, 0.86, 0.95, 1])
HYBRID_KEYS = (f"input.hybrid_a={HYBRID_A.tolist()}", f"input.hybrid_b={HYBRID_B.tolist()}")


def run_transport(*assignments, **options):
    """The results, and the summary."""
    report = geokos_json("run", *settings("output.file=out.nc", *assignments, scheme="transport"), **options)
    return load("out.nc"), report["summary"]


def refusal(*assignments, command="run"):
    return geokos(command, *settings("output.file=refused", *assignments, scheme="transport"), code=2).stderr


def pack(*assignments, output="winds.gkw"):
    return geokos_json("pack", *settings(f"output.file={output}", *assignments, scheme="transport"))


def files(*paths):
    return f"input.file={json.dumps(list(map(str, paths)))}"


def read_windows(path="winds.gkw"):
    """The header, and each section as (window, row, cell)."""
    data = Path(path).read_bytes()
    magic, version, order, start = struct.unpack_from("=8sIIQ", data)
    assert (magic, version, order) == (b"GEOKOSWF", 1, 0x01020304)
    header = json.loads(data[24:start].rstrip(b"\0"))
    sections = {}
    for section in header["sections"]:
        count = header["windows"] + (section["name"] == "air_mass")
        offsets = (start + n * header["window_bytes"] + section["offset"] for n in range(count))
        sections[section["name"]] = np.array(
            [np.ndarray(section["shape"], section["type"], data, at) for at in offsets]
        )
    return header, sections


def without_checksums(data):
    """A small window file, as the first release wrote it."""
    return (data[: data.index(b',\n "checksums"')] + b"}").ljust(65536, b"\0") + data[65536:]


def eastward_wind(header, sections):
    """[m s-1] As (window, level, latitude, longitude), from the air that crosses each cell's east face."""
    shape = (header["windows"], -1, header["ny"], header["nx"])
    crossing = (sections["x_transfer"] / sections["air_mass"][:-1]).reshape(shape) / header["window_seconds"]
    areas = RADIUS**2 * 2 * np.pi / header["nx"] * np.diff(np.sin(np.linspace(-np.pi, np.pi, header["ny"] + 1) / 2))
    return crossing * areas[:, None] / (np.pi * RADIUS / header["ny"])


def weather(hours=(0, 6, 12), rows=13):
    """As ERA5 has it: model levels, latitudes from the north, and its names. Ridges of pressure drift with the wind."""
    time = xr.DataArray(np.array(hours), dims="valid_time")
    latitude = xr.DataArray(np.linspace(90, -90, rows), dims="latitude")
    longitude = xr.DataArray(np.arange(24) * 15.0, dims="longitude")
    level = xr.DataArray(np.arange(1, 10), dims="model_level")
    north, east, depth = np.radians(latitude), np.radians(longitude), level / 9
    surface = 98_000 + 2000 * np.cos(north) ** 2 * np.cos(2 * (east - 20 * 3600 * time / RADIUS)) + 3 * time
    pressure = (
        xr.DataArray(HYBRID_A[1:] + HYBRID_A[:-1], dims="model_level") / 2
        + xr.DataArray(HYBRID_B[1:] + HYBRID_B[:-1], dims="model_level") / 2 * surface
    )
    warmth = 288 + 14 * np.cos(north) ** 2
    fields = {
        "sp": (surface, "Pa"),
        "u": (20 * np.cos(north) * (1 + 0.3 * (0.5 - depth) * np.sin(east)), "m s**-1"),
        "v": (4 * (0.55 - depth) * np.cos(north) * np.cos(east), "m s**-1"),
        "t": (np.maximum(warmth * (pressure / 1e5) ** 0.19, 240), "K"),
        "q": (3e-6 + 0.021 * np.exp((warmth - 302) / 15) * (pressure / 1e5) ** 3.2, "kg kg**-1"),
    }
    whole = {
        name: (values + 0 * (surface if name == "sp" else pressure)).drop_attrs().assign_attrs(units=units)
        for name, (values, units) in fields.items()
    }
    coordinates = {"valid_time": time, "model_level": level, "latitude": latitude, "longitude": longitude}
    return xr.Dataset(whole, coordinates).transpose(*coordinates)


def table(name="places.csv", **columns):
    """Observations, whose `time` is in hours from 1970 or from a `start`."""
    start = np.datetime64(columns.pop("start", "1970-01-01"), "s")
    columns["time"] = start + np.round(3600 * np.asarray(columns["time"])).astype("timedelta64[s]")
    pd.DataFrame(columns).to_csv(name, index=False, date_format="%Y-%m-%dT%H:%M:%SZ", float_format="%.17g")
    return f"input.observations={name}"


def on_map(name, values, units, **coordinates):
    """A file of one field, whose last axes are even cells of latitude and longitude from the south pole and 0°."""
    rows, columns = np.shape(values)[-2:]
    coordinates["latitude"] = (np.arange(rows) + 0.5) * 180 / rows - 90
    coordinates["longitude"] = (np.arange(columns) + 0.5) * 360 / columns
    xr.Dataset({"field": (tuple(coordinates), values, {"units": units})}, coordinates).to_netcdf(name)
    return name


def stored(dataset, name="weather.nc"):
    for time in {"valid_time", "time"} & set(dataset.coords):  # xarray's arithmetic drops the units
        dataset[time].attrs.setdefault("units", "hours since 2020-02-28")
    dataset.to_netcdf(name)
    return name
