"""Arrays of any kind, as the library reads them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

_ENCODING = (
    "scale_factor",
    "add_offset",
    "_FillValue",
    "missing_value",
    "valid_range",
    "valid_min",
    "valid_max",
    "_Unsigned",
)


_GPU_MEMORIES = {number for numbers in _core.gpu_memories().values() for number in numbers}
_GPU_INTERFACE = "__cuda_array_interface__"  # Numba's protocol, for arrays without DLPack


def is_on_gpu(value: Any) -> bool:
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in _GPU_MEMORIES
    return hasattr(value, _GPU_INTERFACE)


class OnStream:
    """For the extension: an array whose export names the stream that will read it."""

    def __init__(self, array: Any, stream: int) -> None:
        self._array, self._stream = array, stream

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options | {"stream": self._stream})


class Described(NamedTuple):
    address: int
    element: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    is_read_only: bool
    stream: int  # 0 if there is nothing to wait for


def described_on_gpu(name: str, value: Any) -> Described | None:
    """For the extension: what an array with Numba's protocol says of itself."""
    interface = getattr(value, _GPU_INTERFACE, None)
    if interface is None:
        return None
    element, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    strides = interface.get("strides") or [element.itemsize * math.prod(shape[n + 1 :]) for n in range(len(shape))]
    if element not in (np.float64, np.float32, np.int32, np.complex128, np.complex64):
        raise InputError(f"{name} is on the GPU, and holds {element}; expected float64, float32 or int32")
    if interface.get("mask") is not None or any(stride % element.itemsize for stride in strides):
        raise InputError(f"{name} is on the GPU, and is masked or not aligned; expected a plain array")
    address, is_read_only = interface["data"]
    # 2 is the calling thread's own stream. Another thread does the waiting, and the default stream, 1, waits for it.
    stream = interface.get("stream") or 0
    strides = tuple(stride // element.itemsize for stride in strides)
    return Described(address, element.name, shape, strides, bool(is_read_only), 1 if stream == 2 else stream)


def on_host(name: str, value: Any, may_be_complex: bool = False) -> NDArray[Any]:
    """A NumPy array of real numbers, with NaN where `value` is masked. It is no copy if it need not be."""
    if type(value) is np.ndarray and value.dtype.kind == "f":
        return value
    if is_on_gpu(value):
        raise InputError(f"{name} is on the GPU; expected host memory, or a type and shape that can be used in place")
    try:
        if hasattr(value, "__array__"):
            array = np.asanyarray(value)
        elif hasattr(value, "__dlpack__"):
            array = np.from_dlpack(value)
        else:
            array = (
                np.stack([on_host(name, row, may_be_complex) for row in value])
                if _holds_masks(value)
                else np.asarray(value)
            )
    except (TypeError, ValueError, BufferError) as error:
        raise InputError(f"{name} is no array of numbers: {error}") from None
    if array.dtype.kind not in ("fiubc" if may_be_complex else "fiub"):
        raise InputError(f"{name} holds {array.dtype}; expected real numbers")
    if isinstance(array, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(array), np.float64("nan"), array.data)
    return _decoded(array, value) if hasattr(value, "attrs") else np.asarray(array)


def _holds_masks(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(
        isinstance(row, np.ma.MaskedArray) or (isinstance(row, (list, tuple)) and _holds_masks(row)) for row in value
    )


def _decoded(stored: NDArray[Any], labelled: Any) -> NDArray[Any]:
    """h5py gives the values as they are stored, and so does xarray if it was told not to decode them."""
    attributes = labelled.attrs
    is_decoded = bool(getattr(labelled, "encoding", {}).keys() & {"scale_factor", "add_offset"})
    if is_decoded or not any(name in attributes for name in _ENCODING):
        return np.asarray(stored)
    own_type = stored.dtype
    if stored.dtype.kind == "i" and attributes.get("_Unsigned") in ("true", b"true"):
        stored = stored.astype(stored.dtype.str.replace("i", "u"))

    def as_stored(name: str, otherwise: Any) -> Any:
        given = np.ravel(attributes.get(name, otherwise))
        return given.astype(own_type).astype(stored.dtype) if name in attributes else given

    lowest, highest = as_stored("valid_range", [-np.inf, np.inf])
    is_missing = np.isin(stored, [*as_stored("_FillValue", []), *as_stored("missing_value", [])])
    is_missing |= (stored < as_stored("valid_min", lowest)[0]) | (stored > as_stored("valid_max", highest)[0])
    values = np.where(is_missing, np.nan, stored)
    if "scale_factor" not in attributes and "add_offset" not in attributes:
        return values
    scale, offset = (float(np.ravel(attributes.get(*pair))[0]) for pair in (("scale_factor", 1), ("add_offset", 0)))
    return values.astype(np.float64) * scale + offset


def readable(name: str, value: Any) -> NDArray[Any] | float:
    """For the extension: a number, or an aligned array of a type that the library knows."""
    array = on_host(name, value)
    is_single = array.dtype.kind == "f" and array.itemsize == 4
    return float(array) if array.ndim == 0 else np.require(array, np.float32 if is_single else np.float64, "A")


def anywhere(name: str, value: Any) -> Any:
    """As `on_host`, but an array on the GPU stays there."""
    if type(value) is np.ndarray:
        return value
    if not is_on_gpu(value):
        return on_host(name, value)
    if not hasattr(value, "shape"):
        raise InputError(f"{name} is on the GPU, and has no shape; expected an array such as CuPy's or PyTorch's")
    return value


def permuted(array: Any, axes: tuple[int, ...]) -> Any:
    return array.permute(axes) if hasattr(array, "permute") else array.transpose(axes)
