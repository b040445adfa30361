"""ZM and the radiances, straight from CAM's history files and ERA5's pressure levels."""

import numpy as np
import pytest
import xarray as xr
from atmospheres import GAS_CONSTANT, GRAVITY, as_cam, as_era5, assert_near, clean, run
from helpers import geokos, settings

CLEAN = clean()
CAM, ERA5 = as_cam(CLEAN), as_era5(CLEAN, below_ground=np.nan)
CONVECTION = ("cape", "convective_precipitation", "convective_heating", "convective_moistening")
VIEW = ("rtm.zenith_angle=17.188733853924695", "rtm.emissivity=0.9")  # 0.3 rad


def with_surface(data, **names):
    return data.assign({theirs: CLEAN[ours] for theirs, ours in names.items()})


def refusal(data, *keys, scheme="zm"):
    data.to_netcdf("in.nc")
    return geokos("run", *settings("input.file=in.nc", *keys, scheme=scheme), code=2).stderr


def test_cams_pressures_and_heights_are_those_that_cam_was_given():
    names = ("pressure", "interface_pressure", "height", "interface_height")
    found, report = run("zm", CAM, f"output.fields={','.join(names)},boundary_layer_height")
    assert found.height.dims == ("time", "lev", "lat", "lon") and found.interface_height.dims[1] == "ilev"
    assert_near(found, CLEAN, names, 1e-6)  # the reference's inputs were rounded to single precision
    assert "formula_terms" not in found.lev.attrs and list(found.time) == [0, 0.25]
    assert "pressure from hyam and hybm" in report["derived"]
    assert "assumed temperature_perturbation = 0.5, land_fraction = 0" in str(report["warnings"])
    assert "assumed a time step of 1800 s" in str(report["warnings"])

    virtual = (
        CLEAN.temperature * (1 + 0.608 * CLEAN.specific_humidity) * (1e5 / CLEAN.pressure) ** (GAS_CONSTANT / 1004.64)
    )
    for depth, theta, height in zip(
        found.boundary_layer_height.data.ravel(), *(v.data.reshape(96, -1)[:, ::-1] for v in (virtual, CLEAN.height))
    ):
        assert np.interp(depth, height, theta) == pytest.approx(theta[0] + 0.5, abs=1e-3)
        assert (theta[height < depth] < theta[0] + 0.5).all()


def test_a_cam_file_gives_the_clean_files_convection():
    names = {"PHIS": "surface_geopotential", "PBLH": "boundary_layer_height", "TPERT": "temperature_perturbation"}
    cam = with_surface(
        CAM, **names, LANDFRAC="land_fraction", CLOUD="cloud_fraction", U="eastward_wind", V="northward_wind"
    )
    expected, _ = run("zm", CLEAN, "zm.time_step=600")
    found, report = run("zm", cam.assign(mdt=600))
    assert_near(found, expected, (*CONVECTION, "surface_precipitation", "eastward_wind_tendency"), 1e-4)
    assert "assumed" not in str(report["warnings"])
    assert "derived interface_height from hydrostatic balance" in geokos("run", *settings("input.file=in.nc")).stdout


def test_cams_columns_may_be_a_list_and_its_levels_turned_over():
    expected, _ = run("zm", CAM)
    turned, _ = run("zm", CAM.isel(lev=slice(None, None, -1)))
    assert_near(turned.isel(lev=slice(None, None, -1)), expected, CONVECTION, 0)
    listed, _ = run("zm", CAM.stack(ncol=("lat", "lon")).reset_index("ncol"))
    assert np.array_equal(listed.cape, expected.cape.data.reshape(2, 48)) and "lat" in listed.cape.coords


def test_a_cam_file_gives_the_clean_files_radiances():
    expected, _ = run("rtm", CLEAN)
    names = {"TS": "skin_temperature", "TREFHT": "surface_air_temperature", "PHIS": "surface_geopotential"}
    found, report = run("rtm", with_surface(CAM, **names), *VIEW)
    assert_near(found, expected, ["brightness_temperature"], 1e-6)
    assert "surface_specific_humidity from the lowest level" in report["derived"]
    bare, report = run("rtm", CAM)
    lowest = CLEAN.temperature[..., -1]
    nadir = CLEAN.assign(skin_temperature=lowest, surface_air_temperature=lowest, emissivity=1.0)
    assert_near(bare, run("rtm", nadir, "input.constants.zenith_angle=0")[0], ["brightness_temperature"], 1e-5)
    assert "assumed emissivity = 1, zenith_angle = 0" in str(report["warnings"])


def above_ground(column):
    """A clean file for one of ERA5's columns, from the top."""
    column = column.sortby("pressure_level")
    column = column.isel(pressure_level=100 * column.pressure_level.data <= column.sp.item())
    p, t, q = 100 * column.pressure_level.data, column.t.data, column.q.data
    edges = np.array([1.5 * p[0] - 0.5 * p[1], *(p[1:] + p[:-1]) / 2, column.sp])
    scale = GAS_CONSTANT / GRAVITY * t * (1 + 0.608 * q) / p
    heights = np.append(np.cumsum((scale * np.diff(edges))[::-1])[::-1], 0)
    layers = {"pressure": p, "temperature": t, "specific_humidity": q, "height": heights[1:] + scale * (edges[1:] - p)}
    layers |= {"eastward_wind": column.u.data, "northward_wind": column.v.data, "cloud_fraction": column.cc.data}
    data = xr.Dataset({name: ("lev", values) for name, values in layers.items()}, attrs={"time_step": 1800})
    data.update({"interface_pressure": ("ilev", edges), "interface_height": ("ilev", heights)})
    ground = column.z.data[-1] - GRAVITY * layers["height"][-1]
    return data.assign(surface_geopotential=ground, temperature_perturbation=0.5, land_fraction=0.0)


@pytest.mark.parametrize("order", [1, -1])
def test_era5s_columns_are_their_levels_above_the_ground(order):
    era5 = ERA5.isel(pressure_level=slice(None, None, order))
    keys = ("output.fields=all,boundary_layer_height,surface_geopotential", "architecture.batch=41")
    found, _ = run("zm", era5, *keys, "architecture.launch=gpu")
    assert found.convective_heating.dims == era5.t.dims and not found.status.any()
    assert np.abs(found.surface_geopotential.data - CLEAN.surface_geopotential.data).max() < 20 * GRAVITY
    counts = era5.t.count("pressure_level").data.ravel()
    raining = np.flatnonzero(found.convective_precipitation.data.ravel() > 0)
    tried = raining[np.unique(counts[raining], return_index=True)[1]]
    assert len(tried) > 2 and counts[tried].min() < 34
    for index in tried:
        place = dict(zip(found.cape.dims, np.unravel_index(index, found.cape.shape)))
        column = found.isel(place).sortby("pressure_level")
        given = above_ground(era5.isel(place)).assign(boundary_layer_height=column.boundary_layer_height.item())
        expected, _ = run("zm", given)
        for name in ("convective_heating", "evaporation_moistening", "eastward_wind_tendency"):
            assert column[name].data[: counts[index]] == pytest.approx(expected[name].data, rel=1e-7, abs=1e-16), name
            assert not column[name].data[counts[index] :].any()
        assert np.isnan(column.parcel_temperature.data[counts[index] :]).all()
        top = expected.cloud_top_level.item()
        assert era5.pressure_level[column.cloud_top_level.item()] == column.pressure_level[top]


def test_era5s_cape_is_near_that_on_the_models_levels():
    same = ("input.constants={land_fraction=0, temperature_perturbation=0.5, boundary_layer_height=600}",)
    found, expected = (run("zm", data, *same)[0].cape.data.ravel() for data in (ERA5, CLEAN))
    assert np.corrcoef(found, expected)[0, 1] > 0.95 and found.mean() == pytest.approx(expected.mean(), rel=0.25)


@pytest.mark.parametrize(("scheme", "result"), [("zm", "convective_heating"), ("rtm", "brightness_temperature")])
def test_what_lies_below_the_ground_changes_nothing(scheme, result):
    assert_near(run(scheme, as_era5(CLEAN, below_ground=350))[0], run(scheme, ERA5)[0], [result], 0)


def test_era5_gives_the_clean_files_radiances_from_two_files():
    vapour = np.log(CLEAN.surface_pressure / 611.2 / (0.622 / CLEAN.surface_specific_humidity + 0.378))
    single = xr.Dataset({"d2m": (273.15 + 243.5 * vapour / (17.67 - vapour)).assign_attrs(units="K")})
    single = with_surface(single, t2m="surface_air_temperature", skt="skin_temperature", sp="surface_pressure")
    single = with_surface(single, z="surface_geopotential").rename(lat="latitude", lon="longitude")
    single.to_netcdf("single.nc")
    ERA5.drop_vars("sp").to_netcdf("levels.nc")
    found, report = run("rtm", '["levels.nc", "single.nc"]', *VIEW)
    levels = ERA5[["t", "q"]].rename(valid_time="time", latitude="lat", longitude="lon")
    same = CLEAN.drop_dims(["lev", "ilev"]).assign(
        pressure=(100 * levels.pressure_level).assign_attrs(units="Pa"),
        temperature=levels.t.fillna(CLEAN.surface_air_temperature),
        specific_humidity=levels.q.fillna(CLEAN.surface_specific_humidity),
    )
    assert np.abs(found.brightness_temperature.data - run("rtm", same)[0].brightness_temperature.data).max() < 1e-6
    assert "surface_specific_humidity from the dew point" in report["derived"]

    single.assign_coords(latitude=single.latitude + 1).to_netcdf("single.nc")
    message = geokos("run", *settings('input.file=["levels.nc", "single.nc"]'), code=2).stderr
    assert "single.nc" in message and "latitude" in message


def test_a_bad_value_fails_its_column_and_is_named():
    era5 = ERA5.copy(deep=True)
    era5.t[0, 20, 1, 1], era5.sp[1, 0, 0] = np.nan, np.nan
    found, report = run("zm", era5, code=3)
    assert list(np.flatnonzero(found.status)) == [9, 48]
    assert "column 9, level 20: temperature is nan" in str(report["warnings"])


def test_what_packing_left_just_out_of_range_is_accepted():
    era5 = ERA5.copy(deep=True)
    era5.q[:, -1], era5.cc[:, -1] = -3e-6, 1.0000076
    assert_near(run("zm", era5)[0], run("zm", ERA5)[0], ["surface_precipitation"], 0)
    assert_near(run("rtm", era5)[0], run("rtm", ERA5)[0], ["brightness_temperature"], 1e-5)


def test_what_cannot_be_derived_is_named():
    assert "it has no surface_pressure; expected a variable surface_pressure, sp, PS" in refusal(CAM.drop_vars("PS"))
    assert "lev holds hybrid levels; expected hyam" in refusal(CAM.drop_vars(["hyam", "hyai"]))
    assert "T has the dimensions (time=2, lat=6, lon=8); expected levels" in refusal(CAM.isel(lev=0))
    assert "PS has no units, so it must be in Pa" in refusal(CAM.assign(PS=(CAM.PS / 100).drop_attrs()))


def test_levels_that_follow_the_ground_give_rain_without_bands():
    place = np.unravel_index(run("zm", ERA5)[0].convective_precipitation.data.argmax(), ERA5.sp.shape)
    column = ERA5[["t", "q"]].isel(dict(zip(ERA5.sp.dims, place)), drop=True)
    assert column.t.notnull().all()
    data = column.expand_dims(column=2).assign(sp=("column", [99_999.0, 100_001], {"units": "Pa"}))
    banded, report = run("zm", data)
    assert banded.convective_precipitation[0] > 1.3 * banded.convective_precipitation[1]
    assert "input.levels = 51 interpolates" in str(report["warnings"])
    mixed = data.copy(deep=True)
    mixed.t[:, 0], mixed.q[:, 0] = mixed.t[:, 1] * (1000 / 975) ** (GAS_CONSTANT / 1004.64), mixed.q[:, 1]
    rain = run("zm", mixed, "input.levels=51")[0].convective_precipitation.data
    assert rain[0] == pytest.approx(rain[1], rel=0.01) and rain[0] > 0


def test_interpolated_levels_are_near_the_models_own():
    same = ("input.constants={land_fraction=0, temperature_perturbation=0.5, boundary_layer_height=600}",)
    found, _ = run("zm", ERA5, *same, "input.levels=51", "output.fields=convective_precipitation,temperature")
    assert found.pressure.dims == ("valid_time", "level", "latitude", "longitude") and "pressure_level" not in found
    found = found.rename(valid_time="time", latitude="lat", longitude="lon", level="lev")
    assert_near(found, CLEAN, ["pressure"], 1e-5)
    column, given = found.isel(time=0, lat=1, lon=0), ERA5.t[0, ::-1, 1, 0].dropna("pressure_level")
    expected = np.interp(np.log(column.pressure), np.log(100 * given.pressure_level), given, right=np.nan)
    assert np.abs(column.temperature.data - expected)[~np.isnan(expected)].max() < 1e-9
    expected = run("zm", CLEAN, *same)[0].convective_precipitation.mean().item()
    assert found.convective_precipitation.mean().item() == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("levels", "single"),
    [
        (ERA5.isel(valid_time=0), ERA5.isel(valid_time=1)),
        (ERA5, ERA5.isel(valid_time=[1]).rename(valid_time="time")),
        (ERA5.isel(latitude=0), ERA5.isel(latitude=1)),
    ],
    ids=["picked times", "one time under another name", "picked places"],
)
def test_files_of_other_times_or_places_are_refused(levels, single):
    levels[["t", "q"]].to_netcdf("levels.nc")
    single[["sp"]].to_netcdf("single.nc")
    assert "sp has another" in geokos("run", *settings('input.file=["levels.nc", "single.nc"]'), code=2).stderr


def test_too_few_levels_get_a_warning():
    assert "its levels end at 300 hPa" in str(run("zm", ERA5.sel(pressure_level=slice(1000, 300)))[1]["warnings"])
    assert "its levels start at 500 hPa" in str(run("zm", ERA5.sel(pressure_level=slice(500, 1)))[1]["warnings"])


def test_hybrid_coefficients_are_matched_to_the_levels():
    expected, _ = run("zm", CAM)
    joined = CAM.assign({name: CAM[name].expand_dims(time=CAM.time) for name in ("hyam", "hybm", "hyai", "hybi", "P0")})
    assert_near(run("zm", joined)[0], expected, CONVECTION, 0)
    apart = CAM.assign(hyam=("nhym", CAM.hyam.data), hybm=("nhym", CAM.hybm.data)).assign_coords(lev=np.arange(1, 52))
    turned, _ = run("zm", apart.isel(lev=slice(None, None, -1)))
    assert_near(turned.isel(lev=slice(None, None, -1)), expected, CONVECTION, 0)
    assert "expected them to agree" in refusal(
        CAM.assign_coords(lev=("lev", np.linspace(10, 1000, 51), {"units": "hPa"}))
    )
    bare = ERA5.pressure_level.data
    assert "pressure_level has no units" in refusal(ERA5.assign_coords(pressure_level=100 * bare))
    assert_near(run("zm", ERA5.assign_coords(pressure_level=bare))[0], run("zm", ERA5)[0], ["cape"], 0)
