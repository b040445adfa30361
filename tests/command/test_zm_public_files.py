"""Other people's files, unedited, against the same air as other people's libraries read it."""

import csv
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, run_zm, shared

USUAL = ("input.constants.temperature_perturbation=0.5", "zm.time_step=1800", "input.constants.land_fraction=0")


def public(pattern):
    return next(shared("zm/public/files").glob(pattern))


def opened(pattern):
    return xr.load_dataset(public(pattern), decode_times=False)


def assert_same_convection(path, twin, rel, *keys):
    found, expected = run_zm(path), run_zm(twin, *keys)
    assert expected["cape"].max() > 5
    for name in ("cape", "convective_precipitation"):
        assert found[name].ravel() == pytest.approx(expected[name].ravel(), rel=rel, abs=rel * expected[name].max())
    return found


def plain_file(**arrays):
    """Each is an array and its units."""
    plain = xr.Dataset({name: array.copy() for name, (array, _) in arrays.items()}).drop_encoding()
    for name, (_, units) in arrays.items():
        plain[name].attrs = {"units": units}
    plain.to_netcdf("twin.nc")
    return "twin.nc"


def plain_soundings(*soundings):
    """Rows of hPa, m, degC and the dew point."""
    tables = ("PRES,HGHT,TEMP,DWPT\n" + "".join(",".join(map(str, row)) + "\n" for row in rows) for rows in soundings)
    Path("twin.csv").write_text("\n".join(tables))
    return "twin.csv"


def test_cam():
    cam = opened("caminput.nc").transpose("time", "lat", "lon", ...)
    twin = plain_file(
        temperature=(cam["T"], "K"),
        specific_humidity=(cam.Q, "kg kg-1"),
        pressure=(cam.PS * cam.hybm + cam.hyam * cam.P0, "Pa"),
        interface_pressure=(cam.PS * cam.hybi + cam.hyai * cam.P0, "Pa"),
        surface_geopotential=(cam.PHIS, "m2 s-2"),
        land_fraction=(cam.LANDFRAC.clip(0, 1), "1"),
    )
    assert_same_convection(public("caminput.nc"), twin, 1e-6, *USUAL[:2])


def test_era5_on_pressure_levels():
    era5 = opened("ERA-5_2018*")
    twin = plain_file(
        temperature=(era5.t, "K"),
        specific_humidity=(era5.q.clip(0), "kg kg-1"),
        surface_pressure=(xr.full_like(era5.t.isel(level=0, drop=True), 1e5), "Pa"),
    )
    assert_same_convection(public("ERA-5_2018*"), twin, 1e-6)


def test_era5_on_model_levels():
    era5 = opened("ERA-5_2019*")
    table = xr.load_dataset(ROOT / "tests/data/inputs/zm/era5_model_levels_completed.nc").drop_vars("level")
    ground = era5.isel(level=0, drop=True)
    twin = plain_file(
        temperature=(era5.t, "K"),
        specific_humidity=(era5.q.clip(0), "kg kg-1"),
        pressure=(np.exp(ground.lnsp) * table.hybm + table.hyam, "Pa"),
        interface_pressure=(np.exp(ground.lnsp) * table.hybi + table.hyai, "Pa"),
        surface_geopotential=(ground.z, "m2 s-2"),
    )
    assert_same_convection(public("ERA-5_2019*"), twin, 1e-4, *USUAL)


def test_arms_analysis():
    rain = 86400 * run_zm(public("twp180*"))["convective_precipitation"]
    assert rain.mean() == pytest.approx(19.7, abs=0.05)  # its mixing ratio, as a specific humidity, gives 23.6
    arm = opened("twp180*")
    twin = plain_file(
        temperature=(arm["T"], "K"),
        specific_humidity=(arm.q / (1000 + arm.q), "kg kg-1"),
        surface_pressure=(arm.p_srf_aver, "hPa"),
        surface_geopotential=(arm.phis, "m2 s-2"),
    )
    assert_same_convection(public("twp180*"), twin, 1e-3)


@pytest.mark.parametrize(("time", "cape"), [("051500", 161), ("111600", 8)])
def test_arms_sondes(time, cape):
    sonde = opened(f"twpsonde*{time}*")[["pres", "alt", "tdry", "dp"]].to_dataframe().dropna()
    rising = sonde[sonde.pres < sonde.pres.cummin().shift(fill_value=np.inf)]
    found = assert_same_convection(public(f"twpsonde*{time}*"), plain_soundings(rising.to_numpy(float)), 0.02)
    assert found["cape"] == pytest.approx([cape], abs=0.5)


@pytest.mark.parametrize("name", ["00033000.SHV", "14061619.OAX"])
def test_spc(name):
    table = public(name).read_text().split("%RAW%")[1].split("%END%")[0]
    rows = np.loadtxt(table.splitlines(), delimiter=",")[:, :4]
    assert_same_convection(public(name), plain_soundings(rows[(rows != -9999).all(axis=1)]), 1e-3)


@pytest.mark.parametrize("name", ["82244_2012010100.csv", "OUN_1999050400.csv"])
def test_wyoming(name):
    rows = [row[3:7] for row in csv.reader(public(name).read_text().splitlines()[1:])]
    assert_same_convection(public(name), plain_soundings(rows), 1e-3)


def test_igra():
    soundings = []
    for line in public("USM*").read_text().splitlines():
        if line.startswith("#"):
            soundings.append([])
            continue
        pressure, height, temperature, depression = (int(line[a:b]) for a, b in ((9, 15), (16, 21), (22, 27), (34, 39)))
        if min(pressure, temperature, depression) > -8888:
            known = height if height > -8888 else ""
            soundings[-1].append((pressure / 100, known, temperature / 10, (temperature - depression) / 10))
    assert_same_convection(public("USM*"), plain_soundings(*filter(None, soundings)), 1e-3)
