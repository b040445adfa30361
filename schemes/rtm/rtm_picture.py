"""The spectrum of one profile among the others, and its weighting functions."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from result_file import Array, Refusal, ResultFile

MOST_CURVES = 24
MOST_VALUES = 2_000_000  # that are read for the spread over the profiles


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    item = file.first_sound() if item is None else item
    place = file.place_of(item, "profiles")
    if file.read("status", place) != 0:
        raise Refusal(f"profile {item} failed, so it has no results; expected another --item")
    spectrum = file.first_of(("brightness_temperature", "radiance", "surface_transmittance"))
    by_level = [name for name in ("transmittance", "jacobian_temperature") if name in file and "pressure" in file]
    widths = [1.5] * bool(spectrum) + [1] * len(by_level)
    if not widths:
        raise Refusal("it holds nothing to draw; expected brightness_temperature or transmittance among output.fields")
    figure.set_size_inches(max(3.3 * sum(widths) + 0.6, 7), 4.6)
    panels = list(figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0])
    count = file["channel"].size
    shown = np.unique(np.linspace(0, count - 1, min(count, MOST_CURVES)).round().astype(int))
    colours = colormaps["turbo"](np.linspace(0.03, 0.97, shown.size))
    if spectrum:
        _draw_spectrum(panels.pop(0), file, spectrum, place, colours)
    for axes, name in zip(panels, by_level):
        pressure = file.read("pressure", place) / 100
        top = 100.0
        for channel, colour in zip(shown, colours):
            values = file.read(name, {**place, "channel": int(channel)})
            label = f"{file['channel_number'][channel]:.0f}"
            top = min(top, _draw_weights(axes, name, values, pressure, colour, label))
        axes.set(yscale="log", ylim=(pressure.max(), max(pressure.min(), top, 0.1)), ylabel="hPa")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    if by_level:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", title="channel", fontsize=7)
    advice = "" if by_level else "\nFor weighting functions, add 'transmittance' to output.fields"
    figure.suptitle(f"{file.attribute('coefficients')}, profile {item}{advice}")


def _draw_spectrum(axes: Axes, file: ResultFile, name: str, place: dict[str, int | slice], colours: Array) -> None:
    sizes = file.sizes(name)
    is_sounder = sizes["channel"] <= MOST_CURVES
    x = file["channel_number"] if is_sounder else file["wavenumber"] / 100
    order = np.argsort(x)
    step = math.ceil(math.prod(sizes.values()) / MOST_VALUES)
    others = file.read(name, {next(iter(place)): slice(None, None, step)} if place else {}).reshape(-1, x.size)
    others = others[np.isfinite(others).all(axis=1)]
    if len(others) > 1:
        low, high = np.percentile(others, [5, 95], axis=0)
        axes.fill_between(x[order], low[order], high[order], color="0.88", label="5 to 95% of the profiles")
        axes.legend()
    values = file.read(name, place)
    axes.plot(x[order], values[order], color="0.3", linewidth=0.8)
    if is_sounder:
        axes.scatter(x, values, c=colours, zorder=3)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="channel" if is_sounder else "wavenumber (cm-1)", ylabel=file.label(name).replace("_", " "))


def _draw_weights(axes: Axes, name: str, values: Array, pressure: Array, colour: Array, label: str) -> float:
    """Both are per unit of ln p, so that the spacing of the levels does not show. Returns how high they matter."""
    logarithm = np.log(pressure)
    if name == "transmittance":
        weights, places = -np.diff(values) / np.diff(logarithm), np.sqrt(pressure[1:] * pressure[:-1])
        weights /= weights.max(initial=1e-30)
        axes.set_xlabel("weighting function -dτ/d ln p, over its peak")
    else:
        weights, places = (values / np.abs(np.gradient(logarithm)))[1:-1], pressure[1:-1]
        axes.set_xlabel("temperature Jacobian (K/K per ln p)")
    axes.plot(weights, places, color=tuple(colour), linewidth=1.1, label=label)
    return float(places[np.abs(weights) > 0.01 * np.abs(weights).max(initial=0)].min(initial=np.inf))
