from collections.abc import Callable
from typing import Any

class Plan: ...

class Atmosphere:
    derived: list[str]
    is_ground_first: bool
    is_model_output: bool
    has_levels_below_ground: bool
    def __init__(
        self,
        variables: list[Any],
        attributes: dict[str, Any],
        read: Callable[..., bytes],
        constants: dict[str, float],
        /,
    ) -> None: ...
    def provide(self, name: str, units: str, extent: int, is_required: bool, /) -> str: ...
    def read(self, name: str, filled: bool, /) -> bytearray: ...
    def watch_the_ground(self, always: bool, /) -> None: ...
    def watch_the_sea(self) -> None: ...
    def has(self, name: str, /) -> bool: ...
    def follows(self, name: str, source: str, /) -> bool: ...
    def axes(self) -> tuple[list[str], str, str]: ...
    def warnings(self) -> list[str]: ...

def call(
    backend: str,
    threads: int,
    operation: str,
    plan: Plan | None,
    inputs: dict[str, Any],
    new_names: tuple[str, ...],
    outputs: dict[str, Any],
    results: dict[str, Any],
    module: str,
    /,
) -> str:
    """Puts the new arrays into `results`, and returns the message about failed items, if any failed."""

def create(backend: str, threads: int, kind: str, inputs: dict[str, Any], /) -> Plan: ...
def why_unavailable(backend: str, threads: int, module: str = "", /) -> str: ...
def library_calls() -> int:
    """How many of this thread's calls have reached an operation or a plan of the C library."""

def has_gpu(backend: str, /) -> bool: ...
def gpu_memories() -> dict[str, tuple[int, int]]:
    """For each back end of a GPU, DLPack's numbers for its device memory and its managed memory."""

def set_device(device: int, /) -> None: ...
def describe(module: str, /) -> str: ...
def quantities() -> list[tuple[str, str, str, float]]:
    """Each one's name, standard names, other names and molar mass."""

def version() -> str: ...
