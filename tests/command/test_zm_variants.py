"""The presets of CAM7 and E3SM against those models' Fortran."""

import h5py
import numpy as np
import pytest
from helpers import DATA, geokos, load, run_zm, save, settings, shared
from test_zm_reference import EXECUTIONS, GRAVITY, SNOW_SCALES, is_index, scaled_error

PRESETS = ["cam7", "e3sm2", "e3sm3_no_microphysics"]
SETS = [(case, preset) for case in ("fine58", "edge51", "rough16") for preset in PRESETS]
SETS += [("fine58", name) for name in ("cam7_tuned", "e3sm2_first_step", "e3sm3_tuned")]
SWITCHES = ("suppress_", "perturbation_in", "perturbation_above", "mass_flux_", "dilute_")
FINE = DATA / "variants/fine58.in.h5"


def locate(name):
    own = DATA / f"variants/{name}.h5"
    return own if own.exists() else shared(f"zm/variants/{name}.h5")


def keys_of(path):
    """The preset, and the keys that depart from it."""
    with h5py.File(path) as file:
        for name in ["preset", *file.attrs["changed_keys"].decode().removeprefix("none").replace(",", " ").split()]:
            value = file.attrs[name]
            if name.startswith(SWITCHES):
                yield f"zm.{name}={'true' if value else 'false'}"
            else:
                yield f"zm.{name}={value.decode() if isinstance(value, bytes) else format(value, '.15g')}"


@pytest.mark.parametrize("case, name", SETS)
def test_matches_the_model_with_the_same_bits_everywhere(case, name):
    path = locate(f"{case}.{name}.expected")
    found, *others = (
        run_zm(locate(f"{case}.in"), *keys_of(path), f"architecture.backend={backend}", f"architecture.launch={launch}")
        for backend, launch in EXECUTIONS
    )
    expected = load(path)
    assert len(expected) >= 46 and not found["status"].any()
    for field, values in expected.items():
        if is_index(field):
            np.testing.assert_array_equal(found[field], values, field)
        else:
            assert scaled_error(found[field], values, expected[SNOW_SCALES.get(field, field)]) <= 1e-6, field
        assert all(other[field].tobytes() == found[field].tobytes() for other in others), field


@pytest.mark.parametrize("name", ["cam7_tuned", "e3sm3_tuned"])
def test_single_precision_is_near_the_model(name):
    path = locate(f"fine58.{name}.expected")
    found, expected = run_zm(FINE, *keys_of(path), "architecture.precision=single"), load(path)
    for field in expected.keys() & {"convective_heating", "surface_precipitation", "mesoscale_heating", "triggered"}:
        assert np.abs(found[field] - expected[field]).max() <= 2e-3 * np.abs(expected[field]).max(), field


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("launch", ["unrestricted", "mixed_layer"])
def test_air_that_the_dynamics_left_alone_does_not_trigger(precision, launch):
    given = load(FINE)
    given |= {f"previous_{name}": given[name] for name in ("temperature", "specific_humidity")}
    keys = ["zm.preset=e3sm2", f"zm.launch={launch}", f"architecture.precision={precision}"]
    found = run_zm(save("in.h5", given, time_step=1800), *keys)
    assert found["cape"].max() > 100 and not found["cape_tendency"].any() and not found["triggered"].any()


def test_mesoscale_heating_adds_no_heat_and_the_new_diagnostics_close_their_budgets():
    given, found = load(FINE), run_zm(FINE, "zm.preset=e3sm3_no_microphysics")
    mass = np.diff(given["interface_pressure"]) / GRAVITY
    assert found["mesoscale_heating"].max() > 1e-3
    assert (mass * found["mesoscale_heating"]).sum(1) == pytest.approx(0, abs=1e-11)
    phase_changes = found["freezing_heating"] + found["melting_heating"]
    assert phase_changes == pytest.approx(3.337e5 * found["net_snow_production"], abs=1e-14) and phase_changes.any()
    assert phase_changes - 2.501e6 * found["evaporation_moistening"] == pytest.approx(
        found["evaporation_heating"], abs=1e-14
    )


def test_a_setting_says_what_it_lacks():
    source = f"input.file={DATA / 'edge51.in.h5'}"
    assert "previous_temperature" in geokos("run", *settings(source, "zm.preset=e3sm2"), code=2).stderr
    assert "pressure_velocity" in geokos("run", *settings(source, "zm.mass_flux_adjustment=true"), code=2).stderr
    assert "dilute_parcel" in geokos("run", *settings(source, "zm.preset=cam3", "zm.launch=mixed_layer"), code=2).stderr
    assert "unrestricted" in geokos("run", *settings(source, "zm.launch=anywhere"), code=2).stderr
    assert "cape_tendency" not in run_zm(DATA / "edge51.in.h5", "zm.preset=e3sm2", "zm.trigger=cape")


def test_arms_analysis_gives_the_ascent_and_a_previous_mixing_ratio():
    path = shared("zm/public/files/twp180iopsndgvarana_v2.1_C3.c1.20060117.000000.cdf")
    same = ["input.variables.previous_temperature=T", "input.variables.previous_specific_humidity=q"]
    assert not run_zm(path, "zm.preset=e3sm2", *same)["cape_tendency"].any()
    plain, adjusted = (
        run_zm(path, f"zm.mass_flux_adjustment={on}")["cloud_base_mass_flux"] for on in ("false", "true")
    )
    assert 0 < np.abs(adjusted - plain).max() < 0.1  # an ascent of 1 Pa s-1 adds 0.1 kg m-2 s-1
    refusal = geokos("run", *settings(f"input.file={path}", "zm.preset=e3sm2", same[0]), code=2).stderr
    assert "trigger = 'dcape' needs previous_specific_humidity" in refusal
