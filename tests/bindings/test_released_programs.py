"""Each release's examples, unedited, print what they printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import MPI_ENVIRONMENT, MPIEXEC, RELEASES, ROOT

BUILD = Path(os.environ.get("GEOKOS_BUILD", ROOT / "build/release"))
NUMBER = r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?"


def program_of(source):
    if source.suffix == ".py":
        return [sys.executable, source]
    name = f"{source.stem}_{source.parents[1].name}"
    built = [folder / each for each in (name, source.stem) for folder in (BUILD / "tests", BUILD / "bin")]
    if source.stem == "heat_adi" and not MPIEXEC:
        pytest.skip("built without MPI")
    return [next(path for path in built if path.exists())]


@pytest.mark.parametrize(
    "source", sorted(path for each in RELEASES for path in (each / "examples").glob("*.*")), ids=lambda path: path.name
)
def test_examples(source):
    found = subprocess.run(
        program_of(source),
        check=True,
        capture_output=True,
        text=True,
        env=os.environ | MPI_ENVIRONMENT | {"OMP_PROC_BIND": "false"},
    ).stdout
    expected = (source.parents[1] / "outputs" / f"{source.stem}.txt").read_text()
    assert re.sub(NUMBER, "#", found) == re.sub(NUMBER, "#", expected)
    numbers = [list(map(float, re.findall(NUMBER, text))) for text in (found, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-6, abs=1e-12)
