"""Python and C derive what a model's file lacks as the command does, to the bit."""

import numpy as np
import pytest
import xarray as xr
from atmospheres import as_cam, as_era5, clean, run
from cases import assert_bits_of
from helpers import shared

import geokos
from geokos._calls import call

SOURCES = {
    "cam": lambda: as_cam(clean()),
    "era5": lambda: as_era5(clean(), np.nan),
    "written by cam": lambda: xr.load_dataset(shared("zm/public/files/caminput.nc"), decode_times=False),
    "levels without units": lambda: as_era5(clean(), np.nan).pipe(
        lambda era5: era5.assign_coords(pressure_level=era5.pressure_level.data)
    ),
}


def assert_has_bits_of(found, expected, least):
    names = found.data_vars.keys() & expected.data_vars.keys()
    assert len(names) >= least
    assert_bits_of({name: found[name].transpose(*expected[name].dims) for name in names}, expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", SOURCES)
def test_convection(source):
    expected, report = run("zm", data := SOURCES[source](), "zm.time_step=1800")
    found = geokos.zm.run(data, time_step=1800)
    assert expected.triggered.any() and "height" in found.geokos_derived and report["derived"]
    assert_has_bits_of(found, expected, 8)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", SOURCES)
def test_radiances_and_their_jacobians(source):
    keys = ("input.constants.emissivity=0.9", "input.constants.zenith_angle=0", "output.fields=all")
    expected, _ = run("rtm", data := SOURCES[source](), *keys)
    found = geokos.rtm.Instrument("atms").jacobian(data, emissivity=0.9, zenith_angle=0)
    assert np.isfinite(expected.jacobian_temperature).all()
    assert_has_bits_of(found, expected, 5)


def test_the_operation_gives_the_heights_of_an_isothermal_atmosphere():
    interfaces = np.tile(np.geomspace(1e4, 1e5, 201), (3, 1))
    temperature = np.array([[220.0], [260], [300]]).repeat(200, 1)
    given = {"temperature": temperature, "specific_humidity": 0 * temperature, "interface_pressure": interfaces}
    found = call("atmosphere_complete", given | {"fields": "interface_height"}, ("interface_height",), "serial")
    expected = 287.04 / 9.80616 * temperature[:, :1] * np.log(1e5 / interfaces)
    assert found.interface_height == pytest.approx(expected, rel=1e-4)
    del given["interface_pressure"]
    with pytest.raises(geokos.InputError, match="pressure"):
        call("atmosphere_complete", given | {"fields": "interface_height"}, ("interface_height",), "serial")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_keyword_reaches_the_derivations_or_is_refused():
    cam = as_cam(clean())
    lower = (0.9 * cam.PS).assign_attrs(units="Pa")
    expected = geokos.zm.run(cam.assign(PS=lower))
    assert (expected.cape != geokos.zm.run(cam).cape).any()
    for keyword in (lower, lower.variable):
        assert_bits_of(geokos.zm.run(cam, surface_pressure=keyword), expected)
    with pytest.raises(geokos.InputError, match="expected a DataArray or a number"):
        geokos.zm.run(cam, surface_pressure=lower.data)
    with pytest.raises(geokos.InputError, match="other coordinates along lat"):
        geokos.zm.run(cam, surface_pressure=lower.isel(lat=slice(None, None, -1)))
