"""Samples and footprints, against the run's own snapshots and other people's files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import assert_same_bits, geokos, settings, shared
from windows import GRAVITY, HYBRID_KEYS, files, on_map, pack, refusal, run_transport, stored, table, weather

CASE = (
    "input.case=dcmip11",
    "transport.grid=latlon",
    "transport.resolution=6",
    "transport.levels=5",
    "transport.days=1",
)


def test_a_sample_is_its_cell_between_the_steps():
    places = table(
        time=[3, 3.25, 3, 3, 4, 24, 25, 23.5],
        latitude=0,
        longitude=[160, 160, 160, -200, 160, 160, 160, 160],
        pressure=[55_000, 55_000, np.nan, np.nan, 55_000, 55_000, 55_000, 55_000],
        height=[np.nan, np.nan, 5000, np.nan, np.nan, np.nan, np.nan, np.nan],
        hours=[0, 0, 0, 0, 2, 0, 0, 2],
    )
    found, summary = run_transport(*CASE, places, "output.every_hours=1", "tracers.a.initial=q1")
    assert summary["steps"] == 24 and summary["observations_outside"] == 2
    middle, lowest = found["mixing_ratio"][:, 0, [2, 4], 3, 5].T  # an edge belongs to the cell north of it
    mean = (middle[3] + 2 * middle[4] + middle[5]) / 4
    expected = [middle[3], 0.75 * middle[3] + 0.25 * middle[4], middle[3], lowest[3], mean, middle[24], np.nan, np.nan]
    assert middle[3] > 1e-3 and found["sampled"][0] == pytest.approx(expected, rel=1e-13, nan_ok=True)


def test_heights_follow_the_files_temperature():
    pack(files(stored(weather())), *HYBRID_KEYS)
    keys = ("input.file=winds.gkw", "transport.convection=none", "tracers.a.initial=levels.nc")
    on_map("levels.nc", np.arange(9.0)[:, None, None] * np.ones((2, 4)), "kg kg-1", level=np.arange(1, 10))
    # The lowest layer is 4.4% of the air, which is 387 m deep at the equator's 301 K and 370 m near the pole.
    places = table(start="2020-02-28", time=[0, 0], latitude=[5, 85], longitude=40, height=385)
    assert run_transport(*keys, places)[0]["sampled"][0] == pytest.approx([8, 7])


@pytest.mark.parametrize(("grid", "precision"), [("latlon", "double"), ("cubed_sphere", "single")])
def test_footprints_predict_a_run_with_all_the_physics(grid, precision):
    random = np.random.default_rng(1)
    air = weather(hours=(0, 6, 12, 18))
    air["mumf"] = (0.02 * air.q / air.q.max()).assign_attrs(units="kg m-2 s-1")
    pack(
        files(stored(air)), *HYBRID_KEYS, f"transport.grid={grid}", "transport.resolution=6", "transport.window_hours=3"
    )
    times = ("time", np.array([0, 12]), {"units": "hours since 2020-02-28"})
    flux = on_map("flux.nc", np.array([3e-9, -1e-9])[:, None, None] * np.ones((2, 4)), "kg m-2 s-1", time=times)
    places = {"latitude": random.uniform(-90, 90, 6), "longitude": random.uniform(0, 360, 6)}
    keys = (
        "input.file=winds.gkw",
        table(
            start="2020-02-28",
            time=[1.1, 7, 12, 13.3, 18, 40],
            hours=[0, 9, 0, 0.2, 0, 0],
            height=[0, 900] * 3,
            **places,
        ),
        f"architecture.precision={precision}",
        "transport.advection=second_moments",
        "transport.diffusivity=30",
        "transport.flux_hours=12",
        "tracers.co2={initial = 'hills', units = 'ppm', lifetime_days = 3}",
        f"tracers.co2.emissions={flux if grid == 'latlon' else 3e-9}",  # the cube would sample a map's cells
        f"tracers.co2.loss_rate={on_map('loss.nc', random.uniform(0, 1e-5, (9, 3, 6)), 's-1', level=np.arange(1, 10))}",
        "tracers.co2.deposition_velocity=0.003",
        "output.fields=all,footprint,initial_sensitivity",
    )
    found = run_transport(*keys)[0]
    assert np.isnan(found["footprint"][-1]).all() and found["footprint"].shape[:2] == (6, 2)
    fluxes = np.multiply.outer([3e-9, -1e-9] if grid == "latlon" else [3e-9] * 2, np.ones_like(found["cell_area"]))
    predicted = np.tensordot(found["footprint"], fluxes, fluxes.ndim)
    predicted += np.tensordot(found["initial_sensitivity"], found["mixing_ratio"][0, 0], fluxes.ndim)
    assert predicted[:5] == pytest.approx(found["sampled"][0, :5], rel=1e-12 if precision == "double" else 1e-4)
    geokos("plot", "out.nc")


def era5_at(date, days):
    """ERA5's one time is steady, and so can stand for any date."""
    era5 = shared("transport/public/era5_tl31_19590102T00.nc")
    keys = (f"pack.start='{date}'", f"transport.days={days}", "transport.grid=latlon", "transport.resolution=6")
    pack(files(era5), *keys, "transport.window_hours=24")
    return "input.file=winds.gkw"


def test_obspack():
    path = shared("transport/public/ch4_esp_surface-flask_2_representative.nc")
    given = xr.load_dataset(path)
    inside = ((given.time >= np.datetime64("1993-09-01")) & (given.time <= np.datetime64("1993-10-11"))).values
    keys = (era5_at("1993-09-01", 40), f"input.observations={path}")
    found, summary = run_transport(*keys, "tracers.ch4={initial = 1800, units = 'ppb'}")
    assert found["observed"] == pytest.approx(1e9 * given.value.values, rel=1e-6)
    assert found["observed_uncertainty"] == pytest.approx(1e9 * given.value_std_dev.values, rel=1e-6, nan_ok=True)
    assert inside.any() and summary["observations_outside"] == np.sum(~inside)
    assert found["sampled"][0] == pytest.approx(np.where(inside, 1800, np.nan), nan_ok=True)
    assert "it is of ch4; expected observations of the tracer co2" in refusal(*keys, "tracers.co2.initial=0")


@pytest.mark.parametrize(
    ("name", "gas", "units", "date"),
    [
        ("oco2-spectrometer_oco2_20150131-336_co2-column.nc", "co2", "ppm", "2015-01-31"),
        ("gosat-fts_gosat_20170318_ch4-column.nc", "ch4", "ppb", "2017-03-18"),
    ],
)
def test_columns_take_their_kernels(name, gas, units, date):
    given = xr.load_dataset(shared(f"transport/public/{name}")).reset_coords(drop=True)
    given["time"] = np.full(given.sizes["time"], np.datetime64(date, "ns"))  # so that a snapshot has their model
    given.to_netcdf("at_start.nc")
    profile = on_map(
        "profile.nc",
        np.array([300.0, 500])[:, None, None] * np.ones((2, 4)),
        units,
        level=("level", [1, 1000], {"units": "hPa"}),
    )
    keys = (era5_at(date, 1), f"tracers.{gas}={{initial = '{profile}', units = '{units}'}}")
    found = run_transport(*keys, f"input.observations=['at_start.nc', '{shared(f'transport/public/{name}')}']")[0]
    at_start, real = np.split(found["sampled"][0], 2)
    interfaces = found["hybrid_a"] + 1e5 * found["hybrid_b"]
    for n, sounding in enumerate(given.isel(time=n).astype(float) for n in range(len(real))):
        middles = (interfaces[1:] + interfaces[:-1]) / 2e5 * float(sounding.pressure_levels.max())
        column = found["mixing_ratio"][0, 0, :, int(sounding.lat + 90) // 30, int(sounding.lon % 360) // 30]
        model, prior = np.interp(sounding.pressure_levels, middles, column), sounding[f"{gas}_profile_apriori"]
        expected = (sounding.pressure_weights * (prior + sounding[f"x{gas}_averaging_kernel"] * (model - prior))).sum()
        assert at_start[n] == pytest.approx(float(expected), rel=1e-5)
    assert real == pytest.approx(at_start, rel=0.03)
    assert found["observed"] == pytest.approx(np.tile(given[f"x{gas}"], 2), rel=1e-6)

    lite = given.rename(lat="latitude", lon="longitude", pressure_weights="pressure_weight", lev="levels")
    lite = lite.assign({f"x{gas}_quality_flag": ("time", np.ones(len(real), "i1"))}).swap_dims(time="sounding_id")
    lite["pressure_weight"][0, 3] = at_start[0] = np.nan
    lite.to_netcdf("lite.nc")
    found, summary = run_transport(*keys, "input.observations=lite.nc")
    assert np.array_equal(found["sampled"][0], at_start, equal_nan=True) and summary["observations_flagged"] == len(
        real
    )


def test_tracers_have_their_own_units():
    Path("places.csv").write_text("time,lat,lon,value (ppb),uncertainty\n1970-01-01 06:00,1,2,410000,500\n")
    tracers = ("tracers.co2={initial = 400, units = 'ppm'}", "tracers.x={initial = 2, units = 'ppt', molar_mass = 146}")
    found = run_transport(*CASE, *tracers, "input.observations=places.csv", "transport.observed=co2")[0]
    air = found["air_mass"][0].sum()
    assert air == pytest.approx(found["cell_area"].sum() * (1e5 - found["hybrid_a"][0]) / GRAVITY)
    assert found["tracer_mass_co2"][0] == pytest.approx(air * 400e-6 * 44.01 / 28.965, rel=1e-4)
    assert [
        found[name][0] for name in ("sampled_co2", "sampled_x", "observed", "observed_uncertainty")
    ] == pytest.approx([400, 2, 410, 0.5])
    assert xr.load_dataset("out.nc").mixing_ratio_x.units == "ppt"
    Path("out.nc").rename("first.nc")
    again = run_transport(*CASE, "tracers.co2={initial = 'first.nc', units = 'mol mol-1'}")[0]
    assert again["mixing_ratio"] == pytest.approx(4e-4)


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ("1970-01-01,95,0", (), "places.csv:2: its latitude is 95"),
        ("1970,5,0", (), "places.csv:2: its time is '1970'"),
        ("1970-01-01,5,abc", (), "places.csv:2"),
        ("1970-01-01,5,0", ("transport.inversion={regions = 'a.nc', max_iterations = 0}",), "max_iterations"),
        ("1970-01-01,5,", (), "its longitude is missing"),
        (
            "1970-01-01,5,0",
            ("output.fields=footprint", "transport.advection=ppm"),
            "'first_moments' or 'second_moments'",
        ),
        ("1970-01-01,5,0", ("output.fields=footprint",), "transport.observed is missing"),
        ("1970-01-01,5,0", ("tracers.a.units=ppm",), "tracers.a.molar_mass"),
        ("1970-01-01,5,0", ("tracers.co2.units=ppm", "tracers.b.initial=0", "output.layout=stacked"), "units differ"),
    ],
)
def test_refusals(rows, keys, message):
    Path("places.csv").write_text(f"time,latitude,longitude\n{rows}\n")
    assert message in refusal(*CASE, "input.observations=places.csv", *keys)


def test_columns_that_would_be_misread():
    for heading, message in [
        ("date,lat,lon,x", "a heading with the columns time"),
        ("time (JST),lat,lon,x", "expected UTC"),
        ("time,lat,lon,height (m asl)", "above the ground"),
    ]:
        Path("places.csv").write_text(f"{heading}\n1970-01-01,5,0,850\n")
        assert message in refusal(*CASE, "input.observations=places.csv")
    Path("places.csv").write_text(
        "time,lat,lon,pressure,value,height_m\n1970-01-01,5,0,850,-999.99,1\n1970-01-01,5,0,850,400,1\n"
    )
    said = geokos("run", *settings(*CASE, "input.observations=places.csv", "tracers.a.initial=0", scheme="transport"))
    assert all(each in said.stderr for each in ("are they in hPa", "'height_m' is not used", "tracers.a.units missing"))
    assert "1 values are flagged as unfit, or are fill values" in said.stdout


def test_obspacks_flags_altitudes_and_gas():
    numbers = {"latitude": 0, "longitude": 160, "value": 1e-6, "altitude": 5000, "intake_height": [5000, np.nan, 0]}
    given = xr.Dataset({name: ("obs", np.broadcast_to(values, 3)) for name, values in numbers.items()})
    given["time"] = ("obs", [3] * 3, {"units": "hours since 1970-01-01"})
    given["qcflag"] = ("obs", np.array([b"...", b"N..", b".X."]))
    given.assign_attrs(dataset_parameter="ch4").to_netcdf("flasks.nc")
    found = run_transport(*CASE, "input.observations=flasks.nc", "tracers.ch4.initial=q1")[0]
    assert np.isnan(found["observed"]).tolist() == [False, True, False]
    assert found["sampled"][0, 0] == found["sampled"][0, 1] > found["sampled"][0, 2]
    given.assign_attrs(dataset_parameter="c2h6").to_netcdf("flasks.nc")
    assert "it is of c2h6" in refusal(*CASE, "input.observations=flasks.nc", "tracers.ch4.initial=0")


def test_means_follow_the_trapezoidal_rule():
    keys = (*CASE, "tracers.a.initial=q1", "transport.window_hours=3")
    each = run_transport(*keys, "output.every_hours=3")[0]
    found = run_transport(*keys, "output.every_hours=15", "output.mean=true")[0]
    assert found["time_bounds"].tolist() == [[0, 0], [0, 54_000], [54_000, 86_400]]
    for snapshot, span in ((1, slice(0, 6)), (2, slice(5, 9))):
        air, ratios = each["air_mass"][span], each["mixing_ratio"][span, 0]
        expected = np.trapezoid(air * ratios, axis=0) / np.trapezoid(air, axis=0)
        assert found["mixing_ratio"][snapshot, 0] == pytest.approx(expected, rel=1e-13)
    assert_same_bits({"last": found["tracer_mass"][-1]}, {"last": each["tracer_mass"][-1]})


def test_emissions_without_diffusion_get_a_warning():
    said = [
        geokos("run", *settings(*CASE, "tracers.a.emissions=1", *more, scheme="transport")).stderr
        for more in ((), ("transport.diffusivity=1",), ("transport.diffusion=false",))
    ]
    assert ["no diffusion mixes" in each for each in said] == [True, False, False]
