"""Threads, forks, signals and exits; the examples; and the manual's snippets."""

import copy
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import GRAVITY, RTM, ZM, ZM_SETTINGS, assert_bits_of
from helpers import ROOT

import geokos

LONG_CALL = """
import numpy as np, geokos.gravity
x = np.arange(100_000.0)
prisms = np.stack([x, x + 1, 0 * x, 0 * x + 1, 0 * x - 2, 0 * x - 1], axis=1)
long_call = lambda backend: geokos.gravity.prism_gravity((x, 0, 0), prisms, x, "g_z", method="direct", backend=backend)
long_product = lambda backend: geokos.gravity.Operator(prisms, (x, 0, 0), method="direct", backend=backend) @ x
inversion = lambda n: geokos.gravity.invert(prisms[:n], (x[:n], 0, 1), {"g_z": x[:n]}, 1, method="direct")
"""


def python(*scripts, **options):
    words = [sys.executable, "-c", "\n".join(map(textwrap.dedent, scripts))]
    return subprocess.run(words, capture_output=True, text=True, timeout=60, **options)


def test_any_threads_may_call_any_back_end_at_once():
    mhs = geokos.rtm.Instrument("mhs")

    def everything(backend):
        g_z = geokos.gravity.prism_gravity(
            GRAVITY["stations"].T, GRAVITY["prisms"], GRAVITY["density"], "g_z", backend=backend
        )
        x = geokos.tdma.solve(-1, 3, -1, ZM["height"], method="team", backend=backend)
        return zm_run(backend) | {"seen": mhs.forward(RTM, backend=backend).brightness_temperature, "g_z": g_z, "x": x}

    def zm_run(backend):
        return geokos.zm.run(ZM, **ZM_SETTINGS, backend=backend)

    expected = everything("serial")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(everything, ["serial", "serial", "openmp"] * 20):
            assert_bits_of(found, expected)


@pytest.mark.parametrize("backend", ["serial", "openmp"])
@pytest.mark.parametrize("call", ["long_call", "long_product"])
def test_a_long_call_lets_other_threads_run_and_stops_for_ctrl_c(backend, call):
    interrupt = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
        geokos.backends()
        threading.Timer(0.3, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
        try:
            {call}("{backend}")
        except KeyboardInterrupt:
            print(geokos.tdma.solve(0, 2, 0, [1], backend="{backend}"))
    """
    assert python(LONG_CALL, interrupt).stdout == "[0.5]\n"


def test_openmp_outlives_the_thread_that_first_called():
    result = python("""
        import threading, geokos
        solve = lambda: print(geokos.tdma.solve(0, 2, 0, [1], backend="openmp"))
        first = threading.Thread(target=solve)
        first.start(), first.join(), solve()
        kept = geokos.rtm.Instrument("mhs", backend="openmp")
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "[0.5]\n[0.5]\n", "")


def test_a_forked_child_takes_serial_and_refuses_openmp():
    result = python("""
        import os, geokos
        for backend in geokos.backends():
            geokos.tdma.solve(0, 2, 0, [1], backend=backend)
        if os.fork() == 0:
            print(geokos.backends(), geokos.tdma.solve(0, 2, 0, [1]), flush=True)
            geokos.tdma.solve(0, 2, 0, [1], backend="openmp")
        os.wait()
    """)
    assert result.stdout == "['serial'] [0.5]\n" and "forked" in result.stderr


IN_BACKGROUND = """
import os, threading, time
def in_background(work):
    threading.Thread(target=work, daemon=True).start()
    time.sleep(0.3)
"""


def test_a_child_runs_though_another_thread_was_in_a_call():
    script = """
        in_background(lambda: inversion(30_000))
        if os.fork() == 0:
            print(inversion(1).iterations >= 0, geokos.tdma.solve(0, 2, 0, [1] * 9, method="team")[0], flush=True)
            os._exit(0)
        os.wait()
    """
    result = python(LONG_CALL, IN_BACKGROUND, script)
    assert (result.returncode, result.stdout) == (0, "True 0.5\n"), result.stderr


@pytest.mark.parametrize("backend", ["serial", "openmp"])
def test_python_may_end_while_threads_are_in_calls(backend):
    script = f"""
        in_background(lambda: [geokos.tdma.solve(0, 2, 0, [1], backend="{backend}") for _ in iter(int, 1)])
        in_background(lambda: long_call("{backend}"))
    """
    result = python(LONG_CALL, IN_BACKGROUND, script)
    assert result.returncode == 0 and "Error" not in result.stderr, result.stderr


def plans():
    """Each with a use of it."""
    diagonal = np.array([2.0, 3, 4])
    factors = geokos.tdma.Factors(-1, diagonal, -1, (3,))
    diagonal[:] = np.nan
    operator = geokos.gravity.Operator(GRAVITY["prisms"], GRAVITY["stations"].T)
    return [
        (factors, lambda plan: plan.solve([1.0, 0, 1])),
        (operator, lambda plan: plan.T @ (plan @ GRAVITY["density"])),
        (geokos.transport.Grid("latlon", 4, advection="upwind"), spun),
        (geokos.rtm.Instrument("mhs", refraction=False), lambda plan: plan.forward(RTM).brightness_temperature),
    ]


def spun(grid):
    ratios = grid.longitude[None, None].copy()
    grid.advance(grid.area[None].copy(), ratios, grid.area[None] / 3, 0)
    return ratios


def test_a_pickled_instrument_has_the_channels_that_it_was_given():
    numbers = [1, 3]
    instrument = geokos.rtm.Instrument("mhs", channel_numbers=numbers, refraction=False)
    numbers[0] = 2
    found, expected = (one.forward(RTM | {"emissivity": 0.6}) for one in (copy.deepcopy(instrument), instrument))
    assert np.array_equal(found.brightness_temperature, expected.brightness_temperature)


def test_plans_can_be_pickled_copied_and_inherited():
    for plan, use in plans():
        expected = use(plan)
        assert np.isfinite(expected).all()
        assert all(
            np.array_equal(use(other), expected) for other in (pickle.loads(pickle.dumps(plan)), copy.deepcopy(plan))
        )
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of a fork beside threads
            if (child := os.fork()) == 0:
                try:
                    os._exit(int(not np.array_equal(use(plan), expected)))
                finally:
                    os._exit(2)
        assert os.waitpid(child, 0)[1] == 0


def test_a_pool_of_new_processes_takes_a_plans_method():
    factors = geokos.tdma.Factors(-1, 2, -1, (3,))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(factors.solve, [[1.0, 0, 1]])[0] == pytest.approx([1, 1, 1])


def test_the_host_may_use_the_same_fftw():
    result = python("""
        import ctypes, threading, numpy as np, geokos.gravity
        fftw = ctypes.CDLL("libfftw3.so.3")
        fftw.fftw_alloc_real.restype = fftw.fftw_plan_dft_r2c_2d.restype = ctypes.c_void_p
        plane, measure, estimate = ctypes.c_void_p(fftw.fftw_alloc_real(200 * 202)), 0, 64
        edges = np.linspace(0, 3100, 32)
        mesh, (x, y) = geokos.gravity.Mesh(edges, edges, [-200, -100, 0]), np.meshgrid(edges, edges)
        density = np.random.default_rng(0).random((2, 31, 31))
        field = lambda: geokos.gravity.compute(mesh, (x, y, 10), density=density, method="fft", backend="serial").g_z
        before = field()
        fftw.fftw_plan_dft_r2c_2d(64, 64, plane, plane, measure)

        def plan_and_destroy():
            for n in range(3000):
                plan = fftw.fftw_plan_dft_r2c_2d(64, 64 + n % 3 * 64, plane, plane, estimate)
                fftw.fftw_destroy_plan(ctypes.c_void_p(plan))

        host = threading.Thread(target=plan_and_destroy)
        host.start()
        while np.array_equal(field(), before) and host.is_alive():
            pass
        print(np.array_equal(field(), before))
    """)
    assert (result.returncode, result.stdout) == (0, "True\n"), result.stderr


def test_arrays_that_fit_are_not_copied():
    result = python("""
        import resource, numpy as np, geokos
        x = np.ones((200_000, 100))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        geokos.tdma.solve(0, 2, 0, x[:, ::2], out=x[:, ::2], backend="serial")
        print(x[-1, :2], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 20_000)
    """)
    assert result.stdout == "[0.5 1. ] True\n"


def test_cuda_runs_or_says_why_not():
    if "cuda" in geokos.backends():
        assert_bits_of(
            geokos.zm.run(ZM, **ZM_SETTINGS, backend="cuda"), geokos.zm.run(ZM, **ZM_SETTINGS, backend="serial")
        )
        return
    is_built = (ROOT / "build/cuda/lib/libgeokos-cuda.so").exists()
    with pytest.raises(
        geokos.InputError, match="'cuda' is not available.*" + ("(driver|GPU|version)" if is_built else "make cuda")
    ):
        geokos.tdma.solve(0, 2, 0, [1], backend="cuda")


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_examples(path):
    subprocess.run([sys.executable, "-W", "error::UserWarning", path], check=True, timeout=120)


@pytest.mark.parametrize("language", ["c", "cpp", "fortran", "python"])
def test_the_guides_snippets_are_in_the_examples(language):
    lines = {line.strip() for path in (ROOT / "examples").glob("*.*") for line in path.read_text().splitlines()}
    snippets = re.findall(rf"```{language}\n(.*?)```", (ROOT / f"docs/reference/{language}.md").read_text(), re.DOTALL)
    assert snippets
    assert not {line.strip() for snippet in snippets for line in snippet.splitlines()} - lines


def synopses(language):
    page = (ROOT / f"docs/reference/{language}.md").read_text()
    return "".join(re.findall(rf"```{language} synopsis\n(.*?)```", page, re.DOTALL))


def test_the_fortran_guide_gives_each_functions_arguments_in_order():
    def arguments(pattern, text):
        return {name: re.findall(r"\w+", listed) for name, listed in re.findall(pattern + r"\(([\w\s,&]*)\)", text)}

    source = "".join(path.read_text() for path in (ROOT / "bindings/fortran").glob("*.[fF]90"))
    declared, shown = arguments(r"function (geokos_\w+)", source), arguments(r"= (geokos_\w+)", synopses("fortran"))
    generic = {"geokos_tdma_solve", "geokos_tdma_factor", "geokos_transport_advance"}  # macros write these
    assert len(shown) > 20
    assert all(shown[name] == declared[name] for name in shown.keys() - generic)


def test_the_c_guide_names_operations_that_exist():
    names = set(re.findall(r'geokos_call\(context, "(\w+)"', synopses("c"))) - {"held_suarez"}
    assert len(names) > 15
    for name in [*names, "no_such_thing"]:
        with pytest.raises(geokos.InputError) as refusal:
            geokos._calls.call(name, {"no_such_argument": 1}, (), "serial")
        assert ("no such operation" in str(refusal.value)) == (name == "no_such_thing"), name
