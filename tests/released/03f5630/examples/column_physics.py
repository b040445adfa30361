"""Convection in three tropical columns, what a sounder sees of them, and a step of diffusion."""

import numpy as np
import xarray as xr

import geokos

sea = np.array([24.0, 27.0, 30.0])
edges, height = np.linspace(40_000, 0, 81), np.linspace(39_750, 250, 80)
humidity = 3e-6 + np.outer([0.0135, 0.017, 0.021], np.exp(-height / 2500 - (height / 9000) ** 2))
state = xr.Dataset(
    {
        "temperature": (("site", "level"), np.maximum(sea[:, None] - 0.0068 * height, -75), {"units": "degC"}),
        "specific_humidity": (("site", "level"), humidity),
        "pressure": ("level", 1010 * np.exp(-height / 7800), {"units": "hPa"}),
        "interface_pressure": ("interface", 101_000 * np.exp(-edges / 7800)),
        "height": ("level", height),
        "interface_height": ("interface", edges),
    }
)

surface = {"surface_geopotential": 0, "boundary_layer_height": 600, "temperature_perturbation": 0, "land_fraction": 0}
plume = geokos.zm.convect(state.assign(surface), time_step=1800, backend="serial")
rain = geokos.zm.evaporate(state, plume, cloud_fraction=0.2).surface_precipitation
print("rain in mm/day:", (rain * 86_400).values.round(1))

ground = state.isel(level=-1)
profiles = state.assign(
    surface_pressure=101_000.0,
    surface_air_temperature=ground.temperature,
    surface_specific_humidity=ground.specific_humidity,
    skin_temperature=("site", sea, {"units": "degC"}),
)
mhs = geokos.rtm.Instrument("mhs")
seen = mhs.jacobian(profiles, "temperature", emissivity=0.6, surface_altitude=0, zenith_angle=0, latitude=0)
print("MHS channel 3, in K:", seen.brightness_temperature.sel(channel=3).values.round(1))

mixed = geokos.tdma.solve(-0.5, np.r_[1.5, np.full(78, 2.0), 1.5], -0.5, humidity, axis=1)

assert rain[-1] > rain[0] and 220 < seen.brightness_temperature.min() < 280
assert np.allclose(mixed.sum(axis=1), humidity.sum(axis=1), rtol=1e-13, atol=0)
