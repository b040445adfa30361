"""The commands, their configuration and their exit codes."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    DATA,
    RELEASES,
    ROOT,
    assert_same_bits,
    assert_summary_is_released,
    geokos,
    geokos_json,
    has_same_settings,
    load,
    run_zm,
    save,
    sets,
    settings,
)

SMALL = ("input.case=global", "input.latitudes=8", "input.longitudes=9")
NO_CUDA = {"GEOKOS_CUDA_COMMAND": "/nonexistent"}
# A check also runs the `gpu` shape, which is slow on a processor.
LESS_TO_CHECK = {
    "gravity": ["input.coarsening=4"],
    "gravity_inversion": ["gravity.inversion.focusing=0"],
    "rtm": ["input.profiles=1000"],
    "tdma": ["input.systems=5000"],
    "transport": ["transport.resolution=16"],
    "zm": ["input.latitudes=16"],
}


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name)
def test_every_shipped_configuration_runs_and_checks(config):
    report = geokos_json("run", config)
    for release in RELEASES:
        if has_same_settings(frozen := release / "configs" / config.name, config):
            assert_summary_is_released(report, frozen)
    sign_of_work = {"zm": "convecting_columns", "tdma": "solved", "gravity": "prisms", "rtm": "computed_profiles"}
    sign_of_work["transport"] = "steps"
    assert report["summary"][sign_of_work[report["scheme"]]] > 0
    assert geokos_json("check", config, *sets(*LESS_TO_CHECK.get(config.stem, [])))["passed"]


def test_init_prints_a_configuration_whose_comments_hold_the_defaults():
    text = geokos("init", "zm").stdout
    Path("plain.toml").write_text(text)
    Path("spelt_out.toml").write_text(re.sub(r"^# (?!fields)(\w+ = )", r"\1", text, flags=re.MULTILINE))
    assert Path("spelt_out.toml").read_text() != text
    for name in ("plain", "spelt_out"):
        geokos("run", f"{name}.toml", "--set", "input.latitudes=8", "--set", f"output.file={name}.nc")
    assert_same_bits(load("spelt_out.nc"), load("plain.nc"))


def test_json_holds_the_documented_keys():
    report = geokos_json("run", *settings(*SMALL), "--backend", "openmp", "--threads", 3, "--repeat", 2, ranks=2)
    expected = {"scheme": "zm", "backend": "openmp", "threads": 3, "ranks": 2, "precision": "double", "items": 72}
    assert expected.items() <= report.items() and report["failed_items"] == report["transfer_seconds"] == 0
    assert all(report[key] > 0 for key in ("compute_seconds", "read_seconds", "write_seconds", "peak_memory_bytes"))


def test_quiet_prints_nothing_and_auto_says_what_it_chose():
    quiet = geokos("run", *settings(*SMALL), "--quiet")
    assert quiet.stdout == quiet.stderr == ""
    assert (
        "openmp, 5 threads" in geokos("run", *settings(*SMALL), environment={**NO_CUDA, "OMP_NUM_THREADS": "5"}).stdout
    )


def test_input_paths_are_relative_to_their_file_but_not_from_set():
    os.mkdir("folder")
    os.symlink(DATA / "rough16.in.h5", "folder/columns.h5")
    os.symlink(DATA / "edge51.in.h5", "columns.h5")
    Path("folder/zm.toml").write_text('scheme = "zm"\ninput.file = "columns.h5"\noutput.file = "here.nc"')
    assert geokos_json("run", "folder/zm.toml")["items"] == 32 and Path("here.nc").exists()
    assert geokos_json("run", "folder/zm.toml", "--set", "input.file=columns.h5")["items"] == 35


@pytest.mark.parametrize(
    "lines, message",
    [
        ("[zm]\ncape_treshold = 1", "zm.toml:4: unknown key 'cape_treshold' in [zm]; did you mean 'cape_threshold'?"),
        ("[architektur]", "zm.toml:3: unknown table 'architektur'; did you mean 'architecture'?"),
        ("[zm]\nthreads = 2", "it belongs in [architecture]"),
        ("zm = 3", "zm.toml:3: zm is a value; expected a table"),
        ("[zm]\ntime_step = 'long'", "zm.toml:4: zm.time_step is 'long'; expected a number"),
        ("[zm]\nadjustment_time = nan", "zm.toml:4: zm.adjustment_time is nan"),
        ("[zm]\nmax_buoyant_layers = 6", "expected a whole number from 1 to 5"),
        ("[zm]\nmax_buoyant_layers = 2.5", "expected a whole number from 1 to 5"),
        ("[zm]\ntop_active_level = 51", "zm.toml:4: zm.top_active_level is 51"),
        ("[architecture]\nbackend = 'opnmp'", "did you mean 'openmp'?"),
        ("[architecture]\nprecision = 'half'", "expected double or single"),
        ("[output]\nfields = ['cap']", "zm.toml:4: output.fields holds 'cap'; did you mean 'cape'?"),
        ("input.file = 'x.h5'", "is given beside input.file"),
        ("[zm", "zm.toml:3:"),
    ],
)
def test_a_bad_configuration_is_explained(lines, message):
    Path("zm.toml").write_text(f'scheme = "zm"\ninput.case = "global"\n{lines}')
    result = geokos("run", "zm.toml", code=2)
    assert message in result.stderr and result.stdout == "" and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "no command was given"),
        (["rum"], "did you mean 'run'?"),
        (["run"], "CONFIG is required"),
        (["run", "absent.toml"], "absent.toml: no such file"),
        (["init", "zn"], "unknown scheme 'zn'"),
        (["bench", "--threads", "many"], "expected a whole number"),
    ],
)
def test_bad_usage_is_explained(arguments, message):
    assert message in geokos(*arguments, code=2).stderr


@pytest.mark.parametrize("backend", ["cuda", "hip", "sycl"])
def test_a_gpus_back_end_without_a_gpu_is_one_plain_message(backend):
    missing = {f"GEOKOS_{backend.upper()}_COMMAND": "/nonexistent"}
    for environment in (missing, {"CUDA_VISIBLE_DEVICES": ""})[: 2 if backend == "cuda" else 1]:
        for command in (["run", "--backend", backend], ["check", "--backends", f"serial,{backend}"]):
            result = geokos(*command, *settings(*SMALL, "output.file=out.nc"), code=2, environment=environment)
            assert re.fullmatch(f"geokos: the back end '{backend}' is not available: .*\n", result.stderr)
            assert result.stdout == "" and not Path("out.nc").exists()


def mock_build(backend, script):
    mock = Path(f"geokos-{backend}").resolve()
    mock.write_text(f"#!/bin/sh\n{script}\n")
    mock.chmod(0o755)
    return NO_CUDA | {f"GEOKOS_{backend.upper()}_COMMAND": str(mock)}


@pytest.mark.parametrize("backend", ["cuda", "hip", "sycl"])
def test_the_command_hands_over_to_a_build_that_works(backend):
    identity = geokos(f"--probe-{backend}", code=2).stdout.splitlines()[-1]
    environment = mock_build(backend, f'echo "mock got $*"; echo "{identity}"')
    assert geokos("run", *settings(*SMALL), environment=environment).stdout.startswith("mock got run zm.toml --set")
    assert geokos_json("run", *settings(*SMALL), "--backend", "serial", environment=environment)["backend"] == "serial"
    mock_build(backend, "echo 'libdriver.so: cannot open' >&2; exit 127")
    assert "libdriver" in geokos("run", *settings(*SMALL), "--backend", backend, code=2, environment=environment).stderr


@pytest.mark.parametrize("answer", ["echo H100", "echo H100; echo 'geokos 0.1.0 (sources 00000000)'"])
def test_a_cuda_build_of_another_version_is_noticed(answer):
    environment = mock_build("cuda", answer)
    refusal = geokos("run", *settings(*SMALL), "--backend", "cuda", code=2, environment=environment).stderr
    assert "is of another version" in refusal and "make cuda" in refusal
    automatic = geokos("run", *settings(*SMALL), environment=environment)
    assert "is of another version" in automatic.stderr and "openmp" in automatic.stdout


def test_kokkoss_variables_are_defaults():
    variables = {**NO_CUDA, "KOKKOS_NUM_THREADS": "3", "KOKKOS_DISABLE_WARNINGS": "0", "KOKKOS_DEVICE_ID": "1"}
    for keys, threads in [((), 3), (("architecture.threads=5",), 5), (("architecture.backend=serial",), 1)]:
        assert geokos_json("run", *settings(*SMALL, *keys), environment=variables)["threads"] == threads
    refusal = geokos("run", *settings(*SMALL), code=2, environment={"KOKKOS_NUM_THREADS": "many"}).stderr
    assert "KOKKOS_NUM_THREADS is 'many'; expected a whole number" in refusal


def test_info_and_bench():
    info = geokos_json("info")
    assert info["serial"] == "available" and re.fullmatch(r"\d+\.\d+\.\d+", info["kokkos"]) and "bits" in info["simd"]
    rows = geokos_json("bench", "zm", "--backend", "serial", "--items", 100, "--repeat", 1)["results"]
    assert rows[0]["items"] == 100 and rows[0]["items_per_second"] > 0 and rows[0]["baseline_items_per_second"] > 0
    assert all(row["bound_items_per_second"] > 0 for row in rows)


@pytest.mark.parametrize(
    "scheme, name",
    {
        "zm": "convection, cam3",
        "tdma": "n = 64: plain C",
        "rtm": "atms, Jacobians",
        "transport": "ppm, 12 fused",
        "gravity": "nodes, g_z, adjoint",
    }.items(),
)
def test_bench_times_one_case_alone(scheme, name):
    arguments = ("bench", scheme, "--backend", "serial", "--items", 30, "--repeat", 1, "--only")
    (row,) = geokos_json(*arguments, name)["results"]
    assert row["name"] == name and row["seconds"] > 0
    assert "--only is 'nothing'" in geokos(*arguments, "nothing", code=2).stderr


def test_check_runs_every_shape_and_names_what_it_did_not_run():
    report = geokos_json("check", *settings(*SMALL), environment=NO_CUDA)
    assert (
        len(report["runs"]) == 4
        and len(report["comparisons"]) == 3
        and list(report["not_run"]) == ["cuda", "hip", "sycl"]
    )
    other = geokos_json("check", *settings(*SMALL, "zm.preset=cam3"), "--backends", "serial")
    assert len(set(report["digests"])) == 1 and other["digests"][0] not in report["digests"]


def test_check_against_a_reference():
    stored = run_zm(None, *SMALL)
    assert "PASSED" in geokos("check", *settings(*SMALL), "--reference", "out.nc").stdout
    stored["parcel_buoyancy"][4, 4, 45] += 1e-9
    save("moved.h5", stored)
    assert "(4, 4, 45)" in geokos("check", *settings(*SMALL), "--reference", "moved.h5", code=1).stdout
    geokos("check", *settings(*SMALL), "--reference", "moved.h5", "--atol", 1e-8)
    geokos("check", *settings(*SMALL, "check.atol=1e-8"), "--reference", "moved.h5", "--bitwise", code=1)
    save("more.h5", {"cape": stored["cape"], "vorticity": stored["cape"]})
    assert "missing from" in geokos("check", *settings(*SMALL), "--reference", "more.h5", code=1).stdout


def test_check_against_cam():
    arguments = *settings(f"input.file={DATA / 'coarse16.in.h5'}"), "--rtol", 1e-6, "--atol", 1e-8, "--reference"
    geokos("check", *arguments, DATA / "coarse16.cam6_converged.expected.h5")
    geokos("check", *arguments, DATA / "coarse16.cam3.expected.h5", code=1)


def compare(a, b, *options, code, units=None):
    return geokos_json("compare", save("a.h5", a, units), save("b.h5", b, units and {"x": "K"}), *options, code=code)


def test_compare_reports_the_differences():
    a, b = {"x": [[1.0, 2.0], [3.0, 10.5]]}, {"x": [[1.0, 2.1], [3.0, 10.0]]}
    (field,) = compare(a, b, code=1)["fields"]
    assert field["outside"] == 2 and field["worst"] == {"index": [1, 1], "a": 10.5, "b": 10.0}
    assert (field["max_abs"], field["max_rel"], field["rms"]) == pytest.approx((0.5, 0.05, np.sqrt(0.26 / 4)))
    compare(a, b, "--rtol", 0.051, code=0)
    compare(a, b, "--rtol", 0.049, code=1)
    compare(a, b, "--rtol", 0.03, "--atol", 0.21, code=0)


def test_compare_passes_nothing_doubtful():
    one, loose = {"x": [1.0, 2.0]}, ("--atol", 1e9)
    compare({"x": [1.0, np.nan]}, {"x": [1.0, np.nan]}, code=0)
    compare({"x": [0.0]}, {"x": [-0.0]}, code=1)
    compare({"x": [1.0, np.nan]}, one, *loose, code=1)
    compare(one, {"x": [1.0, np.inf]}, "--rtol", 1, code=1)
    compare(one, {"x": [[1.0, 2.0]]}, *loose, code=1)
    compare(one, one, *loose, units={"x": "m"}, code=1)
    compare(one, {**one, "y": [1.0]}, *loose, code=1)
    compare(one, {**one, "y": [1.0]}, "--fields", "x", code=0)
    compare({}, {}, code=1)
    compare({"x": [np.nan]}, {"x": [np.nan]}, code=1)


def test_compare_counts_flipped_triggers_apart():
    a = {"triggered": [1, 0, 1], "heating": [[5.0, 5.0], [0.0, 0.0], [1.0, 1.0]]}
    b = {"triggered": [0, 0, 1], "heating": [[0.0, 0.0], [0.0, 0.0], [1.0, 1.0]]}
    report = compare(a, b, "--atol", 10, code=1)
    assert report["flipped_items"] == [0] and {field["max_abs"] for field in report["fields"]} == {0}
