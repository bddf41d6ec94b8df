"""Ops on regions. Their elements have a first dimension for the threads."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .machine import Machine
from .memory import Array, Ref
from .numbers import COMBINERS, cast, combine

Region = Array | Ref


def _as_ref(m: Machine, region: Region) -> Ref:
    return Ref.of(region, len(m.numbers))


def _get_dtype(m: Machine, region: Region) -> np.dtype:
    return _as_ref(m, region).array.dtype


def _read(m: Machine, region: Region) -> np.ndarray:
    ref = _as_ref(m, region)
    return ref.array.read(ref.locate_region(m.threads))


def _write(m: Machine, region: Region, values: Any) -> None:
    ref = _as_ref(m, region)
    places, converted = ref.locate_region(m.threads), cast(values, ref.array.dtype)
    shaped = converted.reshape(-1, *ref.shape) if converted.ndim else converted
    ref.array.write(places, shaped)


def _copy(m: Machine, source: Region, dest: Region) -> None:
    a, b = _as_ref(m, source), _as_ref(m, dest)
    _write(m, b.stretch(a.shape), _read(m, a.stretch(b.shape)))


def _reduce(op: str, m: Machine, source: Region, dest: Region, dim: int, clear: bool) -> None:
    terms = cast(_read(m, source), _get_dtype(m, dest))
    terms = abs(terms) if op.startswith("abs") else terms
    if not clear:
        old = _read(m, dest).reshape(terms.take([0], dim + 1).shape)
        terms = np.concatenate([terms, old], dim + 1)
    _write(m, dest, combine(op.removeprefix("abs"), terms, dim + 1))


def _scan(op: str, m: Machine, source: Region, dest: Region, dim: int, reverse: bool) -> None:
    flip = partial(np.flip, axis=dim + 1) if reverse else np.asarray
    terms = flip(cast(_read(m, source), _get_dtype(m, dest)))
    _write(m, dest, flip(combine(op, terms, dim + 1, is_scan=True)))


def _test(op: np.ufunc, m: Machine, region: Region) -> np.ndarray:
    flags = cast(_read(m, region), "bool")
    return m.scatter(np.resize(op.reduce(flags.reshape(len(flags), -1), 1), len(m.threads)))


def _gemm(m: Machine, a: Region, b: Region, c: Region, transpose_B: bool) -> None:
    left, right = (_read(m, each)[0].astype("f8") for each in (a, b))
    products = left[:, :, None] * (right.T if transpose_B else right)
    old = _read(m, c)[0, :, None]
    _write(m, c, combine("sum", np.concatenate([cast(products, old.dtype), old], 1), 1))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"reduce_{op}": partial(_reduce, op) for op in [*COMBINERS, "abssum", "absmax"]},
    "copy": _copy,
    "async_copy": _copy,
    "fill": _write,
    "finalize_reducer": lambda m, reducer, dest=None: dest and _copy(m, reducer, dest),
    "transpose": lambda m, source, dest: _write(m, dest, _read(m, source).swapaxes(-1, -2)),
    "cumsum": partial(_scan, "sum"),
    "cummax": partial(_scan, "max"),
    "any_of": partial(_test, np.logical_or),
    "all_of": partial(_test, np.logical_and),
    "gemm": _gemm,
}
