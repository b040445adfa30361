"""Threads, forks, signals and exits; the examples; and the manual's snippets."""

import re
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from cases import GRAVITY, RTM, ZM, ZM_SETTINGS, assert_bits_of
from helpers import ROOT

import geokos

LONG_CALL = """
import numpy as np, geokos.gravity
x = np.arange(100_000.0)
prisms = np.stack([x, x + 1, 0 * x, 0 * x + 1, 0 * x - 2, 0 * x - 1], axis=1)
long_call = lambda backend: geokos.gravity.prism_gravity((x, 0, 0), prisms, x, "g_z", method="direct", backend=backend)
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
def test_a_long_call_lets_other_threads_run_and_stops_for_ctrl_c(backend):
    interrupt = f"""
        import os, threading
        geokos.backends()
        threading.Timer(0.3, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
        try:
            long_call("{backend}")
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
