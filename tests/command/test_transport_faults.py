"""Damaged window files, and runs that are interrupted."""

import os
import random
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from helpers import COMMAND, DATA, assert_same_bits, geokos, settings
from windows import HYBRID_KEYS, files, pack, read_windows, refusal, run_transport, stored, weather, without_checksums

SMALL = (
    "input.case=dcmip11",
    "transport.resolution=4",
    "transport.levels=3",
    "transport.days=1",
    "transport.window_hours=6",
)
LONG = (
    "input.case=deformational",
    "transport.resolution=32",
    "transport.levels=2",
    "transport.diffusivity=100",
    "output.every_hours=48",
    "tracers.a.initial=bells",
    "tracers.b.emissions=1e-12",
    "tracers.b.lifetime_days=5",
)
CHECKPOINTS = ("output.checkpoint=saved", "output.checkpoint_hours=5")


def edited(data, old, new):
    assert old in data
    return data[:65536].replace(old, new, 1).ljust(65536, b"\0")[:65536] + data[65536:]


def test_a_damaged_file_is_refused_with_the_reason():
    pack(*SMALL)
    data = without_checksums(Path("winds.gkw").read_bytes())
    x_transfer = 2 * 65536 + read_windows()[0]["sections"][1]["offset"]
    for damaged, message in [
        (b"", "not a window file"),
        ((DATA / "coarse16.in.h5").read_bytes(), "not a window file"),
        (data[:12], "cut short"),
        (data[:3000], "cut short"),
        (data[:-1], f"cut short: it has {len(data) - 1} bytes; expected {len(data)}"),
        (data + b"\0", f"expected {len(data)} for its 4 windows"),
        (data[:8] + struct.pack("=I", 2) + data[12:], "version 2; expected 1"),
        (data[:12] + data[12:16][::-1] + data[16:], "byte order"),
        (edited(data, b'"nx"', b'"nx'), "not JSON"),
        (edited(data, b'"windows": 4', b'"windows": 4000000000000000000'), "windows is"),
        (edited(data, b'"ny": 4', b'"ny": 5'), "number of cells"),
        (edited(data, b'"offset": 2304', b'"offset": 65472'), "within the window"),
        (edited(data, b"y_transfer", b"future_one"), "it has no section y_transfer"),
        (
            data[:x_transfer] + struct.pack("=d", 1e12) + data[x_transfer + 8 :],
            "window 1: its transfers lead to an air mass",
        ),
        (
            data[:x_transfer] + struct.pack("=d", float("nan")) + data[x_transfer + 8 :],
            "window 1: geokos::transport: cell 0, level 0",
        ),
    ]:
        Path("bad.gkw").write_bytes(damaged)
        error = refusal("input.file=bad.gkw")
        assert message in error and "bad.gkw" in error and not Path("refused").exists()


def test_damage_to_any_section_is_refused():
    pack(files(stored(weather())), *HYBRID_KEYS)
    data, header = Path("winds.gkw").read_bytes(), read_windows()[0]
    places = [65536 + header["window_bytes"] + section["offset"] for section in header["sections"]]
    assert len(places) > 4
    for place in [*places, len(data) - 8, data.index(b"9.80616") + 6]:
        Path("bad.gkw").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        assert "does not have its checksum" in refusal("input.file=bad.gkw")


def test_random_damage_to_the_header_is_refused():
    pack(*SMALL)
    data, choose = Path("winds.gkw").read_bytes(), random.Random(0)
    for _ in range(60):
        place = choose.randrange(data.index(b"\0\0\0\0\0\0\0\0", 24))
        other = choose.choice(b'0123456789-e.,"[\xff'.replace(data[place : place + 1], b""))
        Path("bad.gkw").write_bytes(data[:place] + bytes([other]) + data[place + 1 :])
        assert "bad.gkw" in refusal("input.file=bad.gkw")


def start_until(condition, *keys):
    process = subprocess.Popen(
        [COMMAND, "run", *settings("output.file=out.nc", *keys, scheme="transport")], stderr=subprocess.PIPE, text=True
    )
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)
    return process


def test_a_file_that_shrinks_during_the_run_is_an_error():
    pack("input.case=cosine_bell", "transport.resolution=32", "transport.window_hours=3")
    process = start_until(lambda: any(Path("saved").glob("after*")), "input.file=winds.gkw", *CHECKPOINTS)
    os.truncate("winds.gkw", 70_000)
    assert process.wait() in (2, 4) and "cut" in process.stderr.read() and not Path("out.nc").exists()


@pytest.mark.parametrize("stop, precision, ranks", [(signal.SIGINT, "double", None), (signal.SIGKILL, "single", 2)])
def test_an_interrupted_run_resumes_to_the_same_bits(stop, precision, ranks):
    keys = (*LONG, f"architecture.precision={precision}", "architecture.threads=1")
    process = start_until(Path("saved/after_window_96.nc").exists, *keys, *CHECKPOINTS)
    process.send_signal(stop)
    assert process.wait() == (130 if stop == signal.SIGINT else -stop) and not Path("out.nc").exists()
    assert len(list(Path("saved").glob("after*"))) <= 7

    assert "the checkpoint of another configuration" in refusal(*keys, *CHECKPOINTS, "transport.advection=slopes")
    geokos(
        "check", *settings(*keys, *CHECKPOINTS, "transport.days=0.25", scheme="transport")
    )  # which leaves them alone
    found, summary = run_transport(*keys, *CHECKPOINTS, ranks=ranks)
    assert summary["resumed_after_windows"] >= 96 and not any(Path("saved").glob("after*"))
    expected, whole_summary = run_transport(*keys)
    assert_same_bits(found, expected)
    assert summary | {"resumed_after_windows": 0} == whole_summary
