from typing import Any

class Plan: ...

def call(
    backend: str,
    threads: int,
    operation: str,
    plan: Plan | None,
    inputs: dict[str, Any],
    new_names: tuple[str, ...],
    outputs: dict[str, Any],
    results: dict[str, Any],
    /,
) -> str:
    """Puts the new arrays into `results`, and returns the message about failed items, if any failed."""

def create(backend: str, threads: int, kind: str, inputs: dict[str, Any], /) -> Plan: ...
def why_unavailable(backend: str, threads: int, /) -> str: ...
def has_gpu(backend: str, /) -> bool: ...
def gpu_memories() -> dict[str, tuple[int, int]]:
    """For each back end of a GPU, DLPack's numbers for its device memory and its managed memory."""

def set_device(device: int, /) -> None: ...
def catalogue() -> str: ...
def quantities() -> list[tuple[str, str, str, float]]:
    """Each one's name, standard names, other names and molar mass."""

def version() -> str: ...
