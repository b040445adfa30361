#!/usr/bin/env python3
"""Checks the simulator: known answers in each order of threads, its counters, and that each planted fault is caught."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
NVCC = "nvcc -std=c++20 -arch=sm_90 -cudart shared --fmad=false -lineinfo -w -Xcompiler -ffp-contract=off"
FAULT_EXIT_CODE = 86

FAULTS = {
    "after_free": "[use-after-free] a write of 4 bytes at byte 0 of the FREED device allocation",
    "approximate_instruction": "[hazard] approximate(float*, float): approximate",
    "assertion": "assertion failed: value == 1",
    "barrier_after_return": "[barrier] thread 40 has ended",
    "barrier_missing": "[race] a read of byte 0 of the shared",
    "barriers_differ": "[divergence] threads wait at different barriers",
    "before_the_start": "[out-of-bounds] a write of 4 bytes at 4 bytes before",
    "beyond_launch_bound": "exceed the launch bound of 128",
    "blocks_race": "of another block",
    "buffer_reused_before_fence": "[missing-fence]",
    "copy_too_long": "[api] cudaMemcpy gives cudaErrorInvalidValue",
    "copy_unordered": "[race] cudaMemset writes",
    "division_by_zero": "[division]",
    "empty_grid": "the grid has 0 blocks in x",
    "fusable_instructions": "[hazard] fusable(double*, double): fusable",
    "grid_too_tall": "the grid has 65536 blocks in y",
    "host_reads_device": "[host-access] the host touches byte 0 of the device allocation of 32 bytes",
    "into_a_gap": "[in-gap] a write of 4 bytes at byte 32",
    "kernel_writes_pageable": "pageable host memory",
    "local_overrun": "byte 64 of local memory, which has 64",
    "local_uninitialised": "nothing has written byte 20 of local memory",
    "misaligned": "[misaligned]",
    "null_pointer": "a null or wild pointer",
    "other_device": "[other-device]",
    "past_the_end": "0 bytes past the end of the device allocation of 32 bytes\n"
    "  kernel fill(int*, int)\n  thread (8,0,0)",
    "restrict_is_false": "the read-only cache",
    "result_before_fence": "[missing-fence]",
    "shared_overrun": "[out-of-bounds] a read of 4 bytes at byte 256 of the shared",
    "shuffle_lacks_lanes": "[divergence] a lane waits",
    "stream_destroyed": "the stream does not exist",
    "streams_unordered": "the kernel fill(int*, int), in another stream",
    "too_many_registers": "cudaErrorLaunchOutOfResources",
    "too_many_threads": "a block has 2048 threads",
    "too_much_local": "no room for 400000 bytes of local memory",
    "too_much_shared": "exceed the limit of 49152",
    "unimplemented_call": "[unsupported] the simulator does not implement cudaGraphCreate",
    "unimplemented_instruction": "[unsupported]",
    "uninitialised": "[uninitialised] nothing has written byte 0",
    "write_after_read": "nothing orders it after the read by thread 0",
}
# One strided load, then four by half a warp each; one store.
COUNTS = {"global_load_requests": 5, "global_load_sectors": 32 + 4 * 4, "global_load_bytes": 8 * (32 + 4 * 16),
          "global_store_sectors": 8, "distinct_sectors_read": 32 + 4 * 2, "threads": 32}  # fmt: skip


def simulate(*command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("CUDASIM_") or name == "CUDASIM_CACHE"
    }
    environment |= {f"CUDASIM_{name.upper()}": value for name, value in settings.items()}
    return subprocess.run([HERE / "run", *command], env=environment, capture_output=True, text=True, check=False)


def build(name: str, folder: Path) -> tuple[Path, list[str]]:
    """The program, and its cases."""
    program = folder / name
    subprocess.run([*NVCC.split(), HERE / "tests" / f"{name}.cu", "-o", program, "-lcufft"], check=True)
    listing = simulate(program)
    if listing.returncode != 0:
        sys.exit(listing.stderr)
    return program, listing.stdout.split()


def failures(folder: Path) -> list[str]:
    found = []
    program, cases = build("answers", folder)
    for case in cases:
        for order in ("forward", "reverse", "shuffle"):
            result = simulate(program, case, order=order, fail="uninitialised")
            if result.returncode != 0 or (case == "calls_and_spaces" and result.stdout != "printed 4 0.5\n"):
                found.append(f"{case}, {order}: {result.stdout}{result.stderr}")
    simulate(program, "counters", counters=str(folder / "counters.json"))
    (kernel,) = json.loads((folder / "counters.json").read_text())["kernels"]
    if not COUNTS.items() <= kernel.items() or (kernel["by_lane"]["f64_fma"], kernel["by_warp"]["f64_fma"]) != (64, 4):
        found.append(f"counters: {kernel}")
    program, cases = build("faults", folder)
    found += [f"{case} is not among the planted faults" for case in FAULTS.keys() - cases]
    for case in cases:
        result = simulate(program, case, fail="uninitialised,hazard", devices="2")
        if result.returncode != FAULT_EXIT_CODE or FAULTS[case] not in result.stderr:
            found.append(f"{case} was not caught as '{FAULTS[case]}': {result.stdout}{result.stderr}")
    return found


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        found = failures(Path(folder))
    print(
        *found,
        f"{len(found)} failures" if found else f"all answers are right, and all {len(FAULTS)} faults are caught",
        sep="\n",
    )
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
