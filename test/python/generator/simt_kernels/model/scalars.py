"""Functions of scalars and of short vectors, whose lanes are the first dimension."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import storage, warps
from .intrinsics import INTRINSICS
from .machine import Machine
from .numbers import apply, as_dtype, cast, demand, is_float, unify

_WORD = np.uint64(0xFFFFFFFF)
_ATOMICS = {"Add": "sum", "Max": "max", "Min": "min", "And": "bitand", "Or": "bitor"}


def _philox(key: int, low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"."""
    a, b, c, d = low & _WORD, low >> 32, high & _WORD, high >> 32
    for step in range(10):
        first, second = key + step * 0x9E3779B9, (key >> 32) + step * 0xBB67AE85
        p, q = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, c = q >> 32 ^ b ^ np.uint64(first % 2**32), p >> 32 ^ d ^ np.uint64(second % 2**32)
        b, d = q & _WORD, p & _WORD
    return [a, b, c, d]


def _start_generator(m: Machine, seed: int, seq: Any = None, off: Any = 0) -> None:
    own = m.block * m.thread_shape[0] + m.numbers % m.thread_shape[0]
    m.generator = [seed, *(cast(m.spread(x), "uint64") for x in (own if seq is None else seq, off))]


def _draw(m: Machine) -> np.ndarray:
    seed, sequence, position = m.generator
    m.generator[2] = position + m.active
    return np.choose((position % 4).astype(int), _philox(seed, position // 4, sequence)).astype(
        "u4"
    )


def _draw_uniform(m: Machine) -> np.ndarray:
    return (_draw(m).astype("f4").astype("f8") * 2.0**-32 + 2.0**-33).astype("f4")


def _call_intrinsic(m: Machine, name: str, values: tuple[Any, ...]) -> np.ndarray:
    result, parameters, function = INTRINSICS[name]
    columns = [m.spread(each)[m.active] for each in values]
    demand([each.dtype.name for each in columns] == parameters, "a type is wrong")
    found = np.array(list(map(function, *(each.tolist() for each in columns))), result)
    demand(np.isfinite(found), "a result is not finite")
    return m.scatter(found)


def _call_extern(m: Machine, dtype: str, name: str, *values: Any) -> np.ndarray:
    if name.startswith("atomic"):
        combiner = _ATOMICS[name.removeprefix("atomic")]
        return storage.update(combiner, m, *values, return_prev=True)
    if name.startswith("__shfl"):
        own = name[2:] if name == "__shfl_sync" else name[2:].removesuffix("_sync")
        return warps.FUNCTIONS[own](m, *values[1:])
    if name.startswith("__reduce"):
        combiner = {"add": "sum", "xor": "bitxor"}[name.split("_")[3]]
        return warps.reduce_lanes(combiner, m, values[1])
    return cast(_call_intrinsic(m, name, values), dtype)


def _reinterpret(m: Machine, value: Any, dtype: str) -> np.ndarray:
    """Lane 0 has the low bits."""
    name, _, lanes = dtype.partition("x")
    bits = np.atleast_2d(m.spread(value)).T.copy().view(as_dtype(name)).T
    demand(len(bits) == int(lanes or 1), "the sizes differ")
    demand(not is_float(name) or np.isfinite(bits.astype("f8")).all(), "a float is not finite")
    return bits if lanes else bits[0]


def _apply(op: np.ufunc, m: Machine, a: Any, b: Any) -> np.ndarray:
    return apply(op, m.load(a), m.load(b))


def _pair(dtype: str, m: Machine, *lanes: Any) -> np.ndarray:
    return np.stack([cast(m.spread(each), dtype) for each in lanes])


def _select(m: Machine, condition: Any, a: Any, b: Any) -> np.ndarray:
    return np.where(m.load(condition), *unify(m.load(a), m.load(b)))


_BINARY = {"max": np.maximum, "min": np.minimum}
_PACKED = _BINARY | {"add": np.add, "sub": np.subtract, "mul": np.multiply}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_apply, op) for name, op in _BINARY.items()},
    **{f"{name}2": partial(_apply, op) for name, op in _PACKED.items()},
    **{f"{name}x2": partial(_pair, name) for name in ("float16", "bfloat16", "float32")},
    **dict.fromkeys(["abs", "abs2"], lambda m, x: abs(m.load(x))),
    "fma2": lambda m, a, b, c: apply(np.add, _apply(np.multiply, m, a, b), m.load(c)),
    "Ramp": lambda m, first, step, lanes: m.spread(first) + step * np.arange(lanes)[:, None],
    "extract_lane": lambda m, vector, lane: m.load(vector)[lane],
    "cast": lambda m, value, dtype: cast(m.load(value), dtype),
    "uint32": lambda m, number: np.uint32(number),
    "reinterpret": _reinterpret,
    "if_then_else": _select,
    "call_extern": _call_extern,
    "rng_init": _start_generator,
    "rng_rand": _draw,
    "rng_rand_float": _draw_uniform,
}
