import numpy as np
import pytest
import xarray as xr
from cases import RTM, assert_bits_of, command, rtm_by_command
from helpers import ROOT, load, save, shared
from radiances import mhs_as_datasets

import geokos
from geokos.rtm import Instrument

MHS = Instrument("mhs")
JACOBIANS = MHS.jacobian(RTM)
LEVELS = ("pressure", "temperature", "specific_humidity")


@pytest.mark.parametrize("backend", ["serial", "openmp"])
def test_gives_the_commands_bits(backend):
    found = MHS.jacobian(RTM, fields=["radiance", "transmittance"], backend=backend)
    assert len(found) == 15
    assert_bits_of(found | {"wavenumber": MHS.wavenumber}, rtm_by_command())


def test_the_tangent_linear_and_adjoint_are_the_jacobian():
    random = np.random.default_rng(1)
    increments = {"temperature": random.normal(size=(18, 91)), "skin_temperature": random.normal(size=18)}
    weights = random.normal(size=(18, 5))
    change = MHS.tangent_linear(RTM, increments).change
    expected = np.einsum("pcl,pl->pc", JACOBIANS.jacobian_temperature, increments["temperature"])
    assert change == pytest.approx(
        expected + JACOBIANS.jacobian_skin_temperature * increments["skin_temperature"][:, None], abs=1e-12
    )
    gradients = MHS.adjoint(RTM, weights)
    assert sum((gradients[f"gradient_{name}"] * values).sum() for name, values in increments.items()) == pytest.approx(
        (change * weights).sum(), rel=1e-12
    )


def test_either_level_order_any_axes_and_shared_values():
    flipped = MHS.jacobian(RTM, "temperature", **{name: RTM[name][:, ::-1] for name in LEVELS})
    assert np.array_equal(flipped.jacobian_temperature[..., ::-1], JACOBIANS.jacobian_temperature)
    grid = MHS.forward({name: values.reshape(3, 6, *values.shape[1:]) for name, values in RTM.items()})
    assert np.array_equal(grid.brightness_temperature.reshape(18, 5), JACOBIANS.brightness_temperature)
    one = MHS.forward({name: values[3] for name, values in RTM.items()})
    assert np.array_equal(one.brightness_temperature, JACOBIANS.brightness_temperature[3])
    assert_bits_of(MHS.forward(RTM, emissivity=0.5), MHS.forward(RTM, emissivity=np.full((18, 5), 0.5)))


def test_a_dataset_with_its_units_and_channels():
    profiles = xr.Dataset(
        {
            name: (("spot", "channel" if name == "emissivity" else "z")[: values.ndim], values)
            for name, values in RTM.items()
        },
        {"channel": [1, 2, 3, 4, 5]},
    ).transpose("z", "channel", "spot")
    with pytest.raises(geokos.InputError, match="has no units; expected the attribute units, 'rad' or 'degrees'"):
        MHS.forward(profiles)
    for name in ("zenith_angle", "latitude"):
        profiles[name] = np.degrees(profiles[name]).assign_attrs(units="degrees")
    found = Instrument("mhs", channels=[5, 2]).jacobian(profiles, "temperature")
    assert set(found.jacobian_temperature.dims) == {"spot", "channel", "z"} and found.channel.values.tolist() == [5, 2]
    assert found.brightness_temperature.sel(channel=2).values == pytest.approx(
        JACOBIANS.brightness_temperature[:, 1], abs=1e-9
    )
    warmer = MHS.tangent_linear(profiles, {"skin_temperature": xr.DataArray(1.0, attrs={"units": "degC"})})
    assert warmer.change.values == pytest.approx(JACOBIANS.jacobian_skin_temperature, abs=1e-10)
    weights = xr.ones_like(found.brightness_temperature.sel(channel=2, drop=True))
    gradient = MHS.adjoint(profiles, weights, "temperature").gradient_temperature
    assert (
        gradient.dims == ("z", "spot")
        and pytest.approx(JACOBIANS.jacobian_temperature.sum(axis=1), abs=1e-10) == gradient.values.T
    )


def test_levels_are_found_without_any_array_of_the_surface():
    profiles = xr.Dataset({name: (("z", "spot"), RTM[name].T) for name in LEVELS})
    surface = {name: values.flat[0] for name, values in RTM.items() if name not in LEVELS}
    assert np.array_equal(
        MHS.forward(profiles, **surface).brightness_temperature, MHS.forward(RTM, **surface).brightness_temperature
    )


def test_coefficient_files(tmp_path):
    for path in (ROOT / "schemes/rtm/data/mhs.dat", save("mhs.h5", mhs_as_datasets())):
        assert_bits_of(Instrument(coefficients=path).forward(RTM), JACOBIANS)
    with pytest.raises(geokos.InputError, match="cannot be read as coefficients"):
        Instrument(coefficients=tmp_path / "absent.dat")


def test_refusals_and_failed_profiles():
    for message, attempt in {
        "did you mean 'atms'": lambda: Instrument("atmz"),
        "did you mean 'refraction'": lambda: Instrument("mhs", refaction=False),
        "positions holds 0": lambda: Instrument("mhs", channels=[0]),
        "unknown argument 'increment_pressure'": lambda: MHS.tangent_linear(RTM, {"pressure": 1}),
        "latitude is missing": lambda: MHS.forward(RTM, latitude=None),
        "skin_temperature has extents": lambda: MHS.forward(RTM, skin_temperature=np.full(17, 280.0)),
    }.items():
        with pytest.raises(geokos.InputError, match=message):
            attempt()
    with pytest.warns(geokos.ItemsFailedWarning, match="1 of 18 profiles failed; profile 0"):
        found = MHS.forward(RTM, pressure=np.vstack([RTM["pressure"][0, ::-1], RTM["pressure"][1:]]))
    assert np.array_equal(found.brightness_temperature[1:], JACOBIANS.brightness_temperature[1:])


def reference_case(name):
    """Its file, its inputs and its switches."""
    path = ROOT / f"tests/data/rtm/{name}.in.h5"
    stored = load(path)
    switches = {key.removeprefix("option_"): bool(value) for key, value in stored.items() if key.startswith("option_")}
    return path, {key: values for key, values in stored.items() if "option" not in key and key != "channel"}, switches


@pytest.mark.parametrize(
    "case, name", [("sea_atms", "atms_npp"), ("grey_hirs", "hirs4_n19"), ("crtm_amsua_odas", "amsua_n18")]
)
def test_crtms_coefficients_give_the_commands_bits(case, name):
    path, profiles, switches = reference_case(case)
    expected = command("rtm", path, f"rtm.instrument={name}", "output.fields=all")
    file = ROOT / f"schemes/rtm/data/crtm/{name}.TauCoeff.bin"
    for instrument in (Instrument(name, **switches), Instrument(coefficients=file, **switches)):
        assert_bits_of(instrument.jacobian(profiles, fields="transmittance"), expected)


def test_crtms_netcdf_files():
    from_file = Instrument(coefficients=shared("rtm/public/crtm/atms_npp.TauCoeff.nc")).forward(RTM, emissivity=0.9)
    built_in = Instrument("atms_npp").forward(RTM, emissivity=0.9)
    assert from_file.brightness_temperature == pytest.approx(built_in.brightness_temperature, abs=1e-9)


def test_a_retrieval_gives_the_commands_bits():
    path, profiles, switches = reference_case("retrieve_atms")
    expected = command("rtm", path, "rtm.instrument=atms_npp", "rtm.retrieve=true", "rtm.temperature_error=2")
    atms = Instrument("atms_npp", **switches)
    assert_bits_of(atms.retrieve(profiles, temperature_error=2), expected)
    levels = profiles["temperature"].shape[1]
    tight = atms.retrieve(profiles, background_covariance=1e-12 * np.eye(levels + 1))
    assert tight.analysis_temperature == pytest.approx(profiles["temperature"], abs=1e-6)


def test_a_dataset_of_era5_is_completed_as_the_command_completes_it():
    path = shared("transport/public/era5_tl31_19590102T00.nc")
    keys = ("instrument=atms_npp", "sea_surface=true", "cloud_liquid=true", "emissivity=0.95", "zenith_angle=0")
    expected = command("rtm", path, *(f"rtm.{key}" for key in keys), "output.fields=all")
    atms = Instrument("atms_npp", sea_surface=True, cloud_liquid=True)
    with pytest.warns(UserWarning, match="no surface_pressure|no land is seen"):
        found = atms.jacobian(xr.load_dataset(path), fields="transmittance", emissivity=0.95, zenith_angle=0)
    written = xr.load_dataset("out.nc")
    for name in ("brightness_temperature", "transmittance", "jacobian_temperature"):
        assert np.array_equal(found[name].transpose(*written[name].dims), expected[name]), name


def test_observations_go_by_a_datasets_channel_numbers():
    profiles = xr.Dataset({name: (("spot", "z"), RTM[name]) for name in LEVELS})
    profiles["observed_brightness_temperature"] = ("channel", [250.0, 230.0])
    surface = {name: values.flat[0] for name, values in RTM.items() if name not in LEVELS}
    for labelled in (profiles.assign, profiles.assign_coords):
        given = labelled(channel_number=("channel", [5, 3]))
        found = Instrument("mhs", channel_numbers=[3, 5]).forward(given, **surface)
        assert (found.departure + found.brightness_temperature).values[0] == pytest.approx([230, 250])
        with pytest.raises(geokos.InputError, match="no value for the channel numbered 4"):
            Instrument("mhs", channel_numbers=[3, 4]).forward(given, **surface)


def test_odas_under_a_low_top_agrees_with_the_same_air_on_thin_layers():
    airs = Instrument("airs281_aqua", reference_ozone=True)

    def column(thin_layers):
        interfaces = np.r_[np.geomspace(0.5, 150, thin_layers + 1), np.geomspace(150, 1e5, 41)[1:]]
        pressure = (interfaces[1:] + interfaces[:-1]) / 2
        height = np.log(1e5 / np.maximum(pressure, 150))
        air = {"temperature": 220 + 6 * (height - 3.3) ** 2, "specific_humidity": 3e-6 + 0.01 * np.exp(-4 * height)}
        surface = {"skin_temperature": 290, "emissivity": 0.98, "zenith_angle": 0.5}
        return airs.forward(air | surface, pressure=pressure, interface_pressure=interfaces, fields="transmittance")

    thick, thin = column(1), column(40)
    assert thick.brightness_temperature == pytest.approx(thin.brightness_temperature, abs=0.6)
    assert thick.transmittance == pytest.approx(np.delete(thin.transmittance, range(1, 40), axis=1), abs=0.03)
