"""The arrays of CuPy, PyTorch, JAX and Numba. Each test needs a card and its library."""

import numpy as np
import pytest
from helpers import DATA, load
from simulator import IS_SIMULATED

import geokos

pytestmark = pytest.mark.skipif(IS_SIMULATED, reason="the simulator cannot run these libraries")
RHS = np.random.default_rng(1).normal(size=(300, 70))


def library(name):
    """Its ways to the GPU and back."""
    module = pytest.importorskip(name)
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
    upload, download = library(name)
    state = {key: values for key, values in load(DATA / "edge51.in.h5").items() if "tracer" not in key}
    expected = geokos.zm.convect(state, time_step=1800, backend="serial")
    out = {key: upload(np.zeros_like(expected[key])) for key in ("convective_heating", "cape")}
    geokos.zm.convect({key: upload(values) for key, values in state.items()}, time_step=1800, out=out, backend="cuda")
    for key, values in out.items():
        assert download(values).tobytes() == expected[key].tobytes()


def test_jax_gives_inputs(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rhs = pytest.importorskip("jax.numpy").asarray(RHS, "float32")
    assert rhs.device.platform == "gpu"
    assert solve(rhs).tobytes() == solve(RHS.astype("float32"), "serial").tobytes()


def test_a_busy_stream_of_torch_is_waited_for():
    torch = pytest.importorskip("torch")
    given, rhs = (torch.as_tensor(values, device="cuda") for values in (RHS, 0 * RHS))
    solve(rhs)  # the first call is slow enough to hide a missing wait
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        rhs.copy_(given)
        assert solve(rhs).tobytes() == solve(RHS, "serial").tobytes()
