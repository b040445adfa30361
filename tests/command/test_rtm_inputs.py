"""One profile, in the forms that RTTOV's, CRTM's and JEDI's users have it."""

import numpy as np
import pytest
import xarray as xr
from helpers import run_config, shared, use_inputs


@pytest.fixture(autouse=True)
def _inputs():
    use_inputs("rtm")


def run(*keys):
    found, said = run_config("run.toml", *keys)
    return found["brightness_temperature"].ravel(), said


def hirs(version="v7"):
    return f"rtm.coefficients={shared(f'rtm/public/coefficients/{version}/rtcoef_noaa_19_hirs.dat')}"


def test_positions_that_could_be_numbers_keep_their_meaning_and_warn():
    found, said = run("input.file=channel_as_number.nc", "rtm.coefficients=renumbered.dat")
    assert found == pytest.approx([224.28, 268.79], abs=0.005)
    assert "warning" in said and "channel_number" in said
    for key, expected in {"channel_numbers": [255.28, 224.28], "channel_positions": [224.28, 268.79]}.items():
        assert run("rtm.coefficients=renumbered.dat", f"rtm.{key}=[2,3]")[0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("source", ["channel_number.nc", "channel_coordinate.nc"])
def test_emissivities_follow_the_channels_numbers(source):
    assert run(f"input.file={source}", "rtm.channels=[1,16]")[0] == pytest.approx([164.11, 257.89], abs=0.005)
    assert sorted(run(f"input.file={source}")[0]) == pytest.approx([164.11, 257.89], abs=0.005)


PRESSURE_LEVELS = ("input.file=pressure_levels.nc", "rtm.zenith_angle=30", "rtm.channels=[1]")


@pytest.mark.parametrize(("theirs", "ours", "step"), [("t", "temperature", 0.01), ("q", "specific_humidity", 1e-6)])
def test_jacobians_pass_through_derived_inputs(theirs, ours, step):
    jacobian = run_config("run.toml", *PRESSURE_LEVELS, "output.fields=jacobians")[0][f"jacobian_{ours}"].ravel()
    given = xr.load_dataset("pressure_levels.nc").astype(float)
    (axis,) = (name for name in given.t.dims if given.sizes[name] > 1)
    level = int(np.flatnonzero(given[axis] == 925)[0])
    ends = []
    for sign in (1, -1):
        changed = given.copy(deep=True)
        changed[theirs][{axis: level}] += sign * step
        changed.drop_encoding().to_netcdf("changed.nc")
        ends.append(run(*PRESSURE_LEVELS[1:], "input.file=changed.nc")[0][0])
    assert jacobian[level] == pytest.approx((ends[0] - ends[1]) / (2 * step), rel=1e-3)
    assert theirs != "t" or jacobian[level] == pytest.approx(0.842, abs=5e-4)


def test_levels_above_the_profile_set_no_flag():
    assert not run_config("run.toml", *PRESSURE_LEVELS, "output.fields=all")[0]["outside_limits"].any()


def test_a_key_that_the_file_overrules_is_named():
    found, said = run("rtm.zenith_angle=55", "rtm.channels=[6]")
    assert found == pytest.approx([248.67], abs=0.005) and "rtm.zenith_angle is not used" in said
    assert run("input.constants.zenith_angle=55", "rtm.channels=[6]")[0] == pytest.approx([240.68], abs=0.005)
    assert "rtm.emissivity is not used" in run("input.file=channel_number.nc")[1]


def test_a_gas_that_the_coefficients_lack_is_named():
    found, said = run("input.file=carbon_dioxide.nc", hirs(), "rtm.channels=[5]")
    assert found == pytest.approx([237.90], abs=0.005) and "carbon_dioxide" in said and "warning" in said
    assert run("input.file=carbon_dioxide.nc", hirs("v8"), "rtm.channels=[5]")[0] == pytest.approx([230.53], abs=0.005)


@pytest.mark.parametrize(
    "keys",
    [
        ["input.file=signed_zenith.nc"],
        ["input.file=humidity_ppmv.nc"],
        ["input.file=group.nc", "input.variables.zenith_angle=MetaData/sensorZenithAngle"],
    ],
    ids=str,
)
def test_other_forms_give_the_plain_files_result(keys):
    assert run(*keys)[0] == pytest.approx(run()[0], abs=1e-3)


def test_ppm_is_by_volume():
    given = xr.load_dataset("ozone_ppm.nc")
    (name,) = (name for name in given if given[name].attrs.get("units") == "ppm")
    expected = run("input.file=ozone_ppm.nc", hirs())[0]
    assert abs(expected - run(hirs())[0]).max() > 0.1
    for units in ("ppmv", "1e-6"):
        given[name].attrs["units"] = units
        given.to_netcdf("spelt.nc")
        assert run("input.file=spelt.nc", hirs())[0] == pytest.approx(expected, abs=1e-9)


def test_keys_as_people_type_them():
    alone = [run(f"rtm.emissivity={value}", f"rtm.channels={channel}")[0][0] for value, channel in ((0.5, 1), (0.6, 2))]
    assert list(run("rtm.emissivity=[0.5,0.6]", "rtm.channels=[1,2]")[0]) == alone
    assert list(run("rtm.channels=1-15")[0]) == list(run()[0][:15])
    assert list(run("rtm.emissivity=.95")[0]) == list(run("rtm.emissivity=0.95")[0])
