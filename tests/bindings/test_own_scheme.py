"""A scheme that is built against the installed package gets files, back ends, ranks, checks and four languages."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from atmospheres import as_cam, as_era5, clean
from cases import assert_bits_of
from helpers import MPIEXEC, ROOT, assert_same_bits, load, settings, shared, start
from raw_arrays import c_inputs, c_outputs, read, write

import geokos

EXAMPLE = ROOT / "examples/own_scheme"
INPUTS = ["temperature", "eastward_wind", "northward_wind", "pressure", "surface_pressure", "latitude"]
RESULTS = ["temperature_tendency", "eastward_wind_tendency", "northward_wind_tendency", "equilibrium_temperature"]


def configure(source, folder, prefix):
    """The tutorial's build is the optimised one."""
    options = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=-O0")
    return start("cmake", "-S", source, "-B", folder, "-GNinja", *options)


@pytest.fixture(scope="module")
def built(tmp_path_factory, prefix):
    folder = tmp_path_factory.mktemp("own")
    assert configure(ROOT / "tests/own_scheme", folder, prefix).stderr == ""
    start("cmake", "--build", folder)
    return folder


def run(built, scheme, source, *keys, launcher=(), code=0):
    """The results, and the warnings and errors."""
    if isinstance(source, xr.Dataset):
        source.to_netcdf("in.nc")
        source = "in.nc"
    Path("out.nc").unlink(missing_ok=True)
    program = built / ("example/my_physics" if scheme == "held_suarez" else "probes")
    words = settings(f"input.file={source}", "output.file=out.nc", "output.fields=all", *keys, scheme=scheme)
    said = start(*launcher, program, "run", *words, code=code).stderr
    return xr.load_dataset("out.nc", decode_times=False) if code in (0, 3) else None, said


def cam_with_winds():
    data = clean()
    return as_cam(data).assign(U=data.eastward_wind, V=data.northward_wind).transpose("time", "lev", "ilev", ...)


def by_the_paper(cam):
    """Held and Suarez (1994), the box on page 1826."""
    day, latitude, pressure = 86400, np.radians(cam.lat), cam.hyam * cam.P0 + cam.hybm * cam.PS
    ratio, depth = pressure / 1e5, ((pressure / cam.PS - 0.7) / 0.3).clip(0)
    potential = 315 - 60 * np.sin(latitude) ** 2 - 10 * np.log(ratio) * np.cos(latitude) ** 2
    equilibrium = (potential * ratio ** (2 / 7)).clip(200)
    cooling = (1 / 40 + (1 / 4 - 1 / 40) * depth * np.cos(latitude) ** 4) / day
    return dict(
        zip(RESULTS, [cooling * (equilibrium - cam["T"]), -depth * cam.U / day, -depth * cam.V / day, equilibrium])
    )


def assert_is_the_papers(found, cam):
    for name, expected in by_the_paper(cam).items():
        assert found[name].dims == cam["T"].dims and np.abs(expected).max() > 0
        assert np.abs(found[name] - expected).max(skipna=False) < 1e-13 * np.abs(expected).max(), name


def test_the_example_is_short_and_is_the_tutorials():
    tutorial = (ROOT / "docs/tutorials/own-scheme.md").read_text()
    for name, most in {"held_suarez.hpp": 60, "CMakeLists.txt": 5}.items():
        text = (EXAMPLE / name).read_text()
        assert text.count("\n") <= most and text in tutorial


def test_it_gives_the_papers_forcing(built):
    found, _ = run(built, "held_suarez", cam := cam_with_winds())
    assert_is_the_papers(found, cam)
    assert found.temperature_tendency.units == "K s-1" and not found.status.any()


def test_it_reads_a_file_that_cam_wrote(built):
    path = shared("zm/public/files/caminput.nc")
    cam = xr.load_dataset(path, decode_times=False)
    found, _ = run(built, "held_suarez", path)
    assert_is_the_papers(found, cam[["T", "U", "V", "PS", "P0", "hyam", "hybm"]].astype(float))


def test_back_ends_shapes_and_batches_agree(built):
    cam_with_winds().to_netcdf("in.nc")
    words = settings("input.file=in.nc", "output.fields=all", "architecture.batch=37", scheme="held_suarez")
    report = json.loads(start(built / "example/my_physics", "check", *words, "--threads", 3, "--json").stdout)
    assert report["passed"] and len(report["runs"]) == 4 and len(set(report["digests"])) == 1


@pytest.mark.skipif(not MPIEXEC, reason="built without MPI")
def test_ranks_give_the_bits_of_one(built):
    run(built, "held_suarez", cam_with_winds())
    expected = load("out.nc")
    run(built, "held_suarez", "in.nc", launcher=(MPIEXEC, "-n", 3))
    assert_same_bits(load("out.nc"), expected)


def test_init_describe_and_bench_follow_from_the_tables(built):
    program = built / "example/my_physics"
    Path("first.toml").write_text(start(program, "init", "held_suarez").stdout)
    assert "wrote held_suarez.nc" in start(program, "run", "first.toml").stdout
    described = re.sub(" +", " ", start(program, "describe", "held_suarez").stdout)
    assert "| `held_suarez.boundary_layer_top` | a number, 0 to 0.99 | 1 | 0.7 |" in described
    assert "| `temperature` | column, level | K | 50 to 400 | yes |" in described
    assert "held_suarez: 40 columns" in start(program, "bench", "held_suarez", "--items", 40, "--repeat", 1).stdout
    refusal = start(program, "run", "first.toml", "--set", "held_suarez.friction_time=0", code=2).stderr
    assert "held_suarez.friction_time is 0; expected a number from 1 to" in refusal


@pytest.mark.parametrize("language", ["c", "cpp", "fortran", "python"])
def test_each_language_gives_the_commands_bits(built, language):
    keys = ("held_suarez.friction_time=43200", f"output.fields={','.join(INPUTS + RESULTS)}")
    found, _ = run(built, "held_suarez", cam_with_winds(), *keys)
    columns = found.stack(column=("time", "lat", "lon")).transpose("column", ...)
    given, expected = ({name: columns[name].data for name in names} for names in (INPUTS, RESULTS))
    module, shape = built / "example/libmy_physics.so", given["temperature"].shape
    write(given)
    if language == "c":
        words = ["text", "module", module, "context", "-", *c_inputs(given), "number", "friction_time", 43200]
        start(built / "from_c", *words, *c_outputs(*RESULTS), "call", "held_suarez")
    elif language != "python":
        start(built / f"from_{language}", *[module] * (language == "fortran"), *shape)
    from_python = geokos.load(module).held_suarez(given, friction_time=43200, fields="all", backend="serial")
    assert_bits_of(from_python if language == "python" else read(expected), expected, RESULTS)


@pytest.mark.parametrize("source", [cam_with_winds, lambda: as_era5(clean(), np.nan)], ids=["cam", "era5"])
def test_python_completes_a_dataset_as_the_command_does(built, source):
    expected, _ = run(built, "held_suarez", data := source())
    found = geokos.load(built / "example/libmy_physics.so").held_suarez(data, fields="all", backend="openmp")
    assert not expected.status.any()
    assert_bits_of(found, expected, [*RESULTS, "status"])


def dusty_columns():
    random = np.random.default_rng(1)
    axes = ("column", "level")
    return xr.Dataset(
        {
            "temperature": (axes, random.uniform(250, 300, (37, 6)), {"units": "K"}),
            "pressure": ("level", np.linspace(2e4, 9e4, 6), {"units": "Pa"}),
            "dust": (axes, random.uniform(0, 9, (37, 6)), {"units": "g m-2"}),
            "offset": ("column", random.uniform(0, 900, 37), {"units": "Pa"}),
            "tracer_mixing_ratio": (("tracer", *axes), random.uniform(0, 1e-6, (2, 37, 6)), {"units": "kg kg-1"}),
        }
    )


@pytest.mark.parametrize("step", [1, -1], ids=["top_first", "ground_first"])
@pytest.mark.parametrize("launch", ["cpu", "gpu"])
def test_scratch_tracers_integers_and_unknown_inputs(built, launch, step):
    data = dusty_columns().isel(level=slice(None, None, step))
    found, _ = run(built, "probe", data, "probe.power=2", "probe.doubles=true", f"architecture.launch={launch}")
    above = np.pad(data.dust.data[:, ::step].cumsum(1) / 1000, ((0, 0), (1, 0)))
    assert found.share_above.data[:, ::step] == pytest.approx(above / above[:, -1:], rel=1e-14)
    assert found["load"].data == pytest.approx(above[:, -1] ** 2 + data.offset.data / 100, rel=1e-14)
    assert (found.coldest_level == data.temperature.argmin("level")).all()
    assert (found.is_freezing == (data.temperature[:, ::step][:, -1] < 273.15)).all()
    assert (found.tracer_copy == 2 * data.tracer_mixing_ratio).all()
    from_python = geokos.load(built / "libprobes.so").probe(data, power=2, doubles=True, fields="all")
    assert_bits_of(from_python, found)


def test_optional_inputs_may_be_missing(built):
    data = dusty_columns().drop_vars(["offset", "tracer_mixing_ratio"])
    found, _ = run(built, "probe", data)
    assert found["load"].data == pytest.approx(data.dust.sum("level").data / 1000, rel=1e-14)
    assert "dust" in run(built, "probe", data.drop_vars("dust"), code=2)[1]


def test_a_bad_column_fails_alone(built):
    good, _ = run(built, "probe", data := dusty_columns())
    data.dust[3, 2], data.temperature[5, 4], data.dust[7] = -1000, np.nan, 0
    found, said = run(built, "probe", data, code=3)
    assert "column 3, level 2: dust is -1" in said and "column 5, level 4: temperature is nan" in said
    assert found.status[[3, 5, 7]].data.tolist() == [2, 1, 4] and found.status_level[3] == 2
    assert found.share_above[[3, 5, 7]].isnull().all() and (found.coldest_level[[3, 5, 7]] == -1).all()
    assert_bits_of(*(each.drop_isel(column=[3, 5, 7]) for each in (found, good)))


@pytest.mark.parametrize(("slip", "message"), [(1, "beyond a field"), (2, "use load_or"), (3, "level out of bounds")])
def test_a_wrong_index_stops_the_run(built, slip, message):
    _, said = run(built, "probe", dusty_columns().drop_vars("offset"), f"probe.slip={slip}", code=-signal.SIGABRT)
    assert message in said and not Path("out.nc").exists()


def test_what_the_case_lacks_is_made_up_aloud_and_never_replaces_a_file(built):
    Path("first.toml").write_text(start(built / "probes", "init", "burden").stdout)
    size = ("--set", "input.latitudes=2", "--set", "input.longitudes=3", "--set", "output.fields=product,pressure")
    said = start(built / "probes", "run", "first.toml", *size).stderr
    assert "has no soot, so it is 2 g kg-1" in said and "input.constants.weight" in said
    found = xr.load_dataset("burden.nc")
    assert (found["product"] == 2 * found.pressure[..., -1]).all() and found.pressure.max() < 1100

    data = dusty_columns().rename(tracer_mixing_ratio="soot", dust="weight")
    data.weight.attrs["units"] = "1"
    data.to_netcdf("in.nc")
    start(built / "probes", "run", "first.toml", "--set", "input.file=in.nc")
    expected = 1000 * data.soot[-1, :, -1].data * 900 * data.weight[:, -1].data
    assert xr.load_dataset("burden.nc")["product"].data == pytest.approx(expected, rel=1e-14)


def test_plain_arrays_are_in_the_units_of_their_rows(built):
    burden = geokos.load(built / "libprobes.so").burden
    assert burden(pressure=np.array([[250.0, 750]]), soot=np.ones((2, 1, 2)), weight=2).product == [1500]


def test_new_levels_need_the_pressure(built):
    data = dusty_columns().drop_vars("tracer_mixing_ratio").assign(surface_pressure=1e5)
    assert "a scheme that reads pressure" in run(built, "probe", data, "input.levels=10", code=2)[1]


def test_its_command_draws_the_built_in_schemes(built, monkeypatch):
    monkeypatch.setenv("GEOKOS_PYTHON", sys.executable)
    words = settings("input.case=global", "input.latitudes=8", "input.longitudes=8", "output.file=zm.nc", scheme="zm")
    start(built / "probes", "run", *words)
    start(built / "probes", "plot", "zm.nc", "--output", "zm.png")
    assert Path("zm.png").read_bytes().startswith(b"\x89PNG")


MISTAKES = {
    "no units": (
        '"K s-1", "warming',
        '"warming',
        "the field temperature_tendency needs its units and then its meaning",
    ),
    "unknown extent": ("surface_pressure, column", "surface_pressure, surface", "surface. is not a member of .*Extent"),
    "unknown option": (".optional = true", ".optinal = true", "no non-static data member named .optinal"),
    "default out of range": (
        "top, 0.7",
        "top, 7",
        "the default of the key boundary_layer_top, 7, is outside its range",
    ),
    "half a range": ('scale height", 0, 100', 'scale height", 0', "both ends of its range or neither"),
    "store in an input": ("f.equilibrium_temperature, k", "f.temperature, k", "this field is an input"),
    "no level": ("load(f.temperature, k)", "load(f.temperature)", "k for levels"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_a_table_gives_a_short_error(prefix, mistake):
    right, wrong, message = MISTAKES[mistake]
    header = Path(shutil.copytree(EXAMPLE, "source"), "held_suarez.hpp")
    assert header.read_text().count(right) == 1
    header.write_text(header.read_text().replace(right, wrong))
    configure("source", "build", prefix)
    said = subprocess.run(["cmake", "--build", "build", "-j1"], capture_output=True, text=True).stdout
    lines = [line for line in said.splitlines() if " -c " not in line]  # without the compiler's own command line
    errors = [line for line in lines if "error:" in line]
    assert len(errors) == 1 and re.search(message, errors[0]), said
    assert len(lines) < 20 and len("".join(lines)) < 3000 and re.search(r"held_suarez.hpp:\d+", said), said
