"""Finds a buried block from noisy gravity, with SciPy's solver and with geokos's own."""

import numpy as np
from scipy.sparse.linalg import lsqr

import geokos.gravity

easting, northing = np.meshgrid(np.linspace(-500, 500, 21), np.linspace(-500, 500, 21))
coordinates = (easting, northing, 10.0)
block = [-100, 100, -150, 150, -300, -100]  # west, east, south, north, bottom, top
g_z = geokos.gravity.prism_gravity(coordinates, block, 500, field="g_z")
observed = g_z + np.random.default_rng(0).normal(0, 0.005, g_z.shape)

edges = np.linspace(-500, 500, 21)
mesh = geokos.gravity.Mesh(edges, edges, np.linspace(-500, 0, 11))
operator = geokos.gravity.Operator(mesh, coordinates, "g_z")
least_norm = lsqr(operator, observed.ravel(), damp=1e-4, iter_lim=50)[0]

found = geokos.gravity.invert(mesh, coordinates, {"g_z": observed}, {"g_z": 0.005}, lower=0, upper=500, focusing=3)

true_mass = 500 * 200 * 300 * 200
for name, density in (("lsqr", least_norm), ("invert", found.density)):
    residual = np.std(operator @ density.ravel() - observed.ravel())
    mass = density.sum() * 50**3 / true_mass
    print(f"{name}: fits to {residual:.4f} mGal, with {mass:.0%} of the mass and up to {density.max():.0f} kg/m3")
    assert residual < 0.006
assert abs(found.density.sum() * 50**3 / true_mass - 1) < 0.1
