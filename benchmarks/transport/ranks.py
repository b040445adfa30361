"""Ranks that split transport's cells: their speed, memory and messages, and a model of C360 on GPUs made from those.

Usage: ranks.py GEOKOS [speed | model]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TURNS = 5
ON_FEW_CORES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
# The model's card and network. The kernels' times are an H100's, from docs/science/gpu-speed.md.
SECONDS_FOR_A_CELL = {1: 0.0665e-9, 16: 16 * 0.0159e-9}
BYTES_PER_SECOND, MESSAGE_SECONDS, REDUCTION_SECONDS, LAUNCH_SECONDS = 25e9, 2e-6, 20e-6, 5e-6
EDGE, LEVELS = 360, 72
MEASURED_EDGE = 129  # the least on which 256 ranks have three rows each


def geokos(verb: str, ranks: int, *keys: str, flags: tuple[str, ...] = ("--backend=serial", "--json")) -> str:
    Path("run.toml").write_text('scheme = "transport"\n')
    words = [COMMAND, verb, "run.toml", *flags, *(f"--set={key}" for key in keys)]
    return subprocess.check_output(["mpiexec", "-n", str(ranks), *words], text=True, env=os.environ | ON_FEW_CORES)


def speed() -> None:
    """The launcher gives each rank one core."""
    case = ("input.case=dcmip11", "transport.resolution=90", f"transport.levels={LEVELS}", "transport.days=0.25")
    geokos("pack", 1, *case, "output.file=winds.gkw", flags=())
    for advection in ("ppm", "first_moments"):
        keys = ("input.file=winds.gkw", "tracers.a.initial=1", f"transport.advection={advection}")
        runs: list[list[dict[str, Any]]] = [[json.loads(geokos("run", n, *keys)) for n in (1, 2)] for _ in range(TURNS)]
        one, two = (min(pair[n]["compute_seconds"] for pair in runs) for n in (0, 1))
        memory = json.loads(geokos("run", 3, *keys))["peak_memory_bytes"] / runs[0][0]["peak_memory_bytes"]
        print(
            f"C90 x {LEVELS}, one tracer, {advection}: {one:.2f} s on one rank, and {one / two:.2f} times as fast on 2;"
            f" the worst of 3 holds {memory:.2f} of its memory"
        )


def traffic_of_a_step(ranks: int) -> list[int]:
    """Messages, bytes and reductions of the busiest rank, for one tracer on one level of a smaller cube."""
    case = ("input.case=cosine_bell", f"transport.resolution={MEASURED_EDGE}", "tracers.a.initial=1")
    summary = geokos(
        "run", ranks, *case, "transport.window_hours=0.1", f"transport.days={0.1 / 24}", flags=("--backend=serial",)
    )
    counts = re.search(
        r"in 1 windows and 1 steps.*sent (\S+) messages and (\S+) bytes, between (\S+) ", summary, re.DOTALL
    )
    if not counts:
        sys.exit(f"the summary gives no traffic of one step:\n{summary}")
    return [int(count.replace(",", "")) for count in counts.groups()]


def rows_in_a_step(ranks: int) -> int:
    """Each sweep waits for the rank that has the most rows in it. A family of rings leaves out two panels."""
    blocks = [6 * EDGE // 3 // ranks + (rank < 6 * EDGE // 3 % ranks) for rank in range(ranks)]
    rows = [range(3 * sum(blocks[:rank]), 3 * sum(blocks[: rank + 1])) for rank in range(ranks)]
    rings = [max(sum(row // EDGE % 3 != left_out for row in own) for own in rows) for left_out in range(3)]
    return 2 * (sum(rings) + len(rows[0]))


def model() -> None:
    print(f"C{EDGE} x {LEVELS}, a step. The first three figures are measured, and the times are a model")
    print("GPUs  messages  MB, one tracer  reductions  ms, one tracer  efficiency  ms, 16 tracers  efficiency")
    for ranks in (4, 16, 64, 256):
        messages, counted_bytes, reductions = traffic_of_a_step(ranks)
        sent = EDGE / MEASURED_EDGE * LEVELS * counted_bytes
        line = f"{ranks:4} {messages:9} {sent / 1e6:15.1f} {reductions:11}"
        for tracers, seconds in SECONDS_FOR_A_CELL.items():
            waits = messages * MESSAGE_SECONDS + reductions * REDUCTION_SECONDS + 20 * LAUNCH_SECONDS
            waits += sent * (1 + tracers) / 2 / BYTES_PER_SECOND  # a record has 3 numbers, and 3 for each tracer
            whole = waits + rows_in_a_step(ranks) * EDGE * LEVELS * seconds
            line += f" {1e3 * whole:15.2f} {6 * 6 * EDGE**2 * LEVELS * seconds / ranks / whole:11.0%}"
        print(line)


if __name__ == "__main__":
    COMMAND = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in (speed, model):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part()
