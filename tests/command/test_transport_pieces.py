"""Runs that go on from where others ended or stopped."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, assert_same_bits, geokos, geokos_json, load, settings
from windows import HYBRID_KEYS, files, pack, refusal, run_transport, stored, weather

CASE = ("input.case=dcmip11", "transport.resolution=4", "transport.levels=3", "transport.diffusivity=20")
TRACERS = (
    "tracers.a.initial=bells",
    "tracers.b.initial=6e-4",
    "tracers.b.emissions=1e-10",
    "tracers.b.lifetime_days=90",
)
AT_EACH_TIME = ("time", "mixing_ratio", "air_mass", "tracer_mass", "emitted", "decayed")


def at_the_end(results):
    return {name: np.array(results[name][-1]) for name in AT_EACH_TIME}


@pytest.mark.parametrize("precision, ranks", [("double", None), ("single", 2)])
def test_pieces_give_the_bits_of_one_run(precision, ranks):
    keys = (*CASE, *TRACERS, f"architecture.precision={precision}")
    whole, summary = run_transport(*keys)
    run_transport(*keys, "transport.days=1", "output.restart=first.nc", ranks=ranks)
    run_transport(*keys, "transport.days=2.5", "input.restart=first.nc", "output.restart=second.nc")
    last, last_summary = run_transport(*keys, "input.restart=second.nc", ranks=ranks)
    assert_same_bits(at_the_end(last), at_the_end(whole))
    assert (
        last["time"][0] == 3.5 * 86_400
        and last_summary["a_l2"] == summary["a_l2"]
        and last_summary["b_mass_error"] < 1e-6
    )


def test_a_piece_starts_in_whichever_window_file_holds_its_time():
    keys = (files(stored(weather(hours=(0, 6, 12, 18, 24)))), *HYBRID_KEYS, "transport.days=0.5")
    pack(*keys, output="early.gkw")
    pack(*keys, "pack.continues=early.gkw", output="late.gkw")
    both = (files("early.gkw", "late.gkw"), *TRACERS, "transport.convection=zm")
    whole, _ = run_transport(*both, "output.every_hours=6")
    for days, windows in [(0.25, both[0]), (0.5, files("late.gkw")), (0.75, both[0])]:
        run_transport(*both, f"transport.days={days}", "output.restart=state.nc")
        assert_same_bits(at_the_end(run_transport(*both, windows, "input.restart=state.nc")[0]), at_the_end(whole))
    assert "is at 2020-02-28 18:00" in refusal(*both, files("early.gkw"), "input.restart=state.nc")

    later, _ = run_transport(*both, "transport.start='2020-02-28 18:00'")
    assert np.array_equal(later["time"], whole["time"][3:]) and later["air_mass"][0] == pytest.approx(
        whole["air_mass"][3]
    )
    assert "expected the start of a window" in refusal(*both, "transport.start='2020-02-28 19:00'")
    other = weather(hours=(0, 6, 12, 18, 24))
    pack(files(stored(other.assign(sp=other.sp.copy(data=other.sp * 1.01)))), *HYBRID_KEYS)
    assert "its air is up to" in refusal(*both, files("winds.gkw"), "input.restart=state.nc")


def test_a_restart_must_suit_the_run():
    keys = (*CASE, "transport.days=0.25")
    first, _ = run_transport(*keys, *TRACERS, "output.restart=state.nc")
    keys = (*keys, "input.restart=state.nc")
    assert "expected c among them" in refusal(*keys, "tracers.c.emissions=1")
    assert "expected the run's C5" in refusal(*keys, *TRACERS, "transport.resolution=5")
    assert "also an input" in refusal(*keys, *TRACERS, "output.restart=state.nc")
    assert "not a checkpoint or a restart" in refusal(*keys, "input.restart=out.nc")
    report = geokos_json(
        "run", *settings(*keys, "tracers.a0.initial=1", "tracers.b.initial=5", "output.file=out.nc", scheme="transport")
    )
    assert len(report["warnings"]) == 2 and np.array_equal(
        load("out.nc")["mixing_ratio"][0, 1], first["mixing_ratio"][-1, 1]
    )
    zero_a_value_of("state.nc")
    assert "checksum" in refusal(*keys, *TRACERS)


@pytest.mark.parametrize("layout", ["stacked", "by_tracer"])
def test_a_tracer_starts_from_the_end_of_a_result(layout):
    keys = (*CASE, "transport.days=0.25")
    expected = run_transport(*keys, *TRACERS)[0]["mixing_ratio"][-1, 1]
    run_transport(*keys, *TRACERS, f"output.layout={layout}")
    os.rename("out.nc", "earlier.nc")
    again = ("tracers.b.initial=earlier.nc", "tracers.b.initial_variable=mixing_ratio")
    assert np.array_equal(run_transport(*keys, *again)[0]["mixing_ratio"][0, 0], expected)
    assert "its tracers are a,b" in refusal(*keys, "tracers.c.initial=earlier.nc")
    assert "are not the run's" in refusal(*keys, *again, "transport.levels=4")


SAVING = (
    *CASE,
    *TRACERS,
    "transport.days=2",
    "output.every_hours=12",
    "output.checkpoint=saved",
    "output.checkpoint_hours=4",
)


def zero_a_value_of(path):
    data = Path(path).read_bytes()
    Path(path).write_bytes(data.replace(load(path)["mixing_ratio"][-1, -1, :2].tobytes(), bytes(16)))


@pytest.fixture
def stopped():
    """The results of a run whose checkpoints are all there, since it could not print its summary."""
    expected = run_transport(*SAVING)[0]
    with open("/dev/full", "w") as full:
        assert subprocess.run([COMMAND, "run", *settings(*SAVING, scheme="transport")], stdout=full).returncode == 4
    assert sorted(os.listdir("saved")) == [f"after_window_{n}.nc" for n in (12, 24, 36, 40, 44)]
    return expected


def resume(*keys):
    report = geokos_json("run", *settings(*SAVING, "output.file=out.nc", *keys, scheme="transport"))
    return load("out.nc"), report["summary"]["resumed_after_windows"], report["warnings"]


@pytest.mark.parametrize("damaged, resumed_after", [([44], 40), ([12], 44), ([44, 40, 36], 24)])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(stopped, damaged, resumed_after):
    for n, harm in zip(
        damaged, [zero_a_value_of, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 9000)]
    ):
        harm(f"saved/after_window_{n}.nc")
    found, after, warnings = resume()
    assert_same_bits(found, stopped)
    assert after == resumed_after and len(warnings) == len(damaged) and "checksum" in warnings[0]


def test_checkpoints_that_are_all_damaged_are_refused(stopped):
    for path in Path("saved").iterdir():
        zero_a_value_of(path)
    assert "does not have its checksum" in refusal(*SAVING) and len(os.listdir("saved")) == 5


@pytest.mark.parametrize(
    "key, after", [("transport.days=3", 44), ("output.every_hours=8", 44), ("transport.days=0.75", 12)]
)
def test_keys_that_shape_no_state_may_change(stopped, key, after):
    found, resumed_after, _ = resume(key)
    assert resumed_after == after and Path("saved").exists() == (after == 12)  # a shorter run leaves a longer one's
    shutil.rmtree("saved", ignore_errors=True)
    assert_same_bits(found, resume(key)[0])


def test_a_folder_serves_one_run_at_a_time():
    stall = {"LD_PRELOAD": str(COMMAND.parent / "faults.so"), "GEOKOS_FAULT": "stall", "GEOKOS_FAULT_BYTES": "100000"}
    with subprocess.Popen([COMMAND, "run", *settings(*SAVING, scheme="transport")], env=os.environ | stall) as first:
        while not any(Path("saved").glob("after*")):
            assert first.poll() is None
            time.sleep(0.01)
        said = refusal(*SAVING, "transport.resolution=2")
        first.send_signal(signal.SIGKILL)
    assert "saved is in use by another run" in said and resume()[1] > 0


def test_a_checkpoint_is_on_the_disk_before_an_older_one_goes():
    traced = {"LD_PRELOAD": str(COMMAND.parent / "faults.so"), "GEOKOS_FAULT": "trace"}
    calls = geokos(
        "run", *settings(*SAVING, "output.file=out.nc", scheme="transport"), environment=traced
    ).stderr.split()
    renames = [n for n, call in enumerate(calls) if call == "rename"]
    assert len(renames) == 12 and all(calls[n - 1] == calls[n + 1] == "fsync" for n in renames)
