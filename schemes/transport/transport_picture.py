"""Maps of each tracer's column mean; or with observations their series, a footprint and an inversion's fluxes."""

from typing import Any

import numpy as np
from maps import colours
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation
from result_file import Array, Refusal, ResultFile

MOST_TRACERS = 4
DAY = 86_400


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    (_draw_observations if "observation_time" in file else _draw_tracers)(figure, file, item)


def _draw_tracers(figure: Figure, file: ResultFile, item: int | None) -> None:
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
            drawn = _map(axes, file, values, style)
            axes.set_title(f"{names[tracer]}, day {(times[time] - times[0]) / DAY:g}")
        fields = [field + suffix for field in ("column_mean", "mixing_ratio") for suffix in ("", f"_{names[tracer]}")]
        figure.colorbar(
            drawn, ax=row, label=file.attribute("units", file.first_of(fields) or "/"), shrink=0.8, pad=0.01
        )
    if len(tracers) < len(names) and item is None:
        figure.suptitle(f"The first {len(tracers)} of {len(names)} tracers; --item picks another")


def _draw_observations(figure: Figure, file: ResultFile, item: int | None) -> None:
    """`item` is an observation. The series is that of its place, or of all if no other was made there."""
    names = file.attribute("tracer_names").split(",")
    name = file.attribute("observed_tracer") or names[0]
    variable = file.first_of(["sampled", f"sampled_{name}"]) or "sampled"
    sampled = file.read(variable, {"tracer": names.index(name)})
    if item is not None and not 0 <= item < sampled.size:
        raise Refusal(f"it has {sampled.size} observations; expected --item from 0 to {sampled.size - 1}")
    in_run = np.isfinite(sampled)
    if not in_run.any() or (item is not None and not in_run[item]):
        raise Refusal(f"{'every observation' if item is None else f'observation {item}'} lies outside the run")
    days = (file["observation_time"] - file["time"][0]) / DAY
    chosen = int(np.argmax(np.where(in_run, days, -1))) if item is None else item
    longitude, latitude = file["observation_longitude"], file["observation_latitude"]
    is_there = in_run & (
        np.hypot((longitude - longitude[chosen] + 180) % 360 - 180, latitude - latitude[chosen]) < 1e-3
    )
    is_station = is_there.sum() > 1
    shown = np.flatnonzero(is_there if is_station else in_run)
    shown = shown[np.argsort(days[shown])]

    maps = [field for field in ("footprint", "flux_change") if field in file]
    has_regions = "region_total" in file
    figure.set_size_inches(8, 2.8 + 3.5 * len(maps) + 2.2 * has_regions)
    panels = iter(
        figure.subplots(
            1 + len(maps) + has_regions, squeeze=False, height_ratios=[2.8, *[3.5] * len(maps), *[2.2] * has_regions]
        )[:, 0]
    )
    series = next(panels)
    if "observed" in file and np.isfinite(file["observed"][shown]).any():
        errors = np.nan_to_num(file["observed_uncertainty"][shown])
        series.errorbar(days[shown], file["observed"][shown], errors, fmt="k.", linewidth=0.6, label="observed")
    line = ".-" if is_station else "."
    if "prior_sampled" in file:
        series.plot(days[shown], file["prior_sampled"][shown], line, color="0.6", label="prior")
    series.plot(days[shown], sampled[shown], line, label="posterior" if has_regions else "model")
    where = f"at {latitude[chosen]:.1f}° north, {longitude[chosen]:.1f}° east" if is_station else "at all observations"
    series.set(title=f"{name} {where}", xlabel="day of the run", ylabel=file.attribute("units", variable))
    series.legend()

    lengths = np.diff(np.r_[file["period"], file["time"][-1]]) if maps else None
    for field, axes in zip(maps, panels):
        periods = file.read(field, {"observation": chosen})
        is_footprint = field == "footprint"
        values = periods.sum(axis=0) if is_footprint else np.average(periods, axis=0, weights=lengths)
        drawn = _map(axes, file, values, colours(values, "magma_r"))
        west = axes.get_xlim()[0]
        marked = [chosen] if is_footprint else in_run
        axes.plot(
            west + (longitude[marked] - west) % 360,
            latitude[marked],
            "c+" if is_footprint else "k.",
            markersize=8 if is_footprint else 2,
        )
        axes.set_title(
            f"footprint of observation {chosen}, over all periods" if is_footprint else "mean change of flux"
        )
        figure.colorbar(drawn, ax=axes, label=file.attribute("units", field), shrink=0.8)
    if has_regions:
        _draw_totals(next(panels), file)


def _draw_totals(axes: Axes, file: ResultFile) -> None:
    labels = file["region"]
    for prefix, shift, colour in (("prior_", -0.1, "0.6"), ("", 0.1, "C0")):
        totals, errors = file[f"{prefix}region_total"], file[f"{prefix}region_uncertainty"]
        axes.errorbar(labels + shift, totals, errors, fmt="o", color=colour, label=prefix[:-1] or "posterior")
    axes.set_xticks(labels, ["globe", *(f"{label:g}" for label in labels[1:])])
    axes.set(title="emissions during the run", xlabel="region", ylabel="kg")
    axes.legend()


def _map(axes: Axes, file: ResultFile, values: Array, style: dict[str, Any]) -> Any:
    axes.set_aspect("equal")
    if values.ndim == 2:
        return axes.pcolormesh(file["longitude"], file["latitude"], values, rasterized=True, **style)
    longitude, latitude, flat = _around_the_globe(file, values)
    drawn = axes.tripcolor(Triangulation(longitude, latitude), flat, shading="gouraud", rasterized=True, **style)
    axes.set(xlim=(0, 360), ylim=(-90, 90))
    return drawn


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
    at_poles = [flat[np.abs(latitude - end) < 1e-6].mean() for end in (latitude.min(), latitude.max())]
    longitude, latitude = np.r_[longitude, [1, 180, 359] * 2], np.r_[latitude, np.repeat([-90, 90], 3)]
    flat = np.r_[flat, np.repeat(at_poles, 3)]
    is_near = np.abs(longitude - 180) > 135
    beyond = longitude[is_near] - 360 * np.sign(longitude[is_near] - 180)
    return np.r_[longitude, beyond], np.r_[latitude, latitude[is_near]], np.r_[flat, flat[is_near]]
