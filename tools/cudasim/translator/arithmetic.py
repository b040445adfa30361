"""The instructions that work on registers alone. Their helpers are in runtime/device.h."""

from collections.abc import Callable

from .operands import Operands, c_type
from .syntax import Unsupported, bits, elements

ROUNDINGS = ("rn", "rz", "rm", "rp")
TO_INTEGRAL = {"rni": "nearbyint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
APPROXIMATE = {"rsqrt": "1 / __builtin_sqrt", "ex2": "__builtin_exp2", "lg2": "__builtin_log2"}
APPROXIMATE |= {name: f"__builtin_{name}" for name in ("sin", "cos", "tanh")}
RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
UNSIGNED_RELATIONS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
FLOAT_RELATIONS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in RELATIONS.items()},
    "ne": "({0} < {1} || {0} > {1})",
    "equ": "!({0} < {1} || {0} > {1})",
    "neu": "{0} != {1}",
    "ltu": "!({0} >= {1})",
    "leu": "!({0} > {1})",
    "gtu": "!({0} <= {1})",
    "geu": "!({0} < {1})",
    "num": "!__builtin_isunordered({0}, {1})",
    "nan": "__builtin_isunordered({0}, {1})",
}
LOGIC = {"and": "&", "or": "|", "xor": "^"}


def numeric(o: Operands) -> str:
    kind = o.kind()
    return _floating(o, kind) if kind[0] == "f" else _integer(o, kind)


def _floating(o: Operands, kind: str) -> str:
    name = "fma" if o.instruction.opcode == "mad" else o.instruction.opcode
    rounding, flush, saturate = o.take(*ROUNDINGS), o.take("ftz"), o.take("sat")
    values = [o.get(i, kind) for i in range(1, len(o.operands))]
    if flush:
        values = [f"flush_{kind}({value})" for value in values]
    if name == "rcp":
        name, values = "div", [f"({kind})1", *values]
    if o.take("approx", "full"):
        o.hazard("approximate")
    if not rounding and name == "mul":
        o.frame.products.add(o.operands[0])
    if not rounding and name in ("add", "sub") and o.frame.products & set(o.operands[1:]):
        o.hazard("fusable")
    suffix = "f" if kind == "f32" else ""
    exact = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}"}
    exact |= {"fma": f"__builtin_fma{suffix}({{}}, {{}}, {{}})", "sqrt": f"__builtin_sqrt{suffix}({{}})"}
    if name in exact and rounding in ("", "rn"):
        value = exact[name].format(*values)
    elif name in exact:
        value = f"sim_rounded_{kind}(SIM_{name.upper()}, '{rounding[1]}', {', '.join([*values, '0', '0'][:3])})"
    elif name in APPROXIMATE:
        value = f"{APPROXIMATE[name]}({values[0]})"
    elif name in ("min", "max") and len(values) == 2:
        value = f"{name}_{kind}({values[0]}, {values[1]})"
    elif name == "copysign":
        return o.set(0, kind, f"__builtin_copysign{suffix}({values[1]}, {values[0]})")
    elif name in ("neg", "abs"):
        return o.set(0, kind, f"-{values[0]}" if name == "neg" else f"__builtin_fabs{suffix}({values[0]})")
    else:
        raise Unsupported("these operands")
    column = name if name in ("fma", "div", "sqrt") else "add" if name in ("add", "sub", "mul") else "other"
    o.counts.append(f"{kind}_{column}")
    if flush:
        value = f"flush_{kind}({value})"
    if saturate:
        value = f"saturate_{kind}({value})"
    return o.set(0, kind, f"canonical({value})" if kind == "f32" else value)


def _integer(o: Operands, kind: str) -> str:
    name, size = o.instruction.opcode, bits(kind)
    unsigned = f"u{size}"
    wrapping = "u64" if size == 64 else "u32"  # C would promote narrow operands to a signed type

    def get(i: int) -> str:
        return f"({wrapping}){o.get(i, unsigned)}"

    if name in ("mul", "mad"):
        part = o.take("lo", "hi", "wide")
        double = f"{kind[0]}{2 * size}"
        product = f"({double}){o.get(1, kind)} * ({double}){o.get(2, kind)}"
        value = {"lo": f"{get(1)} * {get(2)}", "hi": f"({unsigned})({product} >> {size})", "wide": product}[part]
        result = f"u{2 * size}" if part == "wide" else unsigned
        if name == "mul":
            return o.set(0, result, value)
        return _add(o, result, "add", f"({result})({value})", o.get(3, result))
    if name in ("add", "sub", "addc", "subc"):
        return _add(o, unsigned, name, get(1), get(2))
    if name in ("div", "rem"):
        wide = f"{kind[0]}64"
        o.counts.append("integer_div")
        return o.set(0, kind, f"{name}_{wide}(t, {o.get(1, kind)}, {o.get(2, kind)}, {o.site()})")
    if name in ("min", "max"):
        a, b = o.get(1, kind), o.get(2, kind)
        return o.set(0, kind, f"{a} {'<' if name == 'min' else '>'} {b} ? {a} : {b}")
    if name == "neg":
        return o.set(0, unsigned, f"-{get(1)}")
    if name == "abs":
        return o.set(0, unsigned, f"{o.get(1, kind)} < 0 ? -{get(1)} : {get(1)}")
    raise Unsupported("this type")


def _add(o: Operands, kind: str, name: str, a: str, b: str) -> str:
    sign = "+" if name.startswith("add") else "-"
    carries_in, carries_out = name.endswith("c") or o.instruction.opcode == "madc", o.take("cc")
    if not carries_in and not carries_out:
        return o.set(0, kind, f"{a} {sign} {b}")
    o.frame.declared["carry"] = "u32 carry;"
    total = f"(u128){a} {sign} {b} {sign} {'carry' if carries_in else 0}"
    out = f"carry = (total >> {bits(kind)}) & 1;" if carries_out else ""
    return f"{{ u128 total = {total}; {o.set(0, kind, 'total')} {out} }}"


def multiply_with_carry(o: Operands) -> str:
    kind, part = o.kind(), o.take("lo", "hi")
    size = bits(kind)
    product = f"({kind[0]}{2 * size}){o.get(1, kind)} * {o.get(2, kind)} >> {size if part == 'hi' else 0}"
    return _add(o, f"u{size}", "addc", f"(u{size})({product})", o.get(3, f"u{size}"))


def logic(o: Operands) -> str:
    kind, name = o.kind(), o.instruction.opcode
    if name in LOGIC:
        return o.set(0, kind, f"{o.get(1, kind)} {LOGIC[name]} {o.get(2, kind)}")
    return o.set(0, kind, f"{'!' if kind == 'pred' or name == 'cnot' else '~'}{o.get(1, kind)}")


def shift(o: Operands) -> str:
    kind = o.kind()
    size, value, amount = bits(kind), o.get(1, kind), o.get(2, "u32")
    if o.instruction.opcode == "shl":
        return o.set(0, kind, f"{amount} >= {size} ? 0 : (u64){value} << {amount}")
    if kind[0] == "s":
        return o.set(0, kind, f"{value} >> ({amount} >= {size} ? {size - 1} : {amount})")
    return o.set(0, kind, f"{amount} >= {size} ? 0 : {value} >> {amount}")


def funnel_shift(o: Operands) -> str:
    kind, left, amount = o.kind(), o.take("l", "r") == "l", o.get(3, "u32")
    amount = f"({amount} & 31)" if o.take("wrap", "clamp") == "wrap" else f"({amount} > 32 ? 32 : {amount})"
    both = f"((u64){o.get(2, kind)} << 32 | {o.get(1, kind)})"
    return o.set(0, kind, f"{both} << {amount} >> 32" if left else f"{both} >> {amount}")


def bit_field(o: Operands) -> str:
    kind, name = o.kind(), o.instruction.opcode
    size, a = bits(kind), o.get(1, f"u{bits(kind)}")
    if name == "popc":
        return o.set(0, "u32", f"__builtin_popcountll({a})")
    if name == "clz":
        return o.set(0, "u32", f"{size - 1} - top_bit({a})")
    if name == "bfind":
        top = f"top_bit({o.get(1, kind)} < 0 ? (u{size})~{a} : {a})"
        return o.set(0, "u32", f"{top} < 0 ? -1 : {size - 1} - {top}" if o.take("shiftamt") else top)
    if name == "brev":
        return o.set(0, kind, f"reverse_bits({a}) >> {64 - size}")
    if name == "bfe":
        return o.set(0, kind, f"extract_bits({a}, {o.get(2, 'u8')}, {o.get(3, 'u8')}, {size}, {int(kind[0] == 's')})")
    if name == "bfi":
        return o.set(0, kind, f"insert_bits({a}, {o.get(2, kind)}, {o.get(3, 'u8')}, {o.get(4, 'u8')})")
    function = {"prmt": "permute_bytes", "lop3": "truth_table"}[name]
    return o.set(0, kind, f"{function}({', '.join(o.get(i, kind) for i in range(1, len(o.operands)))})")


def compare(o: Operands) -> str:
    """setp, and set, which writes a number."""
    relation = o.take(*FLOAT_RELATIONS, *UNSIGNED_RELATIONS)
    combine = o.take(*LOGIC)
    result = o.kind() if o.instruction.opcode == "set" else "pred"
    kind = o.kind()
    a, b = o.get(1, kind), o.get(2, kind)
    if kind[0] == "f":
        o.counts.append(f"{kind}_other")
        if o.take("ftz"):
            a, b = f"flush_{kind}({a})", f"flush_{kind}({b})"
        test = FLOAT_RELATIONS[relation].format(a, b)
    else:
        test = f"{a} {RELATIONS[UNSIGNED_RELATIONS.get(relation, relation)]} {b}"
    tail = f" {LOGIC[combine]} {o.get(3, 'pred')}" if combine else ""
    if result != "pred":
        return o.set(0, result, f"(({test}){tail}) ? {'1' if result[0] == 'f' else '-1'} : 0")
    if "|" not in o.operands[0]:
        return o.set(0, "pred", f"({test}){tail}")
    first, second = (name.strip() for name in o.operands[0].split("|"))
    stores = f"{o.set(first, 'pred', 'yes')} {o.set(second, 'pred', 'no')}"
    return f"{{ u32 yes = ({test}){tail}, no = !({test}){tail}; {stores} }}"


def select(o: Operands) -> str:
    kind = o.kind()
    return o.set(0, kind, f"{o.get(3, 'pred')} ? {o.get(1, kind)} : {o.get(2, kind)}")


def classify(o: Operands) -> str:
    tests = {"finite": "isfinite", "infinite": "isinf", "notanumber": "isnan"}
    test, kind = o.take(*tests), o.kind()
    if not test:
        raise Unsupported("this class")
    return o.set(0, "pred", f"__builtin_{tests[test]}({o.get(1, kind)}) != 0")


def move(o: Operands) -> str:
    kind = o.kind()
    targets, sources = elements(o.operands[0]), elements(o.operands[1])
    o.counts.append("move")
    if len(targets) == len(sources) == 1:
        return o.set(targets[0], kind, o.get(sources[0], kind))
    size = bits(kind) // max(len(targets), len(sources))
    if len(sources) > 1:
        return o.set(0, kind, " | ".join(f"(u64){o.get(s, f'u{size}')} << {i * size}" for i, s in enumerate(sources)))
    return " ".join(o.set(name, f"u{size}", f"{o.get(1, kind)} >> {i * size}") for i, name in enumerate(targets))


def convert(o: Operands) -> str:
    target, source = o.kind(), o.kind()
    rounding, integral = o.take(*ROUNDINGS), o.take(*TO_INTEGRAL)
    value = o.get(1, source)
    if "f" not in (target[0], source[0]):
        return o.set(0, target, value)
    flush = o.take("ftz")
    o.counts.append("f64_other" if "f64" in (target, source) else "f32_other")
    if flush and source == "f32":
        value = f"flush_f32({value})"
    if integral:
        value = f"__builtin_{TO_INTEGRAL[integral]}({value})"
    if target[0] != "f":
        o.take("sat")
        size = bits(target)
        for_nan = f"1ull << {size - 1}" if source == "f64" or size == 64 else "0"
        return o.set(0, target, f"clamp_to_{target[0]}64({value}, {size}, {for_nan})")
    if rounding not in ("", "rn"):
        value = f"sim_narrow_{target}('{rounding[1]}', {value})"
    value = f"({c_type(target)}){value}"
    if flush and target == "f32":
        value = f"flush_f32({value})"
    if o.take("sat"):
        value = f"saturate_{target}({value})"
    return o.set(0, target, f"canonical({value})" if target == "f32" else value)


HANDLERS: dict[str, Callable[[Operands], str]] = {
    **dict.fromkeys(["add", "addc", "sub", "subc", "mul", "mad", "fma", "div", "rem"], numeric),
    **dict.fromkeys(["rcp", "sqrt", "min", "max", "neg", "abs", "copysign"], numeric),
    **dict.fromkeys(APPROXIMATE, numeric),
    **dict.fromkeys(("and", "or", "xor", "not", "cnot"), logic),
    **dict.fromkeys(("popc", "clz", "bfind", "brev", "bfe", "bfi", "prmt", "lop3"), bit_field),
    "madc": multiply_with_carry,
    "shl": shift,
    "shr": shift,
    "shf": funnel_shift,
    "setp": compare,
    "set": compare,
    "selp": select,
    "testp": classify,
    "mov": move,
    "cvt": convert,
}
