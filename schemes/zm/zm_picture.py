"""A map of the rain, or one column: a skew-T with its parcel, the mass fluxes and the tendencies."""

import math

import numpy as np
from maps import paint
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from result_file import Array, Refusal, ResultFile

DAY, FREEZING = 86_400, 273.15
HEAT_CAPACITY, VAPORISATION_HEAT = 1004.64, 2.501e6
SKEW = 35  # kelvins for each e-folding of pressure
RAIN = ("surface_precipitation", "convective_precipitation")
STATE = ("pressure", "temperature", "specific_humidity")

Place = dict[str, int | slice]


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    rain = file.first_of(RAIN)
    is_grid = sum(size > 1 for size in file.sizes("status").values()) > 1
    latitude, longitude = file.first_of(("lat", "latitude")), file.first_of(("lon", "longitude"))
    if item is None and rain and latitude and longitude and _are_a_list(file, latitude, longitude):
        _draw_scattered_rain(figure, file, rain, latitude, longitude)
        return
    if item is None and is_grid and rain and file["status"].size > 0:
        _draw_rain(figure, file, rain)
        return
    if item is None:
        item = int(np.nan_to_num(file[rain]).argmax()) if rain and file["status"].size > 0 else file.first_sound()
    _draw_column(figure, file, item)


def _are_a_list(file: ResultFile, latitude: str, longitude: str) -> bool:
    places = file.sizes(latitude)
    return places == file.sizes(longitude) and len(places) == 1 and min(file["status"].size, *places.values()) > 12


def _draw_scattered_rain(figure: Figure, file: ResultFile, name: str, latitude: str, longitude: str) -> None:
    others = [dimension for dimension in file.sizes(name) if dimension not in file.sizes(latitude)]
    figure.set_size_inches(9, 4.4)
    axes = figure.add_subplot(xlabel=file.label(longitude), ylabel=file.label(latitude))
    paint(axes, file[longitude], file[latitude], file.read(name, dict.fromkeys(others, 0)) * DAY, "mm/day", "Blues")
    axes.set_title(name.replace("_", " ").capitalize() + "".join(f", first {dimension}" for dimension in others))


def _draw_rain(figure: Figure, file: ResultFile, name: str) -> None:
    *others, (y, rows), (x, columns) = ((dimension, size) for dimension, size in file.sizes(name).items() if size > 1)
    rain = file.read(name, {dimension: 0 for dimension in file.sizes(name) if dimension not in (x, y)}) * DAY
    figure.set_size_inches(9, 4.4)
    axes = figure.add_subplot(xlabel=file.label(x) if x in file else x, ylabel=file.label(y) if y in file else y)
    paint(axes, file.coordinate(x, columns), file.coordinate(y, rows), rain, "mm/day", "Blues")
    axes.set_title(name.replace("_", " ").capitalize() + "".join(f", first {dimension}" for dimension, _ in others))


def _draw_column(figure: Figure, file: ResultFile, item: int) -> None:
    place = file.place_of(item, "columns")
    if file.read("status", place) != 0:
        raise Refusal(f"column {item} failed, so it has no results; expected another --item")
    curves = {
        "mass flux (g m-2 s-1)": {"updraft_mass_flux": 1000.0, "downdraft_mass_flux": 1000.0},
        "K/day": {
            "convective_heating": DAY / HEAT_CAPACITY,
            "convective_moistening": DAY * VAPORISATION_HEAT / HEAT_CAPACITY,
        },
    }
    curves = {label: factors for label, factors in curves.items() if file.first_of(list(factors))}
    has_state = all(name in file for name in STATE)
    if not curves and not has_state:
        raise Refusal("it holds no profiles to draw; expected a run with output.fields = 'skew_t'")
    widths = [2.4] * has_state + [1] * len(curves)
    figure.set_size_inches(max(2.2 * sum(widths), 6), 5.6)
    panels = list(figure.subplots(1, len(widths), sharey=True, width_ratios=widths, squeeze=False)[0])
    pressure = file.read("pressure", place) / 100 if "pressure" in file else None
    _scale_levels(panels[0], pressure, _is_top_first(file))
    if has_state and pressure is not None:
        _draw_skew_t(panels.pop(0), file, place, pressure)
    for axes, (label, factors) in zip(panels, curves.items()):
        for (name, factor), colour in zip(factors.items(), ("tab:red", "tab:blue")):
            if name in file:
                values = file.read(name, place) * factor
                axes.plot(
                    values,
                    _levels(pressure, values.size),
                    color=colour,
                    label=name.removesuffix("_mass_flux").removeprefix("convective_"),
                )
        axes.axvline(0, color="0.6", linewidth=0.6)
        axes.set_xlabel(label)
        axes.legend(loc="upper right")
    figure.suptitle(
        _title(file, place, item) + ("" if has_state else "\nFor a skew-T, run with output.fields = 'skew_t'")
    )


def _title(file: ResultFile, place: Place, item: int) -> str:
    names = file.attribute("column_names").split(",")
    parts = [names[item] if item < len(names) and names[item] else f"Column {item}"]
    if "cape" in file:
        parts.append(f"CAPE {file.read('cape', place):.0f} J/kg")
    if rain := file.first_of(RAIN):
        parts.append(f"rain {file.read(rain, place) * DAY:.1f} mm/day")
    return "; ".join(parts)


def _is_top_first(file: ResultFile) -> bool:
    """Parcels start in the lower half."""
    name = file.first_of(("convective_heating", "convective_moistening", "updraft_mass_flux", "downdraft_mass_flux"))
    if name is None or "launch_level" not in file:
        return True
    return bool(file["launch_level"].max() > math.prod(file.sizes(name).values()) / file["status"].size / 2)


def _scale_levels(axes: Axes, pressure: Array | None, is_top_first: bool) -> None:
    if pressure is None:
        axes.set_ylabel("level")
        axes.yaxis.set_inverted(is_top_first)
        return
    ticks = [100, 150, 200, 300, 400, 500, 700, 850, 1000]
    axes.set(yscale="log", ylim=(max(1030, pressure.max()), 90), ylabel="hPa")
    axes.set_yticks(ticks, [str(tick) for tick in ticks])
    axes.yaxis.set_minor_formatter(NullFormatter())


def _levels(pressure: Array | None, count: int) -> Array:
    """Interfaces are drawn halfway between the layers."""
    if pressure is None:
        return np.arange(count, dtype=np.float64)
    places = np.arange(count) - (count - pressure.size) / 2
    return np.asarray(np.interp(places, np.arange(pressure.size), pressure))


def _dew_point(pressure: Array, humidity: Array) -> Array:
    """In Celsius, by Bolton's formula."""
    logarithm = np.log(pressure * np.maximum(humidity, 1e-12) / (0.622 + 0.378 * humidity) / 6.112)
    return np.asarray(243.5 * logarithm / (17.67 - logarithm))


def _draw_skew_t(axes: Axes, file: ResultFile, place: Place, pressure: Array) -> None:
    def skewed(celsius: Array | float, hectopascals: Array) -> Array:
        return np.asarray(celsius + SKEW * np.log(1000 / hectopascals))

    grid = np.geomspace(1100, 80, 40)
    for isotherm in range(-130, 60, 10):
        axes.plot(skewed(isotherm, grid), grid, color="0.5" if isotherm == 0 else "0.85", linewidth=0.6)
    for potential in range(240, 460, 10):
        axes.plot(
            skewed(potential * (grid / 1000) ** 0.2857 - FREEZING, grid), grid, color="tan", alpha=0.4, linewidth=0.6
        )
    if "parcel_temperature" in file:  # it has no value below the ground
        pressure = np.where(np.isnan(file.read("parcel_temperature", place)), np.nan, pressure)
    air = skewed(file.read("temperature", place) - FREEZING, pressure)
    axes.plot(air, pressure, color="tab:red", label="temperature")
    axes.plot(
        skewed(_dew_point(pressure, file.read("specific_humidity", place)), pressure),
        pressure,
        color="tab:green",
        label="dew point",
    )
    if "parcel_temperature" in file:
        parcel = skewed(file.read("parcel_temperature", place) - FREEZING, pressure)
        axes.plot(parcel, pressure, color="black", linewidth=1, label="parcel")
        axes.fill_betweenx(
            pressure, air, parcel, where=list(parcel > air), interpolate=True, color="tab:red", alpha=0.2, linewidth=0
        )
    axes.set(xlim=(-35, 50), xlabel="°C, along the slanted lines")
    axes.legend(loc="upper right")
