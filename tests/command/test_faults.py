"""A failing machine, a careless path or an absurd size never costs a user a file."""

import ctypes
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from helpers import COMMAND, DATA, ROOT, assert_same_bits, geokos, geokos_json, load, settings

ZM = ("input.case=global", "input.latitudes=20", "input.longitudes=20")
GRAVITY = ROOT / "configs/gravity_regression.toml"

# Everything that writes a file, with `kept` as that file.
WRITERS = {
    "zm": lambda: ["run", *settings(*ZM, "output.file=kept")],
    "rtm": lambda: ["run", ROOT / "configs/rtm_regression.toml", "--set", "output.file=kept"],
    "tdma": lambda: ["run", ROOT / "configs/tdma_regression.toml", "--set", "output.file=kept"],
    "transport": lambda: ["run", ROOT / "configs/transport_regression.toml", "--set", "output.file=kept"],
    "gravity": lambda: ["run", GRAVITY, "--set", "output.file=kept"],
    "table": lambda: ["run", GRAVITY, "--set", "output={table='kept'}"],
    "pack": lambda: ["pack", ROOT / "configs/pack/winds.toml", "--set", "output.file=kept"],
    "train": lambda: [
        "train",
        ROOT / "configs/train/passbands.toml",
        "--set",
        "output.file=kept",
        "--set",
        "train.profiles=60",
    ],
}


@pytest.fixture
def kept():
    Path("kept").write_text("old")
    return Path("kept")


def fault(name, after=None):
    preloaded = {"LD_PRELOAD": str(COMMAND.parent / "faults.so"), "GEOKOS_FAULT": name}
    return preloaded | ({} if after is None else {"GEOKOS_FAULT_BYTES": str(after)})


def unfinished():
    return list(Path().glob(".geokos-*"))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_or_a_kill_leaves_the_old_file(writer, kept):
    arguments = WRITERS[writer]()
    assert (
        "kept: writing failed (is the disk full?)" in geokos(*arguments, code=4, environment=fault("full", 5000)).stderr
    )
    assert kept.read_text() == "old" and not unfinished()
    geokos(*arguments, code=-signal.SIGKILL, environment=fault("kill", 5000))
    assert kept.read_text() == "old"


def test_a_disk_that_fills_with_the_last_bytes_is_noticed(kept):
    geokos("run", *settings(*ZM, "output.file=whole"))
    for short_by in (1, 3000, 300_000):
        geokos(*WRITERS["zm"](), code=4, environment=fault("full", Path("whole").stat().st_size - short_by))
        assert kept.read_text() == "old" and not unfinished()


def stalled(arguments):
    """A run that hangs with its result half written."""
    process = subprocess.Popen([COMMAND, *arguments], env=os.environ | fault("stall", 5000), stderr=subprocess.PIPE)
    for _ in range(6000):
        if process.poll() is not None or any(path.stat().st_size > 0 for path in unfinished()):
            break
        time.sleep(0.01)
    time.sleep(0.3)
    return process


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_a_living_one_writes(kept):
    with stalled(WRITERS["zm"]()) as process:
        geokos("run", *settings(*ZM, "output.file=other"))
        living = unfinished()
        process.kill()
    assert len(living) == 1 and unfinished() == living
    geokos("run", *settings(*ZM, "output.file=other"))
    assert not unfinished() and kept.read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGXCPU, signal.SIGUSR1])
def test_an_interrupt_ends_even_a_step_that_never_would(kept, number):
    with stalled(WRITERS["zm"]()) as process:
        process.send_signal(number)
        assert process.wait(timeout=60) == 130
    assert kept.read_text() == "old" and not unfinished()


@pytest.mark.parametrize("writer", ["zm", "table", "pack", "train"])
def test_a_summary_that_cannot_be_printed_leaves_the_old_file(writer, kept):
    with open("/dev/full", "w") as full:
        assert subprocess.run([COMMAND, *WRITERS[writer]()], stdout=full).returncode == 4
    assert kept.read_text() == "old" and not unfinished()


def test_a_reader_that_has_gone_costs_no_result(kept):
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([COMMAND, *WRITERS["zm"]()], stdout=writing).returncode == 0 and "cape" in load(kept)


def test_another_machines_unfinished_file_is_named_and_kept():
    Path(".geokos-0-1.partial").write_text("theirs")
    assert ".geokos-0-1.partial is another machine's" in geokos(*WRITERS["zm"]()).stderr and unfinished()


@pytest.mark.parametrize("key", ["output.checkpoint=kept/", "output.restart=./kept"])
def test_two_outputs_cannot_have_one_path(key):
    assert "which is also output." in geokos(*WRITERS["transport"](), "--set", key, code=2).stderr


def test_a_mount_point_is_refused_before_the_work(kept):
    alone = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind kept kept && exec "$@"', "sh"]
    if subprocess.run([*alone, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount")
    result = subprocess.run([*alone, COMMAND, *WRITERS["zm"]()], capture_output=True, text=True)
    assert result.returncode == 2 and "mount point" in result.stderr


@pytest.mark.parametrize("kind", ["link", "virtual", "link to a link"])
def test_a_file_that_an_input_links_to_cannot_be_the_output(kind):
    Path("parts.h5").write_bytes(SOURCES["tdma"].read_bytes())
    with h5py.File("parts.h5") as parts, h5py.File("middle.h5", "w") as middle, h5py.File("in.h5", "w") as file:
        for name, data in parts.items():
            middle[name] = h5py.ExternalLink("parts.h5", name)
            if kind == "virtual":
                layout = h5py.VirtualLayout(data.shape, data.dtype)
                layout[:] = h5py.VirtualSource(data)
                file.create_virtual_dataset(name, layout)
            else:
                file[name] = h5py.ExternalLink("parts.h5" if kind == "link" else "middle.h5", name)
    said = geokos("run", *settings("input.file=in.h5", "output.file=parts.h5", scheme="tdma"), code=2).stderr
    assert "in.h5 links to it" in said and Path("parts.h5").read_bytes() == SOURCES["tdma"].read_bytes()


def as_any_user():
    """Gives up root's right to ignore permissions."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("locked", [".", "kept"])
def test_a_read_only_folder_or_file_is_refused(writer, locked, kept):
    arguments = WRITERS[writer]()
    Path(locked).chmod(0o555)
    if subprocess.run(["test", "-w", locked], preexec_fn=as_any_user).returncode == 0:
        pytest.skip("this user can write anywhere")
    assert "kept: cannot be written: Permission denied" in geokos(*arguments, code=2, preexec_fn=as_any_user).stderr
    assert kept.read_text() == "old"


def test_a_replaced_file_stays_private_and_a_link_stays_a_link(kept):
    kept.chmod(0o600)
    Path("link").symlink_to("kept")
    geokos("run", *settings(*ZM, "output.file=link"))
    assert Path("link").is_symlink() and kept.stat().st_mode & 0o777 == 0o600 and "cape" in load(kept)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_file_system_needs_no_locks(ranks):
    source = f"input.file={DATA / 'edge51.in.h5'}"
    geokos("run", *settings(source, "output.file=locked.nc"))
    geokos("run", *settings(source, "output.file=out.nc"), environment=fault("no_locks"), ranks=ranks)
    assert_same_bits(load("out.nc"), load("locked.nc"))
    forced = fault("no_locks") | {"HDF5_USE_FILE_LOCKING": "TRUE"}
    assert "cannot read" in geokos("run", *settings(source), environment=forced, code=2).stderr


SOURCES = {
    "zm": DATA / "edge51.in.h5",
    "rtm": ROOT / "tests/data/rtm/lbl_mhs.in.h5",
    "tdma": ROOT / "tests/data/tdma/n2.in.h5",
    "gravity": ROOT / "tests/data/gravity/utm.in.h5",
}


@pytest.mark.parametrize("scheme", SOURCES)
@pytest.mark.parametrize("output", ["in.h5", "folder/../in.h5", "soft", "hard", "the configuration"])
def test_no_path_to_an_input_can_be_the_output(scheme, output):
    Path("in.h5").write_bytes(SOURCES[scheme].read_bytes())
    Path("folder").mkdir()
    os.symlink("in.h5", "soft")
    os.link("in.h5", "hard")
    output = f"{scheme}.toml" if " " in output else output
    assert (
        "also an input"
        in geokos("run", *settings("input.file=in.h5", f"output.file={output}", scheme=scheme), code=2).stderr
    )
    assert Path("in.h5").read_bytes() == SOURCES[scheme].read_bytes()


def under_a_cap(*arguments, code):
    cap = 1_500_000_000
    return geokos(*arguments, code=code, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap))).stderr


def test_threads_that_cannot_start_are_no_difference(monkeypatch):
    monkeypatch.setenv("OMP_STACKSIZE", "16M")
    assert "for want of memory or threads" in under_a_cap("check", *settings(*ZM), "--threads", 256, code=4)


def with_items(scheme, count):
    """The scheme's input with a header that claims this many items, and no values."""
    with h5py.File(SOURCES[scheme]) as source, h5py.File("in.h5", "w") as file:
        file.attrs.update({name: value for name, value in source.attrs.items() if name != "column_names"})
        items = len(source[{"tdma": "rhs", "gravity": "stations"}.get(scheme, "temperature")])
        for name, data in source.items():
            if data.shape[:1] == (items,):
                file.create_dataset(name, (count, *data.shape[1:]), "f8", chunks=count > 0 or None).attrs.update(
                    data.attrs
                )
            elif not name.startswith("tracer"):
                source.copy(name, file)
    return settings("input.file=in.h5", scheme=scheme)


@pytest.mark.parametrize("scheme", SOURCES)
def test_a_header_that_claims_too_much_is_refused_with_the_size(scheme):
    message = under_a_cap("run", *with_items(scheme, 10**11), code=4 if scheme == "gravity" else 2)
    assert "in.h5: " in message and "needs" in message and " TB" in message


@pytest.mark.parametrize("scheme", SOURCES)
def test_no_items_is_a_valid_job(scheme):
    assert geokos_json("run", *with_items(scheme, 0), "--set", "output.file=out.nc")["items"] == 0
    assert 0 in load("out.nc")["g_z" if scheme == "gravity" else "status"].shape


@pytest.mark.parametrize(
    ("scheme", "keys", "message"),
    [
        ("zm", ("input.case=global", "input.latitudes=90000", "architecture.batch=9000000"), "architecture.batch"),
        (
            "zm",
            ("input.case=global", "input.latitudes=99999", "input.longitudes=99999", "output.file=o"),
            "its file system",
        ),
        ("tdma", ("input.case=diffusion", "input.rows=2000000000"), "a batch of 1 "),
        (
            "gravity",
            ("input.case=salt_dome", "input.grid={west=0, east=1e6, south=0, north=1e6, spacing=1, upward=9}"),
            "input.grid",
        ),
        ("transport", ("input.case=cosine_bell", "transport.resolution=4000"), "of memory"),
    ],
)
def test_a_job_too_large_for_the_machine_is_refused_with_the_size(scheme, keys, message):
    found = under_a_cap("run", *settings(*keys, scheme=scheme), code=4)
    assert message in found and "needs" in found


def test_a_mesh_that_claims_too_many_cells_is_refused():
    Path("m.msh").write_text("3000000 3000000 1000\n0 0 0\n3000000*1\n3000000*1\n1000*1\n")
    Path("m.den").write_text("1\n")
    Path("s.csv").write_text("0 0 1\n")
    keys = settings("input={mesh='m.msh', model='m.den', stations='s.csv'}", scheme="gravity")
    assert "m.msh: the model has 9000000000000000 cells; expected at most" in under_a_cap("run", *keys, code=2)


def test_a_long_coordinate_is_copied_whole():
    cells = np.arange(2_500_000)
    given = {
        "lower": ("row", [0]),
        "diagonal": ("row", [1]),
        "upper": ("row", [0]),
        "rhs": (("cell", "row"), cells[:, None]),
    }
    xr.Dataset(given, {"cell": cells}).to_netcdf("in.nc")
    geokos("run", *settings("input.file=in.nc", "output.file=out.nc", "output.fields=status", scheme="tdma"))
    assert np.array_equal(load("out.nc")["cell"], cells)
