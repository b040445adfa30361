"""The command on CUDA, to which the CPU's program hands over."""

import re
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, assert_same_bits, geokos, geokos_json, load, sets, settings
from simulator import IS_SIMULATED, simulated_only
from windows import HYBRID_KEYS, files, pack, run_transport, stored, weather

CHECKS = ROOT / "tests/checks"


def assert_cuda_agrees(*arguments, bitwise=True):
    report = geokos_json("check", *arguments, "--backends", "serial,cuda")
    assert report["passed"] and report["runs"][-1].startswith("cuda")
    assert len(set(report["digests"])) == 1 or not bitwise


@pytest.mark.parametrize("path", sorted(CHECKS.glob("*.toml")), ids=lambda path: path.stem)
def test_every_scheme_method_and_precision(path):
    assert_cuda_agrees(path, bitwise=path.stem != "gravity_fft")


@pytest.mark.parametrize("precision", ["double", "single"])
def test_transport_with_convection(precision):
    pack(files(stored(weather())), *HYBRID_KEYS, "transport.days=0.25")
    keys = ("tracers.radon.emissions=1e-12", "transport.convection=zm", f"architecture.precision={precision}")
    assert_cuda_agrees(*settings("input.file=winds.gkw", *keys, scheme="transport"))


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("periodic", ["false", "true"])
def test_rows_across_ranks(periodic, precision):
    keys = sets("input.systems=37", "input.rows=50", f"tdma.periodic={periodic}", f"architecture.precision={precision}")
    found = []
    for backend in ("serial", "cuda"):
        geokos("run", ROOT / "configs/tdma_rows.toml", *keys, "--backend", backend, ranks=2)
        found.append(load("tdma_rows.nc")["solution"].tobytes())
        Path("tdma_rows.nc").unlink()
    assert found[0] == found[1]


def test_transport_on_ranks_that_split_the_cells():
    pack(files(stored(weather(hours=(0, 3)))), *HYBRID_KEYS, "transport.resolution=3", "pack.interfaces=[0, 6, 9]")
    keys = ("input.file=winds.gkw", "architecture.precision=single", "tracers.a={initial = 1, emissions = 1e-3}")
    expected = run_transport(*keys, "architecture.backend=serial")[0]
    assert_same_bits(run_transport(*keys, "architecture.backend=cuda", ranks=2)[0], expected)


def test_training_writes_the_cpus_coefficients():
    Path("one.toml").write_text(
        "train = {centre_ghz = [53.6], width_mhz = [170], profiles = 20}\noutput.file = 'one.dat'"
    )
    found = []
    for backend in ("serial", "cuda"):
        summary = geokos("train", "one.toml", "--backend", backend).stdout
        found.append(Path("one.dat").read_text())
        Path("one.dat").unlink()
    assert found[0] == found[1] and ("trained in" in summary) != IS_SIMULATED


@pytest.mark.parametrize("scheme, items", {"zm": 9, "tdma": 3, "gravity": 30, "rtm": 1, "transport": 1}.items())
def test_each_benchmark_runs(scheme, items):
    only = ["--only", "atms"] if scheme == "rtm" and IS_SIMULATED else []  # all instruments would take minutes
    report = geokos_json("bench", scheme, "--backend", "cuda", "--items", items, "--repeat", 1, *only)
    assert report["simulated"] == IS_SIMULATED
    assert {row["items_per_second"] is None for row in report["results"]} == {IS_SIMULATED}


@simulated_only
def test_a_summary_from_the_simulator_says_so_and_gives_no_speed():
    arguments = ("run", CHECKS / "tdma_thomas.toml")
    summary = geokos(*arguments).stdout
    assert "cuda in the simulator" in summary and not re.search(r"a second|\d [mµ]?s\b", summary)
    assert geokos_json(*arguments)["compute_seconds"] is None


@simulated_only
@pytest.mark.parametrize("name", ["zm_cam3", "tdma_thomas", "tdma_team", "gravity_direct", "rtm_gemv", "transport_ppm"])
def test_a_refused_launch_is_a_failure_of_the_machine(name):
    scheme = name.split("_")[0]
    refusing = {"CUDASIM_REFUSE": scheme, "CUDASIM_POISON": "0"}
    result = geokos("run", CHECKS / f"{name}.toml", *sets("output.file=out.nc"), code=4, environment=refusing)
    assert f"the GPU failed to start geokos::{scheme}" in result.stderr and not Path("out.nc").exists()


@simulated_only
def test_the_tree_runs_on_a_card_with_little_memory():
    geokos("run", CHECKS / "gravity_tree.toml", "--backend", "cuda", environment={"CUDASIM_MEMORY_MB": "1000"})


@simulated_only
def test_kokkoss_variable_chooses_the_device():
    arguments = ("run", CHECKS / "tdma_thomas.toml", "--backend", "cuda")
    geokos(*arguments, environment={"KOKKOS_DEVICE_ID": "1", "CUDASIM_DEVICES": "2"})
    assert "KOKKOS_DEVICE_ID" in geokos(*arguments, code=2, environment={"KOKKOS_DEVICE_ID": "1"}).stderr


def test_a_host_that_builds_kokkos_in_its_own_tree_gets_the_flags_for_equal_bits():
    """Such a Kokkos leaves the host only its targets and its cached options."""
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(host CXX)
        add_library(Kokkos::kokkos INTERFACE IMPORTED)
        target_compile_definitions(Kokkos::kokkos INTERFACE KOKKOS_DEPENDENCE)
        add_subdirectory({ROOT} geokos)
    """)
    options = ["-DKokkos_ENABLE_CUDA=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(["cmake", "-S.", "-Bbuild", *options], check=True, capture_output=True)
    commands = re.findall(r'"command": .*geokos_zm\.dir.*', Path("build/compile_commands.json").read_text())
    assert commands and all("--fmad=false" in command for command in commands)
