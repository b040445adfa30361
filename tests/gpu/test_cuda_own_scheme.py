"""A scheme of one's own on CUDA: the project is built once for the host, and once against the CUDA build."""

import json
from pathlib import Path

from atmospheres import as_cam, clean
from helpers import ROOT, assert_same_bits, settings, start

import geokos


def test_it_has_the_cpus_bits_from_the_command_and_from_python():
    for build, folder in {"release": "build", "cuda": "build/cuda"}.items():
        prefix = Path(build).resolve()
        start("cmake", "--install", ROOT / "build" / build, "--prefix", prefix)
        start("cmake", "-S", ROOT / "examples/own_scheme", "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
        start("cmake", "--build", folder)

    data = clean()
    cam = as_cam(data).assign(U=data.eastward_wind, V=data.northward_wind).transpose("time", "lev", "ilev", ...)
    cam.to_netcdf("in.nc")
    words = settings("input.file=in.nc", "output.fields=all", "architecture.batch=37", scheme="held_suarez")
    report = json.loads(start("build/my_physics", "check", *words, "--backends", "serial,cuda", "--json").stdout)
    assert report["passed"] and report["runs"][-1].startswith("cuda") and len(set(report["digests"])) == 1

    forcing = geokos.load("build/libmy_physics.so").held_suarez
    on_gpu, on_host = (forcing(cam, fields="all", backend=backend) for backend in ("cuda", "serial"))
    assert on_host.temperature_tendency.any()
    assert_same_bits(dict(on_gpu), dict(on_host))
