"""The fields of each operation, from the library's own tables."""

import difflib
import functools
from dataclasses import dataclass

from . import _core
from ._errors import InputError


@dataclass(frozen=True)
class Field:
    name: str
    is_required: bool
    axes: tuple[str, ...]
    """The first counts the items."""
    units: str
    long_name: str
    is_level_index: bool = False
    is_main: bool = False
    value: float = 0
    """A key's default, or what a result holds below the ground."""


@dataclass(frozen=True)
class Operation:
    name: str
    inputs: dict[str, Field]
    outputs: dict[str, Field]
    keys: dict[str, Field]
    module: str

    def require_outputs(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self.outputs:
                near = difflib.get_close_matches(str(name), self.outputs, 1)
                advice = f"did you mean {near[0]!r}?" if near else f"expected any of {', '.join(self.outputs)}"
                raise InputError(f"{self.name}: there is no result {name!r}; {advice}")

    def describe(self) -> str:
        """For a docstring."""
        lines = []
        for title, fields in (("Inputs", self.inputs), ("Results", self.outputs)):
            lines += ["", title, "-" * len(title)]
            for field in fields.values():
                axes = sorted(field.axes, key=lambda axis: axis != "tracer")
                optional = "" if field.is_required else ", optional"
                lines += [f"{field.name} : ({', '.join(axes)}), {field.units}{optional}", f"    {field.long_name}"]
        if self.keys:
            lines += ["", "Keys", "----"]
        for key in self.keys.values():
            lines += [f"{key.name} : {key.value:g} {key.units}".rstrip(), f"    {key.long_name}"]
        return "\n".join(lines)


def operations(module: str = "") -> dict[str, Operation]:
    """Those of the library, or of a module. There are none if the module cannot be loaded."""
    found: dict[str, Operation] = {}
    for line in _core.describe(module).splitlines():
        owner, name, role, presence, axes, units, meaning, content, main, value = line.split("\t")
        each = found.setdefault(owner, Operation(owner, {}, {}, {}, module))
        row = Field(
            name,
            presence == "required",
            tuple(axes.split()),
            units,
            meaning,
            content == "level_index",
            main == "1",
            float(value),
        )
        {"in": each.inputs, "out": each.outputs, "key": each.keys}[role][name] = row
    return found


_built_in = functools.cache(operations)


def operation(name: str) -> Operation:
    return _built_in()[name]
