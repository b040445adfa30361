"""Runs each file of tests/checks, and compares the digests of its results with those in tests/checks/bits.txt.

compare_bits.py BACKENDS COMMAND...    for example: serial,sycl build/sycl/bin/geokos-sycl
compare_bits.py --store COMMAND...     rewrites bits.txt, after a change that is meant to change the bits
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKS = Path(__file__).resolve().parents[2] / "tests/checks"
STORED = CHECKS / "bits.txt"
# An FFT's bits are those of its library.
NAMES = sorted(path.stem for path in CHECKS.glob("*.toml") if path.stem != "gravity_fft")
NO_KOKKOS_KERNELS = "needs Kokkos Kernels"


def digests(command: list[str], backends: str, name: str) -> str:
    """One digest if all runs have the same; else several, or the error."""
    words = [*command, "check", str(CHECKS / f"{name}.toml"), "--backends", backends, "--json"]
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        return f"exit code {result.returncode}: {result.stderr.strip()}"
    return " and ".join(dict.fromkeys(json.loads(result.stdout)["digests"]))


def main(backends: str, *command: str) -> int:
    stores = backends == "--store"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = dict(
            zip(NAMES, pool.map(lambda name: digests([*command], "serial" if stores else backends, name), NAMES))
        )
    if stores:
        STORED.write_text("".join(f"{name} {digest}\n" for name, digest in found.items()))
    stored = dict(line.split() for line in STORED.read_text().splitlines())
    left_out = [name for name in NAMES if "gemv" in name and NO_KOKKOS_KERNELS in found[name]]
    different = [name for name in NAMES if name not in left_out and found[name] != stored.get(name)]
    for name in different:
        print(f"{name}: found {found[name]}; expected {stored.get(name)}")
    count = len(NAMES) - len(left_out)
    print(
        f"{count - len(different)} of {count} checks have the stored bits"
        + f"; gemv {NO_KOKKOS_KERNELS}" * bool(left_out)
    )
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
