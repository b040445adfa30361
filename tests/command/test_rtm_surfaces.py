"""The sea and cloud, from a model's output; and departures and retrievals, from observations."""

from pathlib import Path

import numpy as np
import xarray as xr
from helpers import ROOT, geokos, load, save, shared
from radiances import refusal, run_rtm

ERA5 = "transport/public/era5_tl31_19590102T00.nc"
SEA = ("rtm.sea_surface=true", "rtm.emissivity=0.95", "rtm.zenith_angle=30")
MHS_AIR = ROOT / "tests/data/rtm/lbl_mhs.in.h5"
AIR = ("pressure", "temperature", "specific_humidity", "surface_pressure", "surface_altitude", "skin_temperature")
OBSERVED = ROOT / "tests/data/rtm/retrieve_atms.in.h5"


def over_era5(*keys):
    run_rtm(f"input.file={shared(ERA5)}", *SEA, *keys)
    return xr.load_dataset("out.nc")


def test_era5_goes_to_atms_over_land_and_sea():
    era5 = xr.load_dataset(shared(ERA5))
    assert "no land is seen" in str(run_rtm(f"input.file={shared(ERA5)}", *SEA, "rtm.instrument=atms_npp")[1])
    is_land = (era5.longitude < 40) & (abs(era5.latitude) < 30)
    is_open_sea = ~is_land & (era5.sea_ice_cover == 0)
    is_land.astype(float).to_dataset(name="lsm").to_netcdf("land.nc")
    both = f"input.file=['{shared(ERA5)}', 'land.nc']"
    clear = over_era5(both, "rtm.instrument=atms_npp", "output.fields=brightness_temperature,surface_emissivity")
    assert not clear.status.any()
    emissivity = clear.surface_emissivity.sel(channel=1)
    assert emissivity.where(is_land).min() == emissivity.where(is_land).max() == 0.95
    assert emissivity.where(is_open_sea).min() > 0.4 and emissivity.where(is_open_sea).max() < 0.6
    own = over_era5(both, "rtm.instrument=atms", "input.constants.latitude=45").brightness_temperature
    assert abs(own - clear.brightness_temperature).sel(channel=[1, 2, 6, 7, 8]).mean() < 1

    cloudy = over_era5(both, "rtm.instrument=atms_npp", "rtm.cloud_liquid=true").brightness_temperature
    warming = (cloudy - clear.brightness_temperature).sel(channel=2).where(is_open_sea)
    assert xr.corr(warming, era5.specific_cloud_liquid_water_content.sum("level")) > 0.9

    era5.assign(sea_surface_temperature=era5.sea_surface_temperature.where(~is_land)).to_netcdf("gaps.nc")
    by_gaps = over_era5("input.file=gaps.nc", "rtm.instrument=atms_npp")
    assert by_gaps.brightness_temperature.equals(clear.brightness_temperature)


def test_era5_goes_to_airs_whose_window_sees_the_sea():
    assert "rtm.reference_ozone" in refusal(f"input.file={shared(ERA5)}", *SEA, "rtm.instrument=airs281_aqua")
    found = over_era5("rtm.instrument=airs281_aqua", "rtm.reference_ozone=true")
    era5 = xr.load_dataset(shared(ERA5))
    window = found.brightness_temperature.isel(channel=abs(found.wavenumber - 2616e2).argmin("channel"))
    deficit = (era5.sea_surface_temperature - window).where(era5.sea_ice_cover == 0)
    assert deficit.min() > 0 and deficit.max() < 2


def test_the_sea_needs_a_wind_and_polarisations():
    keys = ("input.case=atmospheres", "input.profiles=3", "rtm.sea_surface=true")
    passband = ("train.centre_ghz=[36.5, 36.5]", "train.width_mhz=[100, 100]", "train.profiles=30")
    Path("train.toml").write_text('output.file = "own.dat"\n' + "\n".join(passband))
    geokos("train", "train.toml")
    assert "polarisation" in refusal(*keys, "rtm.coefficients=own.dat")
    geokos("train", "train.toml", "--set", "train.polarisation=v,h")
    found, _ = run_rtm(*keys, "rtm.coefficients=own.dat", "input.constants.zenith_angle=53", "output.fields=all")
    assert (found["surface_emissivity"] @ [1, -1] > 0.2).all()
    assert "u10" in refusal(f"input.file={MHS_AIR}", "rtm.sea_surface=true")


def test_a_retrieval_takes_its_errors_from_keys_or_a_matrix():
    keys = ("rtm.instrument=atms_npp", "rtm.retrieve=true")
    arrays = load(OBSERVED)
    arrays = {
        name: values[:1] if values.ndim and len(values) == len(arrays["temperature"]) else values
        for name, values in arrays.items()
    }
    units = {name: "rad" for name in arrays if name.endswith(("angle", "latitude"))}
    logarithms = np.log(arrays["pressure"]).ravel()
    covariance = np.diag(np.full(logarithms.size + 1, 9.0))
    covariance[:-1, :-1] = np.exp(-abs(logarithms - logarithms[:, None]) / 0.2)
    errors = ("temperature_error=1", "skin_temperature_error=3", "correlation_length=0.2", "humidity_top=1e6")
    by_keys, _ = run_rtm(f"input.file={save('a.h5', arrays, units)}", *keys, *(f"rtm.{key}" for key in errors))
    with_matrix = save("b.h5", arrays | {"background_covariance": covariance}, units)
    by_matrix, _ = run_rtm(f"input.file={with_matrix}", *keys)
    assert abs(by_keys["analysis_temperature"] - arrays["temperature"]).max() > 0.5
    np.testing.assert_allclose(by_matrix["analysis_temperature"], by_keys["analysis_temperature"], atol=1e-6)
    assert "observed_brightness_temperature" in refusal("input.case=atmospheres", *keys)


def test_observations_in_a_second_file_go_by_its_channels():
    case = xr.Dataset(
        {name: (("spot", "level")[: values.ndim], values) for name, values in load(MHS_AIR).items() if name in AIR}
    )
    case.to_netcdf("air.nc")
    observed = {"observed_brightness_temperature": (("spot", "channel"), np.tile([250.0, 230.0], (18, 1)))}
    xr.Dataset(observed, {"channel_number": ("channel", [5, 3])}).to_netcdf("seen.nc")
    keys = ("input.file=['air.nc', 'seen.nc']", "rtm.instrument=mhs_n19", "rtm.emissivity=0.9", "rtm.zenith_angle=0")
    found, _ = run_rtm(*keys, "rtm.channels=[3, 5]")
    np.testing.assert_allclose((found["departure"] + found["brightness_temperature"])[0], [230, 250])
    assert "no value for channel 4" in refusal(*keys, "rtm.channels=[3, 4]")
    keys += ("rtm.retrieve=true", "input.constants.observation_error=1", "output.fields=radiance")
    assert "analysis_temperature" in run_rtm(*keys)[0]
