"""Winds, fluxes and initial values in the forms that archives give them."""

import json

import numpy as np
import pytest
import xarray as xr
from helpers import geokos_json, refusal_of, run_config, sets, use_inputs
from windows import RADIUS, eastward_wind, read_windows

UNIT_EMISSION = 1e-9 * 4 * np.pi * RADIUS**2 * 86400


@pytest.fixture(autouse=True)
def _inputs():
    use_inputs("transport")


def emit(source, *keys):
    """As a share of 1e-9 kg m-2 s-1 over the globe and the run."""
    found, said = run_config("run.toml", f"tracers.co2.emissions={json.dumps(source)}", *keys)
    assert found["tracer_mass"].ravel()[-1] == pytest.approx(found["emitted"].ravel()[-1], rel=1e-9)
    return found["emitted"].ravel()[-1] / UNIT_EMISSION, said


def pack(source, *keys):
    geokos_json("pack", "pack.toml", *sets(f"input.file={json.dumps(source)}", *keys))
    return read_windows()


def speeds(packed):
    """The eastward wind next to the equator, over the cosine of latitude, as (window, level)."""
    eastward, latitudes = eastward_wind(*packed), np.linspace(-90, 90, 2 * packed[0]["ny"] + 1)[1::2]
    middle = len(latitudes) // 2
    return eastward[:, :, middle].mean(axis=-1) / np.cos(np.radians(latitudes[middle]))


@pytest.mark.parametrize(
    ("source", "share"),
    [
        (["flux_sector_a.nc", "flux_sector_b.nc"], 3),
        ("flux_downward.nc", -44.01 / 12.011),
        ("flux_bounds.nc", np.sin(np.radians(10))),
        ("flux_mid_month.nc", 1),
        ("flux_reordered_units.nc", 1),
        ("flux_per_year.nc", 3.169e-8),
        ("flux_carbon.nc", 44.01 / 12.011),
        ("flux_moles.nc", 0.04401),
        ("flux_masked.nc", 0.5),
        ("flux_noleap.nc", 1),
        ("flux_months_since.nc", 1),
    ],
    ids=str,
)
def test_emitted_mass(source, share):
    assert emit(source)[0] == pytest.approx(share, rel=1e-4)


def test_the_summary_counts_cells_without_a_flux():
    assert "cells, which emit nothing" in emit("flux_masked.nc")[1]


def test_a_month_holds_within_its_bounds_unless_it_repeats():
    assert "It lasts from 2015-07-01" in refusal_of("run.toml", "tracers.co2.emissions=flux_july.nc")
    assert emit("flux_july.nc", "tracers.co2.emissions_repeat=true", "tracers.co2.emissions_scale=2")[
        0
    ] == pytest.approx(2)


def flux(values, name="flux.nc", **axes):
    """Uniform over the globe. Each axis is its values and its units."""
    axes |= {"lat": ([-45.0, 45], "degrees_north"), "lon": ([90.0, 270], "degrees_east")}
    coordinates = {axis: (axis, points, {"units": units}) for axis, (points, units) in axes.items()}
    field = np.multiply.outer(1e-9 * np.array(values, float), np.ones((2, 2)))
    xr.Dataset({"flux": (tuple(axes), field, {"units": "kg m-2 s-1"})}, coordinates).to_netcdf(name)
    return name


def test_a_climatology_repeats_by_the_calendar_and_a_day_by_its_length():
    months = flux(np.arange(1, 13), time=(np.arange(12) + 0.5, "months since 2003-01-01"))
    assert emit(months, "tracers.co2.emissions_repeat=true", "transport.days=32", "transport.window_hours=6")[
        0
    ] == pytest.approx(31 + 2)
    hours = flux([1, 3], time=([6, 18], "hours since 2003-05-05"))
    assert emit(hours, "tracers.co2.emissions_repeat=true", "transport.days=1.5")[0] == pytest.approx(2.5)


def test_files_that_meet_are_one_series_and_sectors_add_to_it():
    units = "hours since 1970-01-01"
    parts = [flux([1, 2], "a.nc", time=([0, 12], units)), flux([2, 4], "b.nc", time=([12, 24], units))]
    assert emit(parts)[0] == pytest.approx(1.5)
    assert emit([*parts, flux([10, 10], "c.nc", time=([0, 12], units))])[0] == pytest.approx(11.5)


def test_levels_are_injected_at_their_heights():
    aloft = flux([0, 1], height=([1, 10], "km"))
    assert emit(aloft)[0] == pytest.approx(1)
    found = run_config("run.toml", f"tracers.co2.emissions={aloft}", "transport.days=0.125", "output.fields=all")[0]
    by_level = (found["mixing_ratio"][-1, 0] * found["air_mass"][-1]).sum(axis=(1, 2))
    assert by_level[0] > 0.9 * by_level.sum()


def test_a_gas_of_unknown_mass_must_be_given_one():
    assert "tracers.x.molar_mass" in refusal_of("run.toml", "tracers.x.emissions=flux_moles.nc")
    assert emit("flux_moles.nc", "tracers.co2.molar_mass=100")[0] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("source", "profile"),
    [
        ("initial_on_heights.nc", [1e-6, 2e-6, 3e-6]),
        ("initial_other_levels.nc", [3e-6] * 3),
        ("initial_mole_fraction.nc", [4e-4 * 44.01 / 28.965] * 3),
        ("initial_ppm.nc", [4e-4 * 44.01 / 28.965] * 3),
    ],
)
def test_initial_values(source, profile):
    found = run_config("run.toml", f"tracers.co2.initial={source}", "output.fields=all")[0]
    assert found["mixing_ratio"][0, 0].mean(axis=(1, 2)) == pytest.approx(profile, rel=1e-4)


def test_a_scalar_time_is_a_time():
    paths = ["winds_scalar_time_a.nc", "winds_scalar_time_b.nc"]
    both = pack(paths, "transport.days=0.25")
    assert (both[0]["windows"], both[0]["start"]) == (1, "2020-01-01 00:00:00")
    first, second = (speeds(pack(path, "transport.days=0.25")) for path in paths)
    assert abs(first - second).max() > 1 and speeds(both) == pytest.approx((first + second) / 2)


def test_given_coefficients_tell_the_order_and_humidity_checks_it():
    packed = pack("winds_from_ground.nc", "input.hybrid_a=[0,0,0,0]", "input.hybrid_b=[1,0.7,0.3,0]")
    assert speeds(packed)[0] == pytest.approx([40, 15, 2], rel=0.04)
    wrong = ("input.file=winds_from_ground.nc", "input.hybrid_a=[0,0,0,0]", "input.hybrid_b=[0,0.3,0.7,1]")
    assert "expected less at the top" in refusal_of("pack.toml", *wrong, command="pack")


def test_means_stand_in_the_middle_of_their_bounds():
    found = speeds(pack("winds_daily_means.nc", 'pack.start="2020-01-02 00:00"'))
    assert found.reshape(2, -1).mean(axis=1) == pytest.approx([1.25, 8.75], rel=0.04)


@pytest.mark.parametrize("name", ["gaussian", "half_polar", "cyclic", "standard_names", "spelt_units"])
def test_solid_rotation_on_any_grid(name):
    assert speeds(pack(f"winds_{name}.nc")) == pytest.approx(10, rel=0.04)


def test_an_axis_of_months_is_named():
    assert "Choose one month" in refusal_of("pack.toml", "input.file=winds_months.nc", command="pack")
    given = xr.load_dataset("winds_months.nc")
    given["u"] = given.u * xr.DataArray(np.arange(given.month.size) + 1, dims="month")
    given.to_netcdf("months.nc")
    first, second = (speeds(pack("months.nc", f"input.select.month={month}")) for month in given.month.values[:2])
    assert abs(first).min() > 1 and second == pytest.approx(2 * first)
    assert "has no month 99" in refusal_of("pack.toml", "input.file=months.nc", "input.select.month=99", command="pack")


def test_a_short_step_across_the_seam_is_not_counted_twice():
    coordinates = {"lat": [-45.0, 45], "lon": np.linspace(0.05, 359.95, 9)}
    xr.DataArray(np.full((2, 9), 1e-9), coordinates).to_dataset(name="co2").to_netcdf("thinned.nc")
    assert emit("thinned.nc")[0] == pytest.approx(1)


@pytest.mark.parametrize("grid", ["latlon", "cubed_sphere"])
def test_packing_regrids_and_turns_a_tracer_at_the_winds_speed(grid):
    own = pack("winds_gaussian.nc")[1]["air_mass"][0].sum()
    packed = pack("winds_gaussian.nc", f"transport.grid={grid}", "transport.resolution=24")
    assert packed[1]["air_mass"][0].sum() == pytest.approx(own, rel=1e-12)
    longitudes = np.arange(0.5, 360)
    wave = xr.DataArray(np.tile(2 + np.cos(np.radians(longitudes)), (2, 1)), {"lat": [-45, 45], "lon": longitudes})
    wave.to_dataset(name="wave").to_netcdf("wave.nc")
    run_config("pack.toml", "input.file=winds.gkw", "tracers.wave.initial=wave.nc", "output.fields=all")
    with xr.open_dataset("out.nc") as found:
        east = next(found[name] for name in found.variables if found[name].attrs.get("units") == "degrees_east")
        phase = np.angle((found.mixing_ratio[-1] * found.air_mass[-1] * np.exp(1j * np.radians(east))).sum())
    assert phase == pytest.approx(10 * 2 * 86400 / RADIUS, rel=0.02)


def test_interfaces_join_layers():
    keys = ("input.hybrid_a=[0,0,0,0]", "input.hybrid_b=[1,0.7,0.3,0]")
    whole, joined = (
        pack("winds_from_ground.nc", *keys)[1],
        pack("winds_from_ground.nc", *keys, "pack.interfaces=[0,2,3]")[1],
    )
    for name in ("air_mass", "x_transfer"):
        assert joined[name] == pytest.approx(np.add.reduceat(whole[name], [0, 2], axis=1), rel=1e-9)
    assert "rise from 0" in refusal_of(
        "pack.toml", "input.file=winds_from_ground.nc", *keys, "pack.interfaces=[1,3]", command="pack"
    )


HOURS = "hours since 1970-01-01"


def test_sectors_add_up_whatever_their_stamps_and_order():
    midnight, noon = flux([1, 1], "a.nc", time=([0, 24], HOURS)), flux([3, 3], "b.nc", time=([12, 36], HOURS))
    found, said = emit([midnight, noon])
    assert found == pytest.approx(4) and "2 sectors, which add up" in said
    halves = [flux([value], f"{n}.nc", time=([12 * (n % 2)], HOURS)) for n, value in enumerate((0, 1, 0, 3))]
    assert emit(halves)[0] == pytest.approx(2)


def test_a_file_that_the_run_does_not_reach_gets_a_warning():
    paths = [flux([1, 1], "a.nc", time=([0, 24], HOURS)), flux([3], "b.nc", time=([4000], HOURS))]
    assert "b.nc: flux is not used" in emit(paths)[1]


def test_an_axis_of_sectors_is_summed_and_another_is_no_height():
    assert emit(flux([1, 2, 4], sector=([0, 1, 2], "1")))[0] == pytest.approx(7)
    months = flux([1, 2, 4], month=([1, 2, 3], "1"))
    assert "has the axis month" in refusal_of("run.toml", f"tracers.co2.emissions={months}")


@pytest.mark.parametrize(
    ("gas", "units", "mass", "share"),
    [("so2", "kg S m-2 s-1", 64.07, 64.07 / 32.06), ("c2h6", "kg C m-2 s-1", 30.07, 30.07 / 24.022)],
)
def test_a_flux_of_one_element_is_scaled_by_its_atoms(gas, units, mass, share):
    given = xr.load_dataset(flux(1))
    given.flux.attrs["units"] = units
    given.to_netcdf("element.nc")
    found = run_config("run.toml", f"tracers.{gas}.emissions=element.nc", f"tracers.{gas}.molar_mass={mass}")[0]
    assert found["emitted"].ravel()[-1] / UNIT_EMISSION == pytest.approx(share)


def test_a_gas_whose_name_begins_with_carbon_is_no_carbon():
    assert "molar_mass" in refusal_of("run.toml", "tracers.carbon_tetrachloride.emissions=flux_moles.nc")
