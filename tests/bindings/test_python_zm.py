import warnings

import h5py
import numpy as np
import pytest
import xarray as xr
from cases import ZM, ZM_FILE, ZM_SETTINGS, assert_bits_of, zm_by_command
from helpers import DATA, run_zm, save

import geokos
from geokos import zm

MAIN = zm.run(ZM, **ZM_SETTINGS)


def dataset():
    """On a grid of 5 by 7, with the levels first and from the ground."""
    variables = {"tracer_is_dry": ("species", ZM["tracer_is_dry"])}
    for name, values in ZM.items():
        if name != "tracer_is_dry":
            level = () if values.ndim == 1 else ("ilev",) if "interface" in name else ("lev",)
            dimensions = ("species",) * (values.ndim == 3) + ("lat", "lon", *level)
            shape = (*values.shape[: values.ndim == 3], 5, 7, *values.shape[-1:] * len(level))
            variables[name] = (dimensions, values.reshape(shape))
    state = xr.Dataset(variables, {"lat": np.arange(5.0)}, ZM_SETTINGS).transpose("species", "lev", "ilev", ...)
    return state.isel(lev=slice(None, None, -1), ilev=slice(None, None, -1))


@pytest.mark.parametrize("backend", ["serial", "openmp"])
@pytest.mark.parametrize("preset", ["cam3", "cam6"])
def test_gives_the_commands_bits(backend, preset):
    expected = zm_by_command(f"zm.preset={preset}")
    with h5py.File(ZM_FILE) as file:
        assert_bits_of(zm.run(file, fields="all", preset=preset, backend=backend), expected, expected)


@pytest.mark.parametrize("preset", ["cam7", "e3sm2", "e3sm3_no_microphysics"])
def test_the_later_models_give_the_commands_bits(preset):
    path = DATA / "variants/fine58.in.h5"
    expected = run_zm(path, f"zm.preset={preset}")
    with h5py.File(path) as file:
        assert_bits_of(zm.run(file, fields="all", preset=preset), expected, expected)
        plume = zm.convect(file, preset=preset)
        assert ("mesoscale_heating" in plume) == ("e3sm3" in preset)
        assert_bits_of(zm.evaporate(file, plume), expected, ["surface_precipitation"])
    with pytest.raises(geokos.InputError, match="previous_temperature"):
        zm.run(ZM, preset=preset, trigger="dcape", **ZM_SETTINGS)


def test_single_precision_gives_the_commands_bits():
    expected = zm_by_command("architecture.precision=single")
    assert_bits_of(zm.run(ZM, fields="all", precision="single", **ZM_SETTINGS), expected, expected)


def test_the_processes_are_separate_calls_that_keep_convections_settings():
    plume = zm.convect(**{name: ZM[name] for name in zm._convection.required}, time_step=600, preset="cam3")
    expected = zm_by_command("zm.preset=cam3", "zm.time_step=600")
    assert_bits_of(zm.evaporate(ZM, plume), expected, ["surface_precipitation", "evaporation_heating"])
    assert_bits_of(zm.transport_momentum(ZM, plume), expected, ["eastward_wind_tendency"])
    assert_bits_of(zm.transport_tracers(ZM, plume), expected, ["tracer_tendency"])


def test_the_hosts_constants_count():
    heavy = zm.convect(ZM, **ZM_SETTINGS, gravity=12.0)
    mass = np.diff(ZM["interface_pressure"]) / 12
    lost = heavy.convective_precipitation + heavy.column_condensate_detrainment
    assert lost.max() > 1e-5 and np.abs((mass * heavy.convective_moistening).sum(axis=1) + lost).max() < 1e-16


def test_columns_may_have_any_axes():
    one = zm.run(
        {name: values[..., 0, :] if values.ndim > 1 else values[0] for name, values in ZM.items() if "dry" not in name},
        **ZM_SETTINGS,
        tracer_is_dry=ZM["tracer_is_dry"],
    )
    assert one.cape.shape == () and one.cape == MAIN.cape[0]
    assert np.array_equal(one.tracer_tendency, MAIN.tracer_tendency[:, 0])
    none = zm.convect({name: values[:0] for name, values in ZM.items()}, time_step=1800)
    assert none.convective_heating.shape == (0, 51)


def test_a_dataset_keeps_its_order_and_coordinates():
    state = dataset()
    found = zm.run(state)
    assert found.convective_heating.dims == ("lev", "lat", "lon") and found.updraft_mass_flux.dims[0] == "ilev"
    assert found.tracer_tendency.dims == ("species", "lev", "lat", "lon")
    assert found.cape.units == "J kg-1" and found.lat.equals(state.lat)
    assert np.array_equal(found.surface_precipitation.values.ravel(), MAIN.surface_precipitation)
    tendency = found.tracer_tendency.transpose(..., "lev").values.reshape(3, 35, 51)[..., ::-1]
    assert np.array_equal(tendency, MAIN.tracer_tendency)

    zm.convect(state, preset="cam3").to_netcdf("plume.nc")
    later = zm.transport_momentum(state, xr.load_dataset("plume.nc"))
    assert later.eastward_wind_tendency.equals(zm.run(state, preset="cam3").eastward_wind_tendency)


def test_a_datasets_units_are_converted():
    state = dataset()
    state["pressure"] = (state.pressure / 100).assign_attrs(units="hPa")
    state["temperature"] = (state.temperature - 273.15).assign_attrs(units="degC")
    assert zm.convect(state).cape.values.ravel() == pytest.approx(MAIN.cape, abs=1e-5)
    state.height.attrs["units"] = "floors"
    with pytest.raises(geokos.InputError, match="height: the units are 'floors'; expected"):
        zm.convect(state)


def test_outputs_are_written_in_place_or_refused():
    padded = np.full((51, 40), 7.0)
    found = zm.convect(ZM, **ZM_SETTINGS, out={"convective_heating": padded.T[:35]})
    assert np.shares_memory(found.convective_heating, padded)
    assert np.array_equal(padded.T[:35], MAIN.convective_heating) and (padded[:, 35:] == 7).all()
    tendency = np.empty((3, 51, 35)).transpose(0, 2, 1)
    zm.transport_tracers(ZM, MAIN, out={"tracer_tendency": tendency})
    assert np.array_equal(tendency, MAIN.tracer_tendency)

    frozen = np.zeros((35, 51), order="F")
    frozen.flags.writeable = False
    for array, message in [
        (np.zeros((35, 51)), "expected the first axis to be contiguous"),
        (np.zeros((35, 51), np.float32, order="F"), "is an array of float32"),
        (np.zeros((35, 50), order="F"), r"has extents \(35, 50\); expected \(35, 51\)"),
        (frozen, "read-only"),
        ([[0.0] * 51] * 35, "is of type list"),
    ]:
        with pytest.raises(geokos.InputError, match=message):
            zm.convect(ZM, **ZM_SETTINGS, out={"convective_heating": array}, backend="openmp")  # a GPU copies
        assert not np.any(array)


def test_a_masked_value_fails_its_column_alone():
    temperature = np.ma.masked_array(ZM["temperature"])
    temperature[4, 30] = np.ma.masked
    with pytest.warns(
        geokos.ItemsFailedWarning, match="1 of 35 columns failed; column 4, level 30: temperature"
    ) as caught:
        found = zm.convect(ZM, **ZM_SETTINGS, temperature=temperature)
    assert caught[0].filename == __file__
    assert np.isnan(found.cape[4]) and np.array_equal(np.delete(found.cape, 4), np.delete(MAIN.cape, 4))


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"time_step": None}, "time_step is missing"),
        ({"cape_treshold": 1}, "did you mean 'cape_threshold'"),
        ({"cape_threshold": -1}, "cape_threshold"),
        ({"fields": "cap"}, "did you mean 'cape'"),
        ({"height": ZM["height"][:, 1:]}, r"height has extents \(35, 50"),
        ({"height": None}, "height is missing"),
        ({"height": ZM["height"] + 0j}, "height holds complex128"),
        ({"land_fraction": "sea"}, "land_fraction is text"),
        ({"backend": "gpu"}, "backend is 'gpu'"),
        (
            {"interface_pressure": ZM["interface_pressure"] / 100},
            "interface_pressure has no units, so it must be in Pa",
        ),
        (
            {"interface_pressure": np.full_like(ZM["interface_pressure"], 1e5)},
            "no column of the interface pressures runs steadily",
        ),
    ],
)
def test_refusals(changes, message):
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match=message):
        zm.run(ZM, **{"time_step": 1800, **changes})


def test_docstrings_list_the_fields_with_their_units():
    assert "temperature : (column, level), K" in zm.convect.__doc__
    assert "tracer_tendency : (tracer, column, level), kg kg-1 s-1" in zm.transport_tracers.__doc__


def test_units_count_wherever_arrays_say_them():
    path = save(
        "knots.h5", ZM | {"eastward_wind": ZM["eastward_wind"] * 3600 / 1852}, {"eastward_wind": "knots"}, **ZM_SETTINGS
    )
    with h5py.File(path) as file:
        assert zm.run(file).eastward_wind_tendency == pytest.approx(MAIN.eastward_wind_tendency, abs=1e-15)
    with pytest.raises(geokos.InputError, match="height has no units, so it must be in m, but it peaks at 52"):
        zm.convect(dataset().assign(height=lambda state: state.height / 1000))


def test_a_shared_profile_and_a_plume_without_its_settings():
    grid = {name: ZM[name][0] for name in ("pressure", "interface_pressure", "height", "interface_height")}
    assert zm.convect(ZM, **grid, **ZM_SETTINGS).cape[0] == MAIN.cape[0]
    with pytest.raises(geokos.InputError, match="lost the settings"):
        zm.evaporate(ZM, dict(MAIN), time_step=1800)
