"""The arrays of CuPy, PyTorch, JAX and Numba. Each test needs a card and its library."""

import numpy as np
import pytest
from on_device import assert_convection_stays_on_the_gpu
from simulator import IS_SIMULATED

import geokos

pytestmark = pytest.mark.skipif(IS_SIMULATED, reason="the simulator cannot run these libraries")
RHS = np.random.default_rng(1).normal(size=(300, 70))


def library(name):
    """Its ways to the GPU and back."""
    module = pytest.importorskip(name)
    if not (module.cuda if name == "torch" else module).is_available():
        pytest.skip(f"{name} cannot use the GPU")
    return {
        "cupy": (lambda host: module.asarray(host), lambda array: array.get()),
        "torch": (lambda host: module.as_tensor(host, device="cuda"), lambda array: array.cpu().numpy()),
        "numba.cuda": (lambda host: module.to_device(host), lambda array: array.copy_to_host()),
    }[name]


def solve(rhs, backend="cuda", **options):
    return geokos.tdma.solve(-1, 3, -1, rhs, backend=backend, **options)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("element", [np.float64, np.float32, np.complex128])
@pytest.mark.parametrize("name", ["cupy", "torch", "numba.cuda"])
def test_a_solve_stays_on_the_gpu(name, element, order):
    upload, download = library(name)
    rhs = np.array(RHS, element, order=order)
    solution = upload(np.zeros_like(rhs))
    solve(upload(rhs), out=solution)
    assert download(solution).tobytes() == solve(rhs, "serial").tobytes()


@pytest.mark.parametrize("name", ["cupy", "torch", "numba.cuda"])
def test_convection_stays_on_the_gpu(name):
    assert_convection_stays_on_the_gpu(*library(name))


def test_jax_gives_inputs(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rhs = pytest.importorskip("jax.numpy").asarray(RHS, "float32")
    if rhs.device.platform != "gpu":
        pytest.skip("jax cannot use the GPU")
    assert solve(rhs).tobytes() == solve(RHS.astype("float32"), "serial").tobytes()


def test_a_busy_stream_of_torch_is_waited_for():
    upload, _ = library("torch")
    torch = pytest.importorskip("torch")
    given, rhs = upload(RHS), upload(0 * RHS)
    solve(rhs)  # the first call is slow enough to hide a missing wait
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        rhs.copy_(given)
        assert solve(rhs).tobytes() == solve(RHS, "serial").tobytes()
