"""Recovers a made-up flux from 30 stations. It writes a window file of a test flow, for a moment."""

import subprocess
import sys
import tempfile

import numpy as np

import geokos

folder = tempfile.TemporaryDirectory()
winds = f"{folder.name}/winds.gkw"
case = (
    f"input.case = 'deformational'\noutput.file = '{winds}'\ntransport = {{resolution = 6, days = 4, window_hours = 6}}"
)
subprocess.run([sys.executable, "-m", "geokos", "pack", "-"], input=case, text=True, check=True)

station, hours = (each.ravel() for each in np.meshgrid(np.arange(30), np.arange(6, 97, 6)))
stations = {
    "time": 3600.0 * hours,
    "latitude": np.degrees(np.arcsin((station + 0.5) / 15 - 1)),
    "longitude": 137.5 * station % 360,
}

operator = geokos.transport.Operator(winds, stations, flux_hours=48)
truth = np.broadcast_to(1e-8 * np.sin(np.radians(operator.latitude)) ** 2, operator.flux_shape)
observed = operator @ truth.ravel()
found = operator.invert(observed, uncertainty=1e-8, prior_uncertainty=1e-8, correlation_km=2000, correlation_days=10)

total = 48 * 3600 * np.sum(truth * operator.area)
print(f"the true total is {total:.3g} kg; found {found.region_change[0]:.3g} +- {found.region_uncertainty[0]:.1g}")
sys.exit(int(abs(found.region_change[0] - total) > 3 * found.region_uncertainty[0]))
