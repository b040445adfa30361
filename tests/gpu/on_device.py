"""Checks that run with a real library's arrays on a card, and with imitations of them in the simulator."""

import numpy as np
from helpers import DATA, load

import geokos


def assert_convection_stays_on_the_gpu(upload, download):
    given = load(DATA / "edge51.in.h5")
    state = {name: np.asfortranarray(values) for name, values in given.items() if "tracer" not in name}
    settings = {"time_step": 1800, "level_order": "top_first", "top_active_level": 10}
    expected = geokos.zm.convect(state, backend="serial", **settings)
    out = {name: upload(np.zeros(expected[name].shape, order="F")) for name in ("convective_heating", "cape")}
    geokos.zm.convect({name: upload(values) for name, values in state.items()}, out=out, backend="cuda", **settings)
    for name, values in out.items():
        assert expected[name].any() and np.array_equal(download(values), expected[name])
