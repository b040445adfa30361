"""Runs `geokos bench` for each scheme, prints its rows, and relates the main ones to their peers and limits.

Usage: kernels.py FOLDER, which holds the programs geokos and core_limits.
"""

import json
import subprocess
import sys
from pathlib import Path

from ratios import least_seconds, record

COLUMNS = Path(__file__).resolve().parents[1] / "tests/data/zm/global51.in.h5"


def bench(programs: Path, scheme: str, *options: str) -> dict[str, float]:
    """Seconds for an item, by a row's name and by "name / baseline"."""
    report = json.loads(subprocess.check_output([programs / "geokos", "bench", scheme, "--json", *options]))
    print(f"{scheme} on {report['hardware']}, {report['backend']}, threads: {report['threads']}")
    print(f"  {report['results'][0]['input']}; ns for each of the {report['results'][0]['item_name']}")
    times = {}
    for row in report["results"]:
        ours = times[row["name"]] = 1 / row["items_per_second"]
        line = f"  {row['name']:<38} {1e9 * ours:12,.3f}"
        if row["baseline"]:
            theirs = times[f"{row['name']} / {row['baseline']}"] = 1 / row["baseline_items_per_second"]
            line += f"   {row['baseline']} {1e9 * theirs:,.3f}"
        print(line)
    print("".join(f"  {note}\n" for note in report.get("notes", [])), end="", flush=True)
    return times


def zm(programs: Path) -> None:
    times = bench(programs, "zm", f"--input={COLUMNS}", "--backend=serial", "--repeat=20")
    # Convection reads 6 profiles and writes 12.
    limit = ("memory traffic", least_seconds(programs, byte=8 * 18 * 51))
    for name in ("cam6", "cam6, single", "cam3", "cam3, single"):
        record("zm", f"convection, {name}", times[f"convection, {name}"], limit=limit)
    times = bench(programs, "zm", "--backend=serial", "--repeat=10")  # the built-in case has what E3SM needs
    for name in ("cam7", "e3sm2", "e3sm3_no_microphysics"):
        record("zm", f"convection, {name}", times[f"convection, {name}"], limit=("cam6", times["convection, cam6"]))


def tdma(programs: Path) -> None:
    times = bench(programs, "tdma", "--backend=serial", "--repeat=10")
    for size in ("n = 64", "n = 512"):
        for name, peer, arrays in (
            ("contiguous", "dgtsv", 5),
            ("contiguous", "ddtsvb", 5),
            ("interleaved", "dgtsv", 5),
            ("interleaved", "plain C", 5),
            ("one matrix", "dgttrs", 2),
        ):
            if f"{size}: {peer}" not in times:  # MKL is for x86-64 alone, and the benchmark's notes say so
                continue
            limit = ("memory traffic", times[f"{size}: floor"] * arrays / 5)
            record("tdma", f"{size}, {name}", times[f"{size}: {name}"], (peer, times[f"{size}: {peer}"]), limit)


def gravity(programs: Path) -> None:
    bench(programs, "gravity", "--backend=serial", "--repeat=3")


def rtm(programs: Path) -> None:
    times = bench(programs, "rtm", "--backend=serial", "--repeat=10")
    # Each of 22 channels and 100 layers has 25 predictors and an exponential.
    limit = ("its dot products and exp", least_seconds(programs, fma=22 * 100 * 25, exp=22 * 100))
    record("rtm", "ATMS", times["atms"], ("gemv", times["atms / gemv"]), limit)
    name = "synthetic, 8,461 channels, single"
    for case in ("atms", "atms_npp, sea", "hirs4_n19", "airs281_aqua", name):
        for product in ("tangent linear", "adjoint"):
            record("rtm", f"{case}, {product}", times[f"{case}, {product}"], limit=("forward", times[case]))
    record("rtm", name, times[name], ("gemv", times[f"{name} / gemv"]), ("sgemm", times[f"{name} / sgemm alone"]))


def transport(programs: Path) -> None:
    times = bench(programs, "transport", "--backend=serial")
    for name in ("ppm, 16 tracers", "slopes, 16 tracers", "upwind, 16 tracers"):
        record("transport", name, times[name], limit=("a triad element", times[f"{name} / a triad element"]))
    for name, yardstick in {
        "first moments": "ppm",
        "second moments": "ppm",
        "second moments, adjoint": "forward",
    }.items():
        record("transport", name, times[name], limit=(yardstick, times[f"{name} / {yardstick}"]))
    name = "a warm window, per value"
    record("transport", "reading a window", times[name], ("compressed netCDF", times[f"{name} / compressed netCDF"]))


if __name__ == "__main__":
    for part in (zm, tdma, gravity, rtm, transport):
        part(Path(sys.argv[1]))
