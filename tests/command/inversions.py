"""The dense matrices of an inversion of transport, from its results."""

import numpy as np
from windows import RADIUS, on_map

DAY = 86_400


def covariance(found, deviations, length, days):
    east, north = np.radians(found["longitude"]), np.radians(found["latitude"])
    east, north = np.meshgrid(east, north) if east.ndim == 1 else (east, north)
    points = np.stack([np.cos(east) * np.cos(north), np.sin(east) * np.cos(north), np.sin(north)], -1).reshape(-1, 3)
    in_space = np.exp(-RADIUS * np.linalg.norm(points[:, None] - points, axis=-1) / length)
    in_time = np.exp(-np.abs(found["period"][:, None] - found["period"]) / (days * DAY))
    return np.outer(deviations, deviations) * np.kron(in_time, in_space)


def totals_of(found):
    seconds = np.diff(np.r_[found["period"], found["time"][-1]])
    masks = [(found["cell_region"] == label) | (label == 0) for label in found["region"]]
    return np.array([np.multiply.outer(seconds, mask * found["cell_area"]).ravel() for mask in masks])


def bands():
    return f"transport.inversion.regions={on_map('regions.nc', np.repeat([1.0, 2, 3], 4).reshape(3, 4), '1')}"
