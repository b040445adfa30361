"""A map of each field and residual, and two sections through an inversion's density."""

import numpy as np
from maps import paint, panels
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from result_file import Refusal, ResultFile

KILOMETRE = 1000


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    if item is not None:
        raise Refusal("gravity is drawn as maps of all stations; expected no --item")
    names = [name for name in file.names() if "upward" in file.attribute("coordinates", name)]
    if not names or file["upward"].size == 0:
        raise Refusal("it has no field at any station")
    has_mesh = "density" in file and "z_edges" in file
    all_axes = panels(figure, len(names) + 2 * has_mesh, 4.1, 3.3)
    x, y = file["easting"] / KILOMETRE, file["northing"] / KILOMETRE
    for axes, name in zip(all_axes, names):
        paint(axes, x, y, file[name], file.attribute("units", name).replace("1e-9 s-2", "Eotvos"))
        axes.set(title=name, xlabel="easting (km)", ylabel="northing (km)")
        if np.ptp(x) > 0 and 0.1 < np.ptp(y) / np.ptp(x) < 10:
            axes.set_aspect("equal")
    if has_mesh:
        _draw_density(all_axes[-2], all_axes[-1], file)


def _draw_density(plan: Axes, section: Axes, file: ResultFile) -> None:
    """Both pass through the cell with the largest contrast."""
    density = file["density"]
    layer, row, _ = np.unravel_index(np.nan_to_num(np.abs(density)).argmax(), density.shape)
    x, y, z = (file[f"{axis}_edges"] / KILOMETRE for axis in "xyz")
    paint(plan, x, y, density[layer], "kg m-3")
    plan.set(
        title=f"density at {file['z'][layer]:.0f} m", xlabel="easting (km)", ylabel="northing (km)", aspect="equal"
    )
    paint(section, x, z, density[:, row], "kg m-3")
    section.set(title=f"density at northing {file['y'][row]:.0f} m", xlabel="easting (km)", ylabel="upward (km)")
