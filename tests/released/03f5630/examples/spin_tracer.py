"""The atmosphere turns once about the Earth's axis, and takes a blob of tracer with it."""

import numpy as np

import geokos

grid = geokos.transport.Grid("latlon", resolution=96)
air_mass = 1e4 * grid.area[None]
mixing_ratio = np.exp(-((grid.longitude - 180) ** 2 + grid.latitude**2) / 800)[None, None]
first = mixing_ratio.copy()

for _ in range(30):
    grid.advance(air_mass, mixing_ratio, x_transfer=air_mass * 192 / 30, y_transfer=0)

print(f"the blob is back to within {np.abs(mixing_ratio - first).max():.1e}")
assert np.allclose(mixing_ratio, first, atol=0.02) and np.isclose(
    (air_mass * (mixing_ratio - first)).sum(), 0, atol=1e-14 * air_mass.sum()
)
