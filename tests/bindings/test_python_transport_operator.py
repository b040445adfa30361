"""The operator from fluxes to samples, against the command and the dense formula."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from inversions import bands, covariance, totals_of
from windows import pack, run_transport, table

import geokos

PLACES = {"time": [2.5, 7, 12], "latitude": [-40, 10, 80], "longitude": [30, 200, 300], "height": [0, 5000, 0]}


@pytest.fixture
def winds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pack("input.case=dcmip11", "transport={resolution = 3, levels = 3, days = 0.5, window_hours = 6}")
    table(**PLACES)
    return "winds.gkw"


@pytest.mark.parametrize("precision", ["double", "single"])
def test_it_is_the_commands_run_and_its_transpose(winds, precision):
    physics = {"diffusivity": 900, "deposition_velocity": 0.01, "loss_rate": 1e-6}
    operator = geokos.transport.Operator(winds, pd.read_csv("places.csv"), flux_hours=6, precision=precision, **physics)
    keys = ("input.file=winds.gkw", "input.observations=places.csv", "transport={flux_hours = 6, diffusivity = 900}")
    tracer = "tracers.a={initial = 'q2', emissions = 1e-2, deposition_velocity = 0.01, loss_rate = 1e-6}"
    found = run_transport(*keys, tracer, "output.fields=all,footprint")[0]
    close = 1e-12 if precision == "double" else 1e-5
    assert operator.sample(1e-2, found["mixing_ratio"][0, 0]) == pytest.approx(found["sampled"][0], rel=close)
    matrix = found["footprint"].reshape(3, -1)
    assert operator.T @ np.eye(3) == pytest.approx(matrix.T, abs=close * matrix.max())
    flux = np.random.default_rng(0).random(operator.shape[1])
    assert pickle.loads(pickle.dumps(operator)) @ flux == pytest.approx(matrix @ flux, rel=close)


def test_an_inversion_of_a_sounding_and_a_point(winds):
    places = {"time": [3e4, 4e4, 9e4], "latitude": 20, "longitude": [0, 40, 0]}
    places |= {"pressure_levels": [[3e4, 9e4], [np.nan] * 2, [np.nan] * 2], "level_weights": [[0.4, 0.6]] * 3}
    with pytest.warns(UserWarning, match="1 of the 3 observations lie outside"):
        operator = geokos.transport.Operator([winds], places, advection="upwind", diffusion=False)
    assert operator.sensitivities([1, 0, 0]).initial_sensitivity.sum() == pytest.approx(1)
    matrix, residual = operator.rmatmat(np.eye(3)).T[:2], np.array([2e-6, -1e-6])
    east, north = np.radians([operator.longitude.ravel(), operator.latitude.ravel()])
    points = 6371.22 * np.c_[np.cos(east) * np.cos(north), np.sin(east) * np.cos(north), np.sin(north)]
    prior = 1e-14 * np.exp(-np.linalg.norm(points[:, None] - points, axis=-1) / 4000)
    expected = prior @ matrix.T @ np.linalg.solve(matrix @ prior @ matrix.T + 1e-12 * np.eye(2), residual)
    found = operator.invert([*residual, 1], 1e-6, 1e-7, correlation_km=4000, regions=operator.latitude > 0)
    assert found.flux_change.ravel() == pytest.approx(expected, rel=1e-9, abs=0)
    assert found.region_change[1] == pytest.approx(
        43_200 * np.sum((operator.area * (operator.latitude > 0)).ravel() * expected)
    )


def test_the_twin_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(3)
    station, time = (each.ravel() for each in np.meshgrid(np.arange(40), np.arange(6, 289, 6)))
    places = {"latitude": np.degrees(np.arcsin((station + 0.5) / 20 - 1)), "longitude": station * 137.508 % 360}
    pack("input.case=deformational", "transport.resolution=12")
    operator = geokos.transport.Operator(
        "winds.gkw", {"time": 3600 * time, **places}, flux_hours=96, advection="second_moments"
    )
    grid = {"longitude": operator.longitude, "latitude": operator.latitude, "period": operator.period_start}
    prior = covariance(grid, np.full(operator.shape[1], 1e-8), 2e6, 10)
    truth = np.linalg.cholesky(prior) @ random.standard_normal(len(prior))
    found, summary = run_transport(
        "input.file=winds.gkw",
        table(time=time, value=operator @ truth + random.normal(0, 1e-7, len(time)), uncertainty=1e-7, **places),
        "tracers.a.initial=0",
        "transport={advection = 'second_moments', flux_hours = 96}",
        "transport.inversion={uncertainty = 1e-8, correlation_km = 2000, correlation_days = 10}",
        bands(),
    )
    assert 0.9 < summary["chi_squared"] < 1.1 and summary["passes"] <= 30
    assert np.all(np.abs(found["region_total"] - totals_of(found) @ truth) < 3 * found["region_uncertainty"])
    assert np.all(found["region_uncertainty"] < 0.2 * found["prior_region_uncertainty"])


def test_refusals(winds):
    places = pd.read_csv("places.csv")
    for settings, message in [
        ({"advection": "ppm"}, "no adjoint"),
        ({"days": 1}, "4 windows are wanted"),
        ({"flux_hours": 4}, "whole number"),
    ]:
        with pytest.raises(geokos.InputError, match=message):
            geokos.transport.Operator(winds, places, **settings)
    with pytest.raises(geokos.InputError, match=r"flux has the shape \(5,\)"):
        geokos.transport.Operator(winds, places, diffusivity=1).sample(np.ones(5))
    with pytest.warns(UserWarning, match="no diffusion"), pytest.raises(geokos.InputError, match="max_iterations"):
        geokos.transport.Operator(winds, places).invert(1, 1, 1, max_iterations=0)


def test_columns_have_the_names_units_and_zones_of_a_table(winds):
    plain = {"time": [7200], "latitude": 10, "longitude": 20, "pressure": 50_000}
    frame = pd.DataFrame(
        {"time": pd.to_datetime(["1970-01-01 11:00+09:00"]), "Lat": 10, "lon": 20, "pressure (hPa)": 500}
    )
    labelled = xr.Dataset(
        {"lat": 10, "lon": 20, "pressure": ((), 500, {"units": "hPa"})}, {"time": [np.datetime64(2, "h")]}
    )
    found = [geokos.transport.Operator(winds, each, diffusivity=900).sample(1)[0] for each in (plain, frame, labelled)]
    assert found[0] == found[1] == found[2] > 0


def test_a_grids_losses_feed_a_daughter_and_have_an_adjoint():
    grid = geokos.transport.Grid("latlon", 2, advection="upwind")
    air, ratios = np.ones((1, 2, 4)), np.array([1.0, 0])[:, None, None, None] * np.ones((1, 2, 4))
    window = {
        "x_transfer": 0,
        "y_transfer": 0,
        "duration": 1,
        "loss_rate": np.log(2) * ratios,
        "loses_to": [1, -1],
        "yields": 0.8,
    }
    steps = grid.advance(air, ratios, **window)
    assert ratios[:, 0, 0, 0] == pytest.approx([0.5, 0.4])
    grid.advance_back(air, ratios, steps=steps, **window)
    assert ratios[:, 0, 0, 0] == pytest.approx([0.5 * 0.5 + 0.4 * 0.4, 0.4])
