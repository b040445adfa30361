"""Arrays that say what they hold are read as the command reads a file."""

import h5py
import numpy as np
import pytest
import xarray as xr
from helpers import ROOT

import geokos
from geokos import gravity, rtm, transport, zm

INPUTS = ROOT / "tests/data/inputs"
PRESSURE, EDGES = np.linspace(5e3, 1e5, 20), np.linspace(2.5e3, 1.025e5, 21)
STATE = {
    "pressure": PRESSURE,
    "interface_pressure": EDGES,
    "height": -7600 * np.log(PRESSURE / EDGES[-1]),
    "interface_height": -7600 * np.log(EDGES / EDGES[-1]),
    "temperature": np.maximum(301 * (PRESSURE / 1e5) ** 0.19, 200),
    "specific_humidity": 0.019 * (PRESSURE / 1e5) ** 3.5,
}
SURFACE = {"surface_geopotential": 0, "boundary_layer_height": 600, "temperature_perturbation": 0.5, "land_fraction": 0}
GROUND = {
    "surface_pressure": 1e5,
    "surface_air_temperature": 301,
    "surface_specific_humidity": 0.019,
    "skin_temperature": 301,
}
VIEW = {"emissivity": 0.9, "surface_altitude": 0, "zenith_angle": 0, "latitude": 0}


def rain(state):
    return 86400 * float(zm.convect(state, time_step=1800, **SURFACE).convective_precipitation)


def test_h5pys_arrays_are_decoded():
    with h5py.File("packed.h5", "w") as file:
        file.update(STATE | {"temperature": np.round(STATE["temperature"] / 0.5).astype("i2")})
        file["temperature"].attrs.update(scale_factor=0.5, units="K")
        assert rain(file) == pytest.approx(32.863, abs=5e-4)
        file["temperature"].attrs["_FillValue"] = file["temperature"][-1]
        with pytest.warns(geokos.ItemsFailedWarning, match="temperature"):
            rain(file)


def test_a_dataset_is_read_by_standard_and_known_names():
    humidity = STATE["specific_humidity"]
    theirs = {
        "ta": ("lev", STATE["temperature"]),
        "w": ("lev", humidity / (1 - humidity), {"standard_name": "humidity_mixing_ratio"}),
    }
    ours = {name: ("ilev" if "interface" in name else "lev", STATE[name]) for name in list(STATE)[:4]}
    assert rain(xr.Dataset(theirs | ours)) == pytest.approx(35.716, abs=5e-4)


def test_plain_arrays_in_other_units_are_refused():
    with pytest.raises(geokos.InputError, match="height has no units, so it must be in m"):
        rain(STATE | {name: STATE[name] / 1000 for name in ("height", "interface_height")})
    mhs = rtm.Instrument("mhs", channels=[3])
    assert mhs.forward(STATE, **GROUND, **VIEW).brightness_temperature == pytest.approx([243.95], abs=0.005)
    with pytest.raises(geokos.InputError, match="pressure has no units, so it must be in Pa"):
        mhs.forward(STATE, pressure=PRESSURE / 100, **GROUND, **VIEW)


def test_positions_that_could_be_numbers_warn():
    path = INPUTS / "rtm/renumbered.dat"
    with pytest.warns(UserWarning, match="channel_numbers"):
        assert rtm.Instrument(coefficients=path, channels=[2, 3]).channel_number.tolist() == [3, 4]
    assert rtm.Instrument(coefficients=path, channel_numbers=[2, 3]).channel.tolist() == [1, 2]


def test_transport_tells_of_values_that_would_spread():
    grid = transport.Grid("latlon", 4, 2)
    air = np.stack([grid.area] * 2)
    with pytest.raises(geokos.InputError, match="exchange goes down to -1"):
        grid.advance(air, np.zeros((1, *air.shape)), 0, 0, 0, duration=1, exchange=-np.ones_like(air))
    with pytest.warns(UserWarning, match="not finite"):
        grid.advance(air, np.full((1, *air.shape), np.nan), 0.3 * air, 0, 0)


def test_masks_are_kept():
    operator = gravity.Operator([0, 1, 0, 1, -2, -1], ([0], [0], [0]))
    assert np.isnan(operator @ np.ma.array([1e3], mask=True)).all()
    rows = [np.ma.array([1.0, 1], mask=[0, 1]), np.ma.array([1.0, 1])]
    with pytest.warns(geokos.ItemsFailedWarning, match="1 of 2"):
        geokos.tdma.solve(0, 2, 0, rows)


def test_gravity_follows_names_and_units():
    edges = np.arange(3) * 100.0
    mesh, station = gravity.Mesh(edges, edges, edges - 300), ([20], [70], [10])
    density = xr.DataArray(100.0 * np.arange(8).reshape(2, 2, 2) ** 2, dims=("z", "y", "x"))
    expected = gravity.compute(mesh, station, density=density.values).g_z
    from_top = density.assign_coords(z=[-250, -150]).isel(z=[1, 0])
    for given in (density.transpose("x", "y", "z"), from_top, (density / 1000).assign_attrs(units="g cm-3")):
        assert gravity.compute(mesh, station, density=given).g_z == pytest.approx(expected, rel=1e-12)
    surface = xr.DataArray([[1.0, 2], [5, 8]], dims=("northing", "easting"))
    found = [
        gravity.compute(gravity.Terrain(edges, edges, given), station, density=2670).g_z
        for given in (surface.values, (surface.T / 1000).assign_attrs(units="km"))
    ]
    assert found[1] == pytest.approx(found[0], rel=1e-12)
