"""Projects in C++, C and Fortran, built against the installed package, give the command's bits.

GEOKOS_PREFIX names an installation to test in place of this build.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from cases import (
    GRAVITY,
    GRAVITY_FILE,
    RTM,
    TDMA,
    TDMA_FILE,
    ZM,
    ZM_SETTINGS,
    assert_bits_of,
    command,
    rtm_by_command,
    transport_by_command,
    zm_by_command,
)
from helpers import DATA, MPIEXEC, RELEASES, ROOT, load, run_zm, save, start
from raw_arrays import c_inputs, c_outputs, read, write

BUILD = Path(os.environ.get("GEOKOS_BUILD", ROOT / "build/release"))
WITHOUT = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "HDF5", "fmt", "CLI11")]
COLUMNS, LEVELS = ZM["temperature"].shape


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


PROJECTS = [ROOT, *(each for each in RELEASES if contents(each / "tests/package") != contents(ROOT / "tests/package"))]


@pytest.fixture(scope="module", params=PROJECTS, ids=lambda path: "current" if path == ROOT else path.name)
def built(request, tmp_path_factory, prefix):
    folder = tmp_path_factory.mktemp("outside")

    def build(project, *options):
        if not (folder / project).exists():
            source = request.param / "tests/package" / project
            start("cmake", "-S", source, "-B", folder / project, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
            start("cmake", "--build", folder / project)
        return folder / project

    return build


def tracers_last(values):
    return np.moveaxis(values, 0, -1) if values.ndim == 3 else values


def laid_out(arrays):
    return {name: tracers_last(values) for name, values in arrays.items()}


def test_cpp_needs_no_mpi_or_files(built):
    write(laid_out(ZM))
    start(built("cpp", *WITHOUT) / "replay", COLUMNS, LEVELS, *ZM_SETTINGS.values())
    expected = zm_by_command("zm.processes=convection")
    del expected["status"]
    found = read(expected, integers=True)
    assert len(found) == 36
    assert_bits_of(found, expected)
    cam = load(DATA / "edge51.cam6_converged.expected.h5")
    assert found["cape"] == pytest.approx(cam["cape"], abs=1e-4)


def test_a_host_builds_one_scheme_as_a_subdirectory(built):
    kokkos = re.search(r"^Kokkos_DIR:.*?=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    folder = built("subdirectory", f"-DKokkos_DIR={kokkos}", "-DCMAKE_CXX_FLAGS=-Og -ffast-math", *WITHOUT)
    assert start(folder / "one_column").stdout == start(BUILD / "tests/one_column").stdout
    assert {path.name for path in folder.rglob("*.a")} == {"libgeokos_base.a", "libgeokos_core.a", "libgeokos_zm.a"}


@pytest.mark.parametrize("backend", ["cuda"] if os.environ.get("GEOKOS_REQUIRE_GPU") else ["serial", "openmp"])
def test_c(built, backend):
    replay = [built("c") / "replay", "text", "backend", backend, "text", "copy", "inputs", "context", "-"]

    def compare(expected, count, *words):
        start(*replay, *words)
        found = read(expected, integers=True)
        assert len(found) == count
        assert_bits_of(found, expected)
        for path in Path().glob("*.out"):
            path.unlink()

    expected = laid_out(zm_by_command())
    later = {
        "zm_evaporate": [
            "evaporation_heating",
            "evaporation_moistening",
            "surface_precipitation",
            "surface_snow",
            "precipitation_flux",
            "snow_flux",
            "net_snow_production",
            "freezing_heating",
            "melting_heating",
        ],
        "zm_momentum": [
            "eastward_wind_tendency",
            "northward_wind_tendency",
            "dissipation_heating",
            *(name for name in expected if name.endswith(("ward_wind", "ward_drag"))),
        ],
        "zm_tracers": ["tracer_tendency"],
    }
    words = [*c_inputs(laid_out(ZM)), *(word for item in ZM_SETTINGS.items() for word in ("number", *item))]
    for operation, names in {"zm_convect": expected.keys() - sum(later.values(), []), **later}.items():
        words += [*c_outputs(*names), "call", operation]
    compare(expected, 60, *words)

    words = [
        "text",
        "instrument",
        "mhs",
        "plan",
        "rtm",
        *c_inputs(RTM),
        *c_outputs("brightness_temperature", "jacobian_temperature", "status"),
    ]
    compare(rtm_by_command(), 3, *words, "call", "rtm_jacobian")
    compare(
        command("tdma", TDMA_FILE),
        2,
        *c_inputs(TDMA),
        "number",
        "periodic",
        1,
        *c_outputs("solution", "status"),
        "call",
        "tdma_solve",
    )
    words = [*c_inputs(GRAVITY), *c_outputs("g_z", "b_u"), "call", "gravity_compute"]
    compare(command("gravity", GRAVITY_FILE, "output.fields=g_z,b_u"), 2, *words)


@pytest.mark.parametrize("backend", ["cuda", "hip", "sycl"])
def test_c_says_why_a_gpus_back_end_is_missing(built, backend):
    result = start(built("c") / "replay", "text", "backend", backend, "context", "-", code=2)
    assert f"the back end '{backend}' is not available" in result.stderr and not result.stdout


@pytest.mark.parametrize("order", ["top_first", "ground_first"])
def test_fortran_zm_in_padded_chunks_on_two_threads(built, order):
    arrays = {
        name: values[..., ::-1] if values.ndim > 1 and order == "ground_first" else values
        for name, values in ZM.items()
    }
    expected = laid_out(run_zm(save("in.h5", arrays, **ZM_SETTINGS)))
    write(laid_out(arrays))
    start(built("fortran") / "replay_zm", COLUMNS, *ZM_SETTINGS.values(), order)
    found = read(expected)
    assert len(found) == 13
    assert_bits_of(found, expected)


def test_fortran_gets_a_code_and_a_message_that_counts_from_one(built):
    write(laid_out(ZM | {"land_fraction": np.where(np.arange(COLUMNS) == 2, 7.0, 0)}))
    result = start(built("fortran") / "replay_zm", COLUMNS, *ZM_SETTINGS.values(), "top_first", code=3)
    assert "1 of 16 columns failed; column 3: land_fraction" in result.stderr


def test_ccpp_schemes(built):
    write(laid_out(ZM))
    start(built("fortran") / "replay_ccpp", COLUMNS, 1800)
    expected = laid_out(zm_by_command())
    found = read(expected)
    # The suite applies the tendencies itself, and rain passes through m s-1.
    assert found.pop("surface_precipitation") == pytest.approx(expected["surface_precipitation"], rel=1e-12, abs=1e-18)
    assert len(found) == 4
    assert_bits_of(found, expected)


def test_fortran_tdma(built):
    write(TDMA)
    start(built("fortran") / "replay_tdma", len(TDMA["rhs"]))
    double, single = (
        command("tdma", TDMA_FILE, f"architecture.precision={name}")["solution"] for name in ("double", "single")
    )
    expected = {"solution": double, "by_factors": double, "single": single}
    assert_bits_of(read(expected), expected, expected)


@pytest.mark.skipif(not MPIEXEC, reason="built without MPI")
def test_fortran_tdma_over_the_hosts_communicator(built):
    write(TDMA)
    start(MPIEXEC, "-n", 3, built("fortran") / "replay_ranks", len(TDMA["rhs"]))
    found = np.concatenate([np.fromfile(f"rank{rank}.out") for rank in range(3)]).reshape(TDMA["rhs"].shape, order="F")
    assert found == pytest.approx(load(ROOT / "tests/data/tdma/periodic_shift.expected.h5")["solution"], rel=1e-12)


def test_fortran_rtm(built):
    write(RTM)
    start(built("fortran") / "replay_rtm", len(RTM["pressure"]))
    expected = rtm_by_command()
    expected["gradient"] = expected["jacobian_specific_humidity"][:, 1]
    found = read(expected)
    assert len(found) == 4
    assert found.pop("gradient") == pytest.approx(expected["gradient"], rel=1e-12)
    assert_bits_of(found, expected)


def test_fortran_gravity(built):
    write(GRAVITY)
    start(built("fortran") / "replay_gravity", len(GRAVITY["prisms"]), len(GRAVITY["stations"]))
    expected = command("gravity", GRAVITY_FILE, "output.fields=g_z,g_zz")
    assert_bits_of(read(expected), expected, ["g_z", "g_zz"])
    forward, transposed = np.fromfile("dot_test.out")
    assert forward == pytest.approx(transposed, rel=1e-12) and forward > 0
    assert 0.5 < np.fromfile("misfit.out")[0] <= 1 and np.fromfile("density.out").any()


def test_fortran_transport(built):
    given, expected = transport_by_command()
    write({name: values.T for name, values in given.items()})
    start(built("fortran") / "replay_transport", 5, 150)
    expected = {name: expected[name].T for name in ("air_mass", "mixing_ratio", "cell_area")}
    assert_bits_of(read(expected), expected, expected)
