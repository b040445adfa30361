"""`geokos pack`, on meteorology as people have it."""

import numpy as np
import pytest
import xarray as xr
from windows import (
    GRAVITY,
    HYBRID_A,
    HYBRID_B,
    HYBRID_KEYS,
    RADIUS,
    files,
    pack,
    read_windows,
    refusal,
    run_transport,
    stored,
    weather,
)

WEATHER = weather()


def packed(dataset, *keys):
    pack(files(stored(dataset)), *keys)
    return read_windows()[1]


def assert_alike(found, expected, tolerance):
    for name in ("air_mass", "x_transfer", "y_transfer", "z_transfer"):
        scale = expected["air_mass" if name == "air_mass" else "x_transfer"].max()
        assert np.abs(found[name] - expected[name]).max() <= tolerance * scale, name


def test_masses_and_transfers_are_those_of_the_winds_and_balance():
    report = pack(files(stored(WEATHER)), *HYBRID_KEYS)
    header, found = read_windows()
    assert (header["start"], header["air"], header["windows"], report["physics"]) == (
        "2020-02-28 00:00:00",
        "dry",
        2,
        ["zm"],
    )
    assert report["largest_correction"] < 0.05 and report["largest_pressure_shift"] == pytest.approx(36, rel=0.02)
    air, x, y, z = (
        found[name].reshape(-1, 9, 12, 24) for name in ("air_mass", "x_transfer", "y_transfer", "z_transfer")
    )
    gain = np.roll(x, 1, 3) - x + np.roll(y, 1, 2) - y + np.roll(z, 1, 1) - z
    assert np.abs((air[:-1] + gain) / air[1:] - 1).max() < 1e-13 and not y[:, :, -1].any() and not z[:, -1].any()

    first = WEATHER.isel(valid_time=0, latitude=slice(None, None, -1))
    load = (
        (np.diff(HYBRID_A)[:, None, None] + np.diff(HYBRID_B)[:, None, None] * first.sp.values)
        * (1 - first.q.values)
        / GRAVITY
    )
    areas = RADIUS**2 * np.radians(15) * np.diff(np.sin(np.radians(first.latitude.values)))[:, None]
    on_faces = (load[:, 1:] + load[:, :-1]) / 2
    assert air[0] == pytest.approx(areas * (on_faces + np.roll(on_faces, -1, 2)) / 2, rel=1e-12)
    # The top two layers have a fixed thickness, so the balance leaves their winds alone.
    u, v = first.u.values[:2], first.v.values[:2]
    per_speed = np.diff(HYBRID_A)[:2, None, None] / GRAVITY * 6 * 3600 * RADIUS * np.radians(15)
    assert x[0, :2] == pytest.approx(per_speed * np.roll(u[:, 1:] + u[:, :-1], -1, 2) / 2, rel=1e-4)
    north = per_speed * np.cos(np.radians(first.latitude.values[1:, None])) * (v + np.roll(v, -1, 2))[:, 1:] / 2
    assert y[0, :2] == pytest.approx(north, abs=1e-4 * north.max())


def as_merra(dataset):
    thickness = (
        xr.DataArray(np.diff(HYBRID_A), dims="model_level")
        + xr.DataArray(np.diff(HYBRID_B), dims="model_level") * dataset.sp
    )
    renamed = dataset.assign(DELP=thickness.assign_attrs(units="Pa").transpose(*dataset.u.dims)).sortby("latitude")
    return renamed.rename(
        u="U", v="V", sp="PS", t="T", q="QV", valid_time="time", model_level="lev", latitude="lat", longitude="lon"
    ).astype("float32")


def test_other_names_orders_and_units_give_the_same_file():
    expected = packed(WEATHER, *HYBRID_KEYS)
    assert_alike(packed(as_merra(WEATHER)), expected, 1e-5)
    cam = WEATHER.assign(
        hyai=("ilev", HYBRID_A[::-1] / 1e5),
        hybi=("ilev", HYBRID_B[::-1]),
        P0=1e5,
        sp=(WEATHER.sp / 100).assign_attrs(units="hPa"),
    )
    assert_alike(
        packed(
            cam.isel(model_level=slice(None, None, -1)).transpose("longitude", "model_level", ...).rename(u="wind"),
            "input.variables.eastward_wind=wind",
        ),
        expected,
        1e-13,
    )
    logarithm = np.log(WEATHER.sp).drop_attrs().where(WEATHER.model_level == 1).transpose(*WEATHER.u.dims)
    assert_alike(packed(WEATHER.drop_vars("sp").assign(lnsp=logarithm), *HYBRID_KEYS), expected, 1e-12)
    parts = [
        stored(WEATHER[[name]].isel(valid_time=times), f"{name}{times[0]}.nc")
        for name in WEATHER
        for times in ([1, 2], [0, 1])
    ]
    pack(files(*parts), *HYBRID_KEYS)
    assert_alike(read_windows()[1], expected, 0)


def test_pressure_levels_with_gaps_below_the_ground_on_centres():
    levels = xr.DataArray([1000.0, 900, 700, 500, 300, 100], dims="model_level", attrs={"units": "hPa"})
    dataset = (
        weather(rows=25)
        .isel(latitude=slice(1, None, 2), model_level=slice(6))[["u", "v", "sp"]]
        .assign_coords(model_level=levels)
    )
    wind = np.cos(np.radians(dataset.latitude)) * (30 - dataset.model_level / 50)
    dataset["u"] = (0 * dataset.u + wind).where(100 * dataset.model_level < dataset.sp).drop_attrs()
    found = packed(dataset.assign_coords(model_level=levels))
    header = read_windows()[0]
    assert (header["ny"], header["west"], header["hybrid_a"][:2]) == (12, -7.5, [0, 20_000])
    speed = found["x_transfer"][0, 0].reshape(12, 24)[:, 0] * GRAVITY / (20_000 * 6 * 3600 * RADIUS * np.radians(15))
    assert speed == pytest.approx(wind.sel(model_level=100).values[::-1])
    assert run_transport("input.file=winds.gkw")[1]["bells_mass_error"] < 1e-13


@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_run_spans_files_that_continue_each_other(precision):
    keys = (*HYBRID_KEYS, f"architecture.precision={precision}")
    days = weather(range(0, 49, 6))
    pack(files(stored(days)), *keys)
    pack(files(stored(days.isel(valid_time=slice(5)))), *keys, output="a.gkw")
    later = files(stored(days.isel(valid_time=slice(4, None))))
    assert pack(later, *keys, "pack.continues=a.gkw", output="b.gkw")["start"] == "2020-02-29 00:00:00"
    whole, parts = (
        run_transport(source)[0]["mixing_ratio"] for source in (files("winds.gkw"), files("a.gkw", "b.gkw"))
    )
    assert np.abs(whole - parts).max() < (1e-12 if precision == "double" else 1e-5)

    assert "a.gkw: it starts at 2020-02-28 00:00:00; expected 2020-03-01 00:00:00" in refusal(files("b.gkw", "a.gkw"))
    pack(later, *keys, output="c.gkw")
    assert "pack it with pack.continues" in refusal(files("a.gkw", "c.gkw"))
    pack(later, *keys, "pack.air=moist", output="c.gkw")
    assert "whether its air is dry" in refusal(files("a.gkw", "c.gkw"))


@pytest.mark.parametrize(
    "dataset, keys, message",
    [
        (WEATHER, (), "9 levels that are no pressures"),
        (WEATHER.drop_vars("v"), HYBRID_KEYS, "no input has northward_wind"),
        (WEATHER.drop_vars("sp"), HYBRID_KEYS, "no input has surface_pressure"),
        (WEATHER.isel(latitude=slice(2, None)), HYBRID_KEYS, "expected nearly even steps around the whole globe"),
        (
            WEATHER.assign(sp=(WEATHER.sp / 100).drop_attrs()),
            HYBRID_KEYS,
            "sp is 980 at 2020-02-28 00:00:00, latitude -90",
        ),
        (WEATHER.assign(u=WEATHER.u.where(WEATHER.longitude != 30)), HYBRID_KEYS, "u is missing at"),
        (WEATHER.assign(u=WEATHER.v, v=WEATHER.u), HYBRID_KEYS, "takes a correction of"),
        (WEATHER, (*HYBRID_KEYS, "transport.days=2"), "expected it to cover"),
        (WEATHER, (*HYBRID_KEYS, "pack.physics=diffusion"), "no input has diffusivity"),
        (weather((0, 6, 24)), HYBRID_KEYS, "has a gap from 2020-02-28 06:00:00"),
        (weather((0,)), HYBRID_KEYS, "has one time only"),
    ],
)
def test_refusals(dataset, keys, message, tmp_path):
    assert message in refusal(files(stored(dataset)), *keys, command="pack")
    assert {path.name for path in tmp_path.iterdir()} == {"weather.nc", "transport.toml"}


def test_a_fields_own_coordinate_gives_its_order():
    expected, upside_down = packed(WEATHER, *HYBRID_KEYS), WEATHER.isel(model_level=slice(None, None, -1))
    cam = upside_down.assign(hyai=("ilev", HYBRID_A), hybi=("ilev", HYBRID_B))
    assert_alike(
        packed(cam.assign_coords(model_level=("model_level", np.linspace(990, 10, 9), {"units": "hPa"}))), expected, 0
    )
    counted_up = upside_down.assign_coords(model_level=("model_level", np.arange(1, 10), {"positive": "up"}))
    assert_alike(packed(counted_up, *HYBRID_KEYS), expected, 0)


def test_physics_is_averaged_over_its_own_times():
    hourly = weather(range(13))
    flux = (0 * hourly.u + 0.006 * (hourly.valid_time % 6 > 0)).drop_attrs().rename("CMFMC")
    pack(files(stored(WEATHER), stored(flux, "flux.nc")), *HYBRID_KEYS, "pack.air=moist")
    assert read_windows()[1]["updraft_mass_flux"] == pytest.approx(0.005)


def test_thicknesses_of_few_digits_continue_a_file():
    rough = as_merra(weather(range(0, 25, 6)))
    rough["DELP"] = rough.DELP.astype(np.float16).astype(np.float32)
    pack(files(stored(rough.isel(time=slice(3)))), output="a.gkw")
    pack(files(stored(rough.isel(time=slice(2, None)))), "pack.continues=a.gkw", output="b.gkw")
    assert run_transport(files("a.gkw", "b.gkw"))[1]["air_mass_drift"] < 1e-12
