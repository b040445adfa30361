"""The pressure solve of a channel flow: Fourier transforms along the walls, and a tridiagonal solve between them."""

import numpy as np
from numpy.typing import NDArray

import geokos

nx, ny, nz = 64, 64, 128
dx, dy = 8 * np.pi / nx, 3 * np.pi / ny
faces = np.tanh(2 * np.linspace(-1, 1, nz + 1)) / np.tanh(2)

# Nothing flows through the walls, so each row sums to zero.
conductance = np.pad(1 / np.diff((faces[1:] + faces[:-1]) / 2), 1)
lower, upper = conductance[:-1] / np.diff(faces), conductance[1:] / np.diff(faces)
diagonal = -(lower + upper)


def laplacian(p: NDArray[np.float64]) -> NDArray[np.float64]:
    along_x = (np.roll(p, 1, 0) - 2 * p + np.roll(p, -1, 0)) / dx**2
    along_y = (np.roll(p, 1, 1) - 2 * p + np.roll(p, -1, 1)) / dy**2
    across: NDArray[np.float64] = lower * np.roll(p, 1, 2) + diagonal * p + upper * np.roll(p, -1, 2)
    return along_x + along_y + across


# Each Fourier mode has the same matrix, with a shift of its own. The mean has none, and is singular.
waves_x, waves_y = 2 / dx * np.sin(np.pi * np.fft.fftfreq(nx)), 2 / dy * np.sin(np.pi * np.fft.rfftfreq(ny))
shift = -np.add.outer(waves_x**2, waves_y**2)
factors = geokos.tdma.Factors(lower, diagonal, upper, (*shift.shape, nz), shift=shift, singular="pin")

divergence = laplacian(np.random.default_rng(0).normal(size=(nx, ny, nz)))
modes = np.fft.rfft2(divergence, axes=(0, 1))
pressure = np.fft.irfft2(factors.solve(modes, out=modes), (nx, ny), axes=(0, 1))

residual = np.abs(laplacian(pressure) - divergence).max() / np.abs(divergence).max()
print(f"the largest residual is {residual:.1e} of the largest divergence")
assert residual < 1e-14
