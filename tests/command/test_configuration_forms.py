"""Paths, numbers and TOML as people type them."""

import tomllib
from pathlib import Path

import h5py
import pytest
from helpers import DATA, geokos, geokos_json, load, save, settings

SMALL = 'scheme = "tdma"\n[input]\ncase = "diffusion"\nsystems = 3\nrows = 4\n'


def resolved(path):
    with h5py.File(path) as file:
        return tomllib.loads(file.attrs["geokos_configuration"].decode())


def test_a_backslash_in_an_output_is_a_slash():
    Path("results").mkdir()
    Path("run.toml").write_text(SMALL + "[output]\nfile = 'results\\out.nc'\n")
    geokos("run", "run.toml")
    assert [str(path) for path in Path().rglob("*.nc")] == ["results/out.nc"]
    Path("a\\b").mkdir()
    assert "has a backslash" in geokos("run", "../run.toml", "--set", "output.file=x.nc", cwd="a\\b", code=2).stderr
    assert "has a backslash" in geokos("run", "run.toml", "--set", "output.file=a\\b/x.nc", code=2).stderr
    Path("run.toml").write_text(SMALL + '[output]\nfile = "results\\new.nc"\n')
    assert "a backslash has made a control character" in geokos("run", "run.toml", code=2).stderr


def test_a_tilde_is_the_home_folder():
    Path("home").mkdir()
    save("home/in.h5", {"lower": [[0.0, 0]], "diagonal": [[2.0, 4]], "upper": [[0.0, 0]], "rhs": [[2.0, 2]]})
    keys = settings("input.file=~/in.h5", "output.file=~/out.nc", scheme="tdma")
    geokos("run", *keys, environment={"HOME": str(Path("home").absolute())})
    assert load("home/out.nc")["solution"].tolist() == [[1, 0.5]]


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_piped_configuration_with_carriage_returns_has_paths_from_the_working_folder(name):
    Path("in.h5").symlink_to(DATA / "coarse16.in.h5")
    text = 'scheme = "zm"  # a comment ends with its line\r[input]\rfile = "in.h5"\r'
    assert geokos_json("run", name, input=text)["items"] == len(load("in.h5")["temperature"])


def test_an_empty_pipe_is_named():
    assert "the pipe is empty" in geokos("run", "-", input="", code=2).stderr


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("preset = cam3  # old", 'type preset = "cam3"'),
        ("preset = “cam3”", """type 'preset = "cam3"'"""),
        ("time_step = 1200.", "type time_step = 1200"),
        ("time_step = 1.2d3", "type time_step = 1200"),
        ("time_step = 1200,5", "write a number as 1200.5"),
        ("time_step = 1200 s", "without units"),
        ("processes = [convection, evaporation]", 'type processes = ["convection", "evaporation"]'),
        ("switch = True", "type switch = true"),
        ("preset: 'cam3'", "expected KEY = VALUE"),
    ],
)
def test_a_line_that_is_not_toml_is_shown_with_what_to_type(line, advice):
    Path("run.toml").write_text(f'scheme = "zm"\r[zm]\r{line}\r')
    message = geokos("run", "run.toml", code=2).stderr
    assert "run.toml:3:" in message and f"in the line '{line}'" in message and advice in message


def test_a_number_in_quotes_is_told_to_lose_them():
    Path("run.toml").write_text('scheme = "zm"\n[zm]\ntime_step = "1200"\n')
    assert "without quotes: time_step = 1200" in geokos("run", "run.toml", code=2).stderr


def test_the_command_line_takes_numbers_that_toml_does_not():
    keys = ("input.case=atmospheres", "input.profiles=02", "rtm.instrument=mhs", "rtm.channels=[1.,2.]")
    geokos("run", *settings(*keys, "rtm.emissivity=.95", "output.file=1.", scheme="rtm"))
    found = resolved("1.")
    assert found["rtm"]["emissivity"] in (0.95, [0.95]) and found["rtm"]["channels"] == [1, 2]
    assert found["input"]["profiles"] == 2


def test_a_tolerance_on_the_command_line_wins_over_the_files_bitwise():
    Path("run.toml").write_text(SMALL + "[check]\nbitwise = true\n")
    geokos("run", "run.toml", "--set", "architecture.precision=single", "--set", "output.file=single.nc")
    check = ("check", "run.toml", "--reference", "single.nc", "--backends", "serial")
    geokos(*check, code=1)
    geokos(*check, "--rtol", 1e-4, "--atol", 1e-4)
    Path("run.toml").write_text(SMALL + "[check]\nbitwise = true\nrtol = 10\n")
    assert "run.toml:8: check.rtol is not used: check.bitwise is true" in geokos(*check, code=1).stderr
    assert geokos_json("run", "run.toml")["warnings"] == ["run.toml:8: check.rtol is not used: check.bitwise is true"]


def test_thousands_of_tracers_are_each_carried():
    tracers = "".join(f"[tracers.t{n:04}]\ninitial = {n}\n" for n in range(3000))
    Path("run.toml").write_text(f'scheme = "transport"\ninput.case = "deformational"\n{tracers}')
    keys = ("transport.resolution=2", "transport.days=0.125", "output.file=out.nc")
    geokos("run", "run.toml", *(word for key in keys for word in ("--set", key)))
    assert load("out.nc")["column_mean"][-1, :, 0, 0, 0] == pytest.approx(range(3000), rel=1e-12)
