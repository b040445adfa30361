"""The spectrum of one profile among the others, and its weighting functions; or its retrieval."""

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
    if "analysis_temperature" in file:
        _draw_retrieval(figure, file, place, item)
    else:
        _draw_radiances(figure, file, place, item)


def _draw_retrieval(figure: Figure, file: ResultFile, place: dict[str, int | slice], item: int) -> None:
    figure.set_size_inches(11, 4.6)
    departures, temperature, humidity = figure.subplots(1, 3, width_ratios=(1.5, 1, 1))
    humidity.sharey(temperature)
    x, label = _spectral_axis(file)
    departures.axhline(0, color="0.7", linewidth=0.8)
    departures.plot(x, file.read("departure", place), "o" if x.size <= MOST_CURVES else ",")
    departures.set(xlabel=label, ylabel="observed minus background (K)")
    pressure = file.read("pressure", place) / 100
    change = file.read("analysis_temperature", place) - file.read("temperature", place)
    error = file.read("analysis_temperature_error", place)
    temperature.fill_betweenx(pressure, change - error, change + error, color="0.88", label="one standard deviation")
    temperature.plot(change, pressure)
    temperature.legend(loc="upper left")
    temperature.set_xlabel("analysis minus background (K)")
    ratio = file.read("analysis_specific_humidity", place) / file.read("specific_humidity", place)
    humidity.plot(100 * (ratio - 1), pressure)
    humidity.set_xlabel("change of the humidity (%)")
    for axes in (temperature, humidity):
        axes.axvline(0, color="0.7", linewidth=0.8)
        _set_pressure_axis(axes, pressure, 0)
    freedom, steps = (float(file.read(name, place)) for name in ("degrees_of_freedom", "iterations"))
    figure.suptitle(
        f"{file.attribute('coefficients')}, profile {item}: {freedom:.1f} degrees of freedom, {steps:.0f} steps"
    )


def _set_pressure_axis(axes: Axes, pressure: Array, top: float) -> None:
    axes.set(yscale="log", ylim=(pressure.max(), max(pressure.min(), top, 0.1)), ylabel="hPa")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _spectral_axis(file: ResultFile) -> tuple[Array, str]:
    numbers = file["channel_number"]
    return (numbers, "channel") if numbers.size <= MOST_CURVES else (file["wavenumber"] / 100, "wavenumber (cm-1)")


def _draw_radiances(figure: Figure, file: ResultFile, place: dict[str, int | slice], item: int) -> None:
    spectrum = file.first_of(("brightness_temperature", "radiance", "surface_transmittance"))
    # With CRTM's coefficients, transmittances lie on the interfaces.
    heights = {"transmittance": file.first_of(("interface_pressure", "pressure")), "jacobian_temperature": "pressure"}
    by_level = {name: height for name, height in heights.items() if name in file and height and height in file}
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
    for axes, (name, height) in zip(panels, by_level.items()):
        pressure = np.maximum(file.read(height, place) / 100, 1e-6)  # the top interface may be 0
        top = 100.0
        for channel, colour in zip(shown, colours):
            values = file.read(name, {**place, "channel": int(channel)})
            label = f"{file['channel_number'][channel]:.0f}"
            top = min(top, _draw_weights(axes, name, values, pressure, colour, label))
        _set_pressure_axis(axes, pressure, top)
    if by_level:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", title="channel", fontsize=7)
    advice = "" if by_level else "\nFor weighting functions, add 'transmittance' to output.fields"
    figure.suptitle(f"{file.attribute('coefficients')}, profile {item}{advice}")


def _draw_spectrum(axes: Axes, file: ResultFile, name: str, place: dict[str, int | slice], colours: Array) -> None:
    sizes = file.sizes(name)
    x, label = _spectral_axis(file)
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
    if x.size <= MOST_CURVES:
        axes.scatter(x, values, c=colours, zorder=3)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=label, ylabel=file.label(name).replace("_", " "))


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
