"""Compile-time values as keys."""

import dataclasses
from collections.abc import Hashable
from types import ModuleType
from typing import Any

from tile_mlir._frontend.expressions import Size
from tile_mlir._frontend.integers import identify
from tile_mlir._frontend.places import refuse

_PLAIN = frozenset([int, str, bool, type(None)])
_SETTING = int | float | str | None


def freeze(value: Any) -> Hashable:
    """Equal only for values that trace alike, which 1, 1.0 and True, or 0.0 and -0.0, do not."""
    kind: Any = type(value)
    if kind in _PLAIN:
        return kind, value
    if isinstance(value, float):
        return kind, value.hex()
    if isinstance(value, Size):
        return identify(value), value.dtype
    if isinstance(value, tuple | list):
        return kind, *map(freeze, value)
    if isinstance(value, dict):
        return kind, *map(freeze, value.items())
    if isinstance(value, set):
        return frozenset(map(freeze, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return kind, freeze([getattr(value, each.name) for each in dataclasses.fields(value)])
    if hasattr(value, "__dlpack__") or not isinstance(value, Hashable):
        raise refuse(
            f"a {kind.__name__} cannot be a compile-time value; annotate a tensor with "
            "T.Tensor, and pass other values as numbers, strings, tuples or hashable objects"
        )
    # An object that is known by its identity may have been given other settings since.
    is_code = callable(value) or kind is ModuleType
    fields = {} if is_code else getattr(value, "__dict__", {})
    return kind, value, freeze([each for each in fields.items() if isinstance(each[1], _SETTING)])
