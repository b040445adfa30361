"""GRIB files, written here from the format's specification, against netCDF files of the same values."""

import functools
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from grib_messages import HYBRID, PRESSURE, TROPOPAUSE, field, grid_section, message, spectral_section
from helpers import geokos, geokos_json, run_zm, settings, shared

LATITUDES, LONGITUDES = [10.0, 5.0, 0.0], [-10.0, -5.0, 0.0, 5.0]
GRID = grid_section(LATITUDES, LONGITUDES)
NEW_YEAR = 1_577_836_800
FIELDS = np.arange(2 * 3 * 12.0).reshape(2, 3, 3, 4)


@functools.cache
def has_eccodes():
    return geokos_json("info")["eccodes"] != "not built in"


@pytest.fixture(autouse=True)
def _needs_eccodes():
    if not has_eccodes():
        pytest.skip("built without ecCodes")


def save(*messages):
    Path("in.grib").write_bytes(b"".join(messages))
    return "in.grib"


def assert_holds(path, tolerance=0, **arrays):
    """The file's variables of those names have those shapes and values."""
    named = {name: ([f"{name}_{n}" for n in range(np.ndim(values))], values) for name, values in arrays.items()}
    xr.Dataset(named).to_netcdf("twin.nc")
    geokos("compare", path, "twin.nc", "--fields", ",".join(arrays), "--atol", tolerance)


def refusal(path, name):
    return geokos("compare", path, path, "--fields", name, code=2).stderr


def test_messages_in_any_order_make_arrays_with_their_axes():
    values = np.where(FIELDS % 7 == 0, np.nan, FIELDS)
    values[0, 0, 0, 1] = 9999  # ecCodes' own code for no value
    messages = [
        message(GRID, field("t", values[n, k], PRESSURE, level, step=3 * n), hour=6)
        for n in (1, 0)
        for k, level in ((1, 50_000), (0, 40), (2, 85_000))
    ]
    assert_holds(
        save(b"HTXA85 ECMF 010600\r\r\n", *messages, messages[0]),
        t=values,
        time=[NEW_YEAR + 6 * 3600, NEW_YEAR + 9 * 3600],
        level=[0.4, 500, 850],
        latitude=LATITUDES,
        longitude=LONGITUDES,
    )


def test_other_level_types_times_and_grids_have_axes_of_their_own():
    upward = grid_section(LATITUDES[::-1], [260, 265, 270, 275])
    path = save(
        message(GRID, field("z", FIELDS[0, 0]), hour=12),
        message(GRID, field("t", FIELDS[0, 1], TROPOPAUSE)),
        message(upward, field("unknown", FIELDS[0, 2])),
        *(message(GRID, field(name, FIELDS[1, k], PRESSURE, 100 * (k + 1))) for name in "tz" for k in range(3)),
    )
    assert_holds(
        path,
        t=FIELDS[1:],
        z=FIELDS[1:],
        z_surface=FIELDS[:1, 0],
        t_tropopause=FIELDS[:1, 1],
        parameter_0_1_191=FIELDS[:1, 2],
        time=[NEW_YEAR],
        time_2=[NEW_YEAR + 12 * 3600],
        latitude_2=LATITUDES[::-1],
        longitude_2=[-100, -95, -90, -85],
    )


def test_a_message_may_hold_several_fields_and_a_file_an_ensemble():
    winds = [message(GRID, *(field(c, FIELDS[n, k], member=n) for k, c in enumerate("uv"))) for n in range(2)]
    assert_holds(save(*winds), u=FIELDS[:, :1], v=FIELDS[:, 1:2], number=[0, 1])


def test_gaussian_grids_have_the_roots_of_legendres_polynomial():
    latitudes = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(4)[0]))[::-1]
    regular = grid_section(latitudes, [0, 120, 240], gaussian=2)
    assert_holds(save(message(regular, field("sp", FIELDS[0, 0]))), 1e-9, latitude=latitudes, longitude=[0, 120, 240])
    reduced = grid_section(latitudes, [0, 270], gaussian=2, row_lengths=[2, 4, 4, 2])
    assert_holds(
        save(message(reduced, field("sp", FIELDS[0, 0]))),
        1e-9,
        sp=FIELDS[0, 0].reshape(1, 12),
        latitude=np.repeat(latitudes, [2, 4, 4, 2]),
        longitude=[0, 180, 0, 90, 180, 270, 0, 90, 180, 270, 0, 180],
    )


def test_hybrid_coefficients_are_those_of_the_files_levels():
    pv = [0, 2000, 6000, 4000, 0, 0, 0, 0.25, 0.5, 1]
    path = save(
        message(GRID, field("lnsp", FIELDS[1, 0], HYBRID, 1, pv=pv)),
        *(message(GRID, field("t", FIELDS[0, k], HYBRID, k + 2, pv=pv)) for k in range(3)),
    )
    assert_holds(
        path,
        lnsp=FIELDS[1:, 0],
        level=[2, 3, 4],
        hyai=pv[1:5],
        hybi=pv[6:],
        hyam=[4000, 5000, 2000],
        hybm=[0.125, 0.375, 0.75],
    )


def test_zm_gives_the_results_of_the_same_air_in_netcdf():
    b = np.linspace(0, 1, 17)
    a = 512 * (1 - b)
    surface = 100_000 - 200 * FIELDS[:, 0]
    share = ((a[1:] + a[:-1]) / 2e5 + (b[1:] + b[:-1]) / 2)[:, None, None]
    air = {"t": np.maximum((300 + FIELDS[:, :1] / 20) * share**0.19, 200), "q": 0.019 * share**3 + 0 * FIELDS[:, :1]}
    messages = []
    for n in range(2):
        messages.append(message(GRID, field("sp", surface[n]), hour=n))
        messages += [
            message(GRID, field(name, values[n, k], HYBRID, k + 1, pv=[*a, *b]), hour=n)
            for name, values in air.items()
            for k in range(16)
        ]
    twin = {name: (("time", "level", "latitude", "longitude"), values) for name, values in air.items()}
    twin |= {"sp": (("time", "latitude", "longitude"), surface), "hyai": ("interface", a), "hybi": ("interface", b)}
    xr.Dataset(twin).to_netcdf("twin.nc")
    expected = run_zm("twin.nc")
    found = run_zm(save(*messages), "architecture.batch=5")
    assert expected["convective_precipitation"].max() > 0
    for name in ("cape", "convective_precipitation", "convective_heating"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-9, atol=1e-20, err_msg=name)


@pytest.mark.parametrize(
    ("faulty", "words"),
    [
        ([message(spectral_section(2), field("t", np.ones(12)))], "t is spectral"),
        ([message(grid_section(LATITUDES, LONGITUDES, scanning=16), field("t", FIELDS[0, 0]))], "alternate directions"),
        ([message(GRID, field("t", FIELDS[0, k], step=6 - k), hour=k) for k in range(2)], "different values"),
        (
            [message(GRID, field("t", FIELDS[0, k], PRESSURE, 100 * (k + 1)), hour=k) for k in range(2)],
            "no message holds level 2 at 2020-01-01 00:00:00",
        ),
        (
            [message(grid_section(LATITUDES, [k, 5, 10, 15 - k]), field("t", FIELDS[0, 0]), hour=k) for k in range(2)],
            "several grids",
        ),
    ],
    ids=["spectral", "alternate rows", "two forecasts", "a hole", "two grids"],
)
def test_a_variable_that_cannot_be_read_is_refused_only_when_needed(faulty, words):
    path = save(*faulty, message(GRID, field("sp", FIELDS[0, 0])))
    assert_holds(path, sp=FIELDS[:1, 0])
    assert words in refusal(path, "t")


@pytest.mark.parametrize("kept", [-1, -50, -260])
def test_a_truncated_file_is_refused(kept):
    whole = b"".join(message(GRID, field("t", FIELDS[0, k]), hour=k) for k in range(2))
    path = save(whole[:kept])
    assert "in.grib: the file is truncated" in geokos("run", *settings(f"input.file={path}"), code=2).stderr


def test_ecmwfs_file_of_edition_1_has_the_values_that_its_bits_spell():
    path = shared("transport/public/pl_regular_ll.grib")
    data, fields = path.read_bytes(), {}
    start = 0

    def number(at, size):
        return int.from_bytes(data[at : at + size])

    def signed(at, size):
        return (number(at, size) & ~(128 << 8 * size - 8)) * (-1 if data[at] > 127 else 1)

    while (start := data.find(b"GRIB", start)) >= 0:
        product = start + 8
        grid = product + number(product, 3)
        packed = grid + number(grid, 3)
        reference = (
            (-1 if data[packed + 6] > 127 else 1) * number(packed + 7, 3) * 16.0 ** (data[packed + 6] % 128 - 70)
        )
        width = data[packed + 10]
        bits = np.unpackbits(np.frombuffer(data, np.uint8, 684 * width // 8 + 1, packed + 11))[: 684 * width]
        integers = bits.reshape(19, 36, width) @ 2 ** np.arange(width)[::-1]
        hours = 24 * data[product + 14] + data[product + 15] + data[product + 18]
        values = (reference + integers * 2.0 ** signed(packed + 4, 2)) / 10 ** signed(product + 26, 2)
        fields.setdefault(data[product + 8], {})[hours, number(product + 10, 2)] = values
        start += number(start + 4, 3)
    stacked = {code: np.reshape([by[key] for key in sorted(by)], (8, 6, 19, 36)) for code, by in fields.items()}
    assert_holds(path, 1e-9, t=stacked[130], u=stacked[131], v=stacked[132], latitude=np.arange(90, -91, -10))
