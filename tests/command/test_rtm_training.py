"""geokos train."""

from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, geokos, geokos_json, save, settings
from radiances import run_rtm

CASE = ("input.case=atmospheres", "input.profiles=40", "rtm.plane_parallel=true")


def train(*keys, **options):
    return geokos_json("train", *settings("output.file=own.dat", *keys, scheme="rtm"), **options)


def temperatures(*keys):
    return run_rtm(*CASE, *keys)[0]["brightness_temperature"]


def test_the_built_in_coefficients_are_the_trainers():
    report = train("train.instrument=mhs", "train.satellite_height_km=833")
    assert report["held_out_profiles"] == 60 and 0 < max(report["rms"]) < 0.2 and max(report["max_abs"]) < 1
    assert temperatures("rtm.coefficients=own.dat") == pytest.approx(temperatures("rtm.instrument=mhs"), abs=1e-4)


def test_the_example_gives_its_passbands():
    assert geokos("init", "train").stdout == (ROOT / "configs/train/passbands.toml").read_text()
    assert "held out" in geokos("train", ROOT / "configs/train/passbands.toml").stdout
    exact = temperatures("rtm.instrument=atms", "rtm.channels=1,6,20", "rtm.method=line_by_line")
    assert temperatures("rtm.coefficients=three_channels.dat") == pytest.approx(exact, abs=0.5)


def made_up_absorbers(count=50):
    """A law of absorption that is not among the predictors, for two infrared channels."""
    random = np.random.default_rng(1)
    pressure, secants = np.geomspace(10, 1e5, 30), np.array([1, 1.4, 1.8, 2.2])

    def varied(size):
        return np.cumsum(random.normal(0, size, (count, 30)), axis=1)

    air = {"temperature": 220 + 65 * pressure / 1e5 + varied(1.5), "ozone": 3e-6 * np.exp(varied(0.04))}
    air["specific_humidity"] = (3e-6 + 8e-3 * (pressure / 1e5) ** 3) * np.exp(varied(0.06))
    rates = ((air["temperature"] / 250) ** -1.3 * pressure / 1e5, 300 * air["specific_humidity"], 1e5 * air["ozone"])
    depths = np.cumsum([(rate[:, 1:] + rate[:, :-1]) / 2 * np.diff(pressure) / 1e5 for rate in rates], axis=0)
    to_space = np.insert(np.cumsum(depths, axis=-1), 0, 0, axis=-1)[:, :, None, None]
    stages = np.exp(-to_space * secants[:, None, None] * np.array([0.3, 3])[:, None])
    names = ("transmittance_mixed", "transmittance_with_water", "transmittance_with_ozone")
    return {**air, "pressure": pressure, "secant": secants, "wavenumber": [700.0, 1040], **dict(zip(names, stages))}


def test_a_users_own_transmittances():
    given = made_up_absorbers()
    report = train(f"input.file={save('lbl.h5', given, {'wavenumber': 'cm-1'})}")
    assert report["held_out_profiles"] == 10 and 0 < max(report["max_abs"]) < 0.05
    profiles = {name: given[name] for name in ("pressure", "temperature", "specific_humidity", "ozone")}
    surface = "surface_pressure=1e5, surface_air_temperature=280, skin_temperature=280, surface_specific_humidity=1e-3"
    keys = (
        f"input.constants={{{surface}, emissivity=1, surface_altitude=0, zenith_angle=0, latitude=0}}",
        "output.fields=transmittance",
    )
    switches = "rtm={coefficients='own.dat', surface_humidity=false, surface_temperature=false}"
    found, _ = run_rtm(f"input.file={save('in.h5', profiles)}", switches, *keys)
    assert found["transmittance"] == pytest.approx(given["transmittance_with_ozone"][:, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ((), "train needs one source"),
        (("train.centre_ghz=[23.8, 50]", "train.width_mhz=100"), "train.width_mhz has 1 values; expected 2"),
        (("train.centre_ghz=23.8e9",), "expected numbers from 1 to 1000"),
        (("train.centre_ghz=1", "train.width_mhz=500"), "passband 1 reaches from 0.75"),
        (("input.file=few.h5",), "few.h5: the fit has 8 profiles at 4 secants"),
        (("input.file=hpa.h5",), "hpa.h5: the last level is at 1000 Pa"),
        (("input.file=nadir.h5",), "under 3 different secants"),
        (("input.file=swapped.h5",), "falls from 1 with depth and with each gas"),
        (("input.file=flipped.h5",), "flipped.h5: profile 0, secant 0, channel 0, level"),
    ],
)
def test_bad_training_input_is_explained_and_writes_nothing(keys, message):
    few = made_up_absorbers(10)
    save("few.h5", few, {"wavenumber": "cm-1"})
    save("hpa.h5", {**few, "pressure": few["pressure"] / 100}, {"wavenumber": "cm-1"})
    save("nadir.h5", {**few, "secant": np.ones(4)}, {"wavenumber": "cm-1"})
    save("swapped.h5", {**few, "transmittance_mixed": few["transmittance_with_ozone"]}, {"wavenumber": "cm-1"})
    save("flipped.h5", {**few, "transmittance_mixed": few["transmittance_mixed"][..., ::-1]}, {"wavenumber": "cm-1"})
    assert message in geokos("train", *settings("output.file=own.dat", *keys, scheme="rtm"), code=2).stderr
    assert not Path("own.dat").exists()


def test_transmittances_may_ring_below_zero():
    given = made_up_absorbers()
    for name in ("transmittance_mixed", "transmittance_with_water", "transmittance_with_ozone"):
        given[name] = given[name] ** 8 + np.random.default_rng(2).normal(0, 1e-6, given[name].shape)
    assert max(train(f"input.file={save('lbl.h5', given, {'wavenumber': 'cm-1'})}")["rms"]) < 0.1


def test_a_passband_on_an_oxygen_line_is_warned_of():
    keys = settings("output.file=own.dat", "train={centre_ghz=118.75, width_mhz=100, profiles=20}", scheme="rtm")
    assert "centre of an oxygen line" in geokos("train", *keys).stderr
