"""Pages of the University of Wyoming's archive."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import ROOT, assert_same_bits, geokos, load, run_zm, settings, shared

SAMPLE = ROOT / "configs/synthetic_sounding.html"
PAGE = SAMPLE.read_text()
ROW = PAGE.splitlines()[12]  # line 13


def save_page(text):
    Path("page.html").write_bytes(text.encode())
    return "page.html"


@pytest.mark.parametrize("preset, reference", [("cam3", "cam3"), ("cam6", "cam6_converged")])
def test_real_pages_give_cams_results(preset, reference):
    prepared = shared("zm/public/wyoming51.in.h5")
    with h5py.File(prepared) as file:
        pages = [
            str(shared(f"zm/public/wyoming/{name}.html")) for name in file.attrs["column_names"].decode().split(",")
        ]
    found = run_zm(json.dumps(pages), f"zm.preset={preset}")
    expected = load(shared(f"zm/public/wyoming51.{reference}.expected.h5"))

    # CAM was given the same soundings, prepared by another program and rounded to single precision.
    np.testing.assert_allclose(found["pressure"], load(prepared)["pressure"], rtol=1e-5)
    np.testing.assert_allclose(found["height"], load(prepared)["height"], rtol=1e-4)
    for name in ("triggered", "boundary_layer_top_level", "launch_level", "lcl_level", "cloud_top_level"):
        np.testing.assert_array_equal(found[name], expected[name], name)
    np.testing.assert_allclose(found["parcel_temperature"], expected["parcel_temperature"], atol=0.005)
    for name in ("cape", "convective_heating", "convective_precipitation", "eastward_wind_tendency"):
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3 * np.abs(expected[name]).max(), err_msg=name)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAGE.replace("\n", "\r\n"),
        PAGE.lower(),
        re.sub("<[^>]*>", "", PAGE),
        PAGE.replace("\n", "\n\n"),
        PAGE.replace(" ", "\u00a0"),
        PAGE.replace(ROW, "\t".join(ROW.split())),
        PAGE.replace(ROW, f"{ROW}\n{ROW[:14]}"),
    ],
    ids=["windows", "lower case", "plain text", "blank lines", "non-breaking spaces", "tabs", "repeated pressure"],
)
def test_other_ways_of_saving_give_the_same(text):
    assert text != PAGE
    assert_same_bits(run_zm(save_page(text)), run_zm(SAMPLE))


def test_each_sounding_of_a_page_is_a_column():
    found = run_zm(save_page(PAGE + PAGE), "input.levels=72")
    assert found["convective_heating"].shape == (2, 72) and found["cape"][0] == found["cape"][1] > 100


def test_missing_value_codes_are_blanks():
    blank = run_zm(save_page(PAGE.replace(ROW, ROW[:21] + 7 * " " + ROW[28:])))
    assert_same_bits(run_zm(save_page(PAGE.replace(ROW, ROW[:21] + "  -9999" + ROW[28:]))), blank)


def test_a_short_sounding_gets_a_warning():
    page = save_page("\n".join(PAGE.splitlines()[:20]) + "\n</PRE>\n")
    assert "taken as isothermal" in geokos("run", *settings(f"input.file={page}")).stderr


@pytest.mark.parametrize(
    "text, message",
    [
        (PAGE.replace(ROW, ROW.replace(".", ":")), "page.html:13: PRES is"),
        (PAGE.replace(ROW, ROW[:14] + "  200.0" + ROW[21:]), "page.html:13: TEMP is 200.0, which is 473.15 K"),
        (PAGE.replace(ROW, "  990.0" + ROW[7:]), "page.html:13: PRES rises"),
        (PAGE.replace(ROW, " ".join(ROW.split()[:4])), "stands under no heading"),
        (PAGE.replace("      C      C", "      F      F"), "TEMP is in 'F'"),
        (PAGE.replace("DWPT", "FRPT"), "no column DWPT"),
        (PAGE[: PAGE.index(ROW)], "ends inside its table"),
        (PAGE[: PAGE.index(PAGE.splitlines()[9])] + "</PRE>", "0 rows have a temperature"),
        ("<HTML>Can't get 72357 OUN Observations at 00Z</HTML>", "found no table"),
        ("", "found no table"),
    ],
    ids=range(10),
)
def test_a_damaged_page_is_refused(text, message):
    assert message in geokos("run", *settings(f"input.file={save_page(text)}"), code=2).stderr


@pytest.mark.parametrize(
    "rows, dew_point, message",
    [
        (slice(0, 12), "", "dew points start at"),
        (slice(12, 22), "", "it has a gap of"),
        (slice(12, 13), "40.0", "above its temperature"),
    ],
)
def test_doubtful_dew_points_get_a_warning(rows, dew_point, message):
    lines = PAGE.splitlines()
    lines[rows] = [f"{row[:21]}{dew_point:>7}{row[28:]}" if re.match(r" +\d+\.\d", row) else row for row in lines[rows]]
    assert message in geokos("run", *settings(f"input.file={save_page(chr(10).join(lines))}")).stderr
