"""Atomics whose results do not depend on their order."""

from .draft import Buffer, Draft
from .expressions import draw_count, draw_element, draw_expression
from .model.numbers import is_float
from .tensors import add_output, add_target

_TYPES = {"int32": 5, "uint32": 2, "int64": 1, "uint64": 0.5, "float32": 2, "float64": 1}
_TYPES |= {"float16": 0.7, "bfloat16": 0.3, "int16": 0.3, "int8": 0.3}
_ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]


def draw_operation(d: Draft) -> tuple[str, str]:
    dtype = d.pick(_TYPES)
    bitwise = ["and", "or", "xor"] * (not is_float(dtype))
    return d.pick(["add", "add", *["max", "min"] * (dtype[0] != "u"), *bitwise]), dtype


def _draw_order(d: Draft) -> str:
    return f', memory_order="{d.pick(_ORDERS)}"' * d.chance(0.4)


def _draw_term(d: Draft, op: str, dtype: str) -> str:
    is_bounded = op == "add" and dtype not in ("int32", "uint32", "int64")
    return draw_count(d, dtype, 3) if is_bounded else draw_expression(d, dtype)


def spell_atomic(d: Draft, op: str, target: Buffer) -> str:
    element, term = draw_element(d, target), _draw_term(d, op, target.dtype)
    if op != "xor" and target.dtype == "int32" and d.chance(0.25):
        return f'T.call_extern("int32", "atomic{op.title()}", T.address_of({element}), {term})'
    return f"T.atomic_{op}({element}, {term}{_draw_order(d)})"


def write_contended(d: Draft) -> None:
    """Threads and blocks meet at a few elements, all with one operation."""
    op, dtype = draw_operation(d)
    d.emit(spell_atomic(d, op, add_target(d, d.pick([(), (4,), (8,), (2, 4)]), dtype)))


def write_private(d: Draft) -> None:
    """Each thread has an element of its own, so the old values are defined."""
    op, dtype = draw_operation(d)
    element = add_output(d, (d.threads,), dtype, "t")
    if d.chance(0.5):
        order = d.pick(["relaxed", "release", "seq_cst"])
        d.emit(f'T.atomic_store({element}, {draw_count(d, dtype, 9)}, "{order}")')
    term = _draw_term(d, op, dtype)
    d.define(f"T.atomic_{op}({element}, {term}{_draw_order(d)}, return_prev=True)", dtype)
    if d.chance(0.5):
        d.define(f'T.atomic_load({element}, "{d.pick(["relaxed", "acquire", "seq_cst"])}")', dtype)


def write_tickets(d: Draft) -> None:
    """Which thread gets a ticket is not defined, but the set of tickets is."""
    ticket = d.name("ticket")
    counter = add_output(d, (), "int32")
    d.emit(f"{ticket} = T.atomic_add({counter}, 1{_draw_order(d)}, return_prev=True)")
    d.emit(f"{add_output(d, (d.threads + 2,), 'int32', ticket)} = {ticket} * 3")
