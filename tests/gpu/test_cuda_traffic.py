"""What the CUDA build copies, waits for and keeps in local memory, as the simulator counts it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from helpers import ROOT, geokos, load, sets
from simulator import simulated_only

pytestmark = simulated_only
COUNTING = {"CUDASIM_COUNTERS": "counters.json"}


def counted():
    return json.loads(Path("counters.json").read_text())


def test_a_step_of_the_host_model_copies_nothing_and_waits_for_nothing():
    found = []
    for steps in ("1", "3"):
        subprocess.run([ROOT / "build/cuda/tests/host_model", steps], env=os.environ | COUNTING, check=True)
        found.append(counted())
    launches = [sum(kernel["launches"] for kernel in run["kernels"]) for run in found]
    assert launches[1] > launches[0]
    words = ("bytes_", "Memcpy", "Synchronize", "Malloc", "Free")
    few, many = ({key: count for key, count in run["host"].items() if any(map(key.count, words))} for run in found)
    assert few == many
    assert few["bytes_to_host"] > 0


def test_results_that_only_pass_between_processes_stay_on_the_device():
    keys = sets("output.file=out.nc", "output.fields=convective_heating", "architecture.batch=336")
    geokos("run", ROOT / "tests/checks/zm_cam3.toml", "--backend", "cuda", *keys, environment=COUNTING)
    profile = load("out.nc")["convective_heating"].nbytes
    assert profile < counted()["host"]["bytes_to_host"] < 2 * profile


def test_no_kernel_has_a_kilobyte_of_local_memory():
    sys.path.append(str(ROOT / "tools/cudasim"))
    from translator import fatbin

    binaries = fatbin.in_program(Path(os.environ["GEOKOS_CUDA_COMMAND"]).read_bytes())
    used = {symbol: resources for binary in binaries for symbol, resources in fatbin.unpack(binary)[1].items()}
    assert len(used) > 100
    assert [symbol for symbol, resources in used.items() if resources.stack_bytes >= 1000] == []
