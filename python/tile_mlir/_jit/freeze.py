"""Compile-time values as keys."""

import dataclasses
from collections.abc import Hashable
from typing import Any

from tile_mlir._frontend.tree.expressions import Size
from tile_mlir._frontend.tree.integers import identify
from tile_mlir._support.places import refuse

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
        fields = [getattr(value, each.name) for each in dataclasses.fields(value)]
        return kind, freeze(fields), _freeze_settings(value)
    if hasattr(value, "__dlpack__") or not isinstance(value, Hashable):
        raise refuse(
            f"a {kind.__name__} cannot be a compile-time value; annotate a tensor with "
            "T.Tensor, and pass other values as numbers, strings, tuples or hashable objects"
        )
    return kind, value, _freeze_settings(value)


def _freeze_settings(value: Any) -> Hashable:
    """Objects that call themselves equal may still differ. A `Memo` sees when one changes."""
    kind: Any = type(value)
    fields = {} if kind.__eq__ is object.__eq__ else getattr(value, "__dict__", {})
    return freeze([each for each in fields.items() if isinstance(each[1], _SETTING)])
