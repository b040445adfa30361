"""The library links no HDF5 or netCDF, so coefficient files of those forms go to it as arrays."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError

FilePath = str | os.PathLike[str]


def coefficient_arguments(coefficients: FilePath | None, spectrum: FilePath | None) -> dict[str, Any]:
    paths = {"coefficients": coefficients, "spectral_coefficients": spectrum}
    arguments: dict[str, Any] = {name: os.path.abspath(path) for name, path in paths.items() if path is not None}
    if coefficients is None:
        return arguments
    path = Path(arguments["coefficients"])
    try:
        if "TauCoeff" not in path.name and spectrum is None:
            return arguments | (_rttov_arrays(path) if _start_of(path) == b"\x89HD" else {})
        beside = path.with_name("SpcCoeff".join(path.name.rsplit("TauCoeff", 1)))
        for kind, file in (("TauCoeff", path), ("SpcCoeff", Path(spectrum or beside))):
            if file.exists() and _start_of(file) in (b"\x89HD", b"CDF"):
                arguments |= _crtm_arrays(kind, file)
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as coefficients: {error}") from None
    return arguments


def _start_of(path: Path) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(3)


def _rttov_arrays(path: Path) -> dict[str, Any]:
    import h5py

    arrays = {}

    def keep(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu":
            arrays[f"/COEF/{name}"] = item[()]

    with h5py.File(path) as file:
        file["COEF"].visititems(keep)
    return arrays


def _crtm_arrays(kind: str, path: Path) -> dict[str, Any]:
    """Undecoded, because these files give 0 as the fill value of arrays in which 0 is data."""
    import xarray

    with xarray.open_dataset(path, decode_cf=False) as file:
        arrays = {name: np.asarray(value) for name, value in (file.attrs | dict(file.variables)).items()}
    return {f"{kind}/{name}": array.astype(np.float64) for name, array in arrays.items() if array.dtype.kind in "fiu"}
