"""Each shipped regression test agrees with its stored reference, and notices a change of the science."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, assert_same_bits, geokos, geokos_json, load, sets

CONFIGS = ROOT / "configs"

# Each key changes the results but not their shapes. All back ends follow it, so only the reference can notice.
CHANGES = {
    "gravity": ["gravity.tolerance=1e-5"],
    "rtm": ["rtm.refraction=false", "rtm.surface_humidity=false", "architecture.precision=single"],
    "tdma": ["tdma.periodic=true", "architecture.precision=single"],
    "tdma_team": ["tdma.periodic=false", "tdma.method=thomas"],
    "transport": ["transport.advection=slopes", "transport.diffusivity=31", "tracers.radon.half_life_days=3.83"],
    "zm": ["zm.adjustment_time=3601", "zm.rain_evaporation_coefficient=6e-6", "zm.updraft_pressure_coefficient=0.6"],
}


def config_of(name):
    return CONFIGS / f"{name}_regression.toml"


def reference_of(name):
    return CONFIGS / tomllib.loads(config_of(name).read_text())["check"]["reference"]


def check(name, *keys, code=0):
    """The comparisons with the reference, and those between runs."""
    comparisons = geokos_json("check", config_of(name), *sets(*keys), code=code)["comparisons"]
    is_stored = [each["b"].endswith(reference_of(name).name) for each in comparisons]
    return ([each for each, stored in zip(comparisons, is_stored) if stored == wanted] for wanted in (True, False))


def test_every_regression_test_is_tried_here_and_has_a_small_reference():
    assert set(CONFIGS.glob("*_regression.toml")) == set(map(config_of, CHANGES))
    assert set((CONFIGS / "references").iterdir()) == set(map(reference_of, CHANGES))
    assert all(reference_of(name).stat().st_size <= 150_000 for name in CHANGES)


@pytest.mark.parametrize("name", CHANGES)
def test_it_has_the_bits_of_its_reference(name):
    (stored,), between_runs = check(name)
    assert stored["passed"] and between_runs
    assert {field["name"] for field in stored["fields"]} == load(reference_of(name)).keys()
    assert {field["max_abs"] for field in stored["fields"]} == {0}


@pytest.mark.parametrize(("name", "key"), [(name, key) for name, keys in CHANGES.items() for key in keys])
def test_a_change_of_the_science_fails_against_the_reference_alone(name, key):
    (stored,), between_runs = check(name, key, code=1)
    assert {each["passed"] for each in between_runs} == {True}
    assert not stored["passed"] and any(field["outside"] > 0 for field in stored["fields"])


@pytest.mark.parametrize("name", CHANGES)
def test_the_commands_in_its_comment_renew_the_reference(name):
    if not shutil.which("nccopy"):
        pytest.skip("nccopy is not installed")
    text = Path(shutil.copy(config_of(name), ".")).read_text()
    Path("references").mkdir()
    geokos(*re.search(r"^# +geokos (run .*)", text, re.MULTILINE)[1].split())
    subprocess.run(re.search(r"^# +(nccopy .*) &&", text, re.MULTILINE)[1].split(), check=True)
    assert_same_bits(load(reference_of(name).relative_to(CONFIGS)), load(reference_of(name)))
