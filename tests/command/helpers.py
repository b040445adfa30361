"""Runs the command as a user does, and reads its files with other people's libraries."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data/zm"
RELEASES = sorted(path for path in (ROOT / "tests/released").iterdir() if path.is_dir())
SHARED = Path(os.environ.get("GEOKOS_REFERENCE_DATA", ROOT.parent / "shared")).resolve()
COMMAND = Path(os.environ.get("GEOKOS_COMMAND", ROOT / "build/release/bin/geokos")).resolve()
MPIEXEC = os.environ.get("GEOKOS_MPIEXEC", "mpiexec")

# Lets Open MPI put 4 ranks on fewer cores, and run in a container.
MPI_ENVIRONMENT = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def shared(path):
    if not (SHARED / path).exists():
        stop = pytest.fail if os.environ.get("GEOKOS_REQUIRE_REFERENCE_DATA") == "1" else pytest.skip
        stop(f"{path} is not in GEOKOS_REFERENCE_DATA ({SHARED})")
    return SHARED / path


def start(*words, code=0):
    """Runs any program."""
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=os.environ | MPI_ENVIRONMENT)
    assert result.returncode == code, result.stdout + result.stderr
    return result


def geokos(*arguments, code=0, ranks=None, environment=None, **options):
    if ranks and not MPIEXEC:
        pytest.skip("built without MPI")
    if code in (0, 3) and arguments[:1] in (("run",), ("pack",)):
        # If the command wrote nothing, a test would otherwise compare an earlier run's file with itself.
        for name in ("out.nc", "winds.gkw"):
            if f"output.file={name}" in arguments:
                Path(name).unlink(missing_ok=True)
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    result = subprocess.run(
        [*launcher, COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env={**os.environ, **MPI_ENVIRONMENT, **(environment or {})},
        **options,
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result


def geokos_json(*arguments, **options):
    return json.loads(geokos(*arguments, "--json", **options).stdout)


def settings(*assignments, scheme="zm"):
    """The arguments for a run in the working folder, with nothing in its file but the scheme."""
    Path(f"{scheme}.toml").write_text(f'scheme = "{scheme}"\n')
    return [f"{scheme}.toml", *sets(*assignments)]


def load(path):
    with h5py.File(path) as file:
        is_dimension = lambda data: b"not a netCDF variable" in data.attrs.get("NAME", b"")  # noqa: E731
        return {name: data[()] for name, data in file.items() if not is_dimension(data)}


def run_zm(source, *assignments, **options):
    """All results for an input file, or for the built-in case if `source` is None."""
    source = f"input.file={source}" if source else "input.case=global"
    geokos("run", *settings(source, "output.file=out.nc", "output.fields=all", *assignments), **options)
    return load("out.nc")


def save(path, arrays, units=None, **attributes):
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        for name, values in arrays.items():
            file[name] = values
        for name, text in (units or {}).items():
            file[name].attrs["units"] = text
    return path


def assert_same_bits(found, expected):
    assert expected and found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name].shape == values.shape, name
        assert np.ascontiguousarray(found[name]).tobytes() == np.ascontiguousarray(values).tobytes(), name


def take_columns(arrays, index):
    return {
        name: values if name == "tracer_is_dry" else values[:, index] if values.ndim == 3 else values[index]
        for name, values in arrays.items()
    }


def use_inputs(kind):
    """Copies a folder of small inputs into the working folder."""
    shutil.copytree(ROOT / "tests/data/inputs" / kind, ".", dirs_exist_ok=True)


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def run_config(config, *assignments, **options):
    """The results, and all that the command said."""
    result = geokos("run", config, *sets("output.file=out.nc", *assignments), **options)
    return load("out.nc"), result.stdout + result.stderr


def refusal_of(config, *assignments, command="run"):
    return geokos(command, config, *sets(*assignments), code=2).stderr


def has_same_settings(first, second):
    """Whether both configurations exist, and differ in their comments at most."""
    return first.exists() and second.exists() and tomllib.loads(first.read_text()) == tomllib.loads(second.read_text())


def assert_summary_is_released(report, config):
    expected = json.loads((config.parents[1] / "summaries.json").read_text())[config.name]
    if report.get("method") == "tree":
        # It promises its tolerance, of the largest field of the same units. Those fields' names are equally long.
        tolerance = tomllib.loads(config.read_text())["gravity"]["tolerance"]
        assert report["summary"]["checked_error"] < tolerance / 4
        del expected["checked_error"]
        ranges = {name: expected.pop(name) for name in list(expected) if name.startswith(("min_", "max_"))}
        for name, value in ranges.items():
            largest = max(abs(ranges[other]) for other in ranges if len(other) == len(name))
            assert report["summary"][name] == pytest.approx(value, abs=tolerance * largest)
    assert {name: report["summary"][name] for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-12)
