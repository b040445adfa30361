"""Column files in, and result files out."""

import os
import resource
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from helpers import COMMAND, DATA, assert_same_bits, geokos, geokos_json, load, run_zm, save, settings, take_columns

COLUMNS = DATA / "edge51.in.h5"
ATTRIBUTES = {"time_step": 1800, "top_active_level": 10}


@pytest.fixture
def given():
    return load(COLUMNS)


def refusal(source, *assignments, code=2, **options):
    before = set(os.listdir()) | {"zm.toml"}
    arguments = settings(f"input.file={source}", "output.file=refused.nc", *assignments)
    message = geokos("run", *arguments, code=code, **options).stderr
    assert set(os.listdir()) == before
    return message


def save_gridded(path, arrays, file_format="NETCDF4"):
    """35 columns as (level, lat, lon) = (51, 5, 7), as models write them."""
    with netCDF4.Dataset(path, "w", format=file_format) as file:
        file.setncatts(ATTRIBUTES)
        for name, size in {"lat": 5, "lon": 7, "lev": 51, "ilev": 52, "species": 3}.items():
            file.createDimension(name, size)
            file.createVariable(name, "f4", name)[:] = np.arange(size)
        file["lat"].units = "degrees_north"
        for name, values in arrays.items():
            gridded = to_grid(name, values)
            levels = ("ilev",) if name.startswith("interface") else ("lev",)
            dimensions = [("species",), ("lat", "lon"), (*levels, "lat", "lon"), ("species", "lev", "lat", "lon")]
            file.createVariable(name, "f8", dimensions[gridded.ndim - 1])[:] = gridded
    return path


def to_grid(name, values):
    if name == "tracer_is_dry":
        return values
    columns_last = values if values.ndim == 1 else np.swapaxes(values, -1, -2)
    return columns_last.reshape(*columns_last.shape[:-1], 5, 7)


def test_results_are_netcdf_with_cf_attributes_and_can_be_made_again():
    first = run_zm(COLUMNS, "zm.adjustment_time=1234.5")
    with xarray.open_dataset("out.nc") as results:
        assert results["convective_heating"].dims == ("column", "level")
        assert results["tracer_tendency"].dims == ("tracer", "column", "level")
        assert results["updraft_mass_flux"].sizes["interface"] == 52
        assert all({"units", "long_name"} <= variable.attrs.keys() for variable in results.data_vars.values())
        assert results.attrs["geokos_format_version"] == 1 and results.attrs["column_names"].startswith("tropical")
        configuration = results.attrs["geokos_configuration"]
    assert tomllib.loads(configuration)["zm"]["top_active_level"] == 10
    Path("again.toml").write_text(configuration)
    geokos("run", "again.toml", "--set", "output.file=again.nc")
    assert_same_bits(load("again.nc"), first)


@pytest.mark.parametrize("file_format, ranks", [("NETCDF4", None), ("NETCDF3_CLASSIC", None), ("NETCDF4", 3)])
def test_results_keep_a_gridded_inputs_shape_and_coordinates(given, file_format, ranks):
    found = run_zm(save_gridded("grid.nc", given, file_format), "architecture.batch=4", ranks=ranks)
    with xarray.open_dataset("out.nc") as results:
        assert results["tracer_tendency"].dims == ("species", "lev", "lat", "lon")
        assert results["lat"].attrs["units"] == "degrees_north" and list(results["ilev"]) == list(range(52))
    expected = {name: to_grid(name, values) for name, values in run_zm(COLUMNS).items()}
    assert_same_bits({name: found[name] for name in expected}, expected)


def test_results_keep_a_ground_first_order(given):
    def flipped(arrays):
        return {name: values[..., ::-1] if values.ndim > 1 else values for name, values in arrays.items()}

    expected = flipped(run_zm(COLUMNS))
    for name, index in expected.items():
        if name.endswith("_level"):
            expected[name] = np.where(index < 0, index, 50 - index).astype(index.dtype)
    # Without the attribute, the top active level comes from CAM's rule.
    assert_same_bits(run_zm(save("flipped.h5", flipped(given), time_step=1800)), expected)


def test_a_single_column_needs_no_column_axis(given):
    found = run_zm(save("one.h5", take_columns(given, 0), **ATTRIBUTES))
    assert_same_bits(found, take_columns(run_zm(COLUMNS), 0))


def test_units_names_and_packing_are_honoured(given):
    expected = run_zm(COLUMNS)
    given["T"] = given.pop("temperature") - 273.15
    given["specific_humidity"] *= 1000
    given["pressure"] /= 100
    given["cloud_fraction"] *= 100
    given["land_fraction"] = (given["land_fraction"] * 4 - 8).astype("i2")
    units = {"T": "°C", "specific_humidity": "g/kg", "pressure": "hPa", "cloud_fraction": "%"}
    with h5py.File(save("other.h5", given, {**units, "temperature_perturbation": "degC"}, **ATTRIBUTES), "a") as file:
        file["land_fraction"].attrs.update(scale_factor=0.25, add_offset=2.0)
    found = run_zm("other.h5", "input.variables.temperature=T")
    for name in ("cape", "surface_precipitation", "condensate_detrainment"):
        np.testing.assert_allclose(found[name], expected[name], atol=1e-7 * expected[name].max())


def test_optional_inputs_decide_the_processes(given):
    for name in [name for name in given if name.startswith(("tracer", "cloud")) or name.endswith("wind")]:
        del given[name]
    found = run_zm(save("plain.h5", given, **ATTRIBUTES))
    assert "cape" in found and not {"surface_snow", "dissipation_heating", "tracer_tendency"} & found.keys()
    assert "'momentum', but plain.h5 has no eastward_wind" in refusal("plain.h5", "zm.processes=momentum")
    assert "the process 'evaporation' does not run" in refusal("plain.h5", "output.fields=surface_snow")


@pytest.mark.parametrize("ranks", [None, 3])
def test_bad_columns_get_a_status_and_spoil_no_other(given, ranks):
    good = run_zm(COLUMNS)
    given["temperature"][3, 40] = -999
    given["pressure"][20, 30] = 10
    given["specific_humidity"][33, 12] = -1e-5
    given["specific_humidity"][34, :2] = -1e-7
    with h5py.File(save("bad.h5", given, **ATTRIBUTES), "a") as file:
        file["temperature"].attrs["_FillValue"] = -999.0
    arguments = settings("input.file=bad.h5", "output.file=bad.nc", "output.fields=all")
    messages = geokos("run", *arguments, code=3, ranks=ranks).stderr
    assert messages.count("bad.h5: column 3, level 40: temperature is nan") == 1
    assert "column 20, level 30: pressure is 10; expected pressures to rise" in messages
    assert "column 33, level 12: specific_humidity is -1e-05" in messages
    assert "raised to 1e-12 at 2 levels" in messages
    found, bad = load("bad.nc"), [3, 20, 33]
    assert list(found["status"][bad]) == [1, 3, 2] and list(found["status_level"][bad]) == [40, 30, 12]
    assert np.isnan(found["convective_heating"][bad]).all()
    others = np.delete(np.arange(34), bad)
    assert_same_bits(take_columns(found, others), take_columns(good, others))


@pytest.mark.parametrize(
    "name, change, units, message",
    [
        ("pressure", lambda p: p / 100, None, "pressure has no units, so it must be in Pa"),
        ("temperature", lambda t: t - 273.15, None, "if it is in degC"),
        ("specific_humidity", lambda q: q * 1000, None, "if it is in g kg-1"),
        ("temperature", lambda t: t, "W m-2", "temperature has the units 'W m-2'; expected K"),
        ("height", lambda z: z.T, None, "height has the shape (51, 35); expected (column=35, level=51)"),
        ("interface_pressure", lambda p: p[:, 1:], None, "with one more level"),
        ("tracer_is_dry", lambda flags: flags + 1, None, "tracer_is_dry holds 2; expected 0 or 1"),
    ],
)
def test_a_wrong_field_is_refused(given, name, change, units, message):
    given[name] = change(given[name])
    assert message in refusal(save("wrong.h5", given, units and {name: units}, **ATTRIBUTES))


def test_what_is_missing_is_named(given):
    assert "zm.time_step is missing" in refusal(save("timeless.h5", given))
    assert "no variable 'U'" in refusal(COLUMNS, "input.variables.eastward_wind=U")
    del given["specific_humidity"]
    assert "it has no specific_humidity; expected" in refusal(save("flat.h5", given, **ATTRIBUTES))
    assert refusal("absent.h5", ranks=2).count("absent.h5: no such file") == 1


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_truncated_file_is_refused(given, file_format):
    path = Path(save_gridded("cut.nc", given, file_format))
    path.write_bytes(path.read_bytes()[:-8])
    assert "truncated" in refusal(path)


def test_a_read_error_on_one_rank_ends_all(given):
    del given["height"]
    with h5py.File(save("broken.h5", given, **ATTRIBUTES), "a") as file:
        height = file.create_dataset("height", data=load(COLUMNS)["height"], chunks=(1, 51), fletcher32=True)
        offset = height.id.get_chunk_info(34).byte_offset
    with open("broken.h5", "r+b") as file:
        file.seek(offset)
        file.write(b"rubbish")
    assert refusal("broken.h5", ranks=3).count("rank 2: broken.h5: cannot read height") == 1


def test_outputs_never_replace_inputs_or_special_files(given):
    source = Path(save("columns.h5", given, **ATTRIBUTES))
    before = source.read_bytes()
    os.mkfifo("pipe")
    assert "also an input" in refusal(source, "output.file=./columns.h5")
    assert "not a regular file" in refusal(source, "output.file=pipe")
    assert "does not exist" in refusal(source, "output.file=nowhere/out.nc")
    assert source.read_bytes() == before


def test_a_failed_write_leaves_the_old_file():
    Path("refused.nc").write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "writing failed" in refusal(COLUMNS, "output.fields=all", code=4, preexec_fn=limit)
    assert Path("refused.nc").read_text() == "old"


def test_an_interrupt_leaves_the_old_file():
    Path("kept.nc").write_text("old")
    arguments = settings("input.case=global", "output.file=kept.nc", "output.fields=cape")
    with subprocess.Popen([COMMAND, "run", *arguments, "--repeat", "1000"], stderr=subprocess.PIPE) as process:
        while len(os.listdir()) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    assert sorted(os.listdir()) == ["kept.nc", "zm.toml"] and Path("kept.nc").read_text() == "old"


def test_no_columns_is_a_valid_job(given):
    empty = save("empty.h5", take_columns(given, slice(0, 0)), **ATTRIBUTES)
    assert geokos_json("run", *settings(f"input.file={empty}", "output.file=out.nc"))["items"] == 0
    assert load("out.nc")["cape"].shape == (0,)


@pytest.mark.parametrize("spoiled", [["interface_pressure"], ["interface_pressure", "pressure"]])
def test_a_bad_first_column_does_not_choose_the_top_active_level(given, spoiled):
    sound = run_zm(save("sound.h5", take_columns(given, slice(1, None)), time_step=1800))
    for name in spoiled:
        given[name][0] /= 100
    found = run_zm(save("bad.h5", given, time_step=1800), code=3 if len(spoiled) == 1 else 0)
    assert sound["cloud_base_mass_flux"].any()
    assert_same_bits(take_columns(found, slice(1, None)), sound)


def test_the_configuration_replaces_a_bad_attribute(given):
    source = save("in.h5", given, time_step=1800, top_active_level=-1)
    assert "the attribute top_active_level is -1" in refusal(source)
    assert_same_bits(run_zm(source, "zm.top_active_level=10"), run_zm(COLUMNS))


def test_heights_above_the_sea_get_a_warning(given):
    warnings = lambda: geokos_json("run", *settings(f"input.file={save('in.h5', given, **ATTRIBUTES)}"))["warnings"]  # noqa: E731
    assert "above the ground" not in str(warnings())
    for name in ("height", "interface_height"):
        given[name] += 300
    assert "starts at up to 300 m" in str(warnings())


def test_compressed_chunks_give_the_same(given):
    with h5py.File("chunked.h5", "w") as file:
        file.attrs.update(ATTRIBUTES)
        for name, values in given.items():
            file.create_dataset(name, data=values, chunks=tuple(min(n, 3) for n in values.shape), compression="gzip")
    assert_same_bits(run_zm("chunked.h5", "architecture.batch=4"), run_zm(COLUMNS))


def test_check_refuses_input_of_which_nothing_succeeds(given):
    given["temperature"][:] = np.nan
    source = save("in.h5", given, **ATTRIBUTES)
    assert "all 35 columns failed" in geokos("check", *settings(f"input.file={source}"), code=2).stderr


def test_compare_sees_swapped_axes_and_other_text():
    for path, axes in {"a.nc": ("lat", "lon"), "b.nc": ("lon", "lat")}.items():
        with netCDF4.Dataset(path, "w") as file:
            for axis in axes:
                file.createDimension(axis, 2)
            file.createVariable("t", "f8", axes)[:] = 1
            file.createVariable("station", str, "lat")[0] = path
    result = geokos("compare", "a.nc", "b.nc", code=1)
    assert "the axis 'lat' is in different places" in result.stdout
    assert "2 of 2 fields" in result.stdout


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("fields", ["cape", "all"])
def test_a_parcel_that_diverges_fails_its_column(given, precision, fields):
    given["specific_humidity"][0, -1] = 0.3
    keys = ("zm.preset=cam3", f"architecture.precision={precision}", f"output.fields={fields}")
    status = run_zm(save("wet.h5", given, **ATTRIBUTES), *keys, code=3)["status"]
    assert status[0] == 4 and not status[1:].any()
