"""The installation that outside projects and tutorials use. GEOKOS_PREFIX names one to test in place of this build."""

import os
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The build is installed once and then moved to a path with a blank, since a package must survive both."""
    if given := os.environ.get("GEOKOS_PREFIX"):
        return Path(given)
    folder = tmp_path_factory.mktemp("installed")
    build = os.environ.get("GEOKOS_BUILD", ROOT / "build/release")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved prefix")
