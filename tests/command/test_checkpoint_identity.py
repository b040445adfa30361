"""A checkpoint belongs to its settings and inputs, not to a version or to the text of its configuration."""

import os
import struct
from pathlib import Path

import netCDF4
import pytest
from helpers import geokos
from windows import pack, read_windows, without_checksums

CONFIGURATION = """scheme = "transport"
[input]
file = "winds.gkw"
[transport]
diffusivity = 10
[tracers.a]
initial = "bells"
[output]
checkpoint = "saved"
checkpoint_hours = 6
"""
CHECKPOINT = Path("saved/after_window_1.nc")


def attempt(*keys):
    return geokos("run", "run.toml", *(word for key in keys for word in ("--set", key)), code=2).stderr


def set_transfer(window, value):
    header = read_windows()[0]
    with open("winds.gkw", "r+b") as file:
        file.seek(65536 + window * header["window_bytes"] + header["sections"][1]["offset"])
        file.write(struct.pack("=d", value))


@pytest.fixture(autouse=True)
def stopped_run(scratch_folder):
    """The second window is damaged, so each run that gets so far stops there, and leaves the checkpoint."""
    keys = ("resolution=4", "levels=3", "days=0.5", "window_hours=6")
    pack("input.case=dcmip11", *(f"transport.{key}" for key in keys))
    Path("winds.gkw").write_bytes(without_checksums(Path("winds.gkw").read_bytes()))
    set_transfer(1, float("nan"))
    Path("run.toml").write_text(CONFIGURATION)
    assert "cell 0" in attempt() and CHECKPOINT.exists()


def resumes(*keys):
    before = CHECKPOINT.stat().st_mtime_ns
    return "cell 0" in attempt(*keys) and CHECKPOINT.stat().st_mtime_ns == before


def test_another_version_with_fewer_keys_and_another_text_resumes():
    with netCDF4.Dataset(CHECKPOINT, "a") as file:
        version, settings = file.identity.split("\n", 1)
        assert version.startswith("geokos ") and "advection = 'ppm'\n" in settings
        file.identity = "geokos 0.0.1\n" + settings.replace("advection = 'ppm'\n", "").replace("= 10.0", "= 1e1")
    Path("run.toml").write_text(
        "# the same run\ntracers.a.initial = 'bells'\noutput = {checkpoint_hours = 3, checkpoint = 'saved'}\n"
        "transport.diffusivity = 10.0\ninput.file = ['winds.gkw']\nscheme = 'transport'\n"
    )
    assert resumes("output.fields=air_mass", "architecture.backend=serial")
    assert "transport.advection is slopes, but was not given" in attempt("transport.advection=slopes")


def test_each_changed_setting_is_named():
    message = attempt("transport.diffusivity=11", "tracers.a.lifetime_days=2", "architecture.precision=single")
    assert "transport.diffusivity is 11, but was 10" in message
    assert "tracers.a.lifetime_days is 2, but was not given" in message
    assert "architecture.precision is single, but was double" in message
    Path("run.toml").write_text(CONFIGURATION.replace("diffusivity = 10", ""))
    assert "transport.diffusivity is not given, but was 10" in attempt()


def test_an_input_is_known_by_its_contents():
    Path("moved.gkw").write_bytes(Path("winds.gkw").read_bytes())
    os.utime("winds.gkw", (0, 0))
    assert resumes("input.file=moved.gkw") and resumes("transport.days=0.5")
    before = os.stat("winds.gkw")
    set_transfer(0, 1.0)
    os.utime("winds.gkw", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert f"input.file is {Path('winds.gkw').absolute()}, which has changed" in attempt()


def test_the_first_release_knew_an_input_by_its_size_and_time():
    with netCDF4.Dataset(CHECKPOINT, "a") as file:
        file.identity = file.identity.split("; ")[0]
    assert resumes()
    os.utime("winds.gkw", (0, 0))
    assert "winds.gkw, which has changed" in attempt()
