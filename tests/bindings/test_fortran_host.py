"""The CCPP schemes that take the place of CAM's, called by their standard names; the solver's forms; a 1D-Var."""

import re
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from ccpp_cap import LOCAL, PROCEDURES, SCHEMES, VAPOUR, VARIABLES, tables, write_cap
from helpers import DATA, ROOT, load, start
from raw_arrays import write

AIR = load(DATA / "variants/fine58.in.h5")
EXPECTED = DATA / "variants/fine58.cam7_tuned.expected.h5"
with h5py.File(EXPECTED) as file:
    TUNING = dict(file.attrs)
COLUMNS, LEVELS = AIR["temperature"].shape
GRAVITY, GAS = 9.80616, 6.02214e26 * 1.38065e-23
THICKNESS = np.diff(AIR["interface_pressure"])
HEATING = "tendency_of_dry_air_enthalpy_at_constant_pressure"


def host_state():
    """By the schemes' own names for their arguments. The tuning is that of the expected file."""
    with_vapour = {
        "constituents": np.dstack([AIR["specific_humidity"], *AIR["tracer_mixing_ratio"]]),
        "insoluble_fraction": np.dstack([np.ones_like(THICKNESS), *AIR["tracer_insoluble_fraction"]]),
    }
    values = (
        AIR
        | with_vapour
        | TUNING
        | {
            "ncol": COLUMNS,
            "nlev": LEVELS,
            "constituent_count": 4,
            "gravity": GRAVITY,
            "dry_air_gas_constant": GAS / 28.966,
            "vapour_gas_constant": GAS / 18.016,
            "dry_air_heat_capacity": 1004.64,
            "vapour_heat_capacity": 1810,
            "liquid_heat_capacity": 4188,
            "vaporisation_heat": 2.501e6,
            "fusion_heat": 3.337e5,
            "freezing_point": 273.15,
            "has_mixed_parcel": 1,
            "is_enabled": 1,
            "dilution": -TUNING["parcel_entrainment_rate"],
            "reference_pressure": np.r_[
                np.linspace(100, 3999, int(TUNING["top_active_level"]) + 1),
                np.linspace(4001, 1e5, LEVELS - int(TUNING["top_active_level"])),
            ],
            "thickness": THICKNESS,
            "dry_thickness": THICKNESS * (1 - AIR["specific_humidity"]),
        }
    )
    return {
        said["standard_name"]: np.asarray(values[argument], float)
        for table in PROCEDURES.values()
        for argument, said in table.items()
        if argument in values and said["intent"] == "in"
    }


def constituent(place, name, is_dry):
    truth = ".true." if is_dry else ".false."
    return f'{{ccpp_constituent_properties}}({place}) = ccpp_constituent_prop_ptr_t( &\n"{name}", .true., {truth})'


# CAM's schemes see the winds and the constituents that convection saw, and the air that it leaves.
STEPS = [
    constituent(1, VAPOUR, False),
    *(constituent(n + 2, "cloud", is_dry) for n, is_dry in enumerate(AIR["tracer_is_dry"])),
    "geokos_zm_conv_convtran_init",
    "geokos_zm_convr_run",
    f"{{air_temperature}} = {{air_temperature}} + 1800*{{{HEATING}}}/1004.64_dp",
    f"{{{VAPOUR}}} = {{{VAPOUR}}} + 1800*{{tendency_of_{VAPOUR}}}",
    "geokos_zm_conv_evap_run",
    "geokos_zm_conv_momtran_run",
    "geokos_zm_conv_convtran_run",
    "geokos_zm_convr_finalize",
]


@pytest.fixture(scope="module")
def programs(tmp_path_factory, prefix):
    folder = tmp_path_factory.mktemp("host")
    write_cap(folder / "cap.f90", COLUMNS, LEVELS, host_state(), STEPS)
    source = ROOT / "tests/bindings/fortran_host"
    start("cmake", "-S", source, "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCAP={folder}/cap.f90")
    start("cmake", "--build", folder)
    return folder


def test_the_suite_gives_cam7s_tendencies_and_moves_no_vapour_twice(programs):
    write({LOCAL[name]: np.atleast_1d(values) for name, values in host_state().items()})
    start(programs / "suite")
    cam = load(EXPECTED)
    packed = np.flatnonzero(cam["triggered"])

    def first(values, fill=0):
        return np.concatenate([values[packed], np.full((COLUMNS - len(packed), *values.shape[1:]), fill)])

    expected = {
        "convr_run.heating": cam["convective_heating"],
        "convr_run.moistening": cam["convective_moistening"],
        "convr_run.cape": cam["cape"],
        "convr_run.packed_columns": first(np.arange(COLUMNS) + 1),
        "convr_run.packed_top": first(cam["cloud_top_level"] + 1, LEVELS),
        "convr_run.packed_base": first(cam["launch_level"] + 1, 1),
        "convr_run.packed_updraft": first(cam["updraft_mass_flux"][:, :-1] * GRAVITY / 100),
        "conv_evap_run.heating": cam["evaporation_heating"],
        "conv_evap_run.precipitation": cam["surface_precipitation"] / 1000,
        "conv_evap_run.net_production": cam["precipitation_production"] - cam["evaporation_moistening"],
        "conv_momtran_run.eastward_wind_tendency": cam["eastward_wind_tendency"],
        "conv_momtran_run.heating": cam["dissipation_heating"],
        "conv_convtran_run.tendencies": np.dstack([np.zeros_like(THICKNESS), *cam["tracer_tendency"]]),
    }
    for name, values in expected.items():
        found = np.fromfile(f"geokos_zm_{name}.out").reshape(values.shape, order="F")
        scale = np.abs(values).max((0, 1) if values.ndim == 3 else None)
        assert values.any() and (np.abs(found - values) <= 1e-6 * scale).all(), name


def test_names_and_units_are_cams():
    lines = (ROOT / "tests/data/ccpp/standard_names.txt").read_text().splitlines()
    cams = dict(line.split(" = ") for line in lines)
    ours = {(said["standard_name"], said["units"]) for table in PROCEDURES.values() for said in table.values()}
    assert {(name, units) for name, units in ours if not name.endswith("_for_geokos_zm_plume")} == set(cams.items())
    assert len(ours) == len(VARIABLES)


def test_the_suite_file_makes_the_plume_before_it_is_read():
    written = set()
    suite = [scheme.text for scheme in ElementTree.parse(SCHEMES / "cam/suite_geokos_zm.xml").iter("scheme")]
    ours = [PROCEDURES[f"{name}_run"].values() for name in suite if name.startswith("geokos")]
    assert len(ours) == 4
    for arguments in ours:
        assert {"horizontal_loop_extent", "scheme_name"} <= {said["standard_name"] for said in arguments}
        plume = [said for said in arguments if "geokos" in said["standard_name"]]
        assert {said["standard_name"] for said in plume if said["intent"] == "in"} <= written
        written |= {said["standard_name"] for said in plume}


@pytest.mark.parametrize("path", sorted(SCHEMES.rglob("*.meta")), ids=lambda path: path.stem)
def test_ccpp_metadata_describes_the_fortran(path):
    source = re.sub(r"&\n\s*", "", path.with_suffix(".F90").read_text()).replace(", target", "")
    assert list(tables(path)) == re.findall(r"^  subroutine (\w+)", source, re.MULTILINE)
    for name, table in tables(path).items():
        arguments, body = re.search(rf"subroutine {name}\((.*?)\)\n(.*?)end subroutine", source, re.DOTALL).groups()
        assert arguments.split(", ") == list(table)
        for argument, said in table.items():
            kind = f"({said['kind']})" if "kind" in said else ""
            kind = f"type({said['type']})" if said["type"].endswith("_t") else said["type"] + kind
            axes = re.findall(r"\w+", said["dimensions"])
            shape = f"({','.join(':' * len(axes))})" if axes else ""
            assert f"{kind}, intent({said['intent']}) :: {argument}{shape}\n" in body, (name, argument)
            assert said["units"] and re.fullmatch(r"[a-z0-9_]+", said["standard_name"])
            assert "horizontal_dimension" not in axes


def test_fortran_solves_complex_pinned_and_wider_systems(programs):
    assert not start(programs / "solver_forms").stderr


def test_fortran_retrieves_over_the_sea(programs):
    assert not start(programs / "retrieval").stderr
