#!/usr/bin/env python3
"""report.py COUNTERS.json...   prints the counters as a table, with a roofline MODEL of an H100. Nothing is timed."""

import json
import sys
from pathlib import Path
from typing import Any

Kernel = dict[str, Any]

MULTIPROCESSORS, HERTZ = 132, 1.75e9
DRAM_BYTES, L2_BYTES, PCIE_BYTES = 3.0e12, 5.5e12, 50e9  # a second
LAUNCH_SECONDS = 4e-6
# Division and square root are short routines; this is about how many instructions each takes.
ROUTINES = {"f64_div": 10, "f64_sqrt": 10, "f32_div": 8, "f32_sqrt": 8, "integer_div": 25}
CYCLES_ALONE, CYCLES_PER_LOAD = 4, 100  # for a warp with no other to hide its waits; loads overlap a few at a time


def flops(operations: dict[str, int], kind: str) -> int:
    return sum(operations[f"{kind}_{name}"] for name in ("add", "fma", "fma", "div", "sqrt"))


def resident_warps(kernel: Kernel) -> int:
    """On one multiprocessor, of 64."""
    warps = -(-kernel["block_threads"] // 32)
    by_registers = 16384 // (-(-max(kernel["registers"], 1) // 8) * 8 * 32) * 4
    return int(warps * min(32, 64 // warps, by_registers // warps, 228 * 1024 // (kernel["shared_bytes"] + 1024)))


def limits(kernel: Kernel) -> dict[str, float]:
    """The seconds that each unit needs for this work, if the job is large enough to fill the card."""
    issued = kernel["by_warp"]
    cycles = MULTIPROCESSORS * HERTZ
    double = sum(count * ROUTINES.get(name, 1) for name, count in issued.items() if name.startswith("f64"))
    instructions = issued["instructions"] + sum(issued[name] * (cost - 1) for name, cost in ROUTINES.items())
    sectors = kernel["global_load_sectors"] + kernel["global_store_sectors"] + kernel["local_sectors"]
    return {
        "fp64": double / 2 / cycles,
        "issue": instructions / 4 / cycles,
        "L1": (sectors / 4 + kernel["shared_passes"] + kernel["constant_passes"]) / cycles,
        "L2": 32 * (kernel["global_store_sectors"] + kernel["distinct_sectors_read"]) / L2_BYTES,
        "DRAM": 32 * (kernel["distinct_sectors_read"] + kernel["distinct_sectors_written"]) / DRAM_BYTES,
    }


def floor_seconds(kernel: Kernel) -> float:
    """However small the job: the launches, and the longest warp of each."""
    cycles = CYCLES_ALONE * kernel["longest_warp_instructions"] + CYCLES_PER_LOAD * kernel["longest_warp_loads"]
    return float(kernel["launches"] * LAUNCH_SECONDS + cycles / HERTZ)


def coalesced(kernel: Kernel) -> float:
    """The fewest sectors that could hold what the warps asked for, over those that they touched."""
    return float(kernel["ideal_sectors"] / max(kernel["global_load_sectors"] + kernel["global_store_sectors"], 1))


def active_lanes(kernel: Kernel) -> float:
    return float(kernel["by_lane"]["instructions"] / 32 / kernel["by_warp"]["instructions"])


def row(kernel: Kernel) -> list[str]:
    threads, lanes = kernel["threads"], kernel["by_lane"]
    sectors = kernel["global_load_sectors"] + kernel["global_store_sectors"]
    requests = kernel["global_load_requests"] + kernel["global_store_requests"]
    bound, seconds = max(limits(kernel).items(), key=lambda limit: limit[1])
    return [
        kernel["name"][:90],
        f"{kernel['launches']}",
        f"{threads // kernel['launches']}",
        f"{kernel['registers']}",
        f"{resident_warps(kernel)}",
        f"{(flops(lanes, 'f64') + flops(lanes, 'f32')) / threads:.0f}",
        f"{(kernel['global_load_bytes'] + kernel['global_store_bytes']) / threads:.0f}",
        f"{kernel['local_bytes'] / threads:.0f}",
        f"{sectors / max(requests, 1):.1f}",
        f"{coalesced(kernel):.0%}",
        f"{active_lanes(kernel):.0%}",
        f"{1e6 * seconds:.2f} {bound}",
        f"{1e6 * floor_seconds(kernel):.0f}",
    ]


def show(path: Path) -> None:
    counters = json.loads(path.read_text())
    host = counters["host"]
    kernels = [
        kernel
        for kernel in counters["kernels"]
        if not any(own in kernel["name"] for own in ("lock_array", "query_cuda"))
    ]
    header = "kernel|launches|threads|registers|warps of 64|flops|global B|local B|sectors|coalesced|lanes"
    header += "|full, us|floor, us"
    print(f"{path}\n\n| {header.replace('|', ' | ')} |\n{'|---' * len(header.split('|'))}|")
    for kernel in kernels:
        print(f"| {' | '.join(row(kernel))} |")
    copied = host.get("bytes_to_device", 0), host.get("bytes_to_host", 0)
    waits = sum(count for name, count in host.items() if name.endswith("Synchronize") or name.startswith("cudaFree"))
    print(
        f"\nModel: {1e6 * sum(max(limits(kernel).values()) for kernel in kernels):.1f} us of a full card;",
        f"a floor of {1e6 * sum(map(floor_seconds, kernels)):.0f} us; copies {1e6 * max(copied) / PCIE_BYTES:.1f} us.",
        f"\nCounted: {copied[0]:,} bytes up and {copied[1]:,} down,",
        f"{host.get('bytes_pageable', 0):,} of them pageable;",
        f"{sum(kernel['launches'] for kernel in kernels)} launches; {waits} waits.\n",
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for argument in sys.argv[1:]:
        show(Path(argument))
