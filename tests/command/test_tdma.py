"""Tridiagonal systems through the command. The kernels' own tests hold every reference case on every shape and cut."""

import re
import tomllib
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from helpers import ROOT, assert_same_bits, geokos, geokos_json, load, save, settings

DATA = ROOT / "tests/data/tdma"
ARRAYS = ("lower", "diagonal", "upper", "rhs")


def arguments(source, *assignments):
    source = f"input.file={source}" if source else "input.case=diffusion"
    return settings(source, "output.file=out.nc", *assignments, scheme="tdma")


def solve(source, *assignments, **options):
    geokos("run", *arguments(source, *assignments), **options)
    return load("out.nc")


def dominant(shape):
    lower, diagonal, upper, rhs = np.random.default_rng(1).uniform(-1, 1, (4, *shape))
    return {"lower": lower, "diagonal": diagonal + 4, "upper": upper, "rhs": rhs}


def dense_solution(arrays, periodic):
    lower, diagonal, upper, rhs = np.broadcast_arrays(*(arrays[name] for name in ARRAYS))
    n = rhs.shape[-1]
    above = np.roll(np.eye(n), 1, axis=1) if periodic else np.eye(n, k=1)
    matrix = diagonal[..., None] * np.eye(n) + upper[..., None] * above + lower[..., None] * above.T
    return np.linalg.solve(matrix, rhs[..., None])[..., 0]


@pytest.mark.parametrize("ranks, partition", [(None, "rows"), (3, "rows"), (2, "systems")])
@pytest.mark.parametrize("case", ["n2", "periodic_singular", "pivot_zero_diagonal", "scaling_rows", "empty"])
def test_reference_cases(case, ranks, partition):
    expected = load(DATA / f"{case}.expected.h5")
    regular = expected["singular"] == 0
    found = solve(DATA / f"{case}.in.h5", f"tdma.partition={partition}", ranks=ranks, code=0 if regular.all() else 3)
    assert found["solution"].shape == expected["solution"].shape
    np.testing.assert_array_equal(found["status"] == 2, ~regular)
    error = np.abs(found["solution"] - expected["solution"]).max(axis=1)
    assert (error <= expected["tolerance"] * np.abs(expected["solution"]).max(axis=1))[regular].all()
    assert np.isnan(found["solution"][~regular]).all()


@pytest.mark.parametrize("shape", [(11,), (37, 11), (3, 5, 11)])
@pytest.mark.parametrize("shared", [(), ("lower", "upper"), ARRAYS[:3]])
def test_any_axes_and_shared_coefficients_agree_with_numpy(shape, shared):
    arrays = dominant(shape) | {name: dominant(shape[-1:])[name] for name in shared}
    source = save("in.h5", arrays, periodic=1)
    found = solve(source, "architecture.batch=4")
    np.testing.assert_allclose(found["solution"], dense_solution(arrays, True), rtol=0, atol=1e-15)
    assert found["status"].shape == shape[:-1]
    found = solve(source, "tdma.periodic=false", "tdma.method=team")
    np.testing.assert_allclose(found["solution"], dense_solution(arrays, False), rtol=0, atol=1e-15)


@pytest.mark.parametrize("periodic", [True, False])
def test_the_attribute_may_be_a_python_boolean(periodic):
    arrays = dominant((3, 4))
    found = solve(save("in.h5", arrays, periodic=periodic))
    np.testing.assert_allclose(found["solution"], dense_solution(arrays, periodic), rtol=0, atol=1e-15)
    assert "IDENTICAL" in geokos("compare", "in.h5", "in.h5").stdout


def test_rows_cut_in_batches_with_one_matrix_in_single_precision():
    arrays = dominant((11,)) | {"rhs": dominant((37, 11))["rhs"]}
    keys = ("tdma.partition=rows", "architecture.batch=8", "architecture.precision=single", "architecture.launch=gpu")
    report = geokos_json("run", *arguments(save("in.h5", arrays), *keys), "--repeat", 2, ranks=4)
    assert report["precision"] == "single" and report["items"] == 37 and report["summary"]["bytes_sent"] > 0
    error = np.abs(load("out.nc")["solution"] - dense_solution(arrays, False)).max()
    assert 1e-10 < error < 2e-7


def test_bits_do_not_depend_on_batches_threads_or_ranks_that_split_systems():
    small = ("input.systems=1003", "input.rows=33")
    expected = solve(None, *small, "architecture.backend=serial")
    assert_same_bits(solve(None, *small, "architecture.threads=3", "architecture.batch=77"), expected)
    assert_same_bits(solve(None, *small, "architecture.launch=gpu", ranks=3), expected)


@pytest.mark.parametrize("periodic", ["false", "true"])
def test_the_built_in_diffusion_keeps_its_heat(periodic):
    found = solve(None, "input.systems=1", f"tdma.periodic={periodic}")["solution"][0]
    before = 280 + 10 / (1 + (10 * (np.arange(72) / 72 - 0.2)) ** 2)
    assert found.sum() == pytest.approx(before.sum(), rel=1e-13) and np.ptp(found) < 0.8 * np.ptp(before)


def test_results_keep_names_coordinates_and_units_and_can_be_made_again():
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in {"station": 4, "depth": 6}.items():
            file.createDimension(name, size)
            file.createVariable(name, "f4", name)[:] = 10 * np.arange(size)
        for name, values in zip("abcd", dominant((4, 6)).values(), strict=True):
            file.createVariable(name, "f8", ("station", "depth"))[:] = values
        file["d"].units = "K"
    first = solve("in.nc", *(f"input.variables.{ours}={theirs}" for ours, theirs in zip(ARRAYS, "abcd", strict=True)))
    with xarray.open_dataset("out.nc") as results:
        assert results.solution.dims == ("station", "depth") and results.solution.units == "K"
        assert results.depth[5] == 50 and results.status.flag_meanings.split()[2] == "singular"
        Path("again.toml").write_text(results.geokos_configuration)
    assert tomllib.loads(Path("again.toml").read_text())["tdma"]["periodic"] is False
    geokos("run", "again.toml")
    assert_same_bits(load("out.nc"), first)


def test_init_prints_a_configuration_whose_comments_hold_the_defaults():
    text = geokos("init", "tdma").stdout
    Path("plain.toml").write_text(text)
    Path("spelt_out.toml").write_text(re.sub(r"^# (?!file)(\w+ = )", r"\1", text, flags=re.MULTILINE))
    assert Path("spelt_out.toml").read_text() != text
    assert geokos_json("run", "plain.toml")["summary"] == geokos_json("run", "spelt_out.toml")["summary"]


def test_failed_systems_are_named_and_spoil_no_other():
    arrays = dominant((9, 7))
    expected = solve(save("in.h5", arrays))["solution"]
    arrays["rhs"][4, 6] = np.nan
    for name in ARRAYS[:3]:
        arrays[name][7, 0] = 0
    errors = geokos("run", *arguments(save("in.h5", arrays)), code=3).stderr
    assert "system 4 has a coefficient, right-hand side or solution" in errors and "system 7 is singular" in errors
    found = load("out.nc")
    assert list(found["status"]) == [0, 0, 0, 0, 3, 0, 0, 2, 0]
    np.testing.assert_array_equal(np.delete(found["solution"], [4, 7], 0), np.delete(expected, [4, 7], 0))


def test_values_beyond_single_precision_get_a_warning():
    arrays = dominant((2, 3))
    arrays["rhs"][1] *= 1e-60
    result = geokos("run", *arguments(save("in.h5", arrays), "architecture.precision=single"))
    assert "3 values are beyond the range of single precision" in result.stderr


@pytest.mark.parametrize(
    "changes, attributes, assignment, message",
    [
        ({"upper": np.ones((5, 3))}, {}, "", "upper has the shape (5, 3); expected that of rhs, (5, 4)"),
        ({"rhs": 1.0}, {}, "", "rhs is a single number"),
        ({}, {"periodic": 2}, "", "the attribute periodic is 2"),
        ({}, {"periodic": "yes"}, "", "the attribute periodic is 'yes'"),
        ({}, {}, "input.variables.lower=a", "no variable 'a' among"),
        ({}, {}, "input.rows=3", "applies only to the built-in case"),
        ({}, {}, "tdma.partition=row", "did you mean 'rows'"),
    ],
)
def test_bad_input_is_refused(changes, attributes, assignment, message):
    source = save("in.h5", dominant((5, 4)) | changes, **attributes)
    assert message in geokos("run", *arguments(source, *filter(None, [assignment])), code=2).stderr
    assert not Path("out.nc").exists()


def test_a_read_that_fails_on_one_rank_ends_all_with_one_message():
    with h5py.File("in.h5", "w") as file:
        for name, values in dominant((40, 30)).items():
            file.create_dataset(name, data=values, chunks=(10, 10), fletcher32=True)
        spoiled = file["rhs"].id.get_chunk_info_by_coord((20, 20)).byte_offset
    with open("in.h5", "r+b") as file:
        file.seek(spoiled)
        file.write(b"spoiled!")
    result = geokos("run", *arguments("in.h5", "tdma.partition=rows", "architecture.batch=10"), ranks=3, code=2)
    assert result.stderr.count("cannot read rhs") == 1 and "rank 2" in result.stderr
    assert not Path("out.nc").exists()


def test_bench_has_the_peers_and_the_floor():
    rows = {row["name"]: row for row in geokos_json("bench", "tdma", "--items", 100, "--repeat", 1)["results"]}
    assert rows["n = 64: contiguous"]["baseline"] == "dgtsv" and rows["n = 512: one matrix"]["baseline"] == "dgttrs"
    assert rows["n = 512: interleaved, periodic"]["baseline"] == "floor"
    assert all(row["seconds"] > 0 for row in rows.values())


def test_an_uncertain_system_fails_with_a_solution_and_its_condition_number():
    save(
        "in.h5",
        {
            "lower": [[0, 1.0]] * 2,
            "diagonal": [[1, 1 + 2**-52], [1, 2]],
            "upper": [[1.0, 0]] * 2,
            "rhs": [[1, 1.0]] * 2,
        },
    )
    keys = settings("input.file=in.h5", "output.file=out.nc", "output.fields=all,condition", scheme="tdma")
    assert "system 0 is so nearly singular" in geokos("run", *keys, code=3).stderr
    found = load("out.nc")
    assert found["status"].tolist() == [5, 0] and found["solution"].tolist() == [[1, 0], [1, 0]]
    assert found["condition"] == pytest.approx([4 * 2**52, 9])
