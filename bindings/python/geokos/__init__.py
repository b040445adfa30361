"""The hot loops of Earth science on any CPU or GPU: convection, radiances, gravity, transport and tridiagonal solves.

Every call takes `backend` ("auto", "serial", "openmp", "cuda", "hip" or "sycl") and `threads`, and releases the GIL.
"""

import importlib
import os
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ._errors import Error, InputError, ItemsFailedWarning, MachineError

try:
    from . import _core
except ImportError as error:
    raise ImportError(f"geokos cannot load its library ({error}); install geokos again") from error

from . import rtm, tdma, transport, zm
from ._calls import Results, backends, set_device
from ._modules import load

if TYPE_CHECKING:
    from . import gravity

if (_units := Path(__file__).parent / "share/udunits/udunits2.xml").exists():  # in the wheel that carries UDUNITS
    os.environ.setdefault("UDUNITS2_XML_PATH", str(_units))

__version__ = _core.version()
__all__ = [
    "Error",
    "InputError",
    "ItemsFailedWarning",
    "MachineError",
    "Results",
    "backends",
    "gravity",
    "load",
    "rtm",
    "set_device",
    "tdma",
    "transport",
    "zm",
]


def __getattr__(name: str) -> ModuleType:
    if name == "gravity":  # it imports SciPy, which takes long
        return importlib.import_module(".gravity", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
