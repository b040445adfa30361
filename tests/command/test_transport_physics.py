"""Emissions, decay, diffusion and convection, from files."""

import numpy as np
import pytest
import xarray as xr
from helpers import geokos, settings
from windows import (
    GRAVITY,
    HYBRID_KEYS,
    RADIUS,
    files,
    on_map,
    pack,
    read_windows,
    refusal,
    run_transport,
    stored,
    weather,
)

WEATHER = weather()
CASE = ("input.case=cosine_bell", "transport.resolution=12", "transport.days=2")


def surface_field(values, **coordinates):
    coordinates |= {"lat": np.arange(87.5, -90, -5), "lon": np.arange(-177.5, 180, 5)}
    return xr.DataArray(np.zeros([len(axis) for axis in coordinates.values()]) + values, coordinates, name="flux")


def calm(**fields):
    """Without wind or change."""
    still = WEATHER.isel(valid_time=[0]).assign(u=lambda each: 0 * each.u, v=lambda each: 0 * each.v)
    return still.assign({name: (0 * still.u + values).drop_attrs() for name, values in fields.items()})


@pytest.mark.parametrize("grid", ["latlon", "cubed_sphere"])
def test_emissions_land_in_their_place_at_their_times(grid):
    flux = surface_field(0, time=[0, 1]).assign_attrs(units="kg/m2/s")
    flux.time.attrs["units"] = "days since 1970-01-01"
    flux.loc[{"lat": 37.5, "lon": -97.5}] = [1e-9, 3e-9]
    keys = (*CASE, f"transport.grid={grid}", f"tracers.co2.emissions={stored(flux)}", "transport.tilt=0")
    found, summary = run_transport(*keys, "output.every_hours=1")
    area = RADIUS**2 * np.radians(5) * (np.sin(np.radians(40)) - np.sin(np.radians(35)))
    assert found["tracer_mass"][[24, 48], 0] == pytest.approx(86_400 * area * np.array([1e-9, 4e-9]), rel=1e-12)
    assert found["emitted"] == pytest.approx(found["tracer_mass"], rel=1e-13) and summary["co2_mass_error"] < 1e-13
    east, north = (
        np.meshgrid(found["longitude"], found["latitude"])
        if grid == "latlon"
        else (found["longitude"], found["latitude"])
    )
    peak = found["column_mean"][1, 0].argmax()
    assert (east.flat[peak], north.flat[peak]) == pytest.approx((262.5, 37.5), abs=5)
    assert "expected it to cover the run" in refusal(*keys, "transport.days=3")


def test_emissions_hold_between_their_bounds_and_not_across_gaps():
    def emitted(days, **more):
        flux = surface_field(np.arange(1.0, 4)[:, None, None], time=days).to_dataset().assign(more)
        flux.time.attrs |= {"units": "days since 1970-01-01"} | ({"bounds": "ends"} if more else {})
        return *CASE, f"tracers.x.emissions={stored(flux)}"

    found, _ = run_transport(*emitted([-15, 15, 45], ends=(("time", "two"), [[-31, 0], [0, 31], [31, 59]])))
    assert found["emitted"][-1, 0] == pytest.approx(2 * 4 * np.pi * RADIUS**2 * 2 * 86_400)
    assert "has no value for 1970-01-01" in refusal(*emitted([-30, -29, 30]))


def test_decay_and_an_initial_field():
    start = surface_field(4e-4 + 1e-5 * np.sin(np.radians(np.arange(87.5, -90, -5)))[:, None]).assign_attrs(
        units="kg kg-1"
    )
    found, summary = run_transport(*CASE, f"tracers.x.initial={stored(start)}", "tracers.x.half_life_days=1")
    assert found["mixing_ratio"][0, 0, 0] == pytest.approx(
        4e-4 + 1e-5 * np.sin(np.radians(found["latitude"])), abs=1e-7
    )
    assert found["tracer_mass"][1, 0] / found["tracer_mass"][0, 0] == pytest.approx(0.25, rel=1e-13)
    assert (
        found["decayed"][1, 0] == pytest.approx(3 * found["tracer_mass"][1, 0], rel=1e-13)
        and summary["x_mass_error"] < 1e-13
    )


def test_bad_tracers():
    missing, moles = (
        stored(surface_field(np.nan), "a.nc"),
        stored(surface_field(1).assign_attrs(units="mol m-2 s-1"), "b.nc"),
    )
    for key, message in {
        "tracers.x.initial=bels": "did you mean",
        "tracers.x.lifetime=3": "unknown key 'lifetime' in [tracers.x]",
        "tracers.x=3": "expected tables such as",
        f"tracers.x.emissions={missing}": "flux is missing everywhere",
        f"tracers.x.emissions={moles}": "expected tracers.x.molar_mass",
        f"tracers.x.initial={stored(surface_field(1)[:20], 'c.nc')}": "does not cover the globe",
        "transport.convection=zm": "has no temperature",
        "output.every_hours=1.5": "expected a whole number of them",
    }.items():
        assert message in refusal(*CASE, key)


def test_diffusion_is_the_implicit_step_with_the_files_diffusivity():
    pack(files(stored(calm(KH=50.0))), *HYBRID_KEYS, "transport.days=0.25", "pack.air=moist")
    header, sections = read_windows()
    found, _ = run_transport("input.file=winds.gkw", "tracers.x.emissions=1e-9")
    cell, area = 150, found["cell_area"].flat[150]
    air, exchange, temperature = (sections[name][0, :, cell] for name in ("air_mass", "exchange", "temperature"))
    pressure = header["hybrid_a"][0] + GRAVITY * np.cumsum(air)[:-1] / area
    density = pressure / (287.04 * (temperature[1:] + temperature[:-1]) / 2)
    assert exchange[:-1] == pytest.approx(density**2 * 50 * area**2 / ((air[1:] + air[:-1]) / 2), rel=1e-4)

    difference = np.diff(np.eye(9), axis=0)
    matrix = np.diag(air) + 3 * 3600 * difference.T @ np.diag(exchange[:-1]) @ difference
    expected = np.linalg.solve(matrix, np.eye(9)[-1] * 1e-9 * area * 6 * 3600)
    assert found["mixing_ratio"][-1, 0].reshape(9, -1)[:, cell] == pytest.approx(expected, abs=1e-12 * expected.max())


def test_a_files_updraft_carries_the_lowest_air_to_where_it_detrains():
    rising = xr.DataArray(1e-3 * np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 0]), dims="edge")
    weather_with_plume = calm().assign(CMFMC=(0 * calm().sp + rising).drop_attrs())
    assert pack(files(stored(weather_with_plume)), *HYBRID_KEYS, "transport.days=0.25", "pack.air=moist")[
        "physics"
    ] == ["convection", "zm"]
    start = surface_field((np.arange(9) == 8)[:, None, None], level=np.arange(9))
    found, summary = run_transport("input.file=winds.gkw", f"tracers.x.initial={stored(start, 'x.nc')}")
    moved = found["mixing_ratio"][-1, 0] * found["air_mass"][-1] / found["cell_area"]
    assert (
        moved[3] == pytest.approx(1e-3 * 6 * 3600, rel=1e-9) and not moved[:3].any() and summary["x_mass_error"] < 1e-13
    )


@pytest.mark.parametrize("precision", ["double", "single"])
def test_zm_lifts_emissions_in_the_tropics_and_keeps_the_budget(precision):
    pack(files(stored(WEATHER)), *HYBRID_KEYS)
    keys = (
        "input.file=winds.gkw",
        "tracers.radon.emissions=1e-12",
        "tracers.one.initial=1",
        f"architecture.precision={precision}",
    )
    without, (found, summary) = run_transport(*keys)[0], run_transport(*keys, "transport.convection=zm")
    aloft = [
        (each["mixing_ratio"] * each["air_mass"][:, None])[-1, 1, :6].sum(axis=(0, 2)) for each in (without, found)
    ]
    assert aloft[1][5] > 0.01 * found["emitted"][-1, 1] / 12 > 100 * aloft[0][5] and aloft[1][0] < 1e-3 * aloft[1][5]
    assert summary["radon_mass_error"] < (1e-13 if precision == "double" else 1e-6) and summary["one_overshoot"] < 1e-12
    geokos("check", *settings(*keys, "transport.convection=zm", scheme="transport"))


def test_convection_does_not_depend_on_a_tracers_zero_or_sign():
    pack(files(stored(WEATHER)), *HYBRID_KEYS)
    keys = ("a.emissions=1e-8", "b.emissions=1e-8", "b.initial=6e-4", "c.emissions=-1e-8")
    found, _ = run_transport("input.file=winds.gkw", "transport.convection=zm", *(f"tracers.{key}" for key in keys))
    a, b, c = found["mixing_ratio"][-1]
    assert a[:6].max() > 0.01 * a.max() and a.min() >= 0
    assert np.abs(b - 6e-4 - a).max() < 1e-9 * a.max() and np.array_equal(-c, a)


@pytest.mark.parametrize("flow", ["still levels", "weather"])
def test_single_precision_keeps_small_emissions_and_slow_decay(flow):
    pack(files(stored(WEATHER.assign(KH=(0 * WEATHER.u + 20).drop_attrs()))), *HYBRID_KEYS)
    ripple = 6e-4 + 1e-5 * np.sin(np.radians(np.arange(87.5, -90, -5)))[:, None]
    aloft = surface_field(1e-12, level=np.arange(9)).assign_attrs(units="kg m-2 s-1")
    keys = (
        *(CASE if flow == "still levels" else ("input.file=winds.gkw", "transport.convection=zm")),
        *("tracers.a.initial=6e-4", "tracers.a.emissions=1e-11"),
        *(
            f"tracers.b.initial={stored(surface_field(ripple).assign_attrs(units='kg kg-1'), 'b.nc')}",
            "tracers.b.emissions=1e-10",
        ),
        *("tracers.c.initial=5e-7", "tracers.c.lifetime_days=43800"),
        *("tracers.d.initial=1e-6", "tracers.d.half_life_days=2.09e6"),
        *("tracers.e.initial=1e-6", "tracers.e.lifetime_days=0.1", "tracers.e.emissions=1e-9"),
        *("tracers.f.initial=6e-4", f"tracers.f.emissions={stored(aloft, 'f.nc') if flow == 'weather' else 1e-12}"),
    )
    single, double = (run_transport(*keys, f"architecture.precision={name}")[0] for name in ("single", "double"))
    # The air's own mass is rounded too, so the means are compared.
    gain, exact = (
        np.diff(each["tracer_mass"].T / each["air_mass"].reshape(2, -1).sum(1))[:, 0] for each in (single, double)
    )
    assert gain / exact == pytest.approx(1, abs=0.01)
    assert single["decayed"][-1] == pytest.approx(double["decayed"][-1], rel=1e-4)
    change, exact_change = (
        np.diff(each["mixing_ratio"][:, [0, 2, 3]], axis=0)[0].reshape(3, -1) for each in (single, double)
    )
    assert (np.abs(change - exact_change).max(1) < 0.01 * np.abs(exact_change).max(1)).all()


@pytest.mark.parametrize("precision", ["double", "single"])
def test_losses_and_a_daughter_follow_their_equations(precision):
    rates = on_map("oh.nc", np.array([0, 2e-6])[:, None, None] * np.ones((3, 6)), "s-1", level=[1, 2])
    keys = ("input.case=cosine_bell", "transport={resolution = 3, levels = 2, days = 4, advection = 'first_moments'}")
    found, summary = run_transport(
        *keys,
        f"architecture.precision={precision}",
        f"tracers.ch4={{initial = 1, loss_rate = '{rates}'}}",
        "tracers.dust={initial = 1, deposition_velocity = 0.01}",
        "tracers.lead.initial=0",
        "tracers.radon={initial = 1, half_life_days = 4, decays_to = 'lead'}",
    )
    seconds, density = 4 * 86_400, 1e5 / (287.042 * 288)
    deposited = 0.01 * density * seconds / (5e4 / GRAVITY)
    expected = [[1, np.exp(-2e-6 * seconds)], [1, np.exp(-deposited)], [0.5 * 210 / 222] * 2, [0.5] * 2]
    assert found["mixing_ratio"][-1].reshape(4, 2, -1) == pytest.approx(
        np.repeat(expected, 54).reshape(4, 2, -1), rel=1e-5
    )
    assert all(
        summary[f"{name}_mass_error"] < (1e-14 if precision == "double" else 1e-5)
        for name in ("ch4", "dust", "lead", "radon")
    )
    assert "expected another of the tracers" in refusal(*keys, "tracers.a={lifetime_days = 1, decays_to = 'b'}")
    assert "tracers.b.molar_mass" in refusal(
        *keys, "tracers.radon={lifetime_days = 1, decays_to = 'b'}", "tracers.b.initial=0"
    )
