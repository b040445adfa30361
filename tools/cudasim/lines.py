#!/usr/bin/env python3
"""lines.py COUNTERS.json [WORD]   prints the source lines that cost most, in the kernels with that word in their name.

A line's figures include all that was inlined into it."""

import json
import sys
from collections import Counter
from pathlib import Path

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


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    for counted in json.loads(Path(sys.argv[1]).read_text())["kernels"]:
        if "".join(sys.argv[2:]) in counted["name"]:
            show(counted)
