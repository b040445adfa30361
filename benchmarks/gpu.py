"""What the simulator's counters say of each benchmark's CUDA kernels, with a model of an H100. Nothing is timed.

Usage: gpu.py PROGRAM [SCHEME...], with tools/cudasim in PYTHONPATH.

Each case runs twice. At the benchmark's own size its launches are recorded and not run, which gives their threads.
Then a smaller case runs on a card with as many times fewer multiprocessors, which gives all other counters.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import report
from report import Kernel

SIMULATOR = Path(report.__file__).with_name("run")
SHOWN_SHARE = 0.9
HEADER = f"  {'kernel':<46} {'time':>5} {'fill':>5} {'coalesced':>9} {'lanes':>5} {'local B':>7}  limit"


@dataclass(frozen=True)
class Case:
    scheme: str
    name: str
    items: int  # of the smaller case
    multiprocessors: int


CASES = [
    Case("transport", "ppm, 1 fused", 6 * 90 * 90 * 72, 132),
    Case("transport", "ppm, 16 tracers", 6 * 32 * 32 * 72, 16),
    Case("rtm", "atms", 256, 1),
    Case("rtm", "atms, Jacobians", 256, 1),
    Case("rtm", "synthetic, 8,461 channels, single", 128, 1),
    Case("gravity", "tree to 1e-6, g_z", 12_000, 1),
    Case("gravity", "tree to 1e-6, tensor", 12_000, 1),
    Case("zm", "convection, cam6", 1024, 2),
    Case("zm", "convection, cam3", 1024, 2),
    Case("tdma", "n = 64: interleaved", 2048, 4),
    Case("tdma", "n = 64: contiguous", 2048, 4),
    Case("tdma", "n = 512: interleaved", 2048, 4),
    Case("tdma", "n = 512: contiguous", 2048, 4),
    Case("gravity", "direct, g_z", 24_000, 1),
    Case("gravity", "direct, tensor", 24_000, 1),
    Case("gravity", "nodes, g_z", 24_000, 1),
    Case("gravity", "fft, g_z", 12_000, 1),
]


def simulate(program: str, case: Case, *options: str, **settings: str) -> tuple[list[Kernel], str]:
    """The counters of the timed kernels, and what the benchmark printed."""
    with tempfile.NamedTemporaryFile() as counters:
        settings |= {"CUDASIM_COUNTERS": counters.name, "CUDASIM_IGNORE": "race,uninitialised,hazard"}
        words = ["bench", case.scheme, "--backend=cuda", "--repeat=1", "--json", f"--only={case.name}", *options]
        printed = subprocess.check_output([SIMULATOR, program, *words], env=os.environ | settings, text=True)
        return json.load(counters)["kernels"], printed


def bound_seconds(row: dict[str, Any]) -> float:
    """For the row's least bytes and operations, at the model's rates."""
    lanes = 128 if row["precision"] == "single" else 64
    operations = row["least_operations"] / (lanes * report.MULTIPROCESSORS * report.HERTZ)
    return float(row["items"] * max(row["least_bytes"] / report.DRAM_BYTES, operations))


def modelled_seconds(kernel: Kernel) -> float:
    return max(report.limits(kernel).values())


def fill(kernel: Kernel) -> float:
    """A launch's threads, over as many of this kernel's as the card can hold."""
    held = 32 * report.resident_warps(kernel) * report.MULTIPROCESSORS
    return float(min(kernel["threads"] / kernel["launches"] / held, 1))


def kernel_line(kernel: Kernel, share: float, at_full_size: Kernel | None) -> str:
    limits = report.limits(kernel)
    filled = f"{fill(at_full_size):.0%}" if at_full_size else "-"
    name = re.sub(r"TeamKernel<.*?(::Shared|char), |ThreadPerEntry<|InPacksOf<Pack<.*?>, |\w+::", "", kernel["name"])
    return (
        f"  {name.rstrip('> ').replace('<', ' ')[:46]:<46} {share:5.0%} {filled:>5} {report.coalesced(kernel):9.0%}"
        f" {report.active_lanes(kernel):5.0%} {kernel['stack_bytes']:7}  {max(limits, key=limits.__getitem__)}"
    )


def describe(program: str, case: Case) -> str:
    surveyed = {kernel["name"]: kernel for kernel in simulate(program, case, CUDASIM_TIMED="survey")[0]}
    kernels, printed = simulate(
        program, case, f"--items={case.items}", CUDASIM_TIMED="count", CUDASIM_MULTIPROCESSORS=str(case.multiprocessors)
    )
    row = json.loads(printed)["results"][0]
    total, bound = sum(map(modelled_seconds, kernels)), bound_seconds(row)
    lines = [
        f"{case.scheme}, {case.name}: modelled {1e9 * total / row['items']:.4g} ns, bound"
        f" {1e9 * bound / row['items']:.4g} ns for each of the {row['item_name']}: {total / bound:.2f} times the bound"
    ]
    shown = 0.0
    for kernel in sorted(kernels, key=modelled_seconds, reverse=True):
        if shown < SHOWN_SHARE:
            lines.append(kernel_line(kernel, modelled_seconds(kernel) / total, surveyed.get(kernel["name"])))
        shown += modelled_seconds(kernel) / total
    return "\n".join(lines)


def main(program: str, *schemes: str) -> None:
    print(f"A model of an H100, from the simulator's counters. No time here was measured.\n{HEADER}", flush=True)
    cases = [case for case in CASES if not schemes or case.scheme in schemes]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for text in pool.map(lambda case: describe(program, case), cases):
            print(text, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
