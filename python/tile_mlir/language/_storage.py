"""Allocating arrays, and seeing them in another shape."""

from typing import Any

from tile_mlir._frontend.tracing.allocations import Reference, allocate, declare_variable, view
from tile_mlir._frontend.tree.buffers import Buffer, Space
from tile_mlir._support.places import refuse

_SPACES: dict[str, Space] = {
    "global": "global",
    "shared": "shared",
    "shared.dyn": "shared",
    "local.fragment": "fragment",
    "local": "local",
}


def _allocate(shape: Any, dtype: Any, scope: str) -> Buffer:
    if scope not in _SPACES:
        raise refuse(f"Tile does not support the scope {scope!r}; it has {', '.join(_SPACES)}")
    return allocate(_SPACES[scope], shape, dtype)


def alloc_shared(shape: Any, dtype: Any, scope: str = "shared.dyn") -> Buffer:
    return _allocate(shape, dtype, scope)


def alloc_fragment(shape: Any, dtype: Any, scope: str = "local.fragment") -> Buffer:
    return _allocate(shape, dtype, scope)


def alloc_local(shape: Any, dtype: Any, scope: str = "local") -> Buffer:
    """An array for each thread."""
    return _allocate(shape, dtype, scope)


def alloc_global(shape: Any, dtype: Any, scope: str = "global") -> Buffer:
    """A tensor for the kernels of one call."""
    return _allocate(shape, dtype, scope)


def alloc_var(dtype: Any, init: Any = None, scope: str = "local.var") -> Reference:
    """A mutable scalar, which starts as `init` or 0."""
    if isinstance(init, str):
        init, scope = None, init
    if scope != "local.var":
        raise refuse(f"Tile does not support a variable in the scope {scope!r}")
    return declare_variable(dtype, 0 if init is None else init)


def reshape(src: Buffer, shape: Any) -> Buffer:
    return view(src, shape)
