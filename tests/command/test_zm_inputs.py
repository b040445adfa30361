"""The same air in the forms that models and archives give it. A twin holds it in the plainest form."""

import json

import pytest
from helpers import assert_same_bits, run_config, settings, use_inputs


@pytest.fixture(autouse=True)
def _inputs():
    use_inputs("zm")


def run(source, *keys, **options):
    return run_config(settings()[0], f"input.file={json.dumps(source)}", "output.fields=all", *keys, **options)


def rain(found, name="surface_precipitation"):
    return 86400 * found.get(name, found["convective_precipitation"]).ravel()


@pytest.mark.parametrize(
    ("source", "twin", "cape", "warning"),
    [
        ("mixing_ratio.nc", "plain.nc", 1023, ""),
        ("standard_names.nc", "plain.nc", 1023, ""),
        ("relative_humidity.nc", "plain.nc", 1023, ""),
        ("unneeded_variable.nc", "plain.nc", 1023, "It is not used as surface_altitude"),
        ("reference_pressure.nc", "hybrid.nc", 1112, ""),
        ("cloud_overshoot.nc", "hybrid.nc", 1112, "it is limited to them"),
        ("era5_model_levels.nc", "era5_model_levels_completed.nc", 1110, ""),
        ("ground_row_first.csv", "sounding.csv", 994, ""),
        ("spc.txt", "sounding.csv", 994, ""),
        ("igra2.txt", "sounding.csv", 994, ""),
        ("arm_sonde.nc", "sounding.csv", 994, ""),
        ("footer.txt", "sounding.csv", 994, ""),
        ("pressure_wobble.csv", "sounding.csv", 994, "this row is dropped"),
    ],
)
def test_each_form_gives_its_twins_results(source, twin, cape, warning):
    found, said = run(source)
    assert found["cape"].max() == pytest.approx(cape, abs=0.5)
    aloft = "convective_precipitation"
    expected, said_of_twin = run(twin)
    assert rain(found, aloft) == pytest.approx(rain(expected, aloft), rel=1e-3)
    if warning:
        assert warning in said and warning not in said_of_twin
    else:
        assert said.count("warning:") == said_of_twin.count("warning:")


@pytest.mark.parametrize(
    ("source", "keys", "expected", "is_thin"),
    [
        ("sounding.csv", ["input.levels=30"], 30.5, False),
        ("sounding.csv", [], 24.7, False),
        ("sounding.csv", ["input.levels=137"], 11.7, True),
        ("sounding.csv", ["input.levels=200"], 7.9, True),
        ("era5_model_levels.nc", [], 7.4, True),
    ],
)
def test_a_thin_lowest_layer_keeps_cams_light_rain_and_warns(source, keys, expected, is_thin):
    found, said = run(source, *keys)
    assert rain(found) == pytest.approx([expected], abs=0.05)
    assert ("makes the rain several times too light" in said) == is_thin


def test_the_summary_counts_columns_whose_later_process_failed():
    said = run("hybrid.nc", "input.constants.cloud_fraction=-0.5", code=3)[1]
    assert "2 of 2 columns convect" in said and "CAPE up to 1112" in said


def test_without_a_surface_pressure_the_ground_is_the_lowest_level():
    found, said = run("pressure_levels_alone.nc")
    assert "wrong over terrain" in said
    assert found["cape"] == pytest.approx(run("plain.nc")[0]["cape"], rel=0.01)


def test_a_bad_sounding_fails_its_own_column():
    with open("bad.csv", "w") as file:
        file.write("PRES,HGHT,TEMP,DWPT\n990,76,27.3,24\n")
    found, said = run(["sounding.csv", "bad.csv", "ground_row_first.csv"], code=3)
    assert rain(found)[[0, 2]] == pytest.approx(24.7, abs=0.05)
    assert list(found["status"] != 0) == [False, True, False] and "bad.csv" in said


def test_constants_apply_to_soundings():
    land, sea = (run("sounding.csv", f"input.constants.land_fraction={share}")[0] for share in (1, 0))
    assert_same_bits(land, run("sounding.csv")[0])
    assert abs(rain(sea) / rain(land) - 1) > 1e-3
