"""CUDA's intrinsics on Python's numbers, as its manual defines them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .numbers import demand


class Intrinsic(NamedTuple):
    result: str
    parameters: list[str]
    function: Callable[..., Any]


def _split(word: int, bits: int, is_signed: bool) -> list[int]:
    parts = [word >> at & (1 << bits) - 1 for at in range(0, 32, bits)]
    return [each - (each >> bits - 1 << bits) * is_signed for each in parts]


def _on_parts(bits: int, is_signed: bool, op: Callable[[int, int], int], a: int, b: int) -> int:
    parts = map(op, _split(a, bits, is_signed), _split(b, bits, is_signed))
    return sum(each % (1 << bits) << n * bits for n, each in enumerate(parts))


def _permute(x: int, y: int, selector: int) -> int:
    source = _split(x, 8, False) + _split(y, 8, False)
    return sum(source[selector >> 4 * n & 7] << 8 * n for n in range(4))


def _dot(a: int, b: int, c: int) -> int:
    pairs = zip(_split(a, 8, True), _split(b, 8, True), strict=True)
    total = c + sum(x * y for x, y in pairs)
    demand(abs(total) < 2**31, "a sum overflows")
    return total


def _to_integer(rounding: Callable[[float], int], x: float) -> int:
    return max(-(2**31), min(rounding(x), 2**31 - 1))


def _define(signature: str, function: Callable[..., Any]) -> Intrinsic:
    """A letter for the result's type, and then one for each parameter's."""
    names = {"i": "int32", "u": "uint32", "l": "uint64", "f": "float32"}
    return Intrinsic(names[signature[0]], [names[each] for each in signature[1:]], function)


_MODES = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
INTRINSICS = {
    "__popc": _define("iu", int.bit_count),
    "__popcll": _define("il", int.bit_count),
    "__clz": _define("iu", lambda x: 32 - x.bit_length()),
    "__ffs": _define("iu", lambda x: (x & -x).bit_length()),
    "__ffsll": _define("il", lambda x: (x & -x).bit_length()),
    "__brev": _define("uu", lambda x: int(f"{x:032b}"[::-1], 2)),
    "__byte_perm": _define("uuuu", _permute),
    "__umulhi": _define("uuu", lambda a, b: a * b >> 32),
    "__mulhi": _define("iii", lambda a, b: a * b >> 32),
    "__dp4a": _define("iiii", _dot),
    "__funnelshift_l": _define("uuuu", lambda a, b, n: (b << 32 | a) << n % 32 >> 32 & 2**32 - 1),
    "__funnelshift_r": _define("uuuu", lambda a, b, n: (b << 32 | a) >> n % 32 & 2**32 - 1),
    "__vadd4": _define("uuu", partial(_on_parts, 8, False, lambda a, b: a + b)),
    "__vsubus4": _define("uuu", partial(_on_parts, 8, False, lambda a, b: max(a - b, 0))),
    "__vmaxs2": _define("uuu", partial(_on_parts, 16, True, max)),
    "__vminu4": _define("uuu", partial(_on_parts, 8, False, min)),
    "__fmul_rn": _define("fff", lambda a, b: a * b),
    "__fdiv_rn": _define("fff", lambda a, b: a / b if b else math.nan),
    "__int2float_rn": _define("fi", float),
    "fabsf": _define("ff", abs),
    "fmodf": _define("fff", lambda a, b: math.fmod(a, b) if b else math.nan),
    "copysignf": _define("fff", math.copysign),
    "floorf": _define("ff", lambda x: math.copysign(math.floor(x), x)),
    **{f"__float2int_{k}": _define("if", partial(_to_integer, v)) for k, v in _MODES.items()},
}
