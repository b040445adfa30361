"""Arrays that are on the GPU already, the choice among GPUs, and how a process ends."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from helpers import ROOT, load
from on_device import assert_convection_stays_on_the_gpu
from simulator import LikeNumba, LikeTorch, new_stream, simulated_only

import geokos

RTM = load(ROOT / "tests/data/rtm/lbl_mhs.in.h5")
START = """
import geokos
from simulator import *
solve = lambda rhs, **options: geokos.tdma.solve(0, 2, 0, rhs, backend="cuda", **options).tolist()
"""


def python(script, **variables):
    path = {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{Path(__file__).parent}"}
    words = [sys.executable, "-c", START + textwrap.dedent(script)]
    result = subprocess.run(words, capture_output=True, text=True, env=os.environ | path | variables)
    return result.returncode, result.stdout, result.stderr


def test_auto_takes_cuda():
    assert geokos.backends()[-1] == "cuda"
    solution = LikeNumba([0])  # any other back end refuses an array on the GPU
    geokos.tdma.solve(0, 2, 0, LikeNumba([4]), out=solution)
    assert solution.download() == [2]


@pytest.mark.parametrize("kind", [LikeTorch, LikeNumba])
def test_an_array_that_is_still_being_written_is_waited_for(kind):
    rhs, solution = kind([2, 4, 6], new_stream()), kind([0, 0, 0])
    geokos.tdma.solve(0, 2, 0, rhs, out=solution, backend="cuda")
    assert solution.download() == [1, 2, 3]
    assert kind is LikeNumba or rhs.consumer_stream == solution.consumer_stream == 1
    with pytest.raises(geokos.InputError, match="device|GPU"):
        geokos.tdma.solve(0, 2, 0, rhs, backend="serial")


@pytest.mark.parametrize("kind", [LikeTorch, LikeNumba])
def test_convection_stays_on_the_gpu(kind):
    class WithShape(kind):
        shape = property(lambda self: self.host.shape)

    assert_convection_stays_on_the_gpu(WithShape, WithShape.download)


def test_a_script_ends_in_silence():
    assert python("print(solve([1])); kept = geokos.rtm.Instrument('mhs')") == (0, "[0.5]\n", "")


def test_fortran_without_finalize_ends_in_silence():
    result = subprocess.run([ROOT / "build/release/tests/on_gpu"], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split(), result.stderr) == (0, ["1.0", "1.0", "1.0"], "")


@simulated_only
@pytest.mark.parametrize(
    "choice, variables",
    [
        ("runtime().cudaSetDevice(1); solve([1]); runtime().cudaSetDevice(0)", {}),
        ("geokos.set_device(1); solve([1])", {"KOKKOS_DEVICE_ID": "0"}),
        ("solve([1])", {"KOKKOS_DEVICE_ID": "1"}),
        ("runtime().cudaSetDevice(1); solve([1]); runtime().cudaSetDevice(0)", {"KOKKOS_SKIP_DEVICE": "0"}),
        ("geokos.backends(); solve(second)", {}),
    ],
    ids=["current", "set_device", "variable", "idle_variable", "array"],
)
def test_the_second_gpu_is_chosen_and_the_callers_stays(choice, variables):
    code, printed, errors = python(
        f"""
        runtime().cudaSetDevice(1)
        second = LikeTorch([2])
        runtime().cudaSetDevice(0)
        {choice}
        print(solve(second), current_device())
        solve(LikeTorch([2]))
        """,
        CUDASIM_DEVICES="2",
        **variables,
    )
    assert (code, printed) == (1, "[1.0] 0\n") and "InputError" in errors and "GPU" in errors


@simulated_only
def test_a_refused_launch_raises():
    code, _, errors = python("solve([1])", CUDASIM_REFUSE="tdma")
    assert code == 1 and "MachineError" in errors and "the GPU failed to start geokos::tdma" in errors


def test_a_device_that_does_not_exist_is_refused():
    assert "device is 99; expected a number below" in python("geokos.set_device(99); solve([1])")[2]


def test_an_exit_inside_a_parallel_region_keeps_its_code():
    leave = """
        solve([1])
        task = ctypes.cast(ctypes.CDLL(None).exit, ctypes.c_void_p)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(task, ctypes.c_void_p(7), 1, 0)
    """
    assert python(leave)[0] == 7


def test_an_array_without_a_shape_is_refused_where_one_is_needed():
    inputs = {name: values for name, values in RTM.items() if name != "channel" and "option" not in name}
    with pytest.raises(geokos.InputError, match="temperature is on the GPU, and has no shape"):
        geokos.rtm.Instrument("mhs").forward(inputs | {"temperature": LikeNumba(RTM["temperature"])})
