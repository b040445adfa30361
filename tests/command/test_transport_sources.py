"""Packing MERRA-2 as GEOS-Chem has it, a boundary layer, and winds onto the cube."""

import numpy as np
import pytest
import xarray as xr
from windows import (
    GRAVITY,
    HYBRID_A,
    HYBRID_B,
    HYBRID_KEYS,
    RADIUS,
    eastward_wind,
    files,
    on_map,
    pack,
    read_windows,
    run_transport,
    stored,
    weather,
)


def geos_chem_files(day):
    """From the ground, with half cells at the poles. The wind starts at 1 m/s, and gains 1 every 3 hours."""
    latitude = np.r_[-82.5, np.arange(-60, 61, 30.0), 82.5]
    level = xr.DataArray(np.arange(72), dims="lev")
    contents = {
        "I3": (
            np.arange(0, 1440, 180),
            {"PS": (1e5, "Pa"), "QV": (0.01 * 0.8**level, "kg kg-1"), "T": (280 + 0 * level, "K")},
        ),
        "A3dyn": (
            np.arange(90, 1440, 180),
            {
                "U": (1.0 * (level < 10), "m s-1"),
                "V": (0.0 * level, "m s-1"),
                "DTRAIN": (0.01 * (level == 5), "kg m-2 s-2"),
            },
        ),
        "A3mstE": (
            np.arange(90, 1440, 180),
            {"CMFMC": (xr.DataArray(0.01 * np.isin(np.arange(73), range(1, 6)), dims="lev"), "kg m-2 s-1")},
        ),
        "A1": (np.arange(30, 1440, 60), {"PBLH": (900, "m"), "USTAR": (0.3, "m s-1"), "HFLUX": (0, "W m-2")}),
    }
    for kind, (minutes, fields) in contents.items():
        grid = xr.DataArray(
            np.ones((len(minutes), 7, 12)), {"time": minutes, "lat": latitude, "lon": np.arange(-180, 180, 30.0)}
        )
        growing = grid * (1 + np.arange(len(minutes)))[:, None, None] * np.cos(np.radians(grid.lat))
        data = xr.Dataset(
            {
                name: ((growing if name == "U" else grid) * values).assign_attrs(units=units)
                for name, (values, units) in fields.items()
            }
        )
        if "lev" in data.dims:
            data["lev"] = ("lev", np.arange(1, data.sizes["lev"] + 1), {"long_name": "levels", "units": "1"})
        data.time.attrs["units"] = f"minutes since 2019-07-0{day} 00:00:00.0"
        data.attrs["Title"] = f"MERRA2 parameters ({kind}), processed for GEOS-Chem input"
        yield stored(data.transpose("time", ..., "lat", "lon"), f"MERRA2.2019070{day}.{kind}.nc4")


def test_merra2_for_geos_chem():
    report = pack(files(*geos_chem_files(1), *geos_chem_files(2)), "pack.boundary_layer=true")
    assert (report["start"], report["windows"], report["levels"]) == ("2019-07-01 00:00:00", 15, 72)
    assert report["physics"] == ["diffusion", "convection", "zm"]
    header, sections = read_windows()
    wind = eastward_wind(header, sections)[:, :, 3, 0]
    assert wind[:, -1] / wind[0, -1] == pytest.approx(np.arange(15) % 8 + 1) and wind[0, -1] == pytest.approx(
        1, rel=0.05
    )
    assert np.abs(wind[:, :62]).max() < 1e-9
    assert np.flatnonzero(sections["updraft_mass_flux"][0, :, 0]).tolist() == [66, 67, 68, 69, 70]
    assert np.flatnonzero(sections["updraft_detrainment"][0, :, 0]).tolist() == [66]
    found = run_transport("input.file=winds.gkw", "transport.days=0.5", "tracers.a.emissions=1")[0]["mixing_ratio"][
        -1, 0
    ]
    assert found[66].min() > 0.1 * found[-1].max() > 100 * found[50].max()


@pytest.mark.parametrize(("name", "upward"), [("HFLUX", 150), ("ishf", -20)])
def test_the_boundary_layers_diffusivity(name, upward):
    air = weather(hours=(0, 6)).drop_vars("q")
    middles = xr.DataArray((HYBRID_A + 1e5 * HYBRID_B)[1:] + (HYBRID_A + 1e5 * HYBRID_B)[:-1], dims="model_level") / 2
    for field, values in {"sp": 1e5, "v": 0, "t": 280, "u": 9.0 * (9 - air.model_level)}.items():
        air[field] = (0 * air[field] + values).assign_attrs(air[field].attrs)
    for field, value, units in (
        ("blh", 2000, "m"),
        ("zust", 0.4, "m s-1"),
        (name, upward * (1 if name == "HFLUX" else -1), "W m-2"),
    ):
        air[field] = xr.full_like(air.sp, value).assign_attrs(units=units)
    pack(files(stored(air)), *HYBRID_KEYS, "pack.boundary_layer=true")
    derived = read_windows()[1]["exchange"]

    scale = 287.042 * 280 / GRAVITY
    heights, centres = scale * np.log(1e5 / (HYBRID_A + 1e5 * HYBRID_B)[1:-1]), scale * np.log(1e5 / middles.values)
    length = -(0.4**3) * 1e5 / 287.042 * 1004.64 / (0.4 * GRAVITY * upward)
    stability = 1 + 5 * heights / length if length > 0 else (1 - 15 * np.minimum(heights, 200) / length) ** -0.5
    potential, shear = 280 * (1e5 / middles.values) ** (287.042 / 1004.64), -9 / np.diff(centres)
    richardson = GRAVITY * np.diff(potential) / np.diff(centres) / (potential[1:] + potential[:-1]) * 2 / shear**2
    aloft = 900 * shear / (1 + 10 * richardson * (1 + 8 * richardson))
    expected = np.where(heights < 2000, 0.4 * 0.4 * heights * (1 - heights / 2000) ** 2 / stability, aloft)
    air["KH"] = (0 * air.t + xr.DataArray(np.r_[expected, 0], dims="model_level")).assign_attrs(units="m2 s-1")
    pack(files(stored(air)), *HYBRID_KEYS, "input.fluxes_at=bottoms")
    assert np.sum(heights < 2000) == 2 and derived == pytest.approx(read_windows()[1]["exchange"], rel=1e-4)


def test_era5s_plumes_are_means_over_the_hour_before():
    air = weather(hours=(0, 1, 2, 3))
    air["avg_umf"] = (0 * air.t + 0.001 * air.valid_time).assign_attrs(units="kg m**-2 s**-1")
    pack(files(stored(air)), *HYBRID_KEYS, "pack.air=moist")
    assert read_windows()[1]["updraft_mass_flux"][:2, 4, 0] == pytest.approx([0.001, 0.002])


def test_a_rotation_packed_onto_the_cube_carries_the_cases_bell():
    north, east = np.radians(np.arange(-89, 90, 2))[:, None], np.radians(np.arange(1, 360, 2))
    speed = 2 * np.pi * RADIUS / (12 * 86_400) * np.sqrt(0.5)
    on_map("u.nc", speed * (np.cos(north) + np.sin(north) * np.cos(east)), "m s-1")
    on_map("v.nc", -speed * np.sin(east) + 0 * north, "m s-1")
    for name in "uv":
        xr.load_dataset(f"{name}.nc").rename(field=name).to_netcdf(f"{name}.nc")
    keys = ("transport.resolution=36", "transport.days=3", "transport.window_hours=1")
    assert pack(files("u.nc", "v.nc"), *keys)["largest_correction"] < 0.01
    found = run_transport("input.file=winds.gkw", "tracers.a.initial=bell")[0]["mixing_ratio"][-1]
    expected = run_transport("input.case=cosine_bell", *keys, "tracers.a.initial=bell")[0]["mixing_ratio"][-1]
    assert np.abs(found - expected).max() < 0.02 * expected.max()
