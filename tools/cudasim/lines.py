#!/usr/bin/env python3
"""Prints the source lines that cost most in each kernel.

A line's figures include all that was inlined into it."""

import argparse
import json
from collections import Counter

from report import Kernel

LEAST_SHARE = 0.02
PLUMBING = ("pack.hpp", "register.hpp", "team.hpp", "tasks.hpp")


def show(kernel: Kernel) -> None:
    issued: Counter[str] = Counter()
    lanes: Counter[str] = Counter()
    wasted: Counter[str] = Counter()
    for origin, counts in kernel["origins"].items():
        for line in set(origin.split(" < ")):
            issued[line] += counts[0]
            lanes[line] += counts[1]
            wasted[line] += counts[2]
    sectors = max(kernel["global_load_sectors"] + kernel["global_store_sectors"], 1)
    print(f"{kernel['name'][:150]}\n  {'line':<32} {'issued':>6} {'lanes':>6} {'wasted sectors':>15}")
    for line, count in issued.most_common():
        share, waste = count / kernel["by_warp"]["instructions"], wasted[line] / sectors
        if max(share, waste) >= LEAST_SHARE and not line.startswith(PLUMBING):
            print(f"  {line:<32} {share:6.0%} {lanes[line] / 32 / max(count, 1):6.0%} {waste:15.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counters", type=argparse.FileType(), help="the file that CUDASIM_COUNTERS named")
    parser.add_argument("word", nargs="?", default="", help="show only the kernels with this word in their name")
    options = parser.parse_args()
    kernels = [kernel for kernel in json.load(options.counters)["kernels"] if options.word in kernel["name"]]
    if not kernels:
        parser.error(f"no kernel in {options.counters.name} has '{options.word}' in its name")
    for kernel in kernels:
        show(kernel)


if __name__ == "__main__":
    main()
