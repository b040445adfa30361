"""The schemes with moments. An independent scalar program gave the errors that they must match."""

import pytest
from helpers import assert_same_bits, geokos_json, settings
from windows import run_transport

CASE = ("input.case=dcmip11", "transport.resolution=4", "transport.levels=3", "transport.diffusivity=20")
DCMIP_11 = ("input.case=dcmip11", "transport.resolution=24", "transport.levels=30", "transport.window_hours=3")
DCMIP_12 = ("input.case=dcmip12", "transport.grid=latlon", "transport.resolution=90", "transport.levels=30")


@pytest.mark.parametrize(
    "keys, errors",
    [
        (("input.case=deformational", "transport.resolution=24"), {"bells": (0.358, 0.111)}),
        (
            ("input.case=deformational",),
            {"bells": (0.163, 0.0234), "hills": (0.066, 0.0095), "cylinders": (0.320, 0.185)},
        ),
        ((*DCMIP_11, "tracers.q1.initial=q1"), {"q1": (0.573, 0.254)}),
        ((*DCMIP_12, "transport.window_hours=0.25", "tracers.layer.initial=layer"), {"layer": (0.154, 0.045)}),
    ],
)
@pytest.mark.parametrize("order, advection", [(0, "first_moments"), (1, "second_moments")])
def test_errors_of_the_standard_cases(keys, errors, order, advection):
    summary = run_transport(*keys, f"transport.advection={advection}")[1]
    for tracer, expected in errors.items():
        assert summary[f"{tracer}_l2"] == pytest.approx(expected[order], rel=0.02)
        assert summary[f"{tracer}_mass_error"] < 1e-14
    assert summary.get("uniform_overshoot", 0) == 0


@pytest.mark.parametrize("precision, ranks", [("double", 2), ("single", None)])
def test_a_restart_keeps_the_moments(precision, ranks):
    keys = (*CASE, "transport.advection=second_moments", f"architecture.precision={precision}")
    whole, _ = run_transport(*keys, "transport.days=2")
    run_transport(*keys, "transport.days=1", "output.restart=state.nc", ranks=ranks)
    last, _ = run_transport(*keys, "transport.days=1", "input.restart=state.nc")
    assert_same_bits({"end": last["mixing_ratio"][-1]}, {"end": whole["mixing_ratio"][-1]})


@pytest.mark.parametrize("first, second", [("ppm", "first_moments"), ("second_moments", "first_moments")])
def test_a_restart_from_another_scheme_warns(first, second):
    keys = (*CASE, "transport.days=0.25")
    run_transport(*keys, f"transport.advection={first}", "output.restart=state.nc")
    later = (f"transport.advection={second}", "input.restart=state.nc", "output.file=out.nc")
    (warning,) = geokos_json("run", *settings(*keys, *later, scheme="transport"))["warnings"]
    assert "only the cells' means go on" in warning


@pytest.mark.parametrize(
    ("advection", "mixing", "kept"),
    [("ppm", 3.4e-3, 0), ("first_moments", 2.3e-3, 0.49), ("second_moments", 6.1e-4, 0.93)],
)
def test_lauritzens_diagnostics_are_the_scalar_programs(advection, mixing, kept):
    tracers = ("tracers.a.initial=bells", "tracers.b.initial=correlated")
    summary = run_transport(
        "input.case=deformational", "transport.days=6", f"transport.advection={advection}", *tracers
    )[1]
    assert summary["real_mixing"] == pytest.approx(mixing, rel=0.02)
    assert summary["filament_kept"] == pytest.approx(kept, abs=0.01)
