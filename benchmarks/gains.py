"""How much faster this build is than an earlier one, on one core; and how much a second thread gains.

Usage: gains.py FOLDER EARLIER_FOLDER, which each hold the programs geokos and zm_chunks.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chunks import seconds_in_chunks

TURNS = 3
Times = dict[str, float]


def bench(scheme: str, rows: dict[str, str], *options: str, programs: Path) -> Times:
    """The seconds of some rows of `geokos bench`, under new labels."""
    report = json.loads(subprocess.check_output([programs / "geokos", "bench", scheme, "--json", *options]))
    seconds = {row["name"]: row["seconds"] for row in report["results"]}
    return {label: seconds[name] for label, name in rows.items()}


def salt_dome(label: str, *keys: str, programs: Path) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "dome.toml")
        lines = ['scheme = "gravity"', 'input.case = "salt_dome"', 'output.fields = "gravity"', *keys]
        config.write_text("\n".join([*lines, f'output.file = "{folder}/dome.nc"']))
        report = json.loads(subprocess.check_output([programs / "geokos", "run", config, "--json"]))
    return {label: report["compute_seconds"]}


def chunks(programs: Path) -> Times:
    return {f"ZM in chunks of 16, {preset}": seconds_in_chunks(programs, preset, 1) for preset in ("cam6", "cam3")}


def compare(first: Callable[[], Times], second: Callable[[], Times]) -> None:
    """They take turns, and each one's best time counts."""
    turns = [(first(), second()) for _ in range(TURNS)]
    for label in turns[0][0]:
        before, after = (min(turn[side][label] for turn in turns) for side in (0, 1))
        print(f"  {label:<44} {1e3 * before:10.3f} {1e3 * after:10.3f} {before / after:6.2f}", flush=True)


SERIAL = ("--backend=serial", 'architecture.backend = "serial"')
DRAPED = ("input.draped = true", "gravity.tolerance = 1e-6")
ATMS = {"ATMS, forward": "atms", "ATMS, Jacobians": "atms, Jacobians"}
SOLVES = {f"tridiagonal, {layout}": f"n = 64: {layout}" for layout in ("interleaved", "contiguous")}
PPM = {"PPM, one tracer": "ppm, 1 fused", "PPM, 16 tracers": "ppm, 16 tracers"}


def against_earlier(programs: Path, earlier: Path) -> None:
    print(f"{'one core, ms':<46} {'earlier':>10} {'now':>10} {'gain':>6}")
    option, key = SERIAL
    in_cache = {f"{label}, in cache": name for label, name in SOLVES.items()}
    for work in (
        partial(bench, "rtm", ATMS, option, "--items=1024"),
        partial(bench, "tdma", SOLVES, option, "--repeat=3"),
        partial(bench, "tdma", in_cache, option, "--items=512", "--repeat=30"),
        partial(bench, "transport", PPM, option, "--repeat=1"),
        partial(salt_dome, "salt dome, draped, by the tree", key, *DRAPED),
        partial(salt_dome, "salt dome, level, by FFT", key),
        chunks,
    ):
        compare(partial(work, programs=earlier), partial(work, programs=programs))


def on_two_threads(programs: Path) -> None:
    def one_case(scheme: str, label: str, name: str, threads: int) -> Times:
        options = ("--backend=openmp", f"--threads={threads}", f"--only={name}", "--repeat=3")
        return bench(scheme, {label: name}, *options, programs=programs)

    def dome(label: str, keys: tuple[str, ...], threads: int) -> Times:
        architecture = ('architecture.backend = "openmp"', f"architecture.threads = {threads}")
        return salt_dome(label, *architecture, *keys, programs=programs)

    print(f"{'OpenMP, ms':<46} {'1 thread':>10} {'2 threads':>10} {'gain':>6}")
    cases = {
        "zm": {"ZM, cam6": "convection, cam6", "ZM, cam3": "convection, cam3"},
        "rtm": ATMS,
        "tdma": {"five arrays in memory, without a solve": "n = 64: floor"} | SOLVES,
        "transport": PPM,
        "gravity": {"gravity by direct": "direct, g_z", "gravity by nodes": "nodes, g_z"},
    }
    works = [partial(one_case, scheme, *row) for scheme, rows in cases.items() for row in rows.items()]
    works += [partial(dome, "salt dome, draped, by the tree", DRAPED), partial(dome, "salt dome, level, by FFT", ())]
    for work in works:
        compare(partial(work, 1), partial(work, 2))


if __name__ == "__main__":
    against_earlier(Path(sys.argv[1]), Path(sys.argv[2]))
    if len(os.sched_getaffinity(0)) > 1:
        on_two_threads(Path(sys.argv[1]))
