"""Reads CCPP metadata, and writes the cap of a host that keeps each variable in a file."""

import re

from helpers import ROOT

SCHEMES = ROOT / "bindings/fortran/ccpp"
VAPOUR = "water_vapor_mixing_ratio_wrt_moist_air_and_condensed_water"
SIZES = {
    "horizontal_loop_extent": "columns",
    "vertical_layer_dimension": "levels",
    "vertical_interface_dimension": "levels + 1",
    "number_of_ccpp_constituents": "4",
}


def tables(path):
    """Each procedure's arguments, in their order."""
    found = {}
    for table in path.read_text().split("[ccpp-arg-table]")[1:]:
        header, *entries = re.split(r"\[ (\w+) \]", table)
        found[re.search(r"name = (\w+)", header)[1]] = {
            argument: dict(re.findall(r"(\w+) = (.*?)(?: \||\n)", entry))
            for argument, entry in zip(entries[::2], entries[1::2])
        }
    return found


PROCEDURES = {name: table for path in sorted(SCHEMES.glob("cam/*.meta")) for name, table in tables(path).items()}
VARIABLES = {said["standard_name"]: said for table in PROCEDURES.values() for said in table.values()}
LOCAL = {name: f"v{n}" for n, name in enumerate(VARIABLES)}


def declaration(name):
    said = VARIABLES[name]
    kinds = {"real": "real(dp)", "character": f"character({said.get('kind', '').replace('*', '512')})"}
    kind = kinds.get(said["type"], f"type({said['type']})" if said["type"].endswith("_t") else said["type"])
    shape = ", ".join(SIZES[axis] for axis in re.findall(r"\w+", said["dimensions"]))
    return f"{kind} :: {LOCAL[name]}" + (f"({shape})" if shape else "")


def reading(name):
    values, local, said = f'vector("{LOCAL[name]}")', LOCAL[name], VARIABLES[name]
    values = f"sum({values})" if said["dimensions"] == "()" else f"reshape({values}, shape({local}))"
    return f"{local} = " + {"integer": f"nint({values})", "logical": f"{values} > 0"}.get(said["type"], values)


def write_cap(path, columns, levels, given, steps):
    """A step is a procedure's name, or a statement with standard names in braces. All results are stored."""
    lines = ["program cap", "use raw_arrays", "use ccpp_constituent_prop_mod"]
    lines += [f"use {meta.stem}" for meta in SCHEMES.glob("cam/*.meta")]
    lines += ["implicit none", f"integer, parameter :: columns = {columns}, levels = {levels}"]
    lines += [*map(declaration, VARIABLES), *map(reading, given)]
    for step in steps:
        if step not in PROCEDURES:
            lines.append(step.format(**LOCAL))
            continue
        arguments = ", &\n".join(LOCAL[said["standard_name"]] for said in PROCEDURES[step].values())
        lines.append(f"call {step}({arguments})")
        lines.append("if ({ccpp_error_code} /= 0) error stop {ccpp_error_message}".format(**LOCAL))
        for argument, said in PROCEDURES[step].items():
            if said["intent"] == "out" and said["type"] in ("real", "integer"):
                lines.append(f'call store("{step}.{argument}", [real({LOCAL[said["standard_name"]]}, dp)])')
    path.write_text("\n".join([*lines, "end program cap\n"]))
