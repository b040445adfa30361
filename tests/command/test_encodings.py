"""What netCDF, HDF5 and CF let a file say of its values and axes, and what other programs need of ours."""

import resource
import shutil
import subprocess

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from helpers import COMMAND, geokos_json, load, refusal_of, run_config, shared, use_inputs
from windows import files, pack, read_windows, stored, weather


@pytest.fixture
def general():
    use_inputs("general")


@pytest.fixture
def outside():
    use_inputs("outside")


@pytest.mark.parametrize("source", ["merged_latitudes.nc", "merged_levels.nc"])
def test_axes_of_other_names_are_matched_by_their_values(general, source):
    assert run_config("zm.toml", f"input.file={source}")[0]["cape"].ravel() == pytest.approx(
        [768.946, 60.6898], rel=1e-5
    )


def test_winds_of_another_time_are_not_used(general):
    assert "time" in refusal_of("zm.toml", "input.file=merged_times.nc", "zm.processes=convection,momentum")
    found, said = run_config("zm.toml", "input.file=merged_times.nc", "output.fields=all")
    assert "eastward_wind_tendency" not in found and "not used as eastward_wind" in said


def test_a_grid_of_observations_is_matched_by_its_coordinates(general):
    found = run_config("gravity.toml", "input.stations=observed_grid.nc")[0]
    assert found["g_z_residual"][:, 0] == pytest.approx([0.09581, -0.00382], abs=1e-5)


def test_tdmas_arrays_are_matched_by_their_coordinates(general):
    rows, systems = ("row", [0, 1, 2]), [10.0, 20]
    given = xr.Dataset(
        {
            "lower": ("row", [0.0, 0, 0]),
            "upper": ("row", [0.0, 0, 0]),
            "diagonal": (("x_2", "row"), [[4.0] * 3, [2.0] * 3]),
            "rhs": (("x", "row"), np.full((2, 3), 8.0)),
        },
        {"row": rows, "x": systems, "x_2": systems[::-1]},
    )
    given.to_netcdf("turned.nc")
    assert run_config("tdma.toml", "input.file=turned.nc")[0]["solution"][:, 0].tolist() == [4, 2]


@pytest.mark.parametrize(
    ("source", "words"),
    [("cut_padded.nc", "truncated"), ("cut_cdf5.nc", "truncated"), ("virtual.h5", "moved.h5"), ("lzf.h5", "LZF")],
)
def test_values_that_are_not_there_are_refused(general, source, words):
    assert words.lower() in refusal_of("tdma.toml", f"input.file={source}").lower()


def test_a_masked_short_fails_its_system(general):
    assert np.isnan(run_config("tdma.toml", "input.file=masked_short.nc", code=3)[0]["solution"]).all()


def test_what_is_not_needed_is_skipped(general):
    assert run_config("tdma.toml", "input.file=matrix_attribute.h5")[0]["solution"].ravel() == pytest.approx([1, 1, 1])


def test_a_column_vector_gets_a_warning(general):
    assert "one system is (1, 3)" in run_config("tdma.toml", "input.file=column_vectors.h5")[1]


def test_a_heading_counts_inside_a_comment(general):
    assert run_config("gravity.toml", "input.stations=comment_km.xyz")[0]["g_z"] == pytest.approx([0.0106644], rel=1e-5)
    assert "Heights count upward" in refusal_of("gravity.toml", "input.stations=comment_depth.xyz")
    assert "warning" in run_config("gravity.toml", "input.stations=commented_row.csv")[1]


def test_a_point_that_may_group_thousands_must_be_declared(general):
    assert "input.decimal_mark" in refusal_of("gravity.toml", "input.stations=grouped.csv")
    for mark, easting in {"comma": 1200, "point": 1.2}.items():
        assert run_config("gravity.toml", "input.stations=grouped.csv", f"input.decimal_mark={mark}")[0]["easting"] == [
            easting
        ]


@pytest.mark.parametrize(
    "text",
    [
        'name,x,y,z\n"two\nlines",0,0,50\n',
        "x y z\n0 0 50  # a remark\n",
        "> a segment\n0 0 50\n",
        "x,y,z\n\u22120,0,50\n",
        "x\u00a0y\u00a0z\n0\u00a00\u00a050\n",
    ],
    ids=ascii,
)
def test_tables_as_other_programs_write_them(general, text):
    with open("table.txt", "w", encoding="utf-8") as file:
        file.write(text)
    assert run_config("gravity.toml", "input.stations=table.txt")[0]["stations"].tolist() == [[0, 0, 50]]


def test_a_compressed_file_is_named(general):
    subprocess.run(["gzip", "plain.nc"], check=True)
    assert "gzip" in refusal_of("zm.toml", "input.file=plain.nc.gz")


@pytest.mark.parametrize(
    ("source", "g_z"),
    [("valid_range.nc", 1.762), ("unsigned.nc", 4.114), ("double_fill.h5", 1.762), ("unwritten.nc", 1.762)],
)
def test_encodings(outside, source, g_z):
    assert run_config("gravity.toml", f"input.file={source}")[0]["g_z"].ravel() == pytest.approx([g_z], abs=5e-4)


@pytest.mark.parametrize("source", ["ozone_1.nc", "ozone_1e-6.nc"])
def test_a_standard_name_makes_a_mole_fraction(outside, source):
    coefficients = shared("rtm/public/coefficients/v7/rtcoef_noaa_5_hirs.dat")
    found = run_config("ozone.toml", f"input.file={source}", f"rtm.coefficients={coefficients}")[0]
    assert found["brightness_temperature"].ravel()[0] == pytest.approx(260.77, abs=0.005)


def test_a_time_zone_is_no_time_of_day(outside):
    geokos_json("pack", "pack.toml")
    assert read_windows("out.gkw")[0]["start"] == "2019-12-31 18:00:00"


def test_more_files_than_may_be_open_are_packed():
    one = weather((0,))[["u", "v"]].isel(model_level=0, drop=True)
    paths = [stored(one.assign_coords(valid_time=[6 * n]), f"{n:03}.nc") for n in range(150)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        pack(files(*paths))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert read_windows()[0]["windows"] == 149


def test_inherited_coordinates_get_the_standard_names_that_cf_asks_for(general):
    given = xr.load_dataset("plain.nc", decode_times=False)
    given.lat.attrs = {"units": "degrees_north"}
    given.to_netcdf("bare.nc")
    run_config("zm.toml", "input.file=bare.nc")
    assert xr.load_dataset("out.nc").lat.standard_name == "latitude"


def test_results_declare_their_gaps_and_keep_the_record_dimension(general):
    run_config("zm.toml", "input.file=one_gap.nc", code=3)
    with netCDF4.Dataset("out.nc") as file:
        assert file["cape"][:].mean() == pytest.approx(768.946, rel=1e-5)
        assert file.dimensions["time"].isunlimited()
    if not shutil.which("cdo"):
        pytest.skip("CDO is not installed")
    subprocess.run(["cdo", "-s", "-f", "nc4", "fldmean", "-selname,cape", "out.nc", "mean.nc"], check=True)
    assert load("mean.nc")["cape"].ravel() == pytest.approx([768.946], rel=1e-5)


def test_a_dangling_link_is_skipped(general):
    with h5py.File("matrix_attribute.h5", "a") as file:
        file["elsewhere"] = h5py.ExternalLink("gone.h5", "x")
    assert run_config("tdma.toml", "input.file=matrix_attribute.h5")[0]["solution"].ravel() == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("compression", ["zstd", "bzip2"])
def test_newer_filters_are_read_or_named(general, compression):
    given = xr.load_dataset("systems.nc").drop_encoding()
    try:
        given.to_netcdf("filtered.nc", encoding={"rhs": {"compression": compression}})
    except RuntimeError:
        pytest.skip(f"this netCDF4 cannot write {compression}")
    arguments = [COMMAND, "run", "tdma.toml", "--set", "input.file=filtered.nc"]
    result = subprocess.run(arguments, capture_output=True, text=True)
    if result.returncode == 0:  # the machine's HDF5 has the plug-in
        assert load("out.nc")["solution"].ravel() == pytest.approx([1, 1, 1])
    else:
        assert result.returncode == 2 and {"zstd": "zstandard", "bzip2": "bzip2"}[compression] in result.stderr.lower()
