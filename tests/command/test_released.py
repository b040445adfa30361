"""What each release stored, and the configurations that it shipped, give the results that they gave."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import (
    RELEASES,
    ROOT,
    assert_same_bits,
    assert_summary_is_released,
    geokos,
    geokos_json,
    has_same_settings,
    load,
    sets,
)


@pytest.mark.parametrize("name", ["cube", "latlon_single", "trained", "resumed"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_stored_files(release, name):
    shutil.copytree(release / "stored", ".", dirs_exist_ok=True)
    os.rename(f"{name}.nc", "stored.nc")
    summary = geokos_json("run", f"{name}.toml")["summary"]
    expected = load("stored.nc")
    assert_same_bits({key: values for key, values in load(f"{name}.nc").items() if key in expected}, expected)
    assert summary.get("resumed_after_windows", 0) == (24 if name == "resumed" else 0)
    geokos("compare", f"{name}.nc", "stored.nc")
    geokos("check", f"{name}.toml", "--reference", "stored.nc", *sets("architecture.backend=serial"))
    geokos("plot", "stored.nc")
    assert Path("stored.png").stat().st_size > 5000


def test_configurations_that_have_changed_since():
    """The others are compared where today's are run."""
    for release in RELEASES:
        configs = sorted((release / "configs").glob("*.toml"))
        assert [path.name for path in configs] == sorted(json.loads((release / "summaries.json").read_text()))
        for config in configs:
            current = ROOT / "configs" / config.name
            if not has_same_settings(current, config):
                assert_summary_is_released(geokos_json("run", config), config)
                assert geokos_json("check", config)["passed"]
