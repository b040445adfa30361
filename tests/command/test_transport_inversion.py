"""Fluxes from observations, against the dense formula and a known truth."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, assert_same_bits, geokos, settings
from inversions import bands, covariance, totals_of
from windows import on_map, refusal, run_transport, table


def small_inversion():
    random = np.random.default_rng(2)
    places = {"latitude": random.uniform(-80, 80, 30), "longitude": random.uniform(0, 360, 30)}
    values = np.where(np.arange(30) == 4, np.nan, random.normal(401, 1, 30))
    return (
        "input.case=dcmip11",
        "transport={grid = 'latlon', resolution = 9, levels = 3, days = 2.5, window_hours = 6, flux_hours = 24}",
        "transport.diffusivity=500",
        table(time=np.linspace(1, 61, 30), value=values, uncertainty=0.3, **places),
        "tracers.co2={initial = 400, units = 'ppm', emissions = 2e-8}",
        "transport.inversion={uncertainty = 3e-8, relative_uncertainty = 2, correlation_km = 3000}",
        "transport.inversion.correlation_days=2",
        "transport.inversion.model_error=0.4",
        "transport.inversion.offset_uncertainty=0.7",
        "transport.inversion.tolerance=1e-9",
        bands(),
    )


def test_a_small_inversion_is_the_bayesian_formula():
    found, summary = run_transport(*small_inversion(), "output.fields=footprint,initial_sensitivity")
    used = np.isfinite(found["observed"] - found["prior_sampled"])
    response = np.c_[found["footprint"].reshape(30, -1), found["initial_sensitivity"].reshape(30, -1).sum(axis=1)][used]
    prior = np.pad(covariance(found, np.full(found["flux_change"].size, 5e-8), 3e6, 2), (0, 1))
    prior[-1, -1] = 0.7**2
    system = response @ prior @ response.T + 0.5**2 * np.eye(used.sum())
    residual = (found["observed"] - found["prior_sampled"])[used]
    gain = prior @ response.T @ np.linalg.inv(system)
    change, totals = gain @ residual, np.pad(totals_of(found), ((0, 0), (0, 1)))

    assert summary["observations_used"] == used.sum() == 28
    assert found["flux_change"].ravel() == pytest.approx(change[:-1], abs=1e-7 * np.abs(change[:-1]).max())
    assert summary["offset"] == pytest.approx(change[-1], rel=1e-7)
    assert summary["chi_squared"] == pytest.approx(residual @ np.linalg.solve(system, residual) / 28, rel=1e-7)
    assert found["sampled"][0, used] == pytest.approx(found["prior_sampled"][used] + response @ change, abs=1e-7)
    assert found["prior_region_total"] == pytest.approx(2e-8 * totals.sum(axis=1))
    assert found["region_total"] == pytest.approx(found["prior_region_total"] + totals @ change, rel=1e-7)
    assert found["emitted"][-1, 0] == pytest.approx(found["region_total"][0])
    for name, matrix in (("prior_region_uncertainty", prior), ("region_uncertainty", prior - gain @ response @ prior)):
        assert found[name] == pytest.approx(np.sqrt(np.diag(totals @ matrix @ totals.T)), rel=1e-7)
    geokos("plot", "out.nc")


def test_an_inversion_keeps_its_bits_on_ranks_and_from_checkpoints():
    keys = (*small_inversion(), "transport.inversion.tolerance=0.01", "output.checkpoint=saved")
    expected, summary = run_transport(*keys)
    with open("/dev/full", "w") as full:  # so that it fails at the very end
        assert subprocess.run([COMMAND, "run", *settings(*keys, scheme="transport")], stdout=full).returncode == 4
    assert f"inversion_pass_{summary['passes']:.0f}.nc" in os.listdir("saved")
    assert "model_error is 0.5, but was 0.4" in refusal(*keys, "transport.inversion.model_error=0.5")
    Path("saved/inversion_pass_2.nc").write_bytes(b"damaged")
    found, resumed = run_transport(*keys, ranks=3)
    assert_same_bits(found, expected)
    assert resumed["resumed_after_windows"] == 8 and not Path("saved").exists()


def test_refusals_and_a_search_that_stops_short():
    keys = small_inversion()
    assert (
        "inversion stopped after 2"
        in geokos("run", *settings(*keys, "transport.inversion.max_iterations=2", scheme="transport")).stderr
    )
    short = run_transport(*keys, "transport.inversion.max_iterations=2", "output.checkpoint=saved")[1]
    assert "inversion_pass_2.nc" in os.listdir("saved")
    longer = run_transport(*keys, "transport.inversion.max_iterations=50", "output.checkpoint=saved")[1]
    assert longer["residual"] < 1e-9 < short["residual"] and not Path("saved").exists()
    assert "no observation in the run has a value" in refusal(*keys, table(time=[1], latitude=0, longitude=0))
    bare = table(time=[1], latitude=0, longitude=0, value=400)
    assert "observation 0 has no uncertainty" in refusal(*keys, bare, "transport.inversion.model_error=0")
    on_map("regions.nc", np.full((3, 4), 1.5), "1")
    assert "it holds 1.5; expected labels" in refusal(*keys)
