"""Layouts, which are hints. Tile chooses its own."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tile_mlir._support.places import refuse_name

__all__ = ["Fragment", "Layout", "make_linear_layout", "make_swizzled_layout"]
__getattr__ = functools.partial(refuse_name, "tilelang.layout")


@dataclass(frozen=True)
class Layout:
    shape: Any
    forward_fn: Callable[..., Any] | None = None


@dataclass(frozen=True)
class Fragment(Layout):
    forward_thread_fn: Callable[..., Any] | None = None
    replicate: int = 1
    forward_index_fn: Callable[..., Any] | None = None


def make_swizzled_layout(buffer: Any, k_major: bool = True, allow_pad: bool = True) -> Layout:
    return Layout(buffer.shape)


def make_linear_layout(buffer: Any) -> Layout:
    return Layout(buffer.shape)
