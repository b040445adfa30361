import numpy as np
import pytest
from cases import assert_bits_of, transport_by_command

import geokos
from geokos.transport import Grid


@pytest.mark.parametrize("backend", ["serial", "openmp"])
def test_gives_the_commands_bits(backend):
    given, expected = transport_by_command()
    grid = Grid("cubed_sphere", 5, 4, backend=backend)
    decayed = np.zeros((1, 150))
    assert grid.advance(**given, duration=3600, decay_rate=[1 / 86_400], decayed=decayed) == 1
    found = given | {"cell_area": grid.area, "longitude": grid.longitude}
    assert_bits_of(found, expected, ["air_mass", "mixing_ratio", "cell_area", "longitude"])
    assert decayed.sum() == pytest.approx(expected["decayed"][0], rel=1e-14)


def test_single_precision_levels_from_the_ground_and_refusals():
    grid = Grid("latlon", 3, 2, longitudes=8, west=-22.5, precision="single", level_order="ground_first")
    assert grid.longitude[0, 1] == pytest.approx(45) and grid.latitude[0, 0] == pytest.approx(-60)
    air, ratios = np.ones((2, 3, 8), np.float32), np.zeros((1, 2, 3, 8), np.float32)
    grid.advance(air, ratios, 0, 0, 0, duration=2, emissions=3)
    assert (ratios[0, 0] == 6).all() and not ratios[0, 1].any()
    for message, arguments in {
        "air_mass is an array of float64": (np.ones((2, 3, 8)), ratios, 0, 0, 0),
        "air_mass has gaps": (np.ones((2, 3, 9), np.float32)[..., :8], ratios, 0, 0, 0),
        "air_mass is of type list": (air.tolist(), ratios, 0, 0, 0),
        "z_transfer is missing": (air, ratios, 0, 0),
        r"x_transfer has the shape \(2, 8, 3\)": (air, ratios, np.zeros((2, 8, 3)), 0, 0),
        "has no air before or after": (air, ratios, 0, 5, 0),
    }.items():
        with pytest.raises(geokos.InputError, match=message):
            grid.advance(*arguments)
    with pytest.raises(geokos.InputError, match="duration is 0"):
        grid.advance(air, ratios, 0, 0, 0, emissions=3)
    assert (air == 1).all() and (ratios[0, 0] == 6).all()


def test_balanced_transfers_bring_about_the_change_of_mass():
    random = np.random.default_rng(1)
    grid = Grid("latlon", 6, 3)
    air = np.stack([3000 * grid.area] * 3)
    change, x, y = 0.01 * air * random.uniform(-1, 1, (3, *air.shape))
    y[:, -1] = 0
    change -= change.sum() * air / air.sum()
    found = grid.balance(x, y, change, [0, 0.2, 0.6, 1])
    after, ratios = air.copy(), np.ones((1, *air.shape))
    grid.advance(after, ratios, found.x_transfer, found.y_transfer, found.z_transfer)
    assert after - air == pytest.approx(change, abs=1e-12 * air.max()) and found.correction > 0
    assert ratios == pytest.approx(1, abs=1e-13)


@pytest.mark.parametrize("precision, real", {"double": np.float64, "single": np.float32}.items())
def test_an_updraft_lifts_a_tracer_and_keeps_its_mass(precision, real):
    grid = Grid("latlon", 3, 4, precision=precision)
    air = np.stack([2500 * grid.area] * 4).astype(real)
    ratios, updraft, detrainment = np.zeros((1, *air.shape), real), np.zeros_like(air), np.zeros_like(air)
    ratios[0, -1], updraft[1:3], detrainment[1] = 1, 0.01, 0.01
    fluxes = {"updraft_mass_flux": updraft, "downdraft_mass_flux": 0 * updraft, "updraft_detrainment": detrainment}
    grid.advance(air, ratios, 0, 0, 0, duration=100, **fluxes)
    # 1 kg m-2 of the lowest layer's air has gone to the second, which holds 2500.
    assert ratios[0, 1] == pytest.approx(1 / 2500, rel=1e-3)
    assert ratios.sum(1) == pytest.approx(1, abs=10 * float(np.finfo(real).eps))


def test_single_precision_needs_a_remainder_for_small_sources():
    grid = Grid("latlon", 4, precision="single")
    air = np.float32(1e4 * grid.area[None])
    ratios, remainder = np.full((1, *air.shape), 6e-4, np.float32), np.zeros((1, *air.shape), np.float32)
    window = {"x_transfer": air / 2, "y_transfer": 0, "duration": 3600, "emissions": 1e-11 * grid.area[None]}
    with pytest.warns(UserWarning, match="give a remainder"):
        grid.advance(air, ratios, **window)
    assert (ratios == np.float32(6e-4)).all()
    for _ in range(100):
        grid.advance(air, ratios, **window, remainder=remainder)
    assert np.float64(ratios) + remainder - np.float32(6e-4) == pytest.approx(100 * 3600 * 1e-15, rel=1e-4, abs=0)


@pytest.mark.parametrize("advection, count", {"upwind": 0, "first_moments": 3, "second_moments": 9}.items())
def test_sensitivities_predict_a_forward_run(advection, count):
    random = np.random.default_rng(2)
    grid = Grid("cubed_sphere", 4, 3, advection=advection)
    first_air = np.stack([3000 * grid.area] * 3)
    flow = 0.05 * first_air * random.uniform(-1, 1, (3, *first_air.shape))
    first, weights = random.uniform(0, 1, (2, 1, *first_air.shape))
    emissions = grid.area * random.uniform(0, 1, (1, *grid.area.shape))
    physics = {"duration": 600, "decay_rate": [1e-4], "exchange": 1e-3 * first_air, "updraft_mass_flux": 0.5}

    def moments():
        return {"moments": np.zeros((count, *first_air.shape))} if count else {}

    air, ratios, gradient = first_air.copy(), first.copy(), np.zeros_like(emissions)
    steps = grid.advance(air, ratios, *flow, emissions=emissions, **physics, **moments())
    observed = (weights * air * ratios).sum()
    grid.advance_back(
        air,
        weights,
        *flow,
        steps=steps,
        emission_sensitivity=gradient,
        first_air_mass=first_air,
        **physics,
        **moments(),
    )
    assert (weights * air * first).sum() + (gradient * emissions).sum() == pytest.approx(observed, rel=1e-12)


def test_moments_and_adjoints_need_their_schemes():
    air, ratios = np.ones((1, 4, 8)), np.ones((1, 1, 4, 8))
    with pytest.raises(geokos.InputError, match="moments is missing"):
        Grid("latlon", 4, advection="first_moments").advance(air, ratios, 0, 0)
    with pytest.raises(geokos.InputError, match="moments"):
        Grid("latlon", 4).advance(air, ratios, 0, 0, moments=np.zeros((3, 1, 4, 8)))
    with pytest.raises(geokos.InputError, match="no adjoint; expected 'upwind'"):
        Grid("latlon", 4).advance_back(air, ratios, 0, 0, steps=1)
