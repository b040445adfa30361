"""Runs that are killed, signalled or refused a write at random points, on 1 to 3 ranks, with damaged checkpoints.

python tests/command/soak.py RUNS [SEED], in an empty folder.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from helpers import COMMAND, MPI_ENVIRONMENT, MPIEXEC, assert_same_bits, geokos, load, settings

TRANSPORT = (
    *("input.case=dcmip11", "transport.resolution=6", "transport.levels=4", "transport.days=2"),
    *("transport.diffusivity=30", "tracers.a.initial=bells", "tracers.b.initial=6e-4", "tracers.b.emissions=1e-10"),
    *("tracers.c.initial=hills", "tracers.c.lifetime_days=40", "output.every_hours=16"),
)
SAVED = ("output.checkpoint=saved", "output.checkpoint_hours=5", "output.restart=state.nc")
# The scheme, its keys, and about how many bytes a run writes.
JOBS = [
    ("transport", (*TRANSPORT, *SAVED), 700_000),
    ("transport", (*TRANSPORT, *SAVED, "architecture.precision=single"), 700_000),
    ("zm", ("input.case=global", "input.latitudes=12", "input.longitudes=12"), 500_000),
    ("tdma", ("input.case=diffusion", "input.systems=500", "tdma.partition=rows"), 300_000),
]
OLD = b"an earlier result"
FAULTS = COMMAND.parent / "faults.so"


def attempt(arguments, ranks, victim, fault):
    """The fault strikes one rank."""
    preloaded = ["env", f"LD_PRELOAD={FAULTS}", *fault]
    programs = [[*(preloaded if rank == victim else []), COMMAND, "run", *arguments] for rank in range(ranks)]
    words = (
        programs[0] if ranks == 1 else [MPIEXEC, *[word for each in programs for word in (":", "-n", "1", *each)][1:]]
    )
    hasty = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
    return subprocess.run(words, capture_output=True, text=True, timeout=120, env=os.environ | MPI_ENVIRONMENT | hasty)


def checkpoints():
    return {int(path.stem.split("_")[-1]): path for path in Path("saved").glob("after_window_*.nc")}


def damage(path, choose):
    data = bytearray(path.read_bytes())
    place, kind = choose.randrange(max(len(data), 1)), choose.choice(["cut", "zeros", "noise", "bit"])
    if kind == "cut" or not data:
        del data[choose.choice([0, place]) :]
    elif kind == "bit":
        data[place] ^= 1 << choose.randrange(8)
    else:
        size = min(choose.choice([64, 512, 4096]), len(data) - place)
        data[place : place + size] = bytes(size) if kind == "zeros" else choose.randbytes(size)
    path.write_bytes(data)


def episode(job, expected, choose, tally):
    """Starts the job again and again until it ends."""
    scheme, keys, size = job
    arguments = [*settings(*keys, "output.file=out.nc", scheme=scheme), "--backend", "serial", "--json"]
    Path("out.nc").write_bytes(OLD)
    Path("state.nc").unlink(missing_ok=True)
    damaged = {}
    while True:
        ranks, kind = choose.randint(1, 3 if MPIEXEC else 1), choose.choice(["kill", "full", "full", "term", "none"])
        after = choose.randrange(size // ranks // choose.choice([1, 2, 10]))
        fault = [] if kind == "none" else [f"GEOKOS_FAULT={kind}", f"GEOKOS_FAULT_BYTES={after}"]
        sound = [n for n, path in checkpoints().items() if damaged.get(n) != path.read_bytes()]
        result = attempt(arguments, ranks, choose.randrange(ranks), fault)
        tally[f"{kind} on {ranks}, code {result.returncode}"] += 1
        said = f"{job} {ranks} ranks, {fault}: code {result.returncode}\n{result.stderr}"
        messages = re.findall(r"^geokos: (?!warning).*", result.stderr, re.MULTILINE)
        if result.returncode == 0:
            assert json.loads(result.stdout)["summary"].get("resumed_after_windows", 0) >= max(sound, default=0), said
            break
        assert Path("out.nc").read_bytes() == OLD and not Path("state.nc").exists(), said
        if result.returncode == 2:
            assert not sound and len(messages) == 1 and "No other checkpoint is sound" in messages[0], said
            shutil.rmtree("saved")
            continue
        assert result.returncode in {"full": (4,), "term": (130,), "kill": (-9, 137), "none": ()}[kind], said
        assert kind == "kill" or (len(messages) == 1 and not list(Path().glob(".geokos-*"))), said
        assert max(checkpoints(), default=0) >= max(sound, default=0), said
        if checkpoints() and choose.random() < 0.5:
            number, path = choose.choice(sorted(checkpoints().items()))
            damage(path, choose)
            damaged[number] = path.read_bytes()
            tally["(damaged checkpoints)"] += 1

    assert not Path("saved").exists() and not list(Path().glob(".geokos-*")), said
    if "tdma.partition=rows" in keys:  # each cut rounds in its own way
        assert abs(load("out.nc")["solution"] - expected["out.nc"]["solution"]).max() < 1e-9
    else:
        for name, arrays in expected.items():
            assert_same_bits(load(name), arrays)


def soak(runs, seed):
    assert FAULTS.exists(), "without it no fault would strike"
    expected = []
    for scheme, keys, _ in JOBS:
        Path("state.nc").unlink(missing_ok=True)
        geokos("run", *settings(*keys, "output.file=out.nc", scheme=scheme), "--backend", "serial")
        expected.append({name: load(name) for name in ("out.nc", "state.nc") if Path(name).exists()})
    choose, tally = random.Random(seed), Counter()
    while tally.total() - tally["(damaged checkpoints)"] < runs:
        n = choose.choice([0, 0, 1, 1, 2, 3])
        episode(JOBS[n], expected[n], choose, tally)
    return tally


if __name__ == "__main__":
    for outcome, count in sorted(soak(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0).items()):
        print(f"{count:5} {outcome}")
