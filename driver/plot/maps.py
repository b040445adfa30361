"""Colours and panels that the schemes' pictures share."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from result_file import Array


def colours(values: Array, sequential: str = "viridis") -> dict[str, Any]:
    """Values of both signs get white for zero."""
    finite = values[np.isfinite(values)]
    largest = np.abs(finite).max(initial=0)
    if min(finite.max(initial=0), -finite.min(initial=0)) > 0.02 * largest:
        return {"cmap": "RdBu_r", "vmin": -largest, "vmax": largest}
    return {"cmap": sequential}


def panels(figure: Figure, count: int, width: float, height: float) -> list[Axes]:
    columns = count if count < 4 else 2 if count == 4 else 3 if count < 10 else 4
    rows = math.ceil(count / columns)
    figure.set_size_inches(columns * width, rows * height)
    return [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def paint(
    axes: Axes, x: Array, y: Array, values: Array, label: str, sequential: str = "viridis", largest: float = 0
) -> None:
    """A grid if `values` is (y, x), else points. With `largest`, the colours reach that far to either side of 0."""
    style = colours(np.array([-largest, largest]) if largest else values, sequential)
    axes.set_facecolor("0.7")  # shows where there is no value
    drawn: Any
    if values.ndim == 2:
        drawn = axes.pcolormesh(x, y, values, rasterized=True, **style)
    else:
        size = float(np.clip(20_000 / max(values.size, 1), 1, 30))
        drawn = axes.scatter(x, y, c=values, s=size, linewidths=0, rasterized=True, **style)
    axes.figure.colorbar(drawn, ax=axes, label=label, shrink=0.85)
