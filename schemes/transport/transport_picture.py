"""Maps of each tracer's column mean at the first, middle and last times."""

import numpy as np
from maps import colours
from matplotlib.figure import Figure
from result_file import Array, Refusal, ResultFile

MOST_TRACERS = 4
DAY = 86_400


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    names = file.attribute("tracer_names").split(",")
    if item is not None and not 0 <= item < len(names):
        raise Refusal(f"it has {len(names)} tracers; expected --item from 0 to {len(names) - 1}")
    tracers = list(range(min(len(names), MOST_TRACERS))) if item is None else [item]
    times = file["time"]
    shown = sorted({0, len(times) // 2, len(times) - 1})
    figure.set_size_inches(3.9 * len(shown) + 1, 2.15 * len(tracers) + 0.4)
    rows = figure.subplots(len(tracers), len(shown), sharex=True, sharey=True, squeeze=False)
    for row, tracer in zip(rows, tracers):
        maps = np.array([_column_mean(file, time, tracer, names[tracer]) for time in shown])
        style = {"vmin": maps.min(), "vmax": maps.max()} | colours(maps)
        for axes, time, values in zip(row, shown, maps):
            if values.ndim == 2:
                drawn = axes.pcolormesh(file["longitude"], file["latitude"], values, rasterized=True, **style)
            else:
                drawn = axes.tripcolor(*_around_the_globe(file, values), shading="gouraud", rasterized=True, **style)
                axes.set(xlim=(0, 360), ylim=(-90, 90))
            axes.set(title=f"{names[tracer]}, day {(times[time] - times[0]) / DAY:g}", aspect="equal")
        figure.colorbar(drawn, ax=row, label="kg kg-1", shrink=0.8, pad=0.01)
    if len(tracers) < len(names) and item is None:
        figure.suptitle(f"The first {len(tracers)} of {len(names)} tracers; --item picks another")


def _column_mean(file: ResultFile, time: int, tracer: int, name: str) -> Array:
    place: dict[str, int | slice] = {"time": time, "tracer": tracer}
    suffix = f"_{name}" if f"tracer_mass_{name}" in file else ""  # output.layout = "by_tracer"
    mean, ratio = f"column_mean{suffix}", f"mixing_ratio{suffix}"
    if mean not in file and ratio in file:
        ratios = file.read(ratio, place)
        if len(ratios) == 1:
            return np.asarray(ratios[0])
        if "air_mass" in file:
            return np.asarray(np.average(ratios, axis=0, weights=file.read("air_mass", place)))
    return file.read(mean, place)


def _around_the_globe(file: ResultFile, values: Array) -> tuple[Array, Array, Array]:
    """The cube's centres, with those near the map's edges again beyond the other edge."""
    longitude, latitude, flat = file["longitude"].ravel(), file["latitude"].ravel(), values.ravel()
    is_near = np.abs(longitude - 180) > 135
    beyond = longitude[is_near] - 360 * np.sign(longitude[is_near] - 180)
    return np.r_[longitude, beyond], np.r_[latitude, latitude[is_near]], np.r_[flat, flat[is_near]]
