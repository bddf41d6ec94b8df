"""Lines of MLIR, with their locations and the names of their values."""

import math
import re
import struct
from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.dtypes import DType, float8_e8m0fnu
from tile_mlir._frontend.tree.expressions import Const
from tile_mlir._frontend.tree.layouts import Fragment, tabulate
from tile_mlir._support.places import Place


def quote(text: str) -> str:
    """An MLIR string. Braces are escaped too, so that `str.format` leaves it alone."""
    data = text.encode(errors="surrogateescape")
    return '"' + re.sub(rb'[^ -~]|["\\{}]', lambda m: b"\\%02X" % m[0][0], data).decode() + '"'


def format_float(value: float, dtype: DType) -> str:
    """As an f32, or an f64 if that is the type."""
    code = ">d" if dtype.bits == 64 else ">f"
    text = f"{value:.17e}" if dtype.bits == 64 else f"{value:.8e}"
    return text if text[-1].isdigit() else "0x" + struct.pack(code, value).hex().upper()


def format_element(constant: Const) -> str:
    """As an attribute of its type in memory."""
    value, dtype = constant.value, constant.dtype
    if not dtype.is_float:
        return str(value - (1 << dtype.bits) if value >= 1 << dtype.bits - 1 else value)
    if math.isnan(value) and dtype is float8_e8m0fnu:
        return "0xFF"
    if math.isnan(value):
        return "0x80" if dtype.endswith("fnuz") else f"0x{(1 << dtype.bits - 1) - 1:X}"
    # MLIR rounds a number that is too large to infinity.
    return f"{value:.17e}".replace("inf", "1.0e999")


class Value(NamedTuple):
    name: str
    type: str

    def __str__(self) -> str:
        return self.name


def join(values: Sequence[object]) -> str:
    return ", ".join(map(str, values))


class Writer:
    def __init__(self, place: Place) -> None:
        self.place = place
        # What has been computed in the open regions.
        self.values: ChainMap[Hashable, Value] = ChainMap()
        self._lines: list[str] = []
        self._aliases: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def _alias(self, text: str) -> str:
        return self._aliases.setdefault(text, f"#loc{len(self._aliases)}")

    def _spell(self, place: Place) -> str:
        own = f"{quote(place.file)}:{place.line}:{place.column}"
        return f"callsite({own} at {self._spell(place.caller)})" if place.caller else own

    def locate(self, name: str = "", place: Place | None = None) -> str:
        text = self._spell(place or self.place)
        return f"loc({self._alias(f'{quote(name)}({text})' if name else text)})"

    def fresh(self, type_name: str, hint: str = "") -> Value:
        stem = re.sub(r"[^A-Za-z0-9_]", "_", hint) or "v"
        count = self._counts[stem] = self._counts.get(stem, -1) + 1
        return Value(f"%{stem}.{count}" if count or not hint else f"%{stem}", type_name)

    def line(self, text: str) -> None:
        self._lines.append("  " * (len(self.values.maps) - 1) + text)

    def op(self, text: str, name: str = "") -> None:
        self.line(f"{text} {self.locate(name)}")

    def define(self, text: str, type_name: str, name: str = "") -> Value:
        """An op that has one result."""
        value = self.fresh(type_name, name)
        self.op(f"{value} = {text}", name)
        return value

    def compute(self, text: str, type_name: str) -> Value:
        """An op without effects, unless an equal op is already in scope."""
        if text not in self.values:
            self.values[text] = self.define(text, type_name)
        return self.values[text]

    @contextmanager
    def region(self, head: str, is_last: bool = True) -> Iterator[None]:
        """A region that is not its op's last is closed by the next region's `head`."""
        place = self.place
        self.line(f"{head} {{")
        self.values = self.values.new_child()
        yield
        self.values = self.values.parents
        self.place = place
        if is_last:
            self.op("}")

    def finish(self) -> str:
        aliases = (f"{alias} = loc({text})" for text, alias in self._aliases.items())
        return "\n".join([*self._lines, *aliases, ""])


def spell_element(buffer: Buffer) -> str:
    """Only a local array holds bools as such."""
    return buffer.dtype.mlir if buffer.space == "local" else buffer.dtype.stored


def spell_owners(layout: Fragment) -> str:
    """The attribute that lists its threads. With a run-time size the table is empty."""
    sizes = [each if isinstance(each, int) else 0 for each in layout.shape or [1]]
    [table] = tabulate([layout.thread], [*layout.variables, layout.replica]) if all(sizes) else [[]]
    data = struct.pack(f"<{len(table)}i", *(min(max(each, -1), 2**31 - 1) for each in table))
    values = f'"0x{data.hex()}"' if data else ""
    shape = "x".join(map(str, [*sizes, layout.replicas]))
    return f"{{tile.owners = dense<{values}> : tensor<{shape}xi32>}}"


def spell_type(buffer: Buffer, shape: Sequence[int] | None = None) -> str:
    def spell(sizes: Sequence[object]) -> list[str]:
        return [str(size) if isinstance(size, int) else "?" for size in sizes]

    sizes = shape or (() if buffer.is_variable else buffer.shape)
    shaped = "x".join([*spell(sizes), spell_element(buffer)])
    if buffer.space != "global":
        return f"!tile.{buffer.space}<{shaped}>"
    strides = buffer.given_strides and f", strided<[{join(spell(buffer.given_strides))}]>"
    return f"memref<{shaped}{strides or ''}>"
