"""CRTM's files: the built-in ones, damaged and unsupported ones, and one of many channels."""

import shutil
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, assert_same_bits, shared, start
from radiances import refusal, run_rtm

CRTM = ROOT / "schemes/rtm/data/crtm"
NAMES = sorted(path.name.partition(".")[0] for path in CRTM.glob("*.TauCoeff.bin"))
FEW = ("input.case=atmospheres", "input.profiles=5")


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_instrument_is_its_published_file(name):
    published = next(shared("rtm/public/crtm").rglob(f"{name}.TauCoeff.bin"))
    found, _ = run_rtm(*FEW, f"rtm.instrument={name}", "rtm.sea_surface=true")
    assert found["brightness_temperature"].min() > 50 and found["brightness_temperature"].max() < 330
    assert_same_bits(run_rtm(*FEW, f"rtm.coefficients={published}", "rtm.sea_surface=true")[0], found)


def with_integer(place, value):
    return lambda data: data[:place] + struct.pack(">i", value) + data[place + 4 :]


@pytest.mark.parametrize(
    "kind, damage, message",
    [
        ("Tau", lambda data: data[:30_000], "(the coefficients): it has"),
        ("Tau", lambda data: data + b"more", "4 more bytes follow it"),
        ("Tau", with_integer(16, 3), "it is of release 3; expected 2 for ODPS"),
        ("Tau", with_integer(32, 3), "its algorithm is 3"),
        ("Tau", with_integer(44, 2**31 - 1), "(the reference profile)"),
        ("Tau", with_integer(56, -5), "the number of channels is -5"),
        ("Tau", with_integer(80, 4), "its group is 4"),
        ("Tau", with_integer(132, 9), "its channel at position 1 is 9; expected 1"),
        ("Tau", lambda _: (CRTM / "mhs_n19.SpcCoeff.bin").read_bytes(), "expected the TauCoeff file"),
        ("Tau", lambda data: data.replace(b"mhs_n19", b"mhs_n18"), "sensor 'mhs_n18'; expected 'mhs_n19'"),
        ("Spc", lambda data: data[:200], "x.SpcCoeff.bin: record 5"),
        ("Spc", with_integer(64, 3), "sunlight is not modelled"),
        ("Spc", lambda _: (CRTM / "atms_npp.SpcCoeff.bin").read_bytes(), "it has 5 channels; expected the 22 of"),
    ],
)
def test_damage_is_refused_with_its_reason(kind, damage, message):
    for part in ("Tau", "Spc"):
        data = (CRTM / f"mhs_n19.{part}Coeff.bin").read_bytes()
        Path(f"x.{part}Coeff.bin").write_bytes(damage(data) if part == kind else data)
    assert message in refusal(*FEW, "rtm.coefficients=x.TauCoeff.bin")


def test_the_spectral_file_may_lie_elsewhere():
    shutil.copy(CRTM / "mhs_n19.TauCoeff.bin", "x.TauCoeff.bin")
    assert "x.SpcCoeff.bin" in refusal(*FEW, "rtm.coefficients=x.TauCoeff.bin")
    keys = ("rtm.coefficients=x.TauCoeff.bin", f"rtm.spectral_coefficients={CRTM / 'mhs_n19.SpcCoeff.bin'}")
    assert_same_bits(run_rtm(*FEW, *keys)[0], run_rtm(*FEW, "rtm.instrument=mhs_n19")[0])


def test_what_crtms_coefficients_cannot_do_is_refused_or_warned_of():
    assert "no matrix product" in refusal(*FEW, "rtm.instrument=mhs_n19", "rtm.method=gemv")
    assert "do not give it" in refusal(*FEW, "rtm.instrument=mhs_n19", "output.fields=path_secant")
    assert "only in the microwave" in refusal(*FEW, "rtm.instrument=abi_gr", "rtm.cloud_liquid=true")
    assert "Zeeman" in str(run_rtm(*FEW, "rtm.instrument=ssmis_f18")[1]["warnings"])
    assert "double" in str(run_rtm(*FEW, "rtm.instrument=mhs_n19", "architecture.precision=single")[1]["warnings"])


def test_memory_does_not_grow_with_the_profiles():
    writer = "import pathlib, odps_file; odps_file.write_odps(pathlib.Path(), channels=300)"
    start(sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'benchmarks/rtm')!r}); {writer}")
    peaks = []
    for profiles in (1000, 8000):
        keys = ("input.case=atmospheres", f"input.profiles={profiles}", "architecture.batch=256")
        found, report = run_rtm(*keys, "rtm.coefficients=made_up.TauCoeff.bin")
        assert np.isfinite(found["brightness_temperature"]).all()
        peaks.append(report["peak_memory_bytes"])
    assert peaks[1] - peaks[0] < Path("out.nc").stat().st_size / 4
