"""A map of each field and residual, and sections through an inversion's model."""

import numpy as np
from maps import paint, panels
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from result_file import Array, Refusal, ResultFile

KILOMETRE = 1000
LABELS = ("easting (km)", "northing (km)", "upward (km)")


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    if item is not None:
        raise Refusal("gravity is drawn as maps of all stations; expected no --item")
    names = [name for name in file.names() if "upward" in file.attribute("coordinates", name)]
    if not names or file["upward"].size == 0:
        raise Refusal("it has no field at any station")
    found = [name for name in ("density", "susceptibility", "magnetization") if name in file]
    has_sections = bool(found) and ("z_edges" in file or "prisms" in file)
    all_axes = panels(figure, len(names) + 3 * has_sections, 4.1, 3.3)
    if "easting" in file:
        x, y, labels, aspect = file["easting"] / KILOMETRE, file["northing"] / KILOMETRE, LABELS[:2], 1.0
    else:
        x, y, labels = np.unwrap(file["longitude"], period=360), file["latitude"], ("longitude", "latitude")
        aspect = 1 / max(np.cos(np.radians(y.mean())), 0.1)
    for axes, name in zip(all_axes, names):
        paint(axes, x, y, file[name], file.attribute("units", name).replace("1e-9 s-2", "Eotvos"))
        axes.set(title=name, xlabel=labels[0], ylabel=labels[1])
        if np.ptp(x) > 0 and 0.1 < np.ptp(y) / np.ptp(x) < 10:
            axes.set_aspect(aspect)
    if has_sections:
        _draw_sections(all_axes[-3:], file, found[0])


def _draw_sections(all_axes: list[Axes], file: ResultFile, name: str) -> None:
    """All pass through the cell with the largest contrast. A magnetization is drawn by its size."""
    values = np.linalg.norm(file[name], axis=-1) if name == "magnetization" else file[name]
    peak = int(np.nan_to_num(np.abs(values)).argmax())
    if "prisms" in file:
        centre = file["prisms"][peak].reshape(3, 2).mean(axis=1)
    else:
        centre = np.array([file[axis][i] for axis, i in zip("xyz", np.unravel_index(peak, values.shape)[::-1])])
    for axes, across in zip(all_axes, (2, 1, 0)):
        first, second = (axis for axis in range(3) if axis != across)
        x, y, section = _section(file, values, across, centre[across])
        paint(
            axes,
            x / KILOMETRE,
            y / KILOMETRE,
            section,
            "SI" if name == "susceptibility" else file.attribute("units", name),
        )
        place = ("easting ", "northing ", "")[across]
        axes.set(title=f"{name} at {place}{centre[across]:.0f} m", xlabel=LABELS[first], ylabel=LABELS[second])
    all_axes[0].set_aspect("equal")


def _section(file: ResultFile, values: Array, across: int, place: float) -> tuple[Array, Array, Array]:
    """The edges along the two other axes, and the values between them."""
    others = [axis for axis in range(3) if axis != across]
    if "prisms" not in file:
        edges = [file[f"{axis}_edges"] for axis in "xyz"]
        layer = int(np.searchsorted(edges[across], place)) - 1
        return edges[others[0]], edges[others[1]], np.moveaxis(values, 2 - across, 0)[layer]
    sides = file["prisms"].reshape(-1, 3, 2)
    is_cut = (sides[:, across, 0] <= place) & (place < sides[:, across, 1])
    x, y = (np.unique(sides[is_cut, axis]) for axis in others)
    section = np.full((len(y) - 1, len(x) - 1), np.nan)
    for (along_x, along_y), value in zip(sides[is_cut][:, others], values[is_cut]):
        section[slice(*np.searchsorted(y, along_y)), slice(*np.searchsorted(x, along_x))] = value
    return x, y, section
