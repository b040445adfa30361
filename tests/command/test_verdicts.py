"""`check` and `compare` pass nothing that differs or was not compared, and help to find the cause."""

import random
import shlex
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from helpers import DATA, ROOT, geokos, geokos_json, load, save, settings, use_inputs

JOBS = {
    "zm": ("input.case=global", "input.latitudes=6", "input.longitudes=5", "output.fields=all"),
    "rtm": ("input.case=atmospheres", "input.profiles=12", "rtm.instrument=mhs"),
    "tdma": ("input.case=diffusion", "input.systems=9", "input.rows=7"),
    "gravity": (f"input.file={ROOT / 'tests/data/gravity/utm.in.h5'}",),
    "transport": ("input.case=dcmip11", "transport.resolution=3", "transport.levels=2", "transport.days=0.25"),
}
MAIN_FIELDS = {
    "zm": "convective_heating",
    "rtm": "brightness_temperature",
    "tdma": "solution",
    "gravity": "g_z",
    "transport": "mixing_ratio",
}
LOOSE = ("--rtol", 1e-4, "--atol", 1e9)


def job(scheme, *keys):
    return settings(*JOBS[scheme], *keys, scheme=scheme)


def stored(scheme, name="a.nc", *keys):
    geokos("run", *job(scheme, f"output.file={name}", *keys))
    return name


def change_one_thing(file, choose):
    """Returns what it changed, and whether a tolerance may excuse that."""
    variable = file[choose.choice(sorted(file.variables))]
    variable.set_auto_maskandscale(False)
    meaningful = {"units", "calendar", "positive", "flag_meanings", "standard_name", "tracer_names", "geokos_scheme"}
    owner = choose.choice([variable, variable, file])
    attributes = sorted(meaningful & set(owner.ncattrs()))
    kind = choose.choice(["value", "value", "nan", "attribute", "attribute", "rename", "text", "group"])
    place = tuple(choose.randrange(size) for size in variable.shape)
    if kind == "attribute" and attributes:
        name = choose.choice(attributes)
        if name in ("standard_name", "geokos_scheme") or choose.random() < 0.5:
            owner.setncattr(name, "other " + owner.getncattr(name))
        else:
            owner.delncattr(name)
        return f"{name} of {owner.name}", False
    if kind == "rename" and variable.name not in file.dimensions:
        file.renameVariable(variable.name, "renamed")
    elif kind == "text":
        file.createVariable("note", str, ())[...] = "more"
    elif kind == "group":
        file.createGroup("inner").createVariable("x", "f8", ())[...] = 1
    elif variable.dtype.kind == "i":
        variable[place] += 1
    elif kind == "nan" or np.isnan(variable[place]):
        variable[place] = 0 if np.isnan(variable[place]) else np.nan
    else:
        variable[place] = np.nextafter(variable[place], choose.choice([-np.inf, np.inf]))
        return f"{variable.name}{place}", variable.name != "time"
    return f"{kind} of {variable.name}", False


@pytest.mark.parametrize("scheme", JOBS)
def test_any_one_change_to_a_result_is_seen(scheme):
    stored(scheme)
    geokos("compare", "a.nc", shutil.copy("a.nc", "b.nc"))
    choose = random.Random(scheme)
    for n in range(24):
        with netCDF4.Dataset(shutil.copy("a.nc", "b.nc"), "a") as file:
            what, is_rounding = change_one_thing(file, choose)
        print(what)
        geokos("compare", *choose.sample(["a.nc", "b.nc"], 2), *(() if is_rounding else LOOSE), code=1)
        if n % 4 == 0:
            geokos("check", *job(scheme), "--backends", "serial", "--reference", "b.nc", code=1)


def test_tracers_of_other_names_differ():
    for name in ("co2", "ch4"):
        stored("transport", f"{name}.nc", f"tracers.{name}.initial=1")
    assert "tracer_names differ: 'co2' and 'ch4'" in geokos("compare", "co2.nc", "ch4.nc", code=1).stdout


def dated(name, days=0.0, **attributes):
    time = ("time", [20_000 + days], {"units": "days since 1970-01-01"} | attributes)
    xr.Dataset({"x": ("time", [1.0]), "y": ("time", [2.0])}, {"time": time}).to_netcdf(name)
    return name


def test_times_are_exact_and_have_a_calendar():
    geokos("compare", dated("a.nc"), dated("b.nc", calendar="gregorian", comment="the same"))
    geokos("compare", "a.nc", dated("b.nc", calendar="360_day"), code=1)
    geokos("compare", "a.nc", dated("b.nc", days=1), *LOOSE, code=1)
    geokos("compare", "a.nc", "b.nc", "--fields", "x", code=1)


def test_what_does_not_count_is_listed():
    report = geokos_json("compare", dated("a.nc", long_name="date"), dated("b.nc", long_name="day"))
    assert report["passed"] and report["not_counted"] == ["time's long_name differs: 'date' and 'day'"]


@pytest.mark.parametrize(
    "first, second",
    [
        (np.int64([2**53, 7]), np.int64([2**53 + 1, 7])),
        (np.int64([-(2**62) - 1]), np.float64([-(2**62)])),
        (np.uint64([2**63 + 1]), np.uint64([2**63 + 2])),
        (["Tromsø", "b"], ["Tromsö", "b"]),
        (np.array([b"ab", b"c"]), np.array([b"ab", b"d"])),
        (np.array([True, False]), np.array([True, True])),
        (np.array([1 + 2j]), np.array([1 - 2j])),
        (["1"], [1.0]),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["v", "inner/v"])
def test_values_that_a_double_cannot_hold(first, second, name):
    save("a.h5", {"x": [1.0], name: first})
    assert geokos_json("compare", "a.h5", save("b.h5", {"x": [1.0], name: first}))["fields"][1]["values"] > 0
    geokos("compare", "a.h5", save("b.h5", {"x": [1.0], name: second}), *LOOSE, code=1)
    geokos("compare", "a.h5", "b.h5", "--fields", "x")


@pytest.mark.parametrize(
    "first, second",
    [
        ((np.array([2**64 - 5], "u8"), "1"), (np.array([2**64 - 6], "u8"), "1")),
        ((np.array([100 - 2**63], "i8"), "1"), (np.array([400 - 2**63], "i8"), "1")),
        (([1j], "V"), ([1j], "mV")),
        (([b"text"], np.bytes_("K")), ([b"text"], np.bytes_("m"))),
        (([1.0], "degrees_east"), ([1.0], "degrees_north")),
        [(np.ones(1, [(name, "f8") for name in names]), "1") for names in (("lat", "lon"), ("lon", "lat"))],
        [(np.ones(1, h5py.enum_dtype({"sea": sea, "land": 1 - sea})), "1") for sea in (0, 1)],
    ],
)
def test_like_values_of_another_meaning_differ(first, second):
    for path, (values, units) in {"a.h5": first, "b.h5": second}.items():
        with h5py.File(path, "w") as file:
            file["plain"], file["v"] = [1.0], values
            file["v"].attrs["units"] = units
    geokos("compare", "a.h5", shutil.copy("a.h5", "c.h5"))
    assert "1 of 2 fields" in geokos("compare", "a.h5", "b.h5", code=1).stdout


def test_a_group_names_its_own_time_bounds():
    for path, late in {"a.nc": 0, "b.nc": 100}.items():
        with netCDF4.Dataset(path, "w") as file:
            group = file.createGroup("g")
            group.createDimension(f"n{late}", 1)
            for name, seconds in {"t": 1e9, "edges": 1e9 + late}.items():
                group.createVariable(name, "f8", f"n{late}")[:] = seconds
            group["t"].setncatts({"units": "seconds since 1970-01-01", "bounds": "edges"})
    report = geokos("compare", "a.nc", "b.nc", "--fields", "g/t", *LOOSE, code=1).stdout
    assert "g/edges" in report and "not counted: g/t's axes differ" in report


def test_text_in_a_classic_file_and_what_cannot_be_compared():
    for name, station in (("a.nc", "Alert"), ("b.nc", "Alart")):
        xr.Dataset({"x": ("station", [1.0])}, {"station": [station]}).to_netcdf(name, format="NETCDF3_CLASSIC")
    geokos("compare", "a.nc", "a.nc")
    assert "'e' and 'a'" in geokos("compare", "a.nc", "b.nc", "--fields", "x", code=1).stdout
    with h5py.File(save("ragged.h5", {"x": [1.0]}), "a") as file:
        file.create_dataset("rows", (1,), h5py.vlen_dtype(float))[0] = [1.0, 2.0]
    assert "cannot be compared" in geokos("compare", "ragged.h5", "ragged.h5", code=1).stdout


def test_a_check_of_nothing_is_refused():
    with xr.open_dataset(stored("zm")) as results:
        results.coords.to_dataset().to_netcdf("coordinates.nc")
        results.to_netcdf("grouped.nc", group="results")
    for reference in ("coordinates.nc", "grouped.nc"):
        assert "no result would be compared" in geokos("check", *job("zm"), "--reference", reference, code=2).stderr
    assert "no columns" in geokos("check", *job("zm", "input.latitudes=0"), code=2).stderr
    corner = save("corner.h5", {"prisms": [[0.0, 1, 0, 1, -1, 0]], "density": [1.0], "stations": [[0.0, 0, 0]]})
    keys = settings(f"input.file={corner}", "output.fields=g_z,g_zz", scheme="gravity")
    assert "g_zz is NaN everywhere" in geokos("check", *keys, code=2).stderr


def test_the_verdict_counts_failed_items():
    use_inputs("general")
    keys = ("zm.toml", "--set", "input.file=one_gap.nc")
    report = geokos_json("check", *keys)
    assert report["failed_items"] == 1 < report["items"]
    assert f"; 1 of {report['items']} columns failed" in geokos("check", *keys).stdout.splitlines()[-1]


def cases_in(path):
    return {case.get("name"): [child.tag for child in case] for case in ElementTree.parse(path).iter("testcase")}


def test_a_nightly_test_is_two_commands():
    nightly = job("zm", "check.reference=base.nc")
    geokos("check", *nightly, "--save-reference", "base.nc")
    geokos("compare", "base.nc", stored("zm"))
    geokos("check", *nightly, "--junit", "report.xml")
    assert cases_in("report.xml")["convective_heating"] == [] and cases_in("report.xml")["hip"] == ["skipped"]

    before = Path("base.nc").read_bytes()
    changed = (*nightly, "--set", "zm.adjustment_time=3000")
    geokos("check", *changed, "--junit", "report.xml", "--save-reference", "other.nc", code=1)
    failed = {
        case.get("name") for case in ElementTree.parse("report.xml").iter("testcase") if len(case.findall("failure"))
    }
    assert "convective_heating" in failed and "cape" not in failed and not Path("other.nc").exists()

    geokos("check", *nightly, "--junit", "report.xml", "--backends", "serial,hip", code=2)
    assert cases_in("report.xml") == {"check": ["error"]}
    for flag, path in [("--junit", "base.nc"), ("--junit", "zm.toml"), ("--save-reference", "zm.toml")]:
        assert "also an input" in geokos("check", *nightly, flag, path, code=2).stderr
    assert Path("base.nc").read_bytes() == before and Path("zm.toml").read_text().startswith("scheme")


@pytest.mark.parametrize("scheme", JOBS)
def test_the_worst_item_can_be_run_alone(scheme):
    name, axis = MAIN_FIELDS[scheme], 1 if scheme == "transport" else 0
    with h5py.File(shutil.copy(stored(scheme), "b c.nc"), "a") as file:
        values = file[name][()]
        place = (0,) * axis + (2,) + (1,) * (values.ndim - axis - 1)
        file[name][place] += 1 + np.abs(values).max()
        file[name][(0,) * values.ndim] += 1e-3 * np.abs(values).max()
    own_axes = 2 if scheme == "zm" else 1
    block = tuple(slice(n, n + 1) if axis <= k < axis + own_axes else slice(None) for k, n in enumerate(place))

    worst = geokos_json("compare", "a.nc", "b c.nc", code=1)["worst_item"]
    assert worst["field"] == name and worst["item"] == (2 * values.shape[1] + 1 if own_axes == 2 else 2)
    geokos(*shlex.split(worst["command"])[1:])
    assert np.array_equal(load(f"item_{worst['item']}.nc")[name], values[block])

    said = geokos("check", *job(scheme), "--reference", "b c.nc", code=1).stdout
    again = shlex.split(said.split("To run it alone:\n")[1].splitlines()[0])
    fields = geokos_json(*again[1:], code=1)["comparisons"][0]["fields"]
    assert [(field["name"], field["outside"], field["values"]) for field in fields if not field["passed"]] == [
        (name, 1, values[block].size)
    ]
    geokos(*again[1:-1], 1)
    assert "expected one of the" in geokos(*again[1:-1], 10**6, code=2).stderr


def test_one_item_does_not_replace_the_results_of_all():
    Path("zm.toml").write_text(f"scheme = 'zm'\ninput.file = '{DATA / 'edge51.in.h5'}'\noutput.file = 'all.nc'")
    assert "item 3 alone, of 35" in geokos("run", "zm.toml", "--item", 3).stdout and not Path("all.nc").exists()


def test_the_difference_is_drawn():
    def drawn(*arguments):
        geokos("plot", *arguments, "-o", "out.svg", environment={"GEOKOS_PYTHON": sys.executable})
        return Path("out.svg").read_text()

    with h5py.File(shutil.copy(stored("zm"), "b.nc"), "a") as file:
        file["convective_heating"][2, 1, 40] += 1
        file["cape"][0, 0] = np.nan
    picture = drawn("a.nc", "b.nc")
    assert (
        "a.nc less b.nc: 2 of" in picture
        and "convective_heating: 1 of 1,530 values differ" in picture
        and "cape: 1 of 30" in picture
    )
    assert "convective_heating: 1 of 51 values differ" in drawn("a.nc", "b.nc", "--item", 11)
