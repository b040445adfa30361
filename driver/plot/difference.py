"""Where two result files differ: a panel for each of the fields that differ most."""

import numpy as np
from maps import paint, panels
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from result_file import Array, Refusal, ResultFile

MOST_PANELS = 6
MAP_AXES = ("lat", "lon", "northing", "easting")


def _difference(a: Array, b: Array) -> Array:
    """NaN on both sides is no difference. On one side it stays NaN."""
    with np.errstate(invalid="ignore"):
        return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, a - b)


def _furthest_from_zero(values: Array, axis: int) -> Array:
    places = np.abs(values).argmax(axis, keepdims=True)  # it takes NaN for the largest
    return np.take_along_axis(values, places, axis).squeeze(axis)


def _panel(axes: Axes, file: ResultFile, name: str, values: Array, dimensions: list[str]) -> None:
    """A map if the field has one, else its last two axes. Along the others, the largest difference is taken."""
    long = [dimension for dimension, size in zip(dimensions, values.shape) if size > 1]
    kept = [dimension for dimension in long if dimension.startswith(MAP_AXES)]
    kept = kept if len(kept) == 2 else long[-2:]
    count = f"{np.count_nonzero(values):,} of {values.size:,} values differ"
    for axis in reversed(range(values.ndim)):
        if dimensions[axis] not in kept:
            values = _furthest_from_zero(values, axis)
    places = [file.coordinate(dimension, size) for dimension, size in zip(kept, values.shape)]
    if values.ndim == 2:
        paint(axes, places[1], places[0], values, file.label(name), largest=np.nanmax(np.abs(values), initial=0) or 1)
        axes.set(xlabel=kept[1], ylabel=kept[0])
    else:
        axes.plot(*places, values, ".")
        axes.set(xlabel="".join(kept), ylabel=file.label(name))
    axes.set_title(f"{name}: {count}")


def draw(figure: Figure, file: ResultFile, other: ResultFile, item: int | None) -> None:
    place = {} if item is None else file.place_of(item, "items")
    names = [name for name in file.names() if name in other and file.sizes(name) == other.sizes(name)]
    if not names:
        raise Refusal("the other file has no field of the same name and shape; expected results of like jobs")
    shares = {}
    for name in names:
        theirs = other.read(name, place)
        if (difference := np.abs(_difference(file.read(name, place), theirs))).any():
            scale = np.nanmax(np.abs(theirs), initial=0) or 1
            shares[name] = np.nan_to_num(difference.max() / scale, nan=np.inf)
    worst = sorted(shares, key=lambda name: -shares[name])[:MOST_PANELS]
    for axes, name in zip(panels(figure, len(worst), 5, 3.6) if worst else [], worst):
        dimensions = [dimension for dimension in file.sizes(name) if dimension not in place]
        _panel(axes, file, name, _difference(file.read(name, place), other.read(name, place)), dimensions)
    unlike = len({*file.names(), *other.names()}) - len(names)
    title = f"{file.name} less {other.name}{'' if item is None else f', item {item}'}: "
    figure.suptitle(
        title
        + f"{len(shares)} of {len(names)} fields differ in their values"
        + f", and {unlike} do not match" * bool(unlike)
    )
