"""These tests need the CUDA build, and a card or the simulator. `make test-cuda` runs them."""

import ctypes
import os

import numpy as np
import pytest

IS_SIMULATED = "CUDASIM_ORDER" in os.environ
simulated_only = pytest.mark.skipif(not IS_SIMULATED, reason="it needs a fault or a device that the simulator makes up")


def runtime():
    """The libcudart that geokos's module loads."""
    return ctypes.CDLL(os.environ["GEOKOS_CUDA_MODULE"])


def check(code):
    assert code == 0, code


def current_device():
    number = ctypes.c_int()
    check(runtime().cudaGetDevice(ctypes.byref(number)))
    return number.value


def new_stream():
    """It does not take turns with the default stream."""
    stream = ctypes.c_void_p()
    check(runtime().cudaStreamCreateWithFlags(ctypes.byref(stream), 1))
    return stream


class DeviceArray:
    """Doubles on the current GPU. With a `stream`, the copy to there is still pending."""

    def __init__(self, values, stream=None):
        self.host = np.array(values, np.float64)
        self.address, self.device, self.stream = ctypes.c_void_p(), current_device(), stream
        self.size = ctypes.c_size_t(self.host.nbytes)
        check(runtime().cudaMalloc(ctypes.byref(self.address), self.size))
        check(runtime().cudaMemcpyAsync(self.address, ctypes.c_void_p(self.host.ctypes.data), self.size, 4, stream))

    def download(self):
        check(runtime().cudaMemcpy(ctypes.c_void_p(self.host.ctypes.data), self.address, self.size, 4))
        return self.host.tolist()


class LikeNumba(DeviceArray):
    @property
    def __cuda_array_interface__(self):
        described = {"shape": self.host.shape, "typestr": "<f8", "data": (self.address.value, False), "version": 3}
        return described | {"strides": self.host.strides, "stream": self.stream and self.stream.value}


class LikeTorch(DeviceArray):
    """As PyTorch does, it waits for its own stream only if the consumer names one."""

    def __dlpack_device__(self):
        return 2, self.device

    def __dlpack__(self, stream=None, **options):
        self.consumer_stream = stream
        if stream is not None:
            check(runtime().cudaStreamSynchronize(self.stream))
        # NumPy's capsule, of which the first fields are changed: the address, the kind of device and its number.
        capsule = self.host.__dlpack__()
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.address.value
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.__dlpack_device__()
        return capsule
