"""The same bits, however the work is divided."""

import numpy as np
import pytest
from helpers import DATA, assert_same_bits, geokos_json, load, run_zm, save, settings, take_columns

COLUMNS = DATA / "global51.in.h5"


@pytest.fixture(params=["cam3", "cam6"])
def preset(request):
    return f"zm.preset={request.param}"


@pytest.mark.parametrize(
    "architecture",
    [
        "backend=serial launch=gpu",
        "backend=openmp launch=cpu threads=1",
        "backend=openmp launch=cpu threads=2",
        "backend=openmp launch=cpu threads=5",
        "backend=openmp launch=gpu threads=3",
        "backend=serial batch=1",
        "backend=openmp batch=37",
        "backend=serial launch=gpu batch=50 streams=3",
    ],
)
def test_back_ends_shapes_threads_and_batches(preset, architecture):
    expected = run_zm(COLUMNS, preset, "architecture.backend=serial")
    assert_same_bits(run_zm(COLUMNS, preset, *(f"architecture.{word}" for word in architecture.split())), expected)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_ranks(preset, ranks):
    assert_same_bits(run_zm(COLUMNS, preset, "architecture.batch=29", ranks=ranks), run_zm(COLUMNS, preset))


@pytest.mark.parametrize("ranks, latitudes, longitudes", [(3, 7, 5), (4, 1, 2), (2, 0, 3)])
def test_ranks_that_cut_rows_or_have_nothing_to_do(ranks, latitudes, longitudes):
    size = f"input.latitudes={latitudes}", f"input.longitudes={longitudes}"
    assert_same_bits(run_zm(None, *size, ranks=ranks), run_zm(None, *size))


@pytest.mark.parametrize("seed", [1, 2])
def test_permuted_columns(preset, seed):
    order = np.random.default_rng(seed).permutation(256)
    shuffled = save("shuffled.h5", take_columns(load(COLUMNS), order), time_step=1800, top_active_level=10)
    assert_same_bits(run_zm(shuffled, preset), take_columns(run_zm(COLUMNS, preset), order))


def test_a_million_columns_fit_in_a_gigabyte():
    size = "input.latitudes=1024", "input.longitudes=1024"
    report = geokos_json("run", *settings("input.case=global", *size, "output.fields=all"))
    assert report["items"] == 2**20 and report["failed_items"] == 0
    assert 1e6 < report["peak_memory_bytes"] < 1e9
    assert 0.28 < report["summary"]["convecting_columns"] / report["items"] < 0.38
