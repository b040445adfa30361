"""Profiles and coefficients as people have them."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, assert_same_bits, geokos_json, load, save, settings, shared
from radiances import MHS, mhs_as_datasets, refusal, run_rtm

PROFILES = {
    k: v for k, v in load(ROOT / "tests/data/rtm/lbl_mhs.in.h5").items() if k != "channel" and "option" not in k
}
ANGLES = {"zenith_angle": "rad", "latitude": "rad"}
LEVELS = ("pressure", "temperature", "specific_humidity")


def stored(units=None, **changes):
    arrays = {name: values for name, values in {**PROFILES, **changes}.items() if values is not None}
    units = {name: text for name, text in {**ANGLES, **(units or {})}.items() if name in arrays and text}
    return f"input.file={save('in.h5', arrays, units)}", "rtm.instrument=mhs"


def temperatures(*keys):
    return run_rtm(*keys)[0]["brightness_temperature"]


def test_units_are_converted():
    expected = temperatures(*stored())
    changes = {"pressure": PROFILES["pressure"] / 100, "zenith_angle": np.degrees(PROFILES["zenith_angle"])}
    changes["specific_humidity"] = 1000 * PROFILES["specific_humidity"]
    units = {"pressure": "hPa", "zenith_angle": "degrees", "specific_humidity": "g/kg"}
    assert temperatures(*stored(units, **changes)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", ["fast", "line_by_line"])
def test_levels_from_the_ground_stay_so(method):
    keys = ("output.fields=all", f"rtm.method={method}")
    expected, _ = run_rtm(*stored(), *keys)
    found, _ = run_rtm(*stored(**{name: PROFILES[name][:, ::-1] for name in LEVELS}), *keys)
    assert_same_bits({k: v[..., ::-1] if v.shape[-1] == 91 else v for k, v in found.items()}, expected)


def test_line_by_line_ends_at_the_surface():
    surface = {
        "surface_pressure": PROFILES["pressure"][:, 84],
        "surface_air_temperature": PROFILES["temperature"][:, 84],
    }
    surface["surface_specific_humidity"] = PROFILES["specific_humidity"][:, 84]
    cut = temperatures(
        *stored(**surface, **{name: PROFILES[name][:, :85] for name in LEVELS}), "rtm.method=line_by_line"
    )
    assert temperatures(*stored(**surface), "rtm.method=line_by_line") == pytest.approx(cut, abs=1e-9)


def test_a_grid_with_shared_levels_and_constants():
    shared_levels = np.tile(PROFILES["pressure"][0], (18, 1))
    constants = {"emissivity": np.full((18, 5), 0.9), "zenith_angle": np.full(18, np.radians(30))}
    expected = temperatures(*stored(pressure=shared_levels, **constants))
    kept = {k: v for k, v in PROFILES.items() if k not in (*constants, "pressure")}
    variables = {k: (("y", "x", "lev")[: v.ndim + 1], v.reshape(3, 6, *v.shape[1:])) for k, v in kept.items()}
    grid = xr.Dataset(variables, {"lev": shared_levels[0], "y": [1.0, 2, 4]}).rename(temperature="T")
    grid.latitude.attrs["units"] = "radians"
    grid.to_netcdf("grid.nc")
    keys = ("input.variables={pressure='lev', temperature='T'}", "input.constants={emissivity=0.9, zenith_angle=30}")
    run_rtm("input.file=grid.nc", "rtm.instrument=mhs", *keys, "output.fields=brightness_temperature,jacobians")
    found = xr.load_dataset("out.nc")
    assert found.jacobian_temperature.dims == ("y", "x", "channel", "lev") and list(found.y) == [1, 2, 4]
    assert found.brightness_temperature.data.reshape(18, 5) == pytest.approx(expected, abs=1e-11)


def test_channels_take_their_own_emissivities():
    emissivity = np.random.default_rng(1).uniform(0.5, 1, (18, 5))
    expected = temperatures(*stored(emissivity=emissivity))
    found, _ = run_rtm(*stored(emissivity=emissivity), "rtm.channels=[5, 2]")
    assert np.array_equal(found["brightness_temperature"], expected[:, [4, 1]]) and list(found["channel"]) == [5, 2]
    listed = stored(emissivity=emissivity[:, [3, 0]], channel=[4, 1])
    assert np.array_equal(temperatures(*listed, "rtm.channels=1"), expected[:, :1])
    assert "no value for channel 2, at position 2" in refusal(*listed, "rtm.channels=2")


@pytest.mark.parametrize(
    ("changes", "keys", "message"),
    [
        ({"skin_temperature": None}, (), "it has no skin_temperature; expected a variable skin_temperature, skt"),
        ({"units": {"zenith_angle": ""}}, (), "zenith_angle has no units; expected rad or degrees"),
        (
            {"specific_humidity": np.ones((18, 90))},
            (),
            "specific_humidity has the shape (18, 90); expected (profile=18, level=91)",
        ),
        ({"emissivity": np.ones((18, 4))}, (), "emissivity has 4 channels; expected 5"),
        ({"pressure": PROFILES["pressure"] / 100}, (), "if it is in hPa"),
        ({"channel": [1, 2, 3, 4, 20]}, (), "channel holds 20; expected positions"),
        ({}, ("rtm.channels=6",), "rtm.channels holds 6"),
        ({}, ("output.fields=jacobian_ozone",), "has no ozone"),
        ({}, ("rtm.method=line_by_line", "output.fields=jacobians"), "the line-by-line model does not give it"),
        ({}, ("rtm.coefficients=in.h5",), "in.h5: it has no dataset /COEF/ID_SENSOR"),
    ],
)
def test_bad_input_is_explained(changes, keys, message):
    assert message in refusal(*stored(**changes), *keys)


def test_a_bad_profile_fails_alone():
    expected = temperatures(*stored())
    pressure = PROFILES["pressure"].copy()
    pressure[4, 0] = 0
    found, report = run_rtm(*stored(pressure=pressure), code=3)
    assert any("profile 4, level 0: pressure is 0 Pa" in warning for warning in report["warnings"])
    expected[4] = np.nan
    assert np.array_equal(found["brightness_temperature"], expected, equal_nan=True)
    assert np.flatnonzero(found["status"]) == [4] and report["failed_items"] == 1


@pytest.mark.parametrize("precision", ["double", "single"])
def test_threads_batches_and_ranks_change_no_bit(precision):
    keys = (
        "input.case=atmospheres",
        "input.profiles=101",
        "rtm.instrument=atms",
        "output.fields=all",
        f"architecture.precision={precision}",
    )
    expected, _ = run_rtm(*keys, "architecture.backend=serial")
    assert_same_bits(run_rtm(*keys, "architecture.threads=3", "architecture.batch=37")[0], expected)
    assert_same_bits(run_rtm(*keys, ranks=3)[0], expected)


def test_no_profiles_is_a_valid_job():
    assert temperatures("input.case=atmospheres", "input.profiles=0", "rtm.instrument=mhs").shape == (0, 5)


def test_the_synthetic_spectrum_says_what_it_is():
    keys = ("input.case=atmospheres", "input.profiles=9", "rtm.instrument=synthetic_hyperspectral")
    double = temperatures(*keys)
    assert double.shape == (9, 8461) and "synthetic" in xr.load_dataset("out.nc").attrs["coefficients"]
    assert np.abs(temperatures(*keys, "architecture.precision=single") - double).max() < 0.01


def test_the_hdf5_form_is_the_ascii_form():
    save("mhs.h5", mhs_as_datasets())
    assert_same_bits(run_rtm(stored()[0], "rtm.coefficients=mhs.h5")[0], run_rtm(*stored())[0])
    with h5py.File("mhs.h5", "a") as file:
        file["COEF/FMV_GAS_ID"][1] = 8
    assert "/COEF/FMV_GAS_ID: CH4 is not supported" in refusal(stored()[0], "rtm.coefficients=mhs.h5")


def test_channels_are_chosen_by_the_instruments_numbers():
    save("mhs.h5", mhs_as_datasets() | {"COEF/FF_ORI_CHN": [16, 17, 18, 19, 20]})
    found, _ = run_rtm(stored()[0], "rtm.coefficients=mhs.h5", "rtm.channels=[20, 17]")
    assert list(found["channel"]) == [5, 2] and list(found["channel_number"]) == [20, 17]
    assert np.array_equal(found["brightness_temperature"], temperatures(*stored())[:, [4, 1]])


def test_a_truncated_coefficient_file_names_its_section_and_line():
    Path("cut.dat").write_text("".join(MHS.read_text().splitlines(keepends=True)[:1000]))
    assert "cut.dat:1000: in FAST_COEFFICIENTS: the file ends" in refusal(stored()[0], "rtm.coefficients=cut.dat")


def test_real_files_that_serve_no_case():
    folder = shared("rtm/public/coefficients")
    case = ("input.case=atmospheres", "input.profiles=20")
    assert np.isfinite(temperatures(*case, f"rtm.coefficients={folder}/v7/rtcoef_gms_5_imager.dat")).all()
    assert "in PRESSURE_MODULATED_CELL" in refusal(
        *case, f"rtm.coefficients={folder}/v8/rtcoef_noaa_14_ssu_pmcshift.dat"
    )
    assert "sees only sunlight" in refusal(
        *case, f"rtm.coefficients={folder}/v9/rtcoef_msg_2_seviri.dat", "rtm.channels=1"
    )


def test_gemv_runs_on_every_back_end_and_shape():
    keys = settings(*stored(), "rtm.method=gemv", scheme="rtm")
    assert geokos_json("check", *keys, "--atol", 1e-9)["passed"]
