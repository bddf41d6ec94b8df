"""Expressions of one type, over all that the scope may read."""

import math

from .draft import Buffer, Counter, Draft
from .model.intrinsics import INTRINSICS
from .model.numbers import E8M0, count_bits, is_float
from .tensors import COMPUTED, STORED, add_input

_WORDS = ("uint32", "uint64")


def convert(text: str, source: str, dtype: str) -> str:
    """By steps that are defined for any value that the source is likely to have."""
    if source == dtype:
        return text
    if source in _WORDS and dtype not in _WORDS:
        text = f"{text} % 13"
    if dtype == E8M0:
        text = f'T.abs(T.cast({text}, "float32")) + 0.25'
    elif is_float(source) and not is_float(dtype) and dtype not in ("int32", "int64", "bool"):
        text = f'T.cast({text}, "int32")'
    return f'T.cast({text}, "{dtype}")'


def _list_counters(d: Draft) -> list[Counter]:
    return [each for each in d.scope.counters if each.is_uniform or d.scope.sees_thread]


def draw_index(d: Draft, extent: int, may_leave: bool = False) -> str:
    counters = _list_counters(d)
    fitting = [each for each in counters if each.extent == extent]
    if fitting and d.chance(0.8):
        name = d.pick_recent(fitting).name
        return name if d.chance(0.8) else f"{extent - 1} - {name}"
    name, stop, _ = d.pick_recent(counters)
    other, number = d.pick(counters).name, d.rng.randrange(extent)
    forms = {
        f"({name} + {number}) % {extent}": 2,
        f"({name} * {d.pick([2, 3, 5])} + {other}) % {extent}": 2,
        f"{name} // {math.ceil(stop / extent)}": 2,
        f"{name} + {number % 4}": 2 * may_leave,
        str(number): 1,
        "data": 0.6,
    }
    form = d.pick(forms)
    return f"{draw_expression(d, 'int32', 0)} % {extent}" if form == "data" else form


def draw_element(d: Draft, buffer: Buffer) -> str:
    may_leave = buffer.space == "global" and buffer.dtype != E8M0
    indices = [draw_index(d, extent, may_leave) for extent in buffer.shape]
    return f"{buffer.name}[{', '.join(indices) or '()'}]"


def _pick_input(d: Draft, dtype: str) -> Buffer:
    if d.text.inputs and d.chance(0.5):
        return d.pick(d.text.inputs)
    own = dtype if d.chance(0.6) else d.pick(STORED)
    if d.chance(0.1) and count_bits(own) > 4:
        return add_input(d, (), own)
    extents = [each.extent for each in _list_counters(d)[-d.pick([1, 1, 2]) :]]
    return add_input(d, tuple(extents if math.prod(extents) <= 512 else extents[-1:]), own)


def _list_buffers(d: Draft) -> list[Buffer]:
    return [each for each in d.scope.buffers if each.space != "local" or d.scope.sees_thread]


def _draw_leaf(d: Draft, dtype: str) -> str:
    values = [each for each in d.scope.values if each.is_uniform or d.scope.sees_thread]
    buffers = _list_buffers(d)
    kinds = {"value": 5 * bool(values), "buffer": 5 * bool(buffers), "input": 3, "counter": 1}
    match d.pick(kinds | {"lane": 0.3 * d.scope.sees_thread}):
        case "value":
            value = d.pick_recent(values)
            return convert(value.name, value.dtype, dtype)
        case "counter":
            return convert(f"({d.pick(_list_counters(d)).name} % 7)", "int32", dtype)
        case "lane":
            return convert(f"T.get_{d.pick(['lane', 'warp'])}_idx()", "int32", dtype)
        case kind:
            buffer = d.pick_recent(buffers) if kind == "buffer" else _pick_input(d, dtype)
            return convert(draw_element(d, buffer), buffer.dtype, dtype)


def _list_forms(d: Draft, dtype: str) -> list[str]:
    """Each `{}` is an operand."""
    small = d.pick([2, 3, 4, 7])
    forms = ["({} + {})", "({} - {})", f"({{}} * {small})", "T.max({}, {})", "T.min({}, {})"]
    if is_float(dtype):
        return [*forms, "({} * {})", "T.abs({})", "({} + 0.5)"]
    forms += ["({} ^ {})", "({} & {})", "({} | {})", f"({{}} % {small})", f"({{}} // {small})"]
    if dtype == "uint32":
        return [*forms, "({} * T.uint32(0x9E3779B1))", f"({{}} << {small})", f"({{}} >> {small})"]
    return [*forms, "({} * {} % 19)"]


def draw_expression(d: Draft, dtype: str, depth: int = 1) -> str:
    if dtype not in COMPUTED:
        own = "float32" if is_float(dtype) else "int32"
        return convert(draw_expression(d, own, depth), own, dtype)
    if not depth or d.chance(0.2):
        return _draw_leaf(d, dtype)
    names = [name for name, each in INTRINSICS.items() if each.result == dtype]
    if names and d.chance(0.12):
        name = d.pick(names)
        operands = [draw_expression(d, each, 0) for each in INTRINSICS[name].parameters]
        return f'T.call_extern("{dtype}", "{name}", {", ".join(operands)})'
    form = d.pick(_list_forms(d, dtype))
    if d.chance(0.1):
        form = f"T.if_then_else({draw_condition(d, 0)}, {{}}, {{}})"
    return form.format(*(draw_expression(d, dtype, depth - 1) for _ in range(form.count("{}"))))


def _test_region(d: Draft) -> str:
    buffers = _list_buffers(d)
    buffer = d.pick(buffers) if buffers and d.chance(0.7) else add_input(d, (4, 3), "bool")
    region = buffer.name
    if d.chance(0.8):
        row = [draw_index(d, extent) for extent in buffer.shape[:-1]]
        region += f"[{', '.join([*row, f'0:{min(buffer.shape[-1], d.pick([2, 3, 40]))}'])}]"
    return f"T.{d.pick(['any_of', 'all_of'])}({region})"


def draw_condition(d: Draft, depth: int = 1) -> str:
    match d.pick({"compare": 4, "residue": 3, "region": 1, "logic": 1.5 * depth}):
        case "compare":
            dtype = d.pick(["int32", "int32", "float32"])
            other = draw_expression(d, dtype, 0) if d.chance(0.4) else d.pick([0, 1, 3])
            return f"{draw_expression(d, dtype, depth)} {d.pick(['<', '>', '>=', '!='])} {other}"
        case "residue":
            return f"{draw_expression(d, 'int32', depth)} % {d.pick([2, 3])} == 0"
        case "region":
            return _test_region(d)
    form = d.pick(["({} and {})", "({} or {})", "(not ({} and {}))"])
    return form.format(draw_condition(d, 0), draw_condition(d, 0))


def draw_count(d: Draft, dtype: str, limit: int = 4) -> str:
    """A whole number from 0 to below the limit."""
    return convert(f"({draw_expression(d, 'int32')} % {limit})", "int32", dtype)
