"""Ranks that split the cells give the bits of one."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, assert_same_bits, geokos, geokos_json, settings
from windows import HYBRID_KEYS, files, on_map, pack, read_windows, run_transport, stored, table, weather


@pytest.fixture(autouse=True)
def sharing_the_cores(monkeypatch):
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "1")
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")


def assert_ranks_agree(keys, counts):
    expected, summary = run_transport(*keys)
    for ranks in counts:
        found, shared_summary = run_transport(*keys, "transport.partition=cells", ranks=ranks)
        assert_same_bits(found, expected)
        assert shared_summary == summary


@pytest.mark.parametrize(("grid", "resolution"), [("cubed_sphere", 10), ("latlon", 22)])
def test_one_tracer_on_any_count(grid, resolution):
    keys = (f"transport={{grid = '{grid}', resolution = {resolution}, levels = 3, days = 1, window_hours = 6}}",)
    assert_ranks_agree(("input.case=dcmip11", *keys, "tracers.a.initial=q3"), (2, 3, 7))


def test_the_ranks_split_the_cells_if_they_outnumber_the_tracers():
    keys = settings("input.case=divergent", "transport.resolution=3", "tracers.a.initial=bells", scheme="transport")
    assert [geokos_json("run", *keys, *more, ranks=2)["method"] for more in ((), ("--set", "tracers.b.initial=1"))] == [
        "cells",
        "tracers",
    ]
    said = geokos("run", *keys, "--set", "transport.partition=cells", "--set", "transport.grid=latlon", ranks=2, code=2)
    assert "2 ranks cannot split the cells of 6 x 3; expected at most 1" in said.stderr


@pytest.mark.parametrize(
    ("grid", "precision", "layout"),
    [("cubed_sphere", "single", "stacked"), ("cubed_sphere", "double", "by_tracer"), ("latlon", "double", "stacked")],
)
def test_files_with_all_the_physics(grid, precision, layout):
    random = np.random.default_rng(4)
    keys = (f"transport.grid={grid}", "transport.resolution=12", f"architecture.precision={precision}")
    pack(files(stored(weather())), *HYBRID_KEYS, *keys, "transport.window_hours=3")
    heights = ("level", [100, 3000], {"units": "m", "positive": "up"})
    keys = (
        "input.file=winds.gkw",
        keys[-1],
        "transport={advection = 'first_moments', convection = 'zm', diffusivity = 9, observed = 'radon'}",
        "tracers.radon={half_life_days = 3.8, decays_to = 'lead'}",
        f"tracers.radon.emissions={on_map('flux.nc', random.random((2, 5, 8)), 'ng m-2 s-1', level=heights)}",
        f"tracers.lead.initial={on_map('first.nc', 1 + random.random((2, 5, 8)), 'ng/kg', level=heights)}",
        "tracers.lead.deposition_velocity=0.002",
        table(
            start="2020-02-28", time=[2, 5, 11], latitude=[-80, 0, 50], longitude=[10, 200, 300], height=700, hours=2
        ),
        f"output={{file = 'out.nc', every_hours = 6, mean = true, layout = '{layout}', fields = 'all,footprint'}}",
    )
    assert_ranks_agree(keys, (4,))


def test_checkpoints_and_restarts_do_not_depend_on_the_ranks():
    keys = ("input.case=divergent", "transport={resolution = 6, window_hours = 12, advection = 'second_moments'}")
    keys += ("tracers.a={initial = 'bells', emissions = 1e-4}",)
    whole = run_transport(*keys)[0]
    run_transport(*keys, "transport.days=5", "output.restart=first.nc", ranks=3)
    last = run_transport(*keys, "input.restart=first.nc", ranks=2)[0]
    assert_same_bits(*({name: each[name][-1] for name in ("mixing_ratio", "emitted")} for each in (last, whole)))

    keys += (table(time=[140, 150], latitude=[-70, 70], longitude=0, hours=250), "output.checkpoint=saved")
    keys += ("output.mean=true", "output.every_hours=120")
    expected = run_transport(*keys)[0]
    with open("/dev/full", "w") as full:
        assert subprocess.run([COMMAND, "run", *settings(*keys, scheme="transport")], stdout=full).returncode == 4
    Path("saved/after_window_22.nc").unlink()
    found, summary = run_transport(*keys, ranks=3)
    assert_same_bits(found, expected)
    assert summary["resumed_after_windows"] == 20


def test_damage_in_one_ranks_cells_stops_all():
    pack("input.case=deformational", "transport.resolution=4", "transport.days=0.25")
    last = read_windows()[1]["y_transfer"][3, 0, -2:].tobytes()
    Path("winds.gkw").write_bytes(Path("winds.gkw").read_bytes().replace(last, bytes(16)))
    said = geokos("run", *settings("input.file=winds.gkw", "tracers.a.initial=1", scheme="transport"), ranks=2, code=2)
    assert said.stderr.count("geokos: ") == 1 and "window 3 does not have its checksum" in said.stderr
